//! Typed device memory, and borrowed ranges of it.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use bytemuck::Pod;

use crate::{ALLOCATION_ALIGN, Context, Error, Result};

/// The most elements in a buffer. Compiled kernels count on it to simplify their checks.
pub const MAX_BUFFER_LEN: u64 = (1 << 48) - 1;

/// Elements in a device's memory. It can be dropped at any time, even while a launch uses it.
pub struct Buffer<T> {
    context: Context,
    address: u64,
    len: usize,
    /// The size of the allocation, which is zero if there is none.
    bytes: u64,
    element: PhantomData<T>,
}

/// A range of a [`Buffer`] to read from. `&Buffer` converts into it.
#[derive(Clone, Copy)]
pub struct BufferSlice<'a, T> {
    context: &'a Context,
    address: u64,
    len: usize,
    element: PhantomData<T>,
}

/// A range of a [`Buffer`] to write to. `&mut Buffer` converts into it.
pub struct BufferSliceMut<'a, T>(BufferSlice<'a, T>);

impl<T: Pod> Buffer<T> {
    pub(crate) fn allocate(context: &Context, len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() <= ALLOCATION_ALIGN, "elements align to 256 bytes at most") };
        let bytes = (len as u128 * size_of::<T>() as u128).next_multiple_of(4);
        if bytes > context.info().limits.allocation.min(MAX_BUFFER_LEN).into() {
            return Err(Error::OutOfMemory { bytes, device: context.info().to_string() });
        }
        context.check_limit(len as u128, MAX_BUFFER_LEN, || "the length of a buffer".to_owned())?;
        let bytes = bytes as u64;
        let address = match bytes {
            0 => ALLOCATION_ALIGN as u64,
            _ => context.driver().allocate(bytes)?,
        };
        Ok(Self { context: context.clone(), address, len, bytes, element: PhantomData })
    }

    pub(crate) fn clear(&mut self) -> Result<()> {
        match self.bytes {
            0 => Ok(()),
            // SAFETY: this is the whole allocation.
            bytes => unsafe { self.context.driver().fill(self.address, bytes, 0) },
        }
    }

    fn whole(&self) -> BufferSlice<'_, T> {
        let Self { address, len, element, .. } = *self;
        BufferSlice { context: &self.context, address, len, element }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if self.bytes > 0 {
            // SAFETY: the buffer owns the allocation, and every slice borrows the buffer.
            unsafe { self.context.driver().free(self.address, self.bytes) }
        }
    }
}

impl<'a, T: Pod> BufferSlice<'a, T> {
    fn whole(&self) -> Self {
        *self
    }

    fn bytes(self) -> u64 {
        self.len as u64 * size_of::<T>() as u64
    }

    fn narrow(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        if start > end || end > self.len {
            return Err(Error::Range { start, end, len: self.len });
        }
        let address = self.address + start as u64 * size_of::<T>() as u64;
        Ok(Self { address, len: end - start, ..self })
    }

    fn reinterpret<U: Pod>(self) -> Result<BufferSlice<'a, U>> {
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
        let (context, address, len) = (self.context, self.address, (self.bytes() / size) as usize);
        Ok(BufferSlice { context, address, len, element: PhantomData })
    }

    fn check_len(from: usize, to: usize) -> Result<()> {
        if from == to { Ok(()) } else { Err(Error::Length { from, to }) }
    }

    /// Only what borrows the range mutably may call this and the next two.
    fn write_from(self, data: &[T]) -> Result<()> {
        Self::check_len(data.len(), self.len)?;
        match self.bytes() {
            0 => Ok(()),
            // SAFETY: a slice lies in a live allocation, and the lengths are equal.
            _ => unsafe { self.context.driver().write(self.address, bytemuck::cast_slice(data)) },
        }
    }

    fn copy_from_slice(self, source: BufferSlice<'_, T>) -> Result<()> {
        self.context.check_owns(source.context, || "the source of a copy".to_owned())?;
        Self::check_len(source.len, self.len)?;
        match self.bytes() {
            0 => Ok(()),
            // SAFETY: as above, and a range that is borrowed mutably overlaps no other.
            bytes => unsafe { self.context.driver().copy(source.address, self.address, bytes) },
        }
    }

    fn fill_with(self, value: T) -> Result<()> {
        if self.bytes() == 0 {
            return Ok(());
        }
        let pattern = bytemuck::bytes_of(&value);
        let word: [u8; 4] = std::array::from_fn(|at| pattern[at % pattern.len()]);
        let repeats = (0..4 * pattern.len()).all(|at| pattern[at % pattern.len()] == word[at % 4]);
        if repeats && (self.address | self.bytes()).is_multiple_of(4) {
            let word = u32::from_ne_bytes(word);
            // SAFETY: a slice lies in a live allocation, and this one is made of whole words.
            return unsafe { self.context.driver().fill(self.address, self.bytes(), word) };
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

impl<T: Pod> BufferSliceMut<'_, T> {
    fn whole(&self) -> BufferSlice<'_, T> {
        self.0
    }
}

