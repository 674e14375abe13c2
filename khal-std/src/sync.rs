//! Barriers and subgroup reductions as free functions, for code that has no [`Lane`](crate::Lane).
//!
//! Each reaches the backend that is running the kernel.

use khal_core::{Operation, Scope, Semantics};

use crate::active::running;

/// Waits for the workgroup, and orders its accesses to workgroup memory.
#[inline]
#[track_caller]
pub fn workgroup_memory_barrier_with_group_sync() {
    let semantics = Semantics::ACQUIRE_RELEASE | Semantics::WORKGROUP_MEMORY;
    running().control_barrier(Scope::Workgroup, Scope::Workgroup, semantics);
}

/// [`Barrier::control_barrier`](crate::Barrier::control_barrier), with SPIR-V's numbers for two
/// [`Scope`]s and the [`Semantics`]. Numbers that mean nothing do not compile.
#[inline]
#[track_caller]
pub fn control_barrier<const EXECUTION: u32, const MEMORY: u32, const SEMANTICS: u32>() {
    const { assert!(EXECUTION != Scope::CrossDevice as u32, "no barrier spans several devices") };
    running().control_barrier(
        const { Scope::from_u32(EXECUTION).expect("the execution scope is not a `Scope`") },
        const { Scope::from_u32(MEMORY).expect("the memory scope is not a `Scope`") },
        const { Semantics::from_bits(SEMANTICS).expect("these bits are not `Semantics`") },
    );
}

/// The sum of `value` over the subgroup, in every lane.
#[inline]
#[track_caller]
pub fn subgroup_f_add(value: f32) -> f32 {
    running().subgroup_reduce(Operation::Add, value)
}

/// The greatest `value` in the subgroup, in every lane. It ignores NaN, as [`f32::max`] does.
#[inline]
#[track_caller]
pub fn subgroup_f_max(value: f32) -> f32 {
    running().subgroup_reduce(Operation::Max, value)
}
