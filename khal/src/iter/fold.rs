//! Reduction, in two launches: to a total for each workgroup, and of those to one.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use khal_runtime::manifest::ParameterKind;
use khal_runtime::{ArgumentReader, Arguments, BufferSlice};
use khal_runtime::{DeviceInfo, DeviceKind, Grid, Result};
use khal_std::SubgroupOps;
use khal_std::glue::{Visitor, visit_as};
use khal_std::prelude::*;

use super::for_each::{LANES, workgroups_to_fill};
use super::stage::Chain;
use super::total::Total;
use super::words::{Slots, from_slot, shuffle_down, slot_words};
use super::{Capture, Output, ParIter, Stage};
use crate::Device;

/// The most items of a workgroup. On a CPU they stay in the cache while its vectors take turns.
const MOST_ITEMS: usize = 1 << 16;

/// What a GPU's lane should load before it waits. With less, the memory is idle for a part of the time.
pub const BYTES_IN_FLIGHT: usize = 64;

/// The bytes of a GPU's widest load. A lane that takes more neighbouring bytes leaves gaps in each load of its
/// subgroup, which is slow where a launch is not specialised.
const WIDEST_LOAD: usize = 16;

const MOST_ROWS: usize = 4;

/// An associative operation on totals.
pub trait Reducer: Capture {
    type Total: Output;

    /// Whether totals must be combined in the order of their items.
    const IS_ORDERED: bool = false;

    fn identity(&self) -> Self::Total;

    fn combine(&self, earlier: Self::Total, later: Self::Total) -> Self::Total;

    /// Combines the totals of two lanes, whose items interleave unless the reducer is ordered.
    #[inline]
    fn merge(&self, first: Self::Total, second: Self::Total) -> Self::Total {
        self.combine(first, second)
    }
}

/// A reducer of the items of `S`.
pub trait Lift<S: Stage>: Reducer {
    /// The total of one item. Of two that are merged, the earlier has the lower `index`.
    fn lift(&self, index: usize, item: S::Item<'_>) -> Self::Total;
}

/// How many items of `bytes` each fit in `room`: a power of two, from one up to `most`.
pub const fn items_within(room: usize, bytes: usize, most: usize) -> usize {
    match room.checked_div(bytes) {
        Some(0) => 1,
        Some(items) if items < most => 1 << items.ilog2(),
        _ => most,
    }
}

/// `[run, rows]`. A *run* is the neighbouring items that a lane loads at once, a *row* has a run for each lane
/// of a subgroup, and a *batch* is the rows that are loaded before any is waited for.
const fn shape<S: Stage, R: Reducer>() -> [usize; 2] {
    let bytes = S::ELEMENT_BYTES;
    let run = match (bytes, R::IS_ORDERED) {
        (0, false) => return [1, 1],
        (_, false) => items_within(WIDEST_LOAD, bytes, 16),
        // An ordered reduction pays for its shuffles once a row, so its runs are longer.
        (0, true) => return [8, 1],
        (..=WIDEST_LOAD, true) => items_within(2 * WIDEST_LOAD, bytes, 16),
        (_, true) => 2,
    };
    [run, items_within(BYTES_IN_FLIGHT, run * bytes, if run > 8 { 2 } else { MOST_ROWS })]
}

/// How many of `len` items each workgroup takes, so that `device` is full.
pub fn items_per_workgroup(len: usize, device: &DeviceInfo) -> usize {
    let least = if device.kind == DeviceKind::Cpu { 1 } else { 32 };
    len.div_ceil(2 * workgroups_to_fill(device)).next_power_of_two().clamp(least, MOST_ITEMS)
}

/// Each workgroup combines `runs` runs of items into its slot of `totals`, or leaves that clear if it faults.
/// Each subgroup has a range of those items.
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
    if lane.is_leader() {
        totals.clear(lane.workgroup_index());
    }
    lane.workgroup().barrier();

