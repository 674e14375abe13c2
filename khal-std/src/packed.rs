//! Values that are aligned to their size, so that a GPU moves each in one access.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use khal_core::{Pod, Zeroable};

/// `N` values aligned to 16 bytes, which a GPU loads and stores 128 bits at a time.
/// It is [`Pod`] where numbers fill exactly 16 bytes, as in `Packed<f32, 4>`. For any other type
/// or size there are [`Packed4`], [`Packed8`] and [`Packed16`].
///
/// Buffers can hold these, or be cast to them: on the host, with [`SliceMut::cast`], or with
/// [`Packed::from_slice`].
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packed<T, const N: usize>(pub [T; N]);

impl<T: Pod, const N: usize> Packed<T, N>
where
    Self: Pod,
{
    /// Splits `slice` into the elements before its first aligned address, packs, and the rest.
    #[inline]
    pub fn from_slice(slice: &[T]) -> (&[T], &[Self], &[T]) {
        bytemuck::pod_align_to(slice)
    }
}

// SAFETY: zeros are a valid array of `T`.
unsafe impl<T: Zeroable, const N: usize> Zeroable for Packed<T, N> {}

macro_rules! packed {
    ($($len:literal: $($type:ty)*;)*) => {$($(
        // SAFETY: the array is `Pod` and fills the 16 bytes, so there is no padding.
        unsafe impl Pod for Packed<$type, $len> {}
    )*)*};
}

packed! {
    2: u64 i64 f64;
    4: u32 i32 f32;
    8: u16 i16;
    16: u8 i8;
}

#[cfg(feature = "half")]
packed! {
    8: half::f16 half::bf16;
}

macro_rules! packed_bytes {
    ($($name:ident: $bytes:literal, $example:literal;)*) => {$(
        #[doc = concat!("Any [`Pod`] value of ", $bytes, " bytes, such as `", $example, "`, aligned to its size.")]
        /// It dereferences to the value. A value of another size does not build:
        ///
        /// ```compile_fail,E0080
        #[doc = concat!("khal_std::", stringify!($name), "::new([0u8; 3]);")]
        /// ```
        #[repr(C, align($bytes))]
        #[derive(Clone, Copy)]
        pub struct $name<T>([u32; $bytes / 4], PhantomData<T>);

        // SAFETY: it is words alone, whatever `T` is.
        unsafe impl<T> Zeroable for $name<T> {}
        // SAFETY: likewise, and they fill it.
        unsafe impl<T: Pod> Pod for $name<T> {}

        impl<T: Pod> $name<T> {
            const FITS: () =
                assert!(size_of::<T>() == $bytes, concat!(stringify!($name), " holds a value of exactly ", $bytes, " bytes"));

            /// Packs `value`.
            #[inline]
            pub fn new(value: T) -> Self {
                let mut packed = Self::zeroed();
                *packed = value;
                packed
            }

            /// Splits `slice` into the elements before its first aligned address, packs, and the rest.
            #[inline]
            pub fn from_slice<U: Pod>(slice: &[U]) -> (&[U], &[Self], &[U]) {
                bytemuck::pod_align_to(slice)
            }
        }

        impl<T: Pod> Deref for $name<T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                let () = Self::FITS;
                // SAFETY: `T` has this size, and so no more alignment, and any bytes are one.
                unsafe { &*std::ptr::from_ref(self).cast() }
            }
        }

        impl<T: Pod> DerefMut for $name<T> {
            #[inline]
            fn deref_mut(&mut self) -> &mut T {
                let () = Self::FITS;
                // SAFETY: likewise, and a `T` has no padding.
                unsafe { &mut *std::ptr::from_mut(self).cast() }
            }
        }

        impl<T: Pod + PartialEq> PartialEq for $name<T> {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                **self == **other
            }
        }

        impl<T: Pod + fmt::Debug> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&**self).finish()
            }
        }
    )*};
}

packed_bytes! {
    Packed4: 4, "[f16; 2]";
    Packed8: 8, "[f32; 2]";
    Packed16: 16, "[bf16; 8]";
}
