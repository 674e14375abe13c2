//! What the lanes of a workgroup do together.

use std::marker::PhantomData;

use khal_core::{Backend, Number, Operation, Pod, Scalar, Scope, Semantics};

use crate::{Lane, SliceMut};

/// A lane's workgroup, from [`Lane::workgroup`].
///
/// Every lane of the workgroup must make the same call. The reductions and scans go in the order of
/// [`Lane::local_index`], so `combine` needs to be associative but not commutative.
#[derive(Clone, Copy)]
pub struct WorkgroupOps<'a, B>(pub(crate) Lane<'a, B>);

/// Proof that this lane has arrived at a split barrier, from [`WorkgroupOps::arrive`].
#[must_use = "every arrival must be followed by its `wait`"]
pub struct Arrival<B> {
    token: u64,
    lane: PhantomData<*const B>,
}

impl<B: Backend> Arrival<B> {
    /// Waits until every lane has arrived, and acquires with `memory` and `semantics`.
    #[inline]
    #[track_caller]
    pub fn wait(self, memory: Scope, semantics: Semantics) {
        B::wait(self.token, memory, semantics);
    }
}

/// The keys of the collectives' memory.
struct SubgroupTotals;
struct Broadcast;

impl<'a, B: Backend> WorkgroupOps<'a, B> {
    /// The number of lanes.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "a workgroup is never empty")]
    pub fn len(self) -> usize {
        let [x, y, z] = self.0.workgroup_size();
        x.wrapping_mul(y).wrapping_mul(z)
    }

    /// Waits for the workgroup, and makes its lanes' writes to buffers and workgroup memory visible
    /// to each other.
    #[inline]
    #[track_caller]
    pub fn barrier(self) {
        B::workgroup_barrier(Scope::Workgroup, Semantics::ACQUIRE_RELEASE);
    }

    /// The first half of a split barrier: releases with `memory` and `semantics`, and goes on.
    /// The lane must wait before it arrives again.
    #[inline]
    #[track_caller]
    pub fn arrive(self, memory: Scope, semantics: Semantics) -> Arrival<B> {
        Arrival { token: B::arrive(memory, semantics), lane: PhantomData }
    }

    /// `len` elements of workgroup memory, for a helper that has no kernel parameter to use.
    ///
    /// Every call with the same `Key` and `T` gives the same memory, and must give the same `len`,
    /// which is known at compile time. A private type makes a good key.
    #[inline]
    #[track_caller]
    pub fn memory<Key: 'static, T: Pod>(self, len: usize) -> SliceMut<'a, B, T> {
        // SAFETY: the backend gives `len` elements, which last as long as the lane.
        unsafe { SliceMut::new(B::workgroup_memory::<Key, T>(len), len) }
    }

    /// The `value` of the lane with the local index `source`, in every lane.
    #[inline]
    #[track_caller]
    pub fn broadcast<T: Pod>(self, value: T, source: usize) -> T {
        assert!(source < self.len(), "the workgroup has no such lane to broadcast from");
        let slot = self.memory::<Broadcast, T>(1);
        if self.0.local_index() == source {
            slot.write(0, value);
        }
        Self::share();
        let value = slot.read(0);
        Self::share();
        value
    }

    /// The sum over the workgroup, in every lane. Integers wrap.
    #[inline]
    #[track_caller]
    pub fn sum<T: Number>(self, value: T) -> T {
        self.reduce_scalar(Operation::Add, value)
    }

    /// The least value in the workgroup, in every lane, ignoring NaN.
    #[inline]
    #[track_caller]
    pub fn min<T: Number>(self, value: T) -> T {
        self.reduce_scalar(Operation::Min, value)
    }

    /// The greatest value in the workgroup, in every lane, ignoring NaN.
    #[inline]
    #[track_caller]
    pub fn max<T: Number>(self, value: T) -> T {
        self.reduce_scalar(Operation::Max, value)
    }

    /// All the lanes' values combined, in every lane.
    #[inline]
    #[track_caller]
    pub fn reduce<T: Pod>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        self.across_subgroups(self.scan_subgroup(value, &combine), &combine).1
    }

    /// The values of the lanes up to and including this one, combined.
    #[inline]
    #[track_caller]
    pub fn inclusive_scan<T: Pod>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let within = self.scan_subgroup(value, &combine);
        self.across_subgroups(within, &combine).0.map_or(within, |before| combine(before, within))
    }

    /// The values of the lanes before this one combined, with `identity` in the first lane; and the
    /// values of all the lanes combined.
    #[inline]
    #[track_caller]
    pub fn exclusive_scan<T: Pod>(
        self,
        value: T,
        identity: T,
        combine: impl Fn(T, T) -> T,
    ) -> (T, T) {
        let subgroup = self.0.subgroup();
        let inclusive = self.scan_subgroup(value, &combine);
        let within = Some(subgroup.shuffle_up(inclusive, 1)).filter(|_| subgroup.lane() > 0);
        let (before, total) = self.across_subgroups(inclusive, &combine);
        let prefix = match (before, within) {
            (Some(before), Some(within)) => combine(before, within),
            _ => before.or(within).unwrap_or(identity),
        };
        (prefix, total)
    }

    #[inline]
    #[track_caller]
    fn reduce_scalar<T: Number>(self, operation: Operation, value: T) -> T {
        let within = B::subgroup_reduce(operation, value.widen());
        T::narrow(self.across_subgroups(within, &|a: T::Wide, b| a.combine(operation, b)).1)
    }

    /// An inclusive scan of each subgroup. All lanes are here, so none has a gap below it.
    #[inline]
    #[track_caller]
    fn scan_subgroup<T: Pod>(self, mut value: T, combine: &impl Fn(T, T) -> T) -> T {
        let subgroup = self.0.subgroup();
        let mut step = 1;
        while step < subgroup.width() {
            let before = subgroup.shuffle_up(value, step);
            if subgroup.lane() >= step {
                value = combine(before, value);
            }
            step <<= 1;
        }
        value
    }

    /// Given each subgroup's total in its last lane, the total of the subgroups before this one and
    /// the total of all.
    #[inline]
    #[track_caller]
    fn across_subgroups<T: Pod>(self, value: T, combine: &impl Fn(T, T) -> T) -> (Option<T>, T) {
        let subgroup = self.0.subgroup();
        let most = self.len().div_ceil(B::min_subgroup_size() as usize);
        let totals = self.memory::<SubgroupTotals, T>(most);
        if subgroup.lane() + 1 == subgroup.width() || self.0.local_index() + 1 == self.len() {
            totals.write(subgroup.index(), value);
        }
        Self::share();
        let (mut before, mut total) = (totals.read(0), totals.read(0));
        for index in 1..subgroup.count().min(most) {
            if index == subgroup.index() {
                before = total;
            }
            total = combine(total, totals.read(index));
        }
        Self::share();
        ((subgroup.index() > 0).then_some(before), total)
    }

    /// A barrier for workgroup memory. Each collective ends with one, so that the next can write.
    #[inline]
    #[track_caller]
    fn share() {
        let semantics = Semantics::ACQUIRE_RELEASE | Semantics::WORKGROUP_MEMORY;
        B::workgroup_barrier(Scope::Workgroup, semantics);
    }
}
