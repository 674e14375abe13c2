//! Tiles: blocks of a matrix that a whole workgroup loads and multiplies, on the matrix unit if there
//! is one.
//!
//! | Type | Is |
//! |---|---|
//! | [`RegisterTile`] | spread over the lanes' registers: the sums of a product, or its left factor |
//! | [`RowValues`] | a value for each row of one |
//! | [`Tile`] | in workgroup memory, and ready to read: either factor |
//! | [`Stages`] | a kernel's parameter that streams [`Tile`]s from views, several steps ahead |
//! | [`WorkgroupTile`] | a kernel's parameter that holds one [`Tile`], which lanes can fill themselves |
//!
//! Every lane of the workgroup must make the same calls with the same tiles, as it must a barrier. A
//! tile's *index* `[i, j]` counts in tiles, so the tile starts at element `[i * R, j * C]` of its view.

mod copy;
mod element;
mod product;
mod registers;
mod rows;
mod sources;
mod stages;
mod transfer;
mod workgroup;

pub use self::element::{Element, Tf32, require_matrix_unit};
pub use self::registers::{LeftFactor, Position, RegisterTile};
pub use self::rows::{Row, RowValues};
pub use self::sources::{Shape, Shapes, Sources, Tiles};
pub use self::stages::Stages;
pub use self::workgroup::{Tile, WorkgroupTile};
use crate::Backend;

/// The lanes of the workgroup.
#[inline]
fn lanes<B: Backend>() -> u32 {
    let [x, y, z] = B::workgroup_size();
    x.wrapping_mul(y).wrapping_mul(z)
}

/// Calls `body` with each number below `count`. The loop is unrolled where register tiles are in
/// registers. Elsewhere they are arrays in memory, and short code is quicker to compile.
#[inline]
fn each<B: Backend>(count: u32, body: impl FnMut(u32)) {
    repeat(count, B::tile_hardware().formats != 0, body);
}

#[inline]
fn repeat(count: u32, is_unrolled: bool, mut body: impl FnMut(u32)) {
    let mut at = 0;
    while at < count {
        // A loop of one round is gone before the hint is read, which would then be its parent's.
        if cfg!(khal_device) && count > 1 {
            khal_core::compiled::unroll(if is_unrolled { 0 } else { 1 });
        }
        body(at);
        at = at.wrapping_add(1);
    }
}
