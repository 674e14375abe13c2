//! Prefix sums, which read and write each element once.

use std::mem;

use khal_runtime::{BufferSlice, BufferSliceMut, Grid, Launcher, Result};
use khal_std::prelude::*;

use crate::chain::{self, Chain};
use crate::limits::check_equal;
use crate::tile::{self, LANES, tile_len, with_shape};
use crate::{Algorithms, Operator};

#[kernel(workgroup_size = LANES)]
fn scan_tiles<B: Backend, T: Pod, O: Operator<T>>(
    lane: Lane<B>,
    input: &[T],
    output: SliceMut<B, T>,
    states: SliceMut<B, u32>,
    exclusive: u32,
) {
    let chain = Chain::join(lane, input, states);
    let weigh = |element: Option<T>| element.unwrap_or_else(O::identity);
    with_shape!(T, |RUN, ROWS| {
        let mut runs = [[O::identity(); RUN]; ROWS];
        tile::read::<B, T, RUN, ROWS>(lane, input, chain.start(), |row, run| {
            runs[row] = run.map(weigh);
            let mut total = runs[row][0];
            for element in &mut runs[row][1..] {
                total = O::combine(total, *element);
                *element = total;
            }
        });
        let prefixes = chain.prefixes::<T, O, ROWS>(runs.map(|run| run[RUN - 1]), weigh);
        tile::write::<B, T, RUN, ROWS>(lane, output, chain.start(), |row| {
            let mut before = prefixes[row];
            runs[row].map(|within_run| {
                let through = O::combine(prefixes[row], within_run);
                let before = mem::replace(&mut before, through);
                if exclusive != 0 { before } else { through }
            })
        });
    });
}

impl<L: Launcher> Algorithms<L> {
    /// Sets each element of `output` to those of `input` up to and including its own, combined.
    ///
    /// The grouping depends on timing, so the rounding of floats can differ from run to run.
    pub fn scan<'a, T: Pod, O: Operator<T>>(
        &mut self,
        input: impl Into<BufferSlice<'a, T>>,
        output: impl Into<BufferSliceMut<'a, T>>,
        _operator: O,
    ) -> Result<()> {
        self.queue_scan::<T, O>(input.into(), output.into(), false)
    }

    /// As [`scan`](Self::scan), but without the element's own: the first is the identity.
    pub fn exclusive_scan<'a, T: Pod, O: Operator<T>>(
        &mut self,
        input: impl Into<BufferSlice<'a, T>>,
        output: impl Into<BufferSliceMut<'a, T>>,
        _operator: O,
    ) -> Result<()> {
        self.queue_scan::<T, O>(input.into(), output.into(), true)
    }

    fn queue_scan<T: Pod, O: Operator<T>>(
        &mut self,
        input: BufferSlice<T>,
        output: BufferSliceMut<T>,
        exclusive: bool,
    ) -> Result<()> {
        check_equal("the output of a scan", output.len(), input.len())?;
        let tiles = input.len().div_ceil(tile_len::<T>());
        let mut scratch = self.scratch.lend(self.device.context());
        let [mut states] = scratch.words(self.device.context(), [chain::words::<T>(tiles)])?;
        states.fill(0)?;
        let grid = Grid::workgroups(tiles);
        scan_tiles::<T, O>::launch(&self.device, grid, input, output, states, exclusive.into())
    }
}
