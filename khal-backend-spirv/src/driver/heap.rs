//! The memory of one queue's buffers. Small ones share blocks, so that they cost no call to Vulkan.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use khal_runtime::{ALLOCATION_ALIGN, Result};

use super::buffer::Buffer;
use super::device::Device;
use super::ranges::Ranges;
use super::spares::Spares;

/// A buffer of this size or more is one of Vulkan's.
const LARGE_BYTES: u64 = 16 << 20;

/// A new block is as large as all the others together, within these bounds.
const BLOCK_BYTES: [u64; 2] = [4 << 20, 256 << 20];

pub struct Heap {
    device: Arc<Device>,
    /// The blocks with their sizes, by address.
    blocks: HashMap<u64, (Buffer, u64)>,
    block_bytes: u64,
    free: Ranges,
    /// The last block to have become empty. It is kept, so that a buffer that comes and goes does
    /// not take a block with it.
    spare: Option<u64>,
    large: Arc<Spares>,
}

pub enum Allocation {
    Large { buffer: Buffer, size: u64 },
    Small { address: u64, bytes: u64 },
}

impl Allocation {
    pub fn address(&self) -> u64 {
        match *self {
            Self::Large { buffer: Buffer { address, .. }, .. } | Self::Small { address, .. } => {
                address
            }
        }
    }

    pub fn footprint(&self) -> u64 {
        match self {
            Self::Large { buffer, .. } => buffer.footprint(),
            Self::Small { bytes, .. } => *bytes,
        }
    }
}

impl Heap {
    pub fn new(device: &Arc<Device>) -> Self {
        let (blocks, free) = Default::default();
        Self {
            device: device.clone(),
            blocks,
            block_bytes: 0,
            free,
            spare: None,
            large: Spares::of(device),
        }
    }

    pub fn allocate(&mut self, bytes: u64) -> Result<Allocation> {
        let own = |large: &Spares| {
            large.take(bytes).map(|(buffer, size)| Allocation::Large { buffer, size })
        };
        if bytes >= LARGE_BYTES {
            return own(&self.large);
        }
        let bytes = bytes.next_multiple_of(ALLOCATION_ALIGN as u64);
        match self.free.take(bytes).or_else(|| self.take_from_new_block(bytes)) {
            Some(address) => {
                self.device.allocated.fetch_add(bytes, Relaxed);
                Ok(Allocation::Small { address, bytes })
            }
            // A device with no room for a block may have room for the buffer.
            None => own(&self.large),
        }
    }

    fn take_from_new_block(&mut self, bytes: u64) -> Option<u64> {
        let [least, most] = BLOCK_BYTES;
        let size = self.block_bytes.clamp(least, most).max(bytes);
        let block = Buffer::block(&self.device, size).ok()?;
        self.free.add_block(block.address, size);
        self.blocks.insert(block.address, (block, size));
        self.block_bytes += size;
        self.free.take(bytes)
    }

    /// No queued command may use it.
    pub fn free(&mut self, allocation: Allocation) {
        let (address, bytes) = match allocation {
            Allocation::Large { buffer, size } => return self.large.give_back(buffer, size),
            Allocation::Small { address, bytes } => (address, bytes),
        };
        self.device.allocated.fetch_sub(bytes, Relaxed);
        if let Some(empty) = self.free.give_back(address, bytes)
            && self.spare != Some(empty)
        {
            self.free_spare_block();
            self.spare = Some(empty);
        }
    }

    /// Frees all that is kept for later buffers.
    pub fn trim(&mut self) {
        self.large.clear();
        self.free_spare_block();
    }

    /// It does nothing if the block is in use again.
    fn free_spare_block(&mut self) {
        if let Some(spare) = self.spare.take().filter(|&spare| self.free.remove_block(spare)) {
            self.block_bytes -= self.blocks.remove(&spare).map_or(0, |(_, size)| size);
        }
    }
}
