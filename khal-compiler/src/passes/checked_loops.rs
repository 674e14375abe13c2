//! Unrolls the loops that keep some checks, and issues the loads of their indices together.
//!
//! LLVM does not unroll a loop with several exits, so each check is a call while it runs. Then the
//! loads that [`versioning`] has found safe move above the checks, which `checks` can then merge.
//!
//! ```text
//! loop:                              loop:
//!   %c = load %columns[k]              %c0 = load %columns[k]
//!   check(%c < %len)          =>       %c1 = load %columns[k + 1]
//!   %v = load %x[%c]                   check(%c0 < %len)
//!                                      %v0 = load %x[%c0]
//!                                      check(%c1 < %len)
//!                                      %v1 = load %x[%c1]
//! ```
//!
//! The call may not return, so LLVM moves nothing across it. A load moves only to a block from which
//! every lane that does not fault gets to it in the same iteration, and no lane writes its buffer.

use std::collections::{HashMap, HashSet};

use super::checks::{always_reaches, is_pure};
use super::faults::{self, Fault};
use super::induction::LoopNest;
use super::versioning::{self, SAFE};
use crate::intrinsic::{Callee, Common};
use crate::llvm::{Block, Builder, Machine, Opcode, Type, Value};
use crate::{Kernel, Result};

/// The most instructions in a loop that is unrolled.
const MAX_LOOP: usize = 100;
/// How often a loop with a safe load is unrolled, unless it has a hint. LLVM's own choice ignores that
/// each iteration waits for two loads in turn.
const GATHERS: u32 = 4;

/// Versions and unrolls the loops that have checks.
pub fn optimize(kernel: &Kernel<'_>, machine: &Machine) -> Result<()> {
    let is_versioned = versioning::loops(kernel)?;
    if hide_checks(kernel) || is_versioned {
        // A load that is hoisted loses the flags by which its constant offset could be split off.
        let passes = "instsimplify,loop-unroll<O3>,separate-const-offset-from-gep,early-cse";
        kernel.module.run(&format!("function({passes})"), Some(machine))?;
        hoist_safe_loads(kernel);
        restore_checks(kernel);
    }
    Ok(())
}

/// Tells whether there were any.
pub fn hide_checks(kernel: &Kernel<'_>) -> bool {
    let Some(nest) = versioning::nest(kernel) else { return false };
    let mut hidden = Vec::new();
    for cycle in &nest.loops {
        let is_innermost =
            nest.loops.iter().filter(|it| cycle.body.contains(&it.header)).count() == 1;
        if is_innermost
            && nest.graph.exits(cycle).count() == 1
            && nest.instructions(cycle).count() <= MAX_LOOP
        {
            hidden.extend(versioning::checks(&nest, cycle));
            let ends = nest.graph.latches(cycle).map(|at| nest.graph.blocks[at].terminator());
            let ends: Vec<Value> = ends.collect();
            if nest.instructions(cycle).any(|it| it.has_mark(SAFE))
                && !ends[0].has_mark("llvm.loop")
            {
                Value::unroll_loop(&ends, GATHERS);
            }
        }
    }
    for &check in &hidden {
        let builder = Builder::before(check.block.terminator());
        let fault = check.fault(&builder, &HashMap::new());
        let arguments = [vec![check.condition, Value::bool(check.passes_if)], fault.operands()];
        let callee = if fault.has_words() { Common::CheckWith } else { Common::Check };
        callee.call(&builder, Type::void(), &arguments.concat());
        check.remove();
    }
    !hidden.is_empty()
}

pub fn restore_checks(kernel: &Kernel<'_>) {
    for call in kernel.entry().instructions().into_iter().filter(is_check) {
        let [condition, passes_if, site, ref words @ ..] = call.arguments()[..] else { continue };
        faults::check_before(call, condition, !passes_if.is_zero(), Fault::new(site, words));
        call.erase();
    }
}

fn is_check(call: &Value) -> bool {
    matches!(Common::of(*call), Some(Common::Check | Common::CheckWith))
}

pub fn hoist_safe_loads(kernel: &Kernel<'_>) {
    let Some(nest) = versioning::nest(kernel) else { return };
    for (at, block) in nest.graph.blocks.iter().enumerate() {
        for load in block.instructions().into_iter().filter(|it| it.has_mark(SAFE)) {
            load.set_mark(SAFE, false);
            if let Some(check) = first_check(&nest, at) {
                hoist(&nest, load, check);
            }
        }
    }
}

/// The first check of the iteration after which every lane gets to block `at`, or faults.
fn first_check(nest: &LoopNest, at: usize) -> Option<Value> {
    let (graph, header) = (&nest.graph, nest.innermost(at).map_or(0, |cycle| cycle.header));
    let above =
        |&block: &usize| (block != header).then(|| nest.dominators.immediate_dominator(block));
    let equivalent = std::iter::successors(Some(at), above)
        .take_while(|&from| nest.innermost(from).map_or(0, |cycle| cycle.header) == header)
        .filter(|&from| from == at || always_reaches(graph, from, at));
    let check = |block: Block| block.instructions().into_iter().find(is_check);
    equivalent.filter_map(|from| check(graph.blocks[from])).last()
}

/// Moves `load` before `place`, unless it is there already or its address cannot be computed there.
fn hoist(nest: &LoopNest, load: Value, place: Value) -> Option<()> {
    let (block, number) = (place.block(), |it: Value| nest.graph.number(it.block()));
    let earlier: HashSet<Value> =
        block.instructions().into_iter().take_while(|it| *it != place).collect();
    let is_ready = |value: Value| match value.is_instruction() {
        true if value.block() == block => earlier.contains(&value),
        true => {
            number(value).zip(number(place)).is_some_and(|(a, b)| nest.dominators.dominates(a, b))
        }
        false => true,
    };
    // Each comes after its operands.
    fn collect(
        value: Value,
        is_ready: &impl Fn(Value) -> bool,
        moved: &mut Vec<Value>,
    ) -> Option<()> {
        if !is_ready(value) && !moved.contains(&value) {
            is_pure(value).then_some(())?;
            value.operands().into_iter().try_for_each(|it| collect(it, is_ready, moved))?;
            moved.push(value);
        }
        Some(())
    }
    let mut moved = Vec::new();
    (load.is(Opcode::Load) && !is_ready(load)).then_some(())?;
    collect(load.operand(0), &is_ready, &mut moved)?;
    let builder = Builder::before(place);
    for instruction in moved.into_iter().chain([load]) {
        // Its promises may rest on the checks that it now comes before.
        instruction.drop_poison_flags();
        instruction.drop_undefined_behaviour();
        builder.move_here(instruction);
    }
    Some(())
}
