//! The `OpGroupNonUniform` instructions.

use khal_core::float_keys::{from_key, to_key};
use khal_core::tile::Product;
use khal_core::{Operation, Scalar, Subgroup, compiled};
use spirv_std::arch;

use super::{Spirv, built_in};
use crate::abi::SUBGROUP_SIZE_32;

/// Defines a function for one form, reduction or scan, of all the operations.
macro_rules! form {
    ($form:ident: $i_add:ident $f_add:ident $i_mul:ident $f_mul:ident $s_min:ident $u_min:ident
     $s_max:ident $u_max:ident $and:ident $or:ident $xor:ident) => {
        #[inline]
        fn $form<T: Scalar>(operation: Operation, value: T) -> T {
            macro_rules! native {
                ($name:ident, $narrow:ty, $wide:ty, $word:expr) => {
                    if const { size_of::<T>() == 4 } {
                        arch::$name(<$narrow>::from_word($word)).to_word()
                    } else {
                        arch::$name(<$wide>::from_word($word)).to_word()
                    }
                };
            }
            let (word, is_signed) = (value.to_word(), T::KIND.is_signed_integer());
            T::from_word(match (operation, T::KIND.is_float()) {
                (Operation::Add, false) => native!($i_add, u32, u64, word),
                (Operation::Add, true) => native!($f_add, f32, f64, word),
                (Operation::Mul, false) => native!($i_mul, u32, u64, word),
                (Operation::Mul, true) => native!($f_mul, f32, f64, word),
                (Operation::Min | Operation::Max, true) => {
                    from_key::<T>(operation, native!($u_max, u32, u64, to_key(operation, value)))
                }
                (Operation::Min, _) if is_signed => native!($s_min, i32, i64, word),
                (Operation::Max, _) if is_signed => native!($s_max, i32, i64, word),
                (Operation::Min, _) => native!($u_min, u32, u64, word),
                (Operation::Max, _) => native!($u_max, u32, u64, word),
                (Operation::And, _) => native!($and, u32, u64, word),
                (Operation::Or, _) => native!($or, u32, u64, word),
                (Operation::Xor, _) => native!($xor, u32, u64, word),
            })
        }
    };
}

form!(reduce: subgroup_i_add subgroup_f_add subgroup_i_mul subgroup_f_mul subgroup_s_min
    subgroup_u_min subgroup_s_max subgroup_u_max subgroup_and subgroup_or subgroup_xor);
form!(inclusive: subgroup_inclusive_i_add subgroup_inclusive_f_add subgroup_inclusive_i_mul
    subgroup_inclusive_f_mul subgroup_inclusive_s_min subgroup_inclusive_u_min
    subgroup_inclusive_s_max subgroup_inclusive_u_max subgroup_inclusive_and subgroup_inclusive_or
    subgroup_inclusive_xor);
form!(exclusive: subgroup_exclusive_i_add subgroup_exclusive_f_add subgroup_exclusive_i_mul
    subgroup_exclusive_f_mul subgroup_exclusive_s_min subgroup_exclusive_u_min
    subgroup_exclusive_s_max subgroup_exclusive_u_max subgroup_exclusive_and subgroup_exclusive_or
    subgroup_exclusive_xor);

impl Subgroup for Spirv {
    /// A specialisation constant. The most common size has a variant of the kernel to itself, since
    /// LLVM optimises for a known size better than drivers do.
    #[inline]
    fn subgroup_size() -> u32 {
        if compiled::has(SUBGROUP_SIZE_32) { 32 } else { built_in::subgroup_size() }
    }

    #[inline]
    fn min_subgroup_size() -> u32 {
        if compiled::has(SUBGROUP_SIZE_32) { 32 } else { 4 }
    }

    #[inline]
    fn subgroup_ballot(predicate: bool) -> u128 {
        let words = arch::subgroup_ballot(predicate);
        let pair = |low: u32, high: u32| u128::from(low) | u128::from(high) << 32;
        pair(words.x, words.y) | pair(words.z, words.w) << 64
    }

    #[inline]
    fn subgroup_shuffle(value: u32, source: u32) -> u32 {
        arch::subgroup_shuffle(value, source)
    }

    #[inline]
    fn subgroup_shuffle_xor(value: u32, mask: u32) -> u32 {
        arch::subgroup_shuffle_xor(value, mask)
    }

    #[inline]
    fn subgroup_shuffle_up(value: u32, delta: u32) -> u32 {
        let moved = arch::subgroup_shuffle_up(value, delta);
        if Self::subgroup_lane() < delta { value } else { moved }
    }

    #[inline]
    fn subgroup_shuffle_down(value: u32, delta: u32) -> u32 {
        let moved = arch::subgroup_shuffle_down(value, delta);
        if Self::subgroup_lane().wrapping_add(delta) < Self::subgroup_size() {
            moved
        } else {
            value
        }
    }

    #[inline]
    fn subgroup_any(predicate: bool) -> bool {
        arch::subgroup_any(predicate)
    }

    #[inline]
    fn subgroup_all(predicate: bool) -> bool {
        arch::subgroup_all(predicate)
    }

    #[inline]
    fn subgroup_elect() -> bool {
        arch::subgroup_elect()
    }

    #[inline]
    fn subgroup_reduce<T: Scalar>(operation: Operation, value: T) -> T {
        reduce(operation, value)
    }

    #[inline]
    fn subgroup_inclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        inclusive(operation, value)
    }

    #[inline]
    fn subgroup_exclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        let before = exclusive(operation, value);
        // The first lane gets the identity of the keys, which decodes as NaN and not as an
        // infinity.
        let is_keyed = T::KIND.is_float() && matches!(operation, Operation::Min | Operation::Max);
        if is_keyed && Self::subgroup_elect() { T::identity(operation) } else { before }
    }

    /// `OpCooperativeMatrixMulAddKHR`
    #[inline]
    unsafe fn multiply_tiles(product: Product) -> bool {
        super::products::multiply(product)
    }
}
