//! The buffers behind made-up addresses.
//!
//! ```text
//! bits 63..60: 0111, which no host address has    59..38: a buffer's number    37..0: an offset
//! ```

use khal_runtime::Result;
use wgpu::BufferUsages;

use super::device::Device;
use super::range::Range;

const OFFSET_BITS: u32 = 38;
const NUMBERS: usize = 1 << 22;
const TAG: u64 = 7 << 60;

/// The size of the largest buffer whose end has an address.
pub const MAX_BYTES: u64 = (1 << OFFSET_BITS) - 1;

/// The usages that every buffer needs.
pub const USAGES: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

pub struct Entry {
    pub buffer: wgpu::Buffer,
    /// Whether the program has the buffer too.
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Memory {
    entries: Vec<Option<Entry>>,
    vacant: Vec<usize>,
}

/// A buffer that can be bound up to its last byte, since bindings end at multiples of 16.
pub fn create_padded(device: &Device, bytes: u64, usages: BufferUsages) -> Result<wgpu::Buffer> {
    device.create_buffer(bytes.max(1).next_multiple_of(16), USAGES | usages)
}

impl Memory {
    /// Gives `entry` an address.
    pub fn insert(&mut self, device: &Device, entry: Entry) -> Result<u64> {
        let number = match self.vacant.pop() {
            Some(number) => number,
            None if self.entries.len() < NUMBERS => {
                self.entries.push(None);
                self.entries.len() - 1
            }
            None => return Err(device.info.out_of_memory(entry.buffer.size())),
        };
        self.entries[number] = Some(entry);
        Ok(TAG | (number as u64) << OFFSET_BITS)
    }

    pub fn remove(&mut self, address: u64) -> Entry {
        self.vacant.push(number(address));
        self.entries[number(address)].take().expect("the runtime frees only live buffers")
    }

    pub fn entry(&self, address: u64) -> &Entry {
        self.entries[number(address)].as_ref().expect("the runtime passes only live buffers")
    }

    pub fn range(&self, address: u64, bytes: u64) -> Range {
        Range { buffer: self.entry(address).buffer.clone(), offset: address & MAX_BYTES, bytes }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().flatten()
    }
}

/// Whether `address` is in one of these buffers, and not in the host's memory.
pub fn is_made_up(address: u64) -> bool {
    address >> 60 == TAG >> 60
}

fn number(address: u64) -> usize {
    (address >> OFFSET_BITS) as usize % NUMBERS
}
