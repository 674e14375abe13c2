//! The conditions that are known to hold at each place in a kernel.
//!
//! ```text
//!   %next = add i64 %x, 1
//!   br (%next < %width), %then, %else
//! then:                                      ; the fact: {%x} + 1 < %width
//! ```
//!
//! A condition holds in the blocks that its edge dominates, and in SSA form none of its operands can
//! have been redefined on the way.

use std::rc::Rc;

use super::forms::{Form, Forms, bits};
use super::inputs::{DATA, Inputs, Origins};
use crate::graph::PostDominatorTree;
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::passes::bounds::conjuncts;
use crate::passes::checks::Check;
use crate::passes::induction::LoopNest;

/// Only this many of the nearest branches and checks count, which keeps the work linear.
const MAX_BRANCHES: usize = 32;
const MAX_CHECKS: usize = 16;

/// A place, as the last of the conditions that hold there. It is greater than those before it.
pub type Context = usize;

/// Where nothing is known.
pub const ANYWHERE: Context = 0;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Lanes for which it does not hold go elsewhere.
    Branch,
    /// It ends a loop, so every lane gets here in the end.
    Exit,
    /// Lanes for which it does not hold fault.
    Check,
}

pub struct Condition {
    pub kind: Kind,
    /// An `i1` with its value, unless the condition is not that simple.
    pub test: Option<(Value, bool)>,
    pub origins: Origins,
    pub facts: Vec<Rc<Fact>>,
    pub parent: Context,
    /// The nearest check and the nearest other condition. One of them is this.
    nearest: [Context; 2],
}

/// `group + offset`, compared with `limit`. The group has the atoms that vary.
pub struct Fact {
    pub condition: Context,
    pub bits: u8,
    pub group: Form,
    pub offset: Form,
    pub predicate: IntPredicate,
    pub limit: Value,
}

pub struct Conditions {
    all: Vec<Condition>,
    /// The context in each block, and on the edge to each of its successors.
    blocks: Vec<Context>,
    edges: Vec<Vec<(usize, Context)>>,
}

impl std::ops::Index<Context> for Conditions {
    type Output = Condition;

    fn index(&self, context: Context) -> &Condition {
        &self.all[context]
    }
}

impl Conditions {
    pub fn new(nest: &LoopNest, inputs: &Inputs, forms: &Forms) -> Self {
        let (graph, post_dominators) = (&nest.graph, PostDominatorTree::new(&nest.graph));
        let mut it = Self { all: Vec::new(), blocks: Vec::new(), edges: Vec::new() };
        it.push(ANYWHERE, Kind::Exit, None, 0);
        for (at, &block) in graph.blocks.iter().enumerate() {
            let dominator = nest.dominators.immediate_dominator(at);
            let always_follows = post_dominators.immediate_post_dominator(dominator) == Some(at);
            let cycle = nest.loops.iter().find(|cycle| cycle.header == at);
            let mut entering = graph.predecessors[at].iter().filter(|&&from| from < at);
            let mut context = match (entering.next(), entering.next()) {
                (None, _) => ANYWHERE,
                (Some(&only), None) => it.edge(only, at),
                _ if always_follows => it.blocks[dominator],
                _ => it.push(it.blocks[dominator], Kind::Branch, None, DATA),
            };
            if cycle.is_some_and(|cycle| graph.exits(cycle).count() > 1) {
                context = it.push(context, Kind::Branch, None, DATA);
            }
            it.blocks.push(context);

            let (end, is_check) = (block.terminator(), Check::ending(block).is_some());
            let along = |&to: &usize| {
                let kind = match post_dominators.immediate_post_dominator(at) {
                    _ if is_check => Kind::Check,
                    Some(next) if next == to => Kind::Exit,
                    _ => Kind::Branch,
                };
                let arms = block.successors();
                let on_edge = match end.condition() {
                    Some(test) if end.is(Opcode::Br) && arms[0] != arms[1] => {
                        it.assume(context, kind, (test, arms[0] == graph.blocks[to]), inputs, forms)
                    }
                    Some(value) => it.push(context, kind, None, inputs.origins(value)),
                    None => context,
                };
                (to, on_edge)
            };
            let edges = graph.successors[at].iter().map(along).collect();
            it.edges.push(edges);
        }
        it
    }

    pub fn block(&self, at: usize) -> Context {
        self.blocks[at]
    }

    pub fn edge(&self, from: usize, to: usize) -> Context {
        self.edges[from].iter().find(|edge| edge.0 == to).expect("it is an edge").1
    }

