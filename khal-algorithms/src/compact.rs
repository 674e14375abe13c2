//! Stream compaction: a scan of the counts of kept elements tells each where to go.

use khal_runtime::{BufferSlice, BufferSliceMut, Grid, Launcher, Result};
use khal_std::prelude::*;

use crate::chain::{self, Chain};
use crate::limits::{MAX_LEN, check_equal, check_len};
use crate::tile::{self, LANES, tile_len, with_shape};
use crate::unroll::unroll;
use crate::{Algorithms, Sum, fold};

/// A test of elements. The value goes to the device, so it can hold a threshold or the like.
pub trait Predicate<T>: Pod {
    /// Whether to keep `element`. It can be asked more than once.
    fn keep(&self, element: T) -> bool;
}

#[kernel(workgroup_size = LANES)]
fn compact_tiles<B: Backend, T: Pod, P: Predicate<T>>(
    lane: Lane<B>,
    input: &[T],
    output: SliceMut<B, T>,
    count: SliceMut<B, u32>,
    states: SliceMut<B, u32>,
    predicate: P,
) {
    let chain = Chain::join(lane, input, states);
    let kept = |element: Option<T>| element.filter(|&element| predicate.keep(element));
    let one_if_some = |element: Option<T>| u32::from(element.is_some());
    with_shape!(T, |RUN, ROWS| {
        let mut runs = [[None; RUN]; ROWS];
        tile::read::<B, T, RUN, ROWS>(lane, input, chain.start(), |row, run| {
            runs[row] = run.map(kept)
        });
        let counts = runs.map(|run| fold::run::<u32, Sum, RUN>(run.map(one_if_some)));
        let places = chain.prefixes::<u32, Sum, ROWS>(counts, |any| one_if_some(kept(any)));
        unroll::<ROWS>(|row| {
            let mut place = places[row];
            unroll::<RUN>(|at| {
                if let Some(element) = runs[row][at] {
                    output.write(place as usize, element);
                    place += 1;
                }
            });
        });
        if chain.is_last() && lane.local_index() == LANES - 1 {
            count.write(0, places[ROWS - 1] + counts[ROWS - 1]);
        }
    });
}

impl<L: Launcher> Algorithms<L> {
    /// Copies the elements that `predicate` keeps to the start of `output`, in order, and waits for
    /// their number. `output` has the length of `input`, and the rest of it is left as it was.
    pub fn compact<'a, T: Pod, P: Predicate<T>>(
        &mut self,
        input: impl Into<BufferSlice<'a, T>>,
        output: impl Into<BufferSliceMut<'a, T>>,
        predicate: P,
    ) -> Result<usize> {
        let mut kept = [0];
        self.queue_compaction(input.into(), output.into(), predicate)?.read(&mut kept)?;
        Ok(kept[0] as usize)
    }

    /// [`compact`](Self::compact), as a future.
    pub async fn compact_async<'a, T: Pod, P: Predicate<T>>(
        &mut self,
        input: impl Into<BufferSlice<'a, T>>,
        output: impl Into<BufferSliceMut<'a, T>>,
        predicate: P,
    ) -> Result<usize> {
        let kept = self.queue_compaction(input.into(), output.into(), predicate)?;
        Ok(kept.to_vec_async().await?[0] as usize)
    }

    /// Gives the word that the number of kept elements is written to.
    fn queue_compaction<T: Pod, P: Predicate<T>>(
        &mut self,
        input: BufferSlice<T>,
        output: BufferSliceMut<T>,
        predicate: P,
    ) -> Result<BufferSlice<'_, u32>> {
        let device = &self.device;
        check_len(device.context(), "the input of `compact`", input.len(), MAX_LEN)?;
        check_equal("the output of `compact`", output.len(), input.len())?;
        let tiles = input.len().div_ceil(tile_len::<T>());
        let mut words =
            self.scratch.for_result(device.context(), 1 + chain::words::<u32>(tiles))?;
        words.fill(0)?;
        let ((mut count, states), grid) = (words.split_at_mut(1)?, Grid::workgroups(tiles));
        compact_tiles::<T, P>::launch(device, grid, input, output, &mut count, states, predicate)?;
        BufferSlice::from(words).slice(..1)
    }
}
