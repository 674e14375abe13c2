//! Commands, gathered into batches that take turns in a ring.
//!
//! A submission costs as much as many commands, so a batch is submitted only when it is full or
//! something waits for it. Each has its own share of the staging memory, of the memory for large
//! arguments and of the clock's queries, so nothing grows however much work is queued.

use std::ops::Range;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk::{self, PipelineStageFlags as Stage};
use gpu_allocator::MemoryLocation;
use khal_runtime::{MAX_ARGUMENT_BYTES, Result};

use super::buffer::{Buffer, Place};
use super::device::Device;
use super::encoder::{self, ANY_WRITES, Encoder, HOST_READS, OWN_WORK, OWN_WRITES};
use super::error::{Check, describe, failed};
use super::lock;
use super::sequence::Sequence;
use super::timeline::{Mark, Timeline};
use super::timestamp::Reading;

const BATCHES: usize = 8;
const COMMANDS: usize = 64;
/// The most that one command carries to or from the host.
pub const STAGING_BYTES: usize = 2 << 20;
const ARGUMENT_BYTES: usize = MAX_ARGUMENT_BYTES.next_multiple_of(256);

/// The number of a batch, from one. Zero stands for no work at all.
pub type Ticket = u64;

#[derive(Default)]
struct Batch {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    queries: vk::QueryPool,
    /// Where the result of each query goes.
    readings: Vec<Reading>,
    /// What it waits for, in another queue.
    awaited: Option<Mark>,
    /// What is submitted after its own commands.
    sequence: Option<Arc<Sequence>>,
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
    /// The index of the device's queue that they go to.
    queue: usize,
    timeline: Arc<Timeline>,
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
            queue: device.choose_queue(),
            timeline: Arc::new(Timeline::new(device)?),
            ring: Default::default(),
            staging: buffer(STAGING_BYTES, MemoryLocation::GpuToCpu)?,
            arguments: buffer(COMMANDS * ARGUMENT_BYTES, MemoryLocation::CpuToGpu)?,
            recording: Recording::default(),
            submitted: 0,
            finished: 0,
            broken: None,
        };
        let family = batches.family();
        batches
            .ring
            .iter_mut()
            .try_for_each(|batch| batch.create(device, family))
            .check("open a queue")?;
        Ok(batches)
    }

    pub fn family(&self) -> u32 {
        self.device.queues[self.queue].family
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
        // SAFETY: the batch has been begun.
        unsafe { encoder::barrier(&self.device, buffer, OWN_WRITES, OWN_WORK) };
        let start = slot(ticket) * STAGING_BYTES + self.recording.staging;
        self.recording.commands += 1;
        self.recording.staging += staging.next_multiple_of(64);
        let staging = (start..start + staging, self.staging.place(start as u64));
        Ok(Command { buffer, ticket, staging })
    }

    /// Submits the batch, so that the host sees what `command`, its last, wrote once it finishes.
    pub fn submit_for_host(&mut self, command: &Command) -> Result<()> {
        // SAFETY: the batch of the last command is being recorded.
        unsafe { encoder::barrier(&self.device, command.buffer, OWN_WRITES, HOST_READS) };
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

    /// Submits the batch, with `sequence` after it.
    pub fn replay(&mut self, sequence: Arc<Sequence>) -> Result<()> {
        let ticket = self.command(0)?.ticket;
        self.ring[slot(ticket)].sequence = Some(sequence);
        self.submit()
    }

    /// Submits every command so far, and gives their end.
    pub fn mark(&mut self) -> Result<Mark> {
        // What the lender of a device has put in its queue comes before the mark too.
        if self.device.raw.is_adopted {
            self.command(0)?;
        }
        self.submit()?;
        Ok(Mark { timeline: self.timeline.clone(), ticket: self.submitted })
    }

    /// Begins a batch that waits for `mark`.
    pub fn continue_after(&mut self, mark: Mark) -> Result<()> {
        self.submit()?;
        let ticket = self.command(0)?.ticket;
        self.ring[slot(ticket)].awaited = Some(mark);
        Ok(())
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
            let ticket = self.submitted + 1;
            let submitted =
                self.ring[slot(ticket)].submit(&self.device, self.queue, &self.timeline, ticket);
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
            let ticket = self.finished + 1;
            let waited = self.timeline.wait(ticket, timeout);
            match waited.and_then(|()| self.ring[slot(ticket)].retire(&self.device)) {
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

impl Encoder for Batches {
    #[inline]
    fn next(&mut self) -> Result<vk::CommandBuffer> {
        Ok(self.command(0)?.buffer)
    }

    fn store_arguments(&mut self, arguments: &[u8]) -> u64 {
        assert!(self.recording.commands > 0 && arguments.len() <= ARGUMENT_BYTES);
        let start = (slot(self.latest()) * COMMANDS + self.recording.commands - 1) * ARGUMENT_BYTES;
        // SAFETY: the range is in the share of the batch that is being recorded.
        unsafe { self.arguments.mapped(start..start + arguments.len()) }.copy_from_slice(arguments);
        self.arguments.address + start as u64
    }

    #[inline]
    fn pipeline(&mut self) -> &mut vk::Pipeline {
        &mut self.recording.pipeline
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        // A batch that is never submitted may hold the wait for another queue's use of freed memory.
        for Mark { timeline, ticket } in self.ring.iter().flat_map(|batch| &batch.awaited) {
            let _ = timeline.wait(*ticket, u64::MAX);
        }
        let raw = &self.device.raw;
        // SAFETY: nothing runs after the wait, even a failed one, and a null handle is ignored.
        unsafe {
            let _ = raw.queue_wait_idle(*lock(&self.device.queues[self.queue].handle));
            for batch in &self.ring {
                raw.destroy_command_pool(batch.pool, None);
                raw.destroy_query_pool(batch.queries, None);
            }
        }
    }
}

fn slot(ticket: Ticket) -> usize {
    (ticket % BATCHES as u64) as usize
}

/// A batch is begun, submitted and retired, in that order, under the driver's one lock.
impl Batch {
    fn create(&mut self, device: &Device, family: u32) -> VkResult<()> {
        self.commands = encoder::create(device, family, &mut self.pool)?;
        let queries = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(COMMANDS as u32);
        // SAFETY: it needs nothing but a live device.
        self.queries = unsafe { device.raw.create_query_pool(&queries, None)? };
        Ok(())
    }

    fn begin(&mut self, device: &Device) -> VkResult<()> {
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the batch is new or retired.
        unsafe {
            device.raw.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            device.raw.begin_command_buffer(self.commands, &info)?;
            if device.raw.is_adopted {
                encoder::barrier(device, self.commands, ANY_WRITES, OWN_WORK);
            }
        }
        Ok(())
    }

    /// Submits it to the device's queue of that index, to set `timeline` to `ticket` at its end.
    fn submit(
        &self,
        device: &Device,
        queue: usize,
        timeline: &Timeline,
        ticket: Ticket,
    ) -> VkResult<()> {
        let replayed = self.sequence.as_ref().map(|sequence| sequence.commands);
        let commands = [self.commands, replayed.unwrap_or_default()];
        let awaited = self.awaited.as_ref();
        let (semaphore, value) =
            (awaited.map(|it| it.timeline.handle), awaited.map(|it| it.ticket));
        let (stage, signalled, tickets) =
            (awaited.map(|_| Stage::ALL_COMMANDS), [timeline.handle], [ticket]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(value.as_slice())
            .signal_semaphore_values(&tickets);
        let submission = vk::SubmitInfo::default()
            .wait_semaphores(semaphore.as_slice())
            .wait_dst_stage_mask(stage.as_slice())
            .command_buffers(&commands[..1 + usize::from(replayed.is_some())])
            .signal_semaphores(&signalled)
            .push_next(&mut values);
        // SAFETY: the batch has been begun, and keeps what it refers to until it is retired.
        unsafe {
            encoder::end(device, self.commands)?;
            device.raw.queue_submit(
                *lock(&device.queues[queue].handle),
                &[submission],
                vk::Fence::null(),
            )
        }
    }

    /// Takes the results of a batch that has finished, and lets go of what it needed.
    fn retire(&mut self, device: &Device) -> VkResult<()> {
        (self.awaited, self.sequence) = (None, None);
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
