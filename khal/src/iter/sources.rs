//! Where items come from: the elements or chunks of a buffer, and ranges of integers.

use std::ops::{Bound, RangeBounds};

use khal_runtime::manifest::ParameterKind::{Input, Output, Value};
use khal_runtime::{ArgumentReader, Arguments, BufferSlice, BufferSliceMut, Data, Error, Result};
use khal_std::glue::{Readable, Visitor, Writable, visit_as};

use super::{Indexed, ParIter, Stage, Values};
use crate::Device;

/// The parallel iterators that read a buffer, or a slice of one.
pub trait ParallelBuffer<T: Data + Sync>: Readable<T> {
    /// Each element, as `&T`.
    fn par_iter(&self) -> ParIter<'_, Iter<T>> {
        let host = self.elements();
        ParIter { context: host.context().clone(), len: Ok(host.len()), host }
    }

    /// Each run of `len` elements, as `&[T]`. The last may be shorter.
    fn par_chunks(&self, len: usize) -> ParIter<'_, Chunks<T>> {
        let host = self.elements();
        ParIter { context: host.context().clone(), len: chunks(host.len(), len), host: (host, len) }
    }
}

/// The parallel iterators that change a buffer, or a mutable slice of one.
pub trait ParallelBufferMut<T: Data + Send>: Writable<T> {
    /// Each element, as `&mut T`.
    fn par_iter_mut(&mut self) -> ParIter<'_, IterMut<T>> {
        let host = self.elements_mut();
        ParIter { context: host.context().clone(), len: Ok(host.len()), host }
    }

    /// Each run of `len` elements, as `&mut [T]`. The last may be shorter.
    fn par_chunks_mut(&mut self, len: usize) -> ParIter<'_, ChunksMut<T>> {
        let host = self.elements_mut();
        ParIter { context: host.context().clone(), len: chunks(host.len(), len), host: (host, len) }
    }
}

impl<T: Data + Sync, R: Readable<T>> ParallelBuffer<T> for R {}

impl<T: Data + Send, W: Writable<T>> ParallelBufferMut<T> for W {}

impl<'a, T: Data + Sync, R: Readable<T>> From<&'a R> for ParIter<'a, Iter<T>> {
    fn from(buffer: &'a R) -> Self {
        buffer.par_iter()
    }
}

impl<'a, T: Data + Send, W: Writable<T>> From<&'a mut W> for ParIter<'a, IterMut<T>> {
    fn from(buffer: &'a mut W) -> Self {
        buffer.par_iter_mut()
    }
}

fn chunks(elements: usize, each: usize) -> Result<usize> {
    match each {
        0 => Err(Error::Invalid("a chunk must have at least one element".to_owned())),
        _ => Ok(elements.div_ceil(each)),
    }
}

macro_rules! buffers {
    (
        $iter:ident, $chunks:ident, $method:literal,
        [$($mut:tt)?], $host:ident, $kind:ident, $push:ident
    ) => {
        #[doc = concat!("The stage of `par_iter", $method, "`.")]
        pub struct $iter<T>(pub(super) *mut T, usize);

        // SAFETY: each side has one buffer, and each index has an element of its own.
        unsafe impl<T: Data> Stage for $iter<T> {
            type Item<'x> = &'x $($mut)? T;
            type Host<'a> = $host<'a, T>;

            const ELEMENT_BYTES: usize = size_of::<T>();

            #[inline]
            fn describe(visit: &mut impl Visitor) {
                visit_as::<T>($kind, concat!("par_iter", $method), false, visit);
            }

            #[inline]
            fn push<'a>(host: Self::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()> {
                arguments.$push(concat!("par_iter", $method), host)
            }

            #[inline]
            unsafe fn read(arguments: &mut ArgumentReader) -> Self {
                // SAFETY: the caller's promise.
                let (start, len) = unsafe { arguments.buffer() };
                Self(start, len)
            }

            #[inline]
            unsafe fn get(&self, index: usize) -> Option<Self::Item<'_>> {
                // SAFETY: the caller's promise, and the launch borrowed the buffer.
                Some(unsafe { &$($mut)? *self.0.add(index) })
            }
        }

        impl<T: Data> Indexed for $iter<T> {}

        impl<T: Data> Values for $iter<T> {
            type Value = T;

            #[inline]
            fn value(item: Self::Item<'_>) -> T {
                item.clone()
            }
        }

        #[doc = concat!("The stage of `par_chunks", $method, "`.")]
        pub struct $chunks<T>($iter<T>, usize);

        // SAFETY: each side has one buffer and a length, and each index has elements of its own.
        unsafe impl<T: Data> Stage for $chunks<T> {
            type Item<'x> = &'x $($mut)? [T];
            type Host<'a> = ($host<'a, T>, usize);

            #[inline]
            fn describe(visit: &mut impl Visitor) {
                visit_as::<T>($kind, concat!("par_chunks", $method), false, visit);
                visit_as::<usize>(Value, "len", true, visit);
            }

            #[inline]
            fn push<'a>((buffer, len): Self::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()> {
                let len = len.min(buffer.len());
                arguments.$push(concat!("par_chunks", $method), buffer).map(|()| arguments.value(len))
            }

            #[inline]
            unsafe fn read(arguments: &mut ArgumentReader) -> Self {
                // SAFETY: the caller's promise.
                unsafe { Self($iter::read(arguments), arguments.value()) }
            }

            #[inline]
            unsafe fn get(&self, index: usize) -> Option<Self::Item<'_>> {
                let Self($iter(start, len), each) = *self;
                // SAFETY: as above, and the chunk starts within the buffer.
                unsafe {
                    let first = index.unchecked_mul(each);
                    let len = len.unchecked_sub(first).min(each);
                    Some(&$($mut)? *std::ptr::slice_from_raw_parts_mut(start.add(first), len))
                }
            }
        }

        impl<T: Data> Indexed for $chunks<T> {}
    };
}

