//! Histograms. Each workgroup counts in its own memory if the bins fit there.

use std::ops::Range;

use khal_runtime::{BufferSlice, BufferSliceMut, Error, Grid, Launcher, Result};
use khal_std::prelude::*;

use crate::Algorithms;
use crate::limits::{MAX_LEN, check_len};
use crate::tile::{self, LANES, subgroup_start, tile_len, with_shape};
use crate::unroll::unroll;

/// A rule that puts elements in bins. The value goes to the device, so it can hold a range or the
/// like.
pub trait Binning<T>: Pod {
    /// The bin of `element`. It is not counted if it has none, or one past the last.
    fn bin(&self, element: T) -> Option<u32>;
}

/// Each `u8`, `u16` or `u32` is the number of its bin.
#[derive(Clone, Copy, Debug)]
pub struct ByValue;

impl<T: Into<u32>> Binning<T> for ByValue {
    #[inline]
    fn bin(&self, element: T) -> Option<u32> {
        Some(element.into())
    }
}

/// Bins of one width over a range of `f32`. Other values and NaN are not counted.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Even {
    start: f32,
    end: f32,
    bins_per_unit: f32,
    last: u32,
}

impl Even {
    /// Cuts `range` into `bins` bins. It is an error if they have no width, or no finite one.
    pub fn new(range: Range<f32>, bins: u32) -> Result<Self> {
        let bins_per_unit = bins as f32 / (range.end - range.start);
        if !(bins_per_unit.is_finite() && bins_per_unit > 0.0) {
            return Err(Error::Invalid(format!("cannot cut the range {range:?} into {bins} bins")));
        }
        Ok(Self { start: range.start, end: range.end, bins_per_unit, last: bins - 1 })
    }
}

impl Binning<f32> for Even {
    #[inline]
    fn bin(&self, element: f32) -> Option<u32> {
        // Rounding can carry a value just below the end into the bin after the last.
        let bin = (((element - self.start) * self.bins_per_unit) as u32).min(self.last);
        (self.start..self.end).contains(&element).then_some(bin)
    }
}

// SAFETY: it has no bytes.
unsafe impl Zeroable for ByValue {}
// SAFETY: it has no bytes.
unsafe impl Pod for ByValue {}
// SAFETY: it is four numbers of four bytes each.
unsafe impl Zeroable for Even {}
// SAFETY: it is four numbers of four bytes each, so there is no padding.
unsafe impl Pod for Even {}

/// The grid for [`count`], and the tiles for each workgroup. Each has to clear and add up its
/// counters, so there are only enough to keep a large device evenly busy.
pub(crate) fn plan<T>(len: usize) -> (Grid, u32) {
    let tiles = len.div_ceil(tile_len::<T>());
    let each = tiles.div_ceil(4096).max(1);
    (Grid::workgroups(tiles.div_ceil(each)), each as u32)
}

/// The layout of a workgroup's counters. The copies of a bin are adjacent, to reduce bank
/// conflicts.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// A constant, with room for every copy of every bin.
    pub counters: usize,
    /// A power of two, up to 32.
    pub copies: u32,
}

/// Adds the workgroup's `tiles` tiles to `counts`. Each element has `each` bins, which `bin` gives
/// one at a time.
#[inline]
pub(crate) fn count<B: Backend, T: Pod>(
    lane: Lane<B>,
    input: &[T],
    tiles: u32,
    (counts, layout): (SliceMut<B, u32>, Layout),
    each: u32,
    bin: impl Fn(T, u32) -> Option<u32>,
) {
    struct Counters;
    // An element with no bin goes to a counter that is never read, which costs less than a branch.
    const UNREAD: usize = 32;
    let counters = lane.workgroup().memory::<Counters, u32>(layout.counters + UNREAD);
    let (own, limit) = (lane.local_index() as u32, layout.counters as u32);
    let unread = limit + own % UNREAD as u32;
    for step in 0..(layout.counters + UNREAD).div_ceil(LANES) {
        if step * LANES + lane.local_index() < counters.len() {
            counters.write(step * LANES + lane.local_index(), 0);
        }
    }
    tile::share::<B>();
    let copies = layout.copies;
    let counter =
        |bin: u32, copy: u32| (bin.min(limit) * copies + (copy & (copies - 1))).min(unread);
    for_each(lane, input, tiles, |element| {
        for which in 0..each {
            let counter =
                counters.atomic(counter(bin(element, which).unwrap_or(limit), own) as usize);
            counter.scope(Scope::Workgroup).fetch_add(1, Ordering::Relaxed);
        }
    });
    tile::share::<B>();
    for bin in (own..counts.len() as u32).step_by(LANES) {
        let total: u32 =
            (0..copies).map(|copy| counters.read(counter(bin, own + copy) as usize)).sum();
        if total > 0 {
            counts.atomic(bin as usize).fetch_add(total, Ordering::Relaxed);
        }
    }
}

