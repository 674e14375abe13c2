//! Sine, cosine and tangent, over the whole range.

use core::hint::cold_path;

use super::pair::Pair;
use super::steps::{inverse, nearest};
use super::{
    EIGHTH_TURN, Float, IS_SINGLE, NEAR, QUARTER_TURN, consts, format, mad, reduce_far, series,
};

#[inline]
pub fn sin(x: Float) -> Float {
    Float::from_bits(shifted_sin(x.abs(), 0).to_bits() ^ format::split(x).0)
}

#[inline]
pub fn cos(x: Float) -> Float {
    shifted_sin(x.abs(), 1)
}

/// Both, from one reduction. For `f32` they have the bits of [`sin`] and [`cos`].
#[inline]
#[allow(dead_code, reason = "each function of `f64` has its own reduction, so they share little")]
pub fn sin_cos(x: Float) -> (Float, Float) {
    let (quadrant, r) = reduce(x.abs());
    let sin = Float::from_bits(sin_in(quadrant, r).to_bits() ^ format::split(x).0);
    (sin, sin_in(quadrant.wrapping_add(1), r))
}

#[inline]
pub fn tan(x: Float) -> Float {
    let (quadrant, Pair { high, low }) = reduce(x.abs());
    let z = high * high;
    let tan = high + mad(high * z, series::tan(z), low);
    let tan = if quadrant & 1 == 0 { tan } else { -inverse(tan) };
    Float::from_bits(tan.to_bits() ^ format::split(x).0)
}

/// `sin(x + quadrants * pi / 2)` for a non-negative `x`, and 0 or 1 quadrant.
#[inline]
fn shifted_sin(x: Float, quadrants: u32) -> Float {
    if IS_SINGLE {
        let (quadrant, r) = reduce(x);
        return sin_in(quadrant.wrapping_add(quadrants), r);
    }
    // The bound of `f64` allows one polynomial for a half turn, which is cheaper than two for a quarter.
    let (half_turns, r) = if is_far(x) {
        cold_path();
        let (quadrant, r) = reduce_far(x.to_bits());
        let (quadrant, r) = (quadrant.wrapping_add(quadrants), r.high + r.low);
        let rest = (2.0 * EIGHTH_TURN.high - r.abs()) + 2.0 * EIGHTH_TURN.low;
        (quadrant >> 1, if quadrant & 1 == 0 { r } else { rest })
    } else {
        let turned = if quadrants == 0 { x } else { x + consts::FRAC_PI_2 };
        let (half_turns, whole) = nearest(turned, consts::FRAC_1_PI);
        let k = mad(whole, 2.0, -(quadrants as Float));
        let [first, second, third, last] = QUARTER_TURN;
        (half_turns as u32, mad(k, -last, mad(k, -third, mad(k, -second, mad(k, -first, x)))))
    };
    let sin = mad(r * (r * r), series::sin(r * r), r);
    Float::from_bits(sin.to_bits() ^ if half_turns & 1 == 0 { 0 } else { format::SIGN })
}

#[inline]
fn is_far(x: Float) -> bool {
    (NEAR.to_bits()..format::INFINITY).contains(&x.to_bits())
}

/// `sin(quadrant * pi / 2 + r)`.
#[inline]
fn sin_in(quadrant: u32, r: Pair) -> Float {
    let (sin, cos) = (small_sin(r), small_cos(r));
    let value = if quadrant & 1 == 0 { sin } else { cos };
    Float::from_bits(value.to_bits() ^ if quadrant & 2 == 0 { 0 } else { format::SIGN })
}

#[inline]
fn small_sin(r: Pair) -> Float {
    let z = r.high * r.high;
    r.high + mad(r.high * z, series::sin(z), r.low)
}

#[inline]
fn small_cos(r: Pair) -> Float {
    let z = r.high * r.high;
    1.0 + mad(z, mad(z, series::cos(z), -0.5), -r.high * r.low)
}

/// Writes a non-negative `x` as `quadrant * pi / 2 + r`, modulo a turn. `r` is NaN unless `x` is finite.
#[inline]
fn reduce(x: Float) -> (u32, Pair) {
    if is_far(x) {
        cold_path();
        return reduce_far(x.to_bits());
    }
    let (quadrant, k) = nearest(x, consts::FRAC_2_PI);
    let [first, second, third, last] = QUARTER_TURN;
    let exact = mad(k, -second, mad(k, -first, x));
    let high = mad(k, -third, exact);
    (quadrant as u32, Pair { high, low: mad(k, -last, mad(k, -third, exact - high)) })
}
