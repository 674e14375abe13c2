//! Values that are affine in the lane, and so take one scalar for a whole chunk.
//!
//! The shape analysis finds the values that are always affine. Many more are affine in most chunks,
//! such as `(x + 1).min(last)`. For those the code speculates: it tests at run time, and falls back
//! to the vector form in the chunks where the test fails.

use khal_compiler::llvm::{IntPredicate, Opcode, Type, Value};

use super::chunk::Chunk;
use crate::codegen::calls::{self, is_check};
use crate::codegen::shapes::linear_stride;

/// Lane `n` has `first + n * stride`, with wrapping, if the run-time condition `holds` is true.
#[derive(Clone, Copy)]
pub struct Affine {
    pub first: Value,
    pub stride: i64,
    pub holds: Value,
}

impl Affine {
    pub fn certain(first: Value, stride: i64) -> Self {
        Self { first, stride, holds: Value::bool(true) }
    }

    pub fn is_certain(self) -> bool {
        self.holds == Value::bool(true)
    }
}

impl Chunk<'_> {
    pub fn affine(&self, value: Value) -> Option<Affine> {
        match self.values.get(&value) {
            Some(lanes) => lanes.affine,
            None => {
                assert!(!value.is_instruction(), "{value:?} is used before it is made");
                Some(Affine::certain(value, 0))
            }
        }
    }

    /// Computes an affine value for the chunk's first lane.
    pub fn scalar(&self, value: Value) -> Value {
        self.affine(value).expect("its shape has a stride").first
    }

    /// The first lane may be masked off, so the copy drops the flags that would make its result
    /// poison.
    pub fn for_first_lane(&self, instruction: Value) -> Value {
        let operands: Vec<Value> =
            instruction.operands().into_iter().map(|o| self.scalar(o)).collect();
        if instruction.is(Opcode::Or) && instruction.never_wraps() {
            return self.code.binary(Opcode::Add, operands[0], operands[1]);
        }
        let copy = self.copy(instruction, &operands);
        if instruction.operands().into_iter().any(|operand| !self.shapes.of(operand).is_uniform()) {
            copy.drop_poison_flags();
        }
        copy
    }

    pub fn copy(&self, instruction: Value, operands: &[Value]) -> Value {
        let copy = self.code.copy_here(instruction);
        operands.iter().enumerate().for_each(|(index, value)| copy.set_operand(index, *value));
        copy
    }

    /// The least and the greatest value of an affine integer with a positive stride, and whether it
    /// does not wrap between them.
    fn ends(&self, affine: Affine, signed: bool) -> Option<(Value, Value, Value)> {
        let (code, span) = (self.code, affine.stride * i64::from(self.wide.width - 1));
        let bits = affine.first.ty().bits().filter(|bits| (8..=64).contains(bits))?;
        (span > 0 && span.ilog2() + 1 < bits).then(|| {
            let last = code.binary_with(Opcode::Add, affine.first, span as u128);
            let order = if signed { IntPredicate::Sle } else { IntPredicate::Ule };
            (affine.first, last, code.both(affine.holds, code.compare(order, affine.first, last)))
        })
    }

    /// Of two operands, the one with a positive stride, and the other, which is uniform.
    fn against_uniform(&self, instruction: Value) -> Option<(usize, Affine, Value)> {
        let own = usize::from(self.shapes.of(instruction.operand(0)).is_uniform());
        let other =
            Some(instruction.operand(1 - own)).filter(|o| self.shapes.of(*o).is_uniform())?;
        Some((own, self.affine(instruction.operand(own))?, self.scalar(other)))
    }

    /// The speculative affine form of `instruction`.
    pub fn speculate_affine(&self, instruction: Value) -> Option<Affine> {
        use IntPredicate::*;
        let code = self.code;
        match instruction.opcode()? {
            Opcode::ZExt | Opcode::SExt if instruction.ty().bits()? <= 64 => {
                let affine = self.affine(instruction.operand(0))?;
                let (.., holds) = self.ends(affine, instruction.is(Opcode::SExt))?;
                Some(Affine { first: self.for_first_lane(instruction), holds, ..affine })
            }
            Opcode::Call => {
                let name = calls::llvm_intrinsic(instruction)?;
                let order = match name.as_str() {
                    "umin" => Ule,
                    "smin" => Sle,
                    "umax" | "usub.sat" => Uge,
                    "smax" => Sge,
                    _ => return None,
                };
                let (own, affine, bound) = self.against_uniform(instruction)?;
                let (first, last, holds) = self.ends(affine, matches!(order, Sle | Sge))?;
                let nearest = if matches!(order, Ule | Sle) { last } else { first };
                let holds = code.both(holds, code.compare(order, nearest, bound));
                match (name.as_str(), own) {
                    ("usub.sat", 0) => Some(Affine {
                        first: code.binary(Opcode::Sub, first, bound),
                        holds,
                        ..affine
                    }),
                    ("usub.sat", _) => None,
                    _ => Some(Affine { holds, ..affine }),
                }
            }
            Opcode::Select => {
                let rises = |arm| {
                    Some((arm, self.affine(instruction.operand(arm)).filter(|l| l.stride > 0)?))
                };
                let (arm, affine) = rises(1).or_else(|| rises(2))?;
                let bits = self.bits(instruction.operand(0));
                let strays = code.both(self.mask, if arm == 1 { code.not(bits) } else { bits });
                Some(Affine {
                    holds: code.both(affine.holds, code.compare_with(Eq, strays, 0)),
                    ..affine
                })
            }
            // A lane that `freeze` has given a value must have that value in both forms.
            Opcode::Freeze => None,
            _ => {
                let forms: Vec<Affine> = instruction
                    .operands()
                    .into_iter()
                    .map(|o| self.affine(o))
                    .collect::<Option<_>>()?;
                let strides: Vec<i64> = forms.iter().map(|affine| affine.stride).collect();
                let stride = linear_stride(instruction, &strides)?;
                let holds = forms
                    .iter()
                    .fold(Value::bool(true), |all, affine| code.both(all, affine.holds));
                Some(Affine { first: self.for_first_lane(instruction), stride, holds })
            }
        }
    }

    /// The mask for a comparison of an affine value with a uniform one. Usually the first and the
    /// last lane agree, and then so do all the lanes between them.
    pub fn compare_affine(&self, comparison: Value) -> Option<Value> {
        use IntPredicate::*;
        let (code, predicate) = (self.code, comparison.int_predicate()?);
        let (own, affine, bound) = self.against_uniform(comparison)?;
        let (first, last, holds) = self.ends(affine, matches!(predicate, Sgt | Sge | Slt | Sle))?;
        let at = |end| {
            if own == 0 {
                code.compare(predicate, end, bound)
            } else {
                code.compare(predicate, bound, end)
            }
        };
        let by_vector = || Some(self.wide.bits(self.widen(comparison)?));
        if matches!(predicate, Eq | Ne) {
            let (span, distance) =
                (code.binary(Opcode::Sub, last, first), code.binary(Opcode::Sub, bound, first));
            let misses = code.both(affine.holds, code.compare(Ugt, distance, span));
            return code.usually(
                misses,
                || Some(if predicate == Eq { self.none() } else { self.all() }),
                by_vector,
            );
        }
        // The comparison is monotonic in the lane: true at one end implies true in all lanes, and
        // false at the other end implies false in all.
        let is_true_below = matches!(predicate, Ult | Ule | Slt | Sle) == (own == 0);
        let (hardest, easiest) = if is_true_below { (last, first) } else { (first, last) };
        let everywhere = || (code.both(holds, at(hardest)), self.all());
        let nowhere = || (code.both(holds, code.not(at(easiest))), self.none());
        let fails_check = |user: &Value| is_check(*user) && user.operand(1) == Value::bool(false);
        let is_checked = comparison.users().iter().all(|user| is_check(*user));
        let (likely, outcome) =
            if comparison.users().iter().any(fails_check) { nowhere() } else { everywhere() };
        code.usually(
            likely,
            || Some(outcome),
            || match is_checked {
                true => by_vector(),
                false => {
                    let (next, outcome) =
                        if outcome == self.all() { nowhere() } else { everywhere() };
                    code.usually(next, || Some(outcome), by_vector)
                }
            },
        )
    }

    /// Expands an affine value to a vector.
    pub fn spread(&self, affine: Affine) -> Value {
        let (code, wide, ty) = (self.code, self.wide, affine.first.ty());
        match affine.stride {
            0 => wide.splat(affine.first),
            stride if ty.is_pointer() => {
                code.offset(affine.first, wide.steps(Type::int(64), stride))
            }
            stride => code.binary(Opcode::Add, wide.splat(affine.first), wide.steps(ty, stride)),
        }
    }
}
