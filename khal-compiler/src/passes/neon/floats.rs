//! NEON's operations on one float.

use crate::llvm::{Builder, FloatPredicate, IntPredicate, Opcode, Type, Value};

pub fn element(b: &Builder, name: &str, inputs: &[Value], ty: Type) -> Option<Value> {
    let apply = |name: &str, x: Value| b.intrinsic(&format!("llvm.{name}"), &[x.ty()], &[x]);
    Some(match (name, inputs) {
        ("fadd", &[x, y]) => b.binary(Opcode::FAdd, x, y),
        ("fabd", &[x, y]) => apply("fabs", b.binary(Opcode::FSub, x, y)),
        ("fmax" | "fmin" | "fmaxnm" | "fminnm", &[x, y]) => {
            extreme(b, x, y, name.starts_with("fmax"), name.ends_with("nm"))?
        }
        ("facge" | "facgt", &[x, y]) => {
            let test = if name == "facge" { FloatPredicate::Oge } else { FloatPredicate::Ogt };
            b.resize(b.compare_floats(test, apply("fabs", x), apply("fabs", y)), ty.bits()?, true)
        }
        ("frintn", &[x]) => apply("roundeven", x),
        (_, &[x]) => {
            let (rounding, sign) = name.strip_prefix("fcvt")?.split_at_checked(1)?;
            let convert = match sign {
                "s" => "llvm.fptosi.sat",
                "u" => "llvm.fptoui.sat",
                _ => return None,
            };
            let rounded = match rounding {
                "a" => apply("round", x),
                "m" => apply("floor", x),
                "n" => apply("roundeven", x),
                "p" => apply("ceil", x),
                "z" => x,
                _ => return None,
            };
            b.intrinsic(convert, &[ty, x.ty()], &[rounded])
        }
        _ => return None,
    })
}

/// The greater or the lesser of two floats, where -0 is below +0. A NaN wins and is made quiet: a
/// signalling one before a quiet one, and then the first. With `prefers_numbers`, a quiet NaN loses to a
/// number. It works on the bits, since a GPU's own comparisons may flush denormals.
fn extreme(b: &Builder, x: Value, y: Value, is_max: bool, prefers_numbers: bool) -> Option<Value> {
    use IntPredicate::*;
    use Opcode::*;
    let (float, bits) = (x.ty(), x.ty().bits()?);
    let fraction = match bits {
        16 => 10,
        32 => f32::MANTISSA_DIGITS - 1,
        _ => f64::MANTISSA_DIGITS - 1,
    };
    let (all_but_sign, quiet) = ((1u128 << (bits - 1)) - 1, 1u128 << (fraction - 1));
    let infinity = all_but_sign >> fraction << fraction;
    let [x, y] = [x, y].map(|value| b.cast(BitCast, value, Type::int(bits)));
    let is_nan = |value| b.compare_with(Ugt, b.binary_with(And, value, all_but_sign), infinity);
    let is_signalling = |value| {
        b.binary(And, is_nan(value), b.compare_with(Eq, b.binary_with(And, value, quiet), 0))
    };
    // As signed integers, negative floats are in reverse order.
    let rank = |value| {
        let sign = b.binary_with(AShr, value, (bits - 1).into());
        b.binary(Xor, value, b.binary_with(LShr, sign, 1))
    };
    let mut result = b.select(b.compare(if is_max { Sgt } else { Slt }, rank(x), rank(y)), x, y);
    result = match prefers_numbers {
        true => b.select(is_nan(y), x, b.select(is_nan(x), y, result)),
        false => b.select(is_nan(x), x, b.select(is_nan(y), y, result)),
    };
    for value in [y, x] {
        result = b.select(is_signalling(value), b.binary_with(Or, value, quiet), result);
    }
    Some(b.cast(BitCast, result, float))
}
