//! The types that tiles can multiply.

use khal_core::tile::Format;

use crate::{Backend, Lane, Pod, Scalar, Zeroable};

/// The type of a product's factors: `i8`, `f32`, [`Tf32`], and with the feature `half`, `f16` and `bf16`.
#[diagnostic::on_unimplemented(
    message = "tiles of `{Self}` cannot be multiplied",
    note = "factors are `i8`, `f32`, `Tf32`, or with khal-std's feature `half`, `half::f16` and `half::bf16`"
)]
pub trait Element: Pod + sealed::Sealed {
    /// The type of the sums: `i32` for `i8`, and otherwise `f32`.
    type Sum: Scalar;
}

/// An `f32` that a matrix unit can multiply: in a product its low 13 bits count as zeros, on every
/// device. Cast a buffer of `f32` to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(transparent)]
pub struct Tf32(pub f32);

// SAFETY: it is an `f32`.
unsafe impl Zeroable for Tf32 {}
// SAFETY: likewise.
unsafe impl Pod for Tf32 {}

pub(super) mod sealed {
    pub trait Sealed {
        const FORMAT: khal_core::tile::Format;

        /// The bits of the sum that is equal to the element in the low bits of `word`.
        fn widen(word: u32) -> u32;
    }
}

macro_rules! elements {
    ($($(#[$meta:meta])* $type:ty: $format:ident, $sum:ty, $widen:expr;)*) => {$(
        $(#[$meta])*
        impl sealed::Sealed for $type {
            const FORMAT: Format = Format::$format;

            #[inline]
            fn widen(word: u32) -> u32 {
                ($widen)(word)
            }
        }

        $(#[$meta])*
        impl Element for $type {
            type Sum = $sum;
        }
    )*};
}

elements! {
    i8: I8, i32, |word| word as i8 as u32;
    f32: F32, f32, |word| word;
    Tf32: Tf32, f32, |word| word & !0x1fff;
    #[cfg(feature = "half")]
    half::f16: F16, f32, |word| half::f16::from_bits(word as u16).to_f32().to_bits();
    #[cfg(feature = "half")]
    half::bf16: Bf16, f32, |word| word << 16;
}

/// Faults unless a matrix unit multiplies `T` on this device. Without this call, a device that has none
/// still gives the sums, but many times more slowly.
#[inline]
#[track_caller]
pub fn require_matrix_unit<B: Backend, T: Element>(_: Lane<B>) {
    let has = |format| B::tile_hardware().multiplies(format);
    match T::FORMAT {
        Format::F16 => assert!(has(Format::F16), "this device has no matrix unit for f16"),
        Format::Bf16 => assert!(has(Format::Bf16), "this device has no matrix unit for bf16"),
        Format::I8 => assert!(has(Format::I8), "this device has no matrix unit for i8"),
        Format::Tf32 => assert!(has(Format::Tf32), "this device has no matrix unit for tf32"),
        _ => assert!(has(Format::F32), "this device has no matrix unit for f32; see `Tf32`"),
    }
}
