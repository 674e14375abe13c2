//! One pass of the sort. Each workgroup orders its tile by one digit in workgroup memory, so that
//! neighbouring lanes then write to neighbouring addresses.

use std::array;

use khal_std::prelude::*;

use super::look_back::Column;
use super::rank::{TEAM, TEAMS, has_separate_counters, take_position, team_counters};
use super::{Digits, FEW_WORDS_PER_LANE, Key, RADIX, WORDS_PER_LANE, tile_len};
use crate::tile::{LANES, share, subgroup_start};
use crate::unroll::{unroll, unroll_if};
use crate::{Operator, chain, fold};

/// `tables` has the count of each digit at each place in all the keys, and then the tiles' states. It
/// is empty if there are few tiles. As two parameters they would not fit Vulkan's push constants.
/// Each value is the words of a `V`, which has no size in a sort of keys alone.
#[kernel(workgroup_size = LANES)]
pub fn sort_place<B: Backend, K: Key, V: Pod>(
    lane: Lane<B>,
    keys: &[K],
    sorted_keys: SliceMut<B, K>,
    values: &[u32],
    sorted_values: SliceMut<B, u32>,
    tables: SliceMut<B, u32>,
    place: u32,
    staging: WorkgroupArray<B, u64, { LANES * WORDS_PER_LANE / 2 }>,
    offsets: WorkgroupArray<B, u32, RADIX>,
) {
    let (values, memory) = ((values, sorted_values), (*staging, *offsets));
    sort_tile::<B, K, V, WORDS_PER_LANE, { WORDS_PER_LANE / 2 }>(
        lane,
        (keys, sorted_keys),
        values,
        tables,
        place,
        memory,
    );
}

#[kernel(workgroup_size = LANES, targets(webgpu))]
pub fn sort_place_in_16_kib<B: Backend, K: Key, V: Pod>(
    lane: Lane<B>,
    keys: &[K],
    sorted_keys: SliceMut<B, K>,
    values: &[u32],
    sorted_values: SliceMut<B, u32>,
    tables: SliceMut<B, u32>,
    place: u32,
    staging: WorkgroupArray<B, u64, { LANES * FEW_WORDS_PER_LANE / 2 }>,
    offsets: WorkgroupArray<B, u32, RADIX>,
) {
    let (values, memory) = ((values, sorted_values), (*staging, *offsets));
    sort_tile::<B, K, V, FEW_WORDS_PER_LANE, { FEW_WORDS_PER_LANE / 2 }>(
        lane,
        (keys, sorted_keys),
        values,
        tables,
        place,
        memory,
    );
}

/// A lane holds `WORDS` words of keys, which are `PAIRS` keys of 64 bits.
#[inline]
fn sort_tile<B: Backend, K: Key, V: Pod, const WORDS: usize, const PAIRS: usize>(
    lane: Lane<B>,
    (keys, sorted_keys): (&[K], SliceMut<B, K>),
    (values, sorted_values): (&[u32], SliceMut<B, u32>),
    tables: SliceMut<B, u32>,
    place: u32,
    (staging, offsets): (SliceMut<B, u64>, SliceMut<B, u32>),
) {
    struct Counters;
    let counters = match has_separate_counters::<B>() {
        true => lane.workgroup().memory::<Counters, u32>(TEAMS * RADIX),
        false => staging.cast().slice(..TEAMS * RADIX),
    };
    for team in 0..TEAMS {
        counters.write(team * RADIX + lane.local_index(), 0);
    }
    offsets.write(lane.local_index(), 0);
    let states = tables.slice(tables.len().min(size_of::<K>() * RADIX)..);
    let tile = if states.is_empty() {
        share::<B>();
        lane.workgroup_index()
    } else {
        chain::take_tile(lane, states)
    };
    let tile_len = tile_len::<K>(WORDS);
    let start = tile * tile_len;
    let column = Column { states, tile: tile as u32, digit: lane.local_index() as u32, tile_len };
    let pass = Pass { lane, keys, place, start, tables, column, counters, offsets };
    macro_rules! with_keys_per_lane {
        ($count:expr) => {{
            let positions = pass.stage::<{ $count }>(staging.cast());
            let targets = pass.write_keys::<{ $count }>(staging.cast(), sorted_keys);
            if const { size_of::<V>() > 0 } {
                let values = Values { from: values, to: sorted_values, words: size_of::<V>() / 4 };
                pass.move_values(values, staging.cast(), positions, targets);
            }
        }};
    }
    if const { size_of::<K>() == 4 } {
        with_keys_per_lane!(WORDS);
    } else {
        with_keys_per_lane!(PAIRS);
    }
}

