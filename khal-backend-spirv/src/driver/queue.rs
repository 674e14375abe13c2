//! One of khal's queues.

use std::sync::Arc;

use bytemuck::{Zeroable, bytes_of_mut};
use khal_runtime::{Command, Result};

use super::batches::Batches;
use super::cache::Cache;
use super::device::Device;
use super::launches::{Launches, Reports};
use super::memory::Memory;
use super::sequence::{Draft, Sequence};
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
        Ok(Self { batches, memory: Memory::default(), launches, launched_since_read: false })
    }

    /// # Safety
    /// Each command is safe to queue.
    pub unsafe fn record(
        &mut self,
        device: &Arc<Device>,
        commands: &[Command<'_>],
    ) -> Result<Sequence> {
        let mut draft = Draft::new(device, self.batches.family(), commands)?;
        // Launches keep their numbers, and must not take an earlier replay's fault for their own.
        self.launches.clear(&mut draft, Reports::FAULTED_LAUNCH)?;
        // SAFETY: the caller's promise.
        commands.iter().try_for_each(|command| unsafe {
            match *command {
                Command::Launch(ref launch) => self.launches.encode(&mut draft, launch),
                Command::Copy { from, to, bytes } => {
                    transfer::copy(device, &mut draft, from, to, bytes)
                }
                Command::Fill { address, bytes, word } => {
                    transfer::fill(device, &mut draft, address, bytes, word)
                }
            }
        })?;
        draft.finish()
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
        let outcome = self.launches.explain(&reports);
        if outcome.is_err() {
            // The number of the launch goes too, since it comes round again.
            self.launches.clear(&mut self.batches, 0..size_of::<Reports>())?;
        }
        outcome
    }
}
