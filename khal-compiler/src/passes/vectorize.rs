//! Joins neighbouring loads, and neighbouring stores, into wider ones.
//!
//! ```text
//! %a = load i32, ptr %p, align 8
//! %q = getelementptr i8, ptr %p, i64 4     =>     %ab = load <2 x i32>, ptr %p, align 8
//! %b = load i32, ptr %q, align 4
//! ```
//!
//! LLVM's `load-store-vectorizer` does that. It finds the distance between two addresses by scalar
//! evolution, which is sound, and failing that by looking through a `zext` or `sext` of their indices,
//! which is not: it works out the bytes in the narrow type, where they wrap. So `table[key]` and
//! `table[key + 64]`, with `u8` keys and 4-byte elements, seem to be one address. While that pass
//! runs, each such index stands behind an addition, which only scalar evolution sees through. It adds
//! zero, or `c` where the index is `zext(x + c)` and that sum cannot wrap: scalar evolution forgets that
//! of a loop's counter.
//!
//! The NVPTX back end would run the same pass unguarded, so that is switched off when LLVM is loaded.

use std::collections::HashMap;

use crate::llvm::{Builder, Machine, Opcode, Value};
use crate::{Kernel, Result};

pub fn accesses(kernel: &Kernel<'_>, machine: &Machine) -> Result<()> {
    let is_extended = |index: Value| index.is(Opcode::ZExt) || index.is(Opcode::SExt);
    let mut originals = HashMap::new();
    for address in
        kernel.entry().instructions().into_iter().filter(|it| it.is(Opcode::GetElementPtr))
    {
        for (position, index) in address.operands().into_iter().enumerate() {
            if is_extended(index) {
                let hidden = as_sum(&Builder::before(address), index);
                address.set_operand(position, hidden);
                originals.insert(hidden, index);
            }
        }
    }
    kernel.module.run("function(load-store-vectorizer)", Some(machine))?;
    for sum in kernel.entry().instructions().into_iter().filter(|it| it.is(Opcode::Add)) {
        if let Some(&index) = originals.get(&sum) {
            sum.replace(index);
        }
    }
    kernel.module.run("function(dce)", None)
}

/// An addition that is equal to the extension `index`.
fn as_sum(b: &Builder, index: Value) -> Value {
    let (narrow, ty) = (index.operand(0), index.ty());
    let is_sum = (narrow.is(Opcode::Add) || narrow.is(Opcode::Or)) && narrow.never_wraps();
    if index.is(Opcode::ZExt) && is_sum && narrow.operand(1).as_u64().is_some() {
        let wide = |at| b.cast(Opcode::ZExt, narrow.operand(at), ty);
        return b.binary(Opcode::Add, wide(0), wide(1));
    }
    b.binary(Opcode::Add, index, Value::zero(ty))
}
