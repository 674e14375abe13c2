//! Floats. WGSL may fuse and reorder them, and has no way to forbid that.
//!
//! ```text
//! x + y    =>    fma(x, one, y)
//! x * y    =>    fma(x, y, negative_zero)
//! ```
//!
//! Each is still one instruction, and rounds as the plain operation does, whether or not the device fuses it. But
//! the two constants come from the launch block, so a compiler sees no sum to reorder and no product to fuse.
//!
//! A driver with no `fma` of its own splits each again, and Mesa then reorders the sums. So unless `fma` is known to
//! be one operation, each result's bits also pass through an exclusive or with the launch block's zero.

use khal_compiler::Result;
use khal_compiler::llvm::{FloatPredicate, Opcode, Value};
use khal_compiler::shader::expand::feeds_only_arithmetic;

use super::inputs::Opaque;
use super::state::{Emitter, untranslatable};
use crate::abi::constant;
use crate::codegen::wgsl::Operator::*;
use crate::codegen::wgsl::{Id, Type};

const SIGN: u32 = 1 << 31;
const FRACTION_BITS: u32 = 23;
const BIAS: u32 = 127;

impl Emitter<'_> {
    pub fn float(&mut self, at: Value, opcode: Opcode) -> Result<Vec<Id>> {
        use Opcode::*;
        let (source, result) = (at.operand(0).ty(), at.ty());
        let is_odd = |ty: khal_compiler::llvm::Type| {
            self.width(ty) > 64 || (ty.is_float() && ty.bits() != Some(32))
        };
        if is_odd(source) || is_odd(result) {
            return Err(untranslatable(at));
        }
        let x = Vec::from_iter(at.operands().into_iter().map(|operand| self.get_scalar(operand)));
        let is_fast = at.allows_fast_math();
        Ok(vec![match opcode {
            UIToFP | SIToFP => self.integer_to_float(at.operand(0), opcode == SIToFP),
            FPToUI | FPToSI => {
                let words = self.float_to_integer(x[0], self.width(result), opcode == FPToSI);
                return Ok(self.join_words(&words, result));
            }
            FCmp => {
                self.compare_floats(at.float_predicate().expect("an fcmp"), [x[0], x[1]], is_fast)
            }
            FNeg if is_fast || feeds_only_arithmetic(at) => self.code.pure(Type::F32, "-$0", &x),
            // WGSL's negation may flush a denormal, or change a NaN.
            FNeg => self.flip_sign(x[0], Id::u32(SIGN)),
            FAdd if is_fast => self.code.pure(Type::F32, "$0 + $1", &x),
            FSub if is_fast => self.code.pure(Type::F32, "$0 - $1", &x),
            FMul if is_fast => self.code.pure(Type::F32, "$0 * $1", &x),
            FAdd => self.exactly("fma($0, $2, $1)", [x[0], x[1]], Opaque::One),
            FSub => self.exactly("fma(-$1, $2, $0)", [x[0], x[1]], Opaque::One),
            FMul => self.exactly("fma($0, $1, $2)", [x[0], x[1]], Opaque::NegativeZero),
            FDiv => self.code.pure(Type::F32, "$0 / $1", &x),
            _ => return Err(untranslatable(at)),
        }])
    }

    fn exactly(&mut self, form: &'static str, [x, y]: [Id; 2], neutral: Opaque) -> Id {
        let neutral = self.opaque(neutral, Type::F32);
        let result = self.code.pure(Type::F32, form, &[x, y, neutral]);
        self.keep_rounding(result)
    }

    /// NVIDIA's driver would round a product of constants first.
    pub fn multiply_add(&mut self, [mut x, y, z]: [Id; 3]) -> Id {
        if x.known().is_some() && y.known().is_some() {
            x = self.code.at_run_time(x);
        }
        let result = self.code.pure(Type::F32, "fma($0, $1, $2)", &[x, y, z]);
        self.keep_rounding(result)
    }

    /// The result of an `fma`, which no later operation can be merged with.
    fn keep_rounding(&mut self, result: Id) -> Id {
        let (zero, is_fused) = (self.opaque(Opaque::Zero, Type::U32), self.is_set(constant::FUSED));
        let zero = self.code.select(is_fused, Id::ZERO, zero);
        self.code.pure(Type::F32, "bitcast<f32>(bitcast<u32>($0) ^ $1)", &[result, zero])
    }

    fn flip_sign(&mut self, x: Id, sign: Id) -> Id {
        let bits = self.code.cast(x, Type::U32);
        let flipped = self.code.binary(Xor, bits, sign);
        self.code.cast(flipped, Type::F32)
    }

    fn integer_to_float(&mut self, integer: Value, is_signed: bool) -> Id {
        let words = self.get_words(integer, 0, is_signed);
        if let [_] = words[..] {
            return self.code.pure(
                Type::F32,
                if is_signed { "f32(i32($0))" } else { "f32($0)" },
                &words,
            );
        }
        let sign = if is_signed { self.sign(&words) } else { Id::ZERO };
        let magnitude = self.apply_sign(&words, sign);
        // A sticky bit stands for all that does not fit a word, so the one rounding is the right one.
        let dropped = self.code.pure(Type::U32, "32u - countLeadingZeros($0)", &magnitude[1..]);
        let top = self.shift(ShiftRight, magnitude.clone(), dropped);
        let kept = self.shift(ShiftLeft, top.clone(), dropped);
        let is_inexact = self.code.binary(NotEqual, kept[0], magnitude[0]);
        let form = "f32($0 | u32($1)) * bitcast<f32>(($2 + 127u) << 23u)";
        let result = self.code.pure(Type::F32, form, &[top[0], is_inexact, dropped]);
        let sign = self.code.binary_with(And, sign, SIGN);
        self.flip_sign(result, sign)
    }

    /// The result is unspecified if it does not fit `bits`.
    fn float_to_integer(&mut self, x: Id, bits: u32, is_signed: bool) -> Vec<Id> {
        if bits <= 32 {
            return vec![self.code.pure(
                Type::U32,
                if is_signed { "u32(i32($0))" } else { "u32($0)" },
                &[x],
            )];
        }
        let word = self.code.cast(x, Type::U32);
        let exponent = self.extract_bits(&[word], FRACTION_BITS, 8);
        let fraction = self.code.binary_with(ShiftLeft, word, 31 - FRACTION_BITS);
        let at_top = vec![Id::ZERO, self.code.binary_with(Or, fraction, SIGN)];
        let amount = self.code.binary(Sub, Id::u32(BIAS + 63), exponent);
        let is_small = self.code.binary_with(Less, exponent, BIAS);
        let magnitude = self.shift(ShiftRight, at_top, amount);
        let magnitude = Vec::from_iter(
            magnitude.into_iter().map(|it| self.code.select(is_small, Id::ZERO, it)),
        );
        let sign = if is_signed { self.sign(&[word]) } else { Id::ZERO };
        self.apply_sign(&magnitude, sign)
    }

    /// An unordered comparison is the opposite of an ordered one. WGSL's `x != x` can be false for a NaN, so a
    /// test for one reads the bits.
    ///
    /// NVIDIA's driver turns `if x < y { y } else { x }` into a maximum, which differs for a NaN. So the result of an
    /// ordering is hidden from what uses it.
    fn compare_floats(&mut self, predicate: FloatPredicate, [x, y]: [Id; 2], is_fast: bool) -> Id {
        use FloatPredicate::*;
        let mut test = |form| self.code.pure(Type::Bool, form, &[x, y]);
        let mut result = match predicate {
            Oeq | Une => test("$0 == $1"),
            Ogt | Ule => test("$0 > $1"),
            Oge | Ult => test("$0 >= $1"),
            Olt | Uge => test("$0 < $1"),
            Ole | Ugt => test("$0 <= $1"),
            One | Ueq => test("($0 < $1) | ($0 > $1)"),
            Uno | Ord => {
                let [x, y] = [x, y].map(|value| self.is_nan(value));
                self.code.binary(Or, x, y)
            }
            False | True => Id::bool(false),
        };
        if !is_fast && matches!(predicate, Ogt | Ule | Oge | Ult | Olt | Uge | Ole | Ugt) {
            let zero = self.opaque(Opaque::Zero, Type::U32);
            let never = self.code.binary_with(NotEqual, zero, 0);
            result = self.code.pure(Type::Bool, "$0 != $1", &[result, never]);
        }
        if matches!(predicate, Une | Ule | Ult | Uge | Ugt | Ueq | Ord | True) {
            self.code.not(result)
        } else {
            result
        }
    }

    fn is_nan(&mut self, x: Id) -> Id {
        let bits = self.code.cast(x, Type::U32);
        let magnitude = self.code.binary_with(And, bits, !SIGN);
        self.code.binary(Less, Id::u32(f32::INFINITY.to_bits()), magnitude)
    }
}
