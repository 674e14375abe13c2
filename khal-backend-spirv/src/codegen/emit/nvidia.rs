//! Hides from NVIDIA's driver the operations that it miscompiles, by combining them with a
//! zero that it cannot constant-fold. That changes no value.
//!
//! ```text
//! carry = sum < x                     carry = (sum < x) ^ (zero != 0)      HideSaturation
//! y = select(carry, -1, sum)    =>    y = select(carry, -1 ^ zero, sum)
//! d = x - min(x, y)                   d = x - (min(x, y) ^ zero)           HideSaturation
//! i = a % n                           i = (a % n) ^ zero                   HideDivisions
//! n = f as u64                        n = (f as u64) >> zero               HideConversions
//! h = pack_half(f)                    h = pack_half(f) ^ zero              HideHalves
//! ```

use khal_compiler::llvm::{IntPredicate, Opcode, Type, Value};
use rspirv::spirv::Op;

use super::state::Emitter;
use crate::codegen::assembler::{Id, Scalar};
use crate::workarounds::Workaround;

/// Whether `choice`, a select or a phi, picks between `limit` and a sum or a difference, as
/// saturating arithmetic does. A loop's induction variable does not count.
pub fn may_saturate(limit: Value, choice: Value) -> bool {
    let is_sum = |arm: Value| {
        (arm.is(Opcode::Add) || arm.is(Opcode::Sub)) && !arm.operands().contains(&choice)
    };
    limit.ty() == Type::int(64)
        && matches!(limit.as_i64(), Some(0 | -1))
        && choice.operands().into_iter().any(is_sum)
}

/// Whether `comparison` is of a sum with one of its terms, or of two numbers that are also
/// subtracted.
fn is_carry(comparison: Value) -> bool {
    use IntPredicate::*;
    let (x, y) = (comparison.operand(0), comparison.operand(1));
    let shows_carry = |a: Value, b: Value| {
        let is_difference = |user: &Value| user.is(Opcode::Sub) && user.operands().contains(&b);
        (a.is(Opcode::Add) && a.operands().contains(&b))
            || (!a.is_constant() && a.users().iter().any(is_difference))
    };
    x.ty() == Type::int(64)
        && matches!(comparison.int_predicate(), Some(Ult | Ule | Ugt | Uge))
        && (shows_carry(x, y) || shows_carry(y, x))
}

/// Whether `choice` is an unsigned 64-bit minimum or maximum in a sum or a difference. `x - min(x, y)` is
/// saturating arithmetic too.
pub fn is_clamped_term(choice: Value) -> bool {
    use IntPredicate::*;
    let (test, arms) = (choice.operand(0), [choice.operand(1), choice.operand(2)]);
    choice.ty() == Type::int(64)
        && matches!(test.int_predicate(), Some(Ult | Ule | Ugt | Uge))
        && arms.iter().any(|arm| test.operands().contains(arm))
        && choice.users().iter().any(|user| user.is(Opcode::Add) || user.is(Opcode::Sub))
}

impl Emitter<'_> {
    /// The same integer, opaque to the driver if `workaround` is on. Adding the zero would not
    /// do: the driver sees through a sum.
    pub fn hide(&mut self, workaround: Workaround, value: Id) -> Id {
        let zero = self.opaque_zero_if_on(workaround);
        let zero = self.convert(zero, value.ty);
        self.asm.binary(Op::BitwiseXor, value, zero)
    }

    /// The `integer` that a float became, hidden if it has 64 bits. Unlike an `xor`, a shift makes
    /// the low half depend on the high one, so the conversion cannot be narrowed.
    pub fn hide_conversion(&mut self, integer: Id) -> Id {
        if integer.ty != Scalar::U64 {
            return integer;
        }
        let zero = self.opaque_zero_if_on(Workaround::HideConversions);
        self.asm.op(Op::ShiftRightLogical, Scalar::U64, &[integer, zero])
    }

    /// The `result` of `comparison`, hidden if it is a carry.
    pub fn hide_carry(&mut self, comparison: Value, result: Id) -> Id {
        if !is_carry(comparison) {
            return result;
        }
        let zero = self.opaque_zero_if_on(Workaround::HideSaturation);
        let never = self.asm.compare_with(Op::INotEqual, zero, 0);
        self.asm.binary(Op::LogicalNotEqual, result, never)
    }
}
