//! Large buffers that were freed, and are kept for later allocations.
//!
//! NVIDIA's driver takes tens of milliseconds to allocate and free a gigabyte, which a kernel fills in less
//! than one.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use gpu_allocator::MemoryLocation;
use khal_runtime::{ALLOCATION_ALIGN, Result};

use super::buffer::Buffer;
use super::device::Device;
use super::lock;

/// They take up to one part in this many of the device's memory.
const KEPT_SHARE: u64 = 8;

/// Sizes are rounded up to this many steps between two powers of two, so that a buffer can serve again
/// for a few more bytes.
const STEPS: u64 = 16;

/// The queues of a device share it, and no queued command uses any of its buffers.
pub struct Spares {
    device: Arc<Device>,
    /// Oldest first, each with its size.
    buffers: Mutex<VecDeque<(Buffer, u64)>>,
}

impl Spares {
    pub fn of(device: &Arc<Device>) -> Arc<Self> {
        let mut known = lock(&device.spares);
        let new = || Arc::new(Self { device: device.clone(), buffers: Mutex::default() });
        let spares = known.upgrade().unwrap_or_else(new);
        *known = Arc::downgrade(&spares);
        spares
    }

    /// A buffer of at least `bytes`, and its size. It is a spare one if any has at most a quarter more.
    pub fn take(&self, bytes: u64) -> Result<(Buffer, u64)> {
        let mut buffers = lock(&self.buffers);
        let sizes = buffers.iter().map(|&(_, size)| size).zip(0..);
        let best = sizes.filter(|(size, _)| (bytes..=bytes + bytes / 4).contains(size)).min();
        if let Some(spare) = best.and_then(|(_, at)| buffers.remove(at)) {
            return Ok(spare);
        }
        // An allocation that finds no room clears them.
        drop(buffers);
        let new = |size| Ok((Buffer::new(&self.device, size, MemoryLocation::GpuOnly)?, size));
        let rounded = bytes.next_multiple_of(((1 << bytes.ilog2()) / STEPS).max(1));
        let most = self.limit().min(self.device.gpu.largest_allocation - ALLOCATION_ALIGN as u64);
        if rounded <= most { new(rounded).or_else(|_| new(bytes)) } else { new(bytes) }
    }

    /// Keeps what [`take`](Self::take) gave, in place of older ones if there is no room for them all.
    pub fn give_back(&self, buffer: Buffer, size: u64) {
        if size <= self.limit() {
            let mut buffers = lock(&self.buffers);
            buffers.push_back((buffer, size));
            while buffers.iter().map(|&(_, size)| size).sum::<u64>() > self.limit() {
                buffers.pop_front();
            }
        }
    }

    /// Frees them, and tells whether there were any.
    pub fn clear(&self) -> bool {
        lock(&self.buffers).drain(..).count() > 0
    }

    /// The memory that they take.
    pub fn footprint(&self) -> u64 {
        lock(&self.buffers).iter().map(|(buffer, _)| buffer.footprint()).sum()
    }

    fn limit(&self) -> u64 {
        self.device.gpu.memory / KEPT_SHARE
    }
}
