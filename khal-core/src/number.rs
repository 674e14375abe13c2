//! The 16-bit floats, and what they share with the [`Scalar`]s.

use crate::{Memory, Operation, Ordering, Pod, Scalar, Scope};

/// Which [`Half`] a type is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HalfFormat {
    /// IEEE 754's binary16.
    F16,
    /// The high half of an `f32`.
    Bf16,
}

/// `half::f16` or `half::bf16`, with the feature `half`.
pub trait Half: Number<Wide = f32> {
    /// Which one it is.
    const FORMAT: HalfFormat;
}

/// A [`Scalar`] or a [`Half`]: what reductions, scans and atomic addition take.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no reductions and no atomic operations",
    note = "those take 32- and 64-bit numbers, and `half::f16` and `half::bf16` with khal-std's feature `half`"
)]
pub trait Number: Pod + sealed::Sealed {
    /// The type that it is computed in.
    type Wide: Scalar;

    /// The same value.
    fn widen(self) -> Self::Wide;

    /// The nearest value.
    fn narrow(wide: Self::Wide) -> Self;

    /// Adds `value` to `target` atomically, and returns what was there.
    ///
    /// # Safety
    /// As for [`Memory::atomic_load`].
    #[doc(hidden)]
    #[track_caller]
    unsafe fn atomic_add<B: Memory>(
        target: *mut Self,
        value: Self,
        order: Ordering,
        scope: Scope,
    ) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

impl<T: Scalar> sealed::Sealed for T {}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Number for T {
    type Wide = T;

    #[inline]
    fn widen(self) -> T {
        self
    }

    #[inline]
    fn narrow(wide: T) -> T {
        wide
    }

    #[inline]
    unsafe fn atomic_add<B: Memory>(target: *mut T, value: T, order: Ordering, scope: Scope) -> T {
        // SAFETY: the caller's promise.
        unsafe { B::atomic_update(target, Operation::Add, value, order, scope) }
    }
}

#[cfg(feature = "half")]
macro_rules! half {
    ($type:ty, $format:ident) => {
        impl sealed::Sealed for $type {}

        impl Half for $type {
            const FORMAT: HalfFormat = HalfFormat::$format;
        }

        impl Number for $type {
            type Wide = f32;

            #[inline]
            fn widen(self) -> f32 {
                self.to_f32()
            }

            #[inline]
            fn narrow(wide: f32) -> Self {
                Self::from_f32(wide)
            }

            #[inline]
            unsafe fn atomic_add<B: Memory>(
                target: *mut Self,
                value: Self,
                order: Ordering,
                scope: Scope,
            ) -> Self {
                // SAFETY: the caller's promise.
                unsafe { B::atomic_add_half(target, value, order, scope) }
            }
        }
    };
}

#[cfg(feature = "half")]
half!(half::f16, F16);
#[cfg(feature = "half")]
half!(half::bf16, Bf16);
