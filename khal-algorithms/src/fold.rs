//! Ordered reductions and scans, from a run up to a workgroup.

use khal_std::prelude::*;

use crate::Operator;
use crate::tile::{self, LANES};

/// `values` combined. There is at least one.
#[inline]
pub fn run<T: Pod, O: Operator<T>, const RUN: usize>(values: [T; RUN]) -> T {
    values[1..].iter().fold(values[0], |total, &value| O::combine(total, value))
}

/// The values of the subgroup's lanes up to and including this one, combined.
#[inline]
pub fn scan_subgroup<B: Backend, T: Pod, O: Operator<T>>(lane: Lane<B>, mut value: T) -> T {
    let subgroup = lane.subgroup();
    // The count is constant, so that this unrolls even where the width is not yet known.
    for level in 0..7 {
        if 1 << level < subgroup.width() {
            let before = subgroup.shuffle_up(value, 1 << level);
            if subgroup.lane() >= 1 << level {
                value = O::combine(before, value);
            }
        }
    }
    value
}

/// The `value` of the subgroup's last lane.
#[inline]
pub fn last<B: Backend, T: Pod>(lane: Lane<B>, value: T) -> T {
    lane.subgroup().broadcast(value, lane.subgroup().width() - 1)
}

/// Given each subgroup's `total`, those of the subgroups before this one combined, and those of all.
/// A kernel can call it once.
#[inline]
pub fn across_subgroups<B: Backend, T: Pod, O: Operator<T>>(lane: Lane<B>, total: T) -> (T, T) {
    struct Totals;
    let (subgroup, most) = (lane.subgroup(), LANES / B::min_subgroup_size() as usize);
    let totals = lane.workgroup().memory::<Totals, T>(most);
    if subgroup.lane() == 0 {
        totals.write(subgroup.index() % most, total);
    }
    tile::share::<B>();
    let (mut before, mut all) = (O::identity(), O::identity());
    for index in 0..subgroup.count().min(most) {
        if index == subgroup.index() {
            before = all;
        }
        all = O::combine(all, totals.read(index));
    }
    (before, all)
}
