//! A command buffer that is recorded once and submitted many times.

use std::ptr;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;
use khal_runtime::{Command, Result};

use super::buffer::Buffer;
use super::device::Device;
use super::encoder::{self, Encoder, OWN_WORK, OWN_WRITES};
use super::error::Check;
use crate::abi::push;

const RECORD: &str = "record commands";

/// Its owner must keep it until no submission of it is running.
pub struct Sequence {
    device: Arc<Device>,
    pool: vk::CommandPool,
    pub commands: vk::CommandBuffer,
    /// The arguments that are too large for push constants.
    arguments: Option<Buffer>,
}

/// A sequence that is being written.
pub struct Draft {
    sequence: Sequence,
    pipeline: vk::Pipeline,
    /// The end of the arguments that are stored.
    stored: usize,
    /// The source of the last of them, and their copy. The dispatches of one launch share it.
    last: (*const u8, u64),
}

fn room(arguments: &[u8]) -> usize {
    if push::holds_arguments(arguments.len() as u64) {
        0
    } else {
        arguments.len().next_multiple_of(16)
    }
}

impl Draft {
    /// An empty sequence for a queue of `family`, with room for the arguments of `commands`.
    pub fn new(device: &Arc<Device>, family: u32, commands: &[Command<'_>]) -> Result<Self> {
        let bytes = commands.iter().map(|command| match command {
            Command::Launch(launch) => room(launch.arguments) as u64,
            _ => 0,
        });
        let arguments = match bytes.sum() {
            0 => None,
            bytes => Some(Buffer::new(device, bytes, MemoryLocation::CpuToGpu)?),
        };
        let (pool, commands) = Default::default();
        let mut sequence = Sequence { device: device.clone(), pool, commands, arguments };
        sequence.commands = encoder::create(device, family, &mut sequence.pool).check(RECORD)?;
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE);
        // SAFETY: the buffer is new.
        unsafe { device.raw.begin_command_buffer(sequence.commands, &info) }.check(RECORD)?;
        Ok(Self { sequence, pipeline: vk::Pipeline::null(), stored: 0, last: (ptr::null(), 0) })
    }

    pub fn finish(self) -> Result<Sequence> {
        // SAFETY: a draft's buffer is recording.
        unsafe { encoder::end(&self.sequence.device, self.sequence.commands) }.check(RECORD)?;
        Ok(self.sequence)
    }
}

impl Encoder for Draft {
    fn next(&mut self) -> Result<vk::CommandBuffer> {
        let Sequence { ref device, commands, .. } = self.sequence;
        // SAFETY: a draft's buffer is recording.
        unsafe { encoder::barrier(device, commands, OWN_WRITES, OWN_WORK) };
        Ok(commands)
    }

    fn store_arguments(&mut self, arguments: &[u8]) -> u64 {
        if self.last.0 != arguments.as_ptr() {
            let buffer = self.sequence.arguments.as_mut().expect("`new` made room");
            let range = self.stored..self.stored + arguments.len();
            // SAFETY: `new` made room for each launch, and nothing has been submitted.
            unsafe { buffer.mapped(range) }.copy_from_slice(arguments);
            self.last = (arguments.as_ptr(), buffer.address + self.stored as u64);
            self.stored += room(arguments);
        }
        self.last.1
    }

    fn pipeline(&mut self) -> &mut vk::Pipeline {
        &mut self.pipeline
    }
}

impl Drop for Sequence {
    fn drop(&mut self) {
        // SAFETY: the owner kept the sequence while it ran, and a null handle is ignored.
        unsafe { self.device.raw.destroy_command_pool(self.pool, None) };
    }
}
