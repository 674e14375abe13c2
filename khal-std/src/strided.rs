//! Views of one to four dimensions, with strides. Each index is checked against its own axis.

use std::marker::PhantomData;
use std::ops::{Index, RangeBounds};

use khal_core::{Backend, Number, Pod};
use khal_runtime::axes::Axes;

use crate::index::check;
use crate::view::within;
use crate::{Active, Atomic, SliceMut};

/// Elements to read by `N` indices, as in `matrix[[row, column]]`.
pub struct View<'a, T, const N: usize> {
    /// The element at each index within the shape is there, for `'a`.
    start: *const T,
    axes: Axes<N>,
    launch: PhantomData<&'a T>,
}

/// Elements to read and write by `N` indices. Lanes share it as they do a [`SliceMut`].
pub struct ViewMut<'a, B, T, const N: usize> {
    /// As for a [`View`], in writable memory of the launch.
    start: *mut T,
    axes: Axes<N>,
    launch: PhantomData<&'a B>,
}

#[inline]
#[track_caller]
fn row_major<const N: usize>(shape: [usize; N], len: usize) -> Axes<N> {
    Axes::row_major(shape, len)
        .expect("the shape of a view must have as many elements as its slice")
}

#[inline]
#[track_caller]
fn checked_offset<B: Backend, const N: usize>(axes: Axes<N>, index: [usize; N]) -> usize {
    for (index, len) in index.into_iter().zip(axes.shape) {
        check::<B>(index, len);
    }
    axes.offset(index)
}

impl<'a, T, const N: usize> View<'a, T, N> {
    /// `slice` with the last axis varying fastest. Panics unless `shape` has as many elements.
    #[inline]
    #[track_caller]
    pub fn new(slice: &'a [T], shape: [usize; N]) -> Self {
        // SAFETY: these axes have the slice's elements.
        unsafe { Self::from_parts(slice, row_major(shape, slice.len())) }
    }

    /// # Safety
    /// The span of `axes` lies within `slice`.
    #[inline]
    pub(crate) unsafe fn from_parts(slice: &'a [T], axes: Axes<N>) -> Self {
        Self { start: slice.as_ptr(), axes, launch: PhantomData }
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *const T {
        self.start
    }

    /// The element at `index`, if there is one.
    #[inline]
    pub fn get(self, index: [usize; N]) -> Option<&'a T> {
        // SAFETY: it is within the shape.
        self.axes.contains(index).then(|| unsafe { &*self.start.add(self.axes.offset(index)) })
    }
}

impl<T, const N: usize> Index<[usize; N]> for View<'_, T, N> {
    type Output = T;

    #[inline]
    fn index(&self, index: [usize; N]) -> &T {
        // SAFETY: it is checked to be within the shape.
        unsafe { &*self.start.add(checked_offset::<Active, N>(self.axes, index)) }
    }
}

impl<'a, B: Backend, T: Pod, const N: usize> ViewMut<'a, B, T, N> {
    /// `slice` with the last axis varying fastest. Panics unless `shape` has as many elements.
    #[inline]
    #[track_caller]
    pub fn new(slice: SliceMut<'a, B, T>, shape: [usize; N]) -> Self {
        // SAFETY: these axes have the slice's elements.
        unsafe { Self::from_parts(slice, row_major(shape, slice.len())) }
    }

    /// # Safety
    /// The span of `axes` lies within `slice`.
    #[inline]
    pub(crate) unsafe fn from_parts(slice: SliceMut<'a, B, T>, axes: Axes<N>) -> Self {
        Self { start: slice.as_ptr(), axes, launch: PhantomData }
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *mut T {
        self.start
    }

    #[inline]
    #[track_caller]
    fn element(self, index: [usize; N]) -> *mut T {
        // SAFETY: it is checked to be within the shape.
        unsafe { self.start.add(checked_offset::<B, N>(self.axes, index)) }
    }

    /// The element at `index`. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn read(self, index: [usize; N]) -> T {
        // SAFETY: it is an element of the view.
        unsafe { B::load(self.element(index)) }
    }

