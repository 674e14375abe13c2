//! The elementary functions of `f32`: their constants, polynomials and widest reduction.

#![expect(clippy::approx_constant, reason = "the high parts are cut short on purpose")]

#[path = "exp.rs"]
pub mod exp;
#[path = "hyperbolic.rs"]
pub mod hyperbolic;
#[path = "inverse_trig.rs"]
pub mod inverse_trig;
#[path = "log.rs"]
pub mod log;
#[path = "pair.rs"]
mod pair;
#[path = "pow.rs"]
pub mod pow;
#[path = "root.rs"]
pub mod root;
#[path = "steps.rs"]
mod steps;
#[path = "trig.rs"]
pub mod trig;

use core::f32::consts;

use self::pair::Pair;
use crate::estimate::{
    self,
    single::{fma, mad, sqrt},
};
use crate::format::single::{self as format, power_of_two};

type Float = f32;
type Bits = u32;
const IS_SINGLE: bool = true;

/// The high parts have 16 bits, so that their products with any exponent are exact.
const LN_2: Pair = Pair { high: 6.931_457_5e-1, low: 1.428_606_8e-6 };
const LOG10_2: Pair = Pair { high: 3.010_330_2e-1, low: -3.024_355_5e-6 };
/// The high parts have 12 bits, so that their products with [`Pair::halves`] are exact.
const LN_10: Pair = Pair { high: 2.302_734_4, low: -1.492_82e-4 };
const LOG2_E: Pair = Pair { high: 1.442_871_1, low: -1.760_528_5e-4 };
const LOG10_E: Pair = Pair { high: 4.343_261_7e-1, low: -3.168_997e-5 };
const TWO_THIRDS: Pair = Pair { high: 6.666_667e-1, low: -1.986_821_6e-8 };
/// `pi / 4`. The high part has 21 bits, so that small multiples of it are exact.
const EIGHTH_TURN: Pair = Pair { high: 7.853_98e-1, low: 1.569_582_4e-7 };
/// Parts of `pi / 2`. The multiples of all but the last are exact, up to [`NEAR`].
const QUARTER_TURN: [f32; 4] = [1.570_800_8, -4.470_348_4e-6, 1.589_069_1e-8, 2.563_344e-12];
/// Below this there are fewer than `2^12` quarter turns.
const NEAR: f32 = 6400.0;
/// Below this `tanh` is a polynomial.
const TANH_SERIES: f32 = 1.0;
/// Below this the odd functions round to their argument.
const TINY: f32 = 1.0 / (1 << 13) as f32;

/// The binary digits of `2 / pi`, from the place worth `2^31`.
const TWO_OVER_PI: [u32; 8] =
    [0, 0xa2f9_836e, 0x4e44_1529, 0xfc27_57d1, 0xf534_ddc0, 0xdb62_9599, 0x3c43_9041, 0xfe51_63ab];
/// `pi / 2 * 2^31`.
const FIXED_QUARTER_TURN: u64 = 0xc90f_daa2;

/// `1 / x` within 4 ULP, for an `x` from `2^-100` to `2^100` in magnitude.
#[inline]
fn reciprocal(x: f32) -> f32 {
    estimate::recip(x)
}

/// Payne and Hanek's reduction: earlier digits of `2 / pi` add only whole turns, and later ones too
/// little to matter, so 96 of them are enough.
#[inline]
fn reduce_far(bits: u32) -> (u32, Pair) {
    let significand = u64::from(bits & format::FRACTION | format::IMPLICIT);
    let start = (bits >> format::FRACTION_BITS).wrapping_sub(120);
    let word = |i: u32| u64::from(TWO_OVER_PI[((start / 32 + i) % 8) as usize]);
    let part = |i: u32| significand * ((word(i) << 32 | word(i + 1)) << (start % 32) >> 32);
    let turns = (part(0) << 32).wrapping_add(part(1)).wrapping_add(part(2) >> 32);

    let quadrant = (turns.wrapping_add(1 << 61) >> 62) as u32;
    let fraction = (turns << 2) as i64;
    let zeros = fraction.unsigned_abs().leading_zeros();
    let angle = (fraction.unsigned_abs().wrapping_shl(zeros) >> 32) * FIXED_QUARTER_TURN;
    let unit = power_of_two(-23 - zeros as i32);
    let unit = if fraction < 0 { -unit } else { unit };
    let high = (angle >> 40) as u32 as f32 * unit;
    let low = (angle >> 8) as u32 as f32 * power_of_two(-32) * unit;
    (quadrant, Pair { high, low })
}

