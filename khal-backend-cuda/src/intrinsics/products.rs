//! Products of tiles: `wgmma` on sm_90a where it applies, and otherwise `mma.sync` from sm_80.
//!
//! Both take the inner dimension in *steps* of 32 bytes, and hold their sums as a register tile does.

use khal_core::assembly::run;
use khal_core::tile::{CHUNK, Factor, Format, Product};
use khal_core::{Geometry, Index, compiled};

use super::{Cuda, ptx};
use crate::architecture::SM_90A;

const STEP: u32 = 32;
/// A lane has at most 256 sums, and 8 in each slab.
const MAX_SLABS: usize = 16;
const MAX_STEPS: usize = 32;

/// # Safety
/// As for [`multiply_tiles`](khal_core::Subgroup::multiply_tiles).
#[inline]
pub unsafe fn multiply(product: Product) -> bool {
    if !(Cuda::tile_hardware().multiplies(product.format) && product.is_swizzled) {
        return false;
    }
    for_orientation(product.left, |left| {
        for_orientation(product.right, |right| {
            let mut product = product;
            (product.left, product.right) = (left, right);
            // SAFETY: the caller's promise.
            unsafe {
                if suits_warpgroups(&product) {
                    with_warpgroups(&product)
                } else {
                    with_warps(&product)
                }
            }
        });
    });
    true
}

/// Calls `then` with a copy of `factor` whose orientation is a constant.
#[inline]
fn for_orientation(factor: Factor, then: impl Fn(Factor)) {
    match factor.is_inner_major {
        true => then(Factor { is_inner_major: true, ..factor }),
        false => then(Factor { is_inner_major: false, ..factor }),
    }
}

/// Only 16-bit factors can be transposed, and only those lie in registers as sums do.
#[inline]
fn suits_warpgroups(product: &Product) -> bool {
    let is_direct =
        product.left.is_inner_major & product.right.is_inner_major & !product.is_left_in_registers;
    let lanes = (product.rows / product.slabs) << 1;
    compiled::has(SM_90A.name)
        && lanes.is_multiple_of(128)
        && (product.format.size() == 2 || is_direct)
}

#[inline]
fn steps(product: &Product) -> u32 {
    product.inner.wrapping_mul(product.format.size()) / STEP
}

#[inline]
fn repeat(count: u32, is_unrolled: bool, mut body: impl FnMut(u32)) {
    let mut at = 0;
    while at < count {
        // A loop of one round is gone before the hint is read, which would then be its parent's.
        if count > 1 {
            compiled::unroll(if is_unrolled { 0 } else { 1 });
        }
        body(at);
        at = at.wrapping_add(1);
    }
}

/// `wgmma`, for four warps at a time.
#[inline]
unsafe fn with_warpgroups(product: &Product) {
    let Product { format, slabs, rows, columns, left, right, .. } = *product;
    // The shuffle tells the assembler that this is the same in the whole warp.
    let first_lane = ptx::shuffle_idx(Cuda::local_index() & !127, 0);
    let (mut lefts, mut rights) = ([0; MAX_SLABS * MAX_STEPS], [0; MAX_STEPS]);
    let (left_start, right_start) = match product.is_left_in_registers {
        true => (0, start(product, right, columns, 0)),
        false => (start(product, left, rows, first_lane / 2), start(product, right, columns, 0)),
    };
    repeat(steps(product), true, |step| {
        rights[step as usize % MAX_STEPS] =
            descriptor(product, right, columns, right_start, 0, step);
        repeat(slabs, true, |slab| {
            let (at, row) =
                (slab.wrapping_mul(steps(product)).wrapping_add(step), product.first_row(slab, 0));
            lefts[at as usize % lefts.len()] =
                descriptor(product, left, rows, left_start, row, step);
        });
    });
    let lefts = if product.is_left_in_registers { left.start } else { lefts.as_mut_ptr().cast() };
    ptx::warpgroup_product(
        product.sums,
        lefts,
        rights.as_ptr(),
        format as u32,
        slabs,
        columns,
        steps(product),
        product.is_left_in_registers,
        left.is_inner_major,
        right.is_inner_major,
    );
}

