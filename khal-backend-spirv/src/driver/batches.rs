//! Commands, gathered into batches that take turns in a ring.
//!
//! A submission costs as much as many commands, so a batch is submitted only when it is full or
//! something waits for it. Each has its own share of the staging memory, of the memory for large
//! arguments and of the clock's queries, so nothing grows however much work is queued.

use std::ops::Range;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};
use gpu_allocator::MemoryLocation;
use khal_runtime::{MAX_ARGUMENT_BYTES, Result};

use super::buffer::{Buffer, Place};
use super::device::Device;
use super::error::{Check, describe, failed};
use super::timestamp::Reading;

const BATCHES: usize = 8;
const COMMANDS: usize = 64;
/// The most that one command carries to or from the host.
pub const STAGING_BYTES: usize = 2 << 20;
const ARGUMENT_BYTES: usize = MAX_ARGUMENT_BYTES.next_multiple_of(256);

const WORK: Stage = Stage::from_raw(Stage::COMPUTE_SHADER.as_raw() | Stage::TRANSFER.as_raw());

/// The number of a batch, from one. Zero stands for no work at all.
pub type Ticket = u64;

#[derive(Default)]
struct Batch {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    queries: vk::QueryPool,
    /// Where the result of each query goes.
    readings: Vec<Reading>,
}

/// What the batch that is being recorded has used.
#[derive(Default)]
struct Recording {
    commands: usize,
    staging: usize,
    pipeline: vk::Pipeline,
}

pub struct Batches {
    device: Arc<Device>,
    ring: [Batch; BATCHES],
    staging: Buffer,
    arguments: Buffer,
    recording: Recording,
    submitted: Ticket,
    finished: Ticket,
    /// After a batch is lost, later ones must not run as though it had.
    broken: Option<vk::Result>,
}

/// Room for one command, which runs after all earlier ones.
pub struct Command {
    pub buffer: vk::CommandBuffer,
    pub ticket: Ticket,
    /// The staging memory that is the command's own, and its place.
    pub staging: (Range<usize>, Place),
}

impl Batches {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let buffer = |bytes, location| Buffer::new(device, (BATCHES * bytes) as u64, location);
        let mut batches = Self {
            device: device.clone(),
            ring: Default::default(),
            staging: buffer(STAGING_BYTES, MemoryLocation::GpuToCpu)?,
            arguments: buffer(COMMANDS * ARGUMENT_BYTES, MemoryLocation::CpuToGpu)?,
            recording: Recording::default(),
            submitted: 0,
            finished: 0,
            broken: None,
        };
        batches
            .ring
            .iter_mut()
            .try_for_each(|batch| batch.create(device))
            .check("open the device")?;
        Ok(batches)
    }

    /// Makes room for a command with `staging` bytes, [`STAGING_BYTES`] at most.
    #[inline]
    pub fn command(&mut self, staging: usize) -> Result<Command> {
        if self.recording.commands == COMMANDS || self.recording.staging + staging > STAGING_BYTES {
            self.submit()?;
        }
        let ticket = self.submitted + 1;
        if self.recording.commands == 0 {
            self.wait(ticket.saturating_sub(BATCHES as u64))?;
            let begun = self.ring[slot(ticket)].begin(&self.device);
            self.guard(begun, "queue work")?;
        }
        let buffer = self.ring[slot(ticket)].commands;
        let access = Access::SHADER_READ
            | Access::SHADER_WRITE
            | Access::TRANSFER_READ
            | Access::TRANSFER_WRITE;
        self.barrier(buffer, WORK, access);
        let start = slot(ticket) * STAGING_BYTES + self.recording.staging;
        self.recording.commands += 1;
        self.recording.staging += staging.next_multiple_of(64);
        let staging = (start..start + staging, self.staging.place(start as u64));
        Ok(Command { buffer, ticket, staging })
    }

    /// Makes the writes of all earlier commands, of earlier batches too, visible to what follows.
    fn barrier(&self, buffer: vk::CommandBuffer, stage: Stage, access: Access) {
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::SHADER_WRITE | Access::TRANSFER_WRITE)
            .dst_access_mask(access);
        let flags = vk::DependencyFlags::empty();
        // SAFETY: callers pass the buffer that is recording.
        unsafe {
            self.device.raw.cmd_pipeline_barrier(buffer, WORK, stage, flags, &[barrier], &[], &[])
        };
    }

    /// Submits the batch, so that the host sees what `command`, its last, wrote once it finishes.
    pub fn submit_for_host(&mut self, command: &Command) -> Result<()> {
        self.barrier(command.buffer, Stage::HOST, Access::HOST_READ);
        self.submit()
    }

    /// The staging memory of `command`.
    ///
    /// # Safety
    /// Its batch is being recorded, or has finished and has not been begun again.
    pub unsafe fn staged(&mut self, command: &Command) -> &mut [u8] {
        // SAFETY: the range is in the batch's share, and the caller's promise.
        unsafe { self.staging.mapped(command.staging.0.clone()) }
    }

    /// The device address of a copy of `arguments` that lasts as long as `command`, the latest.
    pub fn store_arguments(&mut self, command: &Command, arguments: &[u8]) -> u64 {
        assert!(command.ticket > self.submitted && arguments.len() <= ARGUMENT_BYTES);
        let start =
            (slot(command.ticket) * COMMANDS + self.recording.commands - 1) * ARGUMENT_BYTES;
        // SAFETY: the range is in the share of the batch that is being recorded.
        unsafe { self.arguments.mapped(start..start + arguments.len()) }.copy_from_slice(arguments);
        self.arguments.address + start as u64
    }

    /// # Safety
    /// `command` is the latest, and `pipeline` lives until it has run.
    #[inline]
    pub unsafe fn bind(&mut self, command: &Command, pipeline: vk::Pipeline) {
        if std::mem::replace(&mut self.recording.pipeline, pipeline) != pipeline {
            let point = vk::PipelineBindPoint::COMPUTE;
            // SAFETY: the caller's promise.
            unsafe { self.device.raw.cmd_bind_pipeline(command.buffer, point, pipeline) };
        }
    }

    /// Queues a reading of the clock, which has its value once the batch is seen to have finished.
    pub fn read_clock(&mut self) -> Result<Reading> {
        if self.device.gpu.clock_bits == 0 {
            return Err(failed("start a timer", "the device's queue has no clock"));
        }
        let (command, reading) = (self.command(0)?, Reading::default());
        let Batch { queries, readings, .. } = &mut self.ring[slot(command.ticket)];
        let (raw, query) = (&self.device.raw, readings.len() as u32);
        // SAFETY: the buffer is recording, and the batch has a query for each of its commands.
        unsafe {
            raw.cmd_reset_query_pool(command.buffer, *queries, query, 1);
            raw.cmd_write_timestamp(command.buffer, Stage::BOTTOM_OF_PIPE, *queries, query);
        }
        readings.push(reading.clone());
        Ok(reading)
    }

    /// The batch of the last command so far.
    pub fn latest(&self) -> Ticket {
        self.submitted + u64::from(self.recording.commands > 0)
    }

    /// Whether a wait or a poll has seen that the batch finished.
    pub fn has_finished(&self, ticket: Ticket) -> bool {
        ticket <= self.finished
    }

    fn submit(&mut self) -> Result<()> {
        if std::mem::take(&mut self.recording).commands > 0 {
            let submitted = self.ring[slot(self.submitted + 1)].submit(&self.device);
            self.guard(submitted, "submit work")?;
            self.submitted += 1;
        }
        Ok(())
    }

    /// Waits for the batches up to `ticket`, which has been submitted.
    pub fn wait(&mut self, ticket: Ticket) -> Result<()> {
        self.retire(ticket, u64::MAX)
    }

    /// Notes the batches that have finished, without a wait.
    pub fn poll(&mut self) -> Result<()> {
        self.retire(self.submitted, 0)
    }

    /// Waits for every command so far.
    pub fn finish(&mut self) -> Result<()> {
        self.submit()?;
        self.wait(self.submitted)
    }

    fn retire(&mut self, last: Ticket, timeout: u64) -> Result<()> {
        if let Some(code) = self.broken {
            let cause = format!("an earlier failure left it unusable: {}", describe(code));
            return Err(failed("use the device", cause));
        }
        while self.finished < last {
            match self.ring[slot(self.finished + 1)].retire(&self.device, timeout) {
                Err(vk::Result::TIMEOUT) if timeout == 0 => break,
                retired => self.guard(retired, "wait for the device")?,
            }
            self.finished += 1;
        }
        Ok(())
    }

    fn guard(&mut self, result: VkResult<()>, action: &'static str) -> Result<()> {
        if let Err(code) = result {
            (self.broken, self.recording) = (Some(code), Recording::default());
        }
        result.check(action)
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        let raw = &self.device.raw;
        // SAFETY: nothing runs after the wait, even a failed one, and a null handle is ignored.
        unsafe {
            let _ = raw.queue_wait_idle(self.device.queue);
            for batch in &self.ring {
                raw.destroy_command_pool(batch.pool, None);
                raw.destroy_query_pool(batch.queries, None);
                raw.destroy_fence(batch.fence, None);
            }
        }
    }
}

