//! Atomics and workgroup memory. WGSL's atomics are relaxed, so an ordered one also has a fence.

use core::sync::atomic::{AtomicI32, AtomicU32};

use khal_core::Ordering::{self, Relaxed};
use khal_core::{Hardware, Memory, Operation, Pod, Scalar, Scope, Semantics};
use khal_core::{compiled, feature, portable};

use super::{WebGpu, built_in};
use crate::abi::feature::{ATOMICS_64, SUBGROUP_SIZE_32};

/// The word at `target`, after all that an atomic of this type, order and scope requires.
///
/// # Safety
/// As for [`Memory::atomic_load`].
#[inline]
unsafe fn word<'a, T: Scalar>(target: *mut T, order: Ordering, scope: Scope) -> &'a AtomicU32 {
    if const { size_of::<T>() == 8 } {
        compiled::require(ATOMICS_64);
    }
    WebGpu::fence(scope, Semantics::from_ordering(order));
    // SAFETY: the caller's promise.
    unsafe { AtomicU32::from_ptr(target.cast()) }
}

// SAFETY: the compiler lays out the workgroup memory.
unsafe impl Memory for WebGpu {
    /// Every device has 16 KiB of workgroup memory, of which emulated subgroups take up to 2 KiB and a little.
    /// One with subgroups of 32 lanes is a GPU, and any other may be a CPU.
    #[inline]
    fn hardware() -> Hardware {
        let mut hardware = Hardware::default();
        hardware.workgroup_memory_budget = 13 << 10;
        hardware.lanes_run_in_parallel = compiled::has(SUBGROUP_SIZE_32);
        hardware.prefers_unrolling = hardware.lanes_run_in_parallel;
        hardware
    }

    #[inline]
    fn fence(scope: Scope, semantics: Semantics) {
        if scope == Scope::CrossDevice {
            compiled::require(feature::CROSS_DEVICE_SCOPE);
        }
        if semantics.ordering() != Relaxed && scope != Scope::Invocation {
            built_in::fence();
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

    /// `atomicLoad`
    #[inline]
    unsafe fn atomic_load<T: Scalar>(target: *mut T, order: Ordering, scope: Scope) -> T {
        // SAFETY: the caller's promise.
        T::from_word(unsafe { word(target, order, scope) }.load(Relaxed).into())
    }

    /// `atomicStore`
    #[inline]
    unsafe fn atomic_store<T: Scalar>(target: *mut T, value: T, order: Ordering, scope: Scope) {
        // SAFETY: the caller's promise.
        unsafe { word(target, order, scope) }.store(value.to_word() as u32, Relaxed);
    }

    /// `atomicCompareExchangeWeak`, until it succeeds or finds another value.
    #[inline]
    unsafe fn atomic_compare_exchange<T: Scalar>(
        target: *mut T,
        current: T,
        new: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        // SAFETY: the caller's promise.
        let word = unsafe { word(target, order, scope) };
        let (current, new) = (current.to_word() as u32, new.to_word() as u32);
        let (Ok(old) | Err(old)) = word.compare_exchange(current, new, Relaxed, Relaxed);
        T::from_word(old.into())
    }

    /// `atomicExchange`
    #[inline]
    unsafe fn atomic_swap<T: Scalar>(target: *mut T, value: T, order: Ordering, scope: Scope) -> T {
        // SAFETY: the caller's promise.
        let word = unsafe { word(target, order, scope) };
        T::from_word(word.swap(value.to_word() as u32, Relaxed).into())
    }

    /// `atomicAdd` and the other updates of unsigned integers, and otherwise a loop of compare-exchange.
    #[inline]
    unsafe fn atomic_update<T: Scalar>(
        target: *mut T,
        operation: Operation,
        value: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        // SAFETY: the caller's promise.
        let (word, signed) =
            unsafe { (word(target, order, scope), AtomicI32::from_ptr(target.cast())) };
        let (is_integer, is_signed) = (!T::KIND.is_float(), T::KIND.is_signed_integer());
        let bits = value.to_word() as u32;
        let old = match operation {
            Operation::Add if is_integer => word.fetch_add(bits, Relaxed),
            Operation::Min if is_signed => signed.fetch_min(bits as i32, Relaxed) as u32,
            Operation::Max if is_signed => signed.fetch_max(bits as i32, Relaxed) as u32,
            Operation::Min if is_integer => word.fetch_min(bits, Relaxed),
            Operation::Max if is_integer => word.fetch_max(bits, Relaxed),
            Operation::And => word.fetch_and(bits, Relaxed),
            Operation::Or => word.fetch_or(bits, Relaxed),
            Operation::Xor => word.fetch_xor(bits, Relaxed),
            _ => {
                let combine = |old: T| old.combine(operation, value);
                // SAFETY: the caller's promise.
                return unsafe {
                    portable::atomic_modify::<Self, T>(target, Relaxed, scope, combine)
                };
            }
        };
        T::from_word(old.into())
    }
}
