//! An open device: its handle, its queues, and its memory.

use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use ash::vk;
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use khal_runtime::Result;

use super::buffer::Place;
use super::devices::Gpu;
use super::error::{Check, failed};
use super::handle::Handle;
use super::spares::Spares;
use super::{GATE, lock};

/// The first and the largest size of the allocator's blocks. They double, so a small program takes
/// little.
const BLOCK_BYTES: [u64; 2] = [64 << 20, 256 << 20];

/// Each `VkQueue` slows device creation, so khal's queues share at most this many, round-robin.
const NATIVE_QUEUES: u32 = 4;

/// What every other object of the driver is made from, and keeps alive.
pub struct Device {
    pub gpu: Gpu,
    pub queues: Vec<NativeQueue>,
    next_queue: AtomicUsize,
    /// The start of each buffer that is alive, by its device address.
    pub places: Mutex<BTreeMap<u64, Place>>,
    /// The bytes that buffers have from the allocator.
    pub reserved: AtomicU64,
    /// Those of them that are in use, or spare.
    pub allocated: AtomicU64,
    /// The queues own these, since each buffer keeps the device alive.
    pub spares: Mutex<Weak<Spares>>,
    /// Whether any queue has found that its work did not run.
    pub is_lost: AtomicBool,
    pub allocator: ManuallyDrop<Mutex<Allocator>>,
    pub raw: Handle,
}

pub struct NativeQueue {
    pub family: u32,
    pub handle: Mutex<vk::Queue>,
}

impl Device {
    pub fn open(gpu: Gpu) -> Result<Self> {
        let (mut queues, mut room) = (Vec::new(), NATIVE_QUEUES);
        for (at, &(family, count)) in gpu.families.iter().enumerate() {
            let count = if at + 1 < gpu.families.len() { 1 } else { count.min(room) };
            let priorities = &[0.5; NATIVE_QUEUES as usize][..count as usize];
            queues.push(
                vk::DeviceQueueCreateInfo::default()
                    .queue_family_index(family)
                    .queue_priorities(priorities),
            );
            room -= count;
        }
        let extensions: Vec<_> = gpu.features.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut features = gpu.features.clone();
        let mut features = features.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the device offers all that is asked for, which depends on the device alone.
        let raw = unsafe { Handle::open(&gpu, &info) }.check("open the device")?;
        let of_family = |&vk::DeviceQueueCreateInfo { queue_family_index, queue_count, .. }| {
            (0..queue_count).map(move |index| (queue_family_index, index))
        };
        // SAFETY: the device was made with these queues.
        unsafe { Self::new(gpu, raw, queues.iter().flat_map(of_family)) }
    }

    /// # Safety
    /// The device has `queue`, a family and an index in it.
    pub unsafe fn adopt(gpu: Gpu, raw: ash::Device, queue: (u32, u32)) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::new(gpu, Handle::adopt(raw), [queue].into_iter()) }
    }

    unsafe fn new(gpu: Gpu, raw: Handle, queues: impl Iterator<Item = (u32, u32)>) -> Result<Self> {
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
        // SAFETY: callers name queues that the device has.
        let handle = |family, index| Mutex::new(unsafe { raw.get_device_queue(family, index) });
        let queues = queues
            .map(|(family, index)| NativeQueue { family, handle: handle(family, index) })
            .collect();
        let (next_queue, places, reserved, allocated, spares, is_lost) = Default::default();
        let allocator = ManuallyDrop::new(allocator);
        Ok(Self {
            gpu,
            queues,
            next_queue,
            places,
            reserved,
            allocated,
            spares,
            is_lost,
            allocator,
            raw,
        })
    }

    /// The index of the queue whose turn it is to serve a new one of khal's.
    pub fn choose_queue(&self) -> usize {
        self.next_queue.fetch_add(1, Ordering::Relaxed) % self.queues.len()
    }

    pub fn spares(&self) -> Option<Arc<Spares>> {
        lock(&self.spares).upgrade()
    }

    /// The place of `address`, which is in a live buffer.
    pub fn place(&self, address: u64) -> Place {
        let places = lock(&self.places);
        let (start, place) = places.range(..=address).next_back().expect("a live address");
        Place { offset: place.offset + (address - start), ..*place }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        if *self.is_lost.get_mut() {
            self.raw.forbid_reuse();
        }
        // SAFETY: it is not used again, and `raw` is still alive for it to free its blocks with.
        unsafe { ManuallyDrop::drop(&mut self.allocator) };
    }
}
