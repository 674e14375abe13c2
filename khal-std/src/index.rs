//! Indexing whose bounds checks a feature can remove.

use crate::{Active, Index};

/// Panics unless `index < len`, by the policy of `B`.
#[inline]
#[track_caller]
pub(crate) fn check<B: Index>(index: usize, len: usize) {
    if !cfg!(feature = "unsafe_remove_boundchecks") {
        B::check_bounds(index, len);
    }
}

/// Access to slices and arrays. It is checked unless the feature `unsafe_remove_boundchecks` is
/// on, and then a bad index is undefined behaviour.
pub trait MaybeIndexUnchecked<T> {
    /// `&self[index]`
    #[track_caller]
    fn at(&self, index: usize) -> &T;

    /// `&mut self[index]`
    #[track_caller]
    fn at_mut(&mut self, index: usize) -> &mut T;

    /// `self[index]`
    #[inline]
    #[track_caller]
    fn read(&self, index: usize) -> T
    where
        T: Copy,
    {
        *self.at(index)
    }

    /// `self[index] = value`
    #[inline]
    #[track_caller]
    fn write(&mut self, index: usize, value: T) {
        *self.at_mut(index) = value;
    }
}

impl<T> MaybeIndexUnchecked<T> for [T] {
    #[inline]
    fn at(&self, index: usize) -> &T {
        check::<Active>(index, self.len());
        // SAFETY: checked above, or the program has opted out.
        unsafe { self.get_unchecked(index) }
    }

    #[inline]
    fn at_mut(&mut self, index: usize) -> &mut T {
        check::<Active>(index, self.len());
        // SAFETY: checked above, or the program has opted out.
        unsafe { self.get_unchecked_mut(index) }
    }
}

impl<T, const N: usize> MaybeIndexUnchecked<T> for [T; N] {
    #[inline]
    fn at(&self, index: usize) -> &T {
        self.as_slice().at(index)
    }

    #[inline]
    fn at_mut(&mut self, index: usize) -> &mut T {
        self.as_mut_slice().at_mut(index)
    }
}
