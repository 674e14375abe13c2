//! The kernels: one source for every device, and for any width of subgroup.

use khal_std::prelude::*;

use crate::pixel::{self, Blend, LEVELS, Pixel, RADIUS, WEIGHTS};
use crate::scene::Column;

/// Pixels that one workgroup of [`histogram()`] counts.
pub const BATCH: usize = 64 * LEVELS;

/// Counts the visible pixels of each brightness into `counts`, which starts as zeros.
///
/// A workgroup counts in its own memory first, where atomics are cheap.
#[kernel(workgroup_size = LEVELS)]
pub fn histogram<B: Backend>(
    lane: Lane<B>,
    pixels: &[Pixel],
    counts: SliceMut<B, u32>,
    own: WorkgroupArray<B, u32, LEVELS>,
) {
    let level = lane.local_index();
    own.write(level, 0);
    lane.workgroup().barrier();

    let batch = &pixels[lane.workgroup_index() * BATCH..];
    for &pixel in batch.iter().take(BATCH).skip(lane.local_index()).step_by(LEVELS) {
        if pixel::is_visible(pixel) {
            let count = own.atomic(pixel::brightness(pixel));
            count.scope(Scope::Workgroup).fetch_add(1, Ordering::Relaxed);
        }
    }
    lane.workgroup().barrier();

    counts.atomic(level).fetch_add(own.read(level), Ordering::Relaxed);
}

/// Turns the histogram into the new brightness of each level. One workgroup runs it.
///
/// Each subgroup scans its own counts, then adds the totals of the subgroups before it.
#[kernel(workgroup_size = LEVELS)]
pub fn spread_levels<B: Backend>(
    lane: Lane<B>,
    counts: &[u32],
    levels: SliceMut<B, u32>,
    totals: WorkgroupArray<B, u32, { LEVELS / 4 }>,
) {
    let (level, subgroup) = (lane.local_index(), lane.subgroup());
    let count = counts[level];
    let within = subgroup.inclusive_scan(Operation::Add, count);
    if subgroup.lane() == subgroup.width() - 1 {
        totals.write(subgroup.index(), within);
    }
    lane.workgroup().barrier();

    let sum_of_first = |subgroups| (0..subgroups).map(|index| totals.read(index)).sum::<u32>();
    let (up_to, total) = (sum_of_first(subgroup.index()) + within, sum_of_first(subgroup.count()));
    let darkest = lane.workgroup().min(if count > 0 { up_to } else { total });
    levels.write(level, pixel::equalised_level(level, up_to, darkest, total));
}

/// Pixels that one lane of [`equalise_and_blur()`] or [`draw()`] writes, one below another.
const STRIP: usize = 8;
const TILE_WIDTH: usize = 32;
const TILE_HEIGHT: usize = 8 * STRIP;

/// A tile with the border that the blur reads.
const PADDED_WIDTH: usize = TILE_WIDTH + 2 * RADIUS;
const PADDED_LEN: usize = PADDED_WIDTH * (TILE_HEIGHT + 2 * RADIUS);

/// The number of tiles in a picture. Each takes one workgroup.
pub fn tile_count([width, height]: [u32; 2]) -> usize {
    (width as usize).div_ceil(TILE_WIDTH) * (height as usize).div_ceil(TILE_HEIGHT)
}

/// The top left corner of a tile. Tiles have one number, so that no shape is too tall for a grid.
fn tile_corner(tile: usize, width: usize) -> (usize, usize) {
    let across = width.div_ceil(TILE_WIDTH);
    (tile % across * TILE_WIDTH, tile / across * TILE_HEIGHT)
}

/// Equalises a tile into workgroup memory, and blurs it from there.
#[kernel(workgroup_size = [TILE_WIDTH, TILE_HEIGHT / STRIP])]
pub fn equalise_and_blur<B: Backend>(
    lane: Lane<B>,
    pixels: &[Pixel],
    size: [u32; 2],
    levels: &[u32],
    output: SliceMut<B, Pixel>,
    tile: WorkgroupArray<B, Pixel, PADDED_LEN>,
) {
    let (width, height) = (size[0] as usize, size[1] as usize);
    let (left, top) = tile_corner(lane.workgroup_index(), width);
    for at in (lane.local_index()..PADDED_LEN).step_by(lane.workgroup().len()) {
        let x = pixel::tap_position(left, at % PADDED_WIDTH, width);
        let y = pixel::tap_position(top, at / PADDED_WIDTH, height);
        tile.write(at, pixel::equalise(pixels[y * width + x], levels));
    }
    lane.workgroup().barrier();

    let [column, strip, _] = lane.local_id();
    let (x, first_y) = (left + column, top + strip * STRIP);
    if x >= width || first_y >= height {
        return;
    }
    let mut rows = [Blend::default(); STRIP + WEIGHTS.len() - 1];
    for (row, blend) in rows.iter_mut().enumerate() {
        let start = (strip * STRIP + row) * PADDED_WIDTH + column;
        *blend = Blend::weigh(|tap| Blend::of(tile.read(start + tap)));
    }
    for row in 0..STRIP {
        if first_y + row < height {
            let blend = Blend::weigh(|tap| rows[row + tap]);
            output.write((first_y + row) * width + x, blend.resolve());
        }
    }
}

/// Draws the scene, a tile to each workgroup.
#[kernel(workgroup_size = [TILE_WIDTH, TILE_HEIGHT / STRIP])]
pub fn draw<B: Backend>(lane: Lane<B>, size: [u32; 2], output: SliceMut<B, Pixel>) {
    let (width, height) = (size[0] as usize, size[1] as usize);
    let (left, top) = tile_corner(lane.workgroup_index(), width);
    let [column, strip, _] = lane.local_id();
    let (x, first_y) = (left + column, top + strip * STRIP);
    if x < width {
        let column = Column::new(x as u32, size);
        for y in first_y..height.min(first_y + STRIP) {
            output.write(y * width + x, column.pixel(y as u32));
        }
    }
}
