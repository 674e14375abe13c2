//! Fences and atomics: the host's own, all sequentially consistent.

use std::any::TypeId;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{self, AtomicU32, AtomicU64};

use khal_core::{Half, Memory, Ordering, Pod, Scalar, Scope, Semantics};

use super::Cpu;
use super::workgroup::Workgroup;

// SAFETY: the workgroup owns its memory, and outlives its lanes.
unsafe impl Memory for Cpu {
    #[inline]
    fn fence(scope: Scope, semantics: Semantics) {
        if scope.exceeds_workgroup() && semantics.ordering() != Ordering::Relaxed {
            atomic::fence(semantics.ordering());
        }
    }

    #[inline]
    fn workgroup_memory<Key: 'static, T: Pod>(len: usize) -> *mut T {
        let (key, bytes) = (TypeId::of::<(Key, T)>(), len.saturating_mul(size_of::<T>()));
        Workgroup::with(|group| group.memory(key, bytes, align_of::<T>())).cast()
    }

    #[inline]
    fn launch_sized_memory() -> *mut u8 {
        Workgroup::with(|group| group.launch_sized.start())
    }

    #[inline]
    unsafe fn atomic_load<T: Scalar>(target: *mut T, _: Ordering, _: Scope) -> T {
        Workgroup::with(Workgroup::count_atomic);
        // SAFETY: the caller's promise, and a `Scalar` has four bytes or eight.
        T::from_word(unsafe {
            match size_of::<T>() {
                4 => AtomicU32::from_ptr(target.cast()).load(SeqCst).into(),
                _ => AtomicU64::from_ptr(target.cast()).load(SeqCst),
            }
        })
    }

    #[inline]
    unsafe fn atomic_compare_exchange<T: Scalar>(
        target: *mut T,
        current: T,
        new: T,
        _: Ordering,
        _: Scope,
    ) -> T {
        let (current, new) = (current.to_word(), new.to_word());
        // SAFETY: as above.
        let seen = unsafe {
            match size_of::<T>() {
                4 => AtomicU32::from_ptr(target.cast())
                    .compare_exchange(current as u32, new as u32, SeqCst, SeqCst)
                    .unwrap_or_else(|seen| seen)
                    .into(),
                _ => AtomicU64::from_ptr(target.cast())
                    .compare_exchange(current, new, SeqCst, SeqCst)
                    .unwrap_or_else(|seen| seen),
            }
        };
        Workgroup::with(Workgroup::count_atomic);
        T::from_word(seen)
    }

    #[inline]
    unsafe fn atomic_add_half<T: Half>(target: *mut T, value: T, _: Ordering, _: Scope) -> T {
        // SAFETY: the caller's promise.
        unsafe { crate::intrinsics::half::atomic_add(target, value) }
    }
}
