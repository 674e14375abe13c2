//! Connects `khal-math` to a shader: its estimates become intrinsics, and it replaces the instructions that a
//! shading language need not round correctly.
//!
//! ```llvm
//! %q = fdiv float %x, %y    =>    %q = call float @khal.math.divf(float %x, float %y)
//! ```
//!
//! Each replacement gives the host's result.

use super::Intrinsic;
use crate::Symbol;
use crate::intrinsic::{Named, half_conversion, maths_name};
use crate::llvm::{Function, Opcode, Value};

/// Starts the name of a conversion that stays one call until loops have been unrolled.
const LATE: &str = "khal.late.";

/// Gives `function` a body if it is an estimate of `khal-math` or a conversion of halves, and tells whether
/// it was.
pub fn bind(function: Function, symbol: &Symbol) -> bool {
    if let Some(own) = maths_name(&symbol.path).and_then(intrinsic) {
        own.bind(function);
        return true;
    }
    let Some(conversion) = half_conversion(symbol) else { return false };
    function.forward_to(&format!("{LATE}{}", conversion.name()), &["pure"]);
    true
}

/// The intrinsic that replaces a function of `khal-math`.
fn intrinsic(name: &str) -> Option<Intrinsic> {
    use Intrinsic::{Estimate, Has, PackHalf, UnpackHalf};
    match name {
        "native_fma" | "native_fmaf" => Some(Intrinsic::MultiplyAdd),
        _ => Intrinsic::from_name(name)
            .filter(|it| matches!(it, Estimate(_) | Has(_) | UnpackHalf | PackHalf)),
    }
}

/// The function of `khal-math` to use for `instruction`, for [`Kernel::expand_maths`](crate::Kernel::expand_maths).
pub fn replacement(instruction: Value) -> Option<&'static str> {
    late_conversion(instruction).or_else(|| exact_version(instruction))
}

/// The function for a conversion of a half that [`bind`] left as a call.
fn late_conversion(instruction: Value) -> Option<&'static str> {
    let name = instruction.callee_name()?;
    let conversions = ["f16_to_f32", "f32_to_f16", "bf16_to_f32", "f32_to_bf16"];
    conversions.into_iter().find(|&it| name.strip_prefix(LATE) == Some(it))
}

/// The function to use where a shader's own instruction need not round correctly.
fn exact_version(instruction: Value) -> Option<&'static str> {
    let is_single = instruction.ty().bits() == Some(32);
    let is_long = || instruction.operand(0).ty().bits() == Some(64);
    match instruction.opcode().filter(|_| !instruction.allows_fast_math())? {
        Opcode::FDiv => Some(if is_single { "divf" } else { "div" }),
        Opcode::UIToFP if is_single && is_long() => Some("u64_to_f32"),
        Opcode::SIToFP if is_single && is_long() => Some("i64_to_f32"),
        _ => match instruction.callee_name()?.as_str() {
            "llvm.sqrt.f32" => Some("sqrtf"),
            "llvm.sqrt.f64" => Some("sqrt"),
            "llvm.fma.f32" => Some("fmaf"),
            "llvm.fma.f64" => Some("fma"),
            _ => None,
        },
    }
}
