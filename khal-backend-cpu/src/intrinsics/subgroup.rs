//! Subgroup operations: each live lane posts a value, and then reads what all of them posted.

use std::panic::Location;

use khal_core::{Operation, Scalar, Subgroup};

use super::Cpu;
use super::workgroup::{Exchange, Wait, Workgroup};

#[track_caller]
fn exchange<R>(value: u64, read: impl FnOnce(&Exchange) -> R) -> R {
    let wait = Wait::Subgroup(Location::caller(), value);
    Workgroup::with(|group| {
        group.wait(wait);
        read(&group.exchange.borrow())
    })
}

/// The numbers of the lanes in `mask`, in order.
fn lanes(mut mask: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// `operation` over the live lanes in `mask`.
#[track_caller]
fn fold<T: Scalar>(operation: Operation, value: T, mask: u128) -> T {
    exchange(value.to_word(), |posted| {
        let values = lanes(posted.live & mask).map(|lane| T::from_word(posted.values[lane]));
        values.reduce(|a, b| a.combine(operation, b)).unwrap_or(T::identity(operation))
    })
}

impl Subgroup for Cpu {
    #[inline]
    fn subgroup_size() -> u32 {
        Workgroup::with(|group| group.shape.subgroup_size)
    }

    fn subgroup_ballot(predicate: bool) -> u128 {
        exchange(predicate.into(), |posted| {
            lanes(posted.live).map(|lane| u128::from(posted.values[lane]) << lane).sum()
        })
    }

    fn subgroup_shuffle(value: u32, source: u32) -> u32 {
        exchange(value.into(), |posted| posted.values[source as usize % 128] as u32)
    }

    fn subgroup_reduce<T: Scalar>(operation: Operation, value: T) -> T {
        fold(operation, value, u128::MAX)
    }

    fn subgroup_inclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        fold(operation, value, u128::MAX >> (127 - Self::subgroup_lane()))
    }

    fn subgroup_exclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        fold(operation, value, !(u128::MAX << Self::subgroup_lane()))
    }
}
