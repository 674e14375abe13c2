//! Subgroup operations: each live lane posts a value, the subgroup synchronises, and each reads a result.

use khal_core::tile::Product;
use khal_core::{Geometry, Operation, Scalar, Subgroup};

use super::{SplitCpu, calls};
use crate::abi::SUBGROUP;
use crate::abi::exchange::*;

/// Posts `value`, waits for the subgroup to make `what` of it, and gives the results.
#[inline]
fn exchange<T: Scalar>(what: u32, operation: Operation, value: T) -> *const T {
    let subgroup = (SplitCpu::local_index() / SUBGROUP) as usize;
    let memory = calls::exchanges().wrapping_add(subgroup.wrapping_mul(BYTES as usize));
    // SAFETY: the subgroup's memory starts with room for a scalar from each lane.
    unsafe { memory.cast::<T>().add(SplitCpu::subgroup_lane() as usize).write(value) };
    // The target needs the operation as a constant, even if the kernel picks it at run time.
    let run =
        |operation: Operation| calls::subgroup_operation(0, what, operation as u32, T::KIND as u32);
    match operation {
        Operation::Add => run(Operation::Add),
        Operation::Mul => run(Operation::Mul),
        Operation::Min => run(Operation::Min),
        Operation::Max => run(Operation::Max),
        Operation::And => run(Operation::And),
        Operation::Or => run(Operation::Or),
        Operation::Xor => run(Operation::Xor),
    }
    memory.wrapping_add(RESULTS as usize).cast()
}

/// The result for `lane`.
#[inline]
fn pick<T: Scalar>(results: *const T, lane: u32) -> T {
    // SAFETY: `exchange` gave the pointer, and there is a result for each lane.
    unsafe { results.add((lane % SUBGROUP) as usize).read() }
}

/// The value of the lane `distance` above this one, or anything if there is none. Neighbouring lanes
/// read neighbouring words, which makes one vector load.
#[inline]
fn shifted(value: u32, distance: isize) -> u32 {
    let own =
        exchange(COPY, Operation::Add, value).wrapping_add(SplitCpu::subgroup_lane() as usize);
    // SAFETY: the distance is less than a subgroup, and the results have that much room around them.
    unsafe { own.wrapping_offset(distance).read() }
}

// `min_subgroup_size` stays low. A kernel may take 32 as a reason to unroll its subgroup operations,
// and here each of those is a region to compile.
impl Subgroup for SplitCpu {
    #[inline]
    fn subgroup_size() -> u32 {
        SUBGROUP
    }

    #[inline]
    fn subgroup_ballot(predicate: bool) -> u128 {
        pick(exchange(BALLOT, Operation::Add, u32::from(predicate)), 0).into()
    }

    #[inline]
    fn subgroup_shuffle(value: u32, source: u32) -> u32 {
        pick(exchange(COPY, Operation::Add, value), source)
    }

    #[inline]
    fn subgroup_shuffle_up(value: u32, delta: u32) -> u32 {
        let below = shifted(value, ((delta % SUBGROUP) as isize).wrapping_neg());
        if Self::subgroup_lane() >= delta { below } else { value }
    }

    #[inline]
    fn subgroup_shuffle_down(value: u32, delta: u32) -> u32 {
        let above = shifted(value, (delta % SUBGROUP) as isize);
        if Self::subgroup_lane().wrapping_add(delta) < SUBGROUP { above } else { value }
    }

    #[inline]
    fn subgroup_reduce<T: Scalar>(operation: Operation, value: T) -> T {
        pick(exchange(REDUCE, operation, value), 0)
    }

    #[inline]
    fn subgroup_inclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        pick(exchange(INCLUSIVE_SCAN, operation, value), Self::subgroup_lane())
    }

    #[inline]
    fn subgroup_exclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
        pick(exchange(EXCLUSIVE_SCAN, operation, value), Self::subgroup_lane())
    }

    #[inline]
    unsafe fn multiply_tiles(product: Product) -> bool {
        // SAFETY: the caller's promise.
        unsafe { super::products::multiply(product) };
        true
    }
}
