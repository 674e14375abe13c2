//! Makes lanes that have diverged reconverge in a block of their own, before they meet a uniform path.
//!
//! ```llvm
//! a: br label %next                          a:    br label %join
//! b: br label %next                    =>    b:    br label %join
//! next: phi [%i, %a], [%i, %b], [0, %c]      join: br label %next
//!                                            next: phi [%i, %join], [0, %c]
//! ```
//!
//! WGSL takes a variable to be non-uniform if it is assigned under a non-uniform condition, even if every lane
//! assigns the same value. After this pass the phi above is assigned once, where all lanes are together.
//!
//! The branches that barriers are control dependent on cut the dominator tree into *regions*. The edges from one
//! region to one block get a join. It only adds a block to some edges, so every lane runs what it ran before.

use std::collections::{BTreeMap, BTreeSet};

use super::barriers;
use crate::Kernel;
use crate::graph::{DominatorTree, Graph};
use crate::llvm::{Block, Builder};

pub fn add(kernel: &Kernel<'_>) {
    let graph = Graph::new(kernel.entry());
    let Some(uniform) = uniform_branches(kernel, &graph) else { return };
    let (dominators, mut regions) = (DominatorTree::new(&graph), vec![0]);
    for block in 1..graph.blocks.len() {
        let dominator = dominators.immediate_dominator(block);
        regions.push(if uniform.contains(&dominator) { block } else { regions[dominator] });
    }
    for (to, predecessors) in graph.predecessors.iter().enumerate() {
        let mut groups: BTreeMap<(usize, bool), Vec<Block>> = BTreeMap::new();
        for &from in predecessors.iter().filter(|from| !uniform.contains(from)) {
            groups.entry((regions[from], from >= to)).or_default().push(graph.blocks[from]);
        }
        for group in groups.values().filter(|group| (2..predecessors.len()).contains(&group.len()))
        {
            join(group, graph.blocks[to]);
        }
    }
}

/// The blocks whose branches decide whether a barrier runs, or whether another such branch does. There is no
/// answer for a kernel with a loop that never ends.
fn uniform_branches(kernel: &Kernel<'_>, graph: &Graph) -> Option<BTreeSet<usize>> {
    let post_dominators: Vec<usize> = graph.post_dominators().into_iter().collect::<Option<_>>()?;
    let (controllers, mut found) = (graph.controllers(&post_dominators), BTreeSet::new());
    let barriers = barriers::all(kernel).into_iter();
    let mut todo = Vec::from_iter(barriers.filter_map(|call| graph.number(call.block())));
    while let Some(block) = todo.pop() {
        todo.extend(controllers[block].iter().filter(|&&branch| found.insert(branch)));
    }
    Some(found)
}

fn join(sources: &[Block], to: Block) {
    let b = Builder::at_end(sources[sources.len() - 1].new_after());
    for phi in to.phis() {
        let (joined, mut rest): (Vec<_>, Vec<_>) =
            phi.incoming().into_iter().partition(|(_, from)| sources.contains(from));
        let is_common = joined.iter().all(|(value, _)| *value == joined[0].0);
        rest.push((if is_common { joined[0].0 } else { b.phi(phi.ty(), &joined) }, b.block()));
        phi.replace(Builder::before(phi).phi(phi.ty(), &rest));
    }
    sources.iter().for_each(|source| source.redirect(to, b.block()));
    b.branch(to);
}
