//! Logarithms: `ln(x) = k * ln(2) + ln(m)`, with `m` near 1.

use super::format::{self, BIAS, FRACTION, FRACTION_BITS, power_of_two};
use super::pair::Pair;
use super::{Bits, Float, LN_2, LOG2_E, LOG10_2, LOG10_E, consts, mad, series};
use crate::estimate::is_fused;

#[inline]
pub fn log(x: Float) -> Float {
    let (k, m) = reduce(x);
    let (k, f) = (k as Float, m - 1.0);
    or_special(x, mad(k, LN_2.high, f + mad(k, LN_2.low, series::log(f))))
}

#[inline]
pub fn log2(x: Float) -> Float {
    let (k, m) = reduce(x);
    or_special(x, k as Float + rebased(m - 1.0, LOG2_E, -0.0))
}

#[inline]
pub fn log10(x: Float) -> Float {
    let (k, m) = reduce(x);
    let k = k as Float;
    or_special(x, mad(k, LOG10_2.high, rebased(m - 1.0, LOG10_E, k * LOG10_2.low)))
}

#[inline]
pub fn log1p(x: Float) -> Float {
    let k = reduce_normal(1.0 + x).0;
    // `(1 + x) / 2^k - 1`, with one rounding. `2^-k` itself may be denormal.
    let scaled = Float::from_bits(x.to_bits().wrapping_sub((k as Bits) << FRACTION_BITS));
    let rest = mad(power_of_two(2i32.wrapping_sub(k)), 0.25, -1.0);
    let (f, k) = (scaled + rest, k as Float);
    // Without fused steps, the bound leaves no room for that rounding.
    let tail = if is_fused() { series::log(f) } else { series::log(f) + (scaled - (f - rest)) };
    let log = or_special(1.0 + x, mad(k, LN_2.high, f + mad(k, LN_2.low, tail)));
    if x.abs() < Float::EPSILON / 4.0 { x } else { log }
}

/// `ln(x * 2^shift)`, for a positive, normal `x`.
#[inline]
pub fn scaled_log(x: Pair, shift: i32) -> Float {
    let (k, m) = reduce_normal(x.high);
    let f = m - 1.0;
    // The low part adds `low / high`, for which three terms of `1 / (1 + f)` are enough.
    let extra = x.low * power_of_two(k.min(BIAS - 1).wrapping_neg()) * mad(f, f - 1.0, 1.0);
    let k = k.wrapping_add(shift) as Float;
    let head = Pair::ordered_sum(k * LN_2.high, f);
    head.high + (series::log(f) + (head.low + mad(k, LN_2.low, extra)))
}

/// Writes a positive `x` as `2^k * m`, with `m` from `sqrt(1/2)` to `sqrt(2)`.
#[inline]
pub fn reduce(x: Float) -> (i32, Float) {
    // A denormal goes through its bits, since a device may flush it.
    let is_denormal = x.to_bits() < format::IMPLICIT;
    let (k, m) = reduce_normal(if is_denormal { x.to_bits() as Float } else { x });
    (if is_denormal { k.wrapping_sub(BIAS - 1 + FRACTION_BITS as i32) } else { k }, m)
}

#[inline]
fn reduce_normal(x: Float) -> (i32, Float) {
    // Zeros in the low word of this constant leave that of an `f64` as it is.
    const ZEROS: u32 = FRACTION_BITS - 20;
    let above = x.to_bits().wrapping_sub(consts::FRAC_1_SQRT_2.to_bits() >> ZEROS << ZEROS);
    #[allow(clippy::unnecessary_cast, reason = "the word of an `f64` is wider")]
    let k = (above.cast_signed() >> FRACTION_BITS) as i32;
    (k, Float::from_bits(x.to_bits().wrapping_sub(above & !FRACTION)))
}

/// `ln(1 + f) * factor + small`.
#[inline]
fn rebased(f: Float, factor: Pair, small: Float) -> Float {
    let whole = factor.high + factor.low;
    if is_fused() {
        let lost = factor.low - (whole - factor.high);
        return mad(f, whole, mad(series::log(f), whole, mad(f, lost, small)));
    }
    let parts = Pair::halves(f);
    let low = mad(parts.low + series::log(f), whole, mad(parts.high, factor.low, small));
    parts.high * factor.high + low
}

/// Keeps `log` if `x` is positive and finite, and otherwise gives the logarithm's special value.
#[inline]
fn or_special(x: Float, log: Float) -> Float {
    if !format::is_special(x.to_bits()) {
        log
    } else if format::split(x).1 == 0 {
        Float::NEG_INFINITY
    } else if x.to_bits() == format::INFINITY {
        x
    } else {
        Float::NAN
    }
}
