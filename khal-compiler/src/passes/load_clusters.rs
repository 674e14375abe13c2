//! Moves loads up to an earlier one, so that they are in flight together.
//!
//! ```text
//! %a = load %x[0]                          %b = load %x[1]
//! %p = fdiv 1.0, %a                =>      %a = load %x[0]
//! %b = load %x[1]                          %p = fdiv 1.0, %a
//! %q = fdiv 1.0, %b                        %q = fdiv 1.0, %b
//! ```
//!
//! A GPU's assembler does this only within a basic block, and a division or an `if` in a function that is
//! applied to each element of a tile ends one. Each load would then wait for the one before.
//!
//! It is sound because a load moves only over code that has no effect and always leads to it.

use std::collections::HashSet;

use super::checks::{is_arithmetic, is_pure};
use crate::graph::{DominatorTree, Graph};
use crate::llvm::{Builder, Function, Opcode, Value};

/// The most loads in a cluster, since each holds a register until its use.
const MAX_LOADS: usize = 32;

/// A load, how many have joined it, and what has come after it.
struct Cluster {
    /// It came first, and the others are put before it.
    first: Value,
    len: usize,
    passed: HashSet<Value>,
}

/// Returns the last load of each cluster.
pub fn form(function: Function) -> Vec<Value> {
    let graph = Graph::new(function);
    let (dominators, post_dominators) = (DominatorTree::new(&graph), graph.post_dominators());
    let (mut seen, mut ends) = (HashSet::new(), Vec::new());
    for head in 0..graph.blocks.len() {
        let (mut next, mut cluster) = (Some(head), None::<Cluster>);
        while let Some(at) = next.filter(|&at| seen.insert(at)) {
            for instruction in graph.blocks[at].instructions() {
                visit(&mut cluster, instruction);
                ends.extend(cluster.as_ref().filter(|it| it.len > 1).map(|it| it.first));
            }
            let join = post_dominators[at]
                .filter(|&it| it != graph.exit() && dominators.dominates(at, it));
            let between = join.and_then(|join| quiet_region(&graph, at, join));
            next = join.filter(|_| between.is_some());
            if let Some(cluster) = &mut cluster {
                cluster.passed.extend(between.into_iter().flatten());
            }
        }
    }
    ends.dedup();
    ends
}

fn is_plain_load(at: Value) -> bool {
    at.is(Opcode::Load) && at.ordering().is_none() && !at.is_volatile()
}

fn has_no_effect(at: Value) -> bool {
    use Opcode::*;
    is_arithmetic(at)
        || is_plain_load(at)
        || matches!(at.opcode(), Some(Phi | Br | Switch | Freeze | UDiv | URem | SDiv | SRem))
}

fn visit(open: &mut Option<Cluster>, instruction: Value) {
    if !has_no_effect(instruction) {
        *open = None;
    } else if !is_plain_load(instruction) {
        open.iter_mut().for_each(|cluster| _ = cluster.passed.insert(instruction));
    } else if !open.as_mut().is_some_and(|cluster| cluster.take(instruction)) {
        *open = Some(Cluster { first: instruction, len: 1, passed: HashSet::from([instruction]) });
    }
}

impl Cluster {
    /// Moves `load` and the arithmetic of its address here, if it can.
    fn take(&mut self, load: Value) -> bool {
        let mut moved = Vec::new();
        if self.len == MAX_LOADS || !self.collect(load.operand(0), &mut moved) {
            return false;
        }
        for instruction in moved.into_iter().chain([load]) {
            Builder::before(self.first).move_here(instruction);
            self.passed.remove(&instruction);
        }
        self.len += 1;
        true
    }

    /// Adds what `value` needs to `moved`, each after its operands.
    fn collect(&self, value: Value, moved: &mut Vec<Value>) -> bool {
        if !self.passed.contains(&value) || moved.contains(&value) {
            return true;
        }
        let can_move =
            is_pure(value) && value.operands().into_iter().all(|it| self.collect(it, moved));
        moved.push(value);
        can_move
    }
}

/// The instructions between block `from` and its post-dominator `join`, if none has an effect, and both
/// run equally often.
fn quiet_region(graph: &Graph, from: usize, join: usize) -> Option<Vec<Value>> {
    let (mut todo, mut blocks) = (vec![from], HashSet::from([from]));
    while let Some(at) = todo.pop() {
        for &next in &graph.successors[at] {
            // Blocks are in reverse postorder, so this is the way back of a loop.
            (next > at).then_some(())?;
            todo.extend((next != join && blocks.insert(next)).then_some(next));
        }
    }
    let is_entered_only_here =
        |at: &usize| *at == from || graph.predecessors[*at].iter().all(|it| blocks.contains(it));
    blocks.iter().chain([&join]).all(is_entered_only_here).then_some(())?;
    let inner =
        blocks.iter().filter(|&&at| at != from).flat_map(|&at| graph.blocks[at].instructions());
    inner.map(|at| has_no_effect(at).then_some(at)).collect()
}
