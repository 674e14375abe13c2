//! Loops that are unrolled in the source.
//!
//! An array stays in registers only if every index is a constant, and the optimiser leaves a loop
//! with a long body rolled.

/// Calls `body` with each number below `COUNT`, which is at most 24.
#[inline]
pub fn unroll<const COUNT: usize>(mut body: impl FnMut(usize)) {
    macro_rules! steps {
        ($($index:literal)*) => {
            const { assert!(COUNT <= [$($index),*].len()) };
            $(if const { $index < COUNT } {
                body($index);
            })*
        };
    }
    steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
}
