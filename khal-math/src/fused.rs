//! Multiply-add with one rounding: the device's own where that is exact, and otherwise in integers of
//! twice the float's width.

use crate::estimate::{self, is_fused, keeps_denormals};
use crate::format::{double, single};

macro_rules! fused_multiply_add {
    ($name:ident, $format:ident, $float:ident, $wide:ident, $multiply:ident, $native:ident) => {
        /// `x * y + z`, rounded once.
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($name))))]
        pub fn $name(x: $float, y: $float, z: $float) -> $float {
            use $format::{FRACTION_BITS, INFINITY, SIGN, is_special, pack_wide, split, unpack};

            if let Some(sum) = $native(x, y, z) {
                return sum;
            }
            let sign = (x.to_bits() ^ y.to_bits()) & SIGN;
            let (a, b, (z_sign, c)) = (split(x).1, split(y).1, split(z));
            if is_special(a) | is_special(b) | (c >= INFINITY) {
                let (least, most) = (a.min(b), a.max(b));
                let undefined = least == 0 || (c == INFINITY && sign != z_sign);
                return if most > INFINITY || c > INFINITY || (most == INFINITY && undefined) {
                    $float::NAN
                } else if most == INFINITY {
                    $float::from_bits(sign | INFINITY)
                } else if c == 0 {
                    $float::from_bits(sign & z_sign)
                } else {
                    z
                };
            }

            // Both terms get their units bit here, which leaves room for a carry and a sign.
            const POINT: u32 = $wide::BITS - 4;
            let ((a, a_exponent), (b, b_exponent)) = (unpack(a), unpack(b));
            let product = $multiply(a, b) << (POINT - 2 * FRACTION_BITS);
            let product_exponent = a_exponent + b_exponent;
            let (addend, addend_exponent) = if c == 0 { (0, product_exponent) } else { unpack(c) };
            let addend = $wide::from(addend) << (POINT - FRACTION_BITS);

            // Bits fall off only where the terms are too far apart to cancel, so one sticky bit is enough.
            let gap = product_exponent.abs_diff(addend_exponent).min($wide::BITS - 1);
            let (fixed, moved, fixed_sign) = if product_exponent >= addend_exponent {
                (product, addend, sign)
            } else {
                (addend, product, z_sign)
            };
            let moved = moved >> gap | $wide::from(moved >> gap << gap != moved);
            let sum =
                if sign == z_sign { fixed.wrapping_add(moved) } else { fixed.wrapping_sub(moved) };
            if sum == 0 {
                return 0.0;
            }
            let sign = if sum.cast_signed() < 0 { fixed_sign ^ SIGN } else { fixed_sign };
            let scale = product_exponent.max(addend_exponent) - POINT as i32;
            pack_wide(sign, sum.cast_signed().unsigned_abs(), scale)
        }
    };
}

fused_multiply_add!(fmaf, single, f32, u64, multiply_single, native_single);
fused_multiply_add!(fma, double, f64, u128, multiply_double, native_double);

/// [`fmaf`] for a device whose sums and products flush denormals. If it is fused, this flushes them too.
#[cfg_attr(khal_device, unsafe(export_name = "khal.math.flushing_fmaf"))]
pub fn flushing_fmaf(x: f32, y: f32, z: f32) -> f32 {
    if is_fused() { estimate::single::fma(x, y, z) } else { fmaf(x, y, z) }
}

#[inline]
fn native_single(x: f32, y: f32, z: f32) -> Option<f32> {
    is_fused().then_some(())?;
    let sum = estimate::single::fma(x, y, z);
    // Doubling drops the sign, and zero wraps to the top.
    let rank = |value: f32| (value.to_bits() << 1).wrapping_sub(1);
    let has_no_denormal = rank(x).min(rank(y)).min(rank(z)) >= rank(f32::MIN_POSITIVE);
    (keeps_denormals() | (has_no_denormal & (sum.abs() > f32::MIN_POSITIVE))).then_some(sum)
}

#[inline]
fn native_double(x: f64, y: f64, z: f64) -> Option<f64> {
    is_fused().then(|| estimate::double::fma(x, y, z))
}

#[inline]
fn multiply_single(a: u32, b: u32) -> u64 {
    u64::from(a) * u64::from(b)
}

/// The product of two 53-bit numbers, from multiplications of 64 bits.
#[inline]
fn multiply_double(a: u64, b: u64) -> u128 {
    let ((a_high, a_low), (b_high, b_low)) =
        ((a >> 32, a & 0xffff_ffff), (b >> 32, b & 0xffff_ffff));
    let middle = (a_high * b_low).wrapping_add(a_low * b_high);
    (u128::from(a_high * b_high) << 64 | u128::from(a_low * b_low))
        .wrapping_add(u128::from(middle) << 32)
}
