//! How many workgroups a launch has.

/// A size in one to three dimensions: a number, or an array `[x]`, `[x, y]` or `[x, y, z]`.
pub trait Extent {
    /// The size as `[x, y, z]`, with ones for the axes that it lacks.
    fn axes(self) -> [usize; 3];
}

impl Extent for usize {
    fn axes(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl<const N: usize> Extent for [usize; N] {
    fn axes(self) -> [usize; 3] {
        const { assert!(1 <= N && N <= 3, "a grid has one to three dimensions") };
        std::array::from_fn(|axis| self.get(axis).copied().unwrap_or(1))
    }
}

/// The shape of a launch. A grid with a zero on any axis runs nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    extent: [usize; 3],
    in_lanes: bool,
}

impl Grid {
    /// Enough whole workgroups for `lanes` lanes. The last on each axis may have lanes to spare.
    pub fn covering(lanes: impl Extent) -> Self {
        Self { extent: lanes.axes(), in_lanes: true }
    }

    /// Exactly `count` workgroups.
    pub fn workgroups(count: impl Extent) -> Self {
        Self { extent: count.axes(), in_lanes: false }
    }

    pub(crate) fn count(self, workgroup_size: [u32; 3]) -> [usize; 3] {
        let unit = |axis: usize| if self.in_lanes { workgroup_size[axis] as usize } else { 1 };
        std::array::from_fn(|axis| self.extent[axis].div_ceil(unit(axis)))
    }
}
