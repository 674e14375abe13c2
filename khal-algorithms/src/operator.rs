//! What reductions and scans combine elements with.

use khal_std::prelude::*;

/// An associative operation. It need not be commutative: operands always keep their order.
///
/// ```
/// /// Composes the maps `x -> a * x + b`.
/// struct Compose;
///
/// impl khal_algorithms::Operator<[f32; 2]> for Compose {
///     fn identity() -> [f32; 2] {
///         [1.0, 0.0]
///     }
///
///     fn combine([a, b]: [f32; 2], [c, d]: [f32; 2]) -> [f32; 2] {
///         [c * a, c * b + d]
///     }
/// }
/// ```
pub trait Operator<T>: 'static {
    /// The value that changes no other, on either side of it.
    fn identity() -> T;

    /// The result for two neighbouring stretches of the input.
    fn combine(earlier: T, later: T) -> T;
}

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident: $operation:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl<T: Scalar> Operator<T> for $name {
            #[inline]
            fn identity() -> T {
                T::identity(Operation::$operation)
            }

            #[inline]
            fn combine(earlier: T, later: T) -> T {
                earlier.combine(Operation::$operation, later)
            }
        }
    )*};
}

operators! {
    /// Addition. Integers wrap.
    Sum: Add,
    /// The lesser, ignoring NaN.
    Min: Min,
    /// The greater, ignoring NaN.
    Max: Max,
}
