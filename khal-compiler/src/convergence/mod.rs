//! Convergence: makes lanes execute a collective together, whichever path each took to it.
//!
//! A *collective* is a barrier or a subgroup operation: what LLVM calls a convergent operation, the
//! CPU target a *cut*, and the checker a *synchronisation point*. A kernel's contract is about its
//! source: the lanes that have not returned make the same source-level calls in the same order.
//! Compiled code has different control flow. `Chain::fold` calls its closure from two loops, and a
//! destructor runs at each exit of its scope, so one call in the source has several *copies*.
//! `filter` and `flatten` bring lanes to a single copy in different iterations of a loop.
//!
//! [`Convergence`] finds the calls where that can happen, and a target then asks for what it needs.
//!
//! | A target that | Needs |
//! |---|---|
//! | matches lanes by operation, as PTX does | nothing |
//! | waits until all lanes are at one instruction, as split code does | [`merge_copies`] |
//! | operates on the lanes that happen to be active, as SPIR-V does | [`reconverge`] |

mod collectives;
mod divergence;
mod exits;
#[cfg(test)]
mod filetests;
mod merge;
mod source;
mod uniformity;

use std::collections::HashSet;

use self::collectives::Collectives;
use self::divergence::LoopNest;
#[doc(hidden)]
pub use self::exits::{partial_exits, reached_from};
pub use self::merge::{merge_copies, reconverge};
pub(crate) use self::source::label;
pub use self::source::source_of;
use crate::Kernel;
use crate::llvm::{Function, Value};

/// How one of a target's intrinsics behaves across a group of lanes: a subgroup or a workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Its result is the same in the whole group.
    Uniform,
    /// It gives the number of lanes in a full group, a power of two.
    Width,
    /// It gives the lane's number in its group, plus a uniform multiple of the width.
    LaneIndex,
    /// The group must make the call together, and each lane gets a result of its own.
    Collective,
    /// Likewise, and all lanes get one result.
    UniformCollective,
    /// A collective that the target already makes every lane reach together, as the SPIR-V target does
    /// for a workgroup barrier.
    Rendezvous,
}

/// A target's description of a group of lanes.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    /// The most lanes that it can have, a power of two.
    pub width: u32,
    /// The role of a call, if it has one. Any other gives each lane its own result, unless it is a
    /// pure function of uniform arguments.
    pub role: &'a dyn Fn(Value) -> Option<Role>,
}

/// The collectives of a function that the lanes of a group may reach while diverged.
#[derive(Default)]
pub struct Convergence {
    /// Calls that may have to synchronise with another copy, in the function's order.
    copies: Vec<Value>,
    /// The calls that lanes may reach at different copies or in different iterations, and every
    /// collective on a path between two of them.
    unconverged: Vec<Value>,
    rendezvous: Vec<Value>,
}

impl Convergence {
    /// Analyses `function`.
    pub fn of(function: Function, group: Group<'_>) -> Self {
        let Some(all) = Collectives::of(function, group) else { return Self::default() };
        let pairs = match LoopNest::of(&all.graph) {
            Some(nest) => unconverged_pairs(&all, &nest, group),
            None => all.every_pair(),
        };
        let members = |keep: fn(&&(usize, usize)) -> bool| -> HashSet<usize> {
            pairs.iter().filter(keep).flat_map(|&(a, b)| [a, b]).collect()
        };
        Self {
            copies: all.calls(&members(|(a, b)| a != b)),
            unconverged: all.calls(&all.with_those_between(members(|_| true))),
            rendezvous: all.rendezvous(),
        }
    }

    /// The calls that may have to synchronise with another copy of the same source call.
    pub fn copies(&self) -> &[Value] {
        &self.copies
    }

    /// Keeps the optimiser from unrolling the loops around unconverged collectives. Each copy
    /// would be a state for [`reconverge`], whose output can grow with the square of their number.
    pub fn keep_loops_rolled(&self, kernel: &Kernel<'_>) {
        crate::passes::unroll::discourage(kernel, &self.unconverged);
    }

    /// Whether structured control flow alone brings the lanes together at every collective.
    pub fn is_structured(&self) -> bool {
        self.unconverged.is_empty()
    }
}

/// The pairs of collectives, perhaps the same one twice, at which two lanes may wait for each other
/// without having reconverged.
fn unconverged_pairs(
    all: &Collectives,
    nest: &LoopNest,
    group: Group<'_>,
) -> HashSet<(usize, usize)> {
    let from = |branches: Vec<usize>| -> HashSet<(usize, usize)> {
        branches.into_iter().flat_map(|branch| nest.unconverged_pairs(all, branch)).collect()
    };
    let mut pairs = from(uniformity::divergent_branches(&all.graph, nest, group));
    // After such a pair, lanes may be in different iterations, so any later branch may be divergent.
    pairs.extend(from(all.blocks_after(pairs.iter().flat_map(|&(a, b)| [a, b]))));
    // Lanes that synchronise at two different copies stay diverged until they reach the same one.
    let mut todo: Vec<(usize, usize)> = pairs.iter().copied().filter(|(a, b)| a != b).collect();
    while let Some((a, b)) = todo.pop() {
        let next = all.matching(all.after(a), all.after(b));
        todo.extend(next.into_iter().filter(|&(a, b)| a != b && pairs.insert((a, b))));
    }
    pairs
}
