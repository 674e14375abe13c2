//! Merges neighbouring run-time checks, such as bounds and overflow checks, into one branch.
//!
//! A branch for each bounds check keeps a GPU from issuing the loads between them together. So the
//! kernel is divided into acyclic, single-entry regions, and each check is hoisted to the head of its
//! region if its condition, and that of any short `if` around it, can be speculated there.
//!
//! ```text
//!   br %i_ok, %a, %fault_0             %ok = select %i_ok, %j_ok, false
//! a:                                   br %ok, %a, %fault
//!   %x = load %p_i              =>   a:
//!   br %j_ok, %b, %fault_1             %x = load %p_i
//! b:                                   %y = load %p_j
//!   %y = load %p_j                   fault:
//!                                      fault(select %i_ok, 1, 0)
//! ```
//!
//! A *fault* is a panic on a device, and its *site* indexes the manifest's table of panic locations
//! (see `faults`). A lane faults exactly if it did before, and at the same site:
//!
//! - After its head a region has no loop, barrier or atomic, so the lane would reach each later
//!   check. A check under a branch is guarded by that branch's condition.
//! - The stores that the lane now skips do not matter, since what a launch has written is
//!   unspecified once it faults.
//! - The fault's block tests the conditions again, in order, to find the first that failed.
//! - A later condition may be poison where an earlier one fails, so they are joined by `select`.

use std::collections::{HashMap, HashSet};

use crate::Kernel;
use crate::graph::{DominatorTree, Graph, Loop, PostDominatorTree};
use crate::llvm::{Block, Builder, IntPredicate, Opcode, Value};
use crate::passes::bounds::BoundsCheck;
use crate::passes::faults::{self, Fault, fault_site};

/// The most instructions in an `if` that checks are hoisted out of. Lanes that skip the `if` then
/// compute those conditions too.
const MAX_SPECULATED: usize = 64;

/// A conditional branch that has a fault with a constant site on exactly one side.
#[derive(Clone, Copy)]
pub struct Check {
    pub block: Block,
    pub condition: Value,
    /// The value of the condition for which the lane does not fault.
    pub passes_if: bool,
}

impl Check {
    /// The check that terminates `block`, if one does.
    pub fn ending(block: Block) -> Option<Self> {
        let end = block.terminator();
        let condition = end.condition().filter(|_| end.is(Opcode::Br))?;
        let faults = |to: Block| {
            fault_site(to).is_some_and(Value::is_constant) && Fault::inputs(block, to).is_some()
        };
        let [then, otherwise] = block.successors()[..] else { return None };
        let passes_if = faults(otherwise);
        (faults(then) != passes_if).then_some(Self { block, condition, passes_if })
    }

    fn failure(self) -> Block {
        self.block.successors()[usize::from(self.passes_if)]
    }

    /// The values that its fault is computed from.
    pub fn inputs(self) -> Vec<Value> {
        Fault::inputs(self.block, self.failure()).expect("`ending` saw them")
    }

    /// Computes its fault with `builder`, at a place that has the inputs or their `copies`.
    pub fn fault(self, builder: &Builder, copies: &HashMap<Value, Value>) -> Fault {
        Fault::on_edge(self.block, self.failure(), builder, copies)
    }

    /// Where a lane that passes goes. It is read afresh, since the rewrite of an earlier region may
    /// have split the loop header that this check branches back to.
    fn next(self) -> Block {
        self.block.successors()[usize::from(!self.passes_if)]
    }

    /// Lets every lane pass.
    pub fn remove(self) {
        let next = self.next();
        self.failure().forget_edge(self.block);
        self.block.terminator().erase();
        Builder::at_end(self.block).branch(next);
    }

    /// `(base, offset, len)`, if the check passes exactly where `base + offset < len`.
    fn as_bound(self) -> Option<(Value, u32, Value)> {
        let check = BoundsCheck::of(self.condition)?;
        let (base, offset) = check.base_and_offset();
        (check.result_in_bounds == self.passes_if).then_some((base, offset, check.len))
    }
}

/// An acyclic region with one entry, its head. All its checks move to the end of the head.
#[derive(Default)]
struct Region {
    head: usize,
    checks: Vec<Check>,
    /// Whether the head has a fault that cannot be merged. No check may be hoisted above that.
    is_closed: bool,
    /// Its instructions that can be speculated at the head, and those that cannot.
    movable: HashSet<Value>,
    pinned: HashSet<Value>,
    /// Its blocks whose path conditions cannot be computed at the head. They have no checks.
    opaque: HashSet<usize>,
}

