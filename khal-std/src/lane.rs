//! A kernel's handle on its own lane.

use std::marker::PhantomData;

use khal_core::{Backend, Scope, Semantics};

use crate::{SubgroupOps, WorkgroupOps};

/// One run of a kernel's function: where it is in the grid, and its way to the other lanes.
///
/// An `id` is a position `[x, y, z]`. An `index` is a single number, in which `x` varies fastest.
#[derive(Clone, Copy)]
pub struct Lane<'a, B>(PhantomData<(&'a (), *const B)>);

#[inline]
fn widen([x, y, z]: [u32; 3]) -> [usize; 3] {
    [x as usize, y as usize, z as usize]
}

/// The products cannot wrap, since a launch has fewer than 2^63 lanes.
#[inline]
fn flatten([x, y, z]: [usize; 3], [width, height, _]: [usize; 3]) -> usize {
    z.wrapping_mul(height).wrapping_add(y).wrapping_mul(width).wrapping_add(x)
}

impl<'a, B: Backend> Lane<'a, B> {
    #[inline]
    pub(crate) fn new() -> Self {
        Self(PhantomData)
    }

    /// The lane's number in the whole launch: the lanes of workgroup 0 come first, and so on.
    #[inline]
    pub fn global_index(self) -> usize {
        let first = self.workgroup_index().wrapping_mul(self.workgroup().len());
        first.wrapping_add(self.local_index())
    }

    /// The lane's position in the whole grid.
    #[inline]
    pub fn global_id(self) -> [usize; 3] {
        let (group, size, local) = (self.workgroup_id(), self.workgroup_size(), self.local_id());
        let along = |axis: usize| group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]);
        [along(0), along(1), along(2)]
    }

    /// The number of lanes in the whole launch.
    #[inline]
    pub fn global_len(self) -> usize {
        let [x, y, z] = self.workgroup_count();
        x.wrapping_mul(y).wrapping_mul(z).wrapping_mul(self.workgroup().len())
    }

    /// The lane's number in its workgroup.
    #[inline]
    pub fn local_index(self) -> usize {
        B::local_index() as usize
    }

    /// The lane's position in its workgroup.
    #[inline]
    pub fn local_id(self) -> [usize; 3] {
        widen(B::local_id())
    }

    /// Whether this is the first lane of its workgroup.
    #[inline]
    pub fn is_leader(self) -> bool {
        B::local_index() == 0
    }

    /// The workgroup's number in the grid.
    #[inline]
    pub fn workgroup_index(self) -> usize {
        flatten(self.workgroup_id(), self.workgroup_count())
    }

    /// The workgroup's position in the grid.
    #[inline]
    pub fn workgroup_id(self) -> [usize; 3] {
        widen(B::workgroup_id())
    }

    /// Lanes in a workgroup along each axis.
    #[inline]
    pub fn workgroup_size(self) -> [usize; 3] {
        widen(B::workgroup_size())
    }

    /// Workgroups in the grid along each axis.
    #[inline]
    pub fn workgroup_count(self) -> [usize; 3] {
        widen(B::workgroup_count())
    }

    /// What the lanes of this workgroup do together.
    #[inline]
    pub fn workgroup(self) -> WorkgroupOps<'a, B> {
        WorkgroupOps(self)
    }

    /// What the lanes of this subgroup do together.
    #[inline]
    pub fn subgroup(self) -> SubgroupOps<'a, B> {
        SubgroupOps(self)
    }

    /// Waits for every lane of the launch, and makes their writes visible to each other.
    ///
    /// The launch may then have no more workgroups than the kernel's `resident_workgroups` gives.
    #[inline]
    #[track_caller]
    pub fn device_barrier(self) {
        B::device_barrier(Scope::Device, Semantics::ACQUIRE_RELEASE);
    }
}