/// The offset of `step` of a factor's row or column `outer`, which starts a pattern of the swizzle.
#[inline]
fn corner(product: &Product, factor: Factor, len: u32, outer: u32, step: u32) -> u32 {
    let (tile, size) = (product.tile(factor, len), product.format.size());
    match factor.is_inner_major {
        true => {
            outer.wrapping_mul(tile.panel()).wrapping_add(tile.offset(0, step.wrapping_mul(STEP)))
        }
        false => {
            let panels = outer.wrapping_mul(size).wrapping_mul(tile.shape[0]);
            step.wrapping_mul(STEP / size).wrapping_mul(tile.panel()).wrapping_add(panels)
        }
    }
}

/// The address of that for the first step, in chunks.
#[inline]
fn start(product: &Product, factor: Factor, len: u32, outer: u32) -> u32 {
    let address =
        ptx::shared_address(factor.start).wrapping_add(corner(product, factor, len, outer, 0));
    (address / CHUNK) & 0x3fff
}

/// PTX's matrix descriptor for the part of a factor that is `outer` and `step` from `start`.
#[inline]
fn descriptor(
    product: &Product,
    factor: Factor,
    len: u32,
    start: u32,
    outer: u32,
    step: u32,
) -> u64 {
    let tile = product.tile(factor, len);
    let start = start.wrapping_add(corner(product, factor, len, outer, step) / CHUNK);
    let next_panel = tile.panel().wrapping_mul(tile.shape[0]) / CHUNK;
    let next_eight_lines = tile.panel() / 2;
    let swizzle = 8u32.wrapping_sub(tile.panel().trailing_zeros());
    u64::from(swizzle << 30 | next_eight_lines) << 32
        | u64::from(start.wrapping_add(next_panel << 16))
}

/// `mma.sync`, for each warp alone.
#[inline]
unsafe fn with_warps(product: &Product) {
    let Product { format, slabs, rows, columns, left, right, .. } = *product;
    // A product does not depend on the order of its inner dimension, if both factors have the same.
    let in_order_of_sums = product.is_left_in_registers && format.size() != 2;
    let load = |factor, len, outer, step| match in_order_of_sums {
        // SAFETY: the caller's promise, and these are within the factor.
        true => unsafe { gather(product, factor, len, outer, step, true) },
        // SAFETY: likewise.
        false => unsafe { load(product, factor, len, outer, step) },
    };
    // A step of a register tile has to be a constant. Otherwise short code is as fast.
    repeat(steps(product), product.is_left_in_registers || steps(product) <= 4, |step| {
        let mut lefts = [[0; 4]; MAX_SLABS];
        repeat(slabs, true, |slab| {
            lefts[slab as usize % MAX_SLABS] = match product.is_left_in_registers {
                // SAFETY: the caller's promise.
                true => unsafe { from_registers(product, slab, step) },
                false => load(left, rows, product.first_row(slab, Cuda::local_index()), step),
            };
        });
        repeat(columns / 16, true, |pair| {
            let right = load(right, columns, pair << 4, step);
            repeat(slabs << 1, true, |at| {
                let (slab, block) = (at >> 1, at as usize & 1);
                let first = slab.wrapping_mul(columns / 2).wrapping_add(pair << 3 | (at & 1) << 2);
                let factors = (lefts[slab as usize % MAX_SLABS], [right[block], right[block | 2]]);
                // SAFETY: the lane has four sums of each block of each slab.
                unsafe { multiply_add(format, factors, product.sums.add(first as usize).cast()) };
            });
        });
    });
}

