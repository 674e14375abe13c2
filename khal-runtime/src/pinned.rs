//! Buffers in the host's memory that a device copies to and from by itself.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use bytemuck::Pod;

use crate::allocation::Allocation;
use crate::buffer::{BufferSlice, readable, writable};
use crate::{ALLOCATION_ALIGN, Buffer, BufferSliceMut, Context, Handle, Result, driver, recording};

/// Page-locked memory of the host, from [`Driver::allocate_pinned`](crate::Driver::allocate_pinned).
pub struct PinnedMemory {
    pub(crate) address: u64,
    pub(crate) pointer: HostPointer,
    owner: Handle,
}

#[derive(Clone, Copy)]
pub(crate) struct HostPointer(pub NonNull<u8>);

// SAFETY: it is only an address. Whoever holds it keeps its uses in order.
unsafe impl Send for HostPointer {}
// SAFETY: likewise.
unsafe impl Sync for HostPointer {}

impl PinnedMemory {
    /// Memory that the device has at `address` and the host at `pointer`, until `owner` is dropped.
    pub fn new(address: u64, pointer: NonNull<u8>, owner: Handle) -> Self {
        Self { address, pointer: HostPointer(pointer), owner }
    }

    /// Memory from the host's heap, for a device whose addresses are the host's. It is none if the
    /// system refuses.
    pub fn on_heap(bytes: u64) -> Option<Self> {
        struct Owner(HostPointer, Layout);
        impl Drop for Owner {
            fn drop(&mut self) {
                // SAFETY: it was allocated with this layout.
                unsafe { alloc::dealloc(self.0.0.as_ptr(), self.1) }
            }
        }
        let layout =
            Layout::from_size_align(bytes.max(1).try_into().ok()?, ALLOCATION_ALIGN).ok()?;
        // SAFETY: the size is not zero.
        let pointer = NonNull::new(unsafe { alloc::alloc(layout) })?;
        let address = pointer.as_ptr().expose_provenance() as u64;
        Some(Self::new(address, pointer, Box::new(Owner(HostPointer(pointer), layout))))
    }
}

/// Elements in page-locked memory of the host, from [`Context::pinned`].
///
/// A [`copy_from`](Buffer::copy_from) between it and a [`Buffer`] returns at once, and runs at the speed
/// of the bus, in the queue that made the destination. It cannot be part of a recording.
pub struct PinnedBuffer<T> {
    buffer: Buffer<T>,
    pointer: HostPointer,
}

impl Context {
    /// A buffer in the host's memory, of `len` elements whose bytes are all zero.
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<PinnedBuffer<T>> {
        recording::refuse(self, "make a pinned buffer")?;
        let bytes = Buffer::<T>::bytes_for(self, len)?.max(4);
        let memory = self.driver().allocate_pinned(bytes)?;
        let PinnedMemory { address, pointer, owner } =
            memory.ok_or_else(|| driver::unsupported(self.info(), "pin memory"))?;
        // SAFETY: this is the whole of the new memory.
        unsafe { pointer.0.write_bytes(0, bytes as usize) };
        let allocation = Allocation::pinned(self, address, bytes, owner);
        Ok(PinnedBuffer { buffer: Buffer::over(allocation, len), pointer })
    }
}

impl<T: crate::Data> PinnedBuffer<T> {
    fn whole(&self) -> BufferSlice<'_, T> {
        self.buffer.whole()
    }
}

impl<T: Pod> PinnedBuffer<T> {
    /// The elements. It first waits for each queue that may still write them, and returns its panics.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.context().finish_conflicts(self.whole().access(false))?;
        // SAFETY: no queued command writes them, and another would need `&mut self`.
        Ok(unsafe { std::slice::from_raw_parts(self.pointer.0.as_ptr().cast(), self.len()) })
    }

    /// The elements, to change. It first waits for each queue that may still use them.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.context().finish_conflicts(self.whole().access(true))?;
        // SAFETY: no queued command uses them, and another would need a borrow of `self`.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.pointer.0.as_ptr().cast(), self.len()) })
    }
}

readable!(PinnedBuffer<T>, '_);
writable!(PinnedBuffer<T>);
