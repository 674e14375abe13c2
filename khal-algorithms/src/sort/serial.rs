//! The sort for a CPU, where one thread with a long run of keys beats lanes that rank a tile together.
//!
//! For each place, one launch counts the digits of each *block* of keys, and another moves them.

use khal_runtime::{BufferSlice, BufferSliceMut, Grid, Launcher, Result};
use khal_std::prelude::*;

use super::{Digits, Key, RADIX};

/// Each block adds up the counts of all of them.
const MAX_BLOCKS: usize = 64;
/// Fewer keys than this are sorted in tiles, which takes fewer launches.
pub const MIN_BLOCK_LEN: usize = 1 << 15;

/// The words of counters for `len` keys.
pub fn table_words(len: usize) -> usize {
    (len / MIN_BLOCK_LEN).clamp(1, MAX_BLOCKS) * RADIX
}

#[inline]
fn own_block<B: Backend>(lane: Lane<B>, len: usize) -> std::ops::Range<usize> {
    let (block, each) = (lane.global_index(), len.div_ceil(lane.global_len()));
    block * each..len.min((block + 1) * each)
}

#[kernel(workgroup_size = 1, targets(cpu))]
fn count_block<B: Backend, K: Key>(
    lane: Lane<B>,
    keys: &[K],
    counts: SliceMut<B, [u32; RADIX]>,
    place: u32,
) {
    let mut own = [0u32; RADIX];
    for key in &keys[own_block(lane, keys.len())] {
        own[key.encode().digit(place) as usize] += 1;
    }
    counts.write(lane.global_index(), own);
}

#[kernel(workgroup_size = 1, targets(cpu))]
fn move_block<B: Backend, K: Key, V: Pod>(
    lane: Lane<B>,
    keys: &[K],
    sorted_keys: SliceMut<B, K>,
    values: &[u32],
    sorted_values: SliceMut<B, u32>,
    counts: &[[u32; RADIX]],
    place: u32,
) {
    let (mut next, mut lesser) = ([0u32; RADIX], 0);
    for (digit, next) in next.iter_mut().enumerate() {
        let total = |blocks: &[[u32; RADIX]]| blocks.iter().map(|it| it[digit]).sum::<u32>();
        *next = lesser + total(&counts[..lane.global_index()]);
        lesser += total(counts);
    }
    let words = size_of::<V>() / 4;
    for from in own_block(lane, keys.len()) {
        let next = &mut next[keys[from].encode().digit(place) as usize];
        let to = *next as usize;
        *next += 1;
        sorted_keys.write(to, keys[from]);
        (0..words).for_each(|at| sorted_values.write(to * words + at, values[from * words + at]));
    }
}

/// Sorts by the digit at `place`. `table` has [`table_words`].
pub fn sort_place<K: Key, V: Pod>(
    device: &impl Launcher,
    (keys, values): (BufferSlice<'_, K>, BufferSlice<'_, u32>),
    (sorted_keys, sorted_values): &mut (BufferSliceMut<'_, K>, BufferSliceMut<'_, u32>),
    table: &mut BufferSliceMut<'_, u32>,
    place: u32,
) -> Result<()> {
    let mut counts = table.cast_mut::<[u32; RADIX]>()?;
    let grid = Grid::workgroups(counts.len());
    count_block::<K>::launch(device, grid, keys, &mut counts, place)?;
    move_block::<K, V>::launch(
        device,
        grid,
        keys,
        sorted_keys,
        values,
        sorted_values,
        &counts,
        place,
    )
}
