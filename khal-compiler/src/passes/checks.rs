//! Merges neighbouring checks into one branch.
//!
//! A branch for each bounds check keeps a GPU from issuing the loads between them together. So a
//! check moves up to the start of its stretch of code, if its condition, and that of any short `if`
//! around it, can be worked out there without touching memory. That is sound because what a launch has
//! written is unspecified once it faults. The path for a failure tests the conditions again, in
//! order, to find the first that failed.
//!
//! A later condition may be poison where an earlier one fails, so they are joined by `select`.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use crate::Kernel;
use crate::graph::{Graph, Loop};
use crate::llvm::{Block, Builder, IntPredicate, Opcode, Value};
use crate::passes::faults::{self, fault_site};

/// The most instructions in an `if` that checks are moved out of. Every lane then pays for them.
const SHORT: usize = 64;

/// A branch whose one side is a fault and nothing else.
#[derive(Clone, Copy)]
struct Check {
    block: Block,
    condition: Value,
    /// The value of the condition that lets the lane go on.
    passes_if: bool,
    next: Block,
    site: Value,
}

impl Check {
    fn ending(block: Block) -> Option<Self> {
        let end = block.terminator();
        let condition = end.condition().filter(|_| end.is(Opcode::Br))?;
        let bare =
            |to: Block| fault_site(to).filter(|site| site.is_constant() && to.phis().is_empty());
        let [then, otherwise] = block.successors()[..] else { return None };
        let (passes_if, next, site) = match (bare(then), bare(otherwise)) {
            (None, Some(site)) => (true, then, site),
            (Some(site), None) => (false, otherwise, site),
            _ => return None,
        };
        Some(Self { block, condition, passes_if, next, site })
    }

    /// The check as `base + offset < len`, with an offset of 32 bits.
    fn as_bound(self) -> Option<(Value, u32, Value)> {
        let (index, len) = match (self.condition.int_predicate()?, self.passes_if) {
            (IntPredicate::Ult, true) | (IntPredicate::Uge, false) => (0, 1),
            (IntPredicate::Ugt, true) | (IntPredicate::Ule, false) => (1, 0),
            _ => return None,
        };
        let (index, len) = (self.condition.operand(index), self.condition.operand(len));
        let small = |value: Value| u32::try_from(value.as_u64()?).ok();
        let is_sum = index.is(Opcode::Add) || (index.is(Opcode::Or) && index.never_wraps());
        Some(match (small(index), is_sum.then(|| small(index.operand(1))).flatten()) {
            (Some(offset), _) => (Value::zero(index.ty()), offset, len),
            (_, Some(offset)) => (index.operand(0), offset, len),
            _ => (index, 0, len),
        })
    }
}

/// Code whose checks all move to the end of its first block.
#[derive(Default)]
struct Stretch {
    head: usize,
    checks: Vec<Check>,
    /// Its instructions that could run at the head, and those that could not.
    movable: HashSet<Value>,
    fixed: HashSet<Value>,
}

struct Flow {
    graph: Graph,
    dominators: Vec<usize>,
    post_dominators: Vec<Option<usize>>,
    loops: Vec<Loop>,
}

pub fn merge(kernel: &Kernel<'_>) {
    let graph = Graph::without(kernel.entry(), |block| fault_site(block).is_some());
    let (dominators, post_dominators) = (graph.dominators(), graph.post_dominators());
    let flow = Flow { dominators, post_dominators, loops: graph.loops(), graph };
    let (mut stretches, mut stretch_of) = (Vec::<Stretch>::new(), Vec::<usize>::new());
    for (at, &block) in flow.graph.blocks.iter().enumerate() {
        let mut before =
            flow.graph.predecessors[at].iter().map(|&from| stretch_of.get(from).copied());
        let shared =
            before.next().flatten().filter(|&first| before.all(|other| other == Some(first)));
        let joined = shared.filter(|&number| {
            flow.may_join(&stretches[number], at) && stretches[number].take(block)
        });
        stretch_of.push(joined.unwrap_or_else(|| {
            let checks = Check::ending(block).into_iter().collect();
            stretches.push(Stretch { head: at, checks, ..Stretch::default() });
            stretches.len() - 1
        }));
    }
    let lengths = kernel.buffer_lengths();
    for stretch in stretches.iter().filter(|stretch| stretch.checks.len() > 1) {
        flow.rewrite(stretch, &lengths);
    }
}

