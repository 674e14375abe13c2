//! Reduction, in two launches: to a total for each workgroup, and of those to one.

use std::marker::PhantomData;

use khal_runtime::manifest::ParameterKind;
use khal_runtime::{ArgumentReader, Arguments, BufferSlice, DeviceInfo, DeviceKind, Grid, Result};
use khal_std::SubgroupOps;
use khal_std::glue::{Visitor, visit_as};
use khal_std::prelude::*;

use super::for_each::{LANES, workgroups_to_fill};
use super::stage::Chain;
use super::words::{Slots, from_slot, shuffle_down, slot_words};
use super::{Capture, Output, ParIter, Stage, lost_to_a_fault};
use crate::Device;

/// The most items of a workgroup. On a CPU they stay in the cache while its vectors take turns.
const MOST_ITEMS: usize = 1 << 16;

/// The neighbouring items that a GPU's lane combines before the subgroup does.
const RUN: usize = 8;

/// An associative operation on totals.
pub trait Reducer: Capture {
    type Total: Output;

    /// If not, it is commutative too.
    const IS_ORDERED: bool = false;

    /// Whether a lane takes neighbouring items. That is faster, for a second copy of the chain's code.
    const TAKES_RUNS: bool = Self::IS_ORDERED;

    fn identity(&self) -> Self::Total;

    fn combine(&self, earlier: Self::Total, later: Self::Total) -> Self::Total;
}

/// A reducer of the items of `S`.
pub trait Lift<S: Stage>: Reducer {
    /// The total of one item. Of two that are combined out of order, the earlier has the lower `index`.
    fn lift(&self, index: usize, item: S::Item<'_>) -> Self::Total;
}

/// How many of `len` items each workgroup takes, so that `device` is full.
pub fn items_per_workgroup(len: usize, device: &DeviceInfo) -> usize {
    let least = if device.kind == DeviceKind::Cpu { 1 } else { 32 };
    len.div_ceil(2 * workgroups_to_fill(device)).next_power_of_two().clamp(least, MOST_ITEMS)
}

/// Each workgroup combines `runs` runs of items into its slot of `totals`, which starts clear. Each subgroup has a
/// range of those items.
#[kernel(
    workgroup_size = LANES,
    recursion_depth = Chain::<S>::RECURSION_DEPTH,
    heap_bytes = Chain::<S>::HEAP_BYTES,
)]
fn fold<B: Backend, S: Stage, R: Lift<S>>(
    lane: Lane<B>,
    chain: Chain<S>,
    reducer: R,
    len: usize,
    runs: usize,
    totals: SliceMut<B, u32>,
    result: Option<Own<R::Total>>,
) {
    struct Subtotals;
    let (subgroup, most) = (lane.subgroup(), LANES / B::min_subgroup_size() as usize);
    let memory = lane.workgroup().memory::<Subtotals, u32>(most * slot_words::<R::Total>());
    let [subtotals, totals] = [memory, totals].map(Slots::<B, R::Total>::new);
    // This comes before any of the user's code, which may fault.
    if subgroup.lane() == 0 {
        subtotals.clear(subgroup.index());
    }
    lane.workgroup().barrier();

    let (first, width) = (lane.workgroup_index() * runs, subgroup.width());
    let share = (runs * width).div_ceil(LANES);
    let first_run = first + subgroup.index() * share;
    let (start, end) = (first_run * RUN, len.min((first_run + share).min(first + runs) * RUN));
    // SAFETY: the ranges of subgroups are apart, and so are the indices of their lanes.
    let add = |total, index| match unsafe { chain.0.get(index) } {
        Some(item) => reducer.combine(total, reducer.lift(index, item)),
        None => total,
    };
    let mut total = reducer.identity();
    if R::TAKES_RUNS {
        let whole_rows = end.saturating_sub(start) / (width * RUN);
        for row in 0..end.saturating_sub(start).div_ceil(width * RUN) {
            let (none, run) = (reducer.identity(), first_run + row * width);
            // A short loop with no test is unrolled, and its loads become wide ones.
            let own = if row < whole_rows {
                (0..RUN).fold(none, |total, at| add(total, (run + subgroup.lane()) * RUN + at))
            } else {
                let each = (end - run * RUN).div_ceil(width);
                let own = run * RUN + subgroup.lane() * each;
                (own..end.min(own + each)).fold(none, add)
            };
            if R::IS_ORDERED {
                let whole = across(subgroup, &reducer, own);
                total = if subgroup.lane() == 0 { reducer.combine(total, whole) } else { total };
            } else {
                total = reducer.combine(total, own);
            }
        }
    } else {
        let own = start + subgroup.lane();
        total = if B::hardware().lanes_run_in_parallel {
            let rows = end.saturating_sub(own).div_ceil(width);
            (0..rows).fold(total, |total, row| add(total, own + row * width))
        } else {
            // Vectors load whole rows only in a loop that all their lanes leave together.
            let indices = (0..(share * RUN).div_ceil(width)).map(|row| own + row * width);
            indices.fold(total, |total, index| if index < end { add(total, index) } else { total })
        };
    }
    if !R::IS_ORDERED {
        total = across(subgroup, &reducer, total);
    }

    // No launch passes this. It has the compiler refuse a total that holds an address of the device.
    if let Some(mut result) = result {
        *result = total.clone();
    }
    if subgroup.lane() == 0 {
        subtotals.put(subgroup.index(), &total);
    }
    lane.workgroup().barrier();
    if lane.is_leader() {
        // SAFETY: each subgroup cleared its slot, and has passed the barrier or faulted.
        let found = (0..subgroup.count()).filter_map(|slot| unsafe { subtotals.get(slot) });
        let total = found.fold(reducer.identity(), |a, b| reducer.combine(a, b));
        totals.put(lane.workgroup_index(), &total);
    }
}

