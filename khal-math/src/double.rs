//! `f64` transcendental functions, from `libm`.

macro_rules! forward {
    ($($name:ident($($argument:ident),+): $doc:literal,)+) => {$(
        #[doc = $doc]
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($name))))]
        pub fn $name($($argument: f64),+) -> f64 {
            libm::$name($($argument),+)
        }
    )+};
}

forward! {
    exp(x): "`e^x`.",
    exp2(x): "`2^x`.",
    expm1(x): "`e^x - 1`, accurate near zero too.",
    log(x): "The natural logarithm.",
    log2(x): "The logarithm to base 2.",
    log10(x): "The logarithm to base 10.",
    log1p(x): "`ln(1 + x)`, accurate near zero too.",
    sin(x): "The sine of `x` radians.",
    cos(x): "The cosine of `x` radians.",
    tan(x): "The tangent of `x` radians.",
    asin(x): "The arcsine, in radians.",
    acos(x): "The arccosine, in radians.",
    atan(x): "The arctangent, in radians.",
    atan2(y, x): "The angle of the point `(x, y)`, in radians.",
    sinh(x): "The hyperbolic sine.",
    cosh(x): "The hyperbolic cosine.",
    tanh(x): "The hyperbolic tangent.",
    asinh(x): "The inverse hyperbolic sine.",
    atanh(x): "The inverse hyperbolic tangent.",
    cbrt(x): "The cube root.",
    hypot(x, y): "`sqrt(x^2 + y^2)`, with no overflow or underflow on the way.",
}

/// `10^x`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.exp10"))]
pub fn exp10(x: f64) -> f64 {
    // `libm::exp10` is off by 3 ULP in places.
    libm::pow(10.0, x)
}

/// The inverse hyperbolic cosine.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.acosh"))]
pub fn acosh(x: f64) -> f64 {
    // `libm::acosh` gives a number for some large negative arguments.
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

/// `x` to the power `y`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.pow"))]
pub fn pow(x: f64, y: f64) -> f64 {
    let power = libm::pow(x, y);
    if y.abs() <= 2_147_483_648.0 || power == 0.0 || !power.is_finite() || x.abs() == 1.0 {
        return power;
    }
    // With such an exponent `libm::pow` is off by hundreds of ULP. The result is in range, so the
    // base is within `2^-21` of 1, and four terms give its logarithm.
    let t = x.abs() - 1.0;
    let head = y * t;
    let tail = crate::fma(y, t, -head) - head * t * (0.5 - t * (1.0 / 3.0 - 0.25 * t));
    let sum = head + tail;
    (libm::exp(sum) * (1.0 + ((head - sum) + tail))).copysign(power)
}
