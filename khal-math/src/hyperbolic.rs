//! `f32` hyperbolic functions and their inverses.

use crate::exp::{limit, scaled_exp};
use crate::format::with_sign_of;
use crate::log::scaled_log;
use crate::pair::Pair;
use crate::{series, sqrtf};

/// Below this the inverse sine and tangent round to their argument.
const TINY: f32 = 1.0 / 8192.0;
/// Above this the inverse sine and cosine round to `ln(2x)`.
const LARGE: f32 = 8192.0;

/// The hyperbolic sine.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.sinhf"))]
pub fn sinhf(x: f32) -> f32 {
    let a = x.abs();
    if a < 1.0 {
        return with_sign_of(x, a + a * (a * a) * series::sinh(a * a));
    }
    let half = half_exp(a);
    with_sign_of(x, half - 0.25 / half)
}

/// The hyperbolic cosine.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.coshf"))]
pub fn coshf(x: f32) -> f32 {
    let half = half_exp(x.abs());
    half + 0.25 / half
}

/// The hyperbolic tangent.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.tanhf"))]
pub fn tanhf(x: f32) -> f32 {
    let a = x.abs();
    if a < 0.625 {
        return with_sign_of(x, a + a * (a * a) * series::tanh(a * a));
    }
    with_sign_of(x, 1.0 - 1.0 / (half_exp(limit(a + a, 0.0, 20.0)) + 0.5))
}

/// The inverse hyperbolic sine.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.asinhf"))]
pub fn asinhf(x: f32) -> f32 {
    let a = x.abs();
    if !(TINY..f32::INFINITY).contains(&a) {
        return x;
    }
    with_sign_of(x, log_one_plus_or_twice(a, a, a * a / (1.0 + sqrtf(1.0 + a * a))))
}

/// The inverse hyperbolic cosine.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.acoshf"))]
pub fn acoshf(x: f32) -> f32 {
    if !(1.0..f32::INFINITY).contains(&x) {
        return if x > 1.0 { x } else { f32::NAN };
    }
    let t = x - 1.0;
    log_one_plus_or_twice(x, t, sqrtf(t + t + t * t))
}

/// The inverse hyperbolic tangent.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.atanhf"))]
pub fn atanhf(x: f32) -> f32 {
    let a = x.abs();
    if a >= 1.0 {
        return with_sign_of(x, if a == 1.0 { f32::INFINITY } else { f32::NAN });
    }
    if !(TINY..).contains(&a) {
        return x;
    }
    let twice = a + a;
    with_sign_of(x, 0.5 * scaled_log(one_plus(twice, twice * a / (1.0 - a)), 0))
}

/// `e^x / 2` for a non-negative `x`, finite even where `e^x` is not.
#[inline]
fn half_exp(x: f32) -> f32 {
    scaled_exp(limit(x, 0.0, 90.0), 0.0, -1)
}

/// `ln(1 + a + b)`, or `ln(2x)` for a large `x`, whose square may have overflowed.
#[inline]
fn log_one_plus_or_twice(x: f32, a: f32, b: f32) -> f32 {
    let (argument, shift) =
        if x > LARGE { (Pair { high: x, low: 0.0 }, 1) } else { (one_plus(a, b), 0) };
    scaled_log(argument, shift)
}

/// `1 + a + b`.
#[inline]
fn one_plus(a: f32, b: f32) -> Pair {
    let inner = Pair::sum(a, b);
    let outer = Pair::sum(1.0, inner.high);
    Pair { high: outer.high, low: outer.low + inner.low }
}
