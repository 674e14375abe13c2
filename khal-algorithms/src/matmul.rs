//! The product of `f32` matrices.
//!
//! A workgroup makes a square of the result, and each lane keeps 16 by 8 sums of it in registers.
//! Slabs of the factors pass through two stages of workgroup memory: lanes multiply from one while
//! their loads for the other are in flight. Where memory is tight there is one stage, and a second barrier.
//!
//! If the squares would leave much of the device idle, the inner dimension is cut into *parts*. Each makes a
//! product of its own, and a second launch adds those up.

use std::array;

use khal_runtime::{BufferSlice, BufferSliceMut, DeviceKind, Grid, Launcher, Result};
use khal_std::prelude::*;

use crate::Algorithms;
use crate::limits::{MAX_LEN, check_len, check_shape};
use crate::tile::share;
use crate::unroll::{unroll, unroll_if};

type Four = Packed<f32, 4>;

const LANES: usize = 128;
/// The side of a workgroup's square.
const SIDE: usize = 128;
/// The products that a slab adds to each sum.
const DEPTH: usize = 8;
/// The fours of a slab that each lane loads.
const LOADS: usize = SIDE * DEPTH / 4 / LANES;
/// The fours in a row of a staged slab. The left one is stored transposed, and its spare four keeps
/// those writes in different banks.
const LEFT_STRIDE: usize = SIDE / 4 + 1;
const RIGHT_STRIDE: usize = SIDE / 4;

/// What a matrix is read and written as: floats, or fours if every row is made of aligned ones.
trait Element: Pod {
    /// The four floats from `[row, column]` of a matrix with `columns` columns, with zeros for those
    /// outside it.
    fn read(matrix: &[Self], columns: usize, at: [usize; 2]) -> Four;

    /// Writes those of `four` that lie within the matrix.
    fn write<B: Backend>(matrix: SliceMut<B, Self>, columns: usize, at: [usize; 2], four: Four);
}

impl Element for Four {
    #[inline]
    fn read(matrix: &[Self], columns: usize, [row, column]: [usize; 2]) -> Four {
        let index = row * (columns / 4) + column / 4;
        if (column < columns) & (index < matrix.len()) { matrix[index] } else { Packed([0.0; 4]) }
    }

    #[inline]
    fn write<B: Backend>(
        matrix: SliceMut<B, Self>,
        columns: usize,
        [row, column]: [usize; 2],
        four: Four,
    ) {
        let index = row * (columns / 4) + column / 4;
        if (column < columns) & (index < matrix.len()) {
            matrix.write(index, four);
        }
    }
}

impl Element for f32 {
    #[inline]
    fn read(matrix: &[Self], columns: usize, [row, column]: [usize; 2]) -> Four {
        Packed(array::from_fn(|at| {
            let index = row * columns + column + at;
            if (column + at < columns) & (index < matrix.len()) { matrix[index] } else { 0.0 }
        }))
    }

    #[inline]
    fn write<B: Backend>(
        matrix: SliceMut<B, Self>,
        columns: usize,
        [row, column]: [usize; 2],
        four: Four,
    ) {
        unroll::<4>(|at| {
            let index = row * columns + column + at;
            if (column + at < columns) & (index < matrix.len()) {
                matrix.write(index, four.0[at]);
            }
        });
    }
}

