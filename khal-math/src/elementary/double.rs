//! The elementary functions of `f64`: their constants, polynomials and widest reduction.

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

use core::f64::consts;

use self::pair::Pair;
use crate::estimate::{
    self,
    double::{fma, mad, sqrt},
};
use crate::format::double::{self as format, power_of_two};

type Float = f64;
type Bits = u64;
const IS_SINGLE: bool = false;

/// The high parts have 42 bits, so that their products with any exponent are exact.
const LN_2: Pair = Pair { high: 6.931_471_805_598_903e-1, low: 5.497_923_018_708_371e-14 };
const LOG10_2: Pair = Pair { high: 3.010_299_956_639_528_3e-1, low: 2.836_339_455_104_496_4e-14 };
/// The high parts have 26 bits, so that their products with [`Pair::halves`] are exact.
const LN_10: Pair = Pair { high: 2.302_585_065_364_837_6, low: 2.762_920_803_753_361_7e-8 };
const LOG2_E: Pair = Pair { high: 1.442_695_051_431_655_9, low: -1.054_269_247_642_913_8e-8 };
const LOG10_E: Pair = Pair { high: 4.342_944_845_557_213e-1, low: -2.652_469_455_307_855_3e-9 };
const TWO_THIRDS: Pair = Pair { high: 6.666_666_666_666_666e-1, low: 3.700_743_415_417_188e-17 };
/// `pi / 4`. The high part has 50 bits, so that small multiples of it are exact.
const EIGHTH_TURN: Pair = Pair { high: 7.853_981_633_974_483e-1, low: 3.061_616_997_868_383e-17 };
/// Parts of `pi / 2`. The multiples of all but the last are exact, up to [`NEAR`].
const QUARTER_TURN: [f64; 4] = [
    1.570_796_340_703_964_2,
    -1.390_906_767_539_945_6e-8,
    6.123_233_995_384_61e-17,
    3.521_559_865_183_2e-27,
];
/// Below this there are fewer than `2^20` quarter turns.
const NEAR: f64 = 1_600_000.0;
/// Below this `tanh` is a polynomial.
const TANH_SERIES: f64 = 0.625;
/// Below this the odd functions round to their argument.
const TINY: f64 = 1.0 / (1 << 28) as f64;

/// The binary digits of `2 / pi`, from the place worth `2^63`.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 20] = [
    0x0000_0000_0000_0000, 0xa2f9_836e_4e44_1529, 0xfc27_57d1_f534_ddc0, 0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561, 0xb724_6e3a_424d_d2e0, 0x0649_2eea_09d1_921c, 0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484, 0xe99c_7026_b45f_7e41, 0x3991_d639_8353_39f4, 0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f, 0xef2f_118b_5a0a_6d1f, 0x6d36_7ecf_27cb_09b7, 0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b, 0x3d07_39f7_8a52_92ea, 0x6bfb_5fb1_1f8d_5d08, 0x5603_3046_fc7b_6bab,
];
/// `pi / 2 * 2^63`.
const FIXED_QUARTER_TURN: u128 = 0xc90f_daa2_2168_c235;

/// `1 / x` within 2 ULP, for an `x` from `2^-100` to `2^100` in magnitude.
#[inline]
fn reciprocal(x: f64) -> f64 {
    let rough = f64::from(estimate::recip(x as f32));
    let error = mad(-x, rough, 1.0);
    mad(rough, mad(error, error, error), rough)
}