#[inline]
unsafe fn multiply_add(format: Format, (left, right): ([u32; 4], [u32; 2]), sums: *mut [u32; 4]) {
    macro_rules! mma {
        ($shape:literal, $types:literal, $sum:ty) => {{
            const TEXT: &str = concat!(
                "mma.sync.aligned.",
                $shape,
                ".row.col.",
                $types,
                " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
            );
            let sums = sums.cast::<[$sum; 4]>();
            // SAFETY: the caller has four sums there, and the whole warp is here.
            unsafe { sums.write(run(TEXT, (left, right, sums.read()))) }
        }};
    }
    match format {
        Format::F16 => mma!("m16n8k16", "f32.f16.f16.f32", f32),
        Format::Bf16 => mma!("m16n8k16", "f32.bf16.bf16.f32", f32),
        Format::I8 => mma!("m16n8k32", "s32.s8.s8.s32", u32),
        _ => mma!("m16n8k8", "f32.tf32.tf32.f32", f32),
    }
}

/// The lane's four words of one step of a factor's 16 rows or columns from `outer`. Words 1 and 3 are
/// of the second 8, and words 2 and 3 of the second half of the step.
#[inline]
unsafe fn load(product: &Product, factor: Factor, len: u32, outer: u32, step: u32) -> [u32; 4] {
    const PLAIN: &str = "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];";
    const TRANSPOSED: &str =
        "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];";
    let (tile, lane) = (product.tile(factor, len), Cuda::local_index());
    let at = |line, byte| ptx::shared_address(tile.start).wrapping_add(tile.offset(line, byte));
    // SAFETY: each run of 8 lanes names the 8 chunks that make up one of the words.
    unsafe {
        if factor.is_inner_major {
            run(PLAIN, at(outer | lane & 15, step << 5 | lane & 16))
        } else if product.format.size() == 2 {
            run(TRANSPOSED, at(step << 4 | lane >> 1 & 8 | lane & 7, (outer | lane & 8) << 1))
        } else {
            gather(product, factor, len, outer, step, false)
        }
    }
}

/// As [`load`], one element at a time. A lane's elements are neighbours in each word, or else those
/// that it would have of a register tile.
#[inline]
unsafe fn gather(
    product: &Product,
    factor: Factor,
    len: u32,
    outer: u32,
    step: u32,
    in_order_of_sums: bool,
) -> [u32; 4] {
    let (tile, lane, size) =
        (product.tile(factor, len), Cuda::local_index(), product.format.size());
    pack(size, |half, number| {
        let (per_word, own) = (4 / size, lane & 3);
        let within = match in_order_of_sums {
            true => number >> 1 << 3 | own << 1 | number & 1,
            false => ((number / per_word) << 2 | own).wrapping_mul(per_word) | (number % per_word),
        };
        let (outer, inner) =
            (outer | half << 3 | lane >> 2 & 7, step.wrapping_mul(STEP / size) | within);
        let [line, at] = if factor.is_inner_major { [outer, inner] } else { [inner, outer] };
        tile.at(line, at.wrapping_mul(size))
    })
}

/// As [`load`], from a slab of a register tile.
#[inline]
unsafe fn from_registers(product: &Product, slab: u32, step: u32) -> [u32; 4] {
    let size = product.format.size();
    let first = slab.wrapping_mul(product.inner / 2).wrapping_add(step.wrapping_mul(CHUNK / size));
    pack(size, |half, number| {
        let slot = first.wrapping_add(number >> 1 << 2 | half << 1 | number & 1);
        product.left.start.wrapping_add(slot.wrapping_mul(size) as usize)
    })
}

/// The four words of elements of `size`. `place` gives the address of each, from which 8 rows or
/// columns it is of, and its number among the lane's of those.
#[inline]
fn pack(size: u32, place: impl Fn(u32, u32) -> *mut u8) -> [u32; 4] {
    let (mut words, per_word) = ([0; 4], 4 / size);
    repeat(CHUNK / size, true, |at| {
        let (word, within) = (at / per_word, at % per_word);
        let from = place(word & 1, (word >> 1).wrapping_mul(per_word) | within);
        // SAFETY: this module's callers give the addresses of elements.
        let element = unsafe {
            match size {
                1 => from.read().into(),
                2 => from.cast::<u16>().read().into(),
                _ => from.cast::<u32>().read(),
            }
        };
        words[word as usize % 4] |= element << (within.wrapping_mul(size) << 3 & 31);
    });
    words
}