/// The methods of everything that can be read, whose slices live for `$life`.
macro_rules! readable {
    ($type:ty, $life:lifetime) => {
        #[allow(clippy::needless_lifetimes, reason = "only `BufferSlice` uses the name")]
        impl<'a, T: Pod> $type {
            /// The number of elements.
            pub fn len(&self) -> usize {
                self.whole().len
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The device that holds the elements.
            pub fn context(&self) -> &$life Context {
                self.whole().context
            }

            /// The device address of the first element.
            pub fn address(&self) -> u64 {
                self.whole().address
            }

            /// A part of the elements.
            pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<BufferSlice<$life, T>> {
                self.whole().narrow(range)
            }

            /// The same bytes as elements of type `U`, if their size and alignment allow it.
            pub fn cast<U: Pod>(&self) -> Result<BufferSlice<$life, U>> {
                self.whole().reinterpret()
            }

            /// Waits for the device, and copies the elements into `data`, of the same length.
            pub fn read(&self, data: &mut [T]) -> Result<()> {
                let (slice, driver) = (self.whole(), self.context().driver());
                BufferSlice::<T>::check_len(slice.len, data.len())?;
                if slice.bytes() > 0 {
                    // SAFETY: a slice lies in a live allocation, and the lengths are equal.
                    unsafe { driver.read(slice.address, bytemuck::cast_slice_mut(data))? };
                }
                driver.synchronize()
            }

            /// Waits for the device, and returns the elements.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                let mut data = bytemuck::try_zeroed_vec(self.len()).map_err(|()| {
                    let bytes = self.whole().bytes().into();
                    Error::OutOfMemory { bytes, device: "the host".to_owned() }
                })?;
                self.read(&mut data)?;
                Ok(data)
            }
        }

        impl<'a, T: Pod> fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "[{}; {}] on {:?}", std::any::type_name::<T>(), self.len(), self.context())
            }
        }

        impl<'a, 'b, T: Pod> From<&'b $type> for BufferSlice<'b, T> {
            fn from(buffer: &'b $type) -> Self {
                buffer.whole()
            }
        }
    };
}

readable!(Buffer<T>, '_);
readable!(BufferSlice<'a, T>, 'a);
readable!(BufferSliceMut<'a, T>, '_);

/// The methods of everything that can be written.
macro_rules! writable {
    ($type:ty) => {
        impl<T: Pod> $type {
            /// A writable part of the elements.
            pub fn slice_mut(
                &mut self,
                range: impl RangeBounds<usize>,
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
            pub fn cast_mut<U: Pod>(&mut self) -> Result<BufferSliceMut<'_, U>> {
                self.whole().reinterpret().map(BufferSliceMut)
            }

            /// Overwrites the elements with `data`, of the same length.
            pub fn write(&mut self, data: &[T]) -> Result<()> {
                self.whole().write_from(data)
            }

            /// Overwrites the elements with those of `source`, of the same length and device.
            pub fn copy_from<'s>(&mut self, source: impl Into<BufferSlice<'s, T>>) -> Result<()> {
                self.whole().copy_from_slice(source.into())
            }

            /// Sets every element to `value`.
            pub fn fill(&mut self, value: T) -> Result<()> {
                self.whole().fill_with(value)
            }
        }

        impl<'b, T: Pod> From<&'b mut $type> for BufferSliceMut<'b, T> {
            fn from(buffer: &'b mut $type) -> Self {
                Self(buffer.whole())
            }
        }

        impl<'b, T: Pod> From<&'b mut $type> for BufferSlice<'b, T> {
            fn from(buffer: &'b mut $type) -> Self {
                buffer.whole()
            }
        }
    };
}

writable!(Buffer<T>);
writable!(BufferSliceMut<'_, T>);

impl<'a, T> From<BufferSliceMut<'a, T>> for BufferSlice<'a, T> {
    fn from(slice: BufferSliceMut<'a, T>) -> Self {
        slice.0
    }
}
