//! Routes a faulted lane through the barriers that the others will reach.
//!
//! The barrier skeleton is the backward slice of the barriers: the branches that they are control
//! dependent on, and all that those depend on. A lane that faults records that, runs the skeleton
//! alone, and skips every other instruction.
//!
//! ```llvm
//!   br i1 %ok, label %next, label %fault         br i1 %ok, label %next, label %report
//! fault:                                       report:  ; records the fault, sets %faulted
//!   call @khal.fault(i32 7)               =>     br label %sync
//! sync:                                        sync:
//!   call @barrier()                              call @barrier()
//!   store ...                                    br i1 %faulted, label %leave, label %store
//! ```
//!
//! It applies only if the slice is uniform across the workgroup, and reads no memory but fixed
//! places in workgroup memory. Such a place may lack a store that the lane skipped, but without a
//! data race every lane reads the same value there. So all lanes take the same path through the
//! barriers. The failed check may have been a loop's only bound, so each loop of the skeleton also
//! gets a periodic [`vote`], on which the whole workgroup returns if any lane has faulted.
//!
//! The slice may also read an input, such as a loop's bound, where no lane can yet have faulted alone.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::calls::barrier;
use super::variables::{LaneVariable, WorkgroupVariable};
use crate::convergence::reached_from;
use crate::graph::Graph;
use crate::llvm::{
    AtomicOperation, Block, Builder, Global, IntPredicate, Module, Opcode, Type, Value,
};
use crate::passes::faults::{Fault, report};
use crate::shader::exit;
use crate::shader::intrinsic::{BuiltIn, Intrinsic, MemoryOrder};
use crate::shader::points_to::{Pointee, PointsTo};
use crate::{Kernel, WORKGROUP_SPACE, fault_site, is_pure};

/// Iterations of a loop between two votes on whether to leave it.
const VOTE_PERIOD: u128 = 1024;

pub struct Skeleton<'a> {
    module: &'a Module,
    /// The control flow without its faults.
    graph: Graph,
    post_dominators: Vec<usize>,
    /// For each block, the branches that it is control dependent on.
    controllers: Vec<Vec<usize>>,
    slice: Slice,
    /// The divergent checks that a barrier can follow: the block of each, and that of its fault.
    checks: Vec<(usize, Block)>,
    /// The loads of inputs that the slice may have.
    inputs: HashSet<Value>,
}

/// The instructions of the skeleton, and the blocks that hold them.
#[derive(Clone, Default)]
struct Slice {
    blocks: BTreeSet<usize>,
    instructions: HashSet<Value>,
}

impl<'a> Skeleton<'a> {
    /// The skeleton of `barriers`, unless it is divergent.
    pub fn find(kernel: &'a Kernel<'_>, barriers: &[Value]) -> Option<Self> {
        Self::with(kernel, barriers, HashSet::new()).or_else(|| {
            let points_to = PointsTo::new(kernel);
            let reads_input = |at: &Value| {
                at.is(Opcode::Load)
                    && at.ordering().is_none()
                    && points_to.of(at.operand(0)) == BTreeSet::from([Pointee::Input])
            };
            let inputs = kernel.entry().instructions().into_iter().filter(reads_input);
            let this = Self::with(kernel, barriers, inputs.collect())?;
            // A lane that has faulted may have skipped the load's own check.
            let after = Vec::from_iter(this.checks.iter().map(|&(at, _)| this.graph.blocks[at]));
            let is_read = |at| this.inputs.contains(&at) && this.slice.instructions.contains(&at);
            let mut reached = reached_from(&after, is_read).into_iter();
            (!reached.any(is_read)).then_some(this)
        })
    }

