//! How many workgroups a launch has.

use crate::{BufferSlice, DeviceInfo, Result};

pub const AXES: [char; 3] = ['x', 'y', 'z'];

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

    /// As many workgroups along `x`, `y` and `z` as the three elements of `count` say when the
    /// launch's turn comes, so that an earlier kernel can decide.
    ///
    /// A grid over the device's limits runs nothing, and is an error of the launch or of the next
    /// wait. On CUDA the launch waits for the queue, to read the count.
    pub fn indirect<'a>(count: impl Into<BufferSlice<'a, u32>>) -> LaunchGrid<'a> {
        LaunchGrid(Source::Buffer(count.into()))
    }

    pub(crate) fn count(self, workgroup_size: [u32; 3]) -> [usize; 3] {
        let unit = |axis: usize| if self.in_lanes { workgroup_size[axis] as usize } else { 1 };
        std::array::from_fn(|axis| self.extent[axis].div_ceil(unit(axis)))
    }
}

/// What a launch takes for its grid: a [`Grid`], or one that is [in a buffer](Grid::indirect).
#[derive(Clone, Copy, Debug)]
pub struct LaunchGrid<'a>(pub(crate) Source<'a>);

#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    Host(Grid),
    Buffer(BufferSlice<'a, u32>),
}

impl From<Grid> for LaunchGrid<'_> {
    #[inline]
    fn from(grid: Grid) -> Self {
        Self(Source::Host(grid))
    }
}

/// The largest grid of one kernel on one device.
#[derive(Clone, Copy, Debug)]
pub struct GridLimit {
    pub(crate) kernel: &'static str,
    pub(crate) workgroup_lanes: u32,
    pub(crate) axes: [u32; 3],
    /// The workgroups that fit at once, if the kernel has a device-wide barrier.
    pub(crate) resident: Option<u32>,
}

impl GridLimit {
    const LANES: u64 = isize::MAX as u64;

    /// Workgroups along each axis.
    pub fn axes(&self) -> [u32; 3] {
        self.axes
    }

    /// Workgroups in all.
    pub fn workgroups(&self) -> u64 {
        self.resident.map_or(Self::LANES / u64::from(self.workgroup_lanes), u64::from)
    }

    /// The error for a grid of `count` workgroups on `device`, if that is over either limit.
    #[inline]
    pub fn check(&self, count: [usize; 3], device: &DeviceInfo) -> Result<()> {
        let name = self.kernel;
        for (axis, letter) in AXES.into_iter().enumerate() {
            let what =
                || format!("the number of workgroups along {letter} in the grid of `{name}`");
            device.check_limit(count[axis] as u128, self.axes[axis].into(), what)?;
        }
        let workgroups: u128 = count.iter().map(|&count| count as u128).product();
        let what = || format!("the number of lanes in the grid of `{name}`");
        device.check_limit(workgroups * u128::from(self.workgroup_lanes), Self::LANES, what)?;
        let what = || format!("the number of workgroups at the device-wide barrier of `{name}`");
        device.check_limit(workgroups, self.resident.map_or(u64::MAX, u64::from), what)
    }
}
