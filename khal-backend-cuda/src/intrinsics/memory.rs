//! Fences, atomics and shared memory.

use cuda_std::thread;
use khal_core::{Half, HalfFormat, compiled, portable};
use khal_core::{Hardware, Memory, Operation, Ordering, Pod, Scalar, Scope, Semantics};

use super::{Cuda, ptx};
use crate::architecture::SM_90;

/// PTX's order and scope for an atomic. It has no sequentially consistent access, so for one this
/// issues the `fence.sc` that has to come first.
#[inline]
fn start(order: Ordering, scope: Scope) -> (u32, u32) {
    let semantics = Semantics::from_ordering(order);
    if order == Ordering::SeqCst {
        Cuda::fence(scope, semantics);
    }
    let acquire = if semantics.acquires() { ptx::ACQUIRE } else { 0 };
    let release = if semantics.releases() { ptx::RELEASE } else { 0 };
    let scope = match scope {
        Scope::CrossDevice => ptx::SYS,
        Scope::Device | Scope::QueueFamily => ptx::GPU,
        Scope::Workgroup | Scope::Subgroup | Scope::Invocation => ptx::CTA,
    };
    (acquire | release, scope)
}

// SAFETY: the compiler lays out the workgroup memory.
unsafe impl Memory for Cuda {
    const HAS_AMPLE_WORKGROUP_MEMORY: bool = true;

    #[inline]
    fn hardware() -> Hardware {
        let mut hardware = Hardware::default();
        // A multiprocessor has 64 KiB on sm_75, and more on the others.
        hardware.workgroup_memory_budget = 32 << 10;
        hardware.lanes_run_in_parallel = true;
        hardware.prefers_unrolling = true;
        hardware
    }

    /// `fence.acq_rel` or `fence.sc`, on all kinds of memory.
    #[inline]
    fn fence(scope: Scope, semantics: Semantics) {
        match (semantics.ordering(), scope) {
            (Ordering::Relaxed, _) | (_, Scope::Invocation) => {}
            (Ordering::SeqCst, Scope::CrossDevice) => thread::system_fence(),
            (Ordering::SeqCst, Scope::Device | Scope::QueueFamily) => thread::device_fence(),
            (Ordering::SeqCst, _) => ptx::fence_sc_cta(),
            (_, Scope::CrossDevice) => ptx::fence_sys(),
            (_, Scope::Device | Scope::QueueFamily) => ptx::fence_gpu(),
            _ => ptx::fence_cta(),
        }
    }

    #[inline]
    fn workgroup_memory<Key: 'static, T: Pod>(len: usize) -> *mut T {
        compiled::workgroup_memory::<Key, T>(len)
    }

    #[inline]
    fn launch_sized_memory() -> *mut u8 {
        compiled::launch_sized_memory()
    }

    /// `ld.relaxed` or `ld.acquire`
    #[inline]
    unsafe fn atomic_load<T: Scalar>(target: *mut T, order: Ordering, scope: Scope) -> T {
        let (order, scope) = start(order, scope);
        ptx::atomic_load(target, order, scope)
    }

    /// `st.relaxed` or `st.release`
    #[inline]
    unsafe fn atomic_store<T: Scalar>(target: *mut T, value: T, order: Ordering, scope: Scope) {
        let (order, scope) = start(order, scope);
        ptx::atomic_store(target, value, order, scope);
    }

    /// `atom.cas`
    #[inline]
    unsafe fn atomic_compare_exchange<T: Scalar>(
        target: *mut T,
        current: T,
        new: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        let (order, scope) = start(order, scope);
        ptx::atomic_cas(target, current, new, order, scope)
    }

    /// `atom.exch`
    #[inline]
    unsafe fn atomic_swap<T: Scalar>(target: *mut T, value: T, order: Ordering, scope: Scope) -> T {
        let (order, scope) = start(order, scope);
        ptx::atomic_exch(target, value, order, scope)
    }

    /// `atom`, or a loop of `atom.cas` for products and for the rest of the floats' operations.
    #[inline]
    unsafe fn atomic_update<T: Scalar>(
        target: *mut T,
        operation: Operation,
        value: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        if operation == Operation::Mul || (T::KIND.is_float() && operation != Operation::Add) {
            let combine = |old: T| old.combine(operation, value);
            // SAFETY: the caller's promise.
            return unsafe { portable::atomic_modify::<Self, T>(target, order, scope, combine) };
        }
        let (order, scope) = start(order, scope);
        match operation {
            Operation::Min => ptx::atomic_min(target, value, order, scope),
            Operation::Max => ptx::atomic_max(target, value, order, scope),
            Operation::And => ptx::atomic_and(target, value, order, scope),
            Operation::Or => ptx::atomic_or(target, value, order, scope),
            Operation::Xor => ptx::atomic_xor(target, value, order, scope),
            Operation::Add | Operation::Mul => ptx::atomic_add(target, value, order, scope),
        }
    }

    /// `atom.add.noftz`, which `bf16` has from sm_90.
    #[inline]
    unsafe fn atomic_add_half<T: Half>(
        target: *mut T,
        value: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        let is_f16 = matches!(T::FORMAT, HalfFormat::F16);
        if !is_f16 && !compiled::has(SM_90.name) {
            // SAFETY: the caller's promise, and the device's memory consists of whole words.
            return unsafe { portable::atomic_add_half::<Self, T>(target, value, order, scope) };
        }
        let ((order, scope), bits) = (start(order, scope), bytemuck::cast(value));
        bytemuck::cast(match is_f16 {
            true => ptx::atomic_add_f16(target.cast(), bits, order, scope),
            false => ptx::atomic_add_bf16(target.cast(), bits, order, scope),
        })
    }
}
