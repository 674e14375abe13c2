//! Ends waits once the launch has faulted.
//!
//! A loop that waits for another lane would wait for ever if that lane panicked. So a loop that
//! meets other lanes, and does not plainly count to its end, looks at the status block now and then.

use std::collections::HashSet;

use crate::Kernel;
use crate::graph::{Graph, Loop};
use crate::llvm::{Builder, IntPredicate, Opcode, Type, Value};
use crate::passes::faults::{self, HAS_FAULTED, fault_site};

/// Rounds between two looks.
const PERIOD: u128 = 256;

pub fn insert(kernel: &Kernel<'_>) {
    let graph = Graph::without(kernel.entry(), |block| fault_site(block).is_some());
    let waiting: Vec<Loop> =
        graph.loops().into_iter().filter(|cycle| may_wait(&graph, cycle)).collect();
    // The count is kept in memory, which spares this pass the phis, until SROA makes them.
    let builder = Builder::before(kernel.entry().entry().start());
    for cycle in waiting {
        let counter = builder.alloca(Type::int(32));
        builder.store(Value::u32(0), counter, 4);
        let rest = graph.blocks[cycle.header];
        let head = rest.split_before(rest.start());
        let (look, leave) = (head.new_after(), kernel.entry().append_block());
        head.terminator().erase();
        let builder = Builder::at_end(head);
        let count = builder.binary_with(Opcode::Add, builder.load(Type::int(32), counter, 4), 1);
        builder.store(count, counter, 4);
        let phase = builder.binary_with(Opcode::And, count, PERIOD - 1);
        builder.branch_if(builder.compare_with(IntPredicate::Eq, phase, 0), look, rest);
        builder.go_to(look);
        builder.branch_if(builder.call(faults::helper(kernel, HAS_FAULTED), &[]), leave, rest);
        builder.go_to(leave);
        // The launch has its record already, so this one is never written.
        faults::raise(&builder, Value::u32(u32::MAX));
    }
}

fn may_wait(graph: &Graph, cycle: &Loop) -> bool {
    let meets = |at: &Value| {
        let is_sync = at.callee().is_some_and(|callee| callee.has_attribute("convergent"));
        is_sync || (at.ordering().is_some() && !at.users().is_empty())
    };
    let leaves = |at: &&usize| graph.successors[**at].iter().any(|to| !cycle.body.contains(to));
    let mut exits = cycle.body.iter().filter(leaves).peekable();
    let mut seen = HashSet::new();
    let is_counted = exits.peek().is_some()
        && exits
            .filter_map(|&at| graph.blocks[at].terminator().condition())
            .all(|c| counts(graph, cycle, c, &mut seen));
    !is_counted && cycle.body.iter().any(|&at| graph.blocks[at].instructions().iter().any(meets))
}

/// Whether `value` changes from round to round by arithmetic alone.
fn counts(graph: &Graph, cycle: &Loop, value: Value, seen: &mut HashSet<Value>) -> bool {
    let block = value.is_instruction().then(|| graph.number(value.block())).flatten();
    let Some(block) = block.filter(|block| cycle.body.contains(block) && seen.insert(value)) else {
        return true;
    };
    let is_arithmetic = match value.opcode() {
        Some(Opcode::Phi) => block == cycle.header && value.incoming().len() == 2,
        Some(Opcode::Freeze) => true,
        _ => super::checks::is_pure(value),
    };
    is_arithmetic && value.operands().into_iter().all(|operand| counts(graph, cycle, operand, seen))
}