    fn with(kernel: &'a Kernel<'_>, barriers: &[Value], inputs: HashSet<Value>) -> Option<Self> {
        let graph = Graph::without(kernel.entry(), |block| fault_site(block).is_some());
        let post_dominators: Vec<usize> =
            graph.post_dominators().into_iter().collect::<Option<_>>()?;
        let controllers = graph.controllers(&post_dominators);
        let mut this = Self {
            module: &kernel.module,
            graph,
            post_dominators,
            controllers,
            slice: Slice::default(),
            checks: Vec::new(),
            inputs,
        };
        this.slice = this.extended_by(barriers.to_vec(), barriers)?;

        let mut before_barrier: BTreeSet<usize> = BTreeSet::new();
        let mut todo: Vec<usize> =
            barriers.iter().filter_map(|call| this.graph.number(call.block())).collect();
        while let Some(at) = todo.pop() {
            todo.extend(
                this.graph.predecessors[at].iter().filter(|&&from| before_barrier.insert(from)),
            );
        }
        for at in before_barrier {
            let block = this.graph.blocks[at];
            let Some(fault) = block.successors().into_iter().find(|to| fault_site(*to).is_some())
            else {
                continue;
            };
            // A check that all lanes fail together can stay an exit.
            match this.extended_by(vec![block.terminator()], barriers) {
                Some(slice) => this.slice = slice,
                None if fault.predecessors().len() == 1 => this.checks.push((at, fault)),
                None => return None,
            }
        }
        // Lanes vote on leaving a loop at its header, so that is in the skeleton if any of the loop
        // is.
        for cycle in this.graph.loops().iter().rev() {
            if !cycle.body.is_disjoint(&this.slice.blocks) {
                let controllers = this.controllers[cycle.header].iter();
                let branches = controllers.map(|&by| this.graph.blocks[by].terminator());
                this.slice = this.extended_by(branches.collect(), barriers)?;
                this.slice.blocks.insert(cycle.header);
            }
        }
        Some(this)
    }

    /// The skeleton with `todo` and all that it depends on, unless some of that is divergent.
    fn extended_by(&self, mut todo: Vec<Value>, barriers: &[Value]) -> Option<Slice> {
        let mut slice = self.slice.clone();
        while let Some(value) = todo.pop() {
            if !value.is_instruction() || !slice.instructions.insert(value) {
                continue;
            }
            if !barriers.contains(&value)
                && !is_uniform(value)
                && !self.inputs.contains(&value)
                && !reads_broadcast(self.module, value)
            {
                return None;
            }
            todo.extend(value.operands());
            if value.is(Opcode::Phi) {
                todo.extend(value.incoming().into_iter().map(|(_, from)| from.terminator()));
            }
            let at = self.graph.number(value.block())?;
            if slice.blocks.insert(at) {
                todo.extend(
                    self.controllers[at].iter().map(|&by| self.graph.blocks[by].terminator()),
                );
            }
        }
        Some(slice)
    }

    /// The first block of the skeleton that every path from `at` goes through.
    fn next_in_skeleton(&self, at: usize) -> usize {
        let next = self.post_dominators[at];
        if next == self.graph.exit() || self.slice.blocks.contains(&next) {
            next
        } else {
            self.next_in_skeleton(next)
        }
    }

    pub fn route_faulted_lanes(&self, kernel: &Kernel<'_>) {
        if self.checks.is_empty() {
            return;
        }
        let loops = self.graph.loops();
        let headers = loops.iter().filter(|cycle| self.slice.blocks.contains(&cycle.header));
        let headers: Vec<usize> = headers.map(|cycle| cycle.header).collect();
        let parts: BTreeMap<usize, _> =
            self.slice.blocks.iter().map(|&at| (at, self.split(at))).collect();
        let faulted = LaneVariable::new(kernel);
        let b = Builder::at_end(kernel.entry().append_block());
        let leave = b.block();
        b.ret(None);
        // A new edge gives its target's phis `undef`. None of those is in the slice: the predecessors
        // of a phi in the slice are in the skeleton too, so no new edge leads to it.
        let edge_to = |at: usize, from: Block| {
            let head = parts.get(&at).map_or(leave, |(head, _)| *head);
            head.phis()
                .into_iter()
                .for_each(|phi| phi.add_incoming(Value::undefined(phi.ty()), from));
            head
        };

        for (&at, &(head, body)) in &parts {
            let Some(body) = body else { continue };
            let block = self.graph.blocks[at];
            let skip = if body == block { edge_to(self.next_in_skeleton(at), head) } else { block };
            head.terminator().erase();
            b.go_to(head);
            b.branch_if(b.compare_with(IntPredicate::Ne, faulted.get(&b), 0), skip, body);
        }

        let mut reports: BTreeMap<usize, Vec<(Fault, Block)>> = BTreeMap::new();
        for &(at, block) in &self.checks {
            let fault = exit::remove(block).expect("`find` saw it");
            reports.entry(self.next_in_skeleton(at)).or_default().push((fault, block));
        }
        // The fault is recorded at once, before another lane can fault on data that this one did not
        // write.
        for (next, raised) in reports {
            b.go_to(kernel.entry().append_block());
            raised.iter().for_each(|(_, block)| _ = Builder::at_end(*block).branch(b.block()));
            report(kernel, &b, Fault::join(&b, &raised));
            faulted.set(&b, Value::u32(1));
            b.branch(edge_to(next, b.block()));
        }

        if !headers.is_empty() {
            let (iterations, votes) =
                (LaneVariable::new(kernel), WorkgroupVariable::new(kernel, "any_faulted"));
            headers.iter().for_each(|at| vote(parts[at].0, leave, &faulted, &iterations, &votes));
        }
    }

