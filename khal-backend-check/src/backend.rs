//! The backend's traits: each method reports to the [`Checker`], and delegates to the CPU backend.

use std::panic::Location;

use khal_backend_cpu::Cpu;
use khal_core::{Barrier, Index, Memory, Subgroup};
use khal_core::{Half, Hardware, Operation, Ordering, Pod, Scalar, Scope, Semantics};

use crate::geometry::Level;
use crate::region::Extent;
use crate::shadow::{Effect, Mode};
use crate::state::Checker;
use crate::sync_point::Call;

/// The backend that checks. It runs on a [`CheckDriver`](crate::CheckDriver), as in
/// [`device`](crate::device).
#[derive(Clone, Copy, Debug, Default)]
pub struct Checked;

khal_backend_cpu::host_geometry!(Checked);

/// Checks an access, and returns whether it can be performed.
#[track_caller]
fn access<T>(element: *const T, mode: Mode, semantics: Semantics) -> bool {
    let (bytes, place) = ((element.addr(), size_of::<T>()), Location::caller());
    Checker::with(|checker| checker.access(bytes, mode, semantics, place))
}

// SAFETY: `check_bounds` returns only for an index that is in bounds.
unsafe impl Index for Checked {
    khal_core::forward_index_queries!(Cpu);

    unsafe fn load<T: Pod>(element: *const T) -> T {
        match access(element, Mode::plain(Effect::Read), Semantics::NONE) {
            // SAFETY: the caller's promise.
            true => unsafe { Cpu::load(element) },
            false => T::zeroed(),
        }
    }

    unsafe fn store<T: Pod>(element: *mut T, value: T) {
        if access(element, Mode::plain(Effect::Write), Semantics::NONE) {
            // SAFETY: the caller's promise.
            unsafe { Cpu::store(element, value) }
        }
    }
}

/// Evaluates `$wait` between the checker's `enter` and `leave`. A closure would lose the caller's location.
macro_rules! synchronize {
    ($wait:expr) => {
        synchronize!(SubgroupOperation, Scope::Invocation, Semantics::NONE, $wait)
    };
    ($call:ident, $memory:expr, $semantics:expr, $wait:expr) => {{
        let place = Location::caller();
        let token = Checker::with(|checker| checker.enter(Call::$call, $memory, $semantics, place));
        let result = $wait;
        Checker::with(|checker| checker.leave(token));
        result
    }};
}

impl Barrier for Checked {
    khal_core::forward_barrier_queries!(Cpu);

    fn subgroup_barrier(memory: Scope, semantics: Semantics) {
        synchronize!(SubgroupBarrier, memory, semantics, Cpu::subgroup_barrier(memory, semantics))
    }

    fn workgroup_barrier(memory: Scope, semantics: Semantics) {
        synchronize!(WorkgroupBarrier, memory, semantics, Cpu::workgroup_barrier(memory, semantics))
    }

    fn device_barrier(memory: Scope, semantics: Semantics) {
        synchronize!(DeviceBarrier, memory, semantics, Cpu::device_barrier(memory, semantics))
    }

    fn arrive(memory: Scope, semantics: Semantics) -> u64 {
        let place = Location::caller();
        Checker::with(|checker| checker.arrive(memory, semantics, place));
        0
    }

    fn wait(_: u64, memory: Scope, semantics: Semantics) {
        synchronize!(Wait, memory, semantics, Cpu::workgroup_barrier(memory, semantics))
    }
}

impl Subgroup for Checked {
    khal_core::forward_subgroup_queries!(Cpu);

    fn subgroup_ballot(predicate: bool) -> u128 {
        synchronize!(Cpu::subgroup_ballot(predicate))
    }

    fn subgroup_shuffle(value: u32, source: u32) -> u32 {
        synchronize!(Cpu::subgroup_shuffle(value, source))
    }

