//! Gives each loop a single latch.
//!
//! rustc gives every arm at the end of a loop's body its own back edge. LLVM takes that for two
//! nested loops, and finds the trip count of neither, so `for i in 0..4 { if .. {} }` would stay
//! rolled.
//!
//! ```text
//! header:                                           header:
//!   %i = phi [0, %entry], [%a, %x], [%b, %y]   =>     %i = phi [0, %entry], [%next, %latch]
//!                                                   latch:
//!                                                     %next = phi [%a, %x], [%b, %y]
//!                                                     br label %header
//! ```
//!
//! The new block only passes values on, so no result changes.

use crate::graph::Graph;
use crate::llvm::{Block, Builder, Function};

pub fn merge(function: Function) {
    let graph = Graph::new(function);
    for (header, predecessors) in graph.predecessors.iter().enumerate() {
        let latches = predecessors.iter().filter(|&&from| from >= header);
        let latches: Vec<Block> = latches.map(|&from| graph.blocks[from]).collect();
        if latches.len() > 1 {
            merge_edges(&latches, graph.blocks[header]);
        }
    }
}

/// Takes a loop's metadata from the branches that are not its back edge. Splitting that edge leaves a
/// copy there, for which `simplifycfg` would keep the empty latch. A counter's step could then move
/// into that, and NVIDIA's assembler miscompiles such a loop.
pub fn drop_stale_metadata(function: Function) {
    let graph = Graph::new(function);
    for (at, block) in graph.blocks.iter().enumerate() {
        if graph.successors[at].iter().all(|&to| to > at) {
            block.terminator().set_mark("llvm.loop", false);
        }
    }
}

/// Sends the edges from `sources` to `header` through one new block, and returns that.
pub fn merge_edges(sources: &[Block], header: Block) -> Block {
    let merged = header.new_after();
    let builder = Builder::at_end(merged);
    for phi in header.phis() {
        let (moved, mut others): (Vec<_>, Vec<_>) =
            phi.incoming().into_iter().partition(|(_, from)| sources.contains(from));
        let is_same = moved.iter().all(|pair| pair.0 == moved[0].0);
        let value = if is_same { moved[0].0 } else { builder.phi(phi.ty(), &moved) };
        others.push((value, merged));
        phi.replace(Builder::before(phi).phi(phi.ty(), &others));
    }
    sources.iter().for_each(|from| from.redirect(header, merged));
    builder.branch(header);
    merged
}
