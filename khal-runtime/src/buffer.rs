//! Typed device memory, and borrowed ranges of it.

use std::iter::once;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use bytemuck::Pod;

use crate::allocation::{Access, Allocation, Lender};
use crate::data::{self, Data};
use crate::{ALLOCATION_ALIGN, Binding, Command, Context, Error, Result, recording};

/// The most elements, and the most bytes, in a buffer. Compiled kernels count on it to simplify their checks.
pub const MAX_BUFFER_LEN: u64 = if usize::BITS < 64 { isize::MAX as u64 } else { (1 << 48) - 1 };

/// Elements in a device's memory. It can be dropped at any time, even while a launch uses it.
///
/// Any queue of the device can launch kernels on it. Its own methods use the queue that made it.
pub struct Buffer<T> {
    allocation: Arc<Allocation>,
    len: usize,
    element: Invariant<T>,
}

/// A mutable slice must not be covariant in its elements, which can be function pointers.
type Invariant<T> = PhantomData<(T, fn(T))>;

/// A range of a [`Buffer`] to read from. `&Buffer` converts into it.
pub struct BufferSlice<'a, T> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) address: u64,
    pub(crate) len: usize,
    element: Invariant<T>,
}

impl<T> Clone for BufferSlice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for BufferSlice<'_, T> {}

/// A range of a [`Buffer`] to write to. `&mut Buffer` converts into it.
pub struct BufferSliceMut<'a, T>(pub(crate) BufferSlice<'a, T>);

/// A buffer that is made during a recording gets its contents both at once and from each replay.
impl<T: Data> Buffer<T> {
    pub(crate) fn upload(context: &Context, data: &[T]) -> Result<Self> {
        let mut buffer = Self::allocate(context, data.len())?;
        buffer.whole().write_now(data)?;
        if recording::is_active(context) {
            buffer.write(data)?;
        }
        Ok(buffer)
    }

    pub(crate) fn zeros(context: &Context, len: usize) -> Result<Self>
    where
        T: Pod,
    {
        let buffer = Self::allocate(context, len)?;
        let Allocation { address, bytes, .. } = *buffer.allocation;
        if bytes > 0 {
            let (clear, access) =
                (Command::Fill { address, bytes, word: 0 }, buffer.allocation.access(true));
            // SAFETY: this is the whole allocation.
            context.run(once(access), |_| unsafe { clear.queue(context) })?;
            if recording::is_active(context) {
                recording::add(context, &clear, once(access))?;
            }
        }
        Ok(buffer)
    }

    pub(crate) fn adopt(
        context: &Context,
        address: u64,
        len: usize,
        lender: Lender,
    ) -> Result<Self> {
        let (bytes, align) = (len as u128 * size_of::<T>() as u128, align_of::<T>() as u64);
        let what = || "the size of an adopted buffer".to_owned();
        context.info().check_limit(bytes.max(len as u128), MAX_BUFFER_LEN, what)?;
        // Kernels count on even an empty buffer to have an address.
        let address = if bytes == 0 { align } else { address };
        if address == 0 || !address.is_multiple_of(align) {
            return Err(Error::Invalid(format!(
                "cannot adopt the memory at address {address:#x} as `{}`, of alignment {align}",
                std::any::type_name::<T>()
            )));
        }
        let allocation = Allocation::at(context, address, bytes as u64, Some(lender));
        // Its owner may have queued writes, which other queues must wait for.
        context.in_order(once(allocation.access(true)), |_| Ok(()))?;
        Ok(Self::over(allocation, len))
    }

    pub(crate) fn over(allocation: Arc<Allocation>, len: usize) -> Self {
        Self { allocation, len, element: PhantomData }
    }

    /// Its elements are not initialised.
    pub(crate) fn allocate(context: &Context, len: usize) -> Result<Self> {
        Ok(Self::over(Allocation::new(context, Self::bytes_for(context, len)?)?, len))
    }

    /// The size of an allocation for `len` elements, if that is within the limits.
    pub(crate) fn bytes_for(context: &Context, len: usize) -> Result<u64> {
        const { assert!(align_of::<T>() <= ALLOCATION_ALIGN, "elements align to 256 bytes at most") };
        data::refuse_destructor::<T>();
        data::refuse_hidden_destructor::<T>()?;
        let (info, bytes) =
            (context.info(), (len as u128 * size_of::<T>() as u128).next_multiple_of(4));
        if bytes > info.limits.allocation.min(MAX_BUFFER_LEN).into() {
            return Err(info.out_of_memory(bytes));
        }
        info.check_limit(len as u128, MAX_BUFFER_LEN, || "the length of a buffer".to_owned())?;
        Ok(bytes as u64)
    }

