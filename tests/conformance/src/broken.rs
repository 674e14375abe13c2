//! Backends with one defect each, to show that the suite can fail.

use std::sync::atomic::AtomicU8;
use std::sync::{Mutex, PoisonError};

use khal::{Cpu, CpuOptions, HostDevice};
use khal_std::prelude::*;
use khal_std::{Barrier, Index, Memory, Subgroup};
use khal_test::Suite;

#[derive(Clone, Copy, Debug)]
enum Defect {
    None,
    BarrierDoesNothing,
    SubgroupBarrierDoesNothing,
    DeviceBarrierSpansOneWorkgroup,
    WaitDoesNotWait,
    SubgroupOfOneLane,
    MaxKeepsNan,
    AddIsNotAtomic,
}

/// Each defect, and cases that must catch it.
const CAUGHT_BY: &[(Defect, &[&str])] = &[
    (
        Defect::BarrierDoesNothing,
        &[
            "barriers::size_17",
            "barriers::in_closures",
            "workgroup::collectives_size_64",
            "paths::sync",
        ],
    ),
    (Defect::SubgroupBarrierDoesNothing, &["barriers::subgroup", "paths::sync"]),
    (Defect::DeviceBarrierSpansOneWorkgroup, &["cooperative::control_barrier"]),
    (Defect::WaitDoesNotWait, &["barriers::size_33"]),
    (
        Defect::SubgroupOfOneLane,
        &[
            "subgroup::folds_f32",
            "subgroup::exchanges_size_17",
            "geometry::positions",
            "paths::sync",
        ],
    ),
    (Defect::MaxKeepsNan, &["subgroup::nan_in_each_lane", "paths::sync"]),
    (Defect::AddIsNotAtomic, &["atomics::tickets"]),
];

pub fn add_to(suite: Suite) -> Suite {
    CAUGHT_BY.iter().fold(suite, |suite, &(defect, names)| {
        suite.test(&format!("broken::{defect:?}"), move || catches(defect, names))
    })
}

/// The defect is chosen at run time, so that the suite is compiled once for all of them.
static DEFECT: AtomicU8 = AtomicU8::new(Defect::None as u8);

fn has(defect: Defect) -> bool {
    DEFECT.load(Ordering::Relaxed) == defect as u8
}

/// Each case must pass without the defect, and fail with it.
fn catches(defect: Defect, names: &[&str]) -> Result<(), String> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    // On one thread the lanes take their turns in the same order in every run.
    let device = HostDevice::<Broken>::with_options(CpuOptions::default().threads(1));
    let (device, cases) = (device.map_err(|error| error.to_string())?, khal_conformance::cases());
    for name in names {
        let case = cases.iter().find(|case| case.name() == *name).ok_or(format!("no {name}"))?;
        DEFECT.store(Defect::None as u8, Ordering::Relaxed);
        case.run(&device).map_err(|error| format!("{name} fails with no defect: {error}"))?;
        DEFECT.store(defect as u8, Ordering::Relaxed);
        if case.run(&device).is_ok() {
            return Err(format!("{name} did not catch it"));
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Broken;

// SAFETY: `check_bounds` returns only for an index that is in bounds.
unsafe impl Index for Broken {}

khal::host_geometry!(Broken);

impl Barrier for Broken {
    fn subgroup_barrier(memory: Scope, semantics: Semantics) {
        if !has(Defect::SubgroupBarrierDoesNothing) {
            Cpu::subgroup_barrier(memory, semantics);
        }
    }

    fn workgroup_barrier(memory: Scope, semantics: Semantics) {
        if !has(Defect::BarrierDoesNothing) {
            Cpu::workgroup_barrier(memory, semantics);
        }
    }

    fn device_barrier(memory: Scope, semantics: Semantics) {
        match has(Defect::DeviceBarrierSpansOneWorkgroup) {
            true => Cpu::workgroup_barrier(memory, semantics),
            false => Cpu::device_barrier(memory, semantics),
        }
    }

    fn wait(token: u64, memory: Scope, semantics: Semantics) {
        if !has(Defect::WaitDoesNotWait) {
            Cpu::wait(token, memory, semantics);
        }
    }
}

impl Subgroup for Broken {
    fn subgroup_size() -> u32 {
        Cpu::subgroup_size()
    }

    fn subgroup_ballot(predicate: bool) -> u128 {
        match has(Defect::SubgroupOfOneLane) {
            true => u128::from(predicate) << Cpu::subgroup_lane(),
            false => Cpu::subgroup_ballot(predicate),
        }
    }

    fn subgroup_shuffle(value: u32, source: u32) -> u32 {
        if has(Defect::SubgroupOfOneLane) { value } else { Cpu::subgroup_shuffle(value, source) }
    }

    fn subgroup_reduce<T: Scalar>(operation: Operation, value: T) -> T {
        if has(Defect::SubgroupOfOneLane) {
            return value;
        }
        let result = Cpu::subgroup_reduce(operation, value);
        let is_nan = value.partial_cmp(&value).is_none();
        if has(Defect::MaxKeepsNan) && operation == Operation::Max && is_nan {
            value
        } else {
            result
        }
    }
}

// SAFETY: the workgroup memory is that of `Cpu`.
unsafe impl Memory for Broken {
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
        // SAFETY: the caller's promise.
        unsafe { Cpu::atomic_compare_exchange(target, current, new, order, scope) }
    }

    unsafe fn atomic_update<T: Scalar>(
        target: *mut T,
        operation: Operation,
        value: T,
        order: Ordering,
        scope: Scope,
    ) -> T {
        // SAFETY: the caller's promise.
        unsafe {
            if !has(Defect::AddIsNotAtomic) || operation != Operation::Add {
                return Cpu::atomic_update(target, operation, value, order, scope);
            }
            // The CPU gives other lanes a turn at every so many atomics, and so between these two.
            let old = Cpu::atomic_load(target, order, scope);
            Cpu::atomic_store(target, old.combine(operation, value), order, scope);
            old
        }
    }
}
