//! Takes the sums of each product of tiles out of memory, as [`khal_compiler::products`] describes.
//!
//! ```text
//! call @khal.spirv.matrix_product(%sums, %left, %right, <shape>, %right_pitch, %left_pitch, %slab)
//!     =>   call @khal.shader.matrix_product.<shape>(<sums>, %right, %right_pitch, %left, %left_pitch, %slab)
//! ```
//!
//! A left factor in registers has its words in place of the last three operands.

use khal_compiler::llvm::Builder;
use khal_compiler::products::ProductShape;
use khal_compiler::shader::intrinsic::Intrinsic;
use khal_compiler::{Kernel, Result};

pub const PLACEHOLDER: &str = "khal.spirv.matrix_product";

pub fn unpack(kernel: &Kernel<'_>) -> Result<()> {
    for call in kernel.module.calls_to(PLACEHOLDER) {
        let (b, shape) = (Builder::before(call), ProductShape::of(call)?);
        let left = match shape.is_left_in_registers {
            true => shape.left_words(&b, call),
            false => [1, 11, 12].map(|at| call.operand(at)).into(),
        };
        let factors = [vec![call.operand(2), call.operand(10)], left].concat();
        shape.through_registers(call, &factors, |_, arguments| Intrinsic::MatrixProduct(shape).call(&b, arguments));
    }
    Ok(())
}
