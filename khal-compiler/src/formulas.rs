//! Writes an integer of a kernel as a formula over its launch's arguments, for the host to work out.
//!
//! ```text
//! %n = extractvalue [4 x i64] %axes, 1       ; the field is at offset 16
//! %half = lshr i64 %n, 1                =>   Argument(24, 8) >> 1
//! ```
//!
//! A formula is in 64 bits, and masks each narrower result. So it wraps just as the kernel does.

use khal_runtime::manifest::{Arithmetic, Formula};

use crate::Kernel;
use crate::llvm::{Opcode, TypeKind, Value};

/// Operands may be shared, so a formula can grow exponentially with its depth.
const MAX_DEPTH: u32 = 8;

/// The formula for `value`, taken as unsigned, if nothing but the arguments decides it.
pub fn formula(kernel: &Kernel<'_>, value: Value) -> Option<Formula> {
    within(kernel, value, MAX_DEPTH)
}

fn within(kernel: &Kernel<'_>, value: Value, depth: u32) -> Option<Formula> {
    let TypeKind::Int(bits @ ..=64) = value.ty().kind() else { return None };
    if let Some(leaf) = value.as_u64().map(Formula::Constant).or_else(|| argument(kernel, value)) {
        return Some(leaf);
    }
    let apply = |operation, a, b| Formula::Apply(operation, Box::new([a, b]));
    let operand = |of: Value, index| within(kernel, of.operand(index), depth.checked_sub(1)?);
    let binary = |operation, of| Some(apply(operation, operand(of, 0)?, operand(of, 1)?));
    let wide = match value.opcode()? {
        Opcode::ZExt | Opcode::Freeze => return operand(value, 0),
        Opcode::Trunc => operand(value, 0)?,
        Opcode::SExt => {
            let sign = || Some(Formula::Constant(1 << (value.operand(0).ty().bits()? - 1)));
            apply(
                Arithmetic::Subtract,
                apply(Arithmetic::Xor, operand(value, 0)?, sign()?),
                sign()?,
            )
        }
        Opcode::ExtractValue if value.indices() == [0] => {
            binary(intrinsic(value.operand(0))?, value.operand(0))?
        }
        Opcode::Call => binary(intrinsic(value)?, value)?,
        opcode => binary(instruction(opcode)?, value)?,
    };
    Some(if bits < 64 {
        apply(Arithmetic::And, wide, Formula::Constant((1 << bits) - 1))
    } else {
        wide
    })
}

fn instruction(opcode: Opcode) -> Option<Arithmetic> {
    Some(match opcode {
        Opcode::Add => Arithmetic::Add,
        Opcode::Sub => Arithmetic::Subtract,
        Opcode::Mul => Arithmetic::Multiply,
        Opcode::UDiv => Arithmetic::Divide,
        Opcode::Shl => Arithmetic::ShiftLeft,
        Opcode::LShr => Arithmetic::ShiftRight,
        Opcode::And => Arithmetic::And,
        Opcode::Or => Arithmetic::Or,
        Opcode::Xor => Arithmetic::Xor,
        _ => return None,
    })
}

fn intrinsic(call: Value) -> Option<Arithmetic> {
    Some(match call.callee_name()?.strip_prefix("llvm.")?.rsplit_once('.')?.0 {
        "uadd.with.overflow" | "sadd.with.overflow" => Arithmetic::Add,
        "usub.with.overflow" | "ssub.with.overflow" => Arithmetic::Subtract,
        "umul.with.overflow" | "smul.with.overflow" => Arithmetic::Multiply,
        "umin" => Arithmetic::Min,
        _ => return None,
    })
}

/// An integer parameter of the entry, or an element of one that is an array.
fn argument(kernel: &Kernel<'_>, value: Value) -> Option<Formula> {
    let is_element = value.is(Opcode::ExtractValue);
    let parameter = if is_element { value.operand(0) } else { value };
    let (field, _) = kernel.fields().find(|&(_, it)| it == parameter)?;
    let size = kernel.module.size_of(value.ty());
    let index = if is_element { u64::from(value.indices()[0]) } else { 0 };
    Some(Formula::Argument((field.offset + index * size) as u32, size as u8))
}
