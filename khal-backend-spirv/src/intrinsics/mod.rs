//! The backend's traits, on `spirv-std`.

mod barrier;
mod built_in;
mod memory;
mod products;
mod subgroup;

use khal_core::tile::TileHardware;
use khal_core::{Geometry, Index, compiled};

/// A Vulkan device. Its methods work only in a kernel that was compiled for one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spirv;

impl Geometry for Spirv {
    /// `LocalInvocationIndex`
    #[inline]
    fn local_index() -> u32 {
        built_in::local_index()
    }

    /// `WorkgroupId`, plus the start of this dispatch within the grid.
    #[inline]
    fn workgroup_id() -> [u32; 3] {
        [built_in::workgroup_id_x(), built_in::workgroup_id_y(), built_in::workgroup_id_z()]
    }

    #[inline]
    fn workgroup_size() -> [u32; 3] {
        compiled::workgroup_size()
    }

    /// Push constants.
    #[inline]
    fn workgroup_count() -> [u32; 3] {
        use built_in::{workgroup_count_x, workgroup_count_y, workgroup_count_z};
        [workgroup_count_x(), workgroup_count_y(), workgroup_count_z()]
    }
}

// SAFETY: `check_bounds` returns only for an index that is in bounds, and `has` is a constant.
unsafe impl Index for Spirv {
    #[inline]
    fn tile_hardware() -> TileHardware {
        products::hardware()
    }
}
