//! Gathering the items that pass a filter, in two launches.
//!
//! The indices are cut into *segments*. The first launch packs the items of each at its start, in a buffer
//! with room for all, and counts them. The second copies them to a buffer of their number. A single launch
//! would need workgroups to wait for each other, or to call a closure twice for an item.

use std::mem::MaybeUninit;

use khal_runtime::{Buffer, BufferSlice, BufferSliceMut, Grid, Result, ScratchWords};
use khal_std::prelude::*;

use super::collect::Store;
use super::fold::{BYTES_IN_FLIGHT, items_per_workgroup, items_within};
use super::for_each::LANES;
use super::stage::Chain;
use super::words::write_by_words;
use super::{Iter, IterMut, Output, ParIter, Values};
use crate::Device;

/// The segments of a workgroup: one for each subgroup, if those have 32 lanes.
const SEGMENTS: usize = LANES / 32;

/// The segments of a *group*. A segment's place follows from the counts of the earlier groups, and of
/// the earlier segments of its own.
const GROUP: usize = 256;

/// The most indices of a segment, so that a group's count fits in a word.
const MOST_INDICES: usize = 1 << 23;

/// The most items that a lane holds at once.
const MOST_ROWS: usize = 8;

/// The segments of this lane's subgroup.
#[inline]
fn segments<B: Backend>(lane: Lane<B>) -> impl Iterator<Item = usize> {
    let (subgroup, first) = (lane.subgroup(), lane.workgroup_index() * SEGMENTS);
    (subgroup.index()..SEGMENTS).step_by(subgroup.count()).map(move |at| first + at)
}

/// Packs the segments of `each` indices, and counts their items and those of their groups, from zero. A lane
/// that faults is in no ballot, so it leaves no hole.
#[kernel(
    workgroup_size = LANES,
    recursion_depth = Chain::<S>::RECURSION_DEPTH,
    heap_bytes = Chain::<S>::HEAP_BYTES,
)]
fn pack<B: Backend, S: Values<Value: Output>>(
    lane: Lane<B>,
    chain: Chain<Store<S>>,
    len: usize,
    each: usize,
    counts: SliceMut<B, u32>,
    group_counts: SliceMut<B, u32>,
) {
    let (Store(items, output), subgroup) = (&chain.0, lane.subgroup());
    let (width, below) = (subgroup.width(), (1u128 << subgroup.lane()) - 1);
    let rows = const { items_within(BYTES_IN_FLIGHT, size_of::<S::Value>(), MOST_ROWS) };
    // SAFETY: no other lane has this index.
    let get = |index| unsafe { items.get(index) };
    for segment in segments(lane) {
        let (start, mut count) = (segment * each, 0);
        let mut keep = |value: Option<S::Value>| {
            let kept = subgroup.ballot(value.is_some());
            if let Some(value) = value {
                let place = start + (count + (kept & below).count_ones()) as usize;
                // SAFETY: no other lane has this place, which is not beyond the index.
                unsafe { write_by_words(output.0.add(place), &value) };
            }
            count += kept.count_ones();
        };
        let (own, left) = (start + subgroup.lane(), len.saturating_sub(start).min(each));
        // A ballot waits for its load, so several rows are tested before the first ballot.
        let batches = if B::hardware().lanes_run_in_parallel { left / (rows * width) } else { 0 };
        for batch in 0..batches {
            let get = |row| get(own + (batch * rows + row) * width);
            if const { size_of::<S::Value>() == align_of::<S::Value>() } {
                let mut values = [const { None }; MOST_ROWS];
                (0..rows).for_each(|row| values[row] = get(row).map(S::value));
                (0..rows).for_each(|row| keep(values[row].take()));
            } else {
                // The other fields of an element are loaded only if it is kept, and that branch waits too.
                let mut found = [const { None }; MOST_ROWS];
                (0..rows).for_each(|row| found[row] = get(row));
                (0..rows).for_each(|row| keep(found[row].take().map(S::value)));
            }
        }
        for row in batches * rows..left.div_ceil(width) {
            let is_there = row * width + subgroup.lane() < left;
            keep(if is_there { get(own + row * width).map(S::value) } else { None });
        }
        if subgroup.lane() == 0 {
            counts.write(segment, count);
            group_counts.atomic(segment / GROUP).fetch_add(count, Ordering::Relaxed);
        }
    }
}

