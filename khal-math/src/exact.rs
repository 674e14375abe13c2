//! Remainder, scaling, rounding and difference, which are the same in both widths.

#![allow(clippy::unnecessary_cast, reason = "each function is also that of `f32`")]

use crate::estimate::{self, is_fused};
use crate::format::{double, single};

/// A sum with this is rounded to a whole number.
const SHIFTER: f32 = 1.5 / f32::EPSILON;

macro_rules! exact_functions {
    ($format:ident, $float:ident: $fmod:ident, $ldexp:ident, $round:ident, $fdim:ident) => {
        /// The remainder of `x / y`, with the sign of `x`.
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($fmod))))]
        pub fn $fmod(x: $float, y: $float) -> $float {
            let ((sign, a), (_, b)) = ($format::split(x), $format::split(y));
            let (least, most) = ($format::power_of_two(-60), $format::power_of_two(60));
            let is_moderate = (least.to_bits()..most.to_bits()).contains(&b);
            if is_fused() && is_moderate && x.abs() < y.abs() * 262_144.0 {
                // The nearest quotient or its neighbour leaves a difference that is exact.
                let (x, y) = (x.abs(), y.abs());
                let estimate = x as f32 * estimate::recip(y as f32);
                let rest =
                    estimate::$format::fma(-((estimate + SHIFTER - SHIFTER) as $float), y, x);
                let rest = if rest < 0.0 { rest + y } else { rest };
                return $float::from_bits(sign | if a < b { a } else { rest.to_bits() });
            }
            if a >= $format::INFINITY || b > $format::INFINITY || b == 0 {
                return $float::NAN;
            }
            if a < b {
                return x;
            }
            let ((mut rest, above), (divisor, below)) = ($format::unpack(a), $format::unpack(b));
            let mut gap = (above - below) as u32;
            loop {
                let step = gap.min($format::SPARE_BITS);
                rest = (rest << step) % divisor;
                gap -= step;
                if rest == 0 {
                    return $float::from_bits(sign);
                }
                if gap == 0 {
                    return $format::pack(sign, rest, below - $format::FRACTION_BITS as i32);
                }
            }
        }

        /// `x * 2^n`, rounded once.
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($ldexp))))]
        pub fn $ldexp(x: $float, n: i32) -> $float {
            let (sign, magnitude) = $format::split(x);
            if $format::is_special(magnitude) {
                return x;
            }
            let (significand, exponent) = $format::unpack(magnitude);
            let n = n.clamp(-4 * $format::BIAS, 4 * $format::BIAS);
            $format::pack(sign, significand, exponent + n - $format::FRACTION_BITS as i32)
        }

        /// The nearest whole number, with halves rounded away from zero.
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($round))))]
        pub fn $round(x: $float) -> $float {
            let (sign, magnitude) = $format::split(x);
            let exponent = (magnitude >> $format::FRACTION_BITS) as i32 - $format::BIAS;
            let rounded = match exponent {
                ..-1 => 0,
                -1 => $format::ONE,
                _ if exponent >= $format::FRACTION_BITS as i32 => magnitude,
                _ => {
                    (magnitude + ($format::IMPLICIT >> 1 >> exponent))
                        & !($format::FRACTION >> exponent)
                }
            };
            $float::from_bits(sign | rounded)
        }

        /// `x - y`, or zero if that is negative.
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($fdim))))]
        pub fn $fdim(x: $float, y: $float) -> $float {
            if x <= y { 0.0 } else { x - y }
        }
    };
}

exact_functions!(single, f32: fmodf, ldexpf, roundf, fdimf);
exact_functions!(double, f64: fmod, ldexp, round, fdim);

macro_rules! frexp {
    ($name:ident, $symbol:literal, $float:ty, $bits:ty) => {
        /// A fraction from 0.5 to 1 in magnitude, and the power of two that makes it `x`.
        #[cfg_attr(khal_device, unsafe(export_name = $symbol))]
        pub fn $name(x: $float) -> ($float, i32) {
            let (sign, magnitude) = (x.to_bits() & !(<$bits>::MAX >> 1), x.abs().to_bits());
            if magnitude == 0 || magnitude >= <$float>::INFINITY.to_bits() {
                return (x, 0);
            }
            let stored = <$float>::MANTISSA_DIGITS - 1;
            let shift = magnitude.leading_zeros().saturating_sub(<$bits>::BITS - 1 - stored);
            let normal = magnitude << shift;
            let fraction = sign | (0.5 as $float).to_bits() | normal & ((1 << stored) - 1);
            let exponent = (normal >> stored) as i32 - shift as i32 + <$float>::MIN_EXP - 1;
            (<$float>::from_bits(fraction), exponent)
        }
    };
}

frexp!(frexpf, "khal.math.frexpf", f32, u32);
frexp!(frexp, "khal.math.frexp", f64, u64);

#[cfg(test)]
#[test]
fn frexp_agrees_with_libm() {
    for x in [0.0, -0.0, 1.0, -0.75, 1e-40, -1e-45, 3e38, f32::MIN_POSITIVE, f32::INFINITY] {
        assert_eq!(frexpf(x), libm::frexpf(x));
        assert_eq!(frexp(f64::from(x) * 1e-275), libm::frexp(f64::from(x) * 1e-275));
    }
}