    let ([run, rows], width) = (const { shape::<S, R>() }, subgroup.width());
    let (first, share) = (lane.workgroup_index() * runs, (runs * width).div_ceil(LANES));
    let first_run = first + subgroup.index() * share;
    let end = len.min((first_run + share).min(first + runs) * run);
    let left = end.saturating_sub(first_run * run).min(share * run);
    // SAFETY: the ranges of subgroups are apart, and so are the indices of their lanes.
    let add = |total, index| match unsafe { chain.0.get(index) } {
        Some(item) => reducer.combine(total, reducer.lift(index, item)),
        None => total,
    };
    // Adds a row, given this lane's part of it. An ordered total is in the subgroup's first lane.
    let add_row = |total, own| {
        if !R::IS_ORDERED {
            return reducer.combine(total, own);
        }
        let row = across(subgroup, &reducer, own);
        if subgroup.lane() == 0 { reducer.combine(total, row) } else { total }
    };
    let (mut total, mut done) = (reducer.identity(), 0);
    // The condition is a constant, so a chain that gains nothing by batches is compiled once.
    if const { !matches!(shape::<S, R>(), [1, 1]) } {
        let batches = left / (rows * width * run);
        for batch in 0..batches {
            // Short loops with no test are unrolled, and their loads become wide ones.
            let own = |row| {
                let own = first_run + (batch * rows + row) * width + subgroup.lane();
                (0..run).fold(reducer.identity(), |total, at| add(total, own * run + at))
            };
            if R::IS_ORDERED {
                let mut parts = [const { MaybeUninit::uninit() }; MOST_ROWS];
                (0..rows).for_each(|row| parts[row] = MaybeUninit::new(own(row)));
                for part in &parts[..rows] {
                    // SAFETY: it was just written, and is read once.
                    total = add_row(total, unsafe { part.assume_init_read() });
                }
            } else {
                total = add_row(total, (0..rows).map(own).fold(reducer.identity(), add_row));
            }
        }
        done = batches * rows * width * run;
    }
    let own = first_run * run + subgroup.lane();
    if R::IS_ORDERED {
        for row in done / width..left.div_ceil(width) {
            let (none, index) = (reducer.identity(), own + row * width);
            total = add_row(total, if index < end { add(none, index) } else { none });
        }
    } else {
        total = if B::hardware().lanes_run_in_parallel {
            let own_rows = left.saturating_sub(subgroup.lane()).div_ceil(width);
            (done / width..own_rows).fold(total, |total, row| add(total, own + row * width))
        } else {
            // Vectors load whole rows only in a loop that all their lanes leave together.
            let indices =
                (done / width..(share * run).div_ceil(width)).map(|row| own + row * width);
            indices.fold(total, |total, index| if index < end { add(total, index) } else { total })
        };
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
        let total = found.fold(reducer.identity(), |a, b| reducer.merge(a, b));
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
    for level in 0..subgroup.width().trailing_zeros() {
        let later = shuffle_down(subgroup, &total, 1 << level);
        if let Some(later) = later.filter(|_| subgroup.lane() & ((2 << level) - 1) == 0) {
            total = reducer.merge(total, later);
        }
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
    const ELEMENT_BYTES: usize = 4 * slot_words::<T>();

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
        // SAFETY: the slot is within the buffer, and was cleared and then perhaps filled.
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

    #[inline]
    fn merge(&self, first: R::Total, second: R::Total) -> R::Total {
        self.0.merge(first, second)
    }
}

impl<R: Reducer, L: Stage> Lift<Totals<R::Total, L>> for Again<R> {
    #[inline]
    fn lift(&self, _: usize, total: R::Total) -> R::Total {
        total
    }
}

impl<S: Stage> ParIter<'_, S> {
    /// Queues the launches that give the total of all the items.
    pub(super) fn fold_in_workgroups<R: Lift<S>>(self, reducer: R) -> Result<Total<R::Total>> {
        let (device, len) = (Device(self.context.clone()), *self.len.as_ref().unwrap_or(&0));
        let ([run, rows], info) = (shape::<S, R>(), device.info());
        let mut items = items_per_workgroup(len, info);
        // Whole batches are worth a device that is only half full.
        if 2 * len / (LANES * rows * run) >= workgroups_to_fill(info) {
            items = items.max(LANES * rows * run);
        }
        let (runs, words) = (items.div_ceil(run), slot_words::<R::Total>());
        let count = len.div_ceil(runs * run).max(1);
        // SAFETY: both launches go to this queue.
        let mut scratch = unsafe { device.scratch((count + 1) * words) }?;
        let mut slots = scratch.get()?;
        // After a fault, a CPU starts no more workgroups.
        if info.kind == DeviceKind::Cpu {
            slots.fill(0)?;
        }
        // The totals come first, where they are aligned for wide loads.
        let (mut totals, mut last) = slots.split_at_mut(count * words)?;
        let output = if count == 1 { &mut last } else { &mut totals };
        let (grid, host) = (Grid::workgroups(count), self.into_parts()?.2);
        fold::<S, R>::launch(&device, grid, host, reducer.clone(), len, runs, output, None)?;
        if count > 1 {
            type Second<S, R> = fold<Totals<<R as Reducer>::Total, S>, Again<R>>;
            let (grid, totals) = (Grid::workgroups(1), BufferSlice::from(totals));
            let runs = count.div_ceil(shape::<Totals<R::Total, S>, R>()[0]);
            let (again, last) = (Again(reducer), &mut last);
            Second::<S, R>::launch(&device, grid, totals, again, count, runs, last, None)?;
        }
        Ok(Total::InSlot { words: scratch, start: count * words })
    }
}