/// Copies the items of each segment from the first buffer to the second.
#[kernel(workgroup_size = LANES)]
fn close_up<B: Backend, T: Output>(
    lane: Lane<B>,
    buffers: Chain<(Iter<T>, IterMut<T>)>,
    each: usize,
    counts: &[u32],
    group_counts: &[u32],
) {
    let ((from, to), subgroup) = (&buffers.0, lane.subgroup());
    for segment in segments(lane) {
        let (group, mut before) = (segment / GROUP, 0);
        for row in 0..GROUP / subgroup.width() {
            let at = group * GROUP + row * subgroup.width() + subgroup.lane();
            before += u64::from(counts[at] * u32::from(at < segment));
        }
        for row in 0..group.div_ceil(subgroup.width()) {
            let at = row * subgroup.width() + subgroup.lane();
            before += group_counts.get(at).filter(|_| at < group).map_or(0, |&it| u64::from(it));
        }
        let (start, count) = (subgroup.sum(before) as usize, counts[segment] as usize);
        // SAFETY: `pack` counted these items, and the second buffer has the sum of the counts. Buffers are
        // aligned, so elements whose size is a multiple of a word are too.
        unsafe {
            let (from, to) = (from.0.wrapping_add(segment * each), to.0.add(start));
            if const { size_of::<T>().is_multiple_of(4) } {
                copy::<B, u32>(lane, from.cast(), to.cast(), count * (size_of::<T>() / 4));
            } else {
                copy(lane, from, to, count);
            }
        }
    }
}

/// The lanes of a subgroup copy `len` elements between them.
///
/// # Safety
/// Each range lies in a buffer, and nothing else uses the second.
#[inline]
unsafe fn copy<B: Backend, T>(lane: Lane<B>, from: *const T, to: *mut T, len: usize) {
    let (width, own) = (lane.subgroup().width(), lane.subgroup().lane());
    let (from, to) = (from.cast::<MaybeUninit<T>>(), to.cast::<MaybeUninit<T>>());
    let rows = const { items_within(BYTES_IN_FLIGHT, size_of::<T>(), MOST_ROWS) };
    for batch in 0..len.div_ceil(rows * width) {
        let places = (0..rows).map(|row| (row, own + (batch * rows + row) * width));
        let mut values = [const { MaybeUninit::uninit() }; MOST_ROWS];
        // SAFETY: the caller's promise, and no index is over the last.
        unsafe {
            // With no test before them, the loads overlap.
            places.clone().for_each(|(row, at)| values[row] = from.add(at.min(len - 1)).read());
            for (row, at) in places {
                if at < len {
                    to.add(at).write((&raw const values[row]).read());
                }
            }
        }
    }
}

/// The items that were kept, at the start of each segment of `all`.
pub struct Segments<T> {
    all: Buffer<T>,
    /// The count of each segment, and then of each of the `groups`.
    counts: ScratchWords,
    groups: usize,
    /// The indices in a segment.
    each: usize,
}

impl<S: Values<Value: Output>> ParIter<'_, S> {
    /// Queues the first launch.
    pub(super) fn pack(self) -> Result<Segments<S::Value>> {
        let mut all = self.room()?;
        let (device, len) = (Device(self.context.clone()), all.len());
        // There are few groups, since each segment adds up their counts.
        let least = len.div_ceil(GROUP * GROUP).next_power_of_two().min(MOST_INDICES);
        let each = items_per_workgroup(len, device.info()).div_ceil(SEGMENTS).max(least);
        let groups = len.div_ceil(each * GROUP);
        // SAFETY: both launches go to this queue.
        let mut scratch = unsafe { device.scratch(groups * (GROUP + 1)) }?;
        let mut words = scratch.get()?;
        words.fill(0)?;
        let (mut counts, mut group_counts) = words.split_at_mut(groups * GROUP)?;
        let host = (self.into_parts()?.2, BufferSliceMut::from(&mut all));
        pack::<S>::launch(
            &device,
            grid(len, each),
            host,
            len,
            each,
            &mut counts,
            &mut group_counts,
        )?;
        Ok(Segments { all, counts: scratch, groups, each })
    }
}

fn grid(len: usize, each: usize) -> Grid {
    Grid::workgroups(len.div_ceil(each * SEGMENTS))
}

impl<T: Output> Segments<T> {
    pub fn group_counts(&mut self) -> Result<BufferSlice<'_, u32>> {
        BufferSlice::from(self.counts.get()?).slice(self.groups * GROUP..)
    }

    /// Queues the copy of the items to a new buffer, once the host has read the `group_counts`.
    pub fn close_up(mut self, group_counts: &[u32]) -> Result<Buffer<T>> {
        let (device, each) = (Device(self.all.context().clone()), self.each);
        let count = group_counts.iter().map(|&count| count as usize).sum();
        // SAFETY: the next launch writes every element, and cannot fault.
        let mut kept = unsafe { device.uninitialized(count) }?;
        let mut words = self.counts.get()?;
        let (counts, group_counts) = words.split_at_mut(self.groups * GROUP)?;
        let buffers = (BufferSlice::from(&self.all), BufferSliceMut::from(&mut kept));
        let grid = grid(self.all.len(), each);
        close_up::<T>::launch(&device, grid, buffers, each, &counts, &group_counts)?;
        Ok(kept)
    }
}
