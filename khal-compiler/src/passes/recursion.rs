//! Inlines the first levels of a recursion.
//!
//! A function may call itself only to start again with fixed arguments, as a random generator does
//! with a seed of zeros. Once those levels are inlined, the optimiser can see that no call is left.
//!
//! ```text
//! define @seed(%x) {
//!   if %x == 0 { return call @seed(1) + 1 }
//!   return mix(%x)
//! }
//! %s = call @seed(%x)      =>      %s = if %x == 0 { mix(1) + 1 } else { mix(%x) }
//! ```
//!
//! Each inlined copy still calls the function itself, so no result changes. If a call is left, the
//! kernel gets a `call_stack` instead.

use std::collections::HashSet;

use crate::llvm::{Function, Linkage, Value};
use crate::passes::calls::defined_callee;
use crate::passes::inline;
use crate::{Kernel, Result};

const LEVELS: usize = 2;

pub fn peel(kernel: &Kernel<'_>) -> Result<()> {
    let module = &kernel.module;
    if called(kernel).is_empty() {
        return Ok(());
    }
    // Tail recursion becomes a loop, and needs no peeling.
    module.run("function(tailcallelim)", None)?;
    for _ in 0..LEVELS {
        // LLVM inlines no function that calls itself, so self-calls go to a stand-in until it has.
        let stand_in = |function: Function| {
            let name = format!("{}.deeper", function.name());
            let deeper = module.declare(&name, function.value_type(), &[]);
            let own = function.calls().into_iter().filter(|at| at.block().function() == function);
            own.for_each(|call| call.set_callee(deeper));
            function.add_attribute("alwaysinline");
            function.set_linkage(Linkage::External);
            (function, name)
        };
        let stand_ins: Vec<_> = called(kernel).into_iter().map(stand_in).collect();
        inline::marked(module)?;
        for (function, name) in stand_ins {
            module.function(&name).inspect(|deeper| deeper.replace_uses(function.value()));
            function.set_linkage(Linkage::Internal);
        }
        inline::simplify(module)?;
    }
    Ok(())
}

/// The functions with bodies that the entry still calls, each once.
pub fn called(kernel: &Kernel<'_>) -> Vec<Function> {
    let is_in_entry = |call: &Value| call.block().function() == kernel.entry();
    let mut functions = kernel.module.functions();
    functions.retain(|f| !f.is_declaration() && f.calls().iter().any(is_in_entry));
    functions
}

/// `root` and then the other functions that are in a cycle of calls with it. It is empty if there is none.
pub fn component(root: Function) -> Vec<Function> {
    let callers =
        reached(root, |it| it.calls().into_iter().map(|call| call.block().function()).collect());
    if !callers.contains(&root) {
        return Vec::new();
    }
    let others = callees(root).into_iter().filter(|it| *it != root && callers.contains(it));
    [root].into_iter().chain(others).collect()
}

/// The functions with bodies that `root` calls, at any depth.
pub fn callees(root: Function) -> Vec<Function> {
    reached(root, |it| it.instructions().into_iter().filter_map(defined_callee).collect())
}

fn reached(root: Function, next: fn(Function) -> Vec<Function>) -> Vec<Function> {
    let (mut order, mut seen, mut todo) = (Vec::new(), HashSet::new(), next(root));
    while let Some(function) = todo.pop() {
        if seen.insert(function) {
            order.push(function);
            todo.extend(next(function));
        }
    }
    order
}
