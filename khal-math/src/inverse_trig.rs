//! `f32` arcsine, arccosine and arctangent.

use crate::format::with_sign_of;
use crate::pair::Pair;
use crate::{series, sqrtf};

/// `pi / 4`. The high part has 21 bits, so that small multiples of it are exact.
#[expect(clippy::approx_constant, reason = "the high part is cut short on purpose")]
const EIGHTH_TURN: Pair = Pair { high: 7.853_98e-1, low: 1.569_582_4e-7 };

/// The arcsine, in radians.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.asinf"))]
pub fn asinf(x: f32) -> f32 {
    let (folded, angle) = folded_asin(x.abs());
    let (eighths, factor) = if folded { (2.0, -2.0) } else { (0.0, 1.0) };
    with_sign_of(x, turned(eighths, factor, angle))
}

/// The arccosine, in radians.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.acosf"))]
pub fn acosf(x: f32) -> f32 {
    let (folded, angle) = folded_asin(x.abs());
    let (eighths, factor) = if folded { (0.0, 2.0) } else { (2.0, -1.0) };
    let (eighths, factor) = if x < 0.0 { (4.0 - eighths, -factor) } else { (eighths, factor) };
    turned(eighths, factor, angle)
}

/// The arctangent, in radians.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.atanf"))]
pub fn atanf(x: f32) -> f32 {
    atan2f(x, 1.0)
}

/// The angle of the point `(x, y)`, in radians.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.atan2f"))]
pub fn atan2f(y: f32, x: f32) -> f32 {
    let steep = y.abs() > x.abs();
    let (less, more) = if steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Nearer the diagonal than an axis, measure from the diagonal.
    let diagonal = less + less > more || less == f32::INFINITY;
    let (above, below) = if less == more {
        // The quotient of two zeros or two infinities would be NaN.
        (0.0, 1.0)
    } else if diagonal {
        // Scaled so that the sum is finite and the difference is not denormal.
        let scale = if more > 1.0 { 0.5 } else { 16_777_216.0 };
        (less * scale - more * scale, less * scale + more * scale)
    } else {
        (less, more)
    };
    let r = above / below;
    let angle = Pair { high: r, low: r * (r * r) * series::atan(r * r) };

    let (mut eighths, mut factor) = (if diagonal { 1.0 } else { 0.0 }, 1.0);
    if steep {
        (eighths, factor) = (2.0 - eighths, -factor);
    }
    if x.is_sign_negative() {
        (eighths, factor) = (4.0 - eighths, -factor);
    }
    with_sign_of(y, turned(eighths, factor, angle))
}

/// `asin(x)` up to 1/2. Above that it is folded: the angle is `acos(x) / 2`.
#[inline]
fn folded_asin(x: f32) -> (bool, Pair) {
    let folded = x > 0.5;
    let z = if folded { 0.5 - 0.5 * x } else { x * x };
    let r = if folded { sqrtf(z) } else { x };
    (folded, Pair { high: r, low: r * z * series::asin(z) })
}

/// `eighths * pi / 4 + factor * angle`.
#[inline]
fn turned(eighths: f32, factor: f32, angle: Pair) -> f32 {
    let head = Pair::ordered_sum(eighths * EIGHTH_TURN.high, factor * angle.high);
    head.high + (head.low + eighths * EIGHTH_TURN.low + factor * angle.low)
}
