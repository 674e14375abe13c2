//! Transposes and products.

use std::fmt::Debug;

use bytemuck::Pod;
use khal::{Device, Result};
use khal_algorithms::Algorithms;

use crate::inputs::{assert_same, random};

async fn transposes_of<T: Pod + PartialEq + Debug>(device: &Device) -> Result<()> {
    for [rows, columns] in [[0, 5], [5, 0], [1, 1], [1, 99], [64, 64], [67, 131]] {
        let (data, mut output) = (random::<T>(rows * columns, 20), device.zeros(rows * columns)?);
        Algorithms::new(device).transpose(&device.upload(&data)?, &mut output, [rows, columns])?;
        let expected: Vec<_> =
            (0..data.len()).map(|at| data[at % rows * columns + at / rows]).collect();
        assert_same(&output.to_vec_async().await?, &expected);
    }
    Ok(())
}

pub async fn transposes(device: &Device) -> Result<()> {
    transposes_of::<u8>(device).await?;
    transposes_of::<u64>(device).await?;
    transposes_of::<[u32; 5]>(device).await
}

/// More rounds than lavapipe allows one launch.
pub async fn long_products(device: &Device) -> Result<()> {
    let shape @ [rows, inner, columns] = [2, 70_001, 3];
    let matrix = |len, seed| -> Vec<f32> {
        random::<i8>(len, seed).into_iter().map(|value| f32::from(value % 8)).collect()
    };
    let (left, right) = (matrix(rows * inner, 23), matrix(inner * columns, 24));
    let buffers = (device.upload(&left)?, device.upload(&right)?);
    let mut product = device.upload(&vec![f32::NAN; rows * columns])?;
    Algorithms::new(device).matmul(&buffers.0, &buffers.1, &mut product, shape)?;
    let element = |at: usize| -> f32 {
        let term = |k| left[at / columns * inner + k] * right[k * columns + at % columns];
        (0..inner).map(term).sum()
    };
    assert_same(
        &product.to_vec_async().await?,
        &(0..rows * columns).map(element).collect::<Vec<_>>(),
    );
    Ok(())
}

/// Small whole numbers make every sum exact, in any order. The infinity must reach one row alone.
pub async fn products(device: &Device) -> Result<()> {
    let whole =
        [[0, 3, 2], [3, 0, 4], [1, 1, 1], [130, 20, 132], [131, 19, 5], [4, 8, 8], [3, 9, 129]];
    let (narrow, in_parts) =
        ([[130, 12, 64], [3, 8, 68]], [[5, 520, 8], [2, 520, 68], [3, 515, 7]]);
    let shapes = [&whole[..], &narrow, &in_parts].concat();
    for (case, shape @ [rows, inner, columns]) in shapes.into_iter().enumerate() {
        let matrix = |len, seed| -> Vec<f32> {
            random::<i8>(len, seed).into_iter().map(|value| f32::from(value | 1)).collect()
        };
        let start = usize::from(case == 5);
        let (mut left, right) = (matrix(rows * inner, 21), matrix(start + inner * columns, 22));
        left.iter_mut().skip(inner).take(1).for_each(|element| *element = f32::INFINITY);
        let buffers = (device.upload(&left)?, device.upload(&right)?);
        let mut product = device.upload(&vec![f32::NAN; rows * columns])?;
        Algorithms::new(device).matmul(
            &buffers.0,
            buffers.1.slice(start..)?,
            &mut product,
            shape,
        )?;
        let element = |at: usize| -> f32 {
            let term =
                |k| left[at / columns * inner + k] * right[start + k * columns + at % columns];
            (0..inner).map(term).sum()
        };
        assert_same(
            &product.to_vec_async().await?,
            &(0..rows * columns).map(element).collect::<Vec<_>>(),
        );
    }
    Ok(())
}
