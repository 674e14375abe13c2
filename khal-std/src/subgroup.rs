//! What the lanes of a subgroup do together.

use khal_core::{
    Backend, Number, Operation, Pod, Scalar, Scope, Semantics, portable, shuffle_words,
};

use crate::Lane;

/// A lane's subgroup, from [`Lane::subgroup`].
///
/// Every lane of the subgroup that has not returned must make the same call, and the result is over
/// those lanes: see [`Subgroup`](crate::Subgroup). The width is the device's, from 4 to 128.
/// 16-bit floats are combined as `f32`, and rounded once.
#[derive(Clone, Copy)]
pub struct SubgroupOps<'a, B>(pub(crate) Lane<'a, B>);

impl<B: Backend> SubgroupOps<'_, B> {
    /// Lanes in a full subgroup.
    #[inline]
    pub fn width(self) -> usize {
        B::subgroup_size() as usize
    }

    /// This lane's number in the subgroup.
    #[inline]
    pub fn lane(self) -> usize {
        B::subgroup_lane() as usize
    }

    /// The subgroup's number in the workgroup.
    #[inline]
    pub fn index(self) -> usize {
        (B::local_index() >> B::subgroup_size().trailing_zeros()) as usize
    }

    /// The number of subgroups in the workgroup. The last may be partial.
    #[inline]
    pub fn count(self) -> usize {
        self.0.workgroup().len().wrapping_add(self.width()).wrapping_sub(1)
            >> B::subgroup_size().trailing_zeros()
    }

    /// Waits for the subgroup, and makes its lanes' writes visible to each other.
    #[inline]
    #[track_caller]
    pub fn barrier(self) {
        B::subgroup_barrier(Scope::Subgroup, Semantics::ACQUIRE_RELEASE);
    }

    /// A bit for each lane whose `predicate` is true.
    #[inline]
    #[track_caller]
    pub fn ballot(self, predicate: bool) -> u128 {
        B::subgroup_ballot(predicate)
    }

    /// Whether `predicate` is true in some lane.
    #[inline]
    #[track_caller]
    pub fn any(self, predicate: bool) -> bool {
        B::subgroup_any(predicate)
    }

    /// Whether `predicate` is true in every lane.
    #[inline]
    #[track_caller]
    pub fn all(self, predicate: bool) -> bool {
        B::subgroup_all(predicate)
    }

    /// True in the first lane that has not returned.
    #[inline]
    #[track_caller]
    pub fn elect(self) -> bool {
        B::subgroup_elect()
    }

    /// The `value` of lane `source`, modulo the width. It is unspecified if that lane has returned
    /// or does not exist, here as in the other shuffles.
    #[inline]
    #[track_caller]
    pub fn shuffle<T: Pod>(self, value: T, source: usize) -> T {
        portable::shuffle::<B, T>(value, Self::wrap(source))
    }

    /// The `value` of lane `source`, in every lane.
    #[inline]
    #[track_caller]
    pub fn broadcast<T: Pod>(self, value: T, source: usize) -> T {
        self.shuffle(value, source)
    }

    /// The `value` of the lane whose number differs by the bits of `mask`, modulo the width.
    #[inline]
    #[track_caller]
    pub fn shuffle_xor<T: Pod>(self, value: T, mask: usize) -> T {
        shuffle_words!(value, |word| B::subgroup_shuffle_xor(word, Self::wrap(mask)))
    }

    /// The `value` of the lane `delta` below, or this lane's own if that is before the first.
    #[inline]
    #[track_caller]
    pub fn shuffle_up<T: Pod>(self, value: T, delta: usize) -> T {
        shuffle_words!(value, |word| B::subgroup_shuffle_up(word, self.within(delta)))
    }

    /// The `value` of the lane `delta` above, or this lane's own if that is past the width.
    #[inline]
    #[track_caller]
    pub fn shuffle_down<T: Pod>(self, value: T, delta: usize) -> T {
        shuffle_words!(value, |word| B::subgroup_shuffle_down(word, self.within(delta)))
    }

    /// `operation` over the subgroup, in every lane.
    #[inline]
    #[track_caller]
    pub fn reduce<T: Number>(self, operation: Operation, value: T) -> T {
        T::narrow(B::subgroup_reduce(checked::<T::Wide>(operation), value.widen()))
    }

    /// `operation` over the lanes up to and including this one.
    #[inline]
    #[track_caller]
    pub fn inclusive_scan<T: Number>(self, operation: Operation, value: T) -> T {
        T::narrow(B::subgroup_inclusive_scan(checked::<T::Wide>(operation), value.widen()))
    }

    /// `operation` over the lanes before this one; its identity in the first.
    #[inline]
    #[track_caller]
    pub fn exclusive_scan<T: Number>(self, operation: Operation, value: T) -> T {
        T::narrow(B::subgroup_exclusive_scan(checked::<T::Wide>(operation), value.widen()))
    }

    /// The sum over the subgroup. Integers wrap.
    #[inline]
    #[track_caller]
    pub fn sum<T: Number>(self, value: T) -> T {
        T::narrow(B::subgroup_reduce(Operation::Add, value.widen()))
    }

    /// The least value in the subgroup, ignoring NaN.
    #[inline]
    #[track_caller]
    pub fn min<T: Number>(self, value: T) -> T {
        T::narrow(B::subgroup_reduce(Operation::Min, value.widen()))
    }

    /// The greatest value in the subgroup, ignoring NaN.
    #[inline]
    #[track_caller]
    pub fn max<T: Number>(self, value: T) -> T {
        T::narrow(B::subgroup_reduce(Operation::Max, value.widen()))
    }

    #[inline]
    fn wrap(lane: usize) -> u32 {
        lane as u32 & B::subgroup_size().wrapping_sub(1)
    }

    /// A step of the whole width leaves the subgroup from every lane, which is as good as no step.
    #[inline]
    fn within(self, delta: usize) -> u32 {
        if delta < self.width() { delta as u32 } else { 0 }
    }
}

#[inline]
#[track_caller]
fn checked<T: Scalar>(operation: Operation) -> Operation {
    let bitwise = matches!(operation, Operation::And | Operation::Or | Operation::Xor);
    assert!(!(bitwise && T::KIND.is_float()), "floats have no bitwise operations");
    operation
}
