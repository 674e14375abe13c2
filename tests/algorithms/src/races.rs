//! The smallest inputs that take each path of each kernel, for the race checker.

use khal::{Device, Result};
use khal_algorithms::{Algorithms, ByValue, Even, Sum};
use pollster::block_on;

use crate::counting::Below;
use crate::inputs::random;
use crate::sorts::{TILE, check_pairs};

pub fn scans(device: &Device) -> Result<()> {
    assert_eq!(Algorithms::new(device).reduce(&device.upload(&[3u32, 4])?, Sum)?, 7);
    block_on(crate::scans::check(device, &random::<u32>(2 * 8192 + 5, 30), 0, Sum))
}

pub fn counting(device: &Device) -> Result<()> {
    let (mut algorithms, len) = (Algorithms::new(device), 8192 + 5);
    let (input, mut output) = (device.upload(&vec![1u32; len])?, device.zeros(len)?);
    assert_eq!(algorithms.compact(&input, &mut output, Below(2))?, len);
    algorithms.histogram(input.cast::<u8>()?, output.slice_mut(..2)?, ByValue)?;
    assert_eq!(output.slice(..2)?.to_vec()?, [3 * len as u32, len as u32]);
    algorithms.histogram(input.cast::<f32>()?, &mut output, Even::new(-0.5..9.0, 1)?)?;
    assert_eq!(output.slice(..2)?.to_vec()?, [len as u32, 0]);
    Ok(())
}

pub fn sorts(device: &Device) -> Result<()> {
    block_on(check_pairs::<u64, [u32; 3]>(device, &random(99, 31)))?;
    block_on(check_pairs::<u32, u32>(device, &random(4 * TILE + 1, 32)))
}

pub fn matrices(device: &Device) -> Result<()> {
    block_on(crate::matrices::transposes(device))?;
    block_on(crate::matrices::products(device))
}
