//! Narrows the memory semantics of workgroup barriers, and removes those that order nothing.
//!
//! ```llvm
//! store ptr addrspace(3) ...               store ptr addrspace(3) ...
//! call @barrier(all memory)        =>      call @barrier(workgroup memory)
//! load ptr addrspace(3) ...                load ptr addrspace(3) ...
//! call @barrier(workgroup memory)          ret void
//! ```
//!
//! A barrier orders the accesses that can reach it against those that it can reach. If either set
//! has no access to a writable buffer, it orders nothing in buffers. If only workgroup memory is
//! left, and no access to that, no atomic and no other barrier can follow, no lane can observe it.
//! A subgroup operation that follows can: it would run without the lanes that wait at another copy.

use std::collections::HashSet;

use khal_core::Semantics;

use super::calls::{self, barrier, memory_order};
use crate::convergence::source_of;
use crate::graph::Graph;
use crate::llvm::{Builder, Opcode, Type, Value};
use crate::shader::intrinsic::{Intrinsic, MemoryOrder};
use crate::shader::points_to::{Pointee, PointsTo};
use crate::{Kernel, WORKGROUP_SPACE};

pub fn weaken(kernel: &Kernel<'_>) {
    let (graph, points_to) = (Graph::new(kernel.entry()), PointsTo::new(kernel));
    let accessed = |at: Value| -> Vec<Pointee> {
        let accesses = at.is(Opcode::Load) || at.is(Opcode::Store) || at.ordering().is_some();
        let operands = if accesses || at.called().is_some() { at.operands() } else { Vec::new() };
        let pointers = operands.into_iter().filter(|operand| operand.ty().is_pointer());
        pointers.flat_map(|pointer| points_to.of(pointer)).collect()
    };
    let touches_buffer = |at: Value| accessed(at).contains(&Pointee::Buffer);
    let communicates = |at: Value| {
        let is_shared = |pointee: &Pointee| {
            matches!(*pointee, Pointee::Object(number)
                if points_to.objects[number].ty() == Type::pointer(WORKGROUP_SPACE))
        };
        at.ordering().is_some()
            || Intrinsic::of(at).is_some_and(involves_other_lanes)
            || accessed(at).iter().any(is_shared)
    };
    let after_buffer = Reachable::of(&graph, Direction::Forwards, touches_buffer);
    let before_buffer = Reachable::of(&graph, Direction::Backwards, touches_buffer);
    let before_communication = Reachable::of(&graph, Direction::Backwards, communicates);

    // Lanes may synchronise at two copies of one barrier in the source, with the writes before one
    // and the reads after the other. So all copies are treated alike.
    let barriers = calls::all(kernel);
    let sources = |side: &Reachable| -> HashSet<String> {
        barriers.iter().filter(|call| side.has(**call)).map(|call| source_of(*call)).collect()
    };
    let (after_buffer, before_buffer) = (sources(&after_buffer), sources(&before_buffer));

    for call in barriers {
        // One with no semantics relies on the fences beside it.
        let Some(order) = memory_order(call).filter(|order| order.semantics != Semantics::NONE)
        else {
            continue;
        };
        let orders_buffers =
            [&after_buffer, &before_buffer].iter().all(|it| it.contains(&source_of(call)));
        if order != MemoryOrder::WORKGROUP_MEMORY && orders_buffers {
            continue;
        }
        if before_communication.has(call) {
            barrier(&Builder::before(call), MemoryOrder::WORKGROUP_MEMORY);
        }
        call.erase();
    }
}

fn involves_other_lanes(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    match intrinsic {
        WorkgroupBarrier(_) | SubgroupBarrier(_) | Fence(_) | Subgroup(_) | SubgroupFold(..)
        | MatrixProduct(_) => true,
        BuiltIn(_) | Estimate(_) | MultiplyAdd | UnpackHalf | PackHalf | Dot(_) | Has(_)
        | OpaqueZero | MustHide(_) | PrivateArray | Exit => false,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forwards,
    Backwards,
}

/// The instructions that can run after any of a set, or before if the direction is backwards.
struct Reachable(HashSet<Value>);

impl Reachable {
    fn of(graph: &Graph, direction: Direction, is_start: impl Fn(Value) -> bool) -> Self {
        let edges =
            if direction == Direction::Forwards { &graph.successors } else { &graph.predecessors };
        let (mut found, mut todo) = (HashSet::new(), Vec::<usize>::new());
        for (at, block) in graph.blocks.iter().enumerate() {
            let mut instructions = block.instructions();
            if direction == Direction::Backwards {
                instructions.reverse();
            }
            if let Some(first) = instructions.iter().position(|&at| is_start(at)) {
                found.extend(&instructions[first + 1..]);
                todo.extend(&edges[at]);
            }
        }
        let mut seen = HashSet::new();
        while let Some(at) = todo.pop() {
            if seen.insert(at) {
                found.extend(graph.blocks[at].instructions());
                todo.extend(&edges[at]);
            }
        }
        Self(found)
    }

    fn has(&self, instruction: Value) -> bool {
        self.0.contains(&instruction)
    }
}
