//! Sorts of keys and of pairs.

use std::cmp::Ordering;
use std::fmt::Debug;

use bytemuck::{Pod, cast_slice};
use khal::{Device, Launcher, Result};
use khal_algorithms::{Algorithms, Key};

use crate::inputs::{assert_same, long, random};

/// The 32-bit keys in a tile. From five tiles on, they look back at each other.
pub const TILE: usize = 5632;

/// Sorts all but the first and the last of `data`.
async fn check<K: Key>(
    device: &impl Launcher,
    mut data: Vec<K>,
    order: fn(&K, &K) -> Ordering,
) -> Result<()> {
    let (mut algorithms, inner) = (Algorithms::new(device), 1..data.len() - 1);
    let mut keys = device.context().upload(&data)?;
    algorithms.sort(keys.slice_mut(inner.clone())?)?;
    data[inner.clone()].sort_unstable_by(order);
    assert_same::<u32>(&keys.cast()?.to_vec_async().await?, cast_slice(&data));
    assert!(algorithms.scratch_bytes() * 5 <= size_of_val(&data[inner]) * 6);
    Ok(())
}

pub async fn check_pairs<K, V>(device: &impl Launcher, keys: &[K]) -> Result<()>
where
    K: Key + Ord + Debug,
    V: Pod + PartialEq + Debug,
{
    let (mut algorithms, values) = (Algorithms::new(device), random::<V>(keys.len(), 8));
    let mut buffers = (device.context().upload(keys)?, device.context().upload(&values)?);
    algorithms.sort_pairs(&mut buffers.0, &mut buffers.1)?;
    let mut expected: Vec<_> = keys.iter().copied().zip(values).collect();
    expected.sort_by_key(|pair| pair.0);
    let actual: Vec<_> =
        buffers.0.to_vec_async().await?.into_iter().zip(buffers.1.to_vec_async().await?).collect();
    assert_same(&actual, &expected);
    assert!(algorithms.scratch_bytes() * 5 <= keys.len() * (size_of::<K>() + size_of::<V>()) * 6);
    Ok(())
}

pub async fn unsigned_keys(device: &impl Launcher) -> Result<()> {
    for len in [0, 1, 2, TILE + 1] {
        check(device, random::<u32>(len + 2, 10), Ord::cmp).await?;
    }
    Ok(())
}

/// Few keys differ, and some are equal to those that fill up the last tile.
pub async fn pairs_are_stable(device: &impl Launcher) -> Result<()> {
    let keys: Vec<_> =
        random::<u32>(4 * TILE + 1, 11).iter().map(|key| key | 0x7efe_fcfe).collect();
    check_pairs::<u32, u32>(device, &keys).await
}

pub async fn wide_keys_with_wide_values(device: &impl Launcher) -> Result<()> {
    check_pairs::<u64, [u32; 3]>(device, &random(TILE / 2 + 77, 12)).await
}

/// A CPU sorts this many in two blocks, one thread to each.
pub async fn blocks_of_pairs_are_stable(device: &Device) -> Result<()> {
    let keys = random::<i32>(70_001, 17).into_iter().map(|key| key | 0x7efe_f0f0);
    check_pairs::<i32, [u32; 2]>(device, &Vec::from_iter(keys)).await
}

pub async fn signed_and_float_keys(device: &Device) -> Result<()> {
    let mut floats = random::<f32>(1001, 13);
    floats[1..7].copy_from_slice(&[0.0, -0.0, f32::INFINITY, f32::NAN, -f32::NAN, f32::MIN]);
    check(device, floats, f32::total_cmp).await?;
    check(device, random::<i32>(1001, 14), Ord::cmp).await?;
    check(device, random::<u64>(long(device, 2 * TILE + 3), 15), Ord::cmp).await
}

pub async fn scratch_is_small_and_reused(device: &Device) -> Result<()> {
    let mut data = random::<u32>(long(device, 4 * TILE), 16);
    let (mut algorithms, mut keys) = (Algorithms::new(device), device.upload(&data)?);
    algorithms.sort(&mut keys)?;
    let bytes = algorithms.scratch_bytes();
    assert!(bytes * 5 <= size_of_val(&*data) * 6);
    data.sort_unstable();
    assert_same(&keys.to_vec_async().await?, &data);

    let mut equal = device.upload(&[5u32; 999])?;
    algorithms.sort(&mut equal)?;
    assert_same(&equal.to_vec_async().await?, &[5; 999]);
    assert_eq!(algorithms.scratch_bytes(), bytes);
    Ok(())
}
