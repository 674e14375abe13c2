//! Conversions between floats and wide integers, with the results of `as`.

use crate::format::{double, power_of_two, single};

/// `x as f32`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.u64_to_f32"))]
pub fn u64_to_f32(x: u64) -> f32 {
    // A sticky bit stands for all that does not fit 32 bits, so the one rounding is the right one.
    let dropped = 32 - ((x >> 32) as u32).leading_zeros();
    let top = (x >> dropped) as u32 | u32::from(x >> dropped << dropped != x);
    top as f32 * power_of_two(dropped as i32)
}

/// `x as f32`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.i64_to_f32"))]
pub fn i64_to_f32(x: i64) -> f32 {
    let magnitude = u64_to_f32(x.unsigned_abs());
    if x < 0 { -magnitude } else { magnitude }
}

/// `x as f32`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.u128_to_f32"))]
pub fn u128_to_f32(x: u128) -> f32 {
    if x == 0 {
        return 0.0;
    }
    let (high, low) = ((x >> 64) as u64, x as u64);
    let dropped = 64 - high.leading_zeros();
    let top = (x >> dropped) as u64 | u64::from(low.unbounded_shl(64 - dropped) != 0);
    single::pack_wide(0, top, dropped as i32)
}

/// `x as f32`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.i128_to_f32"))]
pub fn i128_to_f32(x: i128) -> f32 {
    let magnitude = u128_to_f32(x.unsigned_abs());
    if x < 0 { -magnitude } else { magnitude }
}

/// `x as f64`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.u128_to_f64"))]
pub fn u128_to_f64(x: u128) -> f64 {
    if x == 0 { 0.0 } else { double::pack_wide(0, x, 0) }
}

/// `x as f64`.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.i128_to_f64"))]
pub fn i128_to_f64(x: i128) -> f64 {
    let magnitude = u128_to_f64(x.unsigned_abs());
    if x < 0 { -magnitude } else { magnitude }
}

macro_rules! saturating_casts {
    ($format:ident, $float:ident: $unsigned:ident, $signed:ident) => {
        /// `x as u128`: rounds towards zero, saturates, and gives 0 for NaN.
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($unsigned))))]
        pub fn $unsigned(x: $float) -> u128 {
            if !($format::ONE..=$format::INFINITY).contains(&x.to_bits()) {
                return 0;
            }
            match $format::unpack(x.to_bits()) {
                (_, 128..) => u128::MAX,
                (significand, exponent) => {
                    let at_top = u128::from(significand) << (127 - $format::FRACTION_BITS);
                    at_top.wrapping_shr((127 - exponent) as u32)
                }
            }
        }

        /// `x as i128`: rounds towards zero, saturates, and gives 0 for NaN.
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($signed))))]
        pub fn $signed(x: $float) -> i128 {
            let magnitude = $unsigned(x.abs());
            if x.is_sign_negative() {
                (magnitude.min(i128::MIN.unsigned_abs()) as i128).wrapping_neg()
            } else {
                magnitude.min(i128::MAX as u128) as i128
            }
        }
    };
}

saturating_casts!(single, f32: f32_to_u128, f32_to_i128);
saturating_casts!(double, f64: f64_to_u128, f64_to_i128);
