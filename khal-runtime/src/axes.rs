//! The shape and strides of a view, as the host and a kernel both hold them.

use std::array;

use bytemuck::{Pod, Zeroable};

/// The length of each axis, and the number of elements between neighbours along it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Axes<const N: usize> {
    pub shape: [usize; N],
    pub strides: [usize; N],
}

// SAFETY: it is integers of one type, so it has no padding.
unsafe impl<const N: usize> Zeroable for Axes<N> {}
// SAFETY: likewise.
unsafe impl<const N: usize> Pod for Axes<N> {}

impl<const N: usize> Axes<N> {
    #[inline]
    pub fn new(shape: [usize; N], strides: [usize; N]) -> Self {
        const { assert!(1 <= N && N <= 4, "a view has one to four dimensions") };
        Self { shape, strides }
    }

    /// The axes in which the last varies fastest, if they have exactly `len` elements.
    #[inline]
    pub fn row_major(shape: [usize; N], len: usize) -> Option<Self> {
        let after = |axis: usize| shape[axis + 1..].iter().fold(1, |all, &it| it.wrapping_mul(all));
        let axes = Self::new(shape, array::from_fn(after));
        (axes.count()? == len).then_some(axes)
    }

    /// The number of elements, unless that overflows.
    #[inline]
    pub fn count(self) -> Option<usize> {
        let product = self.shape.iter().try_fold(1usize, |all, &it| all.checked_mul(it));
        if self.shape.contains(&0) { Some(0) } else { product }
    }

    /// How many elements of memory lie from the first to the last, unless that overflows.
    pub fn span(self) -> Option<usize> {
        if self.shape.contains(&0) {
            return Some(0);
        }
        (0..N).try_fold(1usize, |span, axis| {
            span.checked_add((self.shape[axis] - 1).checked_mul(self.strides[axis])?)
        })
    }

    /// Whether two positions may share an element: some axis does not step over all those whose
    /// strides are less. The span must not overflow.
    pub fn may_overlap(self) -> bool {
        let mut axes: [_; N] = array::from_fn(|axis| (self.strides[axis], self.shape[axis]));
        axes.sort_unstable();
        let widen = |span, &(stride, len): &(usize, usize)| {
            (len == 1 || stride >= span).then(|| span + (len - 1) * stride)
        };
        !self.shape.contains(&0) && axes.iter().try_fold(1, widen).is_none()
    }

    #[inline]
    pub fn contains(self, index: [usize; N]) -> bool {
        (0..N).fold(true, |all, axis| all & (index[axis] < self.shape[axis]))
    }

    /// How far the element at `index` is from the first. It wraps only if there is no such element.
    #[inline]
    pub fn offset(self, index: [usize; N]) -> usize {
        (0..N).fold(0, |sum, axis| index[axis].wrapping_mul(self.strides[axis]).wrapping_add(sum))
    }

    /// Those whose axis `k` is this one's `order[k]`, if `order` names each axis once.
    #[inline]
    pub fn permuted(self, order: [usize; N]) -> Option<Self> {
        let pick = |of: [usize; N]| array::from_fn(|axis| of[order[axis]]);
        (0..N)
            .all(|axis| order.contains(&axis))
            .then(|| Self::new(pick(self.shape), pick(self.strides)))
    }

    /// With the last two axes exchanged.
    #[inline]
    pub fn transposed(mut self) -> Self {
        const { assert!(N >= 2, "only a view of two or more dimensions can be transposed") };
        self.shape.swap(N - 2, N - 1);
        self.strides.swap(N - 2, N - 1);
        self
    }

    /// With axes of length one in front, so that there are `M` in all.
    pub fn expanded<const M: usize>(self) -> Axes<M> {
        const { assert!(N <= M, "this view has too many dimensions") };
        let pad = |of: [usize; N], with| {
            array::from_fn(|at| (at + N).checked_sub(M).map_or(with, |at| of[at]))
        };
        Axes::new(pad(self.shape, 1), pad(self.strides, 0))
    }

    /// With `axis` left out, where `M` is one less than `N`.
    #[inline]
    pub fn without<const M: usize>(self, axis: usize) -> Axes<M> {
        let rest = |of: [usize; N]| array::from_fn(|at| of[at + usize::from(at >= axis)]);
        Axes::new(rest(self.shape), rest(self.strides))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_span_and_overlap_agree_with_every_offset() {
        let triples =
            |end: usize| (0..end.pow(3)).map(move |n| [n / end / end, n / end % end, n % end]);
        for (shape, strides) in triples(4).flat_map(|it| triples(7).map(move |other| (it, other))) {
            let axes = Axes::new(shape, strides);
            let inside = triples(4).filter(|&index| axes.contains(index));
            let offsets = Vec::from_iter(inside.map(|index| axes.offset(index)));
            assert_eq!(axes.count(), Some(offsets.len()));
            assert_eq!(axes.span(), Some(offsets.iter().max().map_or(0, |last| last + 1)));
            let is_shared = HashSet::<_>::from_iter(&offsets).len() < offsets.len();
            assert!(axes.may_overlap() || !is_shared, "{axes:?}");
        }
    }

    #[test]
    fn a_count_that_wraps_is_no_match() {
        assert!(Axes::row_major([1 << 32, 1 << 32], 0).is_none());
        assert!(Axes::row_major([1 << 40, 1 << 40, 0], 0).is_some());
        assert_eq!(Axes::new([3, 2], [1 << 63, 1]).span(), None);
    }
}
