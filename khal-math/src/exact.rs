//! Remainder, scaling, rounding and difference, which are the same in both widths.

use crate::format::{double, single};

macro_rules! exact_functions {
    ($format:ident, $float:ident: $fmod:ident, $ldexp:ident, $round:ident, $fdim:ident) => {
        /// The remainder of `x / y`, with the sign of `x`.
        #[cfg_attr(khal_device, unsafe(export_name = concat!("khal.math.", stringify!($fmod))))]
        pub fn $fmod(x: $float, y: $float) -> $float {
            let ((sign, a), (_, b)) = ($format::split(x), $format::split(y));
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
