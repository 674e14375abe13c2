//! `gemm`. The factors are small integers, so every sum is exact.

use half::bf16;
use khal::{BufferView, BufferViewMut, Device, DeviceKind, Result};
use khal_algorithms::{Algorithms, Epilogue};

/// Adds the sum, scaled, and a bias for each column to what is there, and marks the matrix and the row.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Blend(i32);

impl Epilogue<f32, i32> for Blend {
    type Data = i32;

    fn apply(
        self,
        sum: f32,
        [matrix, row, column]: [usize; 3],
        bias: &[i32],
        old: impl FnOnce() -> i32,
    ) -> i32 {
        self.0 * sum as i32 + bias[column] + old() + (1000 * matrix + row) as i32
    }
}

/// How a batch lies in its buffer: its first element, and whether its matrices are transposed.
type Layout = (usize, bool);

fn strides([_, rows, columns]: [usize; 3], is_transposed: bool) -> [usize; 3] {
    if is_transposed { [rows * columns, 1, rows] } else { [rows * columns, columns, 1] }
}

/// The right factor has `shared` matrices. Of a large product, only some rows are compared.
async fn check(
    device: &Device,
    [matrices, shared]: [usize; 2],
    [rows, inner, columns]: [usize; 3],
    layouts: [Layout; 3],
) -> Result<()> {
    let shapes = [[matrices, rows, inner], [shared, inner, columns], [matrices, rows, columns]];
    let (steps, mut random) =
        ([0, 1, 2].map(|at| strides(shapes[at], layouts[at].1)), fastrand::Rng::with_seed(4));
    let host = [0, 1, 2].map(|at| {
        Vec::from_iter(
            (0..layouts[at].0 + shapes[at].iter().product::<usize>()).map(|_| random.i32(-3..4)),
        )
    });
    let place = |at: usize, index: [usize; 3]| {
        layouts[at].0 + (0..3).map(|axis| index[axis] * steps[at][axis]).sum::<usize>()
    };
    let upload = |at: usize| {
        device.upload(&Vec::from_iter(host[at].iter().map(|&it| bf16::from_f32(it as f32))))
    };
    let (factors, mut product) = ([upload(0)?, upload(1)?], device.upload(&host[2])?);
    let bias = device.upload(&Vec::from_iter(0..columns as i32))?;
    let view = |at: usize| {
        BufferView::with_strides(factors[at].slice(layouts[at].0..)?, shapes[at], steps[at])
    };
    let output =
        BufferViewMut::with_strides(product.slice_mut(layouts[2].0..)?, shapes[2], steps[2])?;
    Algorithms::new(device).gemm_with(view(0)?, view(1)?, output, Blend(3), &bias)?;

    let (found, skip) =
        (product.to_vec_async().await?, (matrices * rows * inner * columns / 3_000_000) | 1);
    for (matrix, row) in (0..matrices * rows).rev().step_by(skip).map(|at| (at / rows, at % rows)) {
        for column in 0..columns {
            let term = |k| {
                host[0][place(0, [matrix, row, k])]
                    * host[1][place(1, [matrix % shared, k, column])]
            };
            let at = place(2, [matrix, row, column]);
            let expected = 3 * (0..inner).map(term).sum::<i32>()
                + host[2][at]
                + (1000 * matrix + row + column) as i32;
            assert_eq!(
                found[at],
                expected,
                "{:?} of {shapes:?} in {layouts:?}",
                [matrix, row, column]
            );
        }
    }
    Ok(())
}

const PLAIN: Layout = (0, false);

pub async fn small(device: &Device) -> Result<()> {
    check(device, [2, 2], [5, 24, 64], [PLAIN; 3]).await?;
    check(device, [2, 1], [3, 0, 2], [PLAIN; 3]).await?;
    check(device, [0, 1], [3, 4, 2], [PLAIN; 3]).await?;
    check(device, [1, 1], [65, 9, 3], [(1, true), (3, true), (1, true)]).await
}

pub async fn large(device: &Device) -> Result<()> {
    // The factors are copied to aligned lines.
    check(device, [2, 1], [257, 11, 259], [(1, false), (0, true), PLAIN]).await?;
    if !matches!(device.info().kind, DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu) {
        return Ok(());
    }
    // On a GPU these have each size of tile, and the last are cut into parts.
    for shape in [
        [4000, 520, 2040],
        [1400, 328, 1400],
        [512, 1024, 2048],
        [1031, 517, 1029],
        [500, 16_400, 2040],
        [40, 30_000, 72],
        [9, 9001, 7],
    ] {
        check(device, [1, 1], shape, [PLAIN; 3]).await?;
        check(device, [2, 1], shape, [(0, true), (0, true), PLAIN]).await?;
    }
    Ok(())
}

pub async fn bytes(device: &Device) -> Result<()> {
    let (a, b, mut c) = (
        device.upload(&[-128i8; 3 * 160])?,
        device.upload(&[-128i8, 127].repeat(160))?,
        device.zeros::<i32>(6)?,
    );
    Algorithms::new(device).gemm(a.view([3, 160])?, b.view([160, 2])?, c.view_mut([3, 2])?)?;
    assert_eq!(c.to_vec_async().await?, [160 * 128 * 128, -160 * 128 * 127].repeat(3));
    Ok(())
}

pub async fn shapes_that_do_not_fit(device: &Device) -> Result<()> {
    let (data, mut output) = (device.zeros::<i8>(12)?, device.upload(&[7; 12])?);
    for (left, right, product, cause) in [
        ([1, 3, 4], [1, 3, 4], [1, 3, 4], "a column for each row of the right"),
        (
            [1, 3, 4],
            [1, 4, 3],
            [1, 3, 4],
            "the rows of the left factor and the columns of the right",
        ),
        ([2, 2, 3], [2, 3, 2], [3, 2, 2], "one matrix, or as many as the product"),
    ] {
        let outcome = Algorithms::new(device).gemm(
            data.view(left)?,
            data.view(right)?,
            output.view_mut(product)?,
        );
        let message = outcome.unwrap_err().to_string();
        assert!(
            message.contains(cause) && message.contains(&format!("{left:?} times {right:?}")),
            "{message}"
        );
    }
    assert_eq!(output.to_vec_async().await?, [7; 12]);
    Ok(())
}
