//! The polynomials behind the `f32` functions.
//!
//! Each interpolates, at the Chebyshev nodes of its range, what is left of a function after its
//! leading terms. The caller adds those terms last, so that they carry no rounding error.

/// Evaluates a polynomial whose coefficients start with the constant one.
macro_rules! horner {
    ($x:ident; $last:expr) => { $last };
    ($x:ident; $first:expr, $($rest:expr),+) => { $first + $x * horner!($x; $($rest),+) };
}

/// `(e^r - 1 - r) / r^2`, for `r` within `ln(2) / 2` of zero.
#[inline]
pub(crate) fn exp(r: f32) -> f32 {
    horner!(r;
        5.0e-1, 1.666_666_7e-1, 4.166_645_6e-2, 8.333_310_5e-3, 1.393_453_2e-3,
        1.989_197e-4
    )
}

/// `(ln(1 + f) - f + f^2 / 2) / f^3`, for `1 + f` from `sqrt(1/2)` to `sqrt(2)`.
#[inline]
pub(crate) fn log(f: f32) -> f32 {
    horner!(f;
        3.333_333e-1, -2.499_999_7e-1, 2.000_071_7e-1, -1.666_780_9e-1, 1.424_900_9e-1,
        -1.242_548_7e-1, 1.168_571_9e-1, -1.148_147_7e-1, 6.973_071e-2
    )
}

/// `(sin(r) - r) / r^3`, for `z = r^2` up to `(pi / 4)^2`.
#[inline]
pub(crate) fn sin(z: f32) -> f32 {
    horner!(z; -1.666_666_4e-1, 8.332_742e-3, -1.958_660_6e-4)
}

/// `(cos(r) - 1 + r^2 / 2) / r^4`, for `z = r^2` up to `(pi / 4)^2`.
#[inline]
pub(crate) fn cos(z: f32) -> f32 {
    horner!(z; 4.166_666_4e-2, -1.388_829_7e-3, 2.454_665_4e-5)
}

/// `(asin(r) - r) / r^3`, for `z = r^2` up to 1/4.
#[inline]
pub(crate) fn asin(z: f32) -> f32 {
    horner!(z;
        1.666_666_6e-1, 7.500_094e-2, 4.459_940_3e-2, 3.110_066_2e-2, 1.714_923_8e-2,
        3.369_084_7e-2
    )
}

/// `(atan(r) - r) / r^3`, for `z = r^2` up to 1/4.
#[inline]
pub(crate) fn atan(z: f32) -> f32 {
    horner!(z;
        -3.333_333_4e-1, 1.999_987_5e-1, -1.427_98e-1, 1.100_688_06e-1, -8.235_506e-2,
        4.225_686e-2
    )
}

/// `(sinh(r) - r) / r^3`, for `z = r^2` up to 1.
#[inline]
pub(crate) fn sinh(z: f32) -> f32 {
    horner!(z; 1.666_666_7e-1, 8.333_339e-3, 1.983_810_2e-4, 2.806_280_2e-6)
}

/// `(tanh(r) - r) / r^3`, for `z = r^2` up to `(5/8)^2`.
#[inline]
pub(crate) fn tanh(z: f32) -> f32 {
    horner!(z; -3.333_332_8e-1, 1.333_277e-1, -5.385_085e-2, 2.099_689_5e-2, -6.096_299_7e-3)
}