    fn push(
        &mut self,
        parent: Context,
        kind: Kind,
        test: Option<(Value, bool)>,
        origins: Origins,
    ) -> Context {
        let mut nearest = self.all.get(parent).map_or([ANYWHERE; 2], |it| it.nearest);
        nearest[usize::from(kind != Kind::Check)] = self.all.len();
        self.all.push(Condition { kind, test, origins, facts: Vec::new(), parent, nearest });
        self.all.len() - 1
    }

    /// `context`, and that an `i1` has a value.
    pub fn assume(
        &mut self,
        mut context: Context,
        kind: Kind,
        (test, holds): (Value, bool),
        inputs: &Inputs,
        forms: &Forms,
    ) -> Context {
        for (part, holds) in conjuncts(test, holds) {
            context = self.push(context, kind, Some((part, holds)), inputs.origins(part));
            let all = comparisons(part, holds);
            let sides =
                all.iter().map(|&(value, predicate, limit)| (forms.of(value), predicate, limit));
            let differences = all.iter().take(2).flat_map(|&it| differences(it, inputs, forms));
            for (form, predicate, limit) in sides.chain(differences) {
                let (group, offset) = form.split(inputs);
                if let Some(bits) = bits(limit).filter(|_| !group.atoms.is_empty()) {
                    let fact = Fact { condition: context, bits, group, offset, predicate, limit };
                    self.all[context].facts.push(Rc::new(fact));
                }
            }
        }
        context
    }

    /// The conditions other than checks that hold in `context`, nearest first.
    pub fn branches(&self, context: Context) -> impl Iterator<Item = Context> + use<'_> {
        self.chain(context, 1).take(MAX_BRANCHES)
    }

    fn chain(&self, context: Context, which: usize) -> impl Iterator<Item = Context> + use<'_> {
        let before = move |&at: &Context| Some(self[self[at].parent].nearest[which]);
        std::iter::successors(Some(self[context].nearest[which]), before)
            .take_while(|&at| at != ANYWHERE)
    }

    /// What is known of integers with `bits` bits in `context`. The facts of checks come last.
    pub fn facts(&self, context: Context, bits: u8) -> Vec<Rc<Fact>> {
        let conditions = self.branches(context).chain(self.chain(context, 0).take(MAX_CHECKS));
        conditions.flat_map(|at| &self[at].facts).filter(|it| it.bits == bits).cloned().collect()
    }

    /// The value that the `i1` `test` has in `context`, if a branch has decided it.
    pub fn decided(&self, context: Context, test: Value) -> Option<bool> {
        self.branches(context).find_map(|at| self[at].test.filter(|it| it.0 == test)).map(|it| it.1)
    }
}

/// If `low <= high` and both vary, then `high - low <= high`. So it is for their extensions too.
fn differences(
    (low, predicate, high): (Value, IntPredicate, Value),
    inputs: &Inputs,
    forms: &Forms,
) -> Vec<(Form, IntPredicate, Value)> {
    let both_vary = inputs.origins(low) != 0 && inputs.origins(high) != 0;
    if !both_vary || !matches!(predicate, IntPredicate::Ult | IntPredicate::Ule) {
        return Vec::new();
    }
    let extended = |value: Value| {
        value.users().into_iter().find(|user| user.is(Opcode::ZExt) && bits(*user) == Some(64))
    };
    let fact = |(low, high)| (forms.of(high).plus(-1, &forms.of(low)), IntPredicate::Ule, high);
    [(low, high)].into_iter().chain(extended(low).zip(extended(high))).map(fact).collect()
}

/// The ways to read an `icmp` whose result is `holds`, as a value, a predicate and a limit.
pub fn comparisons(test: Value, holds: bool) -> Vec<(Value, IntPredicate, Value)> {
    use IntPredicate::*;
    let Some(predicate) = test.int_predicate() else { return Vec::new() };
    let predicate = if holds { predicate } else { predicate.inverse() };
    let [a, b] = [0, 1].map(|index| test.operand(index));
    let mut all = vec![(a, predicate, b), (b, predicate.swapped(), a)];
    // LLVM writes `x >= 0 && y >= 0` as `(x | y) >= 0`.
    let covers_operands =
        matches!((predicate, b.as_i64()), (Ult | Ule, _) | (Sgt, Some(-1)) | (Sge | Eq, Some(0)));
    let mut todo = vec![a];
    while let Some(value) = todo.pop().filter(|_| covers_operands && all.len() < 10) {
        if value.is_instruction() && value.is(Opcode::Or) && !value.never_wraps() {
            all.extend(value.operands().into_iter().map(|operand| (operand, predicate, b)));
            todo.extend(value.operands());
        }
    }
    all
}
