//! Lowers the conversions of `f16` and `bf16`, and the arithmetic that the crate `half` does in `f32`.
//!
//! ```text
//! %x = call float @khal.cuda.f16_to_f32(i16 %a)
//! %y = call float @khal.cuda.f16_to_f32(i16 %b)      =>      %c = fadd half %a, %b
//! %c = call i16 @khal.cuda.f32_to_f16(fadd %x, %y)
//! ```
//!
//! An `f32` has over twice the digits of either, so rounding a sum or a product to it first changes
//! nothing. Neighbouring operations then become one on a pair, and so do two conversions whose
//! results make up one word.

use khal_compiler::intrinsic::{Callee, Common, Conversion, has_feature};
use khal_compiler::llvm::{Builder, Function, Machine, Opcode, Type, Value};
use khal_compiler::{Kernel, Result};
use khal_core::HalfFormat;

use super::intrinsic::Placeholder;
use crate::architecture::SM_80;

pub fn bind(function: Function, conversion: Conversion) {
    let (own, result) = (Placeholder::Convert(conversion), function.result_type());
    match conversion {
        Conversion::Narrow(HalfFormat::Bf16) => function.define(|b, x| {
            let portable = Common::Convert(conversion).call(b, result, x);
            b.select(has_feature(b, SM_80.name), own.call(b, result, x), portable)
        }),
        _ => own.bind(function),
    }
}

pub fn lower(kernel: &Kernel<'_>, machine: &Machine) -> Result<()> {
    let mut has_arithmetic = false;
    let words =
        Vec::from_iter(kernel.entry().instructions().into_iter().filter(|it| it.is(Opcode::Or)));
    for (format, ty) in
        [(HalfFormat::F16, Type::float(16)), (HalfFormat::Bf16, Type::brain_float())]
    {
        let widen = Placeholder::Convert(Conversion::Widen(format));
        for call in Placeholder::Convert(Conversion::Narrow(format)).calls_in(&kernel.module) {
            let (b, wide) = (Builder::before(call), call.operand(0));
            let is_native =
                [Opcode::FAdd, Opcode::FSub, Opcode::FMul].iter().any(|&it| wide.is(it))
                    && wide.operands().into_iter().all(|operand| widen.is_called_by(operand));
            let narrow = match wide.opcode().filter(|_| is_native) {
                Some(opcode) => {
                    let bits = |index| b.cast(Opcode::BitCast, wide.operand(index).operand(0), ty);
                    b.binary(opcode, bits(0), bits(1))
                }
                None => b.cast(Opcode::FPTrunc, wide, ty),
            };
            has_arithmetic |= is_native;
            call.replace(b.cast(Opcode::BitCast, narrow, call.ty()));
        }
        for call in widen.calls_in(&kernel.module) {
            let (b, bits) = (Builder::before(call), call.operand(0));
            call.replace(match format {
                HalfFormat::F16 => {
                    b.cast(Opcode::FPExt, b.cast(Opcode::BitCast, bits, ty), call.ty())
                }
                _ => shifted(&b, bits),
            });
        }
    }
    words.into_iter().for_each(|word| _ = convert_as_pair(word));
    match has_arithmetic {
        true => kernel.module.run("function(instsimplify,adce,slp-vectorizer)", Some(machine)),
        false => Ok(()),
    }
}

/// Replaces `low | high << 16`, if each is a conversion from `f32` to one type.
fn convert_as_pair(word: Value) -> Option<()> {
    let under = |value: Value, opcode| value.is(opcode).then(|| value.operand(0));
    let half = |value| {
        under(under(value, Opcode::ZExt)?, Opcode::BitCast).filter(|it| it.is(Opcode::FPTrunc))
    };
    let is_high = |it: &Value| it.is(Opcode::Shl) && it.operand(1).as_u64() == Some(16);
    let high = word.operands().into_iter().position(|it| is_high(&it))?;
    let [low, high] = [half(word.operand(1 - high))?, half(word.operand(high).operand(0))?];
    (word.ty() == Type::int(32) && low.ty() == high.ty()).then(|| {
        let b = Builder::before(word);
        let pair = b.cast(
            Opcode::FPTrunc,
            b.vector(&[low.operand(0), high.operand(0)]),
            low.ty().vector(2),
        );
        word.replace(b.cast(Opcode::BitCast, pair, word.ty()));
    })
}

/// The `f32` whose high half is `bits`.
fn shifted(b: &Builder, bits: Value) -> Value {
    let word = b.binary_with(Opcode::Shl, b.resize(bits, 32, false), 16);
    b.cast(Opcode::BitCast, word, Type::float(32))
}
