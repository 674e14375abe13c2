//! Arranges a reducible control-flow graph as a tree of `if`s and loops.
//!
//! Each block is placed once: inside its immediate dominator, and after every block that can lead
//! to it. An edge that cannot fall through to its target sets the variable `next` to that target,
//! and the code on the way is guarded by tests of `next`.
//!
//! ```text
//! a: br b, c         a; if .. { b; if .. { next = d } else { next = c } } else { next = c }
//! b: br d, c    =>   if next == c { c; next = d }
//! c: br d            d
//! ```
//!
//! A lane runs the same blocks in the same order as in the graph, since blocks are placed in
//! reverse postorder and it skips each one that `next` does not name. No block is duplicated, so
//! neither is a barrier. Lanes that diverge reconverge at the first block that they share, which is
//! what subgroup operations need.
//!
//! The kernel sits in a loop that runs once. So an early exit is a `break`, and the code after it
//! is nested no deeper.

use std::collections::BTreeSet;

use super::exit;
use crate::Kernel;
use crate::graph::{DominatorTree, Graph, Loop};

/// LLVM's passes that leave only two-way branches, and loops with one entry. Without
/// `break-crit-edges`, `fix-irreducible` miscompiles.
pub const MAKE_REDUCIBLE: &str = "lower-switch,break-crit-edges,fix-irreducible";

/// The structured control flow of a kernel.
pub struct ControlTree {
    /// What the statements' block numbers refer to.
    pub graph: Graph,
    pub statements: Vec<Statement>,
}

impl ControlTree {
    /// The tree of a kernel that [`exit::unify`] and [`MAKE_REDUCIBLE`] have run on.
    pub fn new(kernel: &Kernel<'_>) -> Self {
        let graph = Graph::new(kernel.entry());
        let statements = structure(&graph, exit::find(kernel).and_then(|exit| graph.number(exit)));
        Self { graph, statements }
    }

    /// The same, but an early exit is no `break`, and so the code after it is nested deeper. WGSL takes all
    /// of a loop to be divergent if some lanes can break out of it alone.
    pub fn without_early_breaks(kernel: &Kernel<'_>) -> Self {
        let graph = Graph::new(kernel.entry());
        Self { statements: structure(&graph, None), graph }
    }
}

/// A node of the tree. The tree has other edges than the graph, so each phi becomes a variable.
#[derive(Debug)]
pub enum Statement {
    /// The instructions of a block, without its terminator.
    Block(usize),
    /// The variables of the block's phis are dead here, and a target may overwrite them.
    KillPhis(usize),
    /// Gives the phis of `to` their values for the edge from `from`.
    SetPhis {
        from: usize,
        to: usize,
    },
    /// Sets `next` to this block.
    SetNext(usize),
    /// Runs one list if the condition that ends the block is true, and the other if not.
    If(usize, Vec<Statement>, Vec<Statement>),
    /// Runs the list if `next` is one of these blocks.
    IfNext(Vec<usize>, Vec<Statement>),
    Loop(Vec<Statement>),
    /// The loop around the kernel, which every path breaks out of.
    Once(Vec<Statement>),
    Break,
    Return,
}

/// Statements, and the values that `next` can have at their end. With none, the end is unreachable.
#[derive(Default)]
struct Code {
    statements: Vec<Statement>,
    pending: BTreeSet<usize>,
}

struct Builder<'a> {
    graph: &'a Graph,
    /// The loop around the kernel comes first.
    loops: Vec<Loop>,
    /// Whether each block is placed at the only forward edge that leads to it.
    inline: Vec<bool>,
    /// For each block, the join blocks that it immediately dominates, which are placed after it.
    after_block: Vec<Vec<usize>>,
    /// For each loop, the blocks outside it whose immediate dominator is inside, likewise.
    after_loop: Vec<Vec<usize>>,
    /// For each enclosing loop, its number and the targets of its `break`s.
    open: Vec<(usize, BTreeSet<usize>)>,
}

/// The statements of `graph`, in which every path that returns goes through `exit`.
fn structure(graph: &Graph, exit: Option<usize>) -> Vec<Statement> {
    let (count, dominators) = (graph.blocks.len(), DominatorTree::new(graph));
    let is_epilogue = |block| exit.is_some_and(|exit| dominators.dominates(exit, block));
    let mut loops =
        vec![Loop { header: count, body: (0..count).filter(|&at| !is_epilogue(at)).collect() }];
    loops.extend(graph.loops());
    let (after_block, after_loop) = (vec![Vec::new(); count], vec![Vec::new(); loops.len()]);
    let mut builder = Builder {
        graph,
        loops,
        inline: vec![false; count],
        after_block,
        after_loop,
        open: Vec::new(),
    };
    for block in 1..count {
        let dominator = dominators.immediate_dominator(block);
        let is_left =
            |cycle: &Loop| cycle.body.contains(&dominator) && !cycle.body.contains(&block);
        match builder.loops.iter().position(is_left) {
            Some(outermost) => builder.after_loop[outermost].push(block),
            None if graph.predecessors[block].iter().filter(|&&from| from < block).count() == 1 => {
                builder.inline[block] = true;
            }
            None => builder.after_block[dominator].push(block),
        }
    }
    if is_epilogue(0) { builder.subtree(0) } else { builder.cycle(0, |builder| builder.subtree(0)) }
        .statements
}

