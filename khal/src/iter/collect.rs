//! Writing the items to a new buffer.
//!
//! Its elements start uninitialised, so it is handed out only once the lanes have counted what they wrote.

use khal_runtime::{ArgumentReader, Arguments, Buffer, BufferSlice, BufferSliceMut, Grid, Result};
use khal_std::glue::Visitor;
use khal_std::prelude::*;

use super::fold::items_per_workgroup;
use super::for_each::LANES;
use super::reducers::Count;
use super::stage::Chain;
use super::{Iter, IterMut, Output, ParIter, Stage, Values, lost_to_a_fault};
use crate::Device;

/// The segments of a workgroup: one for each subgroup, if those have 32 lanes.
const SEGMENTS: usize = LANES / 32;

/// The stage that writes each item of `S` to the element of its index.
pub struct Store<S: Values>(S, IterMut<S::Value>);

// SAFETY: each side has the arguments of `S` and then a buffer, in which each index has its own element.
unsafe impl<S: Values<Value: Output>> Stage for Store<S> {
    type Item<'x> = ();
    type Host<'a> = (S::Host<'a>, BufferSliceMut<'a, S::Value>);

    const LIMITS: [usize; 2] = S::LIMITS;

    #[inline]
    fn describe(visit: &mut impl Visitor) {
        <(S, IterMut<S::Value>)>::describe(visit);
    }

    #[inline]
    fn push<'a>(host: Self::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()> {
        <(S, IterMut<S::Value>)>::push(host, arguments)
    }

    #[inline]
    unsafe fn read(arguments: &mut ArgumentReader) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self(S::read(arguments), IterMut::read(arguments)) }
    }

    #[inline]
    unsafe fn get(&self, index: usize) -> Option<()> {
        // SAFETY: the caller's promise, and the buffer has the iterator's length.
        unsafe { self.1.0.add(index).write(S::value(self.0.get(index)?)) };
        Some(())
    }
}

/// Cuts the indices into segments of `each`. A subgroup moves the items of one to its start in the buffer,
/// and counts them. A lane that faults is in no ballot, so it leaves no hole.
#[kernel(
    workgroup_size = LANES,
    recursion_depth = Chain::<S>::RECURSION_DEPTH,
    heap_bytes = Chain::<S>::HEAP_BYTES,
)]
fn compact<B: Backend, S: Values<Value: Output>>(
    lane: Lane<B>,
    chain: Chain<Store<S>>,
    len: usize,
    each: usize,
    counts: SliceMut<B, u32>,
) {
    let (Store(items, output), subgroup) = (&chain.0, lane.subgroup());
    let (below, first) = ((1u128 << subgroup.lane()) - 1, lane.workgroup_index() * SEGMENTS);
    for segment in (first + subgroup.index()..first + SEGMENTS).step_by(subgroup.count()) {
        let (start, mut count) = (segment * each, 0);
        let (mut row, end) = (start, len.min(start + each));
        while row < end {
            let index = row + subgroup.lane();
            // SAFETY: no other lane has this index.
            let item = if index < end { unsafe { items.get(index) } } else { None };
            let value = item.map(S::value);
            let kept = subgroup.ballot(value.is_some());
            if let Some(value) = value {
                let place = start + (count + (kept & below).count_ones()) as usize;
                // SAFETY: no other lane has this place, which is not beyond the index.
                unsafe { output.0.add(place).write(value) };
            }
            (row, count) = (row + subgroup.width(), count + kept.count_ones());
        }
        if subgroup.lane() == 0 {
            counts.write(segment, count);
        }
    }
}

/// Each workgroup moves the items of its segments from the first buffer to their `places` in the second.
#[kernel(workgroup_size = LANES)]
fn close_up<B: Backend, T: Output>(
    lane: Lane<B>,
    buffers: Chain<(Iter<T>, IterMut<T>)>,
    each: usize,
    places: &[usize],
) {
    let ((from, to), local) = (&buffers.0, lane.local_index());
    let segment = lane.workgroup_index() * SEGMENTS + local / 32;
    let (start, end) = (places[segment], places[segment + 1]);
    for at in (local % 32..end - start).step_by(32) {
        // SAFETY: `compact` counted this item, and the second buffer has the sum of the counts.
        unsafe { to.0.add(start + at).write(from.0.add(segment * each + at).read()) };
    }
}

impl<S: Values<Value: Output>> ParIter<'_, S> {
    /// Waits for a new buffer of the items, in order.
    ///
    /// With a filter, it first takes a buffer with room for every item, and a second launch copies those
    /// that were kept. [`collect_into`](Self::collect_into) neither allocates nor waits.
    pub fn collect(self) -> Result<Buffer<S::Value>> {
        let (device, len) = (Device(self.context.clone()), *self.len.as_ref().unwrap_or(&0));
        // SAFETY: no element is read unless a lane has counted it.
        let mut all = unsafe { device.uninitialized::<S::Value>(len) }?;
        // The condition is a constant, so the kernels of only one branch are compiled.
        if const { !S::IS_FILTERED } {
            let (context, host) =
                (device.0, (self.into_parts()?.2, BufferSliceMut::from(&mut all)));
            let count =
                ParIter::<Store<S>> { context, len: Ok(len), host }.fold_in_workgroups(Count)?;
            return if count == len { Ok(all) } else { Err(lost_to_a_fault()) };
        }
        let each = items_per_workgroup(len, device.info()).div_ceil(SEGMENTS);
        let workgroups = len.div_ceil(each * SEGMENTS);
        let (grid, mut counts) =
            (Grid::workgroups(workgroups), device.zeros(workgroups * SEGMENTS)?);
        let host = (self.into_parts()?.2, BufferSliceMut::from(&mut all));
        compact::<S>::launch(&device, grid, host, len, each, &mut counts)?;
        let mut places = vec![0];
        for count in counts.to_vec()? {
            places.push(places[places.len() - 1] + count as usize);
        }
        // SAFETY: the next launch writes every element, and cannot fault.
        let mut kept = unsafe { device.uninitialized(places[places.len() - 1]) }?;
        let buffers = (BufferSlice::from(&all), BufferSliceMut::from(&mut kept));
        close_up::<S::Value>::launch(&device, grid, buffers, each, &device.upload(&places)?)?;
        Ok(kept)
    }
}
