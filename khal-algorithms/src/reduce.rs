//! Reduction, in two launches: to at most a tile of partial results, and of those to one.

use khal_runtime::{BufferSlice, BufferSliceMut, Grid, Launcher, Result};
use khal_std::prelude::*;

use crate::limits::check_equal;
use crate::tile::{self, LANES, subgroup_start, tile_len, with_shape};
use crate::unroll::unroll;
use crate::{Algorithms, Operator, fold};

/// Each workgroup combines `tiles` tiles into its element of `totals`.
#[kernel(workgroup_size = LANES)]
fn reduce_tiles<B: Backend, T: Pod, O: Operator<T>>(
    lane: Lane<B>,
    input: &[T],
    totals: SliceMut<B, T>,
    tiles: u32,
) {
    let weigh = |element: Option<T>| element.unwrap_or_else(O::identity);
    let len = tiles as usize * tile_len::<T>();
    let start = subgroup_start(lane, lane.workgroup_index() * len, len);
    let mut own = O::identity();
    with_shape!(T, |RUN, ROWS| {
        for stretch in 0..tiles as usize {
            let start = start + stretch * lane.subgroup().width() * RUN * ROWS;
            let mut runs = [O::identity(); ROWS];
            tile::read::<B, T, RUN, ROWS>(lane, input, start, |row, run| {
                runs[row] = fold::run::<T, O, RUN>(run.map(weigh));
            });
            unroll::<ROWS>(|row| {
                let through = fold::scan_subgroup::<B, T, O>(lane, runs[row]);
                own = O::combine(own, fold::last(lane, through));
            });
        }
    });
    let (_, total) = fold::across_subgroups::<B, T, O>(lane, own);
    if lane.is_leader() {
        totals.write(lane.workgroup_index(), total);
    }
}

impl<L: Launcher> Algorithms<L> {
    /// Waits for the elements of `input` combined in order, which is the identity if there are none.
    ///
    /// The grouping depends on the length and the subgroup width alone, so a float sum repeats.
    pub fn reduce<'a, T: Pod, O: Operator<T>>(
        &mut self,
        input: impl Into<BufferSlice<'a, T>>,
        _operator: O,
    ) -> Result<T> {
        let mut total = [T::zeroed()];
        self.reduce_in_scratch::<T, O>(input.into())?.read(&mut total)?;
        Ok(total[0])
    }

    /// [`reduce`](Self::reduce), as a future.
    pub async fn reduce_async<'a, T: Pod, O: Operator<T>>(
        &mut self,
        input: impl Into<BufferSlice<'a, T>>,
        _operator: O,
    ) -> Result<T> {
        let total = self.reduce_in_scratch::<T, O>(input.into())?;
        Ok(total.to_vec_async().await?[0])
    }

    /// Queues the reduction, and gives the element that it writes.
    fn reduce_in_scratch<T: Pod, O: Operator<T>>(
        &mut self,
        input: BufferSlice<T>,
    ) -> Result<BufferSlice<'_, T>> {
        let (device, count) = (&self.device, partial_count::<T>(input.len()));
        let mut words = self.scratch.for_result(device.context(), words_for::<T>(count + 1))?;
        let mut elements = words.cast_mut::<T>()?;
        let (partials, mut rest) = elements.split_at_mut(count)?;
        queue::<T, O>(device, input, partials, rest.slice_mut(..1)?)?;
        BufferSlice::from(words).cast()?.slice(count..=count)
    }

    /// As [`reduce`](Self::reduce), but leaves the result in the one element of `output`, and does
    /// not wait.
    pub fn reduce_into<'a, T: Pod, O: Operator<T>>(
        &mut self,
        input: impl Into<BufferSlice<'a, T>>,
        output: impl Into<BufferSliceMut<'a, T>>,
        _operator: O,
    ) -> Result<()> {
        let (device, input, output) = (&self.device, input.into(), output.into());
        check_equal("the output of `reduce_into`", output.len(), 1)?;
        let partials = partial_count::<T>(input.len());
        let mut scratch = self.scratch.lend(device.context());
        let [mut words] = scratch.words(device.context(), [words_for::<T>(partials)])?;
        queue::<T, O>(device, input, words.cast_mut::<T>()?.slice_mut(..partials)?, output)
    }
}

/// The words that hold `len` elements or a few more, with no byte left over.
fn words_for<T>(len: usize) -> usize {
    len.div_ceil(4) * size_of::<T>()
}

fn tiles_per_workgroup<T>(len: usize) -> usize {
    len.div_ceil(tile_len::<T>() * tile_len::<T>()).max(1)
}

fn partial_count<T>(len: usize) -> usize {
    len.div_ceil(tiles_per_workgroup::<T>(len) * tile_len::<T>())
}

fn queue<T: Pod, O: Operator<T>>(
    device: &impl Launcher,
    input: BufferSlice<T>,
    mut partials: BufferSliceMut<T>,
    output: BufferSliceMut<T>,
) -> Result<()> {
    if partials.len() <= 1 {
        return reduce_tiles::<T, O>::launch(device, Grid::workgroups(1), input, output, 1);
    }
    let (grid, tiles) = (Grid::workgroups(partials.len()), tiles_per_workgroup::<T>(input.len()));
    reduce_tiles::<T, O>::launch(device, grid, input, &mut partials, tiles as u32)?;
    reduce_tiles::<T, O>::launch(device, Grid::workgroups(1), &partials, output, 1)
}

/// The public methods reach this case only with millions of elements.
#[test]
fn a_workgroup_takes_several_tiles() -> Result<()> {
    let (device, len) = (khal::Device::cpu()?, 3 * tile_len::<u64>());
    let data: Vec<u64> = (0..len as u64 + 5000).map(|index| index * index).collect();
    let (input, mut totals) = (device.upload(&data)?, device.zeros(2)?);
    reduce_tiles::<u64, crate::Sum>::launch(&device, Grid::workgroups(2), &input, &mut totals, 3)?;
    assert_eq!(totals.to_vec()?, [data[..len].iter().sum::<u64>(), data[len..].iter().sum()]);
    assert_eq!(
        (tiles_per_workgroup::<u64>((2 << 24) + 1), partial_count::<u64>(2 << 24)),
        (3, 4096)
    );
    Ok(())
}
