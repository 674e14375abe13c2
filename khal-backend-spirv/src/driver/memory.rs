//! Allocating device memory, and freeing it without a wait.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use gpu_allocator::MemoryLocation;
use khal_runtime::{Error, Result};

use super::batches::{Batches, Ticket};
use super::buffer::{Buffer, Place, out_of_memory};
use super::device::Device;

/// Buffers that wait to be freed may hold one part in this many of the device's memory before an
/// allocation waits for them.
const DEFERRED_SHARE: u64 = 8;

pub struct Memory {
    device: Arc<Device>,
    live: BTreeMap<u64, Buffer>,
    live_bytes: u64,
    /// Freed buffers, oldest first, each with the last batch that can use it.
    deferred: VecDeque<(Ticket, Buffer)>,
    deferred_bytes: u64,
}

impl Memory {
    pub fn new(device: &Arc<Device>) -> Self {
        let (live, deferred) = Default::default();
        Self { device: device.clone(), live, live_bytes: 0, deferred, deferred_bytes: 0 }
    }

    pub fn allocate(&mut self, batches: &mut Batches, bytes: u64) -> Result<u64> {
        if self.deferred_bytes > self.device.gpu.memory / DEFERRED_SHARE {
            batches.finish()?;
        } else if !self.deferred.is_empty() {
            batches.poll()?;
        }
        self.release_deferred(batches);
        let buffer = match self.try_allocate(bytes) {
            Err(Error::OutOfMemory { .. }) if !self.deferred.is_empty() => {
                batches.finish()?;
                self.release_deferred(batches);
                self.try_allocate(bytes)?
            }
            other => other?,
        };
        let address = buffer.address;
        self.live_bytes += buffer.footprint();
        self.live.insert(address, buffer);
        Ok(address)
    }

    /// Some drivers give out more than the heap holds, and then page or end the process.
    fn try_allocate(&self, bytes: u64) -> Result<Buffer> {
        if bytes > self.device.gpu.memory.saturating_sub(self.live_bytes + self.deferred_bytes) {
            return Err(out_of_memory(&self.device, bytes));
        }
        Buffer::new(&self.device, bytes, MemoryLocation::GpuOnly)
    }

    /// Frees the allocation at `address` after the work that is queued.
    pub fn free(&mut self, batches: &Batches, address: u64) {
        if let Some(buffer) = self.live.remove(&address) {
            self.live_bytes -= buffer.footprint();
            self.deferred_bytes += buffer.footprint();
            self.deferred.push_back((batches.latest(), buffer));
        }
        self.release_deferred(batches);
    }

    /// Runs the frees whose batches are known to have finished.
    pub fn release_deferred(&mut self, batches: &Batches) {
        while let Some((_, buffer)) =
            self.deferred.pop_front_if(|(last, _)| batches.has_finished(*last))
        {
            self.deferred_bytes -= buffer.footprint();
        }
    }

    /// The place of `address`, which is in a live allocation.
    pub fn place(&self, address: u64) -> Place {
        let (start, buffer) = self.live.range(..=address).next_back().expect("a live address");
        buffer.place(address - start)
    }
}
