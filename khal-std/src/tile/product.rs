//! The product for a backend that has none of its own. Each lane works out its own sums, in the order
//! of the inner dimension.

use khal_core::tile::{Factor, Format, Product};

use super::{Element, repeat};
use crate::Backend;

/// The inner length that a lane takes from the left factor at a time: one block of a register tile.
const DEPTH: u32 = 8;

/// # Safety
/// As for [`multiply_tiles`](khal_core::Subgroup::multiply_tiles), where the factors are `T`.
#[inline]
#[track_caller]
pub unsafe fn multiply<B: Backend, T: Element>(product: Product) {
    let lane = B::local_index();
    repeat(product.slabs, false, |slab| {
        repeat(product.inner / DEPTH, false, |step| {
            // SAFETY: the caller's promise.
            let left = unsafe { left_block::<B, T>(&product, slab, step) };
            repeat(product.columns / 8, false, |block| {
                let column = block << 3 | (lane & 3) << 1;
                let first = slab.wrapping_mul(product.columns / 2).wrapping_add(block << 2);
                let place = product.sums.wrapping_add(first as usize).cast::<[u32; 4]>();
                // SAFETY: the lane has four sums of each block of each slab.
                let mut sums = unsafe { place.read() };
                repeat(DEPTH, true, |k| {
                    let (factor, inner) = (product.right, step << 3 | k);
                    // SAFETY: both columns are within the factor.
                    let right = [column, column | 1].map(|column| unsafe {
                        read::<B, T>(&product, factor, product.columns, [column, inner])
                    });
                    repeat(4, true, |at| {
                        let (a, b) = (left[at as usize / 2][k as usize], right[at as usize % 2]);
                        sums[at as usize] = multiply_add(product.format, a, b, sums[at as usize]);
                    });
                });
                // SAFETY: as for the read.
                unsafe { place.write(sums) };
            });
        });
    });
}

/// Block `step` of the lane's two rows of `slab` in the left factor, as the bits of sums.
#[inline]
unsafe fn left_block<B: Backend, T: Element>(
    product: &Product,
    slab: u32,
    step: u32,
) -> [[u32; DEPTH as usize]; 2] {
    let (lane, mut block) = (B::local_index(), [[0; _]; 2]);
    repeat(2 * DEPTH, true, |at| {
        let (half, k) = (at / DEPTH, at % DEPTH);
        block[half as usize][k as usize] = if product.is_left_in_registers {
            let first = slab.wrapping_mul(product.inner / 2).wrapping_add(step << 2);
            let byte = (first | half << 1 | k & 1).wrapping_mul(size_of::<T>() as u32);
            // SAFETY: the lane has four elements of each block of each slab, in whole words.
            let word = unsafe { product.left.start.add(byte as usize & !3).cast::<u32>().read() };
            let own = T::widen(word >> ((byte & 3) << 3));
            B::subgroup_shuffle(own, B::subgroup_lane() & !3 | k >> 1)
        } else {
            let row = product.first_row(slab, lane) | half << 3 | lane >> 2 & 7;
            // SAFETY: that row is within the factor.
            unsafe { read::<B, T>(product, product.left, product.rows, [row, step << 3 | k]) }
        };
    });
    block
}

/// An element of a factor in workgroup memory. It reads the whole word, since that is all that
/// Vulkan has there.
#[inline]
unsafe fn read<B: Backend, T: Element>(
    product: &Product,
    factor: Factor,
    len: u32,
    [outer, inner]: [u32; 2],
) -> u32 {
    let [line, at] = if factor.is_inner_major { [outer, inner] } else { [inner, outer] };
    let byte = at.wrapping_mul(size_of::<T>() as u32);
    // SAFETY: the caller names an element of the tile, whose lines are whole words.
    let word = unsafe { B::load(product.tile(factor, len).at(line, byte & !3).cast::<u32>()) };
    T::widen(word >> ((byte & 3) << 3))
}

#[inline]
fn multiply_add(format: Format, a: u32, b: u32, sum: u32) -> u32 {
    match format {
        Format::I8 => a.wrapping_mul(b).wrapping_add(sum),
        _ => (f32::from_bits(a) * f32::from_bits(b) + f32::from_bits(sum)).to_bits(),
    }
}
