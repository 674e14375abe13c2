//! Removes the calls that inlining has left, so that a kernel is one function with no call stack.
//!
//! ```text
//! call %method(%self)     =>     `devirtualize`     =>     direct calls, which are inlined
//! call @walk(%left)       =>     `recursion`        =>     a loop, or else `call_stack`
//! ```
//!
//! A kernel that has neither kind is only simplified.

use crate::llvm::{Function, Value};
use crate::passes::devirtualize::CallGraph;
use crate::passes::{call_stack, devirtualize, inline, panics, pointers, prints, recursion};
use crate::{Kernel, Result};

/// With no `depth`, a recursion is left for validation to refuse. `not_pod` is as for [`pointers::check`].
pub fn remove(kernel: &mut Kernel<'_>, depth: Option<u32>, not_pod: &[usize]) -> Result<()> {
    lower(kernel, &[kernel.entry()])?;
    if !kernel.entry().instructions().into_iter().any(inline::is_open_call) {
        return Ok(());
    }
    // Once functions are numbers, the addresses that this looks for are gone.
    pointers::check(kernel, not_pod)?;
    // A message's formatters are no targets of any call once that message is lowered.
    let has_messages = |it: Function| !(panics::find(it).is_empty() && prints::find(it).is_empty());
    let graph = loop {
        let graph = CallGraph::new(kernel, has_messages);
        match &graph.skipped[..] {
            [] => break graph,
            functions => lower(kernel, functions)?,
        }
    };
    devirtualize::run(kernel, graph);
    kernel.module.run("globaldce,function(tailcallelim)", None)?;
    let shared = Vec::from_iter(call_stack::shared(kernel.entry()).into_iter().map(|it| it.name()));
    // Inlining within a cycle of calls would copy its functions into each other many times.
    for function in kernel.module.functions() {
        if shared.contains(&function.name()) || !recursion::component(function).is_empty() {
            function.remove_attribute("alwaysinline");
        }
    }
    inline::marked(&kernel.module)?;
    inline::simplify(&kernel.module)?;

    // A large recursion does not end so soon, and takes long to peel.
    let peeled = kernel.duplicate();
    if shared.is_empty() {
        recursion::peel(&peeled)?;
    }
    match depth.filter(|_| !recursion::called(&peeled).is_empty()) {
        Some(depth) => call_stack::lower(kernel, depth, &shared)?,
        None => *kernel = peeled,
    }
    lower(kernel, &[kernel.entry()])
}

/// Lowers the prints and panics of `functions`.
fn lower(kernel: &mut Kernel<'_>, functions: &[Function]) -> Result<()> {
    for &function in functions {
        prints::lower(kernel, function);
        panics::to_faults_in(kernel, function);
    }
    inline::simplify(&kernel.module)
}

/// The function with a body that `call` calls directly.
pub fn defined_callee(call: Value) -> Option<Function> {
    call.callee().filter(|callee| !callee.is_declaration())
}