    pub(crate) fn whole(&self) -> BufferSlice<'_, T> {
        let Self { ref allocation, len, element } = *self;
        BufferSlice { allocation, address: allocation.address, len, element }
    }
}

/// `range` with both its ends, as an error if it does not lie within `len` elements.
pub fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>, Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start <= end && end <= len { Ok(start..end) } else { Err(start..end) }
}

impl<'a> BufferSlice<'a, u8> {
    /// The `bytes` at `address`, which lie in `allocation`.
    pub(crate) fn of_bytes(allocation: &'a Arc<Allocation>, address: u64, bytes: u64) -> Self {
        Self { allocation, address, len: bytes as usize, element: PhantomData }
    }
}

impl<'a, T: Data> BufferSlice<'a, T> {
    fn whole(&self) -> Self {
        *self
    }

    #[inline]
    pub(crate) fn access(self, writes: bool) -> Access<'a> {
        self.allocation.access(writes)
    }

    #[inline]
    pub(crate) fn binding(self, writable: bool) -> Binding {
        Binding::new(self.access(writable), self.address, self.bytes())
    }

    #[inline]
    pub(crate) fn bytes(self) -> u64 {
        self.len as u64 * size_of::<T>() as u64
    }

    pub(crate) fn narrow(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let outside = |Range { start, end }| Error::Range { start, end, len: self.len };
        let Range { start, end } = within(range, self.len).map_err(outside)?;
        let address = self.address + start as u64 * size_of::<T>() as u64;
        Ok(Self { address, len: end - start, ..self })
    }

    pub(crate) fn reinterpret<U: Pod>(self) -> Result<BufferSlice<'a, U>>
    where
        T: Pod,
    {
        const { assert!(size_of::<U>() > 0, "cannot cast to a type with no size") };
        let (size, align) = (size_of::<U>() as u64, align_of::<U>() as u64);
        if !self.bytes().is_multiple_of(size) || !self.address.is_multiple_of(align) {
            return Err(Error::Invalid(format!(
                "cannot view {} bytes at address {:#x} as `{}`, of size {size} and alignment {align}",
                self.bytes(),
                self.address,
                std::any::type_name::<U>()
            )));
        }
        let (allocation, address, len) =
            (self.allocation, self.address, (self.bytes() / size) as usize);
        Ok(BufferSlice { allocation, address, len, element: PhantomData })
    }

    pub(crate) fn check_len(from: usize, to: usize) -> Result<()> {
        if from == to { Ok(()) } else { Err(Error::Length { from, to }) }
    }

    /// If this succeeds, `data` holds valid values. So does the next.
    pub(crate) fn read_into(self, data: &mut [MaybeUninit<T>]) -> Result<()> {
        Self::check_len(self.len, data.len())?;
        recording::refuse(self.context(), "read a buffer")?;
        if self.bytes() > 0 {
            // SAFETY: a slice lies in a live allocation, and the lengths are equal.
            self.context().run(once(self.access(false)), |driver| unsafe {
                self.context().own_queue().staging.read(
                    driver,
                    self.address,
                    data::bytes_of_mut(data),
                )
            })?;
        }
        self.context().synchronize()
    }

    pub(crate) async fn read_into_async(self, data: &mut [MaybeUninit<T>]) -> Result<()> {
        let (context, mut pending) = (self.context(), None);
        recording::refuse(context, "read a buffer")?;
        if self.bytes() == 0 {
            return context.synchronize_async().await;
        }
        // This also has the queue wait for any other that writes the buffer.
        context.run(once(self.access(false)), |driver| {
            // SAFETY: a slice lies in a live allocation.
            pending = unsafe { driver.read_later(self.binding(false)) }?;
            Ok(())
        })?;
        let Some(pending) = pending else {
            context.reach_end().await?;
            return self.read_into(data);
        };
        let bytes = pending.await?;
        // SAFETY: these are the bytes of the elements.
        unsafe { data::bytes_of_mut(data) }.copy_from_slice(&bytes);
        context.synchronize_async().await
    }

    /// Room on the host for the elements.
    pub(crate) fn zeroed_vec(self) -> Result<Vec<MaybeUninit<T>>> {
        bytemuck::try_zeroed_vec(self.len).map_err(|()| {
            let (bytes, device) = (self.bytes().into(), "the host".to_owned());
            Error::OutOfMemory { bytes, limit: isize::MAX as u64, device }
        })
    }

    /// Only what borrows the range mutably may call this and the next three.
    pub(crate) fn write_from(self, data: &[T]) -> Result<()> {
        Self::check_len(data.len(), self.len)?;
        if !recording::is_active(self.context()) {
            return self.write_now(data);
        }
        let kept = Buffer::allocate(self.context(), data.len())?;
        kept.whole().write_now(data)?;
        self.copy_from_slice(kept.whole())
    }

    fn write_now(self, data: &[T]) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        }
        recording::refuse_capture(self.context(), "write from the host")?;
        // SAFETY: a slice lies in a live allocation, and callers pass data of its length.
        self.context().run(once(self.access(true)), |driver| unsafe {
            self.context().own_queue().staging.write(driver, self.address, data::bytes_of(data))
        })
    }

    pub(crate) fn copy_from_slice(self, source: BufferSlice<'_, T>) -> Result<()> {
        self.context().check_owns(source.context(), || "the source of a copy".to_owned())?;
        Self::check_len(source.len, self.len)?;
        if self.bytes() == 0 {
            return Ok(());
        }
        let copy = Command::Copy { from: source.address, to: self.address, bytes: self.bytes() };
        // SAFETY: as above, and a range that is borrowed mutably overlaps no other.
        unsafe {
            self.context().submit(&copy, [source.access(false), self.access(true)].into_iter())
        }
    }

    pub(crate) fn fill_with(self, value: T) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        }
        let pattern = data::bytes_of(std::slice::from_ref(&value));
        let word: [u8; 4] = std::array::from_fn(|at| pattern[at % pattern.len()]);
        let repeats = (0..4 * pattern.len()).all(|at| pattern[at % pattern.len()] == word[at % 4]);
        if repeats && (self.address | self.bytes()).is_multiple_of(4) {
            let (address, word) = (self.address, u32::from_ne_bytes(word));
            let fill = Command::Fill { address, bytes: self.bytes(), word };
            // SAFETY: a slice lies in a live allocation, and this one is made of whole words.
            return unsafe { self.context().submit(&fill, once(self.access(true))) };
        }
        // Devices fill only with words. Any other value is written a few times, then doubled.
        let mut done = self.len.min((1usize << 16).div_ceil(pattern.len()));
        self.narrow(..done)?.write_from(&vec![value; done])?;
        while done < self.len {
            let count = done.min(self.len - done);
            self.narrow(done..done + count)?.copy_from_slice(self.narrow(..count)?)?;
            done += count;
        }
        Ok(())
    }
}

