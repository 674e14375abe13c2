//! The elementary functions. Each file but `single.rs` and `double.rs` is compiled into both of those
//! modules, which give it the type `Float`, its constants and its polynomials.
//!
//! Each polynomial is the minimax or Chebyshev approximation, over its range, of what is left of a
//! function after its leading terms. The caller adds those terms last, so that they carry no rounding error.

#![expect(clippy::duplicate_mod, reason = "the two copies have different types")]

/// Evaluates a polynomial whose coefficients start with the constant one.
macro_rules! horner {
    ($x:ident; $last:expr) => { $last };
    ($x:ident; $first:expr, $($rest:expr),+) => { mad($x, horner!($x; $($rest),+), $first) };
}

mod double;
mod single;

macro_rules! export {
    ($($single:ident, $double:ident = $module:ident($($argument:ident),+): $doc:literal,)+) => {$(
        #[doc = $doc]
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($single))))]
        pub fn $single($($argument: f32),+) -> f32 {
            single::$module::$double($($argument),+)
        }

        #[doc = $doc]
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($double))))]
        pub fn $double($($argument: f64),+) -> f64 {
            double::$module::$double($($argument),+)
        }
    )+};
}

export! {
    expf, exp = exp(x): "`e^x`.",
    exp2f, exp2 = exp(x): "`2^x`.",
    exp10f, exp10 = exp(x): "`10^x`.",
    expm1f, expm1 = exp(x): "`e^x - 1`, accurate near zero too.",
    logf, log = log(x): "The natural logarithm.",
    log2f, log2 = log(x): "The logarithm to base 2.",
    log10f, log10 = log(x): "The logarithm to base 10.",
    log1pf, log1p = log(x): "`ln(1 + x)`, accurate near zero too.",
    powf, pow = pow(x, y): "`x` to the power `y`.",
    sinf, sin = trig(x): "The sine of `x` radians.",
    cosf, cos = trig(x): "The cosine of `x` radians.",
    tanf, tan = trig(x): "The tangent of `x` radians.",
    asinf, asin = inverse_trig(x): "The arcsine, in radians.",
    acosf, acos = inverse_trig(x): "The arccosine, in radians.",
    atanf, atan = inverse_trig(x): "The arctangent, in radians.",
    atan2f, atan2 = inverse_trig(y, x): "The angle of the point `(x, y)`, in radians.",
    sinhf, sinh = hyperbolic(x): "The hyperbolic sine.",
    coshf, cosh = hyperbolic(x): "The hyperbolic cosine.",
    tanhf, tanh = hyperbolic(x): "The hyperbolic tangent.",
    asinhf, asinh = hyperbolic(x): "The inverse hyperbolic sine.",
    acoshf, acosh = hyperbolic(x): "The inverse hyperbolic cosine.",
    atanhf, atanh = hyperbolic(x): "The inverse hyperbolic tangent.",
    cbrtf, cbrt = root(x): "The cube root.",
    hypotf, hypot = root(x, y): "`sqrt(x^2 + y^2)`, with no overflow or underflow on the way.",
}

/// The bits of [`sinf`] in the low half, and those of [`cosf`] in the high half.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.sincosf"))]
pub fn sincosf(x: f32) -> u64 {
    let (sin, cos) = single::trig::sin_cos(x);
    u64::from(cos.to_bits()) << 32 | u64::from(sin.to_bits())
}

/// `x` to the power `n`, rounded at the same steps as the host's `__powisf2`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.powif"))]
pub fn powif(x: f32, n: i32) -> f32 {
    single::pow::powi(x, n)
}

/// `x` to the power `n`, rounded at the same steps as the host's `__powidf2`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.powi"))]
pub fn powi(x: f64, n: i32) -> f64 {
    double::pow::powi(x, n)
}
