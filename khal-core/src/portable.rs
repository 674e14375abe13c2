//! Operations built from a backend's primitives.
//!
//! The default methods use these. So can a backend that has an instruction for only some cases.

use crate::{Barrier, Geometry, Memory, Ordering, Pod, Scalar, Scope, Semantics, Subgroup};

/// Applies a 32-bit shuffle to each word of `value`. The macro, unlike a closure, keeps the
/// caller's location.
#[doc(hidden)]
#[macro_export]
macro_rules! shuffle_words {
    ($value:expr, |$word:ident| $shuffle:expr) => {{
        let mut value = $value;
        let mut index = 0;
        while index < size_of_val(&value).div_ceil(4) {
            let $word = $crate::portable::word_of(&value, index);
            $crate::portable::set_word(&mut value, index, $shuffle);
            index += 1;
        }
        value
    }};
}

#[doc(hidden)]
#[inline]
pub fn word_of<T: Pod>(value: &T, index: usize) -> u32 {
    let rest = &bytemuck::bytes_of(value)[index * 4..];
    let at = |byte: usize| rest.get(byte).copied().unwrap_or(0);
    u32::from_ne_bytes(rest.first_chunk().copied().unwrap_or_else(|| [at(0), at(1), at(2), 0]))
}

#[doc(hidden)]
#[inline]
pub fn set_word<T: Pod>(value: &mut T, index: usize, word: u32) {
    let rest = &mut bytemuck::bytes_of_mut(value)[index * 4..];
    match rest.first_chunk_mut() {
        Some(whole) => *whole = word.to_ne_bytes(),
        None => rest.copy_from_slice(&word.to_ne_bytes()[..size_of::<T>() % 4]),
    }
}

/// [`Subgroup::subgroup_shuffle`] for a value of any size.
#[inline]
#[track_caller]
pub fn shuffle<B: Subgroup + ?Sized, T: Pod>(value: T, source: u32) -> T {
    shuffle_words!(value, |word| B::subgroup_shuffle(word, source))
}

/// The nearest live lane below this one, or this lane if it is the first.
#[inline]
#[track_caller]
fn previous_lane<B: Subgroup + ?Sized>() -> u32 {
    let lane = B::subgroup_lane();
    (B::subgroup_ballot(true) & !(u128::MAX << lane)).checked_ilog2().unwrap_or(lane)
}

/// The `value` of the nearest live lane below this one.
#[inline]
#[track_caller]
pub fn previous<B: Subgroup + ?Sized, T: Pod>(value: T) -> Option<T> {
    let source = previous_lane::<B>();
    let value = shuffle::<B, T>(value, source);
    (source != B::subgroup_lane()).then_some(value)
}

/// Scans the live lanes of a subgroup in order, with any associative `combine`.
#[inline]
#[track_caller]
pub fn inclusive_scan<B: Subgroup + ?Sized, T: Pod>(
    mut value: T,
    combine: impl Fn(T, T) -> T,
) -> T {
    // The live lanes form a list, whatever gaps lie between them, and each step doubles the length
    // of it that a lane has combined. A lane that has reached the start points at itself.
    let lane = B::subgroup_lane();
    let mut source = previous_lane::<B>();
    let mut reach = 1;
    while reach < B::subgroup_size() {
        let before = shuffle::<B, T>(value, source);
        let next = B::subgroup_shuffle(source, source);
        if source != lane {
            value = combine(before, value);
        }
        source = if next == source { lane } else { next };
        reach *= 2;
    }
    value
}

/// Reduces the live lanes of a subgroup in order, with any associative `combine`.
#[inline]
#[track_caller]
pub fn reduce<B: Subgroup + ?Sized, T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let last = B::subgroup_ballot(true).checked_ilog2().unwrap_or(0);
    shuffle::<B, T>(inclusive_scan::<B, T>(value, combine), last)
}