impl<T: Data> BufferSliceMut<'_, T> {
    fn whole(&self) -> BufferSlice<'_, T> {
        self.0
    }
}

/// The methods of everything that can be read, whose slices live for `$life`.
macro_rules! readable {
    ($type:ty, $life:lifetime) => {
        #[allow(clippy::needless_lifetimes, reason = "only `BufferSlice` uses the name")]
        impl<'a, T: $crate::Data> $type {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.whole().len
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The device that holds the elements, and the queue that their transfers go to.
            pub fn context(&self) -> &$life Context {
                &self.whole().allocation.home
            }

            /// The device address of the first element.
            pub fn address(&self) -> u64 {
                self.whole().address
            }

            /// A part of the elements.
            pub fn slice(&self, range: impl std::ops::RangeBounds<usize>) -> Result<BufferSlice<$life, T>> {
                self.whole().narrow(range)
            }

            /// The same bytes as elements of type `U`, if their size and alignment allow it.
            pub fn cast<U: Pod>(&self) -> Result<BufferSlice<$life, U>>
            where
                T: Pod,
            {
                self.whole().reinterpret()
            }

            /// The elements as an array of this `shape`, in which the last axis varies fastest.
            pub fn view<const N: usize>(&self, shape: [usize; N]) -> Result<$crate::BufferView<$life, T, N>>
            where
                T: Pod,
            {
                $crate::BufferView::row_major(self.whole(), shape)
            }

            /// Waits for the device, and copies the elements into `data`, of the same length.
            pub fn read(&self, data: &mut [T]) -> Result<()> {
                // SAFETY: it writes only valid values.
                self.whole().read_into(unsafe { &mut *(std::ptr::from_mut(data) as *mut [_]) })
            }

            /// Waits for the device, and returns the elements.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                let mut data = self.whole().zeroed_vec()?;
                self.whole().read_into(&mut data)?;
                // SAFETY: the read succeeded.
                Ok(unsafe { $crate::data::assume_init(data) })
            }

            /// [`to_vec`](Self::to_vec), as a future. It waits as [`Context::synchronize_async`] does.
            pub async fn to_vec_async(&self) -> Result<Vec<T>> {
                let mut data = self.whole().zeroed_vec()?;
                self.whole().read_into_async(&mut data).await?;
                // SAFETY: the read succeeded.
                Ok(unsafe { $crate::data::assume_init(data) })
            }
        }

        impl<'a, T: $crate::Data> std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "[{}; {}] on {:?}", std::any::type_name::<T>(), self.len(), self.context())
            }
        }

        impl<'a, 'b, T: $crate::Data> From<&'b $type> for BufferSlice<'b, T> {
            fn from(buffer: &'b $type) -> Self {
                buffer.whole()
            }
        }
    };
}
pub(crate) use readable;

