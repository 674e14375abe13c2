//! The numbers that ranks can combine.

use bytemuck::Pod;
use mpi::traits::Equivalence;

/// A number that both engines can reduce: an integer of 8, 32 or 64 bits, or a float.
pub trait Reduce: Pod + Native {}

pub trait Native {
    /// Its `ncclDataType_t`.
    const NCCL: i32;
    /// What MPI combines in its place.
    type Wide: Equivalence + Pod;

    fn widen(self) -> Self::Wide;
    fn narrow(wide: Self::Wide) -> Self;
}

macro_rules! numbers {
    ($($type:ty = $nccl:literal, as $wide:ty, $narrow:expr;)*) => {$(
        impl Reduce for $type {}

        impl Native for $type {
            const NCCL: i32 = $nccl;
            type Wide = $wide;

            fn widen(self) -> $wide {
                self.into()
            }

            fn narrow(wide: $wide) -> Self {
                $narrow(wide)
            }
        }
    )*};
}

// Bytes are widened too, so that their sums wrap whatever instructions MPI uses.
numbers! {
    i8 = 0, as i32, |wide| wide as i8;
    u8 = 1, as u32, |wide| wide as u8;
    i32 = 2, as i32, Self::from;
    u32 = 3, as u32, Self::from;
    i64 = 4, as i64, Self::from;
    u64 = 5, as u64, Self::from;
    f32 = 7, as f32, Self::from;
    f64 = 8, as f64, Self::from;
}

#[cfg(feature = "half")]
numbers! {
    half::f16 = 6, as f32, Self::from_f32;
    half::bf16 = 9, as f32, Self::from_f32;
}
