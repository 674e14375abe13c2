//! Views of memory that many lanes can write.
//!
//! A `&mut` would tell the optimiser that no other lane writes, and let it carry a value across a
//! barrier. So views are `Copy`, and elements go in and out by value.

use std::marker::PhantomData;
use std::ops::{Bound, Deref, RangeBounds};

use khal_core::{Backend, Number, Pod};

use crate::Atomic;
use crate::index::check;

/// A writable slice of a buffer or of workgroup memory.
///
/// If two lanes reach one element with no barrier between them and either writes, the values are
/// unspecified. Use [`atomic`](Self::atomic) for that.
pub struct SliceMut<'a, B, T> {
    start: *mut T,
    len: usize,
    launch: PhantomData<&'a B>,
}

impl<B, T> Clone for SliceMut<'_, B, T> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, T> Copy for SliceMut<'_, B, T> {}

impl<'a, B: Backend, T: Pod> SliceMut<'a, B, T> {
    /// # Safety
    /// The elements are aligned, and lie in writable memory of the launch for `'a`.
    #[inline]
    pub(crate) unsafe fn new(start: *mut T, len: usize) -> Self {
        Self { start, len, launch: PhantomData }
    }

    /// The number of elements.
    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The element at `index`. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn read(self, index: usize) -> T {
        check::<B>(index, self.len);
        // SAFETY: checked above.
        unsafe { self.read_unchecked(index) }
    }

    /// Sets the element at `index`. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn write(self, index: usize, value: T) {
        check::<B>(index, self.len);
        // SAFETY: checked above.
        unsafe { self.write_unchecked(index, value) }
    }

    /// Replaces the element at `index` by `change` of it. This is a read and a write, not an atomic.
    #[inline]
    #[track_caller]
    pub fn update(self, index: usize, change: impl FnOnce(T) -> T) {
        self.write(index, change(self.read(index)));
    }

    /// The element at `index`, if there is one.
    #[inline]
    #[track_caller]
    pub fn get(self, index: usize) -> Option<T> {
        // SAFETY: the index is in bounds.
        if index < self.len { Some(unsafe { self.read_unchecked(index) }) } else { None }
    }

    /// The element at `index`, with no check.
    ///
    /// # Safety
    /// `index` is below the length.
    #[inline]
    #[track_caller]
    pub unsafe fn read_unchecked(self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { B::load(self.start.add(index)) }
    }

    /// Sets the element at `index`, with no check.
    ///
    /// # Safety
    /// `index` is below the length.
    #[inline]
    #[track_caller]
    pub unsafe fn write_unchecked(self, index: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { B::store(self.start.add(index), value) }
    }

    /// The element at `index`, for atomic access. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn atomic(self, index: usize) -> Atomic<'a, B, T>
    where
        T: Number,
    {
        check::<B>(index, self.len);
        // SAFETY: checked above.
        unsafe { Atomic::new(self.start.add(index)) }
    }

    /// A part of the view. Panics if `range` does not lie within it.
    #[inline]
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let (start, len) = within(range, self.len);
        // SAFETY: the range has been checked.
        unsafe { Self::new(self.start.add(start), len) }
    }

    /// The same bytes as elements of type `U`, without any that are left over at the end.
    /// Panics if they are not aligned for `U`.
    #[inline]
    #[track_caller]
    pub fn cast<U: Pod>(self) -> SliceMut<'a, B, U> {
        const { assert!(size_of::<U>() > 0, "cannot cast to a type with no size") };
        let start = self.start.cast::<U>();
        assert!(
            align_of::<U>() <= align_of::<T>() || start.is_aligned(),
            "the view is not aligned for the type that it is cast to"
        );
        // SAFETY: it is aligned, no longer than before, and any bytes are a `U`.
        unsafe { SliceMut::new(start, self.len.wrapping_mul(size_of::<T>()) / size_of::<U>()) }
    }

    /// The address of the first element.
    #[inline]
    pub fn as_ptr(self) -> *mut T {
        self.start
    }
}

/// The start and the length of `range`. Panics if it does not lie within `len` elements.
#[inline]
#[track_caller]
pub(crate) fn within(range: impl RangeBounds<usize>, len: usize) -> (usize, usize) {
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
    // Indexing by a pair of bounds would put the panic in `core`, and not at the caller.
    (start, [(); usize::MAX][..len][start..end].len())
}

/// A kernel parameter: `N` elements of workgroup memory, unspecified until they are written.
/// It is used as a [`SliceMut`].
#[derive(Clone, Copy)]
pub struct WorkgroupArray<'a, B, T, const N: usize>(pub(crate) SliceMut<'a, B, T>);

/// A kernel parameter: workgroup memory whose length the launch gives, unspecified until it is
/// written. It is used as a [`SliceMut`].
#[derive(Clone, Copy)]
pub struct WorkgroupSlice<'a, B, T>(pub(crate) SliceMut<'a, B, T>);

impl<'a, B, T, const N: usize> Deref for WorkgroupArray<'a, B, T, N> {
    type Target = SliceMut<'a, B, T>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a, B, T> Deref for WorkgroupSlice<'a, B, T> {
    type Target = SliceMut<'a, B, T>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
