//! How a workgroup reads and writes its part of a buffer.
//!
//! A *run* is the `RUN` neighbouring elements that a lane holds: 16 bytes of them if their size
//! allows, which is one access. A *row* is a run for each lane of a subgroup, a *stretch* is the
//! `ROWS` rows that a subgroup holds at once, and a *tile* is a stretch for each subgroup.

use std::array;

use khal_std::prelude::*;

use crate::limits::check_element;
use crate::unroll::unroll;

/// The lanes of a workgroup: whole subgroups at any width.
pub const LANES: usize = 256;

pub type Pack = Packed<u32, 4>;

/// `[RUN, ROWS]` for elements of type `T`. A lane has enough loads in flight to keep memory busy,
/// and few enough elements to keep them in registers.
pub const fn shape<T>() -> [usize; 2] {
    check_element::<T>();
    match size_of::<T>() {
        1 => [16, 2],
        2 => [8, 4],
        4 => [4, 8],
        8 => [2, 8],
        ..=16 => [1, 8],
        _ => [1, 2],
    }
}

/// The elements in a tile.
pub const fn tile_len<T>() -> usize {
    LANES * shape::<T>()[0] * shape::<T>()[1]
}

/// Evaluates `$body` with the [`shape`] of `$type` as two constants. An array's length cannot be
/// computed from a type parameter, so each shape has a branch, of which one is compiled.
macro_rules! with_shape {
    ($type:ty, |$run:ident, $rows:ident| $body:expr) => {
        with_shape!($type, $run, $rows, $body, [16, 2] [8, 4] [4, 8] [2, 8] [1, 8] [1, 2])
    };
    ($type:ty, $run:ident, $rows:ident, $body:expr, $([$run_len:literal, $row_count:literal])*) => {
        $(if const { matches!($crate::tile::shape::<$type>(), [$run_len, $row_count]) } {
            const $run: usize = $run_len;
            const $rows: usize = $row_count;
            $body
        } else)* {
            unreachable!("every shape has a branch")
        }
    };
}
pub(crate) use with_shape;

/// Where this lane's subgroup starts, in a workgroup that has `len` elements from `start`.
#[inline]
pub fn subgroup_start<B: Backend>(lane: Lane<B>, start: usize, len: usize) -> usize {
    start + lane.subgroup().index() * lane.subgroup().width() * (len / LANES)
}

/// Where this lane's run of `row` is in its stretch, in runs.
#[inline]
fn run_index<B: Backend>(lane: Lane<B>, row: usize) -> usize {
    row * lane.subgroup().width() + lane.subgroup().lane()
}

/// The stretch of `input` at `start`, which is short or empty at its end.
#[inline]
pub fn stretch<'a, B: Backend, T, const RUN: usize, const ROWS: usize>(
    lane: Lane<B>,
    input: &'a [T],
    start: usize,
) -> &'a [T] {
    let rest = &input[start.min(input.len())..];
    &rest[..rest.len().min(lane.subgroup().width() * RUN * ROWS)]
}

/// This lane's runs of `stretch`, if it is whole and each run is one access.
#[inline]
pub fn read_packed<B: Backend, T: Pod, const RUN: usize, const ROWS: usize>(
    lane: Lane<B>,
    stretch: &[T],
) -> Option<[Pack; ROWS]> {
    if size_of::<[T; RUN]>() != size_of::<Pack>() {
        return None;
    }
    let whole = stretch.get(..lane.subgroup().width() * RUN * ROWS)?;
    let packs: &[Pack] = bytemuck::try_cast_slice(whole).ok()?;
    Some(array::from_fn(|row| packs[run_index(lane, row)]))
}

/// Calls `visit` with each row and this lane's run of it, in the stretch at `start`. Past the input's
/// end a run holds `None`.
#[inline]
pub fn read<B: Backend, T: Pod, const RUN: usize, const ROWS: usize>(
    lane: Lane<B>,
    input: &[T],
    start: usize,
    mut visit: impl FnMut(usize, [Option<T>; RUN]),
) {
    let stretch = stretch::<B, T, RUN, ROWS>(lane, input, start);
    if let Some(packs) = read_packed::<B, T, RUN, ROWS>(lane, stretch) {
        return unroll::<ROWS>(|row| {
            visit(row, bytemuck::cast::<_, [T; RUN]>(packs[row]).map(Some))
        });
    }
    let element = |row, at| stretch.get(run_index(lane, row) * RUN + at).copied();
    unroll::<ROWS>(|row| visit(row, array::from_fn(|at| element(row, at))));
}

/// Writes `run` of each row in turn to the stretch at `start`, as far as the output goes.
#[inline]
pub fn write<B: Backend, T: Pod, const RUN: usize, const ROWS: usize>(
    lane: Lane<B>,
    output: SliceMut<B, T>,
    start: usize,
    run: impl Fn(usize) -> [T; RUN],
) {
    let (rest, len) =
        (output.slice(start.min(output.len())..), lane.subgroup().width() * RUN * ROWS);
    let is_packed = size_of::<[T; RUN]>() == size_of::<Pack>();
    if is_packed && len <= rest.len() && rest.as_ptr().cast::<Pack>().is_aligned() {
        let packs = rest.slice(..len).cast::<Pack>();
        return unroll::<ROWS>(|row| packs.write(run_index(lane, row), bytemuck::cast(run(row))));
    }
    unroll::<ROWS>(|row| {
        let (run, first) = (run(row), run_index(lane, row) * RUN);
        unroll::<RUN>(|at| {
            if first + at < rest.len() {
                rest.write(first + at, run[at]);
            }
        });
    });
}

/// The semantics of barriers that order workgroup memory alone, which cost less.
#[inline]
fn local() -> Semantics {
    Semantics::ACQUIRE_RELEASE | Semantics::WORKGROUP_MEMORY
}

/// Waits for the workgroup, and orders its accesses to workgroup memory.
#[inline]
#[track_caller]
pub fn share<B: Backend>() {
    B::workgroup_barrier(Scope::Workgroup, local());
}

/// Waits for the subgroup, and orders its accesses to workgroup memory.
#[inline]
#[track_caller]
pub fn share_in_subgroup<B: Backend>() {
    B::subgroup_barrier(Scope::Subgroup, local());
}
