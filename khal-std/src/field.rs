//! Views of one field of each element.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use khal_core::{Backend, Number, Pod};

use crate::{Atomic, SliceMut};

/// The field `F` of each element `T` of a [`SliceMut`], from [`SliceMut::field`].
///
/// It touches no byte beside the field, so lanes can use different fields of one element with no
/// barrier between them.
pub struct FieldMut<'a, B, T, F> {
    elements: SliceMut<'a, B, T>,
    offset: usize,
    field: PhantomData<F>,
}

impl<B, T, F> Clone for FieldMut<'_, B, T, F> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, T, F> Copy for FieldMut<'_, B, T, F> {}

impl<'a, B: Backend, T: Pod> SliceMut<'a, B, T> {
    /// A view of the field that `pick` gives, as in `tree.field(|node| &node.parent)`.
    ///
    /// `pick` is called once, with an element of zeros, to find the field's offset. It panics if what it
    /// gives is not within that element.
    #[inline]
    #[track_caller]
    pub fn field<F: Pod>(self, pick: impl FnOnce(&T) -> &F) -> FieldMut<'a, B, T, F> {
        const {
            assert!(
                size_of::<F>() <= size_of::<T>() && align_of::<F>() <= align_of::<T>(),
                "a field is no larger, and no more aligned, than its element"
            );
        }
        let element = T::zeroed();
        let offset = (&raw const *pick(&element)).addr().wrapping_sub((&raw const element).addr());
        assert!(offset <= size_of::<T>() - size_of::<F>(), "this is not a field of the element");
        FieldMut { elements: self, offset, field: PhantomData }
    }
}

impl<'a, B: Backend, T: Pod, F: Pod> FieldMut<'a, B, T, F> {
    /// The number of elements.
    #[inline]
    pub fn len(self) -> usize {
        self.elements.len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.elements.is_empty()
    }

    /// A view of the field of the element at `index` alone. Panics if there is none.
    #[inline]
    #[track_caller]
    fn at(self, index: usize) -> SliceMut<'a, B, F> {
        crate::index::check::<B>(index, self.len());
        // SAFETY: the element is in bounds, and `field` found an aligned `F` at this offset in one.
        unsafe { SliceMut::new(self.elements.as_ptr().add(index).byte_add(self.offset).cast(), 1) }
    }

    /// The field of the element at `index`. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn read(self, index: usize) -> F {
        self.at(index).read(0)
    }

    /// Sets the field of the element at `index`. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn write(self, index: usize, value: F) {
        self.at(index).write(0, value);
    }

    /// Replaces the field by `change` of it. This is a read and a write, not an atomic.
    #[inline]
    #[track_caller]
    pub fn update(self, index: usize, change: impl FnOnce(F) -> F) {
        self.at(index).update(0, change);
    }

    /// The field of the element at `index`, if there is one.
    #[inline]
    #[track_caller]
    pub fn get(self, index: usize) -> Option<F> {
        if index < self.len() { Some(self.read(index)) } else { None }
    }

    /// The field of the element at `index`, for atomic access. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn atomic(self, index: usize) -> Atomic<'a, B, F>
    where
        F: Number,
    {
        self.at(index).atomic(0)
    }

    /// The field of a part of the elements. Panics if `range` does not lie within them.
    #[inline]
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        Self { elements: self.elements.slice(range), ..self }
    }
}