impl Stretch {
    /// Adds `block`, unless something in it has to stay ahead of the checks that follow.
    fn take(&mut self, block: Block) -> bool {
        for instruction in block.instructions() {
            // Other lanes may be waiting for this one to get here, or to fault first.
            let is_effect =
                instruction.called().is_some() && !is_hint(instruction) && !is_pure(instruction);
            if is_effect || instruction.ordering().is_some() {
                return false;
            }
            let is_free = is_pure(instruction)
                && !instruction.operands().iter().any(|o| self.fixed.contains(o));
            if is_free { &mut self.movable } else { &mut self.fixed }.insert(instruction);
        }
        let check = Check::ending(block).filter(|check| !self.fixed.contains(&check.condition));
        self.checks.extend(check);
        check.is_some() || block.successors().into_iter().all(|to| fault_site(to).is_none())
    }
}

impl Flow {
    /// Whether a lane that passes the dominator of `at` always gets to `at`.
    fn follows_dominator(&self, at: usize) -> bool {
        self.post_dominators[self.dominators[at]] == Some(at)
    }

    /// Whether it is known at the head of `stretch`, and cheaply, if a lane will get to `at`.
    fn may_join(&self, stretch: &Stretch, at: usize) -> bool {
        // What comes after a loop sees the values of its last round, not of every round.
        let is_left =
            |cycle: &Loop| cycle.body.contains(&stretch.head) && !cycle.body.contains(&at);
        if self.loops.iter().any(is_left) {
            return false;
        }
        let is_known = |&from: &usize| {
            let end = self.graph.blocks[from].terminator();
            self.graph.successors[from].len() == 1
                || (end.is(Opcode::Br)
                    && end.condition().is_some_and(|on| !stretch.fixed.contains(&on)))
        };
        self.follows_dominator(at)
            || (self.graph.predecessors[at].iter().all(is_known)
                && self.is_short(self.dominators[at]))
    }

    /// Whether there is little between the branch that ends `from` and the place where its arms meet,
    /// and more to come after that.
    fn is_short(&self, from: usize) -> bool {
        let (mut todo, mut seen, mut size) =
            (self.graph.successors[from].clone(), HashSet::new(), 0);
        while let Some(at) = todo.pop().filter(|_| size <= SHORT) {
            if Some(at) != self.post_dominators[from] && seen.insert(at) {
                size += self.graph.blocks[at].instructions().len();
                todo.extend(&self.graph.successors[at]);
            }
        }
        // If the kernel ends there, no later load would gain, and what the branch tells would be lost.
        let after = self.post_dominators[from].and_then(|at| self.graph.blocks.get(at));
        size <= SHORT && after.is_some_and(|after| !after.start().is(Opcode::Ret))
    }

    fn rewrite(&self, stretch: &Stretch, lengths: &[Value]) {
        let (head, checks) = (self.graph.blocks[stretch.head], &stretch.checks);
        let mut cold = Hoister::new(self, stretch, Builder::at_end(head.function().append_block()));
        let site =
            checks.iter().rev().skip(1).fold(checks[checks.len() - 1].site, |later, check| {
                let passes = cold.passes(check);
                cold.builder.select(passes, later, check.site)
            });
        faults::raise(&cold.builder, site);

        let mut hot = Hoister::new(self, stretch, Builder::before(head.terminator()));
        let (always, sometimes): (Vec<Check>, Vec<Check>) =
            checks.iter().partition(|check| hot.reaches(check.block).is_none());
        let needed =
            (0..always.len()).filter(|&at| !is_implied(&always, at, lengths)).map(|at| always[at]);
        let needed: HashSet<Block> = needed.chain(sometimes).map(|check| check.block).collect();
        let conditions: Vec<Value> =
            checks.iter().filter(|c| needed.contains(&c.block)).map(|c| hot.passes(c)).collect();
        let all =
            conditions.into_iter().reduce(|a, b| hot.builder.select(a, b, Value::bool(false)));
        for check in checks {
            check.block.terminator().erase();
            Builder::at_end(check.block).branch(check.next);
        }
        let test = head.split_before(head.terminator());
        test.terminator().erase();
        Builder::at_end(test).branch_if(all.expect("there are checks"), head, cold.builder.block());
    }
}

