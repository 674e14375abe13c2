//! Barriers. WGSL's acquire and release within the workgroup, so any stronger one also has a fence.

use khal_core::{Barrier, Memory, Ordering, Scope, Semantics, compiled, feature};

use super::{WebGpu, built_in};

/// Adds a fence if the barrier needs one, and tells whether it orders buffers.
#[inline]
fn prepare(memory: Scope, semantics: Semantics) -> bool {
    let orders_buffers = semantics.covers_buffers() && semantics.ordering() != Ordering::Relaxed;
    if (orders_buffers && memory.exceeds_workgroup()) || semantics.ordering() == Ordering::SeqCst {
        WebGpu::fence(memory, semantics);
    }
    orders_buffers
}

impl Barrier for WebGpu {
    /// WGSL has none, so the compiler makes it of workgroup barriers.
    #[inline]
    fn subgroup_barrier(memory: Scope, semantics: Semantics) {
        match prepare(memory, semantics) {
            true => built_in::full_subgroup_barrier(),
            false => built_in::subgroup_barrier(),
        }
    }

    /// `workgroupBarrier`, and `storageBarrier` if it orders buffers.
    #[inline]
    fn workgroup_barrier(memory: Scope, semantics: Semantics) {
        match prepare(memory, semantics) {
            true => built_in::full_workgroup_barrier(),
            false => built_in::workgroup_barrier(),
        }
    }

    /// No WebGPU device has this.
    #[inline]
    fn device_barrier(_: Scope, _: Semantics) {
        compiled::require(feature::DEVICE_BARRIER);
    }

    /// The whole barrier is in `wait`, so this needs a fence only if that barrier would.
    #[inline]
    fn arrive(memory: Scope, semantics: Semantics) -> u64 {
        prepare(memory, semantics);
        0
    }

    /// It orders buffers too, since `arrive` may have asked for that.
    #[inline]
    fn wait(_: u64, memory: Scope, semantics: Semantics) {
        prepare(memory, semantics);
        built_in::full_workgroup_barrier();
    }
}