/// The kernel's control-flow graph without the blocks that fault, and the analyses of it.
struct ControlFlow {
    graph: Graph,
    dominators: DominatorTree,
    post_dominators: PostDominatorTree,
    loops: Vec<Loop>,
    /// For each block, whether every lane that runs its immediate dominator goes on to run it,
    /// without taking a back edge on the way.
    always_reached: Vec<bool>,
}

pub fn merge(kernel: &Kernel<'_>) {
    let flow =
        ControlFlow::new(Graph::without(kernel.entry(), |block| fault_site(block).is_some()));
    let (mut regions, mut region_of) = (Vec::<Region>::new(), Vec::<usize>::new());
    // In reverse postorder, a block joins the region that holds all its predecessors, or heads a new
    // one. A loop header always heads one, since its latch has no region yet.
    for (at, &block) in flow.graph.blocks.iter().enumerate() {
        let mut before =
            flow.graph.predecessors[at].iter().map(|&from| region_of.get(from).copied());
        let shared =
            before.next().flatten().filter(|&first| before.all(|other| other == Some(first)));
        let joined = shared.filter(|&number| {
            let region = &mut regions[number];
            let is_known = flow.is_path_known(region, at);
            region.opaque.extend((!is_known).then_some(at));
            flow.may_join(region, at)
                && (is_known || flow.is_unchecked_if(at))
                && region.try_add(block)
        });
        region_of.push(joined.unwrap_or_else(|| {
            let checks: Vec<Check> = Check::ending(block).into_iter().collect();
            let is_closed = checks.is_empty() && may_fault(block);
            regions.push(Region { head: at, checks, is_closed, ..Region::default() });
            regions.len() - 1
        }));
    }
    let lengths = kernel.buffer_lengths();
    for region in regions.iter().filter(|region| region.checks.len() > 1) {
        flow.rewrite(region, &lengths);
    }
}

impl Region {
    /// Adds `block`, unless it has a side effect or a fault that no check may be hoisted above.
    fn try_add(&mut self, block: Block) -> bool {
        for instruction in block.instructions() {
            if is_effect(instruction) {
                return false;
            }
            let is_movable = is_pure(instruction)
                && !instruction.operands().iter().any(|o| self.pinned.contains(o));
            if is_movable { &mut self.movable } else { &mut self.pinned }.insert(instruction);
        }
        let is_movable = |check: &Check| {
            check.inputs().iter().chain([&check.condition]).all(|it| !self.pinned.contains(it))
        };
        let check = Check::ending(block).filter(is_movable);
        self.checks.extend(check);
        check.is_some() || !may_fault(block)
    }
}

fn may_fault(block: Block) -> bool {
    block.successors().into_iter().any(|to| fault_site(to).is_some())
}

/// Whether every path from `from` reaches `to` by forward edges. Post-dominance says less: it
/// ignores paths that never end, and allows any number of iterations of a loop on the way.
pub fn always_reaches(graph: &Graph, from: usize, to: usize) -> bool {
    let (mut todo, mut seen) = (vec![from], HashSet::from([to]));
    while let Some(at) = todo.pop() {
        let successors = &graph.successors[at];
        if successors.is_empty() || successors.iter().any(|&next| next <= at || next > to) {
            return false;
        }
        todo.extend(successors.iter().filter(|&&next| seen.insert(next)));
    }
    true
}

impl ControlFlow {
    fn new(graph: Graph) -> Self {
        let dominators = DominatorTree::new(&graph);
        let post_dominators = PostDominatorTree::new(&graph);
        let is_always_reached = |at: usize| {
            let dominator = dominators.immediate_dominator(at);
            post_dominators.immediate_post_dominator(dominator) == Some(at)
                && always_reaches(&graph, dominator, at)
        };
        let always_reached = (0..graph.blocks.len()).map(is_always_reached).collect();
        Self { dominators, post_dominators, loops: graph.loops(), always_reached, graph }
    }

    fn may_join(&self, region: &Region, at: usize) -> bool {
        // A check that is hoisted from after a loop into it would run in every iteration.
        let is_left = |cycle: &Loop| cycle.body.contains(&region.head) && !cycle.body.contains(&at);
        !region.is_closed && !self.loops.iter().any(is_left)
    }

    /// Whether the path condition of block `at` can be computed cheaply at the head of `region`.
    fn is_path_known(&self, region: &Region, at: usize) -> bool {
        let dominator = self.dominators.immediate_dominator(at);
        if self.always_reached[at] {
            return !region.opaque.contains(&dominator);
        }
        let is_known = |from: &usize| {
            let end = self.graph.blocks[*from].terminator();
            let is_movable = |on| end.is(Opcode::Br) && !region.pinned.contains(&on);
            !region.opaque.contains(from)
                && (self.graph.successors[*from].len() == 1
                    || end.condition().is_some_and(is_movable))
        };
        self.graph.predecessors[at].iter().all(is_known) && self.is_short_if(dominator)
    }

