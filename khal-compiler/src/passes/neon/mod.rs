//! Rewrites AArch64's intrinsics as portable IR, for crates such as glam.
//!
//! ```text
//! %s = call float @llvm.aarch64.neon.faddv(<4 x float> %a)
//!     =>
//! %low = fadd float %a0, %a1
//! %high = fadd float %a2, %a3
//! %s = fadd float %low, %high
//! ```
//!
//! Each gives the instruction's exact result in the default rounding mode: the order of a sum, the
//! NaN that a minimum picks, saturation, and shifts by the width or more. Any other intrinsic, such as
//! an estimate or a round of a cipher, is left, and refused by name later.

mod floats;
mod halves;
mod integers;
mod permutations;

use crate::Symbol;
use crate::llvm::{Builder, Function, Opcode, Type, TypeKind, Value};

pub fn bind(function: Function, symbol: &Symbol) {
    if let Some(name) = symbol.within("half::binary16::arch::aarch64") {
        return halves::replace_assembly(function, name);
    }
    // It takes NEON for granted, and its code for that is C. The first variant is `Portable`.
    if symbol.path == "<blake3::platform::Platform>::detect" {
        return function.define(|_, _| Value::zero(function.result_type()));
    }
    // `core::arch` writes its integer reductions with LLVM's own intrinsics.
    let prefixes = ["llvm.aarch64.neon.", "llvm.aarch64.", "llvm.vector.reduce."];
    let Some(name) = prefixes.iter().find_map(|prefix| symbol.path.strip_prefix(prefix)) else {
        return;
    };
    let name = name.split('.').next().unwrap_or(name);
    for call in function.calls() {
        let (b, arguments) = (&Builder::before(call), &call.arguments());
        // `spin_loop` and `yield` are hints for the host's pipeline.
        if matches!(name, "isb" | "hint") || permutations::store(b, name, arguments).is_some() {
            call.erase();
        } else if let Some(result) = rewrite(b, name, arguments, call.ty()) {
            call.replace(result);
        }
    }
}

/// Most families are an operation on elements, and a letter that says which elements it takes.
fn rewrite(b: &Builder, name: &str, arguments: &[Value], ty: Type) -> Option<Value> {
    if let Some(result) = permutations::rewrite(b, name, arguments, ty) {
        return Some(result);
    }
    let operands = Vec::from_iter(arguments.iter().map(|&argument| elements(b, argument)));
    let (first, is_signed) = (operands.first()?, name.starts_with('s'));
    let pair = |name: &str, pair: &[Value]| element(b, name, pair, pair[0].ty());
    let widened = |values: &[Value]| {
        let bits = ty.scalar().bits()?;
        Some(Vec::from_iter(values.iter().map(|&value| b.resize(value, bits, is_signed))))
    };
    let results: Option<Vec<Value>> = match name {
        "add" | "and" | "or" | "xor" | "smax" | "smin" | "umax" | "umin" => {
            return across(b, name, first);
        }
        "faddv" | "fmaxv" | "fminv" | "fmaxnmv" | "fminnmv" => {
            return across(b, &name[..name.len() - 1], first);
        }
        "smaxv" | "sminv" | "umaxv" | "uminv" => return across(b, &name[..4], &widened(first)?),
        "saddv" | "uaddv" => {
            return Some(b.resize(across(b, "add", first)?, ty.bits()?, is_signed));
        }
        "saddlv" | "uaddlv" => return across(b, "add", &widened(first)?),
        "saddlp" | "uaddlp" => widened(first)?.chunks(2).map(|it| pair("add", it)).collect(),
        "addp" | "faddp" | "fmaxp" | "fminp" | "fmaxnmp" | "fminnmp" | "smaxp" | "sminp"
        | "umaxp" | "uminp" => {
            operands.concat().chunks(2).map(|it| pair(&name[..name.len() - 1], it)).collect()
        }
        "sdot" | "udot" => {
            let factors = widened(&operands[1])?.into_iter().zip(widened(&operands[2])?);
            let products = Vec::from_iter(factors.map(|(x, y)| b.binary(Opcode::Mul, x, y)));
            let sums = first.iter().zip(products.chunks(4));
            sums.map(|(&sum, products)| across(b, "add", &[&[sum], products].concat())).collect()
        }
        "pmull64" => {
            let product = element(b, "pmull", arguments, Type::int(128))?;
            return Some(b.cast(Opcode::BitCast, product, ty));
        }
        // A scalar operand, such as the count of a shift, serves every element.
        _ => (0..first.len())
            .map(|index| {
                let inputs = Vec::from_iter(operands.iter().map(|it| it[index % it.len()]));
                element(b, name, &inputs, ty.scalar())
            })
            .collect(),
    };
    results.map(|results| if ty.is_vector() { b.vector(&results) } else { results[0] })
}

/// The operation `name` on one element of each operand.
fn element(b: &Builder, name: &str, inputs: &[Value], ty: Type) -> Option<Value> {
    match inputs[0].ty().kind() {
        TypeKind::Int(_) => integers::element(b, name, inputs, ty),
        _ if inputs[0].ty().is_float() => floats::element(b, name, inputs, ty),
        _ => None,
    }
}

/// Reduces `values` as a balanced tree, which is the hardware's order.
fn across(b: &Builder, name: &str, values: &[Value]) -> Option<Value> {
    if let [value] = *values {
        return Some(value);
    }
    let (low, high) = values.split_at(values.len() / 2);
    element(b, name, &[across(b, name, low)?, across(b, name, high)?], values[0].ty())
}

/// The elements of a vector, or else the value alone.
fn elements(b: &Builder, value: Value) -> Vec<Value> {
    match value.ty().kind() {
        TypeKind::Vector(_, len) => {
            (0..len).map(|index| b.extract_element(value, Value::u32(index))).collect()
        }
        _ => vec![value],
    }
}
