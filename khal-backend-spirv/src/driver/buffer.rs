//! A Vulkan buffer with its memory.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use ash::prelude::VkResult;
use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};
use khal_runtime::{ALLOCATION_ALIGN, DeviceKind, Error, PinnedMemory, Result};

use super::device::Device;
use super::error::{describe, failed};
use super::{GATE, lock};

const ALLOCATE: &str = "allocate memory";

/// Every device can allocate this much at once.
const PIECE_BYTES: u64 = 1 << 30;

/// Its owner must keep it until no queued command uses it.
pub struct Buffer {
    device: Arc<Device>,
    handle: vk::Buffer,
    /// There is one, unless the buffer is larger than an allocation can be.
    pieces: Vec<Allocation>,
    /// The device address of the first byte that is used.
    pub address: u64,
    /// The bytes before that one: Vulkan aligns a buffer within its memory, but not its address.
    padding: u64,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It counts as in use.
    Plain,
    /// See [`Buffer::block`].
    Block,
    /// It takes none of the device's own memory.
    OnHost,
}

/// A `VkBuffer` and a byte offset in it: what transfer commands take in place of a device address.
#[derive(Clone, Copy)]
pub struct Place {
    pub buffer: vk::Buffer,
    pub offset: u64,
}

impl Buffer {
    pub fn new(device: &Arc<Device>, bytes: u64, location: MemoryLocation) -> Result<Self> {
        Self::make(device, bytes, location, Kind::Plain)
    }

    /// Device memory of its own, which does not count as in use: a heap's block, or a queue's reports.
    pub fn block(device: &Arc<Device>, bytes: u64) -> Result<Self> {
        Self::make(device, bytes, MemoryLocation::GpuOnly, Kind::Block)
    }

    /// Memory of the host, which does not count as in use either.
    pub fn pinned(device: &Arc<Device>, bytes: u64) -> Result<PinnedMemory> {
        // The host cannot map a sparse buffer.
        let limit = device.gpu.largest_allocation - ALLOCATION_ALIGN as u64;
        if bytes > limit {
            let device = format!("the pinned memory of {}", device.gpu.info);
            return Err(Error::OutOfMemory { bytes: bytes.into(), limit, device });
        }
        let is_apart = device.gpu.info.kind == DeviceKind::DiscreteGpu;
        let kind = if is_apart { Kind::OnHost } else { Kind::Block };
        let buffer = Self::make(device, bytes, MemoryLocation::GpuToCpu, kind)?;
        let start = buffer.pieces[0].mapped_ptr().expect("host-visible memory is mapped");
        // SAFETY: the padding lies in the buffer.
        let pointer = unsafe { start.cast::<u8>().add(buffer.padding as usize) };
        if !pointer.addr().get().is_multiple_of(ALLOCATION_ALIGN) {
            return Err(failed("pin memory", "the driver aligns it differently for the host"));
        }
        Ok(PinnedMemory::new(buffer.address, pointer, Box::new(buffer)))
    }

    /// If there is no room, this frees the spare buffers and tries again.
    fn make(
        device: &Arc<Device>,
        bytes: u64,
        location: MemoryLocation,
        kind: Kind,
    ) -> Result<Self> {
        match Self::try_make(device, bytes, location, kind) {
            Err(Error::OutOfMemory { .. }) if device.spares().is_some_and(|it| it.clear()) => {
                Self::try_make(device, bytes, location, kind)
            }
            made => made,
        }
    }

