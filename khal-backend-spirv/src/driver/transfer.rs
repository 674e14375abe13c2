//! Copies and fills. The host's side goes through staging memory, a bounded chunk at a time.
//!
//! For each function, the range that starts at an address must lie in a buffer that lives until the
//! command has run.

use ash::vk;
use khal_runtime::Result;

use super::batches::{Batches, Command, STAGING_BYTES};
use super::buffer::Place;
use super::device::Device;
use super::encoder::Encoder;

/// # Safety
/// See the module.
pub unsafe fn write(device: &Device, batches: &mut Batches, to: u64, data: &[u8]) -> Result<()> {
    let mut to = device.place(to);
    for chunk in data.chunks(STAGING_BYTES) {
        let command = batches.command(chunk.len())?;
        // SAFETY: the caller's promise, and the batch is being recorded.
        unsafe {
            batches.staged(&command).copy_from_slice(chunk);
            record_copy(device, command.buffer, command.staging.1, to, chunk.len() as u64);
        }
        to.offset += chunk.len() as u64;
    }
    Ok(())
}

/// Waits for every command so far. The device fills one chunk while the host empties another.
///
/// # Safety
/// See the module.
pub unsafe fn read(
    device: &Device,
    batches: &mut Batches,
    from: u64,
    data: &mut [u8],
) -> Result<()> {
    let collect = |batches: &mut Batches, (command, chunk): (Command, &mut [u8])| {
        batches.wait(command.ticket)?;
        // SAFETY: the batch has finished, and only one has been begun since.
        chunk.copy_from_slice(unsafe { batches.staged(&command) });
        Ok(())
    };
    let (mut from, mut in_flight) = (device.place(from), None);
    for chunk in data.chunks_mut(STAGING_BYTES) {
        let command = batches.command(chunk.len())?;
        // SAFETY: the caller's promise.
        unsafe { record_copy(device, command.buffer, from, command.staging.1, chunk.len() as u64) };
        batches.submit_for_host(&command)?;
        from.offset += chunk.len() as u64;
        if let Some(earlier) = in_flight.replace((command, chunk)) {
            collect(batches, earlier)?;
        }
    }
    in_flight.map_or(Ok(()), |last| collect(batches, last))
}

/// # Safety
/// See the module. The ranges do not overlap.
pub unsafe fn copy(
    device: &Device,
    encoder: &mut impl Encoder,
    from: u64,
    to: u64,
    bytes: u64,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { record_copy(device, encoder.next()?, device.place(from), device.place(to), bytes) };
    Ok(())
}

/// # Safety
/// See the module. The range is made of whole words.
pub unsafe fn fill(
    device: &Device,
    encoder: &mut impl Encoder,
    to: u64,
    bytes: u64,
    word: u32,
) -> Result<()> {
    let (commands, to) = (encoder.next()?, device.place(to));
    // SAFETY: the caller's promise.
    unsafe { device.raw.cmd_fill_buffer(commands, to.buffer, to.offset, bytes, word) };
    Ok(())
}

/// # Safety
/// See the module. `commands` is recording.
unsafe fn record_copy(
    device: &Device,
    commands: vk::CommandBuffer,
    from: Place,
    to: Place,
    size: u64,
) {
    let region = vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size };
    // SAFETY: see the module.
    unsafe { device.raw.cmd_copy_buffer(commands, from.buffer, to.buffer, &[region]) };
}