/// Calls `visit` with this lane's share of the workgroup's `tiles` tiles.
#[inline]
fn for_each<B: Backend, T: Pod>(lane: Lane<B>, input: &[T], tiles: u32, visit: impl Fn(T)) {
    for step in 0..tiles as usize {
        let tile = lane.workgroup_index() * tiles as usize + step;
        let start = subgroup_start(lane, tile * tile_len::<T>(), tile_len::<T>());
        with_shape!(T, |RUN, ROWS| {
            let stretch = tile::stretch::<B, T, RUN, ROWS>(lane, input, start);
            if let Some(packs) = tile::read_packed::<B, T, RUN, ROWS>(lane, stretch) {
                unroll::<ROWS>(|row| {
                    let run: [T; RUN] = bytemuck::cast(packs[row]);
                    unroll::<RUN>(|at| visit(run[at]));
                });
            } else {
                let mut index = lane.subgroup().lane();
                while let Some(&element) = stretch.get(index) {
                    visit(element);
                    index += lane.subgroup().width();
                }
            }
        });
    }
}

#[kernel(workgroup_size = LANES)]
fn count_bins<B: Backend, T: Pod, R: Binning<T>>(
    lane: Lane<B>,
    input: &[T],
    counts: SliceMut<B, u32>,
    tiles: u32,
    rule: R,
) {
    let counters = if crate::is_memory_tight::<B>() { 2048 } else { 4096 };
    let in_workgroup = |copies| {
        let layout = Layout { counters, copies };
        count(lane, input, tiles, (counts, layout), 1, |element, _| rule.bin(element));
    };
    // With bytes the kernel is bound by its instructions, and a constant layout saves half of them.
    if size_of::<T>() == 1 && counts.len() <= 256 {
        return in_workgroup(counters as u32 / 256);
    } else if counts.len() <= counters {
        return in_workgroup(1 << (counters as u32 / counts.len().max(128) as u32).ilog2());
    }
    for index in (lane.global_index()..input.len()).step_by(lane.global_len()) {
        if let Some(bin) = rule.bin(input[index]).filter(|&bin| (bin as usize) < counts.len()) {
            counts.atomic(bin as usize).fetch_add(1, Ordering::Relaxed);
        }
    }
}

impl<L: Launcher> Algorithms<L> {
    /// Sets each element of `counts` to the number of elements of `input` in that bin.
    pub fn histogram<'a, T: Pod, R: Binning<T>>(
        &mut self,
        input: impl Into<BufferSlice<'a, T>>,
        counts: impl Into<BufferSliceMut<'a, u32>>,
        binning: R,
    ) -> Result<()> {
        let (input, mut counts) = (input.into(), counts.into());
        check_len(self.device.context(), "the input of `histogram`", input.len(), MAX_LEN)?;
        check_len(self.device.context(), "the counts of `histogram`", counts.len(), MAX_LEN)?;
        counts.fill(0)?;
        let (grid, tiles) = plan::<T>(input.len());
        count_bins::<T, R>::launch(&self.device, grid, input, counts, tiles, binning)
    }
}

/// The public methods reach this case only with millions of elements.
#[test]
fn a_workgroup_takes_several_tiles() -> Result<()> {
    let device = khal::Device::cpu()?;
    let data: Vec<u16> = (0..30_000).map(|index| index / 10_000).collect();
    let (input, mut counts, grid) = (device.upload(&data)?, device.zeros(3)?, Grid::workgroups(2));
    count_bins::<u16, ByValue>::launch(&device, grid, &input, &mut counts, 3, ByValue)?;
    assert_eq!(counts.to_vec()?, [10_000; 3]);
    assert_eq!(plan::<u16>(8192 * 4096 + 1), (Grid::workgroups(2049), 2));
    Ok(())
}
