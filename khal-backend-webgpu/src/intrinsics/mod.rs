//! The backend's traits.

mod barrier;
mod built_in;
mod emulated;
mod memory;
mod subgroup;

use khal_core::{Geometry, Index, compiled};

/// A WebGPU device. Its methods work only in a kernel that was compiled for one.
#[derive(Clone, Copy, Debug, Default)]
pub struct WebGpu;

impl Geometry for WebGpu {
    /// `local_invocation_index`
    #[inline]
    fn local_index() -> u32 {
        built_in::local_index()
    }

    /// `workgroup_id`, plus the start of this dispatch within the grid.
    #[inline]
    fn workgroup_id() -> [u32; 3] {
        [built_in::workgroup_id_x(), built_in::workgroup_id_y(), built_in::workgroup_id_z()]
    }

    #[inline]
    fn workgroup_size() -> [u32; 3] {
        compiled::workgroup_size()
    }

    /// From the launch block.
    #[inline]
    fn workgroup_count() -> [u32; 3] {
        use built_in::{workgroup_count_x, workgroup_count_y, workgroup_count_z};
        [workgroup_count_x(), workgroup_count_y(), workgroup_count_z()]
    }
}

// SAFETY: `check_bounds` returns only for an index that is in bounds.
unsafe impl Index for WebGpu {}
