//! Fences and atomics: the host's own, all sequentially consistent.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{self, AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use khal_core::{Half, Memory, Operation, Ordering, Pod, Scalar, ScalarKind, Scope, Semantics};
use khal_core::{compiled, portable};

use super::SplitCpu;

/// Evaluates `$body` with `$cell` as the atomic integer of the size and sign of `T` at `$target`.
macro_rules! with_cell {
    ($target:expr, |$cell:ident| $body:expr) => {
        T::from_word(match T::KIND {
            ScalarKind::U32 | ScalarKind::F32 => with_cell!(AtomicU32, $target, $cell, $body),
            ScalarKind::I32 => with_cell!(AtomicI32, $target, $cell, $body),
            ScalarKind::U64 | ScalarKind::F64 => with_cell!(AtomicU64, $target, $cell, $body),
            ScalarKind::I64 => with_cell!(AtomicI64, $target, $cell, $body),
        })
    };
    ($atomic:ty, $target:expr, $cell:ident, $body:expr) => {{
        // SAFETY: the caller of the method promises an aligned, writable `T`, which has this size.
        let $cell = unsafe { <$atomic>::from_ptr($target.cast()) };
        let result = $body;
        result as u64
    }};
}

// SAFETY: the compiler lays out the workgroup memory.
unsafe impl Memory for SplitCpu {
    #[inline]
    fn fence(scope: Scope, semantics: Semantics) {
        if scope.exceeds_workgroup() && semantics.ordering() != Ordering::Relaxed {
            atomic::fence(semantics.ordering());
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

    #[inline]
    unsafe fn atomic_load<T: Scalar>(target: *mut T, _: Ordering, _: Scope) -> T {
        with_cell!(target, |cell| cell.load(SeqCst))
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
        with_cell!(target, |cell| {
            let (Ok(seen) | Err(seen)) =
                cell.compare_exchange(current as _, new as _, SeqCst, SeqCst);
            seen
        })
    }

    #[inline]
    unsafe fn atomic_swap<T: Scalar>(target: *mut T, value: T, _: Ordering, _: Scope) -> T {
        with_cell!(target, |cell| cell.swap(value.to_word() as _, SeqCst))
    }

    #[inline]
    unsafe fn atomic_update<T: Scalar>(
        target: *mut T,
        operation: Operation,
        value: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        if operation == Operation::Mul || T::KIND.is_float() {
            let combine = |old: T| old.combine(operation, value);
            // SAFETY: the caller's promise.
            return unsafe { portable::atomic_modify::<Self, T>(target, order, scope, combine) };
        }
        with_cell!(target, |cell| {
            let value = value.to_word() as _;
            match operation {
                Operation::Min => cell.fetch_min(value, SeqCst),
                Operation::Max => cell.fetch_max(value, SeqCst),
                Operation::And => cell.fetch_and(value, SeqCst),
                Operation::Or => cell.fetch_or(value, SeqCst),
                Operation::Xor => cell.fetch_xor(value, SeqCst),
                Operation::Add | Operation::Mul => cell.fetch_add(value, SeqCst),
            }
        })
    }

    #[inline]
    unsafe fn atomic_add_half<T: Half>(target: *mut T, value: T, _: Ordering, _: Scope) -> T {
        // SAFETY: the caller's promise.
        unsafe { crate::intrinsics::half::atomic_add(target, value) }
    }
}
