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
    pow(x, y): "`x` to the power `y`.",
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
