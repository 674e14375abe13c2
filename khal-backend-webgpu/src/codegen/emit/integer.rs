//! Integers of any width, and addresses. Division of more than 64 bits was left to `khal-math`.

use khal_compiler::Result;
use khal_compiler::llvm::{IntPredicate, Opcode, Value};

use super::state::{Emitter, untranslatable};
use crate::codegen::wgsl::{Id, Operator};

impl Emitter<'_> {
    pub fn resize(&mut self, at: Value) -> Vec<Id> {
        let count = self.width(at.ty()).div_ceil(32) as usize;
        let words = self.get_words(at.operand(0), count, at.is(Opcode::SExt));
        if at.is(Opcode::ZExt) { words } else { self.join_words(&words, at.ty()) }
    }

    pub fn arithmetic(&mut self, at: Value, opcode: Opcode) -> Result<Vec<Id>> {
        use Opcode::*;
        let bitwise = [(And, Operator::And), (Or, Operator::Or), (Xor, Operator::Xor)];
        if let Some((_, operator)) = bitwise.into_iter().find(|(known, _)| *known == opcode) {
            let (x, y) = (self.get(at.operand(0)), self.get(at.operand(1)));
            return Ok(x
                .into_iter()
                .zip(y)
                .map(|(x, y)| self.code.binary(operator, x, y))
                .collect());
        }
        let x = self.get_words(at.operand(0), 0, matches!(opcode, SDiv | SRem | AShr));
        let y = self.get_words(at.operand(1), 0, matches!(opcode, SDiv | SRem));
        let words = match opcode {
            Add => self.carrying(Operator::Add, &x, &y),
            Sub => self.carrying(Operator::Sub, &x, &y),
            Mul => self.multiply(&x, &y),
            Shl => self.shift(Operator::ShiftLeft, x, y[0]),
            LShr => self.shift(Operator::ShiftRight, x, y[0]),
            AShr => self.shift(Operator::SignedShiftRight, x, y[0]),
            _ if x.len() > 2 => return Err(untranslatable(at)),
            UDiv => self.divide(Operator::Div, &x, &y),
            URem => self.divide(Operator::Rem, &x, &y),
            SDiv => self.divide_signed(Operator::Div, &x, &y),
            _ => self.divide_signed(Operator::Rem, &x, &y),
        };
        Ok(self.join_words(&words, at.ty()))
    }

    /// Divides the magnitudes, since drivers disagree on the remainders of negative numbers.
    fn divide_signed(&mut self, operator: Operator, x: &[Id], y: &[Id]) -> Vec<Id> {
        let (x_sign, y_sign) = (self.sign(x), self.sign(y));
        let (x, y) = (self.apply_sign(x, x_sign), self.apply_sign(y, y_sign));
        let magnitude = self.divide(operator, &x, &y);
        let other = if operator == Operator::Div { y_sign } else { Id::ZERO };
        let sign = self.code.binary(Operator::Xor, x_sign, other);
        self.apply_sign(&magnitude, sign)
    }

    pub fn compare(&mut self, at: Value) -> Id {
        use IntPredicate::*;
        let (x, y, predicate) =
            (at.operand(0), at.operand(1), at.int_predicate().expect("an icmp"));
        let is_signed = matches!(predicate, Sgt | Sge | Slt | Sle);
        let [x, y] = match self.only_memory(x).filter(|&it| self.only_memory(y) == Some(it)) {
            Some(_) if matches!(predicate, Eq | Ne) => [self.get(x), self.get(y)],
            _ => [x, y].map(|operand| self.get_words(operand, 0, is_signed)),
        };
        let result = match predicate {
            Eq | Ne => self.are_equal(&x, &y),
            Ult | Slt | Uge | Sge => self.is_less(&x, &y, is_signed),
            Ugt | Sgt | Ule | Sle => self.is_less(&y, &x, is_signed),
        };
        if matches!(predicate, Ne | Uge | Sge | Ule | Sle) { self.code.not(result) } else { result }
    }
}
