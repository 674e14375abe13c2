//! The driver's commands, on made-up addresses.
//!
//! WebGPU has one queue, so all of khal's queue numbers share this. Each has only its own reports.

use std::sync::Arc;

use khal_runtime::{Binding, Launch, Result};

use super::arguments::Argument;
use super::batch::Batch;
use super::device::Device;
use super::launches::{Buffers, Launches};
use super::memory::{self, Entry, Memory};
use super::outcomes::Errors;
use super::pinned;
use super::poller::Poller;
use super::readback::Readback;
use super::reports::Reports;
use super::timestamp::{Clock, Reading};
use super::transfer::Transfers;

pub struct Queue {
    pub batch: Batch,
    pub memory: Memory,
    pub launches: Launches,
    pub poller: Poller,
    pub reports: Vec<Reports>,
    /// The indices of the reports whose drivers have been dropped.
    closed: Vec<usize>,
    transfers: Transfers,
    clock: Clock,
    /// Whether there has been a command since any reports were collected. Their arrival shows that it ran.
    has_new_work: bool,
}

impl Queue {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let batch = Batch::new(device)?;
        let launches = Launches::new(&batch)?;
        let (memory, poller, reports, closed, transfers, clock, has_new_work) = Default::default();
        Ok(Self {
            batch,
            memory,
            launches,
            poller,
            reports,
            closed,
            transfers,
            clock,
            has_new_work,
        })
    }

    /// The index of reports that go to `errors`.
    pub fn open_number(&mut self, errors: Errors) -> Result<usize> {
        if let Some(number) = self.closed.pop() {
            self.reports[number].errors = errors;
            return Ok(number);
        }
        self.reports.push(Reports::new(&self.batch, errors)?);
        Ok(self.reports.len() - 1)
    }

    /// Empties the reports of `number`, for the next queue that is opened.
    pub fn close_number(&mut self, number: usize) -> Result<()> {
        self.flush(number).map(|()| self.closed.push(number))
    }

    pub fn allocate(&mut self, bytes: u64) -> Result<u64> {
        self.batch.limit_memory_in_flight()?;
        let buffer = memory::create_padded(&self.batch.device, bytes, wgpu::BufferUsages::empty())?;
        self.memory.insert(&self.batch.device, Entry { buffer, is_shared: false })
    }

    pub fn free(&mut self, address: u64) -> Result<()> {
        match self.memory.remove(address) {
            Entry { buffer, is_shared: true } => self.batch.forget(buffer),
            Entry { buffer, is_shared: false } => self.batch.retire(buffer),
        }
        // A drop must not wait for the device.
        if self.batch.is_full() { self.batch.send() } else { Ok(()) }
    }

    /// Runs `work` as one command on the buffers at `addresses`.
    fn transfer(
        &mut self,
        addresses: &[u64],
        work: impl FnOnce(&mut Transfers, &mut Batch) -> Result<()>,
    ) -> Result<()> {
        self.has_new_work = true;
        let is_shared = addresses.iter().any(|&address| self.memory.entry(address).is_shared);
        self.batch.command(is_shared, |batch| work(&mut self.transfers, batch))
    }

    pub fn write(&mut self, address: u64, data: &[u8]) -> Result<()> {
        let to = self.memory.range(address, data.len() as u64);
        self.transfer(&[address], |transfers, batch| transfers.write(batch, &to, data))
    }

    pub fn copy(&mut self, from: u64, to: u64, bytes: u64) -> Result<()> {
        let ranges = [from, to].map(|address| self.memory.range(address, bytes));
        self.transfer(&[from, to], |transfers, batch| transfers.copy(batch, &ranges[0], &ranges[1]))
    }

    pub fn fill(&mut self, address: u64, bytes: u64, word: u32) -> Result<()> {
        let to = self.memory.range(address, bytes);
        self.transfer(&[address], |transfers, batch| transfers.fill(batch, &to, word))
    }

    /// Starts to read the words around a range. The wait that follows on queue `number` then has nothing
    /// to submit.
    pub fn read(&mut self, number: usize, address: u64, bytes: u64) -> Result<Readback> {
        let words = self.memory.range(address, bytes).widened(4, 4);
        self.flush(number)?;
        self.batch.command(self.memory.entry(address).is_shared, |batch| batch.read(&[words], []))
    }

    /// `bindings` are those of the arguments, and then that of any indirect grid.
    pub fn launch(
        &mut self,
        number: usize,
        launch: &Launch<'_>,
        bindings: &[Binding],
    ) -> Result<()> {
        let mut is_isolated = !self.launches.prepare(&self.batch, launch)?;
        let argument = |binding: &Binding| {
            let address = (binding.bytes > 0).then(|| pinned::address(binding));
            is_isolated |= address.is_some_and(|address| self.memory.entry(address).is_shared);
            let range = address.map(|address| self.memory.range(address, binding.bytes));
            Argument { range, writable: binding.writable }
        };
        let mut arguments = Vec::from_iter(bindings.iter().map(argument));
        let grid = launch.indirect.and_then(|_| arguments.pop()?.range);
        let (buffers, reports) = (Buffers { arguments, grid }, &mut self.reports[number]);
        self.has_new_work = true;
        self.batch.command(is_isolated, |batch| {
            self.launches.encode(batch, &mut self.transfers, reports, launch, &buffers)
        })
    }

    pub fn launch_timed(
        &mut self,
        number: usize,
        launch: &Launch<'_>,
        bindings: &[Binding],
    ) -> Result<[Reading; 2]> {
        self.launches.prepare(&self.batch, launch)?;
        let (submissions, start) = (self.batch.submissions, self.read_clock()?);
        self.launch(number, launch, bindings)?;
        let end = self.read_clock()?;
        // If the start has gone to the device, the end must not wait for the host's next call.
        if self.batch.submissions != submissions {
            self.batch.submit()?;
        }
        Ok([start, end])
    }

    pub fn read_clock(&mut self) -> Result<Reading> {
        self.clock.read(&mut self.batch)
    }

    /// Submits everything, with what a wait on queue `number` needs to report on it.
    pub fn flush(&mut self, number: usize) -> Result<()> {
        if self.has_new_work || self.reports[number].may_have_news {
            self.reports[number].collect(&mut self.batch)?;
            self.has_new_work = false;
        }
        self.clock.collect(&mut self.batch)?;
        self.batch.submit()
    }
}
