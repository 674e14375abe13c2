//! Transfers of ranges that are not whole words.

use khal::{Device, Result};

use super::pattern;

/// Writes, copies from another buffer and from the same, and fills `len` bytes at `to`, from `from`.
fn check(device: &Device, from: usize, to: usize, len: usize) -> Result<()> {
    let half = (from.max(to) + len + 5).next_multiple_of(4);
    let (data, mut expected) = (pattern(half, 1), pattern(2 * half, 1 << 30));
    let (source, mut buffer) = (device.upload(&data)?, device.upload(&expected)?);
    let (from, to) = (from..from + len, to..to + len);

    buffer.slice_mut(to.clone())?.write(&data[..len])?;
    expected[to.clone()].copy_from_slice(&data[..len]);
    assert!(buffer.slice(to.clone())?.to_vec()? == data[..len], "a read of {to:?}");
    assert!(buffer.to_vec()? == expected, "a write to {to:?}");

    buffer.slice_mut(to.clone())?.copy_from(source.slice(from.clone())?)?;
    expected[to.clone()].copy_from_slice(&data[from.clone()]);
    assert!(buffer.to_vec()? == expected, "a copy from {from:?} to {to:?}");

    let (mut low, high) = buffer.split_at_mut(half)?;
    low.slice_mut(to.clone())?.copy_from(high.slice(from.clone())?)?;
    expected.copy_within(half + from.start..half + from.end, to.start);
    assert!(buffer.to_vec()? == expected, "a copy within a buffer, from {from:?} to {to:?}");

    buffer.slice_mut(to.clone())?.fill(0x5a)?;
    expected[to.clone()].fill(0x5a);
    assert!(buffer.to_vec()? == expected, "a fill of {to:?}");
    Ok(())
}

pub fn short_ones_touch_only_their_bytes(device: &Device) -> Result<()> {
    for (from, to) in (0..4).flat_map(|from| (254..258).map(move |to| (from, to))) {
        [1, 2, 3, 4, 7, 8, 301].into_iter().try_for_each(|len| check(device, from, to, len))?;
    }
    Ok(())
}

/// The driver moves 8 MiB at a time.
pub fn long_ones_touch_only_their_bytes(device: &Device) -> Result<()> {
    check(device, 2, 259, (8 << 20) + 70)?;
    check(device, 5, 1, (8 << 20) + 2)?;
    check(device, 0, 4, (8 << 20) + 4)
}

/// Short writes go with their batch, which they overfill here, and long ones go ahead of it.
pub fn many_writes_keep_their_order(device: &Device) -> Result<()> {
    let (mut buffer, mut copies) = (device.zeros::<u32>(1 << 15)?, device.zeros::<u32>(40)?);
    for round in 0..40 {
        let len = if round % 10 == 9 { 1 << 15 } else { 1 << 14 };
        buffer.slice_mut(..len)?.write(&vec![round as u32; len])?;
        copies.slice_mut(round..=round)?.copy_from(buffer.slice(77..78)?)?;
    }
    assert_eq!(copies.to_vec()?, Vec::from_iter(0..40));
    Ok(())
}
