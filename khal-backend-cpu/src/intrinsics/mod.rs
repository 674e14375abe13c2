//! The backend's traits, for lanes that are fibers.

#![cfg_attr(
    any(not(feature = "driver"), target_family = "wasm"),
    allow(dead_code, reason = "only the driver makes workgroups")
)]

mod barrier;
mod half;
mod memory;
pub mod running;
mod split;
mod subgroup;
pub(crate) mod workgroup;

use khal_core::{Geometry, Index, Pod};

pub use split::SplitCpu;
use workgroup::Workgroup;

/// The host's cores. Its methods work only within a kernel that a CPU device is running.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cpu;

impl Geometry for Cpu {
    #[inline]
    fn local_index() -> u32 {
        Workgroup::with(|group| group.lane.get())
    }

    #[inline]
    fn workgroup_id() -> [u32; 3] {
        Workgroup::with(|group| group.id.get())
    }

    #[inline]
    fn workgroup_size() -> [u32; 3] {
        Workgroup::with(|group| group.shape.workgroup_size)
    }

    #[inline]
    fn workgroup_count() -> [u32; 3] {
        Workgroup::with(|group| group.shape.workgroup_count)
    }
}

// Accesses are volatile so that one in the source is one in the machine code. Otherwise a racing
// element could be read once for a bounds check, and again to be used.
// SAFETY: `check_bounds` returns only for an index that is in bounds.
unsafe impl Index for Cpu {
    #[inline]
    unsafe fn load<T: Pod>(element: *const T) -> T {
        // SAFETY: the caller's promise.
        unsafe { element.read_volatile() }
    }

    #[inline]
    unsafe fn store<T: Pod>(element: *mut T, value: T) {
        // SAFETY: the caller's promise.
        unsafe { element.write_volatile(value) }
    }
}
