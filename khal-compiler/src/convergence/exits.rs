//! Finds the code that a group can reach after some of its lanes, but not all, have left the kernel.
//!
//! ```text
//!   br (%lane < %len), %next, %fault       ; divergent, and one way leaves before they rejoin
//! next:
//!   call @product(..)                      ; may run with lanes missing
//! ```
//!
//! A matrix unit takes its operands from every lane of a group. With some gone it hangs or traps, so a
//! target guards what this finds. It is sound because lanes can part only at a divergent branch, and
//! those that have not left meet again at its post-dominator.

use std::collections::HashSet;

use super::Group;
use super::divergence::LoopNest;
use super::uniformity::divergent_branches;
use crate::fault_site;
use crate::graph::Graph;
use crate::llvm::{Block, Function, Opcode, Value};

/// The blocks that end in a branch at which only a part of `group` may go on to leave.
pub fn partial_exits(function: Function, group: Group<'_>) -> Vec<Block> {
    let graph = Graph::new(function);
    let branches = match LoopNest::of(&graph) {
        Some(nest) => divergent_branches(&graph, &nest, group),
        None => (0..graph.blocks.len()).collect(),
    };
    let healthy = Graph::without(function, |block| fault_site(block).is_some());
    let post_dominators = healthy.post_dominators();
    let mut blocks = Vec::from_iter(branches.into_iter().map(|at| graph.blocks[at]));
    blocks.retain(|&branch| {
        let join = healthy.number(branch).and_then(|at| healthy.blocks.get(post_dominators[at]?));
        // Lanes that meet only to return have left.
        let join = join.filter(|it| !it.terminator().is(Opcode::Ret));
        let (mut todo, mut seen) = (branch.successors(), HashSet::new());
        while let Some(block) = todo.pop() {
            if Some(&block) != join && seen.insert(block) {
                if block.successors().is_empty() {
                    return true;
                }
                todo.extend(block.successors());
            }
        }
        false
    });
    blocks
}

/// The instructions that can run after any of `blocks`, up to and including one that `stops` a path.
pub fn reached_from(blocks: &[Block], stops: impl Fn(Value) -> bool) -> Vec<Value> {
    let mut todo = Vec::from_iter(blocks.iter().flat_map(|block| block.successors()));
    let (mut seen, mut reached) = (HashSet::new(), Vec::new());
    while let Some(block) = todo.pop() {
        if seen.insert(block) {
            let mut instructions = block.instructions();
            match instructions.iter().position(|&at| stops(at)) {
                Some(last) => instructions.truncate(last + 1),
                None => todo.extend(block.successors()),
            }
            reached.extend(instructions);
        }
    }
    reached
}