mod series {
    use super::mad;

    /// `(e^r - 1 - r) / r^2`, for `r` within `ln(2) / 2` of zero.
    #[inline]
    pub fn exp(r: f32) -> f32 {
        horner!(r;
            5.0e-1, 1.666_657_6e-1, 4.166_655_2e-2, 8.363_293e-3, 1.392_632_6e-3
        )
    }

    /// `ln(1 + f) - f`, for `1 + f` from `sqrt(1/2)` to `sqrt(2)`.
    #[inline]
    pub fn log(f: f32) -> f32 {
        let rest = horner!(f;
            3.333_333e-1, -2.499_999_7e-1, 2.000_071_6e-1, -1.666_780_3e-1, 1.424_905_8e-1,
            -1.242_568_7e-1, 1.168_542e-1, -1.147_973_4e-1, 6.971_612e-2
        );
        f * f * mad(f, rest, -0.5)
    }

    /// `2 (atanh(s) - s - s^3 / 3) / s^5`, for `z = s^2` up to 0.03.
    #[inline]
    pub fn atanh(z: f32) -> f32 {
        horner!(z;
            4.000_001_5e-1, 2.856_223_6e-1, 2.304_823_8e-1
        )
    }

    /// `(sin(r) - r) / r^3`, for `z = r^2` up to `(pi / 4)^2`.
    #[inline]
    pub fn sin(z: f32) -> f32 {
        horner!(z;
            -1.666_666_4e-1, 8.332_746e-3, -1.958_738_7e-4
        )
    }

    /// `(cos(r) - 1 + r^2 / 2) / r^4`, for `z = r^2` up to `(pi / 4)^2`.
    #[inline]
    pub fn cos(z: f32) -> f32 {
        horner!(z;
            4.166_666_4e-2, -1.388_83e-3, 2.454_743_7e-5
        )
    }

    /// `(asin(r) - r) / r^3`, for `z = r^2` up to 1/4.
    #[inline]
    pub fn asin(z: f32) -> f32 {
        horner!(z;
            1.666_666_6e-1, 7.500_094e-2, 4.459_940_3e-2, 3.110_066_2e-2, 1.714_923_8e-2,
            3.369_084_7e-2
        )
    }

    /// `(tan(r) - r) / r^3`, for `z = r^2` up to `(pi / 4)^2`.
    #[inline]
    pub fn tan(z: f32) -> f32 {
        horner!(z;
            3.333_315_6e-1, 1.333_886_7e-1, 5.340_556e-2, 2.445_093_7e-2, 3.085_960_2e-3,
            9.405_839e-3
        )
    }

    /// `(atan(r) - r) / r^3`, for `z = r^2` up to 1.
    #[inline]
    pub fn atan(z: f32) -> f32 {
        horner!(z;
            -3.333_315_3e-1, 1.999_377_3e-1, -1.421_105_6e-1, 1.066_600_6e-1, -7.552_218e-2,
            4.321_189_6e-2, -1.636_794_8e-2, 2.920_696_7e-3
        )
    }

    /// `(sinh(r) - r) / r^3`, for `z = r^2` up to 1.
    #[inline]
    pub fn sinh(z: f32) -> f32 {
        horner!(z;
            1.666_666_7e-1, 8.333_339e-3, 1.983_810_2e-4, 2.806_280_2e-6
        )
    }

    /// `(tanh(r) - r) / r^3`, for `z = r^2` up to 1.
    #[inline]
    pub fn tanh(z: f32) -> f32 {
        horner!(z;
            -3.333_329_6e-1, 1.333_234_5e-1, -5.387_98e-2, 2.148_665_7e-2, -7.946_106e-3,
            2.301_364_4e-3, -3.584_519_4e-4
        )
    }
}
