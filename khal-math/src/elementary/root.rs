//! Cube root and hypotenuse.

use core::hint::cold_path;

use super::format::{self, BIAS, FRACTION, FRACTION_BITS, power_of_two};
use super::pair::Pair;
use super::steps::with_sign_of;
use super::{Float, IS_SINGLE, mad, sqrt};
use crate::estimate::{self, has_close_estimates};

#[inline]
#[allow(clippy::unnecessary_cast, reason = "`Float` is `f32` in only one copy")]
pub fn cbrt(x: Float) -> Float {
    let magnitude = format::split(x).1;
    // `m` is well within the range of `f32`.
    let (mut m, mut scale) = (x.abs(), 1.0);
    if !(power_of_two(-100).to_bits()..power_of_two(100).to_bits()).contains(&magnitude) {
        cold_path();
        let (significand, exponent) = format::unpack(magnitude);
        // A multiple of three makes the exponent positive.
        let (thirds, rest) = ((exponent + 1200) as u32 / 3, (exponent + 1200) as u32 % 3);
        m = Float::from_bits(format::ONE | significand & FRACTION) * power_of_two(rest as i32);
        scale = power_of_two(thirds as i32 - 400);
        if format::is_special(magnitude) {
            (m, scale) = (1.0, x.abs());
        }
    }
    let mut inverse = rough_inverse_cbrt(m as f32) as Float;
    if !IS_SINGLE {
        inverse = mad(inverse * (1.0 / 3.0), mad(-m * inverse, inverse * inverse, 1.0), inverse);
    }
    let slope = inverse * inverse;
    let root = m * slope;
    let square = Pair::product(root, root);
    let cube = Pair::product(square.high, root);
    let excess = (cube.high - m) + mad(square.low, root, cube.low);
    with_sign_of(x, mad(excess, slope * (-1.0 / 3.0), root) * scale)
}

/// `x^(-1/3)` within 0.003%.
#[inline]
fn rough_inverse_cbrt(x: f32) -> f32 {
    use crate::estimate::single::mad;
    if has_close_estimates() {
        return estimate::exp2(estimate::log2(x) * (-1.0 / 3.0));
    }
    // The bits of a float are close to its logarithm, so this is within 4%. Newton's method for the
    // inverse root needs no division.
    let guess = f32::from_bits(0x54a2_3000_u32.wrapping_sub(x.to_bits() / 3));
    let refine = |r: f32| mad(r * (1.0 / 3.0), mad(-x * r, r * r, 1.0), r);
    refine(refine(guess))
}

#[inline]
pub fn hypot(x: Float, y: Float) -> Float {
    let (a, b) = (format::split(x).1, format::split(y).1);
    let biased = ((a >> FRACTION_BITS) as i32).max((b >> FRACTION_BITS) as i32);
    let k = (biased - BIAS).clamp(1 - BIAS, BIAS - 1);
    let (x, y) = (x * power_of_two(-k), y * power_of_two(-k));
    let length = sqrt(mad(x, x, y * y)) * power_of_two(k);
    if a == format::INFINITY || b == format::INFINITY { Float::INFINITY } else { length }
}
