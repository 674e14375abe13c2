//! Ranges of buffers as arrays of one to four dimensions.

use std::fmt;
use std::ops::RangeBounds;

use bytemuck::Pod;

use crate::axes::Axes;
use crate::buffer::within;
use crate::{Arguments, BufferSlice, BufferSliceMut, Context, Error, Result};

/// Elements of a [`Buffer`](crate::Buffer) to read, by `N` indices. A kernel takes it as a `View`.
#[derive(Clone, Copy)]
pub struct BufferView<'a, T, const N: usize> {
    /// From the first element to the last.
    memory: BufferSlice<'a, T>,
    axes: Axes<N>,
}

/// Elements of a [`Buffer`](crate::Buffer) to write, by `N` indices. A kernel takes it as a `ViewMut`.
pub struct BufferViewMut<'a, T, const N: usize>(BufferView<'a, T, N>);

impl<'a, T: Pod, const N: usize> BufferView<'a, T, N> {
    pub(crate) fn row_major(memory: BufferSlice<'a, T>, shape: [usize; N]) -> Result<Self> {
        let len = memory.len();
        let axes = Axes::row_major(shape, len).ok_or_else(|| {
            Error::Invalid(format!("cannot view {len} elements with the shape {shape:?}"))
        })?;
        Ok(Self { memory, axes })
    }

    /// The view whose element `[i, j]` is at `i * strides[0] + j * strides[1]` in `memory`, and so on.
    /// A stride of zero repeats the elements along its axis.
    pub fn with_strides(
        memory: impl Into<BufferSlice<'a, T>>,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<Self> {
        let (memory, axes) = (memory.into(), Axes::new(shape, strides));
        match axes.span().filter(|&span| span <= memory.len()) {
            Some(span) => Ok(Self { memory: memory.slice(..span)?, axes }),
            None => Err(Error::Invalid(format!(
                "a view with the shape {shape:?} and the strides {strides:?} does not lie within {} \
                 elements",
                memory.len()
            ))),
        }
    }

    /// The view with `axes` that starts `steps` along `axis` of this one, and is a part of it.
    fn part<const M: usize>(
        self,
        axis: usize,
        steps: usize,
        axes: Axes<M>,
    ) -> Result<BufferView<'a, T, M>> {
        let start = if axes.shape.contains(&0) { 0 } else { steps * self.axes.strides[axis] };
        BufferView::with_strides(self.memory.slice(start..)?, axes.shape, axes.strides)
    }

    fn len_of(self, axis: usize) -> Result<usize> {
        let len = self.axes.shape.get(axis).copied();
        len.ok_or_else(|| Error::Invalid(format!("a view of {N} dimensions has no axis {axis}")))
    }

    fn outside(self, what: impl fmt::Display, axis: usize) -> Error {
        let shape = self.axes.shape;
        Error::Invalid(format!("{what} does not lie within axis {axis} of the shape {shape:?}"))
    }

    fn whole(&self) -> Self {
        *self
    }

    #[doc(hidden)]
    pub fn push(self, name: &str, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.input(name, self.memory).map(|()| arguments.value(self.axes))
    }
}

impl<'a, T: Pod, const N: usize> BufferViewMut<'a, T, N> {
    pub(crate) fn row_major(memory: BufferSlice<'a, T>, shape: [usize; N]) -> Result<Self> {
        BufferView::row_major(memory, shape).map(Self)
    }

    /// As [`BufferView::with_strides`], but each axis must step over all those with lesser strides, so
    /// that no two positions share an element.
    pub fn with_strides(
        memory: impl Into<BufferSliceMut<'a, T>>,
        shape: [usize; N],
        strides: [usize; N],
    ) -> Result<Self> {
        let view = BufferView::with_strides(memory.into(), shape, strides)?;
        if view.axes.may_overlap() {
            return Err(Error::Invalid(format!(
                "cannot write to a view with the shape {shape:?} and the strides {strides:?}: its axes \
                 overlap"
            )));
        }
        Ok(Self(view))
    }

    fn whole(&self) -> BufferView<'a, T, N> {
        self.0
    }

    #[doc(hidden)]
    pub fn push(self, name: &str, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.output(name, BufferSliceMut(self.0.memory)).map(|()| arguments.value(self.0.axes))
    }
}