/// `scale` is one. Multiplying by it frees the sums from the aligned registers that a wide store
/// takes, where each would share a register bank with its factor from the right slab.
///
/// It makes `HALVES` of each square's two halves: one is enough if the product is that narrow.
#[kernel(workgroup_size = LANES, fast_math)]
fn multiply<B: Backend, E: Element, const IN_PARTS: bool, const HALVES: usize>(
    lane: Lane<B>,
    left: &[E],
    right: &[E],
    product: SliceMut<B, E>,
    inner: u32,
    columns: u32,
    scale: f32,
) {
    struct Left;
    struct Right;
    let stages = if crate::is_memory_tight::<B>() { 1 } else { 2 };
    let left_stages = lane.workgroup().memory::<Left, Four>(stages * DEPTH * LEFT_STRIDE);
    let right_stages = lane.workgroup().memory::<Right, Four>(stages * DEPTH * RIGHT_STRIDE);
    let (inner, columns, own) = (inner as usize, columns as usize, lane.local_index());
    let (index, across) = (lane.workgroup_id()[0] as u32, columns.div_ceil(SIDE) as u32);
    let (top, first) = ((index / across) as usize * SIDE, (index % across) as usize * SIDE);

    let (mut slabs, mut product) = (0..inner.div_ceil(DEPTH), product);
    if IN_PARTS {
        let (part, parts) = (lane.workgroup_id()[1], lane.workgroup_count()[1]);
        let len = product.len() / parts;
        product = product.slice(part * len..(part + 1) * len);
        let each = slabs.end.div_ceil(parts);
        slabs = part * each..slabs.end.min((part + 1) * each);
    }

    // Where in a slab this lane's loads are.
    let in_left = |load: usize| [(load * LANES + own) / (DEPTH / 4), own % (DEPTH / 4) * 4];
    let in_right = |load: usize| [(load * LANES + own) / (SIDE / 4), own % (SIDE / 4) * 4];
    let fetch = |slab: usize| -> [[Four; 2]; LOADS] {
        array::from_fn(|load| {
            let ([row, k], [l, column]) = (in_left(load), in_right(load));
            [
                E::read(left, inner, [top + row, slab * DEPTH + k]),
                E::read(right, columns, [slab * DEPTH + l, first + column]),
            ]
        })
    };
    let stage = |slab: usize, fetched: [[Four; 2]; LOADS]| {
        let base = slab % stages * DEPTH;
        for (load, &[from_left, from_right]) in fetched.iter().enumerate() {
            let ([row, k], [l, column]) = (in_left(load), in_right(load));
            for (at, &element) in from_left.0.iter().enumerate() {
                left_stages.cast().write((base + k + at) * LEFT_STRIDE * 4 + row, element);
            }
            right_stages.write((base + l) * RIGHT_STRIDE + column / 4, from_right);
        }
        // Loads that start before the barrier have the whole of the next slab's time to arrive.
        let next = fetch(slab + 1);
        share::<B>();
        next
    };

    // Of four neighbouring lanes, two read each four of either slab, which halves the time of a read.
    let (y, x) = (own % 2 + own / 32 * 2, own / 2 % 16);
    let mut sums = [[[0.0f32; 4]; HALVES]; 16];
    let is_packed = size_of::<E>() == size_of::<Four>();
    let mut next = stage(slabs.start, fetch(slabs.start));
    for slab in slabs {
        unroll_if::<DEPTH>(is_packed, |k| {
            let line = slab % stages * DEPTH + k;
            let a: [Four; 4] = array::from_fn(|i| left_stages.read(line * LEFT_STRIDE + i * 8 + y));
            let b: [Four; HALVES] =
                array::from_fn(|j| right_stages.read(line * RIGHT_STRIDE + j * 16 + x));
            for j in 0..4 * HALVES {
                // Going down one column and up the next, each product shares a factor with the last.
                for i in (0..16).map(|i| if j % 2 == 0 { i } else { 15 - i }) {
                    sums[i][j / 4][j % 4] += a[i / 4].0[i % 4] * b[j / 4].0[j % 4];
                }
            }
        });
        if stages == 1 {
            share::<B>();
        }
        next = stage(slab + 1, next);
    }

    unroll_if::<16>(is_packed || B::hardware().prefers_unrolling, |i| {
        let row = top + (i / 4 * 8 + y) * 4 + i % 4;
        unroll::<HALVES>(|half| {
            let scaled = Packed(sums[i][half].map(|sum| sum * scale));
            E::write(product, columns, [row, first + (half * 16 + x) * 4], scaled);
        });
    });
}

/// Adds up the products that follow each other in `parts`.
#[kernel(workgroup_size = 256)]
fn add_parts<B: Backend>(lane: Lane<B>, parts: &[f32], product: SliceMut<B, f32>, count: u32) {
    let (at, len) = (lane.global_index(), product.len());
    if at < len {
        product.write(at, (0..count as usize).map(|part| parts[part * len + at]).sum());
    }
}

/// The number of parts that takes least time, where `slots` workgroups run at once.
fn best_parts(squares: usize, slabs: usize, slots: usize) -> usize {
    // What a workgroup takes beside its slabs, in slabs: to start, and to write and add its square.
    const OVERHEAD: usize = 10;
    const MAX_WAVES: usize = 6;
    let time = |&parts: &usize| {
        let each = slabs.div_ceil(parts) + if parts > 1 { OVERHEAD } else { OVERHEAD / 2 };
        // Two workgroups share a compute unit, and one that has it alone takes two thirds as long.
        let (waves, rest) = (squares * parts / slots, squares * parts % slots);
        each * (3 * waves + [0, 2, 3][(2 * rest).div_ceil(slots)])
    };
    (1..=(MAX_WAVES * slots / squares.max(1)).min(slabs)).min_by_key(time).unwrap_or(1)
}

/// The most products that one launch adds to a sum on lavapipe, which ends a lane's loops after
/// 65,535 rounds.
const LAVAPIPE_DEPTH: usize = 32_768;

