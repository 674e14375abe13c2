//! Products of each type, with the factors in each layout.

use half::{bf16, f16};
use khal_runtime::{Grid, Launcher};
use khal_std::prelude::*;
use khal_std::tile::{RegisterTile, Shape, Stages, Tf32, WorkgroupTile};
use khal_std::{View, ViewMut};

use super::matrices::Layout::*;
use super::matrices::{Matrix, Small};
use crate::case::case;
use crate::case::vulkan::{STORAGE_8, STORAGE_16};
use crate::{Case, Outcome};

/// Between them the shapes have each width of swizzle, several slabs, and workgroups that are not
/// made of four subgroups.
pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    vec![
        case!("tiles::product_of_bf16", streamed::<L, bf16, 64, 48, 64, 128>).needs(&[STORAGE_16]),
        case!("tiles::product_of_f16", streamed::<L, f16, 128, 32, 16, 128>).needs(&[STORAGE_16]),
        case!("tiles::product_of_i8", streamed::<L, i8, 64, 32, 64, 128>).needs(&[STORAGE_8]),
        case!("tiles::product_of_tf32", streamed::<L, Tf32, 64, 16, 16, 128>),
        case!("tiles::product_of_f32", streamed::<L, f32, 16, 16, 8, 32>),
        case!("tiles::product_by_96_lanes", streamed::<L, bf16, 48, 16, 32, 96>)
            .needs(&[STORAGE_16]),
        case!("tiles::sums_as_a_factor_of_bf16", chained::<L, bf16, 128>).needs(&[STORAGE_16]),
        case!("tiles::sums_as_a_factor_of_i8", chained::<L, i8, 64>)
            .needs(&[STORAGE_8, STORAGE_16]),
        case!("tiles::sums_as_a_factor_of_tf32", chained::<L, Tf32, 64>),
    ]
}

#[kernel(workgroup_size = LANES)]
fn product<
    B: Backend,
    T: Small,
    const M: usize,
    const N: usize,
    const K: usize,
    const LANES: usize,
>(
    lane: Lane<B>,
    a: View<T, 2>,
    b: View<T, 2>,
    c: ViewMut<B, i32, 2>,
    mut stages: Stages<B, (Shape<T, M, K>, Shape<T, K, N>), 2>,
) {
    let [row, column, _] = lane.workgroup_id();
    let mut sums = RegisterTile::<B, T::Sum, M, N>::zeros(lane);
    let sources = (a.tiles(|k| [row, k]), b.tiles(|k| [k, column]));
    stages.stream(0..a.shape()[1].div_ceil(K), sources, |_, (a, b)| sums.add_product(a, b));
    sums.store_with(c, [row, column], |_, sum| T::whole(sum));
}

async fn streamed<
    L: Launcher,
    T: Small,
    const M: usize,
    const N: usize,
    const K: usize,
    const LANES: usize,
>(
    launcher: &L,
) -> Outcome {
    // The first has whole tiles and refills its stages. The others cross each edge.
    let runs = [
        ([M, N, 3 * K], Rows, Rows),
        ([M + 3, N - 1, K - 3], Rows, Columns),
        ([M - 5, N + 2, 1], Columns, Rows),
        ([M - 1, 7, K + 1], Columns, Columns),
        ([9, N, K + 2], UnalignedRows, Scattered),
        ([M, N - 3, 5], Rows, UnalignedColumns),
        ([3, 3, 0], Rows, Rows),
    ];
    for (seed, ([rows, columns, inner], left, right)) in runs.into_iter().enumerate() {
        let (a, b) =
            (Matrix::random([rows, inner], seed), Matrix::random([inner, columns], seed + 9));
        let context = launcher.context();
        let (stored_a, stored_b) = (a.store::<T>(context, left)?, b.store::<T>(context, right)?);
        let mut c = context.upload(&vec![i32::MIN; rows * columns])?;
        let grid = Grid::workgroups([rows.div_ceil(M), columns.div_ceil(N)]);
        let out = c.view_mut([rows, columns])?;
        product::<T, M, N, K, LANES>::launch(
            launcher,
            grid,
            stored_a.view()?,
            stored_b.view()?,
            out,
        )?;
        a.times(&b).check(
            &c.to_vec_async().await?,
            &format!("{:?} in {left:?} by {:?} in {right:?}", a.shape, b.shape),
        )?;
    }
    Ok(())
}

/// `(a * b % 8) * b`, transposed in the second product.
#[kernel(workgroup_size = 128)]
fn chain<B: Backend, T: Small, const M: usize>(
    lane: Lane<B>,
    a: View<T, 2>,
    b: View<T, 2>,
    c: ViewMut<B, i32, 2>,
    mut memory: WorkgroupTile<B, T, 32, 32>,
) {
    let (a, b) = (RegisterTile::<B, T, M, 32>::load(lane, a, [0, 0]), memory.load(b, [0, 0]));
    let (mut first, mut second) = (RegisterTile::zeros(lane), RegisterTile::zeros(lane));
    first.add_product(&a, b);
    second.add_product(&first.map(|_, sum| T::of(T::whole(sum) % 8)), b.transposed());
    second.store_with(c, [0, 0], |_, sum| T::whole(sum));
}

async fn chained<L: Launcher, T: Small, const M: usize>(launcher: &L) -> Outcome {
    for (shape, left, right) in [([M - 3, 32], Rows, Rows), ([M, 29], Columns, Columns)] {
        let (a, b, context) =
            (Matrix::random(shape, 1), Matrix::random([32, 31], 2), launcher.context());
        let (stored_a, stored_b) = (a.store::<T>(context, left)?, b.store::<T>(context, right)?);
        let mut c = context.zeros(M * 32)?;
        let out = c.view_mut([M, 32])?;
        chain::<T, M>::launch(
            launcher,
            Grid::workgroups(1),
            stored_a.view()?,
            stored_b.view()?,
            out,
        )?;
        let first = a.times(&b);
        let first = Matrix::new([M, 32], |row, column| first.at(row, column) % 8);
        let expected = first.times(&Matrix::new([32, 32], |row, column| b.at(column, row)));
        expected.check(&c.to_vec_async().await?, &format!("{left:?} by {right:?}"))?;
    }
    Ok(())
}