/// Replaces `target` by `modify` of it, through compare-exchange, and returns what was there.
///
/// # Safety
/// As for [`Memory::atomic_load`].
#[inline]
#[track_caller]
pub unsafe fn atomic_modify<B: Memory + ?Sized, T: Scalar>(
    target: *mut T,
    order: Ordering,
    scope: Scope,
    modify: impl Fn(T) -> T,
) -> T {
    // SAFETY: the caller's promise.
    let mut old = unsafe { B::atomic_load(target, Ordering::Relaxed, scope) };
    loop {
        // SAFETY: the caller's promise.
        let seen = unsafe { B::atomic_compare_exchange(target, old, modify(old), order, scope) };
        if seen.to_word() == old.to_word() {
            return old;
        }
        old = seen;
    }
}

/// Adds to a 16-bit float, by a loop of exchanges of the aligned word around it.
///
/// # Safety
/// As for [`Memory::atomic_load`], for all of that word.
#[inline]
#[track_caller]
pub unsafe fn atomic_add_half<B: Memory + ?Sized, T: crate::Half>(
    target: *mut T,
    value: T,
    order: Ordering,
    scope: Scope,
) -> T {
    let offset = target.addr() & 2;
    let shift = 8 * if cfg!(target_endian = "little") { offset } else { offset ^ 2 };
    let own = |word: u32| bytemuck::cast::<u16, T>((word >> shift) as u16);
    let add = |word: u32| {
        let sum = bytemuck::cast::<T, u16>(T::narrow(own(word).widen() + value.widen()));
        word & !(0xffff << shift) | u32::from(sum) << shift
    };
    // SAFETY: the caller's promise.
    own(unsafe {
        atomic_modify::<B, u32>(target.wrapping_byte_sub(offset).cast(), order, scope, add)
    })
}

/// A device-wide barrier on one counter, for workgroups that are all resident.
///
/// # Panics
/// If the other workgroups have not arrived after `patience` reads of the counter.
///
/// # Safety
/// `counter` is a word of device memory that only this barrier uses, zero when the launch starts.
#[inline]
#[track_caller]
pub unsafe fn device_barrier<B: Barrier + Geometry>(
    counter: *mut u32,
    memory: Scope,
    semantics: Semantics,
    patience: Option<u32>,
) {
    const PHASE: u32 = 1 << 31;
    if memory == Scope::CrossDevice || semantics.ordering() == Ordering::SeqCst {
        B::fence(memory, semantics);
    }
    B::workgroup_barrier(Scope::Workgroup, Semantics::ACQUIRE_RELEASE);
    if B::local_index() == 0 {
        // The arrivals of one round add up to `PHASE`. So the last flips the top bit and leaves
        // the others at zero, ready for the next round.
        let [x, y, z] = B::workgroup_count();
        let others = x.wrapping_mul(y).wrapping_mul(z).wrapping_sub(1);
        let first = matches!(B::workgroup_id(), [0, 0, 0]);
        let share = if first { PHASE.wrapping_sub(others) } else { 1 };
        let (add, scope) = (crate::Operation::Add, Scope::Device);
        // SAFETY: the caller's promise.
        let before = unsafe { B::atomic_update(counter, add, share, Ordering::Release, scope) };
        // SAFETY: the caller's promise.
        let read = || unsafe { B::atomic_load(counter, Ordering::Relaxed, scope) };
        let flipped = || (read() ^ before) & PHASE != 0;
        let mut reads = 0u32;
        while !flipped() && patience != Some(reads) {
            reads = reads.wrapping_add(1);
        }
        assert!(
            patience.is_none() || flipped(),
            "the device-wide barrier gave up: the other workgroups did not arrive"
        );
        B::fence(scope, Semantics::ACQUIRE);
    }
    B::workgroup_barrier(Scope::Workgroup, Semantics::ACQUIRE_RELEASE);
    if memory == Scope::CrossDevice {
        B::fence(memory, semantics);
    }
}
