//! The backend's traits, on `cuda_std` and PTX.

mod barrier;
mod copies;
mod memory;
mod products;
mod ptx;
mod subgroup;

use cuda_std::thread;
use khal_core::{Geometry, compiled};

/// An NVIDIA GPU. Its methods work only in a kernel that was compiled for one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cuda;

impl Geometry for Cuda {
    #[inline]
    fn local_index() -> u32 {
        let ([x, y, z], [width, height, _]) = (Self::local_id(), Self::workgroup_size());
        z.wrapping_mul(height).wrapping_add(y).wrapping_mul(width).wrapping_add(x)
    }

    /// `%tid`
    #[inline]
    fn local_id() -> [u32; 3] {
        [thread::thread_idx_x(), thread::thread_idx_y(), thread::thread_idx_z()]
    }

    /// `%ctaid`
    #[inline]
    fn workgroup_id() -> [u32; 3] {
        [thread::block_idx_x(), thread::block_idx_y(), thread::block_idx_z()]
    }

    #[inline]
    fn workgroup_size() -> [u32; 3] {
        compiled::workgroup_size()
    }

    /// `%nctaid`
    #[inline]
    fn workgroup_count() -> [u32; 3] {
        [thread::grid_dim_x(), thread::grid_dim_y(), thread::grid_dim_z()]
    }
}
