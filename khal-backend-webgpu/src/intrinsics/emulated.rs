//! Subgroups for a device that has none: lanes exchange values through workgroup memory.
//!
//! Each operation has two subgroup barriers. Lanes write before the first, and read between the two. A lane
//! that has returned writes nothing, so each subgroup also has a mask, in which a lane sets its bit for the
//! length of one operation.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use khal_core::{Operation, Scalar, compiled};

use super::built_in::{local_index, subgroup_barrier};
use crate::abi::EMULATED_SUBGROUP_SIZE as SIZE;
use crate::abi::feature::ZEROED_WORKGROUP_MEMORY;

/// The keys of the memory: a word for each subgroup, and one or two for each lane.
struct Masks;
struct LowWords;
struct HighWords;

#[inline]
fn subgroups() -> usize {
    let [x, y, z] = compiled::workgroup_size();
    x.wrapping_mul(y).wrapping_mul(z).div_ceil(SIZE) as usize
}

#[inline]
fn own_lane() -> u32 {
    local_index() % SIZE
}

/// The word that `lane` of this subgroup has in the memory of `Key`.
#[inline]
fn slot<Key: 'static>(lane: u32) -> *mut u32 {
    let index = local_index() & !(SIZE - 1) | (lane % SIZE);
    compiled::workgroup_memory::<Key, u32>(subgroups().wrapping_mul(SIZE as usize))
        .wrapping_add(index as usize)
}

/// Calls `read` between the two barriers, with the mask of the live lanes whose `predicate` is true.
#[inline]
fn with_mask<R>(predicate: bool, read: impl FnOnce(u32) -> R) -> R {
    compiled::require(ZEROED_WORKGROUP_MEMORY);
    let masks = compiled::workgroup_memory::<Masks, u32>(subgroups());
    // SAFETY: each subgroup has a word, which only atomics write.
    let mask = unsafe { AtomicU32::from_ptr(masks.add((local_index() / SIZE) as usize)) };
    let bit = u32::from(predicate).wrapping_shl(own_lane());
    mask.fetch_or(bit, Relaxed);
    subgroup_barrier();
    // SAFETY: no lane writes it between the barriers. An atomic load would make the kernel's fences matter.
    let result = read(unsafe { mask.as_ptr().read() });
    subgroup_barrier();
    mask.fetch_and(!bit, Relaxed);
    result
}

#[inline]
pub fn ballot(predicate: bool) -> u32 {
    with_mask(predicate, |mask| mask)
}

#[inline]
pub fn shuffle(value: u32, source: u32) -> u32 {
    // SAFETY: each slot is in bounds, and the barriers part its one write from its reads.
    unsafe {
        slot::<LowWords>(own_lane()).write(value);
        subgroup_barrier();
        let result = slot::<LowWords>(source).read();
        subgroup_barrier();
        result
    }
}

/// The lanes that a [`fold`] combines.
#[derive(Clone, Copy)]
pub enum Lanes {
    All,
    UpToOwn,
    BeforeOwn,
}

#[inline]
pub fn fold<T: Scalar>(lanes: Lanes, operation: Operation, value: T) -> T {
    let is_wide = const { size_of::<T>() == 8 };
    // SAFETY: as in `shuffle`.
    let read = |lane| unsafe {
        let high = if is_wide { slot::<HighWords>(lane).read() } else { 0 };
        T::from_word(u64::from(high) << 32 | u64::from(slot::<LowWords>(lane).read()))
    };
    // SAFETY: likewise.
    unsafe {
        slot::<LowWords>(own_lane()).write(value.to_word() as u32);
        if is_wide {
            slot::<HighWords>(own_lane()).write((value.to_word() >> 32) as u32);
        }
    }
    let wanted = match lanes {
        Lanes::All => u32::MAX,
        Lanes::UpToOwn => 2u32.wrapping_shl(own_lane()).wrapping_sub(1),
        Lanes::BeforeOwn => 1u32.wrapping_shl(own_lane()).wrapping_sub(1),
    };
    with_mask(true, |live| {
        let mut rest = live & wanted;
        let mut total =
            if rest == 0 { T::identity(operation) } else { read(rest.trailing_zeros()) };
        loop {
            rest &= rest.wrapping_sub(1);
            if rest == 0 {
                return total;
            }
            total = total.combine(operation, read(rest.trailing_zeros()));
        }
    })
}
