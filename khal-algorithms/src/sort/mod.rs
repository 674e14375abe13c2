//! A stable radix sort with 8-bit digits, after Adinets and Merrill's Onesweep: one launch counts
//! the digits at every place, and then one for each place reads and writes the keys once.

mod key;
mod look_back;
mod pass;
mod rank;
mod serial;

use std::mem;

use khal_runtime::{BufferSliceMut, DeviceKind, Grid, Launcher, Result};
use khal_std::prelude::*;

pub(crate) use key::Digits;
#[cfg(test)]
pub(crate) use key::Encode;
pub use key::Key;

use crate::histogram::Layout;
use crate::limits::{MAX_SORT_LEN, check_element, check_equal, check_len};
use crate::tile::LANES;
use crate::{Algorithms, histogram};

/// The values of a digit. A workgroup has a lane for each.
const RADIX: usize = LANES;

/// The words of keys that a lane holds: as many as fit the default budget of workgroup memory,
/// which is 24 KiB.
pub(crate) const WORDS_PER_LANE: usize = 22;
/// The same for WebGPU's 16 KiB.
const FEW_WORDS_PER_LANE: usize = 12;

/// Up to this many tiles, each counts all the keys for itself. That saves launches, and counters
/// that would be large beside the keys.
const FEW_TILES: usize = 4;

pub(crate) const fn tile_len<K>(words_per_lane: usize) -> usize {
    LANES * words_per_lane * 4 / size_of::<K>()
}

#[kernel(workgroup_size = LANES)]
fn count_digits<B: Backend, K: Key>(
    lane: Lane<B>,
    keys: &[K],
    counts: SliceMut<B, u32>,
    tiles: u32,
) {
    let (places, radix) = (size_of::<K>() as u32, RADIX as u32);
    let bin = |key: K, place| Some(place * radix + key.encode().digit(place));
    // More copies of the counters mean fewer conflicts, if they leave half of the budget free.
    let has_room = 16 * RADIX * size_of::<u32>() <= B::hardware().workgroup_memory_budget / 2;
    let copies = if has_room { 16 } else { 8 } / places;
    let layout = Layout { counters: (places * radix * copies) as usize, copies };
    histogram::count(
        lane,
        keys,
        tiles,
        (counts.slice(..(places * radix) as usize), layout),
        places,
        bin,
    );
}

impl<L: Launcher> Algorithms<L> {
    /// Sorts `keys`, least first. The scratch memory is at most 1.2 times their size.
    pub fn sort<'a, K: Key>(&mut self, keys: impl Into<BufferSliceMut<'a, K>>) -> Result<()> {
        let mut keys = keys.into();
        let (mut none, keys) = keys.split_at_mut(0)?;
        self.queue_sort::<K, ()>(keys, none.cast_mut()?)
    }

    /// Sorts `keys`, and moves each of `values` with its key. Equal keys keep their order. The
    /// scratch memory is at most 1.2 times the size of both.
    ///
    /// A value is made of 32-bit words: one that is aligned to less does not compile.
    pub fn sort_pairs<'a, K: Key, V: Pod>(
        &mut self,
        keys: impl Into<BufferSliceMut<'a, K>>,
        values: impl Into<BufferSliceMut<'a, V>>,
    ) -> Result<()> {
        const { check_element::<V>() };
        const { assert!(align_of::<V>() >= 4, "a value is aligned to four bytes or more") };
        let (keys, mut values) = (keys.into(), values.into());
        check_equal("the values of `sort_pairs`", values.len(), keys.len())?;
        self.queue_sort::<K, V>(keys, values.cast_mut()?)
    }

    fn queue_sort<K: Key, V: Pod>(
        &mut self,
        mut keys: BufferSliceMut<K>,
        mut values: BufferSliceMut<u32>,
    ) -> Result<()> {
        let (device, len, places) = (&self.device, keys.len(), size_of::<K>());
        check_len(device.context(), "the keys of a sort", len, MAX_SORT_LEN)?;
        if len <= 1 {
            return Ok(());
        }
        let is_small = crate::needs_small_tiles(device.context().info());
        let tiles =
            len.div_ceil(tile_len::<K>(if is_small { FEW_WORDS_PER_LANE } else { WORDS_PER_LANE }));
        // The row after the tiles' states has the counter of tiles.
        let is_serial =
            device.context().info().kind == DeviceKind::Cpu && len >= serial::MIN_BLOCK_LEN;
        let (count_words, state_words) = match tiles {
            _ if is_serial => (0, serial::table_words(len)),
            ..=FEW_TILES => (0, 0),
            _ => (places * RADIX, (tiles + 1) * RADIX),
        };
        let words = [len * size_of::<K>() / 4, values.len(), count_words + state_words];
        let mut scratch = self.scratch.lend(device.context());
        let [mut spare_keys, mut spare_values, mut tables] =
            scratch.words(device.context(), words)?;
        if count_words > 0 {
            let (grid, each) = histogram::plan::<K>(len);
            let mut counts = tables.slice_mut(..count_words)?;
            counts.fill(0)?;
            count_digits::<K>::launch(device, grid, &keys, &mut counts, each)?;
        }
        // The number of places is even, so the last pass writes to the caller's buffers.
        let mut from = (keys.slice_mut(..)?, values.slice_mut(..)?);
        let mut to = (spare_keys.cast_mut::<K>()?, spare_values.slice_mut(..)?);
        for place in 0..places as u32 {
            let (keys, values) = ((&from.0).into(), (&from.1).into());
            if is_serial {
                serial::sort_place::<K, V>(device, (keys, values), &mut to, &mut tables, place)?;
            } else {
                tables.slice_mut(count_words..)?.fill(0)?;
                let (grid, tables) = (Grid::workgroups(tiles), &mut tables);
                macro_rules! launch {
                    ($kernel:ident) => {
                        pass::$kernel::<K, V>::launch(
                            device, grid, keys, &mut to.0, values, &mut to.1, tables, place,
                        )
                    };
                }
                if is_small { launch!(sort_place_in_16_kib) } else { launch!(sort_place) }?;
            }
            mem::swap(&mut from, &mut to);
        }
        Ok(())
    }
}
