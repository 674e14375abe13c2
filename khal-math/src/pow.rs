//! Powers.

use crate::exp::{LN_2, limit, scaled_exp};
use crate::format::{power_of_two, single};
use crate::log;
use crate::pair::Pair;

const TWO_THIRDS: Pair = Pair { high: 6.666_667e-1, low: -1.986_821_6e-8 };

/// `x` to the power `y`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.powf"))]
pub fn powf(x: f32, y: f32) -> f32 {
    let ((x_sign, base), (y_sign, exponent)) = (single::split(x), single::split(y));
    if exponent == 0 || x.to_bits() == single::ONE {
        return 1.0;
    }
    let (whole, odd) = parity(exponent);
    let no_real_root = x_sign != 0 && !whole && !single::is_special(base);
    if base > single::INFINITY || exponent > single::INFINITY || no_real_root {
        return f32::NAN;
    }
    let magnitude = if !single::is_special(base) {
        finite_power(x, y)
    } else if (base == 0) == (y_sign == 0) {
        0.0
    } else {
        f32::INFINITY
    };
    f32::from_bits(magnitude.to_bits() | if odd { x_sign } else { 0 })
}

/// Whether a non-zero magnitude is a whole number, and whether it is an odd one.
#[inline]
fn parity(magnitude: u32) -> (bool, bool) {
    match (magnitude >> single::FRACTION_BITS) as i32 - single::BIAS {
        ..0 => (false, false),
        24.. => (true, false),
        exponent => {
            let from_units_bit = (magnitude | single::IMPLICIT) << (8 + exponent);
            (from_units_bit << 1 == 0, from_units_bit == 1 << 31)
        }
    }
}

/// `|x|^y`, for a finite, non-zero `x`.
#[inline]
fn finite_power(x: f32, y: f32) -> f32 {
    // Beyond this, every base but 1 overflows or underflows.
    let y = limit(y, -power_of_two(32), power_of_two(32));
    let log = precise_log(x);
    let product = Pair::product(y, log.high);
    let high = limit(product.high, -105.0, 90.0);
    let low = if high == product.high { product.low + y * log.low } else { 0.0 };
    scaled_exp(high, low, 0)
}

/// `ln|x|` to about 34 bits, since the exponential magnifies its error up to a hundred times.
#[inline]
fn precise_log(x: f32) -> Pair {
    // ln(m) = 2s + 2s^3/3 + 2s^5/5 + ..., where s = (m - 1) / (m + 1).
    let (k, m) = log::reduce(x);
    let divisor = Pair::sum(m, 1.0);
    let inverse = 1.0 / divisor.high;
    let s = (m - 1.0) * inverse;
    let back = Pair::product(s, divisor.high);
    let s_low = (((m - 1.0) - back.high) - back.low - s * divisor.low) * inverse;

    let Pair { high: z, low: z_low } = Pair::product(s, s);
    let cube = Pair::product(z, s);
    let second = Pair::product(cube.high, TWO_THIRDS.high);
    let second_low = second.low + (cube.low + z_low * s) * TWO_THIRDS.high;
    let later = z * (2.0 / 5.0 + z * (2.0 / 7.0 + z * (2.0 / 9.0 + z * (2.0 / 11.0))));
    let small = second_low + 2.0 * s_low * (1.0 + z) + cube.high * (TWO_THIRDS.low + later);

    let of_m = Pair::ordered_sum(2.0 * s, second.high);
    let head = Pair::ordered_sum(k as f32 * LN_2.high, of_m.high);
    Pair::ordered_sum(head.high, (head.low + of_m.low + k as f32 * LN_2.low) + small)
}

macro_rules! integer_power {
    ($x:ident, $n:ident) => {{
        let (mut square, mut bits, mut product) = ($x, $n.unsigned_abs(), 1.0);
        while bits != 0 {
            if bits & 1 != 0 {
                product *= square;
            }
            square *= square;
            bits >>= 1;
        }
        if $n < 0 { 1.0 / product } else { product }
    }};
}

/// `x` to the power `n`, rounded at the same steps as the host's `__powisf2`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.powif"))]
pub fn powif(x: f32, n: i32) -> f32 {
    integer_power!(x, n)
}

/// `x` to the power `n`, rounded at the same steps as the host's `__powidf2`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.powi"))]
pub fn powi(x: f64, n: i32) -> f64 {
    integer_power!(x, n)
}
