//! Barriers: the lane's fiber stops until the scheduler has seen all the others stop.

use std::panic::Location;

use khal_core::{Barrier, Memory, Scope, Semantics};

use super::Cpu;
use super::workgroup::{Wait, Workgroup};

// A workgroup stays on one thread, so only a wider memory scope needs a fence.
fn meet(wait: Wait, memory: Scope, semantics: Semantics) {
    Cpu::fence(memory, semantics);
    Workgroup::with(|group| group.wait(wait));
    Cpu::fence(memory, semantics);
}

impl Barrier for Cpu {
    fn subgroup_barrier(memory: Scope, semantics: Semantics) {
        meet(Wait::Subgroup(Location::caller(), 0), memory, semantics);
    }

    fn workgroup_barrier(memory: Scope, semantics: Semantics) {
        meet(Wait::Workgroup(Location::caller()), memory, semantics);
    }

    fn device_barrier(memory: Scope, semantics: Semantics) {
        meet(Wait::Device(Location::caller()), memory, semantics);
    }
}