/// A workgroup's part in a pass.
#[derive(Clone, Copy)]
struct Pass<'a, B, K> {
    lane: Lane<'a, B>,
    keys: &'a [K],
    place: u32,
    /// Where the tile starts in `keys`.
    start: usize,
    tables: SliceMut<'a, B, u32>,
    column: Column<'a, B>,
    /// For each team and digit: first its count, then its next position in the tile.
    counters: SliceMut<'a, B, u32>,
    /// For each digit, what turns a position in the tile into one in the output.
    offsets: SliceMut<'a, B, u32>,
}

struct Values<'a, B> {
    from: &'a [u32],
    to: SliceMut<'a, B, u32>,
    words: usize,
}

/// Adds counts in the tile and in all the keys at once.
struct AddBoth;

impl Operator<[u32; 2]> for AddBoth {
    fn identity() -> [u32; 2] {
        [0; 2]
    }

    fn combine(earlier: [u32; 2], later: [u32; 2]) -> [u32; 2] {
        [earlier[0] + later[0], earlier[1] + later[1]]
    }
}

impl<B: Backend, K: Key> Pass<'_, B, K> {
    /// Where in the tile this lane's key of `row` comes from.
    #[inline]
    fn source(self, row: usize) -> usize {
        let subgroup = self.lane.subgroup();
        subgroup_start(self.lane, 0, self.column.tile_len)
            + row * subgroup.width()
            + subgroup.lane()
    }

    /// This lane's keys. The last tile is filled up with keys that stay at its end.
    #[inline]
    fn read_keys<const ROWS: usize>(self) -> [K::Code; ROWS] {
        let rest = &self.keys[self.start..];
        match rest.get(..self.column.tile_len) {
            Some(tile) => array::from_fn(|row| tile[self.source(row)].encode()),
            None => array::from_fn(|row| {
                rest.get(self.source(row)).map_or(Digits::LAST, |key| key.encode())
            }),
        }
    }

    /// Orders the tile in `staging`, sets the offsets, and returns where this lane's keys went.
    #[inline]
    fn stage<const ROWS: usize>(self, staging: SliceMut<B, K::Code>) -> [u32; ROWS] {
        let (lane, digit, has_few_tiles) =
            (self.lane, self.lane.local_index(), self.column.states.is_empty());
        let (keys, counters) = (self.read_keys::<ROWS>(), team_counters(lane, self.counters));
        let total = self.tables.get(self.place as usize * RADIX + digit);
        // Counting before ranking lets later tiles have the counts by the time that they look.
        for key in &keys {
            increase(counters, key.digit(self.place), 1);
        }
        if has_few_tiles {
            self.count_all_keys();
        }
        share::<B>();

        let counts: [u32; TEAMS] = array::from_fn(|team| self.counters.read(team * RADIX + digit));
        let (count, counted) = (counts.iter().sum(), self.offsets.read(digit));
        let total = total.unwrap_or(counted & 0xffff);
        if !has_few_tiles {
            self.column.publish(count);
        }
        let through = fold::scan_subgroup::<B, _, AddBoth>(lane, [count, total]);
        let (before, _) = fold::across_subgroups::<B, _, AddBoth>(lane, fold::last(lane, through));
        let (in_tile, in_output) = (before[0] + through[0] - count, before[1] + through[1] - total);
        let mut position = in_tile;
        for (team, count) in counts.iter().enumerate() {
            self.counters.write(team * RADIX + digit, position);
            position += count;
        }

        // `count >> 31` is zero, which the compiler cannot prove. If it knew that `place` is
        // unchanged, it would keep every key's digit and counter address in registers since the
        // counting.
        let positions = Self { place: self.place + (count >> 31), ..self }.rank(keys, staging);

        let earlier = match has_few_tiles {
            true => counted >> 16,
            false => self.column.look_back(lane, self.keys, self.place, count),
        };
        self.offsets.write(digit, (in_output + earlier).wrapping_sub(in_tile));
        share::<B>();
        positions
    }

    /// Gives each of `keys` the next position for its digit, and puts it there.
    #[inline]
    fn rank<const ROWS: usize>(
        self,
        keys: [K::Code; ROWS],
        staging: SliceMut<B, K::Code>,
    ) -> [u32; ROWS] {
        let (lane, counters) = (self.lane, team_counters(self.lane, self.counters));
        let mut positions = [0; ROWS];
        let turns = (TEAM >> lane.subgroup().width().trailing_zeros()).max(1);
        for turn in 0..turns {
            share::<B>();
            let has_turn = lane.subgroup().index() & (turns - 1) == turn;
            unroll_if::<ROWS>(B::hardware().prefers_unrolling, |row| {
                let taken = take_position(lane, counters, keys[row], self.place, has_turn);
                let Some(position) = taken else { return };
                // The clamp changes no value. It removes a bounds check between one row and the
                // next.
                positions[row] = position.min(self.column.tile_len as u32 - 1);
                if has_separate_counters::<B>() {
                    staging.write(positions[row] as usize, keys[row]);
                }
            });
        }
        // The keys overwrite the counters, so all lanes must have finished with those.
        if !has_separate_counters::<B>() {
            share::<B>();
            unroll::<ROWS>(|row| staging.write(positions[row] as usize, keys[row]));
        }
        positions
    }

    /// Counts each digit in the low half of its offset, and for earlier tiles in the high half too.
    #[inline]
    fn count_all_keys(self) {
        for index in (self.lane.local_index()..self.keys.len()).step_by(LANES) {
            let amount = if index < self.start { 1 << 16 | 1 } else { 1 };
            increase(self.offsets, self.keys[index].encode().digit(self.place), amount);
        }
    }

    /// Writes the ordered tile out, and returns where this lane wrote. The keys that filled up the
    /// last tile fall past the output's end.
    #[inline]
    fn write_keys<const ROWS: usize>(
        self,
        staging: SliceMut<B, K::Code>,
        output: SliceMut<B, K>,
    ) -> [u32; ROWS] {
        let mut targets = [0; ROWS];
        unroll::<ROWS>(|row| {
            let position = row * LANES + self.lane.local_index();
            let key = staging.read(position);
            let offset = self.offsets.read(key.digit(self.place) as usize);
            targets[row] = offset.wrapping_add(position as u32);
            write_if_inside(output, targets[row] as usize, K::decode(key));
        });
        targets
    }

    /// Sends the values the way that their keys went, a word of each at a time.
    #[inline]
    fn move_values<const ROWS: usize>(
        self,
        values: Values<B>,
        staging: SliceMut<B, u32>,
        positions: [u32; ROWS],
        targets: [u32; ROWS],
    ) {
        for word in 0..values.words {
            let own: [u32; ROWS] = array::from_fn(|row| {
                let index = (self.start + self.source(row)) * values.words + word;
                values.from.get(index).copied().unwrap_or(0)
            });
            share::<B>();
            unroll::<ROWS>(|row| staging.write(positions[row] as usize, own[row]));
            share::<B>();
            unroll::<ROWS>(|row| {
                let value = staging.read(row * LANES + self.lane.local_index());
                write_if_inside(values.to, targets[row] as usize * values.words + word, value);
            });
        }
    }
}

#[inline]
fn write_if_inside<B: Backend, T: Pod>(output: SliceMut<B, T>, index: usize, value: T) {
    if index < output.len() {
        output.write(index, value);
    }
}

#[inline]
fn increase<B: Backend>(counters: SliceMut<B, u32>, digit: u32, amount: u32) {
    counters.atomic(digit as usize).scope(Scope::Workgroup).fetch_add(amount, Ordering::Relaxed);
}