buffers!(Iter, Chunks, "", [], BufferSlice, Input, input);
buffers!(IterMut, ChunksMut, "_mut", [mut], BufferSliceMut, Output, output);

/// An integer of up to 64 bits, which a range can count in.
pub trait Step: Data + Copy {
    #[doc(hidden)]
    fn widen(self) -> i128;

    #[doc(hidden)]
    fn forward(self, steps: usize) -> Self;
}

macro_rules! steps {
    ($($type:ty),*) => {$(
        impl Step for $type {
            fn widen(self) -> i128 {
                self as i128
            }

            #[inline]
            fn forward(self, steps: usize) -> Self {
                self.wrapping_add(steps as Self)
            }
        }
    )*};
}

steps!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// The stage of a range, and the indices of `enumerate`.
pub struct Counting<T>(T);

// SAFETY: each side has the first integer.
unsafe impl<T: Step> Stage for Counting<T> {
    type Item<'x> = T;
    type Host<'a> = T;

    #[inline]
    fn describe(visit: &mut impl Visitor) {
        visit_as::<T>(Value, "start", true, visit);
    }

    #[inline]
    fn push<'a>(start: T, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.value(start);
        Ok(())
    }

    #[inline]
    unsafe fn read(arguments: &mut ArgumentReader) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { arguments.value() })
    }

    #[inline]
    unsafe fn get(&self, index: usize) -> Option<T> {
        Some(self.0.forward(index))
    }
}

impl<T: Step> Indexed for Counting<T> {}

impl<T: Step> Values for Counting<T> {
    type Value = T;

    #[inline]
    fn value(item: T) -> T {
        item
    }
}

/// A range with both its ends.
pub trait Bounded<T>: RangeBounds<T> {
    fn first(&self) -> T;
}

impl<T: Step> Bounded<T> for std::ops::Range<T> {
    fn first(&self) -> T {
        self.start
    }
}

impl<T: Step> Bounded<T> for std::ops::RangeInclusive<T> {
    fn first(&self) -> T {
        *self.start()
    }
}

impl Device {
    /// The integers of `a..b` or `a..=b`, as a parallel iterator on this device. There can be up to
    /// 2⁴⁸ − 1, as in a buffer.
    pub fn par_iter<'a, T: Step>(&self, range: impl Bounded<T>) -> ParIter<'a, Counting<T>> {
        let end = match range.end_bound() {
            Bound::Included(last) => last.widen() + 1,
            Bound::Excluded(end) => end.widen(),
            Bound::Unbounded => unreachable!("it is bounded"),
        };
        let (host, limit) = (range.first(), khal_runtime::MAX_BUFFER_LEN);
        let requested = (end - host.widen()).max(0) as u128;
        let len = if requested <= limit.into() {
            Ok(requested as usize)
        } else {
            let (what, device) = ("the length of a range".to_owned(), self.info().to_string());
            Err(Error::Limit { what, requested, limit, device })
        };
        ParIter { context: self.0.clone(), len, host }
    }
}
