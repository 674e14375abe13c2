//! A buffer of more than 2^32 bytes and elements.

use khal::{Device, DeviceKind, Error, Grid, Result};
use khal_std::prelude::*;

use crate::buffers::still_works;
use crate::refused;

const EDGE: usize = 1 << 32;
const LEN: usize = EDGE + 4096;

/// Lane `n` adds one to element `first + n * stride`.
#[kernel(workgroup_size = 256)]
fn bump<B: Backend>(lane: Lane<B>, bytes: SliceMut<B, u8>, first: usize, stride: usize) {
    bytes.update(first + lane.global_index() * stride, |byte| byte + 1);
}

#[kernel(workgroup_size = 1)]
fn peek<B: Backend>(_: Lane<B>, bytes: &[u8], words: &[u32], seen: SliceMut<B, u64>) {
    seen.write(0, bytes.len() as u64);
    seen.write(1, bytes[bytes.len() - 1].into());
    seen.write(2, words[words.len() - 1].into());
}

pub fn works_or_is_refused_by_name(device: &Device) -> Result<()> {
    let limit = device.info().limits.allocation;
    if limit < LEN as u64 {
        let error =
            refused(device.zeros::<u8>(LEN), &[&LEN.to_string(), &format!("at most {limit}")]);
        assert!(matches!(error, Error::OutOfMemory { .. }));
        println!("{device:?} refuses it: {error}");
        return still_works(device);
    }
    let mut buffer = device.zeros::<u8>(LEN)?;
    buffer.fill(7)?;
    buffer.slice_mut(EDGE + 8..EDGE + 16)?.fill(20)?;
    buffer.slice_mut(EDGE - 1..EDGE + 1)?.write(&[30, 40])?;
    let (head, mut tail) = buffer.split_at_mut(EDGE + 2)?;
    tail.slice_mut(..2)?.copy_from(head.slice(EDGE - 1..EDGE + 1)?)?;
    bump::launch(device, Grid::workgroups(1), &mut buffer, EDGE - 128, 1)?;
    let stride = (LEN - 1) / 255;
    bump::launch(device, Grid::workgroups(1), &mut buffer, LEN - 1 - 255 * stride, stride)?;
    let edge = [8, 31, 41, 8, 31, 41, 8, 8, 8, 8, 21, 21];
    assert_eq!(buffer.slice(EDGE - 2..EDGE + 10)?.to_vec()?, edge);
    assert_eq!(buffer.slice(..8)?.to_vec()?, [7; 8], "nothing wraps round to the start");

    let mut seen = device.zeros(3)?;
    peek::launch(device, Grid::workgroups(1), &buffer, buffer.cast::<u32>()?, &mut seen)?;
    assert_eq!(seen.to_vec()?, [LEN as u64, 8, 0x0807_0707]);
    bump::launch(device, Grid::workgroups(1), &mut buffer, LEN - 255, 1)?;
    refused(device.synchronize(), &["bump", "lane 255"]);
    drop(buffer);
    if device.info().kind == DeviceKind::DiscreteGpu { whole_at_once(device) } else { Ok(()) }
}

/// One upload, launch, copy and download of it all. That is too much for the host's cores and memory.
fn whole_at_once(device: &Device) -> Result<()> {
    // A period that does not divide 2^32 shows an offset that wraps.
    let repeated = |first: u8| {
        let mut bytes = Vec::from_iter(first..first + 251).repeat(LEN.div_ceil(251));
        bytes.truncate(LEN);
        bytes
    };
    let (mut buffer, mut copy) = (device.upload(&repeated(0))?, device.zeros::<u8>(LEN)?);
    bump::launch(device, Grid::covering(LEN), &mut buffer, 0, 1)?;
    copy.copy_from(&buffer)?;
    assert!(copy.to_vec()? == repeated(1));
    Ok(())
}
