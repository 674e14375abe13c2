//! Operations on words and on `bool`s.
//!
//! They fold constants. A wide integer's high words are often known, and WGSL refuses a shift or a division
//! whose constant is out of range, even in code that never runs.

use super::{Code, Id, Kind, Type};

/// An operator of two `u32`. The bitwise ones also take `bool`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    /// Each shift takes its amount modulo 32.
    ShiftLeft,
    ShiftRight,
    SignedShiftRight,
    Equal,
    NotEqual,
    Less,
    SignedLess,
}

impl Operator {
    fn form(self, ty: Type) -> &'static str {
        match self {
            Self::Add => "$0 + $1",
            Self::Sub => "$0 - $1",
            Self::Mul => "$0 * $1",
            Self::Div => "$0 / $1",
            Self::Rem => "$0 % $1",
            Self::And => "$0 & $1",
            Self::Or => "$0 | $1",
            Self::Xor if ty == Type::U32 => "$0 ^ $1",
            Self::ShiftLeft => "$0 << $1",
            Self::ShiftRight => "$0 >> $1",
            Self::SignedShiftRight => "u32(i32($0) >> $1)",
            Self::Equal => "$0 == $1",
            Self::Xor | Self::NotEqual => "$0 != $1",
            Self::Less => "$0 < $1",
            Self::SignedLess => "i32($0) < i32($1)",
        }
    }

    fn evaluate(self, x: u32, y: u32) -> u32 {
        match self {
            Self::Add => x.wrapping_add(y),
            Self::Sub => x.wrapping_sub(y),
            Self::Mul => x.wrapping_mul(y),
            Self::Div => x.checked_div(y).unwrap_or(0),
            Self::Rem => x.checked_rem(y).unwrap_or(0),
            Self::And => x & y,
            Self::Or => x | y,
            Self::Xor => x ^ y,
            Self::ShiftLeft => x.wrapping_shl(y),
            Self::ShiftRight => x.wrapping_shr(y),
            Self::SignedShiftRight => x.cast_signed().wrapping_shr(y).cast_unsigned(),
            Self::Equal => (x == y).into(),
            Self::NotEqual => (x != y).into(),
            Self::Less => (x < y).into(),
            Self::SignedLess => (x.cast_signed() < y.cast_signed()).into(),
        }
    }
}

impl Code {
    pub fn binary(&mut self, operator: Operator, x: Id, mut y: Id) -> Id {
        use Operator::*;
        let is_test = matches!(operator, Equal | NotEqual | Less | SignedLess);
        let is_shift = matches!(operator, ShiftLeft | ShiftRight | SignedShiftRight);
        let ty = if is_test { Type::Bool } else { x.ty() };
        // WGSL takes any amount modulo 32, but naga passes it on to SPIR-V, where a larger one is undefined.
        if is_shift {
            y = self.binary_with(And, y, 31);
        }
        let ones = if ty == Type::Bool { 1 } else { u32::MAX };
        match (operator, x.known(), y.known()) {
            (_, Some(x), Some(y)) => Id::Constant(ty, operator.evaluate(x, y)),
            (Add | Mul | And | Or | Xor, Some(_), None) => self.binary(operator, y, x),
            (Add | Sub | Or | Xor | ShiftLeft | ShiftRight | SignedShiftRight, _, Some(0)) => x,
            (Mul | Div, _, Some(1)) => x,
            (Mul | Div | Rem | And | Less, _, Some(0)) => Id::Constant(ty, 0),
            (_, Some(0), _) if is_shift => x,
            (And, _, Some(mask)) if mask == ones => x,
            (Or, _, Some(mask)) if mask == ones => y,
            (Less | NotEqual, ..) if x == y => Id::bool(false),
            _ => self.pure(ty, operator.form(x.ty()), &[x, y]),
        }
    }

    pub fn binary_with(&mut self, operator: Operator, x: Id, y: u32) -> Id {
        self.binary(operator, x, Id::u32(y))
    }

    pub fn not(&mut self, x: Id) -> Id {
        match (x.ty(), x.known()) {
            (Type::Bool, Some(bit)) => Id::bool(bit == 0),
            (Type::Bool, None) => self.pure(Type::Bool, "!$0", &[x]),
            _ => self.binary_with(Operator::Xor, x, u32::MAX),
        }
    }

    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        match condition.known() {
            Some(0) => otherwise,
            None if then != otherwise => {
                self.pure(then.ty(), "select($0, $1, $2)", &[otherwise, then, condition])
            }
            _ => then,
        }
    }

    /// The same bits as another type. A `bool` is the lowest bit of a word.
    pub fn cast(&mut self, x: Id, ty: Type) -> Id {
        if let Some(&source) = self.casts.get(&x).filter(|source| source.ty() == ty) {
            return source;
        }
        let result = match (x.ty(), ty) {
            (from, to) if from == to => return x,
            (_, Type::Bool) => {
                let bit = self.binary_with(Operator::And, x, 1);
                return self.binary_with(Operator::NotEqual, bit, 0);
            }
            _ if let Some(bits) = x.known() => return Id::Constant(ty, bits),
            (Type::Bool, _) => self.pure(ty, "u32($0)", &[x]),
            (_, Type::F32) => self.pure(ty, "bitcast<f32>($0)", &[x]),
            _ => self.pure(ty, "bitcast<u32>($0)", &[x]),
        };
        self.casts.insert(result, x);
        result
    }

    /// The words of a vector.
    pub fn components(&mut self, vector: Id) -> Vec<Id> {
        let Type::Vector(len) = vector.ty() else { return vec![vector] };
        let forms = ["$0.x", "$0.y", "$0.z", "$0.w"].into_iter().take(len as usize);
        forms.map(|form| self.pure(Type::U32, form, &[vector])).collect()
    }

    /// A vector of two or four words, or the one word.
    pub fn vector(&mut self, words: &[Id]) -> Id {
        match *words {
            [word] => word,
            [_, _] => self.value(Kind::Pure, Type::Vector(2), "vec2u($0, $1)", words),
            _ => self.value(Kind::Pure, Type::Vector(4), "vec4u($0, $1, $2, $3)", words),
        }
    }
}