/// Payne and Hanek's reduction: earlier digits of `2 / pi` add only whole turns, and later ones too
/// little to matter, so 192 of them are enough.
#[inline]
fn reduce_far(bits: u64) -> (u32, Pair) {
    let significand = u128::from(bits & format::FRACTION | format::IMPLICIT);
    let start = ((bits >> format::FRACTION_BITS) as u32).wrapping_sub(1013);
    let word = |i: u32| TWO_OVER_PI[((start / 64).min(16) + i) as usize];
    let digits = |i: u32| word(i) << (start % 64) | word(i + 1) >> 1 >> (63 - start % 64);
    let part = |i: u32| significand * u128::from(digits(i));
    let turns = (part(0) << 64).wrapping_add(part(1)).wrapping_add(part(2) >> 64);

    let quadrant = (turns.wrapping_add(1 << 125) >> 126) as u32;
    let fraction = (turns << 2) as i128;
    // No float is within `2^-62` of a quarter turn of its multiples, so the high word is not zero.
    let (high, low) = ((fraction.unsigned_abs() >> 64) as u64, fraction.unsigned_abs() as u64);
    let zeros = high.leading_zeros() % 64;
    let leading = high << zeros | low >> 1 >> (63 - zeros);
    let angle = ((u128::from(leading) * FIXED_QUARTER_TURN) >> 64) as u64;
    let unit = power_of_two(-63 - zeros as i32);
    let unit = if fraction < 0 { -unit } else { unit };
    let high = f64::from((angle >> 32) as u32) * power_of_two(32) * unit;
    (quadrant, Pair::ordered_sum(high, f64::from(angle as u32) * unit))
}

mod series {
    use super::{mad, reciprocal};

    /// `(e^r - 1 - r) / r^2`, for `r` within `ln(2) / 2` of zero.
    #[inline]
    pub fn exp(r: f64) -> f64 {
        horner!(r;
            5.000_000_000_000_001e-1, 1.666_666_666_666_666_9e-1, 4.166_666_666_662_348e-2,
            8.333_333_333_330_011e-3, 1.388_888_891_753_829_6e-3, 1.984_126_986_330_322_3e-4,
            2.480_152_079_257_269_4e-5, 2.755_726_807_289_01e-6, 2.762_032_742_826_824e-7,
            2.510_056_927_581_368_3e-8
        )
    }

    /// `ln(1 + f) - f`, for `1 + f` from `sqrt(1/2)` to `sqrt(2)`.
    #[inline]
    pub fn log(f: f64) -> f64 {
        // ln(1 + f) = 2s + 2s^3/3 + ..., where s = f / (2 + f), and f - 2s = f^2/2 - s f^2/2.
        let (s, half_square) = (f * reciprocal(2.0 + f), 0.5 * f * f);
        let z = s * s;
        let rest = horner!(z;
            6.666_666_666_666_67e-1, 3.999_999_999_989_944_4e-1, 2.857_142_862_600_327e-1,
            2.222_221_113_025_987_8e-1, 1.818_288_945_567_494_7e-1, 1.533_171_061_821_077_3e-1,
            1.461_658_542_488_862_3e-1
        );
        mad(s, mad(z, rest, half_square), -half_square)
    }

    /// `2 (atanh(s) - s - s^3 / 3) / s^5`, for `z = s^2` up to 0.03.
    #[inline]
    pub fn atanh(z: f64) -> f64 {
        horner!(z;
            4.000_000_000_000_002_4e-1, 2.857_142_857_133_851e-1, 2.222_222_227_110_234e-1,
            1.818_180_824_754_454_3e-1, 1.538_557_479_646_203_2e-1, 1.328_595_743_519_335_2e-1,
            1.291_361_767_218_225e-1
        )
    }

    /// `(sin(r) - r) / r^3`, for `z = r^2` up to `(pi / 2)^2`.
    #[inline]
    pub fn sin(z: f64) -> f64 {
        horner!(z;
            -1.666_666_666_666_666_6e-1, 8.333_333_333_333_194e-3, -1.984_126_984_120_921_3e-4,
            2.755_731_921_113_605_5e-6, -2.505_210_687_268_768_8e-8, 1.605_893_969_998_541_5e-10,
            -7.642_991_331_565_865e-13, 2.721_173_261_419_347e-15
        )
    }

    /// `(cos(r) - 1 + r^2 / 2) / r^4`, for `z = r^2` up to `(pi / 4)^2`.
    #[inline]
    pub fn cos(z: f64) -> f64 {
        horner!(z;
            4.166_666_666_666_666_4e-2, -1.388_888_888_888_738_2e-3, 2.480_158_729_874_308e-5,
            -2.755_731_726_001_471e-7, 2.087_614_382_921_393_5e-9, -1.138_245_686_584_048_3e-11
        )
    }

