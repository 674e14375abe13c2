//! Hyperbolic functions and their inverses.

use super::exp::{half_exp, moderate_exp};
use super::log::scaled_log;
use super::pair::Pair;
use super::steps::{inverse, with_sign_of};
use super::{Float, IS_SINGLE, TANH_SERIES, TINY, consts, mad, series, sqrt};
use crate::estimate::{self, has_close_estimates};

/// Above this the inverse sine and cosine round to `ln(2x)`, and `x + 1 / x` to `x`.
const LARGE: Float = 1.0 / TINY;

// `sinh` and `tanh` compute both of their forms, since the lanes of a subgroup usually need both.

#[inline]
pub fn sinh(x: Float) -> Float {
    let (a, half) = (x.abs(), half_exp(x.abs()));
    let near = mad(a * (a * a), series::sinh(a * a), a);
    let far = mad(-0.25, inverse(half.min(LARGE)), half);
    with_sign_of(x, if a < 1.0 { near } else { far })
}

#[inline]
pub fn cosh(x: Float) -> Float {
    let half = half_exp(x.abs());
    mad(0.25, inverse(half.min(LARGE)), half)
}

#[inline]
#[allow(clippy::unnecessary_cast, reason = "`Float` is `f32` in only one copy")]
pub fn tanh(x: Float) -> Float {
    let a = x.abs();
    let near = mad(a * (a * a), series::tanh(a * a), a);
    let growth = match IS_SINGLE && has_close_estimates() {
        // Its overflow is harmless, as the reciprocal is then zero.
        true => estimate::exp2((a * (2.0 * consts::LOG2_E)) as f32) as Float,
        false => moderate_exp(2.0 * a.min(20.0)),
    };
    with_sign_of(x, if a >= TANH_SERIES { mad(-2.0, inverse(growth + 1.0), 1.0) } else { near })
}

#[inline]
pub fn asinh(x: Float) -> Float {
    let a = x.abs();
    if !(TINY..Float::INFINITY).contains(&a) {
        return x;
    }
    with_sign_of(x, log_one_plus_or_twice(a, a, a * a / (1.0 + sqrt(mad(a, a, 1.0)))))
}

#[inline]
pub fn acosh(x: Float) -> Float {
    if !(1.0..Float::INFINITY).contains(&x) {
        return if x > 1.0 { x } else { Float::NAN };
    }
    let t = x - 1.0;
    log_one_plus_or_twice(x, t, sqrt(mad(t, t, t + t)))
}

#[inline]
pub fn atanh(x: Float) -> Float {
    let a = x.abs();
    if a >= 1.0 {
        return with_sign_of(x, if a == 1.0 { Float::INFINITY } else { Float::NAN });
    }
    if !(TINY..).contains(&a) {
        return x;
    }
    let twice = a + a;
    with_sign_of(x, 0.5 * scaled_log(one_plus(twice, twice * a / (1.0 - a)), 0))
}

/// `ln(1 + a + b)`, or `ln(2x)` for a large `x`, whose square may have overflowed.
#[inline]
fn log_one_plus_or_twice(x: Float, a: Float, b: Float) -> Float {
    let (argument, shift) =
        if x > LARGE { (Pair { high: x, low: 0.0 }, 1) } else { (one_plus(a, b), 0) };
    scaled_log(argument, shift)
}

/// `1 + a + b`.
#[inline]
fn one_plus(a: Float, b: Float) -> Pair {
    let inner = Pair::sum(a, b);
    let outer = Pair::sum(1.0, inner.high);
    Pair { high: outer.high, low: outer.low + inner.low }
}
