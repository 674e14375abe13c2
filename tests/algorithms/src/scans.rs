//! Reductions and scans.

use std::fmt::Debug;

use bytemuck::{Pod, Zeroable};
use khal::{Device, Launcher, Result};
use khal_algorithms::{Algorithms, Max, Min, Operator, Sum};

use crate::inputs::{assert_same, long, random, ranges};

/// Checks the reduction and both scans of `data[start..]`, and that they write nothing else.
pub async fn check<T, O>(
    device: &impl Launcher,
    data: &[T],
    start: usize,
    operator: O,
) -> Result<()>
where
    T: Pod + PartialEq + Debug,
    O: Operator<T> + Copy,
{
    let mut prefixes = vec![O::identity()];
    for &element in &data[start..] {
        prefixes.push(O::combine(prefixes[prefixes.len() - 1], element));
    }
    let (mut algorithms, len) = (Algorithms::new(device), data.len() - start);
    let (input, mut expected) = (device.context().upload(data)?, random(data.len() + 1, 9));
    let (input, mut output) = (input.slice(start..)?, device.context().upload(&expected)?);
    assert_eq!(algorithms.reduce_async(input, operator).await?, prefixes[len], "of {len}");

    algorithms.scan(input, output.slice_mut(start..data.len())?, operator)?;
    expected[start..data.len()].copy_from_slice(&prefixes[1..]);
    assert_same(&output.to_vec_async().await?, &expected);

    algorithms.exclusive_scan(input, output.slice_mut(..len)?, operator)?;
    algorithms.reduce_into(input, output.slice_mut(len..=len)?, operator)?;
    expected[..=len].copy_from_slice(&prefixes);
    assert_same(&output.to_vec_async().await?, &expected);
    Ok(())
}

pub async fn sums_of_words(device: &impl Launcher) -> Result<()> {
    for (start, len) in ranges(8192) {
        check(device, &random::<u32>(start + len, 1), start, Sum).await?;
    }
    Ok(())
}

/// The map `x -> scale * x + shift`, with wrapping.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Affine {
    scale: u32,
    shift: u32,
}

#[derive(Clone, Copy)]
struct Compose;

impl Operator<Affine> for Compose {
    fn identity() -> Affine {
        Affine { scale: 1, shift: 0 }
    }

    fn combine(first: Affine, then: Affine) -> Affine {
        let shift = first.shift.wrapping_mul(then.scale).wrapping_add(then.shift);
        Affine { scale: first.scale.wrapping_mul(then.scale), shift }
    }
}

/// Odd scales never multiply to zero, so every element shows in all later results.
fn maps(len: usize) -> Vec<Affine> {
    random(len, 2).into_iter().map(|map: Affine| Affine { scale: map.scale | 1, ..map }).collect()
}

pub async fn a_users_operator_keeps_its_order(device: &impl Launcher) -> Result<()> {
    for (start, len) in ranges(4096) {
        check(device, &maps(start + len), start, Compose).await?;
    }
    Ok(())
}

/// Multiplies triangular matrices of bytes: the first two add, and so do all after the third.
impl<const N: usize> Operator<[u8; N]> for Compose {
    fn identity() -> [u8; N] {
        [0; N]
    }

    fn combine(first: [u8; N], then: [u8; N]) -> [u8; N] {
        let mut product: [u8; N] = std::array::from_fn(|at| first[at].wrapping_add(then[at]));
        if let Some(corner) = product.get_mut(2) {
            *corner = corner.wrapping_add(first[0].wrapping_mul(then[1 % N]));
        }
        product
    }
}

pub async fn elements_of_other_sizes(device: &impl Launcher) -> Result<()> {
    check(device, &random::<[u8; 1]>(9001, 3), 0, Compose).await?;
    check(device, &random::<[u8; 3]>(2501, 3), 1, Compose).await?;
    check(device, &random::<[u8; 20]>(601, 3), 0, Compose).await
}

/// On a GPU this is more tiles than run at once, and more than one for each reducing workgroup.
pub async fn long_inputs(device: &Device) -> Result<()> {
    check(device, &maps(long(device, 150_001)), 0, Compose).await
}

pub async fn least_and_greatest_ignore_nan(device: &Device) -> Result<()> {
    let mut data: Vec<f32> = random::<i16>(9000, 4).into_iter().map(f32::from).collect();
    (data[0], data[8500]) = (f32::NAN, f32::NAN);
    let (mut algorithms, input) = (Algorithms::new(device), device.upload(&data)?);
    assert_eq!(
        Some(algorithms.reduce_async(&input, Min).await?),
        data.iter().copied().reduce(f32::min)
    );
    assert_eq!(
        Some(algorithms.reduce_async(&input, Max).await?),
        data.iter().copied().reduce(f32::max)
    );
    Ok(())
}
