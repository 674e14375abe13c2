//! The steps that several functions share.

#![allow(clippy::unnecessary_cast, reason = "`Float` is `f32` in only one copy")]

use super::{Float, IS_SINGLE, format, mad, reciprocal, sqrt};
use crate::estimate::{self, has_close_estimates, is_fused};

/// Clamps `x`, and keeps a NaN.
#[inline]
pub fn limit(x: Float, least: Float, most: Float) -> Float {
    let x = if x < least { least } else { x };
    at_most(x, most)
}

/// The lesser of the two, or a NaN `x`.
#[inline]
pub fn at_most(x: Float, most: Float) -> Float {
    if x > most { most } else { x }
}

/// The integer nearest to `x * factor`, which is below `2^22` in magnitude, and the same as a float.
#[inline]
pub fn nearest(x: Float, factor: Float) -> (i32, Float) {
    // The last place of the sum is worth 1. This spares two conversions, which a GPU does slowly.
    const SHIFTER: Float = 1.5 / Float::EPSILON;
    let sum = mad(x, factor, SHIFTER);
    (sum.to_bits().wrapping_sub(SHIFTER.to_bits()) as i32, sum - SHIFTER)
}

/// `1 / x` within 1 ULP, for an `x` from `2^-100` to `2^100` in magnitude.
#[inline]
pub fn inverse(x: Float) -> Float {
    let rough = reciprocal(x);
    if IS_SINGLE && has_close_estimates() { rough } else { mad(mad(-x, rough, 1.0), rough, rough) }
}

/// The square root of a number from `2^-60` to `2^60`, or of zero. It is within 0.51 ULP.
#[inline]
pub fn moderate_sqrt(x: Float) -> Float {
    if !(IS_SINGLE && is_fused()) {
        return sqrt(x);
    }
    let slope = estimate::rsqrt(x as f32 + 1e-30) as Float;
    let rough = x * slope;
    mad(mad(-rough, rough, x), 0.5 * slope, rough)
}

/// Gives the sign of `x` to a result that has none.
#[inline]
pub fn with_sign_of(x: Float, magnitude: Float) -> Float {
    Float::from_bits(magnitude.to_bits() | x.to_bits() & format::SIGN)
}
