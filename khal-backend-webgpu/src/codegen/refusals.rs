//! Finds what WGSL cannot express, and makes the kernel require it.
//!
//! ```llvm
//! %sum = fadd double %x, %y                      =>    requirements: [f64]
//! %old = atomicrmw add ptr %p, i64 1 monotonic   =>    requirements: [64-bit-atomics]
//! ```
//!
//! No device has these features, so a launch is an error that names one, and the program's other kernels still
//! run. An `f64` that is only moved is two words, and needs nothing.

use khal_compiler::Kernel;
use khal_compiler::llvm::{Opcode, Type, Value};
use khal_core::feature::{CROSS_DEVICE_SCOPE, DEVICE_BARRIER};

use crate::abi::feature::{ATOMICS_64, F64, MEMORY_ORDERING};

const ABSENT: [&str; 5] = [F64, ATOMICS_64, DEVICE_BARRIER, CROSS_DEVICE_SCOPE, MEMORY_ORDERING];

/// Tells whether the kernel now requires something that no device has.
pub fn find(kernel: &mut Kernel<'_>) -> bool {
    for at in kernel.entry().instructions() {
        if computes_with_f64(at) {
            kernel.require(F64);
        }
        if at.ordering().is_some() && kernel.module.size_of(accessed(at)) > 4 {
            kernel.require(ATOMICS_64);
        }
    }
    ABSENT.iter().any(|feature| kernel.shader.requires(feature))
}

fn computes_with_f64(at: Value) -> bool {
    use Opcode::*;
    let computes = matches!(
        at.opcode(),
        Some(FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp | FPExt | FPTrunc | Call)
            | Some(FPToUI | FPToSI | UIToFP | SIToFP)
    );
    let is_f64 = |value: &Value| value.ty().scalar() == Type::float(64);
    computes && (is_f64(&at) || at.operands().iter().any(is_f64))
}

/// The type of the memory that an atomic reaches.
fn accessed(atomic: Value) -> Type {
    match atomic.opcode() {
        Some(Opcode::Load) => atomic.ty(),
        Some(Opcode::Store) => atomic.operand(0).ty(),
        _ => atomic.operand(1).ty(),
    }
}