/// Works out, at one place, values from further on in a stretch.
struct Hoister<'a> {
    flow: &'a Flow,
    stretch: &'a Stretch,
    builder: Builder,
    copies: HashMap<Value, Value>,
    reached: HashMap<Block, Option<Value>>,
}

impl<'a> Hoister<'a> {
    fn new(flow: &'a Flow, stretch: &'a Stretch, builder: Builder) -> Self {
        Self { flow, stretch, builder, copies: HashMap::new(), reached: HashMap::new() }
    }

    fn holds(&mut self, condition: Value, wanted: bool) -> Value {
        let condition = copy(&self.builder, condition, &self.stretch.movable, &mut self.copies);
        if wanted { condition } else { self.builder.not(condition) }
    }

    /// Whether the lane passes `check` or never gets to it.
    fn passes(&mut self, check: &Check) -> Value {
        let passes = self.holds(check.condition, check.passes_if);
        self.reaches(check.block)
            .map_or(passes, |reaches| self.builder.select(reaches, passes, Value::bool(true)))
    }

    /// Whether the lane gets to `block` if no check fails, unless it always does.
    fn reaches(&mut self, block: Block) -> Option<Value> {
        let (flow, graph) = (self.flow, &self.flow.graph);
        let at = graph.number(block).filter(|&at| at != self.stretch.head)?;
        if let Some(&known) = self.reached.get(&block) {
            return known;
        }
        let reaches = if flow.follows_dominator(at) {
            self.reaches(graph.blocks[flow.dominators[at]])
        } else {
            Some(graph.predecessors[at].iter().fold(Value::bool(false), |otherwise, &from| {
                let mut taken = Value::bool(true);
                if let Some(on) = graph.blocks[from]
                    .terminator()
                    .condition()
                    .filter(|_| graph.successors[from].len() > 1)
                {
                    taken = self.holds(on, graph.successors[from][0] == at);
                }
                let before = self.reaches(graph.blocks[from]).unwrap_or(Value::bool(true));
                let taken = self.builder.select(before, taken, Value::bool(false));
                self.builder.select(taken, Value::bool(true), otherwise)
            }))
        };
        self.reached.insert(block, reaches);
        reaches
    }
}

fn is_hint(call: Value) -> bool {
    let hints = ["llvm.assume", "llvm.lifetime.", "llvm.experimental.noalias", "llvm.mem"];
    call.callee_name().is_some_and(|name| hints.iter().any(|hint| name.starts_with(hint)))
}

/// Whether `instruction` only computes, and is harmless whatever its operands are.
pub fn is_pure(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(UDiv | URem | SDiv | SRem) => instruction.operand(1).as_i64().is_some_and(|by| by > 0),
        Some(Call) => {
            instruction.callee().is_some_and(|callee| callee.has_attribute("speculatable"))
        }
        None | Some(Load | Store | Alloca | Phi | Fence | CmpXchg | AtomicRmw | Freeze) => false,
        Some(Ret | Br | Switch | Invoke | CallBr | Unreachable) => false,
        Some(_) => true,
    }
}

/// Whether the other checks of `run` imply the one at `position`. A buffer's length is far from
/// wrapping, so of the checks against it on one base, the lowest and the highest imply the rest.
fn is_implied(run: &[Check], position: usize, lengths: &[Value]) -> bool {
    let Some((base, offset, len)) = run[position].as_bound() else { return false };
    let peers = run.iter().enumerate().filter_map(|(at, check)| Some((at, check.as_bound()?)));
    let peers: Vec<_> = peers.filter(|(_, bound)| (bound.0, bound.2) == (base, len)).collect();
    let has =
        |side| peers.iter().any(|(at, bound)| (bound.1, *at).cmp(&(offset, position)) == side);
    lengths.contains(&len) && has(Ordering::Less) && has(Ordering::Greater)
}

/// `value`, worked out at the builder's place.
fn copy(
    builder: &Builder,
    value: Value,
    movable: &HashSet<Value>,
    copies: &mut HashMap<Value, Value>,
) -> Value {
    if !movable.contains(&value) {
        return value;
    }
    if let Some(&known) = copies.get(&value) {
        return known;
    }
    let operands: Vec<Value> =
        value.operands().into_iter().map(|o| copy(builder, o, movable, copies)).collect();
    let copied = builder.copy_here(value);
    operands
        .into_iter()
        .enumerate()
        .for_each(|(index, operand)| copied.set_operand(index, operand));
    copies.insert(value, copied);
    copied
}
