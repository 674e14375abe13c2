//! What can be sorted.

use khal_std::Pod;

/// A number that can be sorted: `u32`, `i32`, `f32`, `u64`, `i64` or `f64`.
/// Floats go in the order of `total_cmp`.
pub trait Key: Digits {}

pub trait Digits: Pod {
    /// The key that no other comes after, whose digits are all 255.
    const LAST: Self;

    /// Of an unsigned number that has the keys' order, the word that holds byte `place`.
    fn word(self, place: u32) -> u32;

    /// That byte.
    #[inline]
    fn digit(self, place: u32) -> u32 {
        self.word(place) >> (place % 4 * 8) & 255
    }

    /// Whether that byte has `bit` set. Every key uses the same masks, so this needs no shift of its own.
    #[inline]
    fn has_bit(self, place: u32, bit: u32) -> bool {
        self.word(place) & (1 << bit << (place % 4 * 8)) != 0
    }
}

macro_rules! keys {
    ($($type:ty: $last:expr, |$key:ident| $ordered:expr;)*) => {$(
        impl Key for $type {}

        impl Digits for $type {
            const LAST: Self = $last;

            #[inline]
            fn word(self, place: u32) -> u32 {
                let $key = self;
                $ordered.wrapping_shr((place & 4) * 8) as u32
            }
        }
    )*};
}

keys! {
    u32: u32::MAX, |key| key;
    u64: u64::MAX, |key| key;
    i32: i32::MAX, |key| key ^ i32::MIN;
    i64: i64::MAX, |key| key ^ i64::MIN;
    f32: f32::from_bits(u32::MAX >> 1), |key| key.to_bits() as i32 ^ (key.to_bits() as i32 >> 31 | i32::MIN);
    f64: f64::from_bits(u64::MAX >> 1), |key| key.to_bits() as i64 ^ (key.to_bits() as i64 >> 63 | i64::MIN);
}
