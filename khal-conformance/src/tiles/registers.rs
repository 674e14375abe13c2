//! What is done to register tiles between products, and tiles that lanes fill.

use half::f16;
use khal_runtime::{BufferViewMut, Grid, Launcher};
use khal_std::prelude::*;
use khal_std::tile::{RegisterTile, WorkgroupTile};
use khal_std::{View, ViewMut};

use super::matrices::{Layout, Matrix, Small};
use crate::case::vulkan::STORAGE_16;
use crate::case::{case, ensure};
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    vec![
        case!("tiles::rows_and_positions", rows_and_positions).needs(&[STORAGE_16]),
        case!("tiles::filled_by_lanes", filled_by_lanes),
        case!("tiles::shapes_that_do_not_suit", shapes_that_do_not_suit),
    ]
}

/// Masks the upper triangle of a tile, and takes each row's maximum from it.
#[kernel(workgroup_size = [8, 8])]
fn masked<B: Backend>(
    lane: Lane<B>,
    input: View<f32, 2>,
    out: ViewMut<B, i16, 2>,
    totals: SliceMut<B, i32>,
) {
    let mut tile = RegisterTile::<B, f32, 64, 32>::load(lane, input, [1, 0]);
    tile.update(|at, x| if at.column <= at.row { x } else { -9.0 });
    let maxima = tile.row_maxima();
    let lowered = tile.map(|at, x| (x - maxima[at]) as i32);
    lowered.row_sums().for_each(|at, sum| totals.update(at.row, |old| old + sum));
    lowered
        .store_with(out, [0, 1], |[row, column], x| (x + 100 * row as i32 + column as i32) as i16);
}

async fn rows_and_positions<L: Launcher>(launcher: &L) -> Outcome {
    // The output has aligned pairs, is transposed, and then ends within the tile.
    for (shape, strides) in [([61, 64], [68, 1]), ([64, 70], [1, 65]), ([70, 45], [46, 1])] {
        let (input, context) = (Matrix::random([125, 32], 3), launcher.context());
        let stored = input.store::<f32>(context, Layout::Rows)?;
        let (mut out, mut totals) = (context.upload(&[-1; 5000])?, context.zeros(64)?);
        let view = BufferViewMut::with_strides(&mut out, shape, strides)?;
        masked::launch(launcher, Grid::workgroups(1), stored.view()?, view, &mut totals)?;

        let masked = |row, column| if column <= row { input.at(64 + row, column) } else { -9 };
        let maximum = |row| (0..32).map(|column| masked(row, column)).fold(i32::MIN, i32::max);
        let lowered = |row, column| masked(row, column) - maximum(row);
        let sums = Matrix::new([64, 1], |row, _| (0..32).map(|column| lowered(row, column)).sum());
        sums.check(&totals.to_vec_async().await?, "the sums of the rows")?;
        let mut expected = vec![-1; 5000];
        for (row, column) in
            (0..shape[0].min(64)).flat_map(|it| (32..shape[1].min(64)).map(move |at| (it, at)))
        {
            let value = lowered(row, column - 32) + (100 * row + column) as i32;
            expected[row * strides[0] + column * strides[1]] = value as i16;
        }
        ensure!(
            out.to_vec_async().await? == expected,
            "the output of {shape:?} with strides {strides:?} is wrong"
        );
    }
    Ok(())
}

fn nibble(word: u32, at: usize) -> i32 {
    (word >> (4 * at) & 15) as i32 - 8
}

/// The sum over two rounds of `own * weights`, each transposed through workgroup memory.
#[kernel(workgroup_size = 128)]
fn dequantized<B: Backend>(
    lane: Lane<B>,
    words: View<u32, 2>,
    out: ViewMut<B, i32, 2>,
    mut packed: WorkgroupTile<B, u32, 32, 8>,
    mut left: WorkgroupTile<B, f16, 64, 32>,
    mut right: WorkgroupTile<B, f16, 32, 64>,
) {
    let mut sums = RegisterTile::<B, f32, 64, 64>::zeros(lane);
    for round in 0..words.shape()[0] / 32 {
        let packed = packed.load(words, [round, 0]);
        let element = |row: usize, column: usize| f16::of((row * 3 + column + round) as i32 % 5);
        let own = match round % 2 {
            0 => left.fill(|[row, column]| element(row, column)),
            _ => left.assign(&RegisterTile::from_fn(lane, |at| element(at.row, at.column))),
        };
        let weights = right.fill_runs(|[row, column]| {
            let word = packed.read([row, column / 8]);
            std::array::from_fn::<_, 8, _>(|at| f16::of(nibble(word, at)))
        });
        sums.add_product(weights.transposed(), own.transposed());
    }
    sums.map(|_, sum| sum as i32).store(out.transposed(), [0, 0]);
}

async fn filled_by_lanes<L: Launcher>(launcher: &L) -> Outcome {
    let (words, context) =
        (Vec::from_iter((0..64 * 8).map(crate::number::noise)), launcher.context());
    let own = Matrix::new([64, 64], |row, k| (row * 3 + k % 32 + k / 32) as i32 % 5);
    let weights = Matrix::new([64, 64], |k, column| nibble(words[k * 8 + column / 8], column % 8));
    let (words, mut out) = (context.upload(&words)?, context.zeros(64 * 64)?);
    dequantized::launch(
        launcher,
        Grid::workgroups(1),
        words.view([64, 8])?,
        out.view_mut([64, 64])?,
    )?;
    own.times(&weights).check(&out.to_vec_async().await?, "the product")
}

#[kernel(workgroup_size = LANES)]
fn zeros<B: Backend, const LANES: usize, const R: usize, const C: usize>(
    lane: Lane<B>,
    out: ViewMut<B, f32, 2>,
) {
    RegisterTile::<B, f32, R, C>::zeros(lane).store(out, [0, 0]);
}

async fn shapes_that_do_not_suit<L: Launcher>(launcher: &L) -> Outcome {
    async fn fault<L: Launcher, const LANES: usize, const R: usize, const C: usize>(
        launcher: &L,
        cause: &str,
    ) -> Outcome {
        let mut out = launcher.context().zeros(1)?;
        let launched =
            zeros::<LANES, R, C>::launch(launcher, Grid::workgroups(1), out.view_mut([1, 1])?);
        let waited = launcher.context().synchronize_async().await;
        let message = launched.and(waited).err().map(|it| it.to_string());
        ensure!(
            message.as_ref().is_some_and(|it| it.contains(cause)),
            "the error is {message:?}, without `{cause}`"
        );
        Ok(())
    }
    fault::<L, 48, 48, 16>(launcher, "a multiple of 32 lanes").await?;
    fault::<L, 128, 32, 16>(launcher, "a multiple of half the workgroup's lanes").await?;
    fault::<L, 32, 64, 256>(launcher, "at most 256 elements for each lane").await
}
