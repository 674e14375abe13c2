//! `f32` sine, cosine and tangent, over the whole range.

use core::f32::consts;

use crate::format::{nearest, power_of_two, single};
use crate::pair::Pair;
use crate::series;

/// Parts of `pi / 2`. All but the last have 12 bits, so that their multiples are exact.
const QUARTER_TURN: [f32; 4] = [1.570_800_8, -4.470_348_4e-6, 1.589_069_1e-8, 2.563_344e-12];
/// Below this there are fewer than `2^12` quarter turns.
const NEAR: f32 = 6400.0;
/// Below this the sine and tangent round to their argument.
const TINY: f32 = 1.0 / 8192.0;
/// The binary digits of `2 / pi`, from the place worth `2^31`.
const TWO_OVER_PI: [u32; 8] =
    [0, 0xa2f9_836e, 0x4e44_1529, 0xfc27_57d1, 0xf534_ddc0, 0xdb62_9599, 0x3c43_9041, 0xfe51_63ab];
/// `pi / 2 * 2^31`.
const FIXED_QUARTER_TURN: u64 = 0xc90f_daa2;

/// The sine of `x` radians.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.sinf"))]
pub fn sinf(x: f32) -> f32 {
    let (quadrant, r) = reduce(x.abs());
    let sin = sin_in(quadrant ^ x.to_bits() >> 31 << 1, r);
    if x.abs() < TINY { x } else { sin }
}

/// The cosine of `x` radians.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.cosf"))]
pub fn cosf(x: f32) -> f32 {
    let (quadrant, r) = reduce(x.abs());
    sin_in(quadrant.wrapping_add(1), r)
}

/// The tangent of `x` radians.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.tanf"))]
pub fn tanf(x: f32) -> f32 {
    let (quadrant, r) = reduce(x.abs());
    let (sin, cos) = (small_sin(r), small_cos(r));
    let (above, below) = if quadrant & 1 == 0 { (sin, cos) } else { (-cos, sin) };
    let tan = f32::from_bits((above / below).to_bits() ^ single::split(x).0);
    if x.abs() < TINY { x } else { tan }
}

/// `sin(quadrant * pi / 2 + r)`.
#[inline]
fn sin_in(quadrant: u32, r: Pair) -> f32 {
    let value = if quadrant & 1 == 0 { small_sin(r) } else { small_cos(r) };
    f32::from_bits(value.to_bits() ^ (quadrant & 2) << 30)
}

#[inline]
fn small_sin(r: Pair) -> f32 {
    let z = r.high * r.high;
    r.high + (r.low * (1.0 - 0.5 * z) + r.high * z * series::sin(z))
}

#[inline]
fn small_cos(r: Pair) -> f32 {
    let z = r.high * r.high;
    1.0 - (0.5 * z - (z * z * series::cos(z) - r.high * r.low))
}

/// Writes a non-negative `x` as `quadrant * pi / 2 + r`, modulo a turn. `r` is NaN unless `x` is finite.
#[inline]
fn reduce(x: f32) -> (u32, Pair) {
    if (NEAR.to_bits()..single::INFINITY).contains(&x.to_bits()) {
        return reduce_far(x.to_bits());
    }
    let quadrant = nearest(x * consts::FRAC_2_PI, 0);
    let k = quadrant as f32;
    let [first, second, third, last] = QUARTER_TURN;
    let r = Pair::sum(x - k * first - k * second, k * -third);
    (quadrant as u32, Pair { high: r.high, low: r.low - k * last })
}

/// Payne and Hanek's reduction: earlier digits of `2 / pi` add only whole turns, and later ones too
/// little to matter, so 96 of them are enough.
#[inline]
fn reduce_far(bits: u32) -> (u32, Pair) {
    let significand = u64::from(bits & single::FRACTION | single::IMPLICIT);
    let start = (bits >> single::FRACTION_BITS).wrapping_sub(120);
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