    /// Cuts a block into a head with what belongs to the skeleton, and a body with the rest, if
    /// any. A terminator of the skeleton stays in a third part.
    fn split(&self, at: usize) -> (Block, Option<Block>) {
        let block = self.graph.blocks[at];
        let end = block.terminator();
        let stays = |at: &Value| {
            at.is(Opcode::Phi) || at.is(Opcode::Alloca) || self.slice.instructions.contains(at)
        };
        let (slice, body): (Vec<Value>, Vec<Value>) =
            block.instructions().into_iter().partition(stays);
        let Some(&first) = body.first() else { return (block, None) };
        let movable = slice.iter().filter(|at| !at.is(Opcode::Phi) && **at != end);
        movable.for_each(|&at| Builder::before(first).move_here(at));
        let head = block.split_before(first);
        (head, Some(if slice.contains(&end) { block.split_before(end) } else { block }))
    }
}

/// Whether all the lanes of a workgroup get one result from `instruction`, given the same operands.
fn is_uniform(instruction: Value) -> bool {
    use Opcode::*;
    let Some(intrinsic) = Intrinsic::of(instruction) else {
        return is_pure(instruction)
            || matches!(instruction.opcode(), Some(Br | Phi | Freeze | UDiv | URem | SDiv | SRem));
    };
    match intrinsic {
        Intrinsic::BuiltIn(built_in) => match built_in {
            BuiltIn::LocalIndex | BuiltIn::SubgroupLane => false,
            BuiltIn::SubgroupSize
            | BuiltIn::WorkgroupId(_)
            | BuiltIn::WorkgroupCount(_)
            | BuiltIn::WorkgroupsDispatched => true,
        },
        Intrinsic::Estimate(_)
        | Intrinsic::MultiplyAdd
        | Intrinsic::UnpackHalf
        | Intrinsic::PackHalf
        | Intrinsic::Dot(_)
        | Intrinsic::Has(_)
        | Intrinsic::OpaqueZero
        | Intrinsic::MustHide(_) => true,
        Intrinsic::WorkgroupBarrier(_)
        | Intrinsic::SubgroupBarrier(_)
        | Intrinsic::Fence(_)
        | Intrinsic::Subgroup(_)
        | Intrinsic::SubgroupFold(..)
        | Intrinsic::MatrixProduct(_)
        | Intrinsic::PrivateArray
        | Intrinsic::Exit => false,
    }
}

/// Whether `load` reads a fixed place in workgroup memory, and could do so at the start of its
/// block. That is safe in a faulted lane, and without a race all lanes read the same.
fn reads_broadcast(module: &Module, load: Value) -> bool {
    if !load.is(Opcode::Load) || load.ordering().is_some() {
        return false;
    }
    let mut before = load.block().instructions().into_iter().take_while(|at| *at != load);
    let is_shared = |(variable, _): (Global, i64)| {
        variable.ty() == Type::pointer(WORKGROUP_SPACE) && !variable.is_declaration()
    };
    module.constant_address(load.operand(0)).is_some_and(is_shared)
        && before.all(|at| is_uniform(at) || at.is(Opcode::Load))
}

/// Adds a vote to every [`VOTE_PERIOD`]th iteration of a loop, on which the whole workgroup returns
/// if a lane has faulted. Without it, a loop that only a failing bounds check would have
/// ended could run for 2^64 iterations.
fn vote(
    header: Block,
    leave: Block,
    faulted: &LaneVariable,
    iterations: &LaneVariable,
    votes: &WorkgroupVariable,
) {
    let head = header.split_before(header.start());
    let ballot = head.new_after();
    head.terminator().erase();
    let b = Builder::at_end(head);
    let count = b.binary_with(Opcode::Add, iterations.get(&b), 1);
    iterations.set(&b, count);
    let phase = b.binary_with(Opcode::And, count, VOTE_PERIOD - 1);
    b.branch_if(b.compare_with(IntPredicate::Eq, phase, 0), ballot, header);
    b.go_to(ballot);
    barrier(&b, MemoryOrder::WORKGROUP_MEMORY);
    votes.set(&b, Value::u32(0));
    barrier(&b, MemoryOrder::WORKGROUP_MEMORY);
    votes.update(&b, AtomicOperation::Or, faulted.get(&b));
    barrier(&b, MemoryOrder::WORKGROUP_MEMORY);
    b.branch_if(
        b.compare(IntPredicate::Ne, votes.get(&b), Value::zero(Type::int(32))),
        leave,
        header,
    );
}
