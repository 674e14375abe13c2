//! Products of tiles, as blocked vector multiply-adds.
//!
//! A lane's own sums are scattered over a tile, which suits no vector. So the sums and the factors go to
//! plain arrays of words, where each lane takes a column. Neighbouring lanes then load neighbouring
//! words of the right factor, and share each word of the left.

use khal_core::tile::{Factor, Format, Product};
use khal_core::{Geometry, Memory, compiled};

use super::{SplitCpu, calls};

/// The rows whose sums a lane keeps in registers: enough to hide the latency of a multiply-add.
const ROWS: u32 = 8;
/// The inner length that is converted at a time.
const DEPTH: u32 = 64;
/// The words from one row to the next, for the sums and the right factor. With a power of two, a column
/// would fall in a few sets of the cache.
const PITCH: u32 = 256 + 16;

struct Sums;
struct Left;
struct Right;

/// # Safety
/// As for [`multiply_tiles`](khal_core::Subgroup::multiply_tiles).
#[inline]
pub unsafe fn multiply(product: Product) {
    let sums = SplitCpu::workgroup_memory::<Sums, u32>(256 * PITCH as usize);
    let left = SplitCpu::workgroup_memory::<Left, u32>(256 * DEPTH as usize);
    let right = SplitCpu::workgroup_memory::<Right, u32>((DEPTH * PITCH) as usize);
    // SAFETY: no side is over 256, and between two barriers each word has one writer or none.
    unsafe {
        each_own(&product, product.columns, 0, product.columns, |slot, row, column| {
            at(sums, row, PITCH, column).write(product.sums.add(slot as usize).read());
        });
        rolled(product.inner.div_ceil(DEPTH), |part| {
            let first = part.wrapping_mul(DEPTH);
            let depth = product.inner.wrapping_sub(first).min(DEPTH);
            if product.is_left_in_registers {
                each_own(&product, product.inner, first, depth, |slot, row, column| {
                    let byte = slot.wrapping_mul(product.format.size());
                    let element = widen(product.format, product.left.start.add(byte as usize));
                    at(left, row, DEPTH, column).write(element);
                });
            } else {
                each_cell(product.rows, depth, |row, k| {
                    let element =
                        read(&product, product.left, product.rows, row, first.wrapping_add(k));
                    at(left, row, DEPTH, k).write(element);
                });
            }
            each_cell(depth, product.columns, |k, column| {
                let element =
                    read(&product, product.right, product.columns, column, first.wrapping_add(k));
                at(right, k, PITCH, column).write(element);
            });
            calls::barrier(0);
            each_cell(product.rows / ROWS, product.columns, |block, column| {
                let top = block.wrapping_mul(ROWS);
                let sum = |row: u32| at(sums, top | row, PITCH, column);
                let mut own = [0; ROWS as usize];
                unrolled(|row| own[row as usize] = sum(row).read());
                rolled(depth, |k| {
                    let b = at(right, k, PITCH, column).read();
                    unrolled(|row| {
                        let a = at(left, top | row, DEPTH, k).read();
                        own[row as usize] = multiply_add(product.format, a, b, own[row as usize]);
                    });
                });
                unrolled(|row| sum(row).write(own[row as usize]));
            });
            calls::barrier(0);
        });
        each_own(&product, product.columns, 0, product.columns, |slot, row, column| {
            product.sums.add(slot as usize).write(at(sums, row, PITCH, column).read());
        });
        // A product of another shape gives these words to other lanes.
        calls::barrier(0);
    }
}

#[inline]
fn at(array: *mut u32, row: u32, pitch: u32, column: u32) -> *mut u32 {
    array.wrapping_add((row as usize).wrapping_mul(pitch as usize)).wrapping_add(column as usize)
}

#[inline]
fn rolled(count: u32, mut body: impl FnMut(u32)) {
    let mut at = 0;
    while at < count {
        body(at);
        at = at.wrapping_add(1);
    }
}

#[inline]
fn unrolled(mut body: impl FnMut(u32)) {
    rolled(ROWS, |row| {
        compiled::unroll(0);
        body(row);
    });
}

/// Calls `body` with each row of each of this lane's columns, of which it has one in every so many
/// as there are lanes.
#[inline]
fn each_cell(rows: u32, columns: u32, mut body: impl FnMut(u32, u32)) {
    let [x, y, z] = SplitCpu::workgroup_size();
    let lanes = x.wrapping_mul(y).wrapping_mul(z);
    rolled(columns.div_ceil(lanes), |round| {
        let column = round.wrapping_mul(lanes).wrapping_add(SplitCpu::local_index());
        if column < columns {
            rolled(rows, |row| body(row, column));
        }
    });
}

/// Calls `body` with the slot, row and column of each of this lane's elements of a register tile of
/// `width` columns, in the `len` columns from `first`. The columns count from there.
#[inline]
fn each_own(
    product: &Product,
    width: u32,
    first: u32,
    len: u32,
    mut body: impl FnMut(u32, u32, u32),
) {
    let lane = SplitCpu::local_index();
    rolled(product.slabs, |slab| {
        rolled(len / 2, |number| {
            let row = product.first_row(slab, lane) | (number & 2) << 2 | lane >> 2 & 7;
            let column = number >> 2 << 3 | (lane & 3) << 1 | number & 1;
            body(
                slab.wrapping_mul(width / 2).wrapping_add(first / 2).wrapping_add(number),
                row,
                column,
            );
        });
    });
}

#[inline]
unsafe fn read(product: &Product, factor: Factor, len: u32, outer: u32, inner: u32) -> u32 {
    let [line, at] = if factor.is_inner_major { [outer, inner] } else { [inner, outer] };
    let place = product.tile(factor, len).at(line, at.wrapping_mul(product.format.size()));
    // SAFETY: the caller names an element of the tile.
    unsafe { widen(product.format, place) }
}

/// The bits of the sum that is equal to the factor at `place`.
#[inline]
unsafe fn widen(format: Format, place: *const u8) -> u32 {
    // SAFETY: the caller has such a factor there.
    unsafe {
        match format {
            Format::I8 => place.cast::<i8>().read() as u32,
            Format::F16 => calls::f16_to_f32(place.cast::<u16>().read()).to_bits(),
            Format::Bf16 => u32::from(place.cast::<u16>().read()) << 16,
            Format::Tf32 => place.cast::<u32>().read() & !0x1fff,
            _ => place.cast::<u32>().read(),
        }
    }
}

/// The product of two short floats is exact, so fusing it changes nothing unless it leaves the range
/// of an `f32`.
#[inline]
fn multiply_add(format: Format, a: u32, b: u32, sum: u32) -> u32 {
    let (x, y, z) = (f32::from_bits(a), f32::from_bits(b), f32::from_bits(sum));
    match format {
        Format::I8 => a.wrapping_mul(b).wrapping_add(sum),
        Format::F32 => (x * y + z).to_bits(),
        _ => calls::multiply_add(x, y, z).to_bits(),
    }
}
