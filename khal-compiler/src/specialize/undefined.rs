//! Removes `undef` and `freeze` from integer arithmetic, since either could be any value.
//!
//! ```text
//! %i = select %some, %x, undef              %i = select %some, %x, 0
//! %j = add nuw i64 %n, 1             =>     %j = add i64 %n, 1
//! %k = freeze i64 %j                        ; %k is %j
//! ```
//!
//! Zero is one of the values of `undef`. A `freeze` goes only if nothing that it is computed from can be
//! poison once its flags are dropped.

use std::collections::HashSet;

use super::GridValues;
use super::forms::bits;
use crate::llvm::{Builder, Function, Opcode, Value};

/// The most instructions that lose their flags for one `freeze`.
const MAX_THAWED: usize = 64;

pub fn remove(function: Function, grid: GridValues) {
    let is_choice =
        |at: &Value| bits(*at).is_some() && (at.is(Opcode::Select) || at.is(Opcode::Phi));
    for choice in function.instructions().into_iter().filter(is_choice) {
        for (index, operand) in choice.operands().into_iter().enumerate() {
            if operand.is_undefined() {
                choice.set_operand(index, Value::zero(operand.ty()));
            }
        }
    }
    let is_freeze = |at: &Value| at.is(Opcode::Freeze) && bits(*at).is_some();
    for freeze in Vec::from_iter(function.instructions().into_iter().filter(is_freeze)) {
        let Some(sources) = sources(freeze.operand(0), grid) else { continue };
        for source in sources {
            if source.is(Opcode::Or) && source.never_wraps() {
                let (a, b) = (source.operand(0), source.operand(1));
                source.replace(Builder::before(source).binary(Opcode::Add, a, b));
            } else {
                source.drop_poison_flags();
            }
        }
        freeze.replace(freeze.operand(0));
    }
}

/// The instructions that compute `value`, if only their flags can make it poison.
fn sources(value: Value, grid: GridValues) -> Option<Vec<Value>> {
    use Opcode::*;
    let (mut todo, mut seen, mut sources) = (vec![value], HashSet::new(), Vec::new());
    while let Some(at) = todo.pop() {
        // The entry's parameters are `noundef`.
        let is_defined = at.as_u64().is_some() || at.is_parameter() || grid(at).is_some();
        if is_defined || at.is(Freeze) || !seen.insert(at) {
            continue;
        }
        let is_total = match at.opcode().filter(|_| at.is_instruction())? {
            Add | Sub | Mul | And | Or | Xor | UDiv | URem | ZExt | SExt | Trunc => true,
            ICmp | Select | Phi | ExtractValue => true,
            Shl | LShr | AShr => at.operand(1).as_u64()? < bits(at)?.into(),
            _ => false,
        };
        (is_total && sources.len() < MAX_THAWED).then_some(())?;
        sources.push(at);
        todo.extend(at.operands());
    }
    Some(sources)
}
