//! A lane's own part of a buffer.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use khal_runtime::manifest::ParameterKind;
use khal_runtime::{ArgumentReader, Arguments, BufferChunksMut, BufferSliceMut, Data, Result};

use crate::glue::{Converted, Parameter, Value, Visitor, visit_as};
use crate::{Active, Lane};

/// A kernel parameter: the element or chunk of a buffer at the lane's
/// [`global_index`](Lane::global_index), which no other lane can reach. It is used as a `&mut T`.
///
/// A lane beyond the end of the buffer does not run. If the kernel has barriers, every lane must, so
/// take an `Option<Own<T>>`, which is `None` there.
///
/// ```
/// use khal_std::prelude::*;
///
/// #[kernel(workgroup_size = 64)]
/// fn sort_rows<B: Backend>(_: Lane<B>, mut row: Own<[u32]>, mut is_odd: Own<bool>) {
///     row.sort_unstable();
///     *is_odd = row[0] % 2 == 1;
/// }
/// ```
pub struct Own<'a, T: ?Sized>(&'a mut T);

impl<T: ?Sized> Deref for Own<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T: ?Sized> DerefMut for Own<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

/// A number that no other lane of the launch has. `Geometry` is a safe trait, so it comes from the
/// scheduler or the compiled target, and not from the kernel's `B`.
#[inline]
fn unique_index() -> usize {
    Lane::<Active>::new().global_index()
}

// SAFETY: each side has one writable buffer of `T`.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Data> Parameter<'a> for Own<'a, T> {
    type Argument = BufferSliceMut<'a, T>;
    type Passing = Converted;
    type Element = T;

    #[inline]
    fn describe(name: &'static str, is_pod: bool, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Output, name, is_pod, visit);
    }

    #[inline]
    fn push(name: &str, buffer: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.output(name, buffer)
    }

    #[inline]
    unsafe fn read<Key>(
        _: &'a (),
        _: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Option<Self> {
        // SAFETY: the launch borrowed the buffer mutably, and each lane reads this parameter once.
        unsafe {
            let ((start, len), index) = (arguments.buffer::<T>(), unique_index());
            if index < len { Some(Self(&mut *start.add(index))) } else { None }
        }
    }
}

// SAFETY: each side has a writable buffer of `T`, and then the length and the number of its chunks.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Data> Parameter<'a> for Own<'a, [T]> {
    type Argument = BufferChunksMut<'a, T>;
    type Passing = Converted;
    type Element = T;

    #[inline]
    fn describe(name: &'static str, is_pod: bool, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Output, name, is_pod, visit);
        Value::<[u64; 2]>::describe(name, true, visit);
    }

    #[inline]
    fn push(name: &str, chunks: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        chunks.push(name, arguments)
    }

    #[inline]
    unsafe fn read<Key>(
        _: &'a (),
        _: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Option<Self> {
        // SAFETY: as above, and each of the chunks starts within the buffer.
        unsafe {
            let ((start, len), index) = (arguments.buffer::<T>(), unique_index());
            let [each, count] = arguments.value::<[u64; 2]>();
            if index >= count as usize {
                return None;
            }
            let first = index.unchecked_mul(each as usize);
            let len = len.unchecked_sub(first).min(each as usize);
            Some(Self(std::slice::from_raw_parts_mut(start.add(first), len)))
        }
    }
}
