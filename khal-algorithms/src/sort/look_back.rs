//! Counts the keys of earlier tiles, as [`chain`](crate::chain) does, with a lane for each digit.

use std::array;

use khal_std::prelude::*;

use super::{Digits, Key, RADIX};
use crate::chain::PATIENCE;

/// A state is zero, or a count with one of these flags.
const OWN_COUNT: u32 = 1 << 30;
const RUNNING_COUNT: u32 = 1 << 31;

/// The earlier tiles that a lane asks for at once. A fast device starts several tiles in the time
/// of one load.
const WINDOW: usize = 8;

/// The states of one digit, seen from one tile.
#[derive(Clone, Copy)]
pub struct Column<'a, B> {
    pub states: SliceMut<'a, B, u32>,
    pub tile: u32,
    pub digit: u32,
    /// The keys in a tile.
    pub tile_len: usize,
}

impl<'a, B: Backend> Column<'a, B> {
    #[inline]
    fn state(self, tile: u32) -> khal_std::Atomic<'a, B, u32> {
        self.states.atomic((tile * RADIX as u32 + self.digit) as usize)
    }

    /// Tells later tiles that this one has `count` keys with the digit.
    #[inline]
    pub fn publish(self, count: u32) {
        let flag = if self.tile == 0 { RUNNING_COUNT } else { OWN_COUNT };
        self.state(self.tile).store(flag | count, Ordering::Relaxed);
    }

    /// The number of `keys` in earlier tiles that have the digit at `place`. It publishes the sum
    /// of that and this tile's `count`.
    #[inline]
    pub fn look_back<K: Key>(self, lane: Lane<B>, keys: &[K], place: u32, count: u32) -> u32 {
        // `before` covers the tiles from `end` on.
        let (mut before, mut end, mut patience) = (0, self.tile, PATIENCE);
        // A loop that waits can be split for the CPU only if each round has a subgroup operation.
        // Lanes that run in parallel are faster without one.
        let is_parallel = B::hardware().lanes_run_in_parallel;
        while if is_parallel { end > 0 } else { lane.subgroup().any(end > 0) } {
            if end == 0 {
                continue;
            }
            // Indices clamp to tile 0. That is late or ends the search, so it is never counted
            // twice.
            let tile = |back: usize| end.saturating_sub(back as u32 + 1);
            // With all the checks first, the loads can be issued together.
            let window: [_; WINDOW] = array::from_fn(|back| self.state(tile(back)));
            let window = window.map(|state| state.load(Ordering::Relaxed));
            let (mut open, mut late) = (true, false);
            for &state in &window {
                late |= open && state == 0;
                if open && state != 0 {
                    before += state % OWN_COUNT;
                    end = if state >= RUNNING_COUNT { 0 } else { end - 1 };
                }
                open &= (OWN_COUNT..RUNNING_COUNT).contains(&state);
            }
            if late && patience > 0 {
                patience -= 1;
            } else if late {
                end -= 1;
                before += self.count_tile(keys, end, place);
            }
        }
        self.state(self.tile).store(RUNNING_COUNT | (before + count), Ordering::Relaxed);
        before
    }

    /// What a late tile would have published.
    #[inline]
    fn count_tile<K: Key>(self, keys: &[K], tile: u32, place: u32) -> u32 {
        let keys = &keys[tile as usize * self.tile_len..][..self.tile_len];
        let matches = |key: &K| u32::from(key.encode().digit(place) == self.digit);
        keys.as_chunks::<16>().0.iter().map(|keys| keys.iter().map(matches).sum::<u32>()).sum()
    }
}
