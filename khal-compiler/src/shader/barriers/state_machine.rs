//! Rebuilds a kernel as a state machine in a loop that has one barrier.
//!
//! A lane's state is the place where it resumes. In each iteration, or *round*, it runs from there
//! to its next barrier, saves that place, and goes to the common barrier. A lane that has returned
//! or faulted keeps executing that barrier and nothing else.
//!
//! ```text
//! a; barrier; b; barrier; c    =>    loop {
//!                                        match state { 0 => { a; state = 1 } 1 => { b; state = 2 }
//!                                                      2 => { c; state = FINISHED } _ => {} }
//!                                        barrier
//!                                        if last_round <= round++ { break }
//!                                    }
//! ```
//!
//! `last_round` is in workgroup memory. The first lane to fault, or the last to return, lowers it
//! to the current round. A lane that is already in the next round can only write a later round than
//! the one that the others are testing, so all lanes leave the loop together.
//!
//! The common barrier has the widest scope and all the semantics of those that it replaces, and a
//! lane passes it once for each of them, so it orders at least as much.
//!
//! Subgroup barriers can be among them. Each takes one round, so the lanes of a subgroup stay in step. Subgroups
//! can pass different numbers of them, so a lane stays at a workgroup barrier until a round has ended with no
//! lane at a subgroup barrier. All that have not returned are then at the workgroup barrier.

use super::calls::{barrier, memory_order, subgroup_order};
use super::variables::{LaneVariable, WorkgroupVariable};
use crate::Kernel;
use crate::llvm::{AtomicOperation, Builder, IntPredicate, Opcode, Type, Value};
use crate::passes::faults::{Fault, report};
use crate::shader::exit;
use crate::shader::intrinsic::{Intrinsic, MemoryOrder};

const FINISHED: u32 = u32::MAX;

pub fn rebuild(kernel: &Kernel<'_>, barriers: &[Value]) {
    let (function, ends) = (kernel.entry(), exit::blocks(kernel));
    let start = function.entry();
    let is_local = |at: &Value| at.is(Opcode::Alloca);
    let locals: Vec<Value> = start.instructions().into_iter().filter(is_local).collect();
    let prologue = start.split_before(start.start());
    locals.into_iter().for_each(|local| Builder::before(prologue.terminator()).move_here(local));
    let (state, round) = (LaneVariable::new(kernel), LaneVariable::new(kernel));
    let (last_round, returned) =
        (WorkgroupVariable::new(kernel, "last_round"), WorkgroupVariable::new(kernel, "returned"));
    let [dispatch, latch, faults, returns, set_last_round, leave] =
        [(); 6].map(|()| function.append_block());

    prologue.terminator().erase();
    let b = Builder::at_end(prologue);
    last_round.set(&b, Value::u32(u32::MAX));
    returned.set(&b, Value::u32(0));
    let of_subgroups = barriers.iter().filter(|call| subgroup_order(**call).is_some()).count();
    let stragglers =
        (1..barriers.len()).contains(&of_subgroups).then(|| Stragglers::new(kernel, &b));
    // If the first state were a constant, jump threading would enter the loop past its header.
    state.set(&b, Intrinsic::OpaqueZero.call(&b, &[]));
    barrier(&b, MemoryOrder::WORKGROUP_MEMORY);
    b.branch(dispatch);

    let orders = barriers.iter().filter_map(|&call| memory_order(call).or(subgroup_order(call)));
    let order = orders.fold(MemoryOrder::WORKGROUP_MEMORY, |all, next| MemoryOrder {
        scope: if next.scope.exceeds_workgroup() { next.scope } else { all.scope },
        semantics: all.semantics | next.semantics,
    });
    let mut resume_at = vec![start];
    let mut waits = vec![false];
    for &call in barriers {
        let (block, is_of_subgroup) = (call.block(), subgroup_order(call).is_some());
        resume_at.push(block.successors()[0]);
        waits.push(!is_of_subgroup);
        block.instructions().into_iter().for_each(Value::erase);
        b.go_to(block);
        if let Some(stragglers) = stragglers.as_ref().filter(|_| is_of_subgroup) {
            stragglers.add(&b, round.get(&b));
        }
        state.set(&b, Value::u32(resume_at.len() as u32 - 1));
        b.branch(latch);
    }
    b.go_to(dispatch);
    let current = state.get(&b);
    let all_arrived = stragglers.map(|stragglers| stragglers.were_absent(&b, round.get(&b)));
    for ((number, block), waits) in (0..).zip(resume_at).zip(waits) {
        let otherwise = b.block().new_after();
        let mut resumes = b.compare_with(IntPredicate::Eq, current, number);
        if let Some(all_arrived) = all_arrived.filter(|_| waits) {
            resumes = b.binary(Opcode::And, resumes, all_arrived);
        }
        b.branch_if(resumes, block, otherwise);
        b.go_to(otherwise);
    }
    b.branch(latch);

    let mut raised = Vec::new();
    for block in ends {
        let fault = exit::remove(block);
        b.go_to(block);
        state.set(&b, Value::u32(FINISHED));
        raised.extend(fault.map(|fault| (fault, block)));
        b.branch(if fault.is_some() { faults } else { returns });
    }
    b.go_to(faults);
    if !raised.is_empty() {
        report(kernel, &b, Fault::join(&b, &raised));
    }
    b.branch(set_last_round);
    b.go_to(returns);
    let before = returned.update(&b, AtomicOperation::Add, Value::u32(1));
    let is_last = b.compare_with(IntPredicate::Eq, before, (kernel.workgroup_lanes() - 1).into());
    b.branch_if(is_last, set_last_round, latch);
    b.go_to(set_last_round);
    last_round.update(&b, AtomicOperation::UMin, round.get(&b));
    b.branch(latch);

    b.go_to(latch);
    barrier(&b, order);
    let ended = round.get(&b);
    // The count saturates below `u32::MAX`, which in `last_round` means that none is set.
    let next = b.binary_with(Opcode::Add, ended, 1);
    round.set(&b, b.intrinsic("llvm.umin", &[Type::int(32)], &[next, Value::u32(u32::MAX - 1)]));
    b.branch_if(b.compare(IntPredicate::Ule, last_round.get(&b), ended), leave, dispatch);
    b.go_to(leave);
    b.ret(None);
}

/// One more than the last even round that a lane ended at a subgroup barrier, and the same for odd rounds.
/// There are two, since some lanes read a round's while others are ending the next round.
struct Stragglers([WorkgroupVariable; 2]);

impl Stragglers {
    fn new(kernel: &Kernel<'_>, b: &Builder) -> Self {
        let variables =
            ["even_stragglers", "odd_stragglers"].map(|it| WorkgroupVariable::new(kernel, it));
        variables.iter().for_each(|variable| variable.set(b, Value::u32(0)));
        Self(variables)
    }

    fn add(&self, b: &Builder, round: Value) {
        let (next, parity) =
            (b.binary_with(Opcode::Add, round, 1), b.binary_with(Opcode::And, round, 1));
        for (variable, own) in self.0.iter().zip(0..) {
            let value =
                b.select(b.compare_with(IntPredicate::Eq, parity, own), next, Value::u32(0));
            variable.update(b, AtomicOperation::UMax, value);
        }
    }

    /// Whether the round before `round` had none.
    fn were_absent(&self, b: &Builder, round: Value) -> Value {
        let [even, odd] = self.0.each_ref().map(|it| b.compare(IntPredicate::Ne, it.get(b), round));
        b.binary(Opcode::And, even, odd)
    }
}
