//! A backend that counts what each line of a kernel asks of memory and of other lanes.
//!
//! A backend is a type with the five traits below. This one counts, and then has [`Cpu`] do the
//! work. Run kernels on a `HostDevice<Counting>`, within [`measure`].

mod profile;

use khal::Cpu;
use khal_std::prelude::*;
use khal_std::{Barrier, Index, Memory, Subgroup};

use profile::count;
pub use profile::{Profile, Traffic, measure};

/// The backend. It has no fields, since no method of a backend takes `self`.
#[derive(Clone, Copy)]
pub struct Counting;

// Where a lane is. Only the CPU's scheduler knows.
khal::host_geometry!(Counting);

// Every access through a view comes here. A `&[T]` is a plain slice, so its reads do not.
// The traits' methods are `#[track_caller]`, so `count` learns the kernel's own line.
// SAFETY: `check_bounds` returns only for an index that is in bounds.
unsafe impl Index for Counting {
    unsafe fn load<T: Pod>(element: *const T) -> T {
        count(|line| line.bytes_read += size_of::<T>());
        // SAFETY: the caller's promise.
        unsafe { Cpu::load(element) }
    }

    unsafe fn store<T: Pod>(element: *mut T, value: T) {
        count(|line| line.bytes_written += size_of::<T>());
        // SAFETY: the caller's promise.
        unsafe { Cpu::store(element, value) }
    }
}

// `control_barrier` and the split barrier have default methods that call these three.
impl Barrier for Counting {
    fn subgroup_barrier(memory: Scope, semantics: Semantics) {
        count(|line| line.barriers += 1);
        Cpu::subgroup_barrier(memory, semantics);
    }

    fn workgroup_barrier(memory: Scope, semantics: Semantics) {
        count(|line| line.barriers += 1);
        Cpu::workgroup_barrier(memory, semantics);
    }

    fn device_barrier(memory: Scope, semantics: Semantics) {
        count(|line| line.barriers += 1);
        Cpu::device_barrier(memory, semantics);
    }
}

// Votes, scans and reductions have default methods, built from a ballot and a shuffle.
impl Subgroup for Counting {
    fn subgroup_size() -> u32 {
        Cpu::subgroup_size()
    }

    fn subgroup_ballot(predicate: bool) -> u128 {
        Cpu::subgroup_ballot(predicate)
    }

    fn subgroup_shuffle(value: u32, source: u32) -> u32 {
        count(|line| line.shuffles += 1);
        Cpu::subgroup_shuffle(value, source)
    }
}

// The other atomics have default methods, built from a load and a compare-exchange.
// SAFETY: the workgroup memory is that of `Cpu`.
unsafe impl Memory for Counting {
    fn fence(scope: Scope, semantics: Semantics) {
        Cpu::fence(scope, semantics);
    }

    fn workgroup_memory<Key: 'static, T: Pod>(len: usize) -> *mut T {
        Cpu::workgroup_memory::<Key, T>(len)
    }

    fn launch_sized_memory() -> *mut u8 {
        Cpu::launch_sized_memory()
    }

    unsafe fn atomic_load<T: Scalar>(target: *mut T, order: Ordering, scope: Scope) -> T {
        count(|line| line.atomics += 1);
        // SAFETY: the caller's promise.
        unsafe { Cpu::atomic_load(target, order, scope) }
    }

    unsafe fn atomic_compare_exchange<T: Scalar>(
        target: *mut T,
        current: T,
        new: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        count(|line| line.atomics += 1);
        // SAFETY: the caller's promise.
        unsafe { Cpu::atomic_compare_exchange(target, current, new, order, scope) }
    }

    // A default can be overridden. Here it would count a `fetch_add` as a load and its retries.
    unsafe fn atomic_update<T: Scalar>(
        target: *mut T,
        operation: Operation,
        value: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        count(|line| line.atomics += 1);
        // SAFETY: the caller's promise.
        unsafe { Cpu::atomic_update(target, operation, value, order, scope) }
    }
}