    fn subgroup_reduce<T: Scalar>(operation: Operation, value: T) -> T {
        synchronize!(Cpu::subgroup_reduce(operation, value))
    }

    fn subgroup_inclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        synchronize!(Cpu::subgroup_inclusive_scan(operation, value))
    }

    fn subgroup_exclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        synchronize!(Cpu::subgroup_exclusive_scan(operation, value))
    }
}

/// Replaces `target` by `change` of it, if that gives a value, and returns what was there.
///
/// # Safety
/// As for [`Memory::atomic_load`].
#[track_caller]
unsafe fn atomic<T: Scalar>(
    target: *mut T,
    (order, scope): (Ordering, Scope),
    effect: Effect,
    change: impl FnOnce(T) -> Option<T>,
) -> T {
    // Only this load can yield to other lanes. All lanes share one thread, so nothing comes between
    // its result, the checker's record and the store.
    let running = Checker::with(|checker| checker.running);
    // SAFETY: the caller's promise.
    let old = unsafe { Cpu::atomic_load(target, order, scope) };
    Checker::with(|checker| checker.resume(running));
    let new = change(old);
    let effect = if new.is_some() { effect } else { Effect::Read };
    let mode = Mode { effect, scope: Level::of(scope), atomic_size: size_of::<T>() as u8 };
    if !access(target, mode, Semantics::from_ordering(order)) {
        return T::zeroed();
    }
    if let Some(new) = new {
        // SAFETY: the caller's promise.
        unsafe { Cpu::store(target, new) };
    }
    old
}

// SAFETY: the workgroup memory is that of `Cpu`.
unsafe impl Memory for Checked {
    khal_core::forward_memory_queries!(Cpu);

    fn fence(scope: Scope, semantics: Semantics) {
        Checker::with(|checker| checker.fence(scope, semantics));
    }

    fn workgroup_memory<Key: 'static, T: Pod>(len: usize) -> *mut T {
        let start = Cpu::workgroup_memory::<Key, T>(len);
        Checker::with(|checker| checker.add_workgroup_memory(Extent::keyed::<Key, T>(start, len)));
        start
    }

    unsafe fn atomic_load<T: Scalar>(target: *mut T, order: Ordering, scope: Scope) -> T {
        // SAFETY: the caller's promise.
        unsafe { atomic(target, (order, scope), Effect::Read, |_| None) }
    }

    unsafe fn atomic_compare_exchange<T: Scalar>(
        target: *mut T,
        current: T,
        new: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        let exchange = |old: T| (old.to_word() == current.to_word()).then_some(new);
        // SAFETY: the caller's promise.
        unsafe { atomic(target, (order, scope), Effect::Update, exchange) }
    }

    unsafe fn atomic_add_half<T: Half>(
        target: *mut T,
        value: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        let mode = Mode { effect: Effect::Update, scope: Level::of(scope), atomic_size: 2 };
        match access(target, mode, Semantics::from_ordering(order)) {
            // SAFETY: the caller's promise.
            true => unsafe { Cpu::atomic_add_half(target, value, order, scope) },
            false => T::zeroed(),
        }
    }

    unsafe fn atomic_store<T: Scalar>(target: *mut T, value: T, order: Ordering, scope: Scope) {
        // SAFETY: the caller's promise.
        unsafe { atomic(target, (order, scope), Effect::Write, |_| Some(value)) };
    }

    unsafe fn atomic_swap<T: Scalar>(target: *mut T, value: T, order: Ordering, scope: Scope) -> T {
        // SAFETY: the caller's promise.
        unsafe { atomic(target, (order, scope), Effect::Update, |_| Some(value)) }
    }

    unsafe fn atomic_update<T: Scalar>(
        target: *mut T,
        operation: Operation,
        value: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        let combine = |old: T| Some(old.combine(operation, value));
        // SAFETY: the caller's promise.
        unsafe { atomic(target, (order, scope), Effect::Update, combine) }
    }
}
