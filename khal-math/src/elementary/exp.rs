//! Exponentials: `e^x = 2^k * e^r`, with `r` small.

use core::hint::cold_path;

use super::format::{FRACTION_BITS, power_of_two};
use super::pair::Pair;
use super::steps::{at_most, limit, nearest};
use super::{Bits, Float, LN_2, LN_10, LOG10_2, consts, mad, series};

/// `2^x` is zero below the first, and infinite above the second.
const RANGE: [Float; 2] =
    [(Float::MIN_EXP - Float::MANTISSA_DIGITS as i32 - 3) as Float, (Float::MAX_EXP + 2) as Float];

/// Clamps `x` to where `e^x / 2` can be finite and `e^x` other than zero, and keeps a NaN.
#[inline]
pub fn in_range(x: Float) -> Float {
    limit(x, RANGE[0] * consts::LN_2, RANGE[1] * consts::LN_2)
}

#[inline]
pub fn exp(x: Float) -> Float {
    let (k, whole) = nearest(x, consts::LOG2_E);
    raise(small_exp(mad(whole, -LN_2.low, mad(whole, -LN_2.high, x))), k, x, consts::LN_2)
}

#[inline]
pub fn exp2(x: Float) -> Float {
    let (k, whole) = nearest(x, 1.0);
    raise(small_exp((x - whole) * consts::LN_2), k, x, 1.0)
}

/// `2^(x / unit)`, which is `fraction * 2^k` unless `x` is out of range.
#[inline]
fn raise(fraction: Float, k: i32, x: Float, unit: Float) -> Float {
    if x.abs() < (-Float::MIN_EXP) as Float * unit {
        // The result is a normal number, so `k` just adds to the exponent.
        return Float::from_bits(fraction.to_bits().wrapping_add((k as Bits) << FRACTION_BITS));
    }
    cold_path();
    if x < RANGE[0] * unit {
        0.0
    } else if x > RANGE[1] * unit {
        Float::INFINITY
    } else {
        scale(fraction, k)
    }
}

#[inline]
pub fn exp10(x: Float) -> Float {
    let x = limit(x, RANGE[0] * consts::LOG10_2, RANGE[1] * consts::LOG10_2);
    let (k, whole) = nearest(x, consts::LOG2_10);
    let rest = Pair::halves(mad(whole, -LOG10_2.high, x));
    let high = rest.high * LN_10.high;
    let low = mad(rest.high, LN_10.low, mad(whole, -LOG10_2.low, rest.low) * consts::LN_10);
    scale(1.0 + (high + tail(high, low)), k)
}

#[inline]
pub fn expm1(x: Float) -> Float {
    // Below this the result rounds to -1.
    const LEAST: Float = -((Float::MANTISSA_DIGITS + 2) as Float) * consts::LN_2;
    let (k, r) = reduce(limit(x, LEAST, RANGE[1] * consts::LN_2));
    let one_less = 1.0 - power_of_two(k.min(64).wrapping_neg());
    let head = Pair::ordered_sum(one_less, r.high);
    let result = scale(head.high + (head.low + tail(r.high, r.low)), k);
    if x.abs() < Float::EPSILON / 4.0 { x } else { result }
}

/// `e^(high + low) * 2^shift`, for a `high` that is [`in_range`] and a much smaller `low`.
#[inline]
pub fn scaled_exp(high: Float, low: Float, shift: i32) -> Float {
    let (k, r) = reduce(high);
    scale(1.0 + (r.high + tail(r.high, r.low + low)), k.wrapping_add(shift))
}

/// `e^x / 2` for an `x` that is not negative. It is finite even where `e^x` is not.
#[inline]
pub fn half_exp(x: Float) -> Float {
    let (k, r) = reduce(at_most(x, (Float::MAX_EXP as Float + 1.25) * consts::LN_2));
    (1.0 + (r.high + tail(r.high, r.low))) * power_of_two(k.wrapping_sub(2)) * 2.0
}

/// `e^x`, for an `x` from 0 to 80.
#[inline]
pub fn moderate_exp(x: Float) -> Float {
    let (k, r) = reduce(x);
    small_exp(r.high + r.low) * power_of_two(k)
}

/// Writes `x` as `k * ln(2) + r`.
#[inline]
fn reduce(x: Float) -> (i32, Pair) {
    let (k, whole) = nearest(x, consts::LOG2_E);
    (k, Pair { high: mad(whole, -LN_2.high, x), low: whole * -LN_2.low })
}

#[inline]
fn small_exp(r: Float) -> Float {
    mad(r, mad(r, series::exp(r), 1.0), 1.0)
}

/// `e^(high + low) - 1 - high`.
#[inline]
fn tail(high: Float, low: Float) -> Float {
    let r = high + low;
    mad(r * r, series::exp(r), low)
}

/// `x * 2^k`, in two steps because `2^k` alone may be out of range.
#[inline]
fn scale(x: Float, k: i32) -> Float {
    x * power_of_two(k >> 1) * power_of_two(k.wrapping_sub(k >> 1))
}
