//! An open device: its handle, its queues, and its memory.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use ash::vk;
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use khal_runtime::Result;

use super::buffer::Place;
use super::devices::Gpu;
use super::error::{Check, failed};
use super::lock;

/// Blocks of memory start small, so that a small program takes little, and double up to the second.
const BLOCK_BYTES: [u64; 2] = [16 << 20, 256 << 20];

/// Each of Vulkan's queues slows the opening of the device, so khal's take turns at this many.
const NATIVE_QUEUES: u32 = 4;

/// What every other object of the driver is made from, and keeps alive.
pub struct Device {
    pub gpu: Gpu,
    pub queues: Vec<Mutex<vk::Queue>>,
    next_queue: AtomicUsize,
    /// The start of each buffer that is alive, by its device address.
    pub places: Mutex<BTreeMap<u64, Place>>,
    /// The bytes that buffers have from the allocator.
    pub allocated: AtomicU64,
    /// It comes before `raw`, so that it is dropped first.
    pub allocator: Mutex<Allocator>,
    pub raw: Handle,
}

pub struct Handle {
    raw: ash::Device,
    /// Whether it is the program's, which then has work of its own in the queue.
    pub is_adopted: bool,
}

impl Device {
    pub fn open(gpu: Gpu) -> Result<Self> {
        let count = gpu.queue_count.min(NATIVE_QUEUES);
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(gpu.queue_family)
            .queue_priorities(&[0.5; NATIVE_QUEUES as usize][..count as usize])];
        let extensions: Vec<_> = gpu.features.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut features = gpu.features.clone();
        let mut features = features.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the device offers all that is asked for.
        let raw = unsafe { gpu.instance.create_device(gpu.handle, &info, None) };
        let raw = Handle { raw: raw.check("open the device")?, is_adopted: false };
        // SAFETY: the device was made with these queues.
        let queue = |index| unsafe { raw.get_device_queue(gpu.queue_family, index) };
        let queues = (0..count).map(queue).collect();
        Self::new(gpu, raw, queues)
    }

    pub fn adopt(gpu: Gpu, raw: ash::Device, queue: vk::Queue) -> Result<Self> {
        Self::new(gpu, Handle { raw, is_adopted: true }, vec![queue])
    }

    fn new(gpu: Gpu, raw: Handle, queues: Vec<vk::Queue>) -> Result<Self> {
        let [first, largest] = BLOCK_BYTES;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: gpu.instance.clone(),
            device: raw.clone(),
            physical_device: gpu.handle,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(first, first)
                .with_max_device_memblock_size(largest)
                .with_max_host_memblock_size(largest),
        });
        let allocator = Mutex::new(allocator.map_err(|error| failed("open the device", error))?);
        let queues = queues.into_iter().map(Mutex::new).collect();
        let (next_queue, places, allocated) = Default::default();
        Ok(Self { gpu, queues, next_queue, places, allocated, allocator, raw })
    }

    /// The index of the queue whose turn it is to serve a new one of khal's.
    pub fn choose_queue(&self) -> usize {
        self.next_queue.fetch_add(1, Ordering::Relaxed) % self.queues.len()
    }

    /// The place of `address`, which is in a live buffer.
    pub fn place(&self, address: u64) -> Place {
        let places = lock(&self.places);
        let (start, place) = places.range(..=address).next_back().expect("a live address");
        Place { offset: place.offset + (address - start), ..*place }
    }
}

impl std::ops::Deref for Handle {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !self.is_adopted {
            // SAFETY: whatever was made from the device held it alive, and so is gone.
            unsafe { self.raw.destroy_device(None) };
        }
    }
}