fn slot(ticket: Ticket) -> usize {
    (ticket % BATCHES as u64) as usize
}

/// A batch is begun, submitted and retired, in that order, under the driver's one lock.
impl Batch {
    fn create(&mut self, device: &Device) -> VkResult<()> {
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(device.gpu.queue_family);
        let queries = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(COMMANDS as u32);
        // SAFETY: these need nothing but a live device.
        unsafe {
            self.pool = device.raw.create_command_pool(&pool, None)?;
            let one = vk::CommandBufferAllocateInfo::default()
                .command_pool(self.pool)
                .command_buffer_count(1);
            self.commands = device.raw.allocate_command_buffers(&one)?[0];
            self.fence = device.raw.create_fence(&Default::default(), None)?;
            self.queries = device.raw.create_query_pool(&queries, None)?;
        }
        Ok(())
    }

    fn begin(&mut self, device: &Device) -> VkResult<()> {
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        // SAFETY: the batch is new or retired.
        unsafe {
            device.raw.reset_fences(&[self.fence])?;
            device.raw.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            device.raw.begin_command_buffer(
                self.commands,
                &vk::CommandBufferBeginInfo::default().flags(once),
            )
        }
    }

    fn submit(&mut self, device: &Device) -> VkResult<()> {
        let commands = [self.commands];
        // SAFETY: the batch has been begun, and the lock keeps other threads off the queue.
        unsafe {
            device.raw.end_command_buffer(self.commands)?;
            let submission = vk::SubmitInfo::default().command_buffers(&commands);
            device.raw.queue_submit(device.queue, &[submission], self.fence)
        }
    }

    fn retire(&mut self, device: &Device, timeout: u64) -> VkResult<()> {
        // SAFETY: the batch has been submitted with this fence.
        unsafe { device.raw.wait_for_fences(&[self.fence], true, timeout)? };
        if !self.readings.is_empty() {
            let ticks = &mut [0u64; COMMANDS][..self.readings.len()];
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: the batch wrote each of these queries.
            unsafe { device.raw.get_query_pool_results(self.queries, 0, ticks, flags)? };
            self.readings.drain(..).zip(ticks).for_each(|(reading, ticks)| reading.set(*ticks));
        }
        Ok(())
    }
}
