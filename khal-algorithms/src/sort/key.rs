//! What can be sorted.

use bytemuck::cast;
use khal_std::Pod;

/// A number that can be sorted: `u32`, `i32`, `f32`, `u64`, `i64` or `f64`.
/// Floats go in the order of `total_cmp`.
pub trait Key: Encode {}

/// Maps keys to unsigned numbers of the same size and order, which are what a workgroup holds.
pub trait Encode: Pod {
    type Code: Digits;

    fn encode(self) -> Self::Code;

    fn decode(code: Self::Code) -> Self;
}

pub trait Digits: Pod {
    /// The greatest, whose digits are all 255.
    const LAST: Self;

    /// The word that holds byte `place`, from the lowest.
    fn word(self, place: u32) -> u32;

    /// That byte.
    #[inline]
    fn digit(self, place: u32) -> u32 {
        self.word(place) >> (place % 4 * 8) & 255
    }
}

/// `$flips` is the bits to flip, given whether the number is negative.
macro_rules! key {
    ($type:ty as $code:ty, |$negative:pat_param| $flips:expr) => {
        impl Key for $type {}

        impl Encode for $type {
            type Code = $code;

            #[inline]
            fn encode(self) -> $code {
                let bits: $code = cast(self);
                let $negative = bits.cast_signed() < 0;
                bits ^ $flips
            }

            #[inline]
            fn decode(code: $code) -> Self {
                let $negative = code.cast_signed() >= 0;
                cast(code ^ $flips)
            }
        }
    };
}

macro_rules! keys {
    ($unsigned:ty, $signed:ty, $float:ty) => {
        impl Digits for $unsigned {
            const LAST: Self = Self::MAX;

            #[inline]
            fn word(self, place: u32) -> u32 {
                self.wrapping_shr((place & 4) * 8) as u32
            }
        }

        key!($unsigned as $unsigned, |_| 0);
        key!($signed as $unsigned, |_| <$signed>::MIN.cast_unsigned());
        key!($float as $unsigned, |negative| if negative { -1 } else { <$signed>::MIN }
            .cast_unsigned());
    };
}

keys!(u32, i32, f32);
keys!(u64, i64, f64);
