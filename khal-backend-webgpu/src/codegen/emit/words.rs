//! Arithmetic on integers of any number of words, lowest first. A result has as many words as the operands.

use super::state::Emitter;
use crate::abi::WIDE_INTEGERS;
use crate::codegen::wgsl::Operator::{self, *};
use crate::codegen::wgsl::{Declaration, Id, Type};

impl Emitter<'_> {
    /// A sum or a difference.
    pub fn carrying(&mut self, operator: Operator, x: &[Id], y: &[Id]) -> Vec<Id> {
        let (code, mut carry) = (&mut self.code, Id::ZERO);
        let word = |(&x, &y): (&Id, &Id)| {
            let partial = code.binary(operator, x, y);
            let result = code.binary(operator, partial, carry);
            let tests = if operator == Add {
                [(partial, x), (result, partial)]
            } else {
                [(x, y), (partial, carry)]
            };
            let [first, second] = tests.map(|(less, greater)| code.binary(Less, less, greater));
            let either = code.binary(Or, first, second);
            carry = code.cast(either, Type::U32);
            result
        };
        x.iter().zip(y).map(word).collect()
    }

    pub fn multiply(&mut self, x: &[Id], y: &[Id]) -> Vec<Id> {
        let mut product = vec![Id::ZERO; x.len()];
        for (i, &x) in x.iter().enumerate() {
            for (j, &y) in y[..y.len() - i].iter().enumerate() {
                let mut term = vec![self.code.binary(Mul, x, y), self.high_product(x, y)];
                term.resize(product.len() - i - j, Id::ZERO);
                let sum = self.carrying(Add, &product[i + j..], &term);
                product[i + j..].copy_from_slice(&sum);
            }
        }
        product
    }

    /// The high word of the product of two words.
    fn high_product(&mut self, x: Id, y: Id) -> Id {
        match (x.known(), y.known()) {
            (Some(x), Some(y)) => Id::u32(((u64::from(x) * u64::from(y)) >> 32) as u32),
            (Some(_), None) => self.high_product(y, x),
            (None, Some(0 | 1)) => Id::ZERO,
            (None, Some(y)) if y.is_power_of_two() => {
                self.code.binary_with(ShiftRight, x, 32 - y.ilog2())
            }
            _ => self.call_wide("multiply_wide", 2, [x, y])[1],
        }
    }

    /// The quotient or the remainder of unsigned integers of one or two words.
    pub fn divide(&mut self, operator: Operator, x: &[Id], y: &[Id]) -> Vec<Id> {
        if x[1..].iter().chain(&y[1..]).all(|&high| high == Id::ZERO) {
            return [&[self.code.binary(operator, x[0], y[0])], &x[1..]].concat();
        }
        let operands = [self.code.vector(x), self.code.vector(y)];
        self.call_wide("divide_wide", 4, operands)[if operator == Div { 0..2 } else { 2..4 }]
            .to_vec()
    }

    fn call_wide(&mut self, name: &str, words: u32, [x, y]: [Id; 2]) -> Vec<Id> {
        let function = self.code.global(name, Declaration::Functions(WIDE_INTEGERS));
        let result = self.code.pure(Type::Vector(words), "$0($1, $2)", &[function, x, y]);
        self.code.components(result)
    }

    /// `-x` if `sign` is all ones, and `x` if it is zero.
    pub fn apply_sign(&mut self, x: &[Id], sign: Id) -> Vec<Id> {
        let flipped = Vec::from_iter(x.iter().map(|&word| self.code.binary(Xor, word, sign)));
        self.carrying(Sub, &flipped, &vec![sign; x.len()])
    }

    /// All ones if `x` is negative, and otherwise zero.
    pub fn sign(&mut self, x: &[Id]) -> Id {
        self.code.binary_with(SignedShiftRight, x[x.len() - 1], 31)
    }

    /// Moves whole words in steps of powers of two, and then the bits within them.
    pub fn shift(&mut self, operator: Operator, mut words: Vec<Id>, amount: Id) -> Vec<Id> {
        if let [word] = words[..] {
            return vec![self.code.binary(operator, word, amount)];
        }
        let (count, is_left) = (words.len(), operator == ShiftLeft);
        let fill = if operator == SignedShiftRight { self.sign(&words) } else { Id::ZERO };
        let source = |words: &[Id], at: usize, step: usize| {
            let from = if is_left { at.checked_sub(step) } else { Some(at + step) };
            from.and_then(|from| words.get(from).copied()).unwrap_or(fill)
        };
        let code = &mut self.code;
        for step in (0..).map(|power| 1 << power).take_while(|&step| step < count) {
            let bit = code.binary_with(And, amount, 32 * step as u32);
            let moves = code.binary_with(NotEqual, bit, 0);
            words = (0..count)
                .map(|at| code.select(moves, source(&words, at, step), words[at]))
                .collect();
        }
        let (toward, back) =
            if is_left { (ShiftLeft, ShiftRight) } else { (ShiftRight, ShiftLeft) };
        let word = |at: usize| {
            let (own, neighbour) = (code.binary(toward, words[at], amount), source(&words, at, 1));
            let neighbour = match amount.known().map(|amount| amount % 32) {
                Some(0) => Id::ZERO,
                Some(bits) => code.binary_with(back, neighbour, 32 - bits),
                // It moves in two steps, since a shift by 32 is one by 0.
                None => {
                    let (neighbour, rest) =
                        (code.binary_with(back, neighbour, 1), code.not(amount));
                    code.binary(back, neighbour, rest)
                }
            };
            code.binary(Or, own, neighbour)
        };
        (0..count).map(word).collect()
    }

    pub fn are_equal(&mut self, x: &[Id], y: &[Id]) -> Id {
        x.iter().zip(y).fold(Id::bool(true), |all, (&x, &y)| {
            let same = self.code.binary(Equal, x, y);
            self.code.binary(And, all, same)
        })
    }

    /// The highest word that differs decides. Only the top one has a sign.
    pub fn is_less(&mut self, x: &[Id], y: &[Id], is_signed: bool) -> Id {
        (0..x.len()).fold(Id::bool(false), |below, at| {
            let operator = if is_signed && at + 1 == x.len() { SignedLess } else { Less };
            let [same, less] = [Equal, operator].map(|test| self.code.binary(test, x[at], y[at]));
            let tie = self.code.binary(And, same, below);
            self.code.binary(Or, less, tie)
        })
    }
}
