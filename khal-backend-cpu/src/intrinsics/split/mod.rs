//! The backend's traits, for kernels that are split into loops over lanes.

mod memory;
mod products;
mod subgroup;

use khal_core::{Barrier, Geometry, Index, Memory, Scope, Semantics, compiled, feature};

use crate::abi::exchange::NOTHING;

/// What the target gives a meaning to. Each `site` is zero, for the target to fill in.
mod calls {
    khal_core::intrinsics! {
        pub fn lane() -> u32;
        pub fn frame_word(index: u32) -> u32;
        pub fn exchanges() -> *mut u8;
        /// Fused where the processor can.
        pub fn multiply_add(a: f32, b: f32, c: f32) -> f32;
        pub fn f16_to_f32(bits: u16) -> f32;
        pub fn barrier(site: u32);
        pub fn subgroup_operation(site: u32, what: u32, operation: u32, scalar: u32);
    }
}

/// The host's cores, in a device build. Its methods work only in a kernel that was compiled so.
#[derive(Clone, Copy, Debug, Default)]
pub struct SplitCpu;

impl Geometry for SplitCpu {
    #[inline]
    fn local_index() -> u32 {
        calls::lane()
    }

    #[inline]
    fn workgroup_id() -> [u32; 3] {
        [calls::frame_word(0), calls::frame_word(1), calls::frame_word(2)]
    }

    #[inline]
    fn workgroup_size() -> [u32; 3] {
        compiled::workgroup_size()
    }

    #[inline]
    fn workgroup_count() -> [u32; 3] {
        [calls::frame_word(3), calls::frame_word(4), calls::frame_word(5)]
    }
}

// SAFETY: `check_bounds` returns only for an index that is in bounds.
unsafe impl Index for SplitCpu {}

// A workgroup stays on one thread, so only a wider memory scope needs a fence.
impl Barrier for SplitCpu {
    #[inline]
    fn subgroup_barrier(memory: Scope, semantics: Semantics) {
        Self::fence(memory, semantics);
        calls::subgroup_operation(0, NOTHING, 0, 0);
        Self::fence(memory, semantics);
    }

    #[inline]
    fn workgroup_barrier(memory: Scope, semantics: Semantics) {
        Self::fence(memory, semantics);
        calls::barrier(0);
        Self::fence(memory, semantics);
    }

    /// The target leaves a kernel that needs this feature to fibers.
    #[inline]
    fn device_barrier(_: Scope, _: Semantics) {
        compiled::require(feature::DEVICE_BARRIER);
    }
}
