//! One of khal's queues.

use std::sync::Arc;
use std::time::Instant;

use bytemuck::{Zeroable, bytes_of_mut, cast_slice_mut};
use khal_runtime::{Command, Launch, Result};

use super::batches::{Batches, STAGING_BYTES};
use super::cache::Cache;
use super::device::Device;
use super::encoder::Encoder;
use super::launches::{Dispatch, Launches, Reports};
use super::memory::Memory;
use super::program::Program;
use super::sequence::{Draft, Sequence, Step};
use super::timestamp::Reading;
use super::transfer;

/// What commands share. The driver keeps it under one lock, so that no launch can come between the
/// reading of the reports and their clearing.
pub struct Queue {
    /// It comes first, since dropping it waits for the commands that use the rest.
    pub batches: Batches,
    pub memory: Memory,
    pub launches: Launches,
    pub launched_since_read: bool,
}

impl Queue {
    pub fn new(device: &Arc<Device>, cache: Arc<Cache>) -> Result<Self> {
        let (launches, mut batches) = (Launches::new(device, cache)?, Batches::new(device)?);
        launches.clear(&mut batches, 0..size_of::<Reports>())?;
        Ok(Self { batches, memory: Memory::new(device), launches, launched_since_read: false })
    }

    /// Takes `program`, and sends its tables to the device.
    pub fn add(&mut self, device: &Device, mut program: Program) -> Result<khal_runtime::Program> {
        let tables = program.allocate_tables()?;
        let added = self.launches.add(program);
        if let Some((address, words)) = tables {
            // SAFETY: the buffer has this size, and the queue now keeps it.
            unsafe {
                transfer::write(device, &mut self.batches, address, bytemuck::cast_slice(&words))?
            };
        }
        Ok(added)
    }

    /// Copies to the host. A short copy brings the reports along, so that the `synchronize` after it
    /// needs no round trip of its own.
    ///
    /// # Safety
    /// The range lies in a live buffer.
    pub unsafe fn read(&mut self, device: &Device, address: u64, data: &mut [u8]) -> Result<()> {
        let is_combined = self.launched_since_read && data.len() <= STAGING_BYTES;
        // SAFETY: the queue keeps its reports.
        let begin = || unsafe {
            let address = self.launches.reports.address;
            transfer::begin_read(device, &mut self.batches, address, size_of::<Reports>())
        };
        let reports = is_combined.then(begin).transpose()?;
        // SAFETY: the caller's promise.
        unsafe { transfer::read(device, &mut self.batches, address, data)? };
        if let Some(command) = reports {
            self.batches.finish()?;
            // SAFETY: the batch has finished, and at most one has been begun since.
            let reports: Reports =
                bytemuck::pod_read_unaligned(unsafe { self.batches.staged(&command) });
            self.launched_since_read = reports.has_news();
        }
        Ok(())
    }

    /// # Safety
    /// The arguments are those that the kernel takes.
    #[inline]
    pub unsafe fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        self.launched_since_read = true;
        // SAFETY: the caller's promise.
        unsafe { self.launches.encode(&mut self.batches, &Dispatch::of(launch)?, launch.arguments) }
    }

    /// The same, between two readings of the clock.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_timed(&mut self, launch: &Launch<'_>) -> Result<[Reading; 2]> {
        let (start, sent) = (self.batches.read_clock()?, self.batches.sent);
        // SAFETY: the caller's promise.
        unsafe { self.launch(launch)? };
        let end = self.batches.read_clock()?;
        // The device has the first reading, so the time until it gets the second would count.
        if self.batches.sent != sent {
            self.batches.submit()?;
        }
        Ok([start, end])
    }

    /// # Safety
    /// Each command is safe to queue.
    pub unsafe fn record(
        &mut self,
        device: &Arc<Device>,
        commands: &[Command<'_>],
    ) -> Result<Sequence> {
        let steps: Vec<_> = commands.iter().map(Step::new).collect::<Result<_>>()?;
        let mut draft = Draft::new(device, self.batches.family(), &steps)?;
        // Each replay reuses the same launch numbers, so clear the one that an earlier replay left.
        self.launches.clear(&mut draft, Reports::FAULTED_LAUNCH)?;
        // SAFETY: the caller's promise.
        unsafe { encode(device, &mut self.launches, &mut draft, &steps)? };
        draft.finish(steps)
    }

    /// # Safety
    /// This queue recorded the sequence, and its memory is alive.
    pub unsafe fn replay(&mut self, device: &Device, sequence: &Arc<Sequence>) -> Result<()> {
        self.launched_since_read = true;
        self.batches.poll()?;
        if sequence.fits_one_submission() {
            return self.batches.replay(sequence);
        }
        let began = Instant::now();
        // SAFETY: the caller's promise.
        unsafe { encode(device, &mut self.launches, &mut self.batches, &sequence.steps)? };
        self.batches.end_of(sequence, began);
        self.batches.submit()
    }

    /// Waits for every command, and for the frees behind them.
    pub fn finish(&mut self) -> Result<()> {
        self.batches.finish()?;
        self.memory.release_deferred(&self.batches);
        Ok(())
    }

    /// The same, and takes the faults and refusals out of the reports.
    pub fn synchronize(&mut self, device: &Device) -> Result<()> {
        if !self.launched_since_read {
            return self.finish();
        }
        let (address, mut reports) = (self.launches.reports.address, Reports::zeroed());
        // SAFETY: both sides are `Reports`.
        unsafe { transfer::read(device, &mut self.batches, address, bytes_of_mut(&mut reports))? };
        self.launched_since_read = false;
        self.finish()?;
        if !reports.has_news() {
            return Ok(());
        }
        let mut log = vec![0u32; reports.log_words()];
        if !log.is_empty() {
            let (address, bytes) = (address + Reports::LOG as u64, cast_slice_mut(&mut log));
            // SAFETY: the log has these words.
            unsafe { transfer::read(device, &mut self.batches, address, bytes)? };
        }
        // The faulted launch's number is cleared too, since launch numbers wrap around.
        self.launches.clear(&mut self.batches, 0..size_of::<Reports>())?;
        self.launches.explain(&reports, &log)
    }
}

/// # Safety
/// Each step is safe to queue.
unsafe fn encode(
    device: &Device,
    launches: &mut Launches,
    encoder: &mut impl Encoder,
    steps: &[Step],
) -> Result<()> {
    // SAFETY: the caller's promise.
    steps.iter().try_for_each(|step| unsafe {
        match *step {
            Step::Launch(ref launch, ref arguments) => launches.encode(encoder, launch, arguments),
            Step::Copy { from, to, bytes } => transfer::copy(device, encoder, from, to, bytes),
            Step::Fill { address, bytes, word } => {
                transfer::fill(device, encoder, address, bytes, word)
            }
        }
    })
}