    fn try_make(
        device: &Arc<Device>,
        bytes: u64,
        location: MemoryLocation,
        kind: Kind,
    ) -> Result<Self> {
        let refused = |code| match code {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                device.gpu.info.out_of_memory(bytes)
            }
            code => failed(ALLOCATE, describe(code)),
        };
        // Some drivers give out more than the heap holds, and then page or end the process.
        if kind != Kind::OnHost
            && bytes > device.gpu.memory.saturating_sub(device.reserved.load(Relaxed))
        {
            return Err(device.gpu.info.out_of_memory(bytes));
        }
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER
            | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS
            | vk::BufferUsageFlags::INDIRECT_BUFFER
            | vk::BufferUsageFlags::TRANSFER_SRC
            | vk::BufferUsageFlags::TRANSFER_DST;
        let align = ALLOCATION_ALIGN as u64;
        let mut info = vk::BufferCreateInfo::default().size(bytes + align).usage(usage);
        let families: Vec<_> = device.gpu.families.iter().map(|&(family, _)| family).collect();
        if families.len() > 1 {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&families);
        }
        let is_sparse = info.size > device.gpu.largest_allocation;
        if is_sparse {
            info.flags = vk::BufferCreateFlags::SPARSE_BINDING;
        }
        // SAFETY: the runtime checks the size against the device's limit, which is over the largest
        // allocation only with sparse binding.
        let handle = unsafe { device.raw.create_buffer(&info, None) }.map_err(refused)?;
        let mut buffer = Self {
            device: device.clone(),
            handle,
            pieces: Vec::new(),
            address: 0,
            padding: 0,
            kind,
        };

        // SAFETY: the buffer is this device's.
        let needs = unsafe { device.raw.get_buffer_memory_requirements(handle) };
        let step = if is_sparse { PIECE_BYTES } else { needs.size };
        for start in (0..needs.size).step_by(step as usize) {
            buffer.add_piece(needs.size(step.min(needs.size - start)), location, bytes)?;
        }
        let info = vk::BufferDeviceAddressInfo::default().buffer(handle);
        // SAFETY: the pieces meet the buffer's requirements, and all were made for addressing.
        let start = unsafe {
            if is_sparse { buffer.bind_pieces() } else { buffer.bind_whole() }.map_err(refused)?;
            device.raw.get_buffer_device_address(&info)
        };
        // Where lavapipe could not map the memory, it gives an address of all ones.
        let address = start.checked_next_multiple_of(align);
        buffer.address = address.ok_or_else(|| device.gpu.info.out_of_memory(bytes))?;
        buffer.padding = buffer.address - start;
        lock(&device.places).insert(buffer.address, buffer.place(0));
        Ok(buffer)
    }

    /// Allocates the next piece of a buffer of `bytes`.
    fn add_piece(
        &mut self,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        bytes: u64,
    ) -> Result<()> {
        let description = AllocationCreateDesc {
            name: "",
            requirements,
            location,
            linear: true,
            // Few buffers are mapped, and a block for each would be waste.
            // The allocator's own blocks are for large buffers.
            allocation_scheme: match location {
                MemoryLocation::GpuOnly if self.kind == Kind::Plain => {
                    AllocationScheme::GpuAllocatorManaged
                }
                _ => AllocationScheme::DedicatedBuffer(self.handle),
            },
        };
        let info = &self.device.gpu.info;
        let piece =
            lock(&self.device.allocator).allocate(&description).map_err(|error| match error {
                AllocationError::OutOfMemory => info.out_of_memory(bytes),
                // The allocator gives this code only as text.
                AllocationError::Internal(why) if why.contains("OUT_OF_HOST_MEMORY") => {
                    info.out_of_memory(bytes)
                }
                error => failed(ALLOCATE, error),
            })?;
        self.counters().for_each(|counter| _ = counter.fetch_add(piece.size(), Relaxed));
        self.pieces.push(piece);
        Ok(())
    }

    /// The device's counts of bytes that include this buffer.
    fn counters(&self) -> impl Iterator<Item = &AtomicU64> {
        let reserved = (self.kind != Kind::OnHost).then_some(&self.device.reserved);
        reserved.into_iter().chain((self.kind == Kind::Plain).then_some(&self.device.allocated))
    }

    unsafe fn bind_whole(&self) -> VkResult<()> {
        let whole = &self.pieces[0];
        // SAFETY: the buffer is not sparse, and has no memory yet.
        unsafe { self.device.raw.bind_buffer_memory(self.handle, whole.memory(), whole.offset()) }
    }

    /// Binding a sparse buffer is work for a queue, which this waits for.
    unsafe fn bind_pieces(&self) -> VkResult<()> {
        let bind = |(piece, index): (&Allocation, u64)| vk::SparseMemoryBind {
            resource_offset: index * PIECE_BYTES,
            size: piece.size(),
            // SAFETY: the memory is only bound, and its piece is kept as long as the buffer.
            memory: unsafe { piece.memory() },
            memory_offset: piece.offset(),
            ..Default::default()
        };
        let binds: Vec<_> = self.pieces.iter().zip(0..).map(bind).collect();
        let binds = [vk::SparseBufferMemoryBindInfo::default().buffer(self.handle).binds(&binds)];
        let (raw, info) = (&self.device.raw, vk::BindSparseInfo::default().buffer_binds(&binds));
        // SAFETY: the buffer is sparse, so the queue can bind; and the fence outlives its use.
        unsafe {
            let fence = raw.create_fence(&Default::default(), None)?;
            let queued =
                raw.queue_bind_sparse(*lock(&self.device.queues[0].handle), &[info], fence);
            let bound = queued.and_then(|()| raw.wait_for_fences(&[fence], true, u64::MAX));
            raw.destroy_fence(fence, None);
            bound
        }
    }

    /// The memory that it takes.
    pub fn footprint(&self) -> u64 {
        self.pieces.iter().map(Allocation::size).sum()
    }

    pub fn place(&self, offset: u64) -> Place {
        Place { buffer: self.handle, offset: self.padding + offset }
    }

    /// A word of a buffer that the host can see, which the device may be writing.
    ///
    /// # Safety
    /// It lies in the buffer.
    pub unsafe fn word(&self, index: usize) -> &AtomicU32 {
        let start = self.pieces[0].mapped_ptr().expect("host-visible memory is mapped");
        // SAFETY: the caller's promise. The memory is coherent, and stays mapped until it is freed.
        unsafe { start.byte_add(self.padding as usize).cast::<AtomicU32>().add(index).as_ref() }
    }

    /// A range of a buffer that the host can see.
    ///
    /// # Safety
    /// It lies in the buffer, and no command that has been submitted and not finished uses it.
    pub unsafe fn mapped(&mut self, range: Range<usize>) -> &mut [u8] {
        let start = self.pieces[0].mapped_ptr().expect("host-visible memory is mapped").cast();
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
        let Ok(_call) = GATE.enter() else { return };
        lock(&self.device.places).remove(&self.address);
        self.counters().for_each(|counter| _ = counter.fetch_sub(self.footprint(), Relaxed));
        // SAFETY: the owner kept the buffer until no command used it.
        unsafe { self.device.raw.destroy_buffer(self.handle, None) };
        for piece in self.pieces.drain(..) {
            // It fails only for an allocation that is not this allocator's.
            let _ = lock(&self.device.allocator).free(piece);
        }
    }
}
