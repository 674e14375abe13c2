//! Arcsine, arccosine and arctangent.

use super::pair::Pair;
use super::steps::{inverse, moderate_sqrt, with_sign_of};
use super::{EIGHTH_TURN, Float, mad, series};

#[inline]
pub fn asin(x: Float) -> Float {
    let (folded, angle) = folded_asin(x.abs());
    let (eighths, factor) = if folded { (2.0, -2.0) } else { (0.0, 1.0) };
    with_sign_of(x, turned(eighths, factor, angle))
}

#[inline]
pub fn acos(x: Float) -> Float {
    let (folded, angle) = folded_asin(x.abs());
    let (eighths, factor) = if folded { (0.0, 2.0) } else { (2.0, -1.0) };
    let (eighths, factor) = if x < 0.0 { (4.0 - eighths, -factor) } else { (eighths, factor) };
    turned(eighths, factor, angle)
}

#[inline]
pub fn atan(x: Float) -> Float {
    // Beyond the diagonal, measure from the vertical.
    let (a, steep) = (x.abs(), x.abs() > 1.0);
    let angle = small_atan(if steep { inverse(a.min(4.0 / Float::EPSILON)) } else { a });
    let rest = (2.0 * EIGHTH_TURN.high - angle.high) + (2.0 * EIGHTH_TURN.low - angle.low);
    with_sign_of(x, if steep { rest } else { angle.high + angle.low })
}

#[inline]
pub fn atan2(y: Float, x: Float) -> Float {
    let steep = y.abs() > x.abs();
    let (less, more) = if steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // The quotient of two zeros or two infinities would be NaN.
    let (less, more) =
        if less == more { (if less == 0.0 { 0.0 } else { 1.0 }, 1.0) } else { (less, more) };
    let (mut eighths, mut factor) = if steep { (2.0, -1.0) } else { (0.0, 1.0) };
    if x.is_sign_negative() {
        (eighths, factor) = (4.0 - eighths, -factor);
    }
    with_sign_of(y, turned(eighths, factor, small_atan(less / more)))
}

/// `atan(r)`, for `r` from 0 to 1.
#[inline]
fn small_atan(r: Float) -> Pair {
    Pair { high: r, low: r * (r * r * series::atan(r * r)) }
}

/// `asin(x)` up to 1/2. Above that it is folded: the angle is `acos(x) / 2`.
#[inline]
fn folded_asin(x: Float) -> (bool, Pair) {
    let folded = x > 0.5;
    let z = if folded { mad(x, -0.5, 0.5) } else { x * x };
    let r = if folded { moderate_sqrt(z) } else { x };
    (folded, Pair { high: r, low: r * z * series::asin(z) })
}

/// `eighths * pi / 4 + factor * angle`, where `factor` is a power of two.
#[inline]
fn turned(eighths: Float, factor: Float, angle: Pair) -> Float {
    let high = mad(eighths, EIGHTH_TURN.high, factor * angle.high);
    let low = mad(factor, angle.high, mad(eighths, EIGHTH_TURN.high, -high));
    high + mad(factor, angle.low, mad(eighths, EIGHTH_TURN.low, low))
}