    /// Sets the element at `index`. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn write(self, index: [usize; N], value: T) {
        // SAFETY: it is an element of the view.
        unsafe { B::store(self.element(index), value) }
    }

    /// Replaces the element at `index` by `change` of it. This is a read and a write, not an atomic.
    #[inline]
    #[track_caller]
    pub fn update(self, index: [usize; N], change: impl FnOnce(T) -> T) {
        self.write(index, change(self.read(index)));
    }

    /// The element at `index`, if there is one.
    #[inline]
    #[track_caller]
    pub fn get(self, index: [usize; N]) -> Option<T> {
        if self.contains(index) { Some(self.read(index)) } else { None }
    }

    /// The element at `index`, for atomic access. Panics if there is none.
    #[inline]
    #[track_caller]
    pub fn atomic(self, index: [usize; N]) -> Atomic<'a, B, T>
    where
        T: Number,
    {
        // SAFETY: it is an element of the view.
        unsafe { Atomic::new(self.element(index)) }
    }
}

/// The methods of both types. An empty part may start beyond the memory, so its address wraps.
macro_rules! methods {
    ($view:ident $(, $backend:ident)?) => {
        impl<$($backend,)? T, const N: usize> Clone for $view<'_, $($backend,)? T, N> {
            #[inline]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($backend,)? T, const N: usize> Copy for $view<'_, $($backend,)? T, N> {}

        impl<$($backend,)? T, const N: usize> $view<'_, $($backend,)? T, N> {
            /// The length of each axis.
            #[inline]
            pub fn shape(self) -> [usize; N] {
                self.axes.shape
            }

            /// The elements of memory between neighbours along each axis.
            #[inline]
            pub fn strides(self) -> [usize; N] {
                self.axes.strides
            }

            /// Whether there is an element at `index`.
            #[inline]
            pub fn contains(self, index: [usize; N]) -> bool {
                self.axes.contains(index)
            }

            /// The part whose index along `axis` is in `range`. Panics if that does not lie within it.
            #[inline]
            #[track_caller]
            pub fn slice(mut self, axis: usize, range: impl RangeBounds<usize>) -> Self {
                let (first, len) = within(range, self.axes.shape[axis]);
                self.axes.shape[axis] = len;
                self.start = self.start.wrapping_add(first.wrapping_mul(self.axes.strides[axis]));
                self
            }

            /// The same elements, with the last two axes exchanged.
            #[inline]
            pub fn transposed(self) -> Self {
                Self { axes: self.axes.transposed(), ..self }
            }

            /// The same elements, where axis `k` is this view's axis `order[k]`. Panics unless `order`
            /// names each axis once.
            #[inline]
            #[track_caller]
            pub fn permuted(self, order: [usize; N]) -> Self {
                Self { axes: self.axes.permuted(order).expect("the order must name each axis once"), ..self }
            }
        }

        methods!(@at $view $(, $backend)?: 2 => 1);
        methods!(@at $view $(, $backend)?: 3 => 2);
        methods!(@at $view $(, $backend)?: 4 => 3);
    };
    (@at $view:ident $(, $backend:ident)?: $from:literal => $to:literal) => {
        impl<'a, $($backend,)? T> $view<'a, $($backend,)? T, $from> {
            /// The part whose index along `axis` is `index`, without that axis. Panics if there is none.
            #[inline]
            #[track_caller]
            pub fn at(self, axis: usize, index: usize) -> $view<'a, $($backend,)? T, $to> {
                check::<Active>(index, self.axes.shape[axis]);
                let start = self.start.wrapping_add(index.wrapping_mul(self.axes.strides[axis]));
                $view { start, axes: self.axes.without(axis), launch: PhantomData }
            }
        }
    };
}

methods!(View);
methods!(ViewMut, B);
