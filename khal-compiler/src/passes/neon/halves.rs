//! The assembly of the crate `half`. Apple's processors all have its instructions, so there the crate
//! makes no test, and has no portable code to fall back on.

use super::elements;
use crate::intrinsic::{Callee, Common, Conversion, Named};
use crate::llvm::{Builder, FloatPredicate, Function, Opcode, Type, TypeKind, Value};

/// `function` is `half::binary16::arch::aarch64::{name}`, which is one `asm!`.
pub fn replace_assembly(function: Function, name: &str) {
    let is_assembly = |call: &Value| call.called().and_then(Value::as_assembly).is_some();
    for call in function.instructions().into_iter().filter(is_assembly) {
        if let Some(result) = rewrite(&Builder::before(call), name, &call.arguments(), call.ty()) {
            call.replace(result);
        }
    }
}

fn rewrite(b: &Builder, name: &str, arguments: &[Value], ty: Type) -> Option<Value> {
    let (single, double) = (Type::float(32), Type::float(64));
    let [to_single, to_half] =
        [Conversion::from_name("f16_to_f32")?, Conversion::from_name("f32_to_f16")?];
    let widen = |x| Common::Convert(to_single).call(b, single, &[x]);
    let narrow = |x| Common::Convert(to_half).call(b, Type::int(16), &[x]);
    // An `f32` has over twice the digits, so rounding twice gives what rounding once would.
    let apply = |opcode| narrow(b.binary(opcode, widen(arguments[0]), widen(arguments[1])));
    let inputs = arguments.iter().flat_map(|&argument| elements(b, argument));
    let results: Vec<Value> = match name.strip_suffix("_fp16")? {
        "add_f16" => vec![apply(Opcode::FAdd)],
        "subtract_f16" => vec![apply(Opcode::FSub)],
        "multiply_f16" => vec![apply(Opcode::FMul)],
        "divide_f16" => vec![apply(Opcode::FDiv)],
        "f16_to_f32" | "f16x4_to_f32x4" => inputs.map(widen).collect(),
        "f32_to_f16" | "f32x4_to_f16x4" => inputs.map(narrow).collect(),
        "f16_to_f64" | "f16x4_to_f64x4" => {
            inputs.map(|x| b.cast(Opcode::FPExt, widen(x), double)).collect()
        }
        "f64_to_f16" => inputs.map(|x| narrow(round_to_odd(b, x))).collect(),
        // This assembly does round twice.
        "f64x4_to_f16x4" => inputs.map(|x| narrow(b.cast(Opcode::FPTrunc, x, single))).collect(),
        _ => return None,
    };
    // The outputs that follow the results are scratch registers.
    let mut results = results.into_iter();
    let mut output = |ty: Type| match ty.kind() {
        _ if results.len() == 0 => Value::zero(ty),
        TypeKind::Vector(_, len) => b.vector(&Vec::from_iter(results.by_ref().take(len as usize))),
        _ => results.next().expect("some are left"),
    };
    Some(match ty.kind() {
        TypeKind::Struct(fields) => {
            b.aggregate(ty, &Vec::from_iter(fields.into_iter().map(output)))
        }
        _ => output(ty),
    })
}

/// An `f64` as an `f32` that is truncated, and odd unless it is exact. Rounding that to fewer digits
/// gives what rounding the `f64` would.
fn round_to_odd(b: &Builder, x: Value) -> Value {
    let nearest = b.cast(Opcode::FPTrunc, x, Type::float(32));
    let magnitude = |x: Value| b.intrinsic("llvm.fabs", &[x.ty()], &[x]);
    let (rounded, exact) = (magnitude(b.cast(Opcode::FPExt, nearest, x.ty())), magnitude(x));
    let flag = |predicate| b.resize(b.compare_floats(predicate, rounded, exact), 32, false);
    let bits = b.cast(Opcode::BitCast, nearest, Type::int(32));
    let truncated = b.binary(Opcode::Sub, bits, flag(FloatPredicate::Ogt));
    let odd = b.binary(Opcode::Or, truncated, flag(FloatPredicate::One));
    b.cast(Opcode::BitCast, odd, nearest.ty())
}
