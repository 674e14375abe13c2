//! Moves a check above a long run of loads.
//!
//! LLVM sinks arithmetic below a check, since the fault does not need it, but the loads stay above. Every
//! loaded value is then live at the branch, and a tiled product runs out of registers.
//!
//! ```text
//! %x0 = load ..                       br %ok, %rest, %fault
//! ..                                rest:
//! %x63 = load ..             =>       %x0 = load ..
//! br %ok, %rest, %fault               ..
//! rest:                               <arithmetic on %x0 to %x63>
//! <arithmetic on %x0 to %x63>
//! ```
//!
//! The check passes no barrier or atomic, so the lane would get to it. The stores that a faulting lane
//! now skips do not matter, since what a launch has written is unspecified once it faults.

use std::collections::{HashMap, HashSet};

use super::checks::{Check, is_effect, is_pure};
use super::faults;
use crate::Kernel;
use crate::llvm::{Builder, Opcode, Value};

/// The fewest loads that a check is moved above.
const MIN_LOADS: usize = 16;

pub fn hoist(kernel: &Kernel<'_>) {
    kernel.entry().blocks().into_iter().filter_map(Check::ending).for_each(hoist_one);
}

fn hoist_one(check: Check) {
    // From the end of the block up, to the first instruction that the check has to follow.
    let (mut needed, mut passed) = (HashSet::<Value>::from_iter(check.inputs()), Vec::new());
    needed.insert(check.condition);
    for instruction in check.block.instructions().into_iter().rev().skip(1) {
        let is_needed = needed.contains(&instruction);
        let is_fixed = instruction.is(Opcode::Phi) || instruction.is(Opcode::Alloca);
        if is_fixed || is_effect(instruction) || (is_needed && !is_pure(instruction)) {
            break;
        }
        needed.extend(if is_needed { instruction.operands() } else { Vec::new() });
        passed.push(instruction);
    }
    let (condition, rest): (Vec<Value>, Vec<Value>) =
        passed.into_iter().rev().partition(|it| needed.contains(it));
    if rest.iter().filter(|it| it.is(Opcode::Load)).count() < MIN_LOADS {
        return;
    }
    let builder = Builder::before(rest[0]);
    condition.into_iter().for_each(|instruction| builder.move_here(instruction));
    let fault = check.fault(&builder, &HashMap::new());
    check.remove();
    faults::check_before(rest[0], check.condition, check.passes_if, fault);
}
