//! The smallest inputs that take each path of each kernel, for the race checker.

use khal::{Device, Result};
use khal_algorithms::{Algorithms, ByValue, Even, Sum};

use crate::counting::Below;
use crate::inputs::random;
use crate::sorts::{TILE, check_pairs};

pub fn scans(device: &Device) -> Result<()> {
    crate::scans::check(device, &random::<u32>(2 * 8192 + 5, 30), 0, Sum)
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
    check_pairs::<u64, [u32; 3]>(device, &random(99, 31))?;
    check_pairs::<u32, u32>(device, &random(4 * TILE + 1, 32))
}

pub fn matrices(device: &Device) -> Result<()> {
    crate::matrices::transposes(device)?;
    crate::matrices::products(device)
}
