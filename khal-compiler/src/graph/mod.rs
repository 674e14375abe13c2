//! A function's control-flow graph, with its loops and dominators.

mod dominators;

use std::collections::{BTreeSet, HashMap, HashSet};

pub use self::dominators::{DominatorTree, PostDominatorTree};
use crate::llvm::{Block, Function};

/// The blocks that a function's entry reaches, numbered in reverse postorder: the entry is 0, and
/// in a reducible graph the back edges are exactly those that go to a number that is no higher.
pub struct Graph {
    /// The block of each number.
    pub blocks: Vec<Block>,
    /// Each block's successors, without duplicates, in the order of its terminator.
    pub successors: Vec<Vec<usize>>,
    /// Each block's predecessors, without duplicates.
    pub predecessors: Vec<Vec<usize>>,
    numbers: HashMap<Block, usize>,
}

/// A natural loop.
pub struct Loop {
    /// The block that every iteration starts at.
    pub header: usize,
    /// All its blocks, those of inner loops too.
    pub body: BTreeSet<usize>,
}

impl Graph {
    /// The graph of `function`.
    pub fn new(function: Function) -> Self {
        Self::without(function, |_| false)
    }

    /// The graph of `function`, without the blocks that `skip` picks and the edges to them.
    pub fn without(function: Function, skip: impl Fn(Block) -> bool) -> Self {
        let next = |block: Block| -> Vec<Block> {
            let mut seen = HashSet::new();
            block.successors().into_iter().filter(|&to| seen.insert(to) && !skip(to)).collect()
        };
        let blocks = reverse_postorder(function.entry(), next);
        let numbers: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let number = |block| next(block).iter().map(|to| numbers[to]).collect();
        let successors: Vec<Vec<usize>> = blocks.iter().copied().map(number).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (from, successors) in successors.iter().enumerate() {
            successors.iter().for_each(|&to| predecessors[to].push(from));
        }
        Self { blocks, successors, predecessors, numbers }
    }

    /// The number of `block`, if it is in the graph.
    pub fn number(&self, block: Block) -> Option<usize> {
        self.numbers.get(&block).copied()
    }

    /// The number of the virtual exit block, which follows every return: one more than the last's.
    pub fn exit(&self) -> usize {
        self.blocks.len()
    }

    /// The [`DominatorTree`] as a table: each block's immediate dominator. The entry has itself.
    pub fn dominators(&self) -> Vec<usize> {
        DominatorTree::new(self).parents
    }

    /// The [`PostDominatorTree`] as a table: each block's immediate post-dominator, which may be the
    /// [`exit`](Self::exit); or none for a block from which no path leaves the function.
    pub fn post_dominators(&self) -> Vec<Option<usize>> {
        PostDominatorTree::new(self).parents
    }

    /// The control dependences: for each block, those whose branches decide whether it runs.
    pub fn controllers(&self, post_dominators: &[usize]) -> Vec<Vec<usize>> {
        let mut controllers = vec![Vec::new(); self.blocks.len()];
        for (branch, successors) in self.successors.iter().enumerate() {
            for &successor in successors {
                let mut at = successor;
                while at != post_dominators[branch] {
                    controllers[at].push(branch);
                    at = post_dominators[at];
                }
            }
        }
        controllers
    }

    /// The natural loops of a reducible graph, each before those inside it. In an irreducible graph
    /// every cycle is still within some body, but the header need not dominate that body.
    pub fn loops(&self) -> Vec<Loop> {
        let at = |header: usize| {
            let mut todo: Vec<usize> = self.predecessors[header].clone();
            todo.retain(|&latch| latch >= header);
            let (is_loop, mut body) = (!todo.is_empty(), BTreeSet::from([header]));
            while let Some(block) = todo.pop() {
                if block > header && body.insert(block) {
                    todo.extend(&self.predecessors[block]);
                }
            }
            is_loop.then_some(Loop { header, body })
        };
        (0..self.blocks.len()).filter_map(at).collect()
    }

    /// The edges that leave `cycle`.
    pub(crate) fn exits(&self, cycle: &Loop) -> impl Iterator<Item = (usize, usize)> {
        let edges = |&from: &usize| self.successors[from].iter().map(move |&to| (from, to));
        cycle.body.iter().flat_map(edges).filter(|(_, to)| !cycle.body.contains(to))
    }

    /// The blocks of `cycle` that branch back to its header.
    pub fn latches(&self, cycle: &Loop) -> impl Iterator<Item = usize> {
        self.predecessors[cycle.header].iter().copied().filter(|from| cycle.body.contains(from))
    }
}

fn reverse_postorder<T: Copy + Eq + std::hash::Hash>(
    start: T,
    next: impl Fn(T) -> Vec<T>,
) -> Vec<T> {
    let (mut order, mut seen) = (Vec::new(), HashSet::from([start]));
    let mut path = vec![(start, next(start))];
    while let Some((node, rest)) = path.last_mut() {
        match rest.pop() {
            Some(to) if seen.insert(to) => path.push((to, next(to))),
            Some(_) => {}
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