/// Adds the products from `start` on to each element, or as many as lavapipe allows.
#[kernel(workgroup_size = 64, fast_math, targets(spirv, webgpu))]
fn accumulate<B: Backend>(
    lane: Lane<B>,
    left: &[f32],
    right: &[f32],
    product: SliceMut<B, f32>,
    inner: u32,
    columns: u32,
    start: u32,
) {
    let (inner, columns, start) = (inner as usize, columns as usize, start as usize);
    let at = lane.global_index();
    if at < product.len() {
        let term = |k| left[at / columns * inner + k] * right[k * columns + at % columns];
        let before = if start == 0 { 0.0 } else { product.read(at) };
        let range = start..inner.min(start + LAVAPIPE_DEPTH);
        product.write(at, range.fold(before, |sum, k| sum + term(k)));
    }
}

impl<L: Launcher> Algorithms<L> {
    /// Sets `product` to `left` times `right`, whose shapes are `[rows, inner]` and
    /// `[inner, columns]`. All are stored row by row.
    ///
    /// It works in full `f32` precision, and a GPU fuses its multiplications and additions. It is
    /// fastest when `inner` and `columns` are multiples of four and the buffers aligned to 16 bytes.
    pub fn matmul<'a>(
        &mut self,
        left: impl Into<BufferSlice<'a, f32>>,
        right: impl Into<BufferSlice<'a, f32>>,
        product: impl Into<BufferSliceMut<'a, f32>>,
        [rows, inner, columns]: [usize; 3],
    ) -> Result<()> {
        let (left, right, mut product) = (left.into(), right.into(), product.into());
        check_shape("the left factor of `matmul`", left.len(), [rows, inner])?;
        check_shape("the right factor of `matmul`", right.len(), [inner, columns])?;
        check_shape("the product of `matmul`", product.len(), [rows, columns])?;
        check_len(self.device.context(), "a row of `matmul`", inner.max(columns), MAX_LEN)?;
        let info = self.device.context().info();
        let may_be_lavapipe =
            matches!(info.backend, "vulkan" | "webgpu") && info.kind == DeviceKind::Emulated;
        if inner > LAVAPIPE_DEPTH && may_be_lavapipe {
            let (grid, shape) = (Grid::covering(product.len()), [inner as u32, columns as u32]);
            return (0..shape[0]).step_by(LAVAPIPE_DEPTH).try_for_each(|start| {
                let product = product.slice_mut(..)?;
                let [inner, columns] = shape;
                accumulate::launch(&self.device, grid, left, right, product, inner, columns, start)
            });
        }
        let (device, squares) = (&self.device, rows.div_ceil(SIDE) * columns.div_ceil(SIDE));
        let slots = 2 * info.compute_units.unwrap_or(1).max(1) as usize;
        let parts = best_parts(squares, inner.div_ceil(DEPTH), slots);
        let (grid, shape) = (Grid::workgroups([squares, parts]), [inner as u32, columns as u32]);
        if parts == 1 || product.is_empty() {
            return launch::<false>(
                device,
                Grid::workgroups(squares),
                [left, right],
                product,
                shape,
            );
        }
        let mut scratch = self.scratch.lend(device.context());
        let [mut words] = scratch.words(device.context(), [parts * product.len()])?;
        let mut products = words.cast_mut::<f32>()?;
        launch::<true>(device, grid, [left, right], products.slice_mut(..)?, shape)?;
        add_parts::launch(device, Grid::covering(product.len()), &products, product, parts as u32)
    }
}

fn launch<const IN_PARTS: bool>(
    device: &impl Launcher,
    grid: Grid,
    [left, right]: [BufferSlice<'_, f32>; 2],
    mut product: BufferSliceMut<'_, f32>,
    [inner, columns]: [u32; 2],
) -> Result<()> {
    let addresses = left.address() | right.address() | product.address();
    if addresses.is_multiple_of(16) && (inner | columns).is_multiple_of(4) {
        let (left, right, product) = (left.cast()?, right.cast()?, product.cast_mut()?);
        if columns as usize <= SIDE / 2 {
            // This one instance serves a single part too.
            return multiply::<Four, true, 1>::launch(
                device, grid, left, right, product, inner, columns, 1.0,
            );
        }
        multiply::<Four, IN_PARTS, 2>::launch(
            device, grid, left, right, product, inner, columns, 1.0,
        )
    } else {
        multiply::<f32, IN_PARTS, 2>::launch(
            device, grid, left, right, product, inner, columns, 1.0,
        )
    }
}

#[test]
fn only_a_product_that_leaves_a_gpu_idle_is_cut() {
    let parts = |squares, slabs| best_parts(squares, slabs, 264);
    assert_eq!([parts(1024, 512), parts(100_000, 512), parts(4, 1), parts(0, 0)], [1; 4]);
    assert!((60..=66).contains(&parts(4, 2048)));
    assert!(parts(288, 251) > 1);
}
