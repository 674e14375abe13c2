//! `f32` exponentials: `e^x = 2^k * e^r`, with `r` small.

use core::f32::consts;

use crate::format::{nearest, power_of_two};
use crate::pair::Pair;
use crate::series;

/// `ln(2)`. The high part has 16 bits, so that its product with any exponent is exact.
pub(crate) const LN_2: Pair = Pair { high: 6.931_457_5e-1, low: 1.428_606_8e-6 };
/// `log10(2)`, split likewise.
pub(crate) const LOG10_2: Pair = Pair { high: 3.010_330_2e-1, low: -3.024_355_5e-6 };
/// `ln(10)`, with a high part of 12 bits.
const LN_10: Pair = Pair { high: 2.302_734_4, low: -1.492_82e-4 };

/// `e^x`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.expf"))]
pub fn expf(x: f32) -> f32 {
    scaled_exp(limit(x, -105.0, 90.0), 0.0, 0)
}

/// `2^x`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.exp2f"))]
pub fn exp2f(x: f32) -> f32 {
    let x = limit(x, -152.0, 129.0);
    let k = nearest(x, 0);
    let r = (x - k as f32) * consts::LN_2;
    scale(1.0 + (r + tail(r, 0.0)), k)
}

/// `10^x`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.exp10f"))]
pub fn exp10f(x: f32) -> f32 {
    let x = limit(x, -46.0, 39.0);
    let k = nearest(x * consts::LOG2_10, 0);
    let rest = Pair::halves(x - k as f32 * LOG10_2.high);
    let high = rest.high * LN_10.high;
    let low = rest.high * LN_10.low + (rest.low - k as f32 * LOG10_2.low) * consts::LN_10;
    scale(1.0 + (high + tail(high, low)), k)
}

/// `e^x - 1`, accurate near zero too.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.expm1f"))]
pub fn expm1f(x: f32) -> f32 {
    if x.abs() < f32::EPSILON / 4.0 {
        return x;
    }
    let (k, r) = reduce(limit(x, -18.0, 90.0));
    let one_less = 1.0 - power_of_two(k.min(64).wrapping_neg());
    let head = Pair::sum(one_less, r.high);
    scale(head.high + (head.low + tail(r.high, r.low)), k)
}

/// `e^(high + low) * 2^shift`, for `high` within 128 of zero and a much smaller `low`.
#[inline]
pub(crate) fn scaled_exp(high: f32, low: f32, shift: i32) -> f32 {
    let (k, r) = reduce(high);
    scale(1.0 + (r.high + tail(r.high, r.low + low)), k.wrapping_add(shift))
}

/// Clamps `x`, and keeps a NaN.
#[inline]
pub(crate) fn limit(x: f32, least: f32, most: f32) -> f32 {
    let x = if x < least { least } else { x };
    if x > most { most } else { x }
}

/// Writes `x` as `k * ln(2) + r`.
#[inline]
fn reduce(x: f32) -> (i32, Pair) {
    let k = nearest(x * consts::LOG2_E, 0);
    (k, Pair { high: x - k as f32 * LN_2.high, low: k as f32 * -LN_2.low })
}

/// `e^(high + low) - 1 - high`.
#[inline]
fn tail(high: f32, low: f32) -> f32 {
    let r = high + low;
    low + r * r * series::exp(r)
}

/// `x * 2^k`, in two steps because `2^k` alone may be out of range.
#[inline]
fn scale(x: f32, k: i32) -> f32 {
    x * power_of_two(k >> 1) * power_of_two(k.wrapping_sub(k >> 1))
}
