//! An open device: its handle, its one queue, and its allocator.

use std::sync::Mutex;

use ash::vk;
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use khal_runtime::Result;

use super::devices::Gpu;
use super::error::{Check, failed};

/// Blocks of memory start small, so that a small program takes little, and double up to the second.
const BLOCK_BYTES: [u64; 2] = [16 << 20, 256 << 20];

/// What every other object of the driver is made from, and keeps alive.
pub struct Device {
    pub gpu: Gpu,
    pub queue: vk::Queue,
    /// It comes before `raw`, so that it is dropped first.
    pub allocator: Mutex<Allocator>,
    pub raw: Handle,
}

pub struct Handle(ash::Device);

impl Device {
    pub fn open(gpu: Gpu) -> Result<Self> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(gpu.queue_family)
            .queue_priorities(&[0.5])];
        let extensions: Vec<_> = gpu.features.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut features = gpu.features.clone();
        let mut features = features.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the device offers all that is asked for.
        let raw = unsafe { gpu.instance.raw.create_device(gpu.handle, &info, None) };
        let raw = Handle(raw.check("open the device")?);
        // SAFETY: the device was made with this queue.
        let queue = unsafe { raw.get_device_queue(gpu.queue_family, 0) };
        let [first, largest] = BLOCK_BYTES;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: gpu.instance.raw.clone(),
            device: raw.0.clone(),
            physical_device: gpu.handle,
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(first, first)
                .with_max_device_memblock_size(largest)
                .with_max_host_memblock_size(largest),
        });
        let allocator = Mutex::new(allocator.map_err(|error| failed("open the device", error))?);
        Ok(Self { gpu, queue, allocator, raw })
    }
}

impl std::ops::Deref for Handle {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.0
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: whatever was made from the device held it alive, and so is gone.
        unsafe { self.0.destroy_device(None) };
    }
}
