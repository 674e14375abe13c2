//! Streams from parts of views, one after another, and with a lane that panics.

use half::bf16;
use khal_runtime::{BufferView, Error, Grid, Launcher};
use khal_std::prelude::*;
use khal_std::tile::{RegisterTile, Shape, Stages};
use khal_std::{View, ViewMut};

use super::matrices::{Matrix, Small};
use crate::case::vulkan::STORAGE_16;
use crate::case::{case, ensure};
use crate::number::noise;
use crate::{Case, Outcome};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    vec![
        case!("tiles::streams_of_parts", streams_of_parts),
        case!("tiles::a_panic_in_a_stream", a_panic_in_a_stream).lanes(256).needs(&[STORAGE_16]),
    ]
}

/// The tile of a step. They come in no order, and some are far beyond the edges.
fn index(step: usize) -> [usize; 2] {
    if step == 4 { [usize::MAX / 3, 1 << 28] } else { [step * 2 % 3, step % 2] }
}

/// Each lane sums an element of each tile, weighted by its step, from three streams in turn: of one matrix
/// of the batch, of the rows that the host chose, and of those that the workgroup chose.
#[kernel(workgroup_size = 64)]
fn sample<B: Backend>(
    lane: Lane<B>,
    batch: View<u32, 3>,
    first: u32,
    out: SliceMut<B, u32>,
    mut stages: Stages<B, Shape<u32, 8, 8>, 3>,
) {
    let (group, own, mut sum) = (lane.workgroup_index(), lane.local_index(), 0u32);
    let matrix = batch.at(0, group);
    let mut add = |view: View<u32, 2>, steps| {
        stages.stream(steps, view.tiles(index), |step, tile| {
            let element = tile.transposed().read([own % 8, own / 8]);
            sum = sum.wrapping_mul(3).wrapping_add(element.wrapping_mul(step as u32));
        });
    };
    add(matrix, 1..9);
    add(matrix.slice(0, first as usize..), 2..4);
    add(matrix.slice(0, group..10 + group), 1..7);
    out.write(lane.global_index(), sum);
}

async fn streams_of_parts<L: Launcher>(launcher: &L) -> Outcome {
    let (data, context) = (Vec::from_iter((0..1000).map(noise)), launcher.context());
    let (buffer, mut out) = (context.upload(&data)?, context.zeros(3 * 64)?);
    // With the second, only some matrices of the batch are aligned.
    for strides in [[256, 12, 1], [258, 12, 1], [256, 1, 20]] {
        let batch = BufferView::with_strides(&buffer, [3, 19, 11], strides)?;
        sample::launch(launcher, Grid::workgroups(3), batch, 2, &mut out)?;
        let expected = Matrix::new([3, 64], |group, own| {
            let streams = [(0..19, 1..9), (2..19, 2..4), (group..10 + group, 1..7)];
            let steps = streams
                .into_iter()
                .flat_map(|(rows, steps)| steps.map(move |it| (rows.clone(), it)));
            steps.fold(0u32, |sum, (rows, step)| {
                let [row, column] = index(step).map(|at| at.min(99) * 8);
                let (row, column) = (rows.start + row + own / 8, column + own % 8);
                let is_inside = row < rows.end && column < 11;
                let element = if is_inside {
                    data[group * strides[0] + row * strides[1] + column * strides[2]]
                } else {
                    0
                };
                sum.wrapping_mul(3).wrapping_add(element.wrapping_mul(step as u32))
            }) as i32
        });
        expected.check(&out.cast()?.to_vec_async().await?, &format!("with strides {strides:?}"))?;
    }
    Ok(())
}

#[kernel(workgroup_size = 256)]
fn spoilt<B: Backend>(
    lane: Lane<B>,
    a: View<bf16, 2>,
    bad: [u32; 2],
    c: ViewMut<B, f32, 2>,
    mut stages: Stages<B, (Shape<bf16, 128, 16>, Shape<bf16, 16, 16>), 3>,
) {
    let mut sums = RegisterTile::<B, f32, 128, 16>::zeros(lane);
    stages.stream(
        0..a.shape()[1] / 16,
        (a.tiles(|k| [0, k]), a.tiles(|k| [0, k])),
        |step, (a, b)| {
            assert!(
                step != 1 || !(bad[0]..bad[1]).contains(&(lane.local_index() as u32)),
                "a bad lane"
            );
            sums.add_product(a, b);
        },
    );
    sums.store(c, [0, 0]);
}

/// The others are left to wait for a stage, or in an instruction that they all should be at.
async fn a_panic_in_a_stream<L: Launcher>(launcher: &L) -> Outcome {
    let context = launcher.context();
    let (a, mut c) = (context.upload(&[bf16::of(1); 128 * 96])?, context.zeros(128 * 16)?);
    for bad in [[0, 1], [37, 38], [32, 64], [128, 256], [0, 256]] {
        let launched = spoilt::launch(
            launcher,
            Grid::workgroups(1),
            a.view([128, 96])?,
            bad,
            c.view_mut([128, 16])?,
        );
        let outcome = match launched {
            Err(missing @ Error::MissingFeature { .. }) => return Err(missing.into()),
            launched => launched.and(context.synchronize_async().await),
        };
        let is_reported =
            matches!(&outcome, Err(it @ Error::Fault(_)) if it.to_string().contains("a bad lane"));
        ensure!(is_reported, "with lanes {bad:?} the outcome is {outcome:?}");
    }
    spoilt::launch(
        launcher,
        Grid::workgroups(1),
        a.view([128, 96])?,
        [0, 0],
        c.view_mut([128, 16])?,
    )?;
    ensure!(c.to_vec_async().await? == [96.0; 128 * 16], "the next launch has wrong sums");
    Ok(())
}
