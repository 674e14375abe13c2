//! Simplifies what a loop carries to its next iteration, by the conditions for having one.
//!
//! LLVM makes `Range::next` branch-free. The counter of `for k in 0..n` then moves by a condition, and
//! no pass finds the loop's trip count or its strides.
//!
//! ```text
//! header:                                  header:
//!   %k = phi [0, %entry], [%next, %body]     %k = phi [0, %entry], [%up, %body]
//!   %more = icmp ult %k, %n          =>      ..
//!   %next = add %k, (zext %more)           body:
//!   br %more, %body, %exit                   %up = add %k, 1
//! ```
//!
//! The new value is used only on the back edge, which is taken only where the condition has that value.

use std::collections::HashMap;

use super::bounds::conjuncts;
use super::checks::is_pure;
use crate::graph::{DominatorTree, Graph};
use crate::llvm::{Builder, Function, IntPredicate, Opcode, Value};

/// How many instructions deep a condition is looked for.
const MAX_DEPTH: u32 = 3;

/// Tells whether it changed anything.
pub fn simplify(function: Function) -> bool {
    let graph = Graph::new(function);
    let (dominators, mut is_changed) = (DominatorTree::new(&graph), false);
    for cycle in graph.loops() {
        for latch in graph.latches(&cycle).filter(|&at| dominators.dominates(cycle.header, at)) {
            let mut known = HashMap::new();
            known.extend(implied_by_edge(&graph, latch, cycle.header));
            let mut at = latch;
            while at != cycle.header {
                if let [only] = graph.predecessors[at][..] {
                    known.extend(implied_by_edge(&graph, only, at));
                }
                at = dominators.immediate_dominator(at);
            }
            let (block, header) = (graph.blocks[latch], graph.blocks[cycle.header]);
            let builder = Builder::before(block.terminator());
            is_changed |= simplify_test(block.terminator());
            for phi in header.phis() {
                let mut incoming =
                    phi.incoming().into_iter().enumerate().filter(|it| it.1.1 == block);
                let (Some((index, (next, _))), None) = (incoming.next(), incoming.next()) else {
                    continue;
                };
                let simpler = given(&known, &builder, next, MAX_DEPTH);
                phi.set_operand(index, simpler);
                is_changed |= simpler != next;
            }
        }
    }
    is_changed
}

/// An inclusive range goes on if `%more && %next <= %last`, where the first part decides the second.
fn simplify_test(branch: Value) -> bool {
    let Some(test) = branch.condition().filter(|it| it.is(Opcode::Select)) else { return false };
    let is_changed = [(1, true), (2, false)].map(|(arm, holds)| {
        let (known, old) = (HashMap::from([(test.operand(0), holds)]), test.operand(arm));
        test.set_operand(arm, given(&known, &Builder::before(test), old, MAX_DEPTH));
        test.operand(arm) != old
    });
    is_changed.contains(&true)
}

/// The values of conditions on the edge between two blocks.
fn implied_by_edge(graph: &Graph, from: usize, to: usize) -> Vec<(Value, bool)> {
    let (end, arms) = (graph.blocks[from].terminator(), &graph.successors[from]);
    let condition = end.condition().filter(|_| end.is(Opcode::Br) && arms.len() == 2);
    condition.map(|condition| conjuncts(condition, arms[0] == to)).unwrap_or_default()
}

/// `value`, or a copy of it with constants for the `known` conditions.
fn given(known: &HashMap<Value, bool>, builder: &Builder, value: Value, depth: u32) -> Value {
    let opposite = |(other, holds): (&Value, &bool)| {
        let is_opposite = other.int_predicate()? == value.int_predicate()?.inverse();
        (is_opposite && other.operands() == value.operands()).then_some(!holds)
    };
    if let Some(holds) = known.get(&value).copied().or_else(|| known.iter().find_map(opposite)) {
        return Value::bool(holds);
    }
    // This is what LLVM makes of the counter of `(0..n).rev()`.
    let is_decrement = value.callee_name().is_some_and(|name| name.starts_with("llvm.usub.sat."))
        && value.operand(1).as_u64() == Some(1);
    let rules_out_zero = |(test, &holds): (&Value, &bool)| {
        test.int_predicate() == Some(if holds { IntPredicate::Ne } else { IntPredicate::Eq })
            && test.operands() == [value.operand(0), Value::zero(value.ty())]
    };
    if is_decrement && known.iter().any(rules_out_zero) {
        return builder.binary(Opcode::Add, value.operand(0), Value::ones(value.ty()));
    }
    if depth == 0 || !value.is_instruction() || !is_pure(value) || value.is(Opcode::Call) {
        return value;
    }
    let operands = value.operands();
    let simpler = Vec::from_iter(operands.iter().map(|&it| given(known, builder, it, depth - 1)));
    if simpler == operands {
        return value;
    }
    let copy = builder.copy_here(value);
    simpler.into_iter().enumerate().for_each(|(index, operand)| copy.set_operand(index, operand));
    copy
}