    /// Whether block `at` is in an `if` with no check and no loop, such as the slow path of `exp`. The
    /// checks after it do not depend on its condition.
    fn is_unchecked_if(&self, at: usize) -> bool {
        let from = self.dominators.immediate_dominator(at);
        if self.always_reached[at] {
            return from != at && self.is_unchecked_if(from) && !may_fault(self.graph.blocks[at]);
        }
        let join = self.post_dominators.immediate_post_dominator(from);
        join.filter(|&join| join != at && join < self.graph.blocks.len()).is_some_and(|join| {
            always_reaches(&self.graph, from, join)
                && !self.graph.blocks[from + 1..join].iter().copied().any(may_fault)
        })
    }

    /// Whether few instructions lie between the branch that ends `from` and its join block, and the
    /// kernel does not return at that join.
    fn is_short_if(&self, from: usize) -> bool {
        let join = self.post_dominators.immediate_post_dominator(from);
        let (mut todo, mut seen, mut size) =
            (self.graph.successors[from].clone(), HashSet::new(), 0);
        while let Some(at) = todo.pop().filter(|_| size <= MAX_SPECULATED) {
            if Some(at) != join && seen.insert(at) {
                size += self.graph.blocks[at].instructions().len();
                todo.extend(&self.graph.successors[at]);
            }
        }
        // An `if` around the rest of the kernel has no later loads to overlap with, and inside it the
        // optimiser can rely on its condition.
        let after = join.and_then(|at| self.graph.blocks.get(at));
        size <= MAX_SPECULATED && after.is_some_and(|after| !after.start().is(Opcode::Ret))
    }

    /// Replaces the checks of `region` by one branch at its head. `lengths` are those of buffers.
    fn rewrite(&self, region: &Region, lengths: &[Value]) {
        let (head, checks) = (self.graph.blocks[region.head], &region.checks);
        let mut cold = Hoister::new(self, region, Builder::at_end(head.function().append_block()));
        let last = cold.fault(&checks[checks.len() - 1]);
        let fault = checks.iter().rev().skip(1).fold(last, |later, check| {
            let (passes, own) = (cold.passes(check), cold.fault(check));
            later.or(&cold.builder, passes, own)
        });
        faults::raise(&cold.builder, fault);

        let mut hot = Hoister::new(self, region, Builder::before(head.terminator()));
        let conditions = hot.conditions(lengths);
        let all =
            conditions.into_iter().reduce(|a, b| hot.builder.select(a, b, Value::bool(false)));
        checks.iter().copied().for_each(Check::remove);
        let test = head.split_before(head.terminator());
        test.terminator().erase();
        Builder::at_end(test).branch_if(all.expect("there are checks"), head, cold.builder.block());
    }
}

/// Rematerialises a region's conditions at one insertion point.
struct Hoister<'a> {
    flow: &'a ControlFlow,
    region: &'a Region,
    builder: Builder,
    copies: HashMap<Value, Value>,
    path_conditions: HashMap<Block, Option<Value>>,
}

impl<'a> Hoister<'a> {
    fn new(flow: &'a ControlFlow, region: &'a Region, builder: Builder) -> Self {
        Self { flow, region, builder, copies: HashMap::new(), path_conditions: HashMap::new() }
    }

    /// Conditions that all hold exactly if no check of the region fails. Each is free of poison if
    /// those before it hold.
    ///
    /// Unconditional checks `base + offset < len` that share a base and a buffer's length form a
    /// group. A length and an offset are both below half the range of a `usize`, so if the check with the
    /// lowest offset passes, no higher offset wraps. That check and the one with the highest offset then imply the
    /// rest. Those two are tested no later than the first check that they replace, since
    /// later conditions may be poison unless that one holds.
    fn conditions(&mut self, lengths: &[Value]) -> Vec<Value> {
        let checks = &self.region.checks;
        let bound = |check: &Check| {
            let is_unconditional = self.path_condition(check.block).is_none();
            check.as_bound().filter(|&(_, offset, len)| {
                let is_negative = Value::int(len.ty(), offset.into()).as_i64() < Some(0);
                is_unconditional && lengths.contains(&len) && !is_negative
            })
        };
        let bounds: Vec<_> = checks.iter().map(bound).collect();
        let mut extremes = HashMap::new();
        for (at, bound) in bounds.iter().enumerate() {
            let Some((base, offset, len)) = *bound else { continue };
            let [low, high] = extremes.entry((base, len)).or_insert([(offset, at); 2]);
            (*low, *high) = ((*low).min((offset, at)), (*high).max((offset, at)));
        }
        let (mut conditions, mut tested) = (Vec::new(), HashSet::new());
        for (at, check) in checks.iter().enumerate() {
            let group = bounds[at].map(|(base, _, len)| (base, len, extremes[&(base, len)]));
            match group.filter(|(_, _, ends)| ends.iter().all(|end| end.1 != at)) {
                Some((base, len, ends)) => {
                    for (offset, _) in ends.into_iter().filter(|end| tested.insert(end.1)) {
                        conditions.push(self.is_within(base, offset, len));
                    }
                }
                None if tested.insert(at) => conditions.push(self.passes(check)),
                None => {}
            }
        }
        conditions
    }

