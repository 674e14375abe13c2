//! NEON's operations on one integer.
//!
//! A mnemonic is a sign (`s` or `u`), then `q` if it saturates and `r` if it rounds, and then the
//! operation. Each is computed exactly at twice the width, and then saturated or truncated.

use crate::llvm::IntPredicate::*;
use crate::llvm::Opcode::*;
use crate::llvm::{Builder, Type, Value};

pub fn element(b: &Builder, name: &str, inputs: &[Value], ty: Type) -> Option<Value> {
    let (bits, result_bits) = (inputs[0].ty().bits()?, ty.bits()?);
    let wide = |value, is_signed| b.resize(value, (2 * bits).max(32), is_signed);
    Some(match (name, inputs) {
        ("add", &[x, y]) => b.binary(Add, x, y),
        ("and", &[x, y]) => b.binary(And, x, y),
        ("or", &[x, y]) => b.binary(Or, x, y),
        ("xor", &[x, y]) => b.binary(Xor, x, y),
        ("smax" | "smin" | "umax" | "umin", _) => {
            b.intrinsic(&format!("llvm.{name}"), &[ty], inputs)
        }
        ("abs", &[x]) => absolute(b, x),
        ("cls", &[x]) => {
            let differing = b.binary(Xor, x, b.binary_with(AShr, x, (bits - 1).into()));
            b.binary_with(Sub, b.intrinsic("llvm.ctlz", &[ty], &[differing, Value::bool(false)]), 1)
        }
        ("pmul" | "pmull", &[x, y]) => carryless_product(b, b.resize(x, result_bits, false), y)?,
        // These add an integer of the other sign.
        ("suqadd" | "usqadd", &[x, y]) => {
            let is_signed = name == "suqadd";
            let sum = b.binary(Add, wide(x, is_signed), wide(y, !is_signed));
            saturate(b, sum, bits, is_signed)
        }
        ("rshrn", &[x, count]) => {
            b.resize(shift_right(b, wide(x, false), wide(count, false), true), result_bits, false)
        }
        ("raddhn" | "rsubhn", &[x, y]) => {
            let whole = b.binary(if name == "raddhn" { Add } else { Sub }, x, y);
            let high = shift_right(b, whole, Value::int(x.ty(), result_bits.into()), true);
            b.resize(high, result_bits, false)
        }
        ("vsli", &[kept, x, count]) => {
            let count = b.resize(count, bits, false);
            let low = b.not(b.binary(Shl, Value::ones(ty), count));
            b.binary(Or, b.binary(And, kept, low), b.binary(Shl, x, count))
        }
        (_, &[state, data]) if name.starts_with("crc32") => crc(b, name, state, data)?,
        _ => return arithmetic(b, name, inputs, result_bits),
    })
}