/// The methods of both types. `$wrap` makes a `$view` of a `BufferView`.
macro_rules! methods {
    ($view:ident, $wrap:path) => {
        impl<'a, T: Pod, const N: usize> $view<'a, T, N> {
            /// The length of each axis.
            pub fn shape(&self) -> [usize; N] {
                self.whole().axes.shape
            }

            /// The elements of memory between neighbours along each axis.
            pub fn strides(&self) -> [usize; N] {
                self.whole().axes.strides
            }

            /// The device that holds the elements.
            pub fn context(&self) -> &'a Context {
                self.whole().memory.context()
            }

            /// The device address of the first element.
            pub fn address(&self) -> u64 {
                self.whole().memory.address()
            }

            /// The same elements, with axes of length one in front, so that there are `M` in all.
            pub fn expanded<const M: usize>(self) -> $view<'a, T, M> {
                $wrap(BufferView { memory: self.whole().memory, axes: self.whole().axes.expanded() })
            }

            /// The part whose index along `axis` is in `range`.
            pub fn slice(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
                let (view, mut axes) = (self.whole(), self.whole().axes);
                let range = within(range, view.len_of(axis)?)
                    .map_err(|range| view.outside(format_args!("the range {range:?}"), axis))?;
                axes.shape[axis] = range.len();
                view.part(axis, range.start, axes).map($wrap)
            }

            /// The same elements, with the last two axes exchanged.
            pub fn transposed(self) -> Self {
                $wrap(BufferView { axes: self.whole().axes.transposed(), ..self.whole() })
            }

            /// The same elements, where axis `k` is this view's axis `order[k]`.
            pub fn permuted(self, order: [usize; N]) -> Result<Self> {
                let axes = self.whole().axes.permuted(order).ok_or_else(|| {
                    Error::Invalid(format!("the order {order:?} does not name each axis once"))
                })?;
                Ok($wrap(BufferView { axes, ..self.whole() }))
            }

            /// Waits for the device, and returns the elements, with the last axis varying fastest.
            pub fn to_vec(&self) -> Result<Vec<T>> {
                gather(&self.whole().memory.to_vec()?, self.whole().axes)
            }

            /// [`to_vec`](Self::to_vec), as a future.
            pub async fn to_vec_async(&self) -> Result<Vec<T>> {
                gather(&self.whole().memory.to_vec_async().await?, self.whole().axes)
            }
        }

        methods!(@at $view, $wrap: 2 => 1, 3 => 2, 4 => 3);

        impl<T: Pod, const N: usize> fmt::Debug for $view<'_, T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:?} by {:?} of {:?}", self.shape(), self.strides(), self.whole().memory)
            }
        }
    };
    (@at $view:ident, $wrap:path: $($from:literal => $to:literal),+) => {$(
        impl<'a, T: Pod> $view<'a, T, $from> {
            /// The part whose index along `axis` is `index`, without that axis.
            pub fn at(self, axis: usize, index: usize) -> Result<$view<'a, T, $to>> {
                let view = self.whole();
                if index >= view.len_of(axis)? {
                    return Err(view.outside(format_args!("the index {index}"), axis));
                }
                view.part(axis, index, view.axes.without(axis)).map($wrap)
            }
        }
    )+};
}

methods!(BufferView, std::convert::identity);
methods!(BufferViewMut, BufferViewMut);

fn gather<T: Pod, const N: usize>(memory: &[T], axes: Axes<N>) -> Result<Vec<T>> {
    // With strides of zero, a small buffer can stand for more than the host has room for.
    let all = axes.count().and_then(|count| bytemuck::try_zeroed_vec(count).ok());
    let mut all = all.ok_or_else(|| {
        Error::Invalid(format!("the host has no room for a view with the shape {:?}", axes.shape))
    })?;
    for (mut number, element) in all.iter_mut().enumerate() {
        let mut index = [0; N];
        for axis in (0..N).rev() {
            (number, index[axis]) = (number / axes.shape[axis], number % axes.shape[axis]);
        }
        *element = memory[axes.offset(index)];
    }
    Ok(all)
}

impl<'b, T: Pod, const N: usize> From<&'b mut BufferViewMut<'_, T, N>> for BufferViewMut<'b, T, N> {
    fn from(view: &'b mut BufferViewMut<'_, T, N>) -> Self {
        Self(view.0)
    }
}

impl<'b, T: Pod, const N: usize> From<&'b BufferViewMut<'_, T, N>> for BufferView<'b, T, N> {
    fn from(view: &'b BufferViewMut<'_, T, N>) -> Self {
        view.0
    }
}