    /// `base + offset < len`, without the original's `nuw`, which may hold only after other checks.
    fn is_within(&mut self, base: Value, offset: u32, len: Value) -> Value {
        let base = self.copy(base);
        let index = self.builder.binary_with(Opcode::Add, base, offset.into());
        self.builder.compare(IntPredicate::Ult, index, len)
    }

    /// `value`, recomputed at the insertion point.
    fn copy(&mut self, value: Value) -> Value {
        if !self.region.movable.contains(&value) {
            return value;
        }
        if let Some(&known) = self.copies.get(&value) {
            return known;
        }
        let operands: Vec<Value> = value.operands().into_iter().map(|o| self.copy(o)).collect();
        let copy = self.builder.copy_here(value);
        copy.drop_undefined_behaviour();
        for (index, operand) in operands.into_iter().enumerate() {
            copy.set_operand(index, operand);
        }
        self.copies.insert(value, copy);
        copy
    }

    fn fault(&mut self, check: &Check) -> Fault {
        check.inputs().into_iter().for_each(|input| _ = self.copy(input));
        check.fault(&self.builder, &self.copies)
    }

    fn holds(&mut self, condition: Value, wanted: bool) -> Value {
        let condition = self.copy(condition);
        if wanted { condition } else { self.builder.not(condition) }
    }

    /// Whether the lane passes `check` or never gets to it.
    fn passes(&mut self, check: &Check) -> Value {
        let passes = self.holds(check.condition, check.passes_if);
        self.path_condition(check.block)
            .map_or(passes, |reaches| self.builder.select(reaches, passes, Value::bool(true)))
    }

    /// The condition under which a lane gets from the head to `block`, given that no check fails.
    /// `None` if it always does.
    fn path_condition(&mut self, block: Block) -> Option<Value> {
        let (flow, graph) = (self.flow, &self.flow.graph);
        let at = graph.number(block).filter(|&at| at != self.region.head)?;
        if let Some(&known) = self.path_conditions.get(&block) {
            return known;
        }
        let reaches = if flow.always_reached[at] {
            self.path_condition(graph.blocks[flow.dominators.immediate_dominator(at)])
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
                let before = self.path_condition(graph.blocks[from]).unwrap_or(Value::bool(true));
                let taken = self.builder.select(before, taken, Value::bool(false));
                self.builder.select(taken, Value::bool(true), otherwise)
            }))
        };
        self.path_conditions.insert(block, reaches);
        reaches
    }
}

/// Whether other lanes may be waiting for this one to get to `instruction`, or to fault first.
pub fn is_effect(instruction: Value) -> bool {
    let is_call = instruction.called().is_some();
    (is_call && !is_transparent(instruction) && !is_arithmetic(instruction))
        || instruction.ordering().is_some()
}

/// Whether `instruction` only computes a value, though perhaps one that must not be speculated.
pub fn is_arithmetic(instruction: Value) -> bool {
    is_pure(instruction) || instruction.callee().is_some_and(|it| it.is_arithmetic())
}

/// Whether `call` is a hint or a plain copy or fill of memory, on which no other lane can wait.
fn is_transparent(call: Value) -> bool {
    let hints = ["llvm.assume", "llvm.lifetime.", "llvm.experimental.noalias", "llvm.mem"];
    call.callee_name().is_some_and(|name| hints.iter().any(|hint| name.starts_with(hint)))
}

/// Whether `instruction` is safe to speculate and to duplicate: it has no side effect, reads no
/// memory, and has defined behaviour for any operands.
pub fn is_pure(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(UDiv | URem | SDiv | SRem) => instruction.operand(1).as_i64().is_some_and(|by| by > 0),
        Some(Call) => {
            // `maths::forbid_speculation` takes the attribute from this, for its cost alone.
            let is_root = instruction.callee_name().is_some_and(|it| it.starts_with("llvm.sqrt."));
            is_root || instruction.callee().is_some_and(|it| it.has_attribute("speculatable"))
        }
        None | Some(Load | Store | Alloca | Phi | Fence | CmpXchg | AtomicRmw | Freeze) => false,
        Some(Ret | Br | Switch | Invoke | CallBr | Unreachable) => false,
        Some(_) => true,
    }
}
