//! A Vulkan buffer with its memory.

use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};
use khal_runtime::{ALLOCATION_ALIGN, Result};

use super::device::Device;
use super::error::{describe, failed};
use super::lock;

const ALLOCATE: &str = "allocate memory";

/// Its owner must keep it until no queued command uses it.
pub struct Buffer {
    device: Arc<Device>,
    handle: vk::Buffer,
    allocation: Allocation,
    /// The device address of the first byte that is used.
    pub address: u64,
    /// The bytes before that one: Vulkan aligns a buffer within its memory, but not its address.
    padding: u64,
}

/// A byte of a buffer, as commands name it.
#[derive(Clone, Copy)]
pub struct Place {
    pub buffer: vk::Buffer,
    pub offset: u64,
}

impl Buffer {
    pub fn new(device: &Arc<Device>, bytes: u64, location: MemoryLocation) -> Result<Self> {
        let out_of_memory = || device.gpu.info.out_of_memory(bytes);
        // Some drivers give out more than the heap holds, and then page or end the process.
        if bytes > device.gpu.memory.saturating_sub(device.allocated.load(Relaxed)) {
            return Err(out_of_memory());
        }
        let refused = |code| match code {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                out_of_memory()
            }
            code => failed(ALLOCATE, describe(code)),
        };
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER
            | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS
            | vk::BufferUsageFlags::INDIRECT_BUFFER
            | vk::BufferUsageFlags::TRANSFER_SRC
            | vk::BufferUsageFlags::TRANSFER_DST;
        let align = ALLOCATION_ALIGN as u64;
        let info = vk::BufferCreateInfo::default().size(bytes + align).usage(usage);
        // SAFETY: the size is within the device's limit, which the runtime checks.
        let handle = unsafe { device.raw.create_buffer(&info, None) }.map_err(refused)?;
        let allocation = Allocation::default();
        let mut buffer =
            Self { device: device.clone(), handle, allocation, address: 0, padding: 0 };

        let description = AllocationCreateDesc {
            name: "",
            // SAFETY: the buffer is this device's.
            requirements: unsafe { device.raw.get_buffer_memory_requirements(handle) },
            location,
            linear: true,
            // Only the driver's own few buffers are mapped, and a block for each would be waste.
            allocation_scheme: match location {
                MemoryLocation::GpuOnly => AllocationScheme::GpuAllocatorManaged,
                _ => AllocationScheme::DedicatedBuffer(handle),
            },
        };
        buffer.allocation =
            lock(&device.allocator).allocate(&description).map_err(|error| match error {
                AllocationError::OutOfMemory => out_of_memory(),
                // The allocator gives this code only as text.
                AllocationError::Internal(why) if why.contains("OUT_OF_HOST_MEMORY") => {
                    out_of_memory()
                }
                error => failed(ALLOCATE, error),
            })?;
        device.allocated.fetch_add(buffer.footprint(), Relaxed);
        // SAFETY: the memory meets the buffer's requirements, and both were made for addressing.
        let start = unsafe {
            let (memory, offset) = (buffer.allocation.memory(), buffer.allocation.offset());
            device.raw.bind_buffer_memory(handle, memory, offset).map_err(refused)?;
            device
                .raw
                .get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle))
        };
        buffer.address = start.next_multiple_of(align);
        buffer.padding = buffer.address - start;
        lock(&device.places).insert(buffer.address, buffer.place(0));
        Ok(buffer)
    }

    /// The memory that it takes.
    pub fn footprint(&self) -> u64 {
        self.allocation.size()
    }

    pub fn place(&self, offset: u64) -> Place {
        Place { buffer: self.handle, offset: self.padding + offset }
    }

    /// A range of a buffer that the host can see.
    ///
    /// # Safety
    /// It lies in the buffer, and no command that has been submitted and not finished uses it.
    pub unsafe fn mapped(&mut self, range: Range<usize>) -> &mut [u8] {
        let start = self.allocation.mapped_ptr().expect("host-visible memory is mapped").cast();
        // SAFETY: the caller's promise. The memory is coherent, and stays mapped until it is freed.
        unsafe {
            let start: *mut u8 = start.as_ptr();
            std::slice::from_raw_parts_mut(
                start.add(self.padding as usize + range.start),
                range.len(),
            )
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        lock(&self.device.places).remove(&self.address);
        self.device.allocated.fetch_sub(self.footprint(), Relaxed);
        // SAFETY: the owner kept the buffer until no command used it.
        unsafe { self.device.raw.destroy_buffer(self.handle, None) };
        // It fails only for an allocation that is not this allocator's.
        let _ = lock(&self.device.allocator).free(mem::take(&mut self.allocation));
    }
}