impl Builder<'_> {
    /// A block with all that it dominates.
    fn subtree(&mut self, block: usize) -> Code {
        match self.loops.iter().position(|cycle| cycle.header == block) {
            Some(number) => self.cycle(number, |builder| builder.block(block)),
            None => self.block(block),
        }
    }

    /// A loop, and then the blocks that it exits to.
    fn cycle(&mut self, number: usize, body: impl FnOnce(&mut Self) -> Code) -> Code {
        let followers = self.after_loop[number].clone();
        let mut statements: Vec<_> =
            followers.iter().map(|&block| Statement::KillPhis(block)).collect();
        self.open.push((number, BTreeSet::new()));
        // Whatever leaves the loop breaks at once, so only its header can be pending at the end.
        let body = body(self).statements;
        statements.push(if number == 0 { Statement::Once(body) } else { Statement::Loop(body) });
        let (_, exits) = self.open.pop().expect("it was pushed above");
        let (outside, pending): (BTreeSet<_>, BTreeSet<_>) =
            exits.into_iter().partition(|&to| self.leaves(to));
        if let Some((_, breaks)) = self.open.last_mut().filter(|_| !outside.is_empty()) {
            breaks.extend(&outside);
            statements.push(match pending.is_empty() {
                true => Statement::Break,
                false => Statement::IfNext(outside.into_iter().collect(), vec![Statement::Break]),
            });
        }
        self.follow(Code { statements, pending }, &followers)
    }

    /// A block and its terminator, and then the join blocks that it dominates.
    fn block(&mut self, block: usize) -> Code {
        let followers = self.after_block[block].clone();
        let mut statements = vec![Statement::Block(block)];
        statements.extend(followers.iter().map(|&block| Statement::KillPhis(block)));
        let mut pending = BTreeSet::new();
        match self.graph.successors[block][..] {
            [] => statements.push(Statement::Return),
            [to] => {
                let code = self.edge(block, to);
                statements.extend(code.statements);
                pending = code.pending;
            }
            [then, otherwise, ..] => {
                let (mut then, mut otherwise) =
                    (self.edge(block, then), self.edge(block, otherwise));
                // If one arm never falls through, the other can follow the `if`, which keeps
                // nesting shallow.
                let rest = match (then.pending.is_empty(), otherwise.pending.is_empty()) {
                    (true, true) if then.statements.len() > otherwise.statements.len() => {
                        &mut then.statements
                    }
                    (true, _) => &mut otherwise.statements,
                    (_, true) => &mut then.statements,
                    _ => &mut Vec::new(),
                };
                let rest = std::mem::take(rest);
                statements.push(Statement::If(block, then.statements, otherwise.statements));
                statements.extend(rest);
                pending.extend(then.pending.into_iter().chain(otherwise.pending));
            }
        }
        self.follow(Code { statements, pending }, &followers)
    }

    fn edge(&mut self, from: usize, to: usize) -> Code {
        let mut code = Code::default();
        if self.inline[to] && to > from {
            code = self.subtree(to);
        } else if self.leaves(to) {
            code.statements = vec![Statement::SetNext(to), Statement::Break];
            self.open.last_mut().expect("there is a loop to leave").1.insert(to);
        } else {
            code.statements = vec![Statement::SetNext(to)];
            code.pending.insert(to);
        }
        code.statements.insert(0, Statement::SetPhis { from, to });
        code
    }

    /// Whether `block` is outside the innermost enclosing loop.
    fn leaves(&self, block: usize) -> bool {
        self.open.last().is_some_and(|(number, _)| !self.loops[*number].body.contains(&block))
    }

    /// Appends `followers`, each guarded by a test of `next` unless all lanes there are bound for
    /// it.
    fn follow(&mut self, mut code: Code, followers: &[usize]) -> Code {
        for &block in followers {
            code.pending.remove(&block);
            let next = self.subtree(block);
            match code.pending.is_empty() {
                true => code.statements.extend(next.statements),
                false => code.statements.push(Statement::IfNext(vec![block], next.statements)),
            }
            code.pending.extend(next.pending);
        }
        code
    }
}
