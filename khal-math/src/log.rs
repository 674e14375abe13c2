//! `f32` logarithms: `ln(x) = k * ln(2) + ln(m)`, with `m` near 1.

use core::f32::consts;

use crate::exp::{LN_2, LOG10_2};
use crate::format::{from_significand, power_of_two, single};
use crate::pair::Pair;
use crate::series;

/// `log2(e)`, with a high part of 12 bits.
const LOG2_E: Pair = Pair { high: 1.442_871_1, low: -1.760_528_5e-4 };
/// `log10(e)`, with a high part of 12 bits.
const LOG10_E: Pair = Pair { high: 4.343_261_7e-1, low: -3.168_997e-5 };

/// The natural logarithm.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.logf"))]
pub fn logf(x: f32) -> f32 {
    let (k, m) = reduce(x);
    or_special(x, assemble(k, m - 1.0, 0.0))
}

/// The logarithm to base 2.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.log2f"))]
pub fn log2f(x: f32) -> f32 {
    let (k, m) = reduce(x);
    let log = rebased(m - 1.0, LOG2_E);
    or_special(x, k as f32 + (log.high + log.low))
}

/// The logarithm to base 10.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.log10f"))]
pub fn log10f(x: f32) -> f32 {
    let (k, m) = reduce(x);
    let log = rebased(m - 1.0, LOG10_E);
    let head = Pair::ordered_sum(k as f32 * LOG10_2.high, log.high);
    or_special(x, head.high + (head.low + (log.low + k as f32 * LOG10_2.low)))
}

/// `ln(1 + x)`, accurate near zero too.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.log1pf"))]
pub fn log1pf(x: f32) -> f32 {
    if x.abs() < f32::EPSILON / 4.0 {
        return x;
    }
    let sum = Pair::sum(1.0, x);
    or_special(sum.high, scaled_log(sum, 0))
}

/// `ln(x * 2^shift)`, for a positive, finite `x`.
#[inline]
pub(crate) fn scaled_log(x: Pair, shift: i32) -> f32 {
    let (k, m) = reduce(x.high);
    let f = m - 1.0;
    // The low part adds `low / high`, for which three terms of `1 / (1 + f)` are enough.
    let extra = x.low * power_of_two(-k.min(126)) * (1.0 - f + f * f);
    assemble(k + shift, f, extra)
}

/// Writes the magnitude of `x` as `2^k * m`, with `m` from `sqrt(1/2)` to `sqrt(2)`.
#[inline]
pub(crate) fn reduce(x: f32) -> (i32, f32) {
    let (significand, k) = single::unpack(single::split(x).1);
    let m = from_significand(significand);
    if m > consts::SQRT_2 { (k + 1, 0.5 * m) } else { (k, m) }
}

/// `k * ln(2) + ln(1 + f) + extra`.
#[inline]
fn assemble(k: i32, f: f32, extra: f32) -> f32 {
    let head = Pair::ordered_sum(k as f32 * LN_2.high, f);
    head.high + (tail(f) + (head.low + (k as f32 * LN_2.low + extra)))
}

/// `ln(1 + f) - f`.
#[inline]
fn tail(f: f32) -> f32 {
    f * f * (f * series::log(f) - 0.5)
}

/// `ln(1 + f) * factor`.
#[inline]
fn rebased(f: f32, factor: Pair) -> Pair {
    let parts = Pair::halves(f);
    let low = (parts.low + tail(f)) * (factor.high + factor.low) + parts.high * factor.low;
    Pair { high: parts.high * factor.high, low }
}

/// Keeps `log` if `x` is positive and finite, and otherwise gives the logarithm's special value.
#[inline]
fn or_special(x: f32, log: f32) -> f32 {
    if !single::is_special(x.to_bits()) {
        log
    } else if single::split(x).1 == 0 {
        f32::NEG_INFINITY
    } else if x.to_bits() == single::INFINITY {
        x
    } else {
        f32::NAN
    }
}
