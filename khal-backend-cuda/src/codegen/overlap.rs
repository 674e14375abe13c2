//! Finds where to wait for a `wgmma`: at the end of its loop's body, if nothing before needs it.
//!
//! ```text
//! %sums = wgmma(..); wait                 %sums = wgmma(..)
//! <refill an earlier stage>       =>      <refill an earlier stage>
//! br %loop                                wait; br %loop
//! ```
//!
//! The matrix unit then works while a lane starts the next copies. It is sound because the instruction
//! only reads its operands and its tiles, and writes its sums. No use of the sums is on the way, and a
//! tile is overwritten only after a barrier, or in a later iteration than its last product.

use std::collections::HashSet;

use khal_compiler::graph::{Graph, Loop};
use khal_compiler::intrinsic::Callee;
use khal_compiler::is_pure;
use khal_compiler::llvm::{Opcode, Value};

use super::intrinsic::Nvvm;
use super::statements;

/// The branch that ends the loop around `product`, if the wait can come just before that.
pub fn late_wait(graph: &Graph, loops: &[Loop], product: Value) -> Option<Value> {
    let home = graph.number(product.block())?;
    let cycle = loops.iter().rfind(|cycle| cycle.body.contains(&home))?;
    let [latch] = Vec::from_iter(graph.latches(cycle))[..] else { return None };
    let mut between = Vec::from_iter(std::iter::successors(product.next(), |it| it.next()));
    let (mut todo, mut seen) = (vec![home], HashSet::from([home]));
    while let Some(at) = todo.pop() {
        for &next in graph.successors[at].iter().filter(|_| at != latch) {
            if !cycle.body.contains(&next) {
                return None;
            }
            if seen.insert(next) {
                between.extend(graph.blocks[next].instructions());
                todo.push(next);
            }
        }
    }
    let (between, mut sums) = (HashSet::<Value>::from_iter(between), vec![product]);
    let mut seen = HashSet::new();
    while let Some(sum) = sums.pop() {
        for user in sum.users().into_iter().filter(|it| between.contains(it) && seen.insert(*it)) {
            (user.is(Opcode::ExtractValue) || user.is(Opcode::Phi)).then(|| sums.push(user))?;
        }
    }
    let may_pass = |&at: &Value| {
        at.called().is_none()
            || is_pure(at)
            || statements::is_statement(at)
            || Nvvm::WarpBarrier.is_called_by(at)
            || at.callee_name().is_some_and(|name| {
                ["llvm.lifetime.", "llvm.assume"].iter().any(|it| name.starts_with(it))
            })
    };
    between.iter().all(may_pass).then(|| graph.blocks[latch].terminator())
}
