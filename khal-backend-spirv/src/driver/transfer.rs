//! Copies and fills. The host's side goes through staging memory, a bounded chunk at a time.
//!
//! For each function, the range that starts at an address must lie in a buffer that lives until the
//! command has run.

use ash::vk;
use khal_runtime::Result;

use super::batches::{Batches, Command, STAGING_BYTES};
use super::buffer::Place;
use super::costs::{Class, Work};
use super::device::Device;
use super::encoder::Encoder;

/// The most that one command copies or fills: a tenth of a second over a slow bus.
const PIECE_BYTES: u64 = 256 << 20;

/// The offset, size and cost of each command of a transfer.
fn pieces(class: Class, bytes: u64) -> impl Iterator<Item = (u64, u64, Work)> {
    (0..bytes).step_by(PIECE_BYTES as usize).map(move |offset| {
        let size = PIECE_BYTES.min(bytes - offset);
        let is_slight = size <= STAGING_BYTES as u64;
        (offset, size, if is_slight { Work::Slight } else { Work::Like(class.with_about(size)) })
    })
}

/// # Safety
/// See the module.
pub unsafe fn write(device: &Device, batches: &mut Batches, to: u64, data: &[u8]) -> Result<()> {
    let mut to = device.place(to);
    for chunk in data.chunks(STAGING_BYTES) {
        let command = batches.command(chunk.len(), Work::Slight)?;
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
    let mut in_flight = None;
    for (chunk, from) in data.chunks_mut(STAGING_BYTES).zip((from..).step_by(STAGING_BYTES)) {
        // SAFETY: the caller's promise.
        let command = unsafe { begin_read(device, batches, from, chunk.len())? };
        batches.submit()?;
        if let Some(earlier) = in_flight.replace((command, chunk)) {
            collect(batches, earlier)?;
        }
    }
    in_flight.map_or(Ok(()), |last| collect(batches, last))
}

/// Queues a copy of up to [`STAGING_BYTES`] to the staging memory of the command that it returns.
///
/// # Safety
/// See the module.
pub unsafe fn begin_read(
    device: &Device,
    batches: &mut Batches,
    from: u64,
    bytes: usize,
) -> Result<Command> {
    let command = batches.command(bytes, Work::Slight)?;
    // SAFETY: the caller's promise.
    unsafe {
        record_copy(device, command.buffer, device.place(from), command.staging.1, bytes as u64)
    };
    Ok(command)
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
    for (offset, size, work) in pieces(Class::COPY, bytes) {
        let (from, to) = (device.place(from + offset), device.place(to + offset));
        // SAFETY: the caller's promise.
        unsafe { record_copy(device, encoder.next(work)?, from, to, size) };
    }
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
    for (offset, size, work) in pieces(Class::FILL, bytes) {
        let (commands, to) = (encoder.next(work)?, device.place(to + offset));
        // SAFETY: the caller's promise.
        unsafe { device.raw.cmd_fill_buffer(commands, to.buffer, to.offset, size, word) };
    }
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
