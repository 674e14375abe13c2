//! `f32` cube root and hypotenuse.

use crate::format::{from_significand, power_of_two, single, with_sign_of};
use crate::pair::Pair;
use crate::sqrtf;

/// The cube root.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.cbrtf"))]
pub fn cbrtf(x: f32) -> f32 {
    let magnitude = single::split(x).1;
    if single::is_special(magnitude) {
        return x;
    }
    let (significand, exponent) = single::unpack(magnitude);
    let k = exponent.div_euclid(3);
    let m = from_significand(significand) * power_of_two(exponent.rem_euclid(3));

    // The bits of a float are close to its logarithm, so this is `m^(-1/3)` within 4%. Newton's
    // method for the inverse root needs no division.
    let guess = f32::from_bits(0x54a2_3000_u32.wrapping_sub(m.to_bits() / 3));
    let refine = |r: f32| r + r * (1.0 - m * r * (r * r)) * (1.0 / 3.0);
    let inverse = refine(refine(guess));
    let slope = inverse * inverse;
    let root = m * slope;
    let square = Pair::product(root, root);
    let cube = Pair::product(square.high, root);
    let excess = (cube.high - m) + (cube.low + square.low * root);
    with_sign_of(x, (root - excess * slope * (1.0 / 3.0)) * power_of_two(k))
}

/// `sqrt(x^2 + y^2)`, with no overflow or underflow on the way.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.hypotf"))]
pub fn hypotf(x: f32, y: f32) -> f32 {
    let (a, b) = (single::split(x).1, single::split(y).1);
    if a == single::INFINITY || b == single::INFINITY {
        return f32::INFINITY;
    }
    let k = ((a.max(b) >> single::FRACTION_BITS) as i32 - single::BIAS).clamp(-126, 126);
    let (x, y) = (x * power_of_two(-k), y * power_of_two(-k));
    sqrtf(x * x + y * y) * power_of_two(k)
}
