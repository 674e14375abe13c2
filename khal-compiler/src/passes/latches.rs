//! Gives each loop one way back to its head.
//!
//! rustc sends every arm at the end of a loop's body straight back. LLVM takes that for two loops,
//! one inside the other, and can then count the rounds of neither, so `for i in 0..4 { if .. {} }`
//! would stay rolled. A block that only passes values on changes no result.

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

fn merge_edges(latches: &[Block], header: Block) {
    let latch = header.new_after();
    let builder = Builder::at_end(latch);
    for phi in header.phis() {
        let (back, mut others): (Vec<_>, Vec<_>) =
            phi.incoming().into_iter().partition(|(_, from)| latches.contains(from));
        others.push((builder.phi(phi.ty(), &back), latch));
        phi.replace(Builder::before(phi).phi(phi.ty(), &others));
    }
    latches.iter().for_each(|from| from.redirect(header, latch));
    builder.branch(header);
}
