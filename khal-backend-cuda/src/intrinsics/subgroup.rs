//! Warp operations.
//!
//! Each names all 32 lanes, so it waits for every one that has not exited, wherever the optimiser has
//! put the point at which they rejoin. A shuffle from a lane that is gone gives garbage, so the short
//! forms of reduce and scan are only for a full warp.

use khal_core::tile::Product;
use khal_core::{Operation, Scalar, Subgroup, compiled, portable, shuffle_words};

use super::{Cuda, ptx};
use crate::architecture::SM_80;

const STEPS: [u32; 5] = [1, 2, 4, 8, 16];

#[inline]
fn is_full() -> bool {
    ptx::live_lanes() == u32::MAX
}

/// `redux.sync`, where there is one.
#[inline]
fn redux<T: Scalar>(operation: Operation, value: T) -> Option<T> {
    if size_of::<T>() != 4
        || T::KIND.is_float()
        || operation == Operation::Mul
        || !compiled::has(SM_80.name)
    {
        return None;
    }
    let word = value.to_word() as u32;
    let result = match (operation, T::KIND.is_signed_integer()) {
        (Operation::Min, true) => ptx::redux_min(word),
        (Operation::Max, true) => ptx::redux_max(word),
        (Operation::Min, false) => ptx::redux_umin(word),
        (Operation::Max, false) => ptx::redux_umax(word),
        (Operation::And, _) => ptx::redux_and(word),
        (Operation::Or, _) => ptx::redux_or(word),
        (Operation::Xor, _) => ptx::redux_xor(word),
        (Operation::Add | Operation::Mul, _) => ptx::redux_add(word),
    };
    Some(T::from_word(result.into()))
}

impl Subgroup for Cuda {
    #[inline]
    fn min_subgroup_size() -> u32 {
        32
    }

    #[inline]
    fn subgroup_size() -> u32 {
        32
    }

    /// `vote.sync.ballot`
    #[inline]
    fn subgroup_ballot(predicate: bool) -> u128 {
        ptx::ballot(predicate).into()
    }

    /// `shfl.sync.idx`
    #[inline]
    fn subgroup_shuffle(value: u32, source: u32) -> u32 {
        ptx::shuffle_idx(value, source)
    }

    /// `shfl.sync.bfly`
    #[inline]
    fn subgroup_shuffle_xor(value: u32, mask: u32) -> u32 {
        ptx::shuffle_bfly(value, mask)
    }

    /// `shfl.sync.up`
    #[inline]
    fn subgroup_shuffle_up(value: u32, delta: u32) -> u32 {
        ptx::shuffle_up(value, delta)
    }

    /// `shfl.sync.down`
    #[inline]
    fn subgroup_shuffle_down(value: u32, delta: u32) -> u32 {
        ptx::shuffle_down(value, delta)
    }

    #[inline]
    fn subgroup_elect() -> bool {
        ptx::live_lanes().trailing_zeros() == Self::subgroup_lane()
    }

    /// `redux.sync`, or a butterfly of shuffles.
    #[inline]
    fn subgroup_reduce<T: Scalar>(operation: Operation, mut value: T) -> T {
        if let Some(result) = redux(operation, value) {
            return result;
        }
        if !is_full() {
            return portable::reduce::<Self, T>(value, |a, b| a.combine(operation, b));
        }
        for mask in STEPS {
            value = value
                .combine(operation, shuffle_words!(value, |word| ptx::shuffle_bfly(word, mask)));
        }
        value
    }

    #[inline]
    fn subgroup_inclusive_scan<T: Scalar>(operation: Operation, mut value: T) -> T {
        if !is_full() {
            return portable::inclusive_scan::<Self, T>(value, |a, b| a.combine(operation, b));
        }
        for delta in STEPS {
            let before = shuffle_words!(value, |word| ptx::shuffle_up(word, delta));
            if Self::subgroup_lane() >= delta {
                value = before.combine(operation, value);
            }
        }
        value
    }

    #[inline]
    fn subgroup_exclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        let inclusive = Self::subgroup_inclusive_scan(operation, value);
        let before = match is_full() {
            true => Some(shuffle_words!(inclusive, |word| ptx::shuffle_up(word, 1))),
            false => portable::previous::<Self, T>(inclusive),
        };
        before.filter(|_| Self::subgroup_lane() > 0).unwrap_or(T::identity(operation))
    }

    /// `wgmma` or `mma.sync`
    #[inline]
    unsafe fn multiply_tiles(product: Product) -> bool {
        // SAFETY: the caller's promise.
        unsafe { super::products::multiply(product) }
    }
}
