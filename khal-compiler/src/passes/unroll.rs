//! Passes a kernel's requests for unrolling on to LLVM.

use crate::graph::{Graph, Loop};
use crate::llvm::{Function, Value};
use crate::{Error, Kernel, Result};

pub const UNROLL: &str = "khal.unroll";

/// Marks the innermost loop around each request. One that is in no loop any more has had its way.
pub fn mark(kernel: &Kernel<'_>) -> Result<()> {
    let requests = kernel.module.calls_to(UNROLL);
    if requests.is_empty() {
        return Ok(());
    }
    let graph = Graph::new(kernel.entry());
    let loops = graph.loops();
    for request in requests {
        let times = request.operand(0).as_u64();
        let times =
            times.ok_or_else(|| Error::Bug("the count of an unrolling is not constant".into()))?;
        let at = graph.number(request.block());
        if let Some(cycle) =
            loops.iter().rfind(|cycle| at.is_some_and(|at| cycle.body.contains(&at)))
        {
            request_for(&graph, cycle, times as u32);
        }
        request.erase();
    }
    Ok(())
}

/// Keeps every loop of `function` rolled.
pub fn forbid(function: Function) {
    let graph = Graph::new(function);
    graph.loops().iter().for_each(|cycle| request_for(&graph, cycle, 1));
}

fn request_for(graph: &Graph, cycle: &Loop, times: u32) {
    let latches = graph.predecessors[cycle.header].iter().filter(|from| cycle.body.contains(from));
    let ends: Vec<_> = latches.map(|&latch| graph.blocks[latch].terminator()).collect();
    Value::unroll_loop(&ends, times);
}
