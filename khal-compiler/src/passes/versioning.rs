//! Tests a loop's bounds checks once, before the loop. This is loop versioning.
//!
//! A check is an exit of its loop, which keeps LLVM and a GPU's compiler from unrolling the loop and
//! issuing its loads together.
//!
//! ```text
//! for k in 0..n {                       if column + (n - 1) * stride < len {
//!     check(k * stride + column < len)      for k in 0..n { body }
//!     body                       =>     } else {
//! }                                         <the loop as it was>
//!                                       }
//! ```
//!
//! [`Bounds`] gives the greatest value of each index. A lane for which the test fails runs the copy
//! that has every check, so it faults exactly where it did, or not at all. A loop in which lanes
//! synchronise is left alone, since they could be in different copies.
//!
//! The test also covers the loads of indices, as in `x[columns[k]]`. Those then cannot be out of
//! bounds in any iteration, and are marked [`SAFE`].

use std::collections::HashSet;

use khal_runtime::layout::Role;

use super::bounds::conjuncts;
use super::checks::{Check, is_pure};
use super::faults::fault_site;
use super::induction::{Bounds, LoopNest};
use super::{latches, polls, unroll};
use crate::graph::{Graph, Loop};
use crate::llvm::{Block, Builder, IntPredicate, Opcode, Value};
use crate::{Kernel, Result};

/// Marks a load of an input buffer that is in bounds even if the loop's other checks fail.
pub const SAFE: &str = "khal.safe";

/// The most instructions in a loop that is copied, and in all such loops of a kernel.
const MAX_LOOP: usize = 600;
const MAX_TOTAL: usize = 4000;
/// A check that comes with more of its loop's instructions than this costs too little to remove.
const MAX_PER_CHECK: usize = 100;

pub fn nest(kernel: &Kernel<'_>) -> Option<LoopNest> {
    LoopNest::new(Graph::without(kernel.entry(), |block| fault_site(block).is_some()))
}

/// The checks of a loop, with those of the loops inside it. It has none if lanes synchronise in it.
pub fn checks(nest: &LoopNest, cycle: &Loop) -> Vec<Check> {
    let all = cycle.body.iter().filter_map(|&at| Check::ending(nest.graph.blocks[at]));
    let all: Vec<Check> = all.collect();
    let synchronises = !all.is_empty() && nest.instructions(cycle).any(polls::observes_other_lanes);
    if synchronises { Vec::new() } else { all }
}

/// Versions the loops from the outermost in, and tells whether it changed any.
pub fn loops(kernel: &Kernel<'_>) -> Result<bool> {
    let Some(first) = nest(kernel) else { return Ok(false) };
    let is_candidate = |cycle: &&Loop| {
        !checks(&first, cycle).is_empty() && first.instructions(cycle).count() <= MAX_LOOP
    };
    let header = |cycle: &Loop| first.graph.blocks[cycle.header];
    let candidates: Vec<&Loop> = first.loops.iter().filter(is_candidate).collect();
    if candidates.is_empty() {
        return Ok(false);
    }
    let preheaders: Vec<Block> = candidates.iter().map(|it| add_preheader(&first, it)).collect();
    let headers: Vec<Block> = candidates.into_iter().map(header).collect();
    // This pass only adds phis, so the blocks stay.
    kernel.module.run("function(lcssa)", None)?;

    let (mut current, mut copied) = (None, 0);
    for (preheader, header) in preheaders.into_iter().zip(headers) {
        let nest = current.get_or_insert_with(|| nest(kernel).expect("it stays reducible"));
        let cycle = nest.loops.iter().find(|cycle| nest.graph.blocks[cycle.header] == header);
        let cycle = cycle.expect("no loop is deleted");
        if copied < MAX_TOTAL && version(kernel, nest, cycle, preheader) {
            copied += nest.instructions(cycle).count();
            current = None;
        }
    }
    Ok(copied > 0)
}

/// Sends all the edges that enter `cycle` through a new block.
fn add_preheader(nest: &LoopNest, cycle: &Loop) -> Block {
    let header = nest.graph.blocks[cycle.header];
    let mut entering = header.predecessors();
    entering.retain(|&from| nest.graph.number(from).is_none_or(|at| !cycle.body.contains(&at)));
    latches::merge_edges(&entering, header)
}

fn version(kernel: &Kernel<'_>, nest: &LoopNest, cycle: &Loop, preheader: Block) -> bool {
    let builder = Builder::before(preheader.terminator());
    let mut bounds = Bounds::new(&kernel.module, nest, cycle, builder);
    let number = |block| nest.graph.number(block).expect("it is in the loop");
    let (all, mut tests) = (checks(nest, cycle), Vec::new());
    let is_dense = |check: &Check| {
        let own = nest.innermost(number(check.block)).unwrap_or(cycle);
        let neighbours = all.iter().filter(|other| own.body.contains(&number(other.block)));
        nest.instructions(own).count() <= MAX_PER_CHECK * neighbours.count()
    };
    let (mut removed, mut safe) = (Vec::new(), Vec::new());
    for check in all.iter().filter(|check| is_dense(check)) {
        let at = number(check.block);
        if is_guarded_by_counter(&mut bounds, nest, cycle, at) {
            continue;
        }
        let parts = conjuncts(check.condition, check.passes_if).into_iter();
        let proof = bounds.in_block(at, |bounds| {
            parts.map(|(part, holds)| prove(bounds, part, holds)).collect::<Option<Vec<_>>>()
        });
        if let Some(proof) = proof {
            tests.extend(proof);
            removed.push(*check);
            continue;
        }
        let own = nest.innermost(at).unwrap_or(cycle);
        for load in index_loads(nest, own, check.condition) {
            let test = bounds.in_block(number(load.block()), |it| prove_safe(kernel, it, load));
            tests.extend(test);
            safe.extend(test.map(|_| load));
        }
    }
    if tests.is_empty() {
        return false;
    }

    let b = &bounds.builder;
    let passes =
        tests.into_iter().fold(bounds.are_valid(), |all, test| b.binary(Opcode::And, all, test));
    let blocks: Vec<Block> = cycle.body.iter().map(|&at| nest.graph.blocks[at]).collect();
    let copies = Block::duplicate_all(&blocks);
    preheader.terminator().erase();
    Builder::at_end(preheader).branch_if(passes, blocks[0], copies[0]).set_branch_weights(2000, 1);
    // The copy hardly ever runs, so it is kept short.
    let copy_of = |at: usize| copies[cycle.body.range(..at).count()];
    for inner in nest.loops.iter().filter(|inner| cycle.body.contains(&inner.header)) {
        unroll::keep_rolled(nest.graph.latches(inner).map(copy_of));
    }
    removed.into_iter().for_each(Check::remove);
    safe.into_iter().for_each(|load| load.set_mark(SAFE, true));
    true
}