fn arithmetic(b: &Builder, name: &str, inputs: &[Value], result_bits: u32) -> Option<Value> {
    let (is_signed, name) = (name.starts_with('s'), name.strip_prefix(['s', 'u'])?);
    let (saturates, name) = (name.starts_with('q'), name.trim_start_matches('q'));
    let (rounds, name) = (name.starts_with('r'), name.trim_start_matches('r'));
    let bits = inputs[0].ty().bits()?;
    let wide = Type::int((2 * bits).max(32));
    let constant = |value: u32| Value::int(wide, value.into());
    let widen = |value, is_signed| Some(b.resize(value, wide.bits()?, is_signed));
    let operands: Option<Vec<_>> = inputs.iter().map(|&it| widen(it, is_signed)).collect();
    let exact = match (name, &*operands?) {
        ("add", &[x, y]) => b.binary(Add, x, y),
        ("sub", &[x, y]) => b.binary(Sub, x, y),
        ("abs", &[x]) => absolute(b, x),
        ("neg", &[x]) => b.binary(Sub, constant(0), x),
        ("abd", &[x, y]) => absolute(b, b.binary(Sub, x, y)),
        ("hadd", &[x, y]) => shift_right(b, b.binary(Add, x, y), constant(1), rounds),
        ("hsub", &[x, y]) => shift_right(b, b.binary(Sub, x, y), constant(1), rounds),
        ("mull", &[x, y]) => b.binary(Mul, x, y),
        ("dmulh", &[x, y]) => shift_right(b, b.binary(Mul, x, y), constant(bits - 1), rounds),
        ("dmull", &[x, y]) => {
            let product = b.resize(b.binary(Mul, x, y), result_bits, true);
            return Some(b.intrinsic("llvm.sadd.sat", &[product.ty()], &[product, product]));
        }
        ("xtn" | "xtun", &[x]) => x,
        ("shrn" | "shrun", &[x, count]) => shift_right(b, x, count, rounds),
        // The count is the low byte, and a negative one shifts right. Longer shifts change nothing more.
        ("shl" | "shlu", &[x, count]) => {
            let count = widen(b.resize(count, 8, true), true)?;
            let at_most = |count, most| b.intrinsic("llvm.umin", &[wide], &[count, constant(most)]);
            let mut left = b.binary(Shl, x, at_most(count, bits));
            if saturates && !is_signed {
                // It could reach the sign bit.
                left = b.intrinsic("llvm.umin", &[wide], &[left, Value::int(wide, 1 << bits)]);
            }
            let back = at_most(b.binary(Sub, constant(0), count), bits + 1);
            b.select(b.compare_with(Slt, count, 0), shift_right(b, x, back, rounds), left)
        }
        _ => return None,
    };
    let is_result_signed = is_signed && !matches!(name, "xtun" | "shrun" | "shlu");
    Some(match saturates {
        true => saturate(b, exact, result_bits, is_result_signed),
        false => b.resize(exact, result_bits, false),
    })
}

fn absolute(b: &Builder, x: Value) -> Value {
    b.intrinsic("llvm.abs", &[x.ty()], &[x, Value::bool(false)])
}

/// An arithmetic shift, which `rounds` halves upwards.
fn shift_right(b: &Builder, mut x: Value, count: Value, rounds: bool) -> Value {
    if rounds {
        let unit = b.binary(Shl, Value::int(x.ty(), 1), count);
        x = b.binary(Add, x, b.binary_with(LShr, unit, 1));
    }
    b.binary(AShr, x, count)
}

/// The nearest integer of `bits` bits to `x`, which is signed and wider.
fn saturate(b: &Builder, x: Value, bits: u32, is_signed: bool) -> Value {
    let most = (1u128 << (bits - u32::from(is_signed))) - 1;
    let limit =
        |name, x: Value, limit| b.intrinsic(name, &[x.ty()], &[x, Value::int(x.ty(), limit)]);
    let least = if is_signed { !most } else { 0 };
    b.resize(limit("llvm.smax", limit("llvm.smin", x, most), least), bits, false)
}

/// `x` if bit `index` of `word` is set, and otherwise zero.
fn if_set(b: &Builder, word: Value, index: u32, x: Value) -> Value {
    let is_set = b.compare_with(Ne, b.binary_with(And, word, 1 << index), 0);
    b.select(is_set, x, Value::zero(x.ty()))
}

fn carryless_product(b: &Builder, x: Value, y: Value) -> Option<Value> {
    let terms = (0..y.ty().bits()?).map(|bit| if_set(b, y, bit, b.binary_with(Shl, x, bit.into())));
    terms.reduce(|sum, term| b.binary(Xor, sum, term))
}

/// `crc32` or `crc32c`, and a letter for the size of the data.
fn crc(b: &Builder, name: &str, state: Value, data: Value) -> Option<Value> {
    let (kind, size) = name.split_at(name.len() - 1);
    let polynomial = Value::u32(if kind == "crc32c" { 0x82F6_3B78 } else { 0xEDB8_8320 });
    let bits = 8 << "bhwx".find(size)?;
    Some((0..bits).fold(state, |state, bit| {
        let next = b.resize(b.binary_with(LShr, data, bit), 32, false);
        let reduction = if_set(b, b.binary(Xor, state, next), 0, polynomial);
        b.binary(Xor, b.binary_with(LShr, state, 1), reduction)
    }))
}
