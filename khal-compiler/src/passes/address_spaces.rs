//! Works out which memory each pointer is in, where there is only one.

use std::collections::HashSet;

use crate::llvm::{Builder, Machine, Opcode, Type, Value};
use crate::{Kernel, Result};

pub fn infer(kernel: &Kernel<'_>, machine: &Machine) -> Result<()> {
    hide_constants(kernel);
    kernel.module.run("function(infer-address-spaces)", Some(machine))?;
    // A back end gives variables their space before it runs that pass again, and must see them.
    for hidden in
        kernel.entry().entry().instructions().into_iter().filter(|at| at.is(Opcode::Freeze))
    {
        if hidden.ty().is_pointer() && kernel.module.constant_address(hidden.operand(0)).is_some() {
            hidden.replace(hidden.operand(0));
        }
    }
    Ok(())
}

/// LLVM 22 leaves broken IR where a pointer that is worked out from constants with no address space
/// meets one that has a space. Behind a `freeze`, such a constant is just some pointer.
fn hide_constants(kernel: &Kernel<'_>) {
    let derives = |at: &Value| {
        at.ty().is_pointer()
            && [Opcode::GetElementPtr, Opcode::Phi, Opcode::Select].iter().any(|&op| at.is(op))
    };
    let derived: Vec<Value> = kernel.entry().instructions().into_iter().filter(derives).collect();
    let is_bare = |pointer: Value| {
        let base =
            kernel.module.constant_address(pointer).map_or(pointer, |(base, _)| base.value());
        pointer.is_constant() && base.ty() == Type::pointer(0)
    };
    let mut from_bare: HashSet<Value> = derived.iter().copied().collect();
    loop {
        let is_real =
            |from: &Value| from.ty().is_pointer() && !is_bare(*from) && !from_bare.contains(from);
        let real: Vec<Value> =
            from_bare.iter().copied().filter(|at| at.operands().iter().any(is_real)).collect();
        if real.is_empty() {
            break;
        }
        real.iter().for_each(|at| _ = from_bare.remove(at));
    }
    let builder = Builder::before(kernel.entry().entry().start());
    for at in derived.into_iter().filter(|at| from_bare.contains(at)) {
        for (index, from) in at.operands().into_iter().enumerate() {
            if from.ty().is_pointer() && is_bare(from) {
                let from = if from.is_undefined() { Value::zero(from.ty()) } else { from };
                at.set_operand(index, builder.freeze(from));
            }
        }
    }
}