readable!(Buffer<T>, '_);
readable!(BufferSlice<'a, T>, 'a);
readable!(BufferSliceMut<'a, T>, '_);

/// The methods of everything that can be written.
macro_rules! writable {
    ($type:ty) => {
        impl<T: $crate::Data> $type {
            /// A writable part of the elements.
            pub fn slice_mut(
                &mut self,
                range: impl std::ops::RangeBounds<usize>,
            ) -> Result<BufferSliceMut<'_, T>> {
                self.whole().narrow(range).map(BufferSliceMut)
            }

            /// The elements before `middle`, and the rest.
            pub fn split_at_mut(
                &mut self,
                middle: usize,
            ) -> Result<(BufferSliceMut<'_, T>, BufferSliceMut<'_, T>)> {
                let (head, tail) = (self.whole().narrow(..middle)?, self.whole().narrow(middle..)?);
                Ok((BufferSliceMut(head), BufferSliceMut(tail)))
            }

            /// The same bytes as writable elements of type `U`, if their size and alignment allow it.
            pub fn cast_mut<U: Pod>(&mut self) -> Result<BufferSliceMut<'_, U>>
            where
                T: Pod,
            {
                self.whole().reinterpret().map(BufferSliceMut)
            }

            /// The elements as a writable array of this `shape`, in which the last axis varies fastest.
            pub fn view_mut<const N: usize>(
                &mut self,
                shape: [usize; N],
            ) -> Result<$crate::BufferViewMut<'_, T, N>>
            where
                T: Pod,
            {
                $crate::BufferViewMut::row_major(self.whole(), shape)
            }

            /// The elements in runs of `len`, of which the last may be shorter. A kernel takes them as an
            /// `Own<[T]>`, with one run for each lane.
            pub fn chunks_mut(&mut self, len: usize) -> Result<$crate::BufferChunksMut<'_, T>> {
                $crate::BufferChunksMut::new(BufferSliceMut(self.whole()), len)
            }

            /// Overwrites the elements with `data`, of the same length.
            pub fn write(&mut self, data: &[T]) -> Result<()> {
                self.whole().write_from(data)
            }

            /// Overwrites the elements with those of `source`, of the same length and device.
            pub fn copy_from<'s>(&mut self, source: impl Into<BufferSlice<'s, T>>) -> Result<()> {
                self.whole().copy_from_slice(source.into())
            }

            /// The same from a `source` on any device. The copy is queued if the two can reach each other's
            /// memory. Otherwise it goes through the host, and so waits for `source` as a read does.
            pub fn copy_across<'s>(&mut self, source: impl Into<BufferSlice<'s, T>>) -> Result<()> {
                self.whole().copy_from_any(source.into())
            }

            /// Sets every element to `value`.
            pub fn fill(&mut self, value: T) -> Result<()> {
                self.whole().fill_with(value)
            }
        }

        impl<'b, T: $crate::Data> From<&'b mut $type> for BufferSliceMut<'b, T> {
            fn from(buffer: &'b mut $type) -> Self {
                Self(buffer.whole())
            }
        }

        impl<'b, T: $crate::Data> From<&'b mut $type> for BufferSlice<'b, T> {
            fn from(buffer: &'b mut $type) -> Self {
                buffer.whole()
            }
        }
    };
}
pub(crate) use writable;

writable!(Buffer<T>);
writable!(BufferSliceMut<'_, T>);

impl<'a, T> From<BufferSliceMut<'a, T>> for BufferSlice<'a, T> {
    fn from(slice: BufferSliceMut<'a, T>) -> Self {
        slice.0
    }
}
