//! The kernels. A prompt's tokens go through products of matrices, and each later token through products
//! of a matrix and a vector, whose time is that of reading the weights.

pub mod attention;
pub mod prompt;
pub mod token;

use half::bf16;
use khal_std::prelude::*;

/// Eight elements, which a lane loads at once. Every row has a multiple of them.
pub type Eight = Packed<bf16, 8>;

/// The cosine and the sine of an angle.
pub type Rotation = [f32; 2];

#[inline]
fn widen(eight: Eight) -> [f32; 8] {
    // A `bf16` is the high half of an `f32`, so each takes one instruction from its word.
    let Packed(words): Packed<u32, 4> = bytemuck::cast(eight);
    std::array::from_fn(|at| {
        f32::from_bits(if at % 2 == 0 { words[at / 2] << 16 } else { words[at / 2] & !0xffff })
    })
}

#[inline]
fn dot(a: [f32; 8], b: [f32; 8]) -> f32 {
    (0..8).map(|at| a[at] * b[at]).sum()
}

#[inline]
fn rotate([x, y]: [f32; 2], [cos, sin]: Rotation) -> [f32; 2] {
    [x * cos - y * sin, x * sin + y * cos]
}

#[inline]
fn silu(x: f32) -> f32 {
    x / (1.0 + (-x).exp())
}