/// The `total` of each lane combined in order, in the subgroup's first lane.
#[inline]
fn across<B: Backend, R: Reducer>(
    subgroup: SubgroupOps<B>,
    reducer: &R,
    mut total: R::Total,
) -> R::Total {
    let mut step = 1;
    while step < subgroup.width() {
        let later = shuffle_down(subgroup, &total, step);
        if let Some(later) = later.filter(|_| subgroup.lane() & (2 * step - 1) == 0) {
            total = reducer.combine(total, later);
        }
        step *= 2;
    }
    total
}

/// The stage of the second launch, whose items are the totals of the first. It has the limits of `L`.
struct Totals<T, L>(*const u32, PhantomData<(T, L)>);

// SAFETY: each side has a buffer of slots.
unsafe impl<T: Output, L: Stage> Stage for Totals<T, L> {
    type Item<'x> = T;
    type Host<'a> = BufferSlice<'a, u32>;

    const LIMITS: [usize; 2] = L::LIMITS;

    #[inline]
    fn describe(visit: &mut impl Visitor) {
        visit_as::<u32>(ParameterKind::Input, "totals", true, visit);
    }

    #[inline]
    fn push<'a>(slots: Self::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.input("totals", slots)
    }

    #[inline]
    unsafe fn read(arguments: &mut ArgumentReader) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { arguments.buffer::<u32>() }.0, PhantomData)
    }

    #[inline]
    unsafe fn get(&self, index: usize) -> Option<T> {
        // SAFETY: the slot is within the buffer, and its words are zeros or those of a total.
        unsafe { from_slot(|word| self.0.add(index * slot_words::<T>() + word).read()) }
    }
}

/// The reducer of the second launch.
#[derive(Clone)]
struct Again<R>(R);

impl<R: Reducer> Reducer for Again<R> {
    type Total = R::Total;

    const IS_ORDERED: bool = R::IS_ORDERED;

    #[inline]
    fn identity(&self) -> R::Total {
        self.0.identity()
    }

    #[inline]
    fn combine(&self, earlier: R::Total, later: R::Total) -> R::Total {
        self.0.combine(earlier, later)
    }
}

impl<R: Reducer, L: Stage> Lift<Totals<R::Total, L>> for Again<R> {
    #[inline]
    fn lift(&self, _: usize, total: R::Total) -> R::Total {
        total
    }
}

impl<S: Stage> ParIter<'_, S> {
    /// Waits for the total of all the items.
    pub(super) fn fold_in_workgroups<R: Lift<S>>(self, reducer: R) -> Result<R::Total> {
        let (device, len) = (Device(self.context.clone()), *self.len.as_ref().unwrap_or(&0));
        let runs = items_per_workgroup(len, device.info()).div_ceil(RUN);
        let (count, words) = (len.div_ceil(runs * RUN).max(1), slot_words::<R::Total>());
        let mut slots = device.zeros::<u32>((count + 1) * words)?;
        let (mut last, mut totals) = slots.split_at_mut(words)?;
        let output = if count == 1 { &mut last } else { &mut totals };
        let (grid, host) = (Grid::workgroups(count), self.into_parts()?.2);
        fold::<S, R>::launch(&device, grid, host, reducer.clone(), len, runs, output, None)?;
        if count > 1 {
            type Second<S, R> = fold<Totals<<R as Reducer>::Total, S>, Again<R>>;
            let (grid, totals, runs) =
                (Grid::workgroups(1), BufferSlice::from(totals), count.div_ceil(RUN));
            Second::<S, R>::launch(
                &device,
                grid,
                totals,
                Again(reducer),
                count,
                runs,
                &mut last,
                None,
            )?;
        }
        let slot = last.to_vec()?;
        // SAFETY: these are zeros, or the words of a total.
        unsafe { from_slot(|index| slot[index]) }.ok_or_else(lost_to_a_fault)
    }
}