/// A test before the loop which implies that `condition` is always `holds`.
fn prove(bounds: &mut Bounds<'_>, condition: Value, holds: bool) -> Option<Value> {
    use IntPredicate::*;
    if let Some(fixed) = bounds.invariant(condition) {
        return Some(if holds { fixed } else { bounds.builder.not(fixed) });
    }
    let predicate = condition.int_predicate().map(|it| if holds { it } else { it.inverse() })?;
    let [a, b] = [0, 1].map(|index| condition.operand(index));
    let (index, len, predicate) = match bounds.invariant(b) {
        Some(len) => (a, len, predicate),
        None => (b, bounds.invariant(a)?, predicate.swapped()),
    };
    // LLVM writes the check of a counter that rises by one as `index != len`.
    let predicate = match predicate {
        Ult | Ule => predicate,
        Ne if !len.is_zero() => Ult,
        _ => return None,
    };
    let high = bounds.upper(index)?;
    let test = bounds.builder.compare(predicate, high, bounds.builder.resize(len, 64, false));
    (!test.is_zero()).then_some(test)
}

/// A test before the loop which implies that `load` is always aligned, and within an input buffer.
fn prove_safe(kernel: &Kernel<'_>, bounds: &mut Bounds<'_>, load: Value) -> Option<Value> {
    let address = bounds.affine(load.operand(0)).filter(|address| !address.is_invariant())?;
    let mut fields = kernel.fields().skip_while(|(_, value)| Some(*value) != address.base);
    let (field, _) = fields.next().filter(|it| it.0.role == Role::Address { writable: false })?;
    let (_, len) = fields.next().filter(|it| it.0.role == Role::Length)?;
    (u64::from(load.alignment()) <= field.parameter.element_align).then_some(())?;
    let (high, b) = (bounds.highest(&address, 64)?, &bounds.builder);
    let end = b.binary_with(Opcode::Add, high, kernel.module.size_of(load.ty()).into());
    let bytes =
        b.binary_with(Opcode::Mul, b.resize(len, 64, false), field.parameter.element_size.into());
    let is_within = b.compare(IntPredicate::Ule, end, bytes);
    Some(b.binary(Opcode::And, is_within, bounds.is_aligned(&address, load.alignment())))
}

/// The loads in each iteration of `cycle` that `condition` is computed from, and are not yet marked.
fn index_loads(nest: &LoopNest, cycle: &Loop, condition: Value) -> Vec<Value> {
    let (mut todo, mut seen, mut loads) = (vec![condition], HashSet::new(), Vec::new());
    while let Some(value) = todo.pop() {
        let block = value.is_instruction().then(|| nest.graph.number(value.block())).flatten();
        let Some(at) = block.filter(|at| cycle.body.contains(at) && seen.insert(value)) else {
            continue;
        };
        if is_pure(value) {
            todo.extend(value.operands());
        } else if value.is(Opcode::Load) && nest.always_runs(cycle, at) && !value.has_mark(SAFE) {
            loads.push(value);
        }
    }
    // Only a loop that can be unrolled gains by it.
    let is_innermost =
        cycle.body.iter().all(|&at| nest.innermost(at).unwrap_or(cycle).header == cycle.header);
    if is_innermost && nest.graph.exits(cycle).count() == 1 { loads } else { Vec::new() }
}

/// Whether block `at` is under an `if` that tests a counter, as in `if k > 0 { x[k - 1] }`. A bound
/// for the whole loop would then fail, though the check does not.
fn is_guarded_by_counter(
    bounds: &mut Bounds<'_>,
    nest: &LoopNest,
    cycle: &Loop,
    mut at: usize,
) -> bool {
    let (graph, mut is_guarded) = (&nest.graph, false);
    while at != cycle.header && !is_guarded {
        let guard = nest.dominators.immediate_dominator(at);
        let own = nest.innermost(guard).unwrap_or(cycle);
        let is_if = graph.successors[guard].len() > 1
            && graph.successors[guard].iter().all(|to| own.body.contains(to))
            && graph.predecessors[at] == [guard];
        if let Some(condition) = graph.blocks[guard].terminator().condition().filter(|_| is_if) {
            let parts = [true, false].into_iter().flat_map(|holds| conjuncts(condition, holds));
            let mut compared =
                parts.filter(|it| it.0.is(Opcode::ICmp)).flat_map(|it| it.0.operands());
            bounds.in_block(guard, |bounds| {
                is_guarded =
                    compared.any(|side| bounds.affine(side).is_some_and(|it| !it.is_invariant()));
                None::<()>
            });
        }
        at = guard;
    }
    is_guarded
}