    /// `(asin(r) - r) / r^3`, for `z = r^2` up to 1/4.
    #[inline]
    pub fn asin(z: f64) -> f64 {
        horner!(z;
            1.666_666_666_666_666_9e-1, 7.499_999_999_998_433e-2, 4.464_285_714_635_543e-2,
            3.038_194_413_853_124_7e-2, 2.237_217_294_214_989e-2, 1.735_239_272_086_997_3e-2,
            1.397_121_297_355_293_3e-2, 1.147_917_741_518_490_6e-2, 1.032_281_435_018_578e-2,
            5.457_506_718_640_358e-3, 1.740_087_944_269_402e-2, -1.485_188_707_124_720_4e-2,
            2.875_785_136_742_156_6e-2
        )
    }

    /// `(tan(r) - r) / r^3`, for `z = r^2` up to `(pi / 4)^2`.
    #[inline]
    pub fn tan(z: f64) -> f64 {
        horner!(z;
            3.333_333_333_333_278e-1, 1.333_333_333_341_430_7e-1, 5.396_825_392_681_870_6e-2,
            2.186_948_960_541_196e-2, 8.863_219_214_379_783e-3, 3.592_288_631_069_968_3e-3,
            1.454_760_657_061_226e-3, 5.950_535_477_625_732e-4, 2.224_125_474_123_661e-4,
            1.364_584_279_270_501_3e-4, -2.629_176_826_859_204e-5, 8.936_562_158_330_923e-5,
            -4.482_972_212_737_317e-5, 2.085_198_162_902_740_3e-5
        )
    }

    /// `(atan(r) - r) / r^3`, for `z = r^2` up to 1.
    #[inline]
    pub fn atan(z: f64) -> f64 {
        horner!(z;
            -3.333_333_333_333_307e-1, 1.999_999_999_995_146_2e-1, -1.428_571_428_257_518_2e-1,
            1.111_111_100_702_743e-1, -9.090_907_003_001_654e-2, 7.692_279_839_296_848e-2,
            -6.666_404_056_858_996e-2, 5.880_527_806_886_854_5e-2, -5.253_518_506_771_409_6e-2,
            4.722_322_030_204_311_6e-2, -4.219_178_406_858_833e-2, 3.664_189_881_310_033e-2,
            -2.990_383_821_347_896_6e-2, 2.198_482_747_354_268_3e-2, -1.390_053_512_132_398e-2,
            7.196_485_266_473_809e-3, -2.884_909_179_971_507_5e-3, 8.313_185_737_478_332e-4,
            -1.521_601_598_079_892_8e-4, 1.322_500_548_847_604e-5
        )
    }

    /// `(sinh(r) - r) / r^3`, for `z = r^2` up to 1.
    #[inline]
    pub fn sinh(z: f64) -> f64 {
        horner!(z;
            1.666_666_666_666_666_6e-1, 8.333_333_333_333_299e-3, 1.984_126_984_132_419_8e-4,
            2.755_731_919_138_181_6e-6, 2.505_211_769_590_782_3e-8, 1.605_767_962_380_163_8e-10,
            7.746_178_593_018_827e-13
        )
    }

    /// `(tanh(r) - r) / r^3`, for `z = r^2` up to `(5/8)^2`.
    #[inline]
    pub fn tanh(z: f64) -> f64 {
        horner!(z;
            -3.333_333_333_333_332e-1, 1.333_333_333_332_665_8e-1, -5.396_825_396_139_557e-2,
            2.186_948_826_055_911_5e-2, -8.863_229_830_925_709e-3, 3.592_058_977_473_455_4e-3,
            -1.455_309_297_534_642e-3, 5.874_372_860_094_381e-4, -2.307_761_626_951_985_7e-4,
            7.959_955_735_264_808e-5, -1.724_487_449_484_433e-5
        )
    }
}
