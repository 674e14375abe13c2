//! Works out which memory each pointer is in, where there is only one.

use std::collections::HashSet;

use crate::llvm::{Builder, Machine, Opcode, Value};
use crate::{Kernel, Result};

pub fn infer(kernel: &Kernel<'_>, machine: &Machine) -> Result<()> {
    hide_nulls(kernel);
    kernel.module.run("function(infer-address-spaces)", Some(machine))
}

/// LLVM 22 leaves broken IR where a pointer that is worked out from null alone meets a real one.
/// Behind a `freeze`, that null is just some pointer.
fn hide_nulls(kernel: &Kernel<'_>) {
    let derives = |at: &Value| {
        at.ty().is_pointer()
            && [Opcode::GetElementPtr, Opcode::Phi, Opcode::Select].iter().any(|&op| at.is(op))
    };
    let derived: Vec<Value> = kernel.entry().instructions().into_iter().filter(derives).collect();
    let is_null = |pointer: Value| pointer.is_zero() || pointer.is_undefined();
    let mut from_null: HashSet<Value> = derived.iter().copied().collect();
    loop {
        let is_real =
            |from: &Value| from.ty().is_pointer() && !is_null(*from) && !from_null.contains(from);
        let real: Vec<Value> =
            from_null.iter().copied().filter(|at| at.operands().iter().any(is_real)).collect();
        if real.is_empty() {
            break;
        }
        real.iter().for_each(|at| _ = from_null.remove(at));
    }
    let builder = Builder::before(kernel.entry().entry().start());
    for at in derived.into_iter().filter(|at| from_null.contains(at)) {
        let hidden = builder.freeze(Value::zero(at.ty()));
        for (index, from) in at.operands().into_iter().enumerate() {
            if from.ty().is_pointer() && is_null(from) {
                at.set_operand(index, hidden);
            }
        }
    }
}
