//! Allocating device memory, and freeing it without a wait.

use std::sync::{Arc, Mutex};
use std::{mem, ptr};

use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED;
use cudarc::driver::sys::{self, CUmemoryPool, CUresult};
use khal_runtime::{DeviceInfo, DeviceKind, Result};

use super::device::Device;
use super::error::Check;
use super::lock;

/// The pool keeps up to one part in this many of the GPU's memory for later allocations.
const KEPT_SHARE: u64 = 8;

pub struct Memory {
    device: Arc<Device>,
    /// A pool of the driver's own, so that its settings touch no other user of the context.
    pool: Option<CUmemoryPool>,
    /// Without a pool a free waits for the GPU, so it is put off until the next wait.
    deferred: Mutex<Vec<u64>>,
    /// Requests over this size are first compared with the free memory, since a pool that is asked
    /// for too much takes all that there is before it fails.
    large: u64,
}

// SAFETY: a pool belongs to no thread, and may be used from many at once.
unsafe impl Send for Memory {}
// SAFETY: likewise.
unsafe impl Sync for Memory {}

impl Memory {
    pub fn new(device: &Arc<Device>, info: &DeviceInfo) -> Result<Self> {
        let mut kept = info.limits.allocation / KEPT_SHARE;
        // An integrated GPU does not count as free what the system could give it.
        let large = if info.kind == DeviceKind::DiscreteGpu { kept } else { u64::MAX };
        let mut memory =
            Self { device: device.clone(), pool: None, deferred: Mutex::default(), large };
        if device.gpu.has(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? {
            let properties = sys::CUmemPoolProps {
                allocType: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
                location: sys::CUmemLocation {
                    type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                    id: device.gpu.handle,
                },
                // SAFETY: zero is a value of every field, and means its default.
                ..unsafe { mem::zeroed() }
            };
            let mut pool = ptr::null_mut();
            device.enter()?;
            // SAFETY: the context is current.
            unsafe { sys::cuMemPoolCreate(&mut pool, &properties) }.check("make a memory pool")?;
            memory.pool = Some(pool);
            let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            // SAFETY: this attribute is a `u64`.
            unsafe { sys::cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()) }
                .check("make a memory pool")?;
        }
        Ok(memory)
    }

    /// The address of new memory, or none if there is too little even after all frees have run.
    pub fn allocate(&self, bytes: u64) -> Result<Option<u64>> {
        if let Some(address) = self.try_allocate(bytes)? {
            return Ok(Some(address));
        }
        self.device.wait()?;
        self.release_deferred()?;
        if let Some(pool) = self.pool {
            // SAFETY: the pool lives as long as `self`.
            unsafe { sys::cuMemPoolTrimTo(pool, 0) }.check("trim the memory pool")?;
        }
        self.try_allocate(bytes)
    }

    fn try_allocate(&self, bytes: u64) -> Result<Option<u64>> {
        let (stream, mut address) = (self.device.enter()?, 0);
        if bytes > self.large {
            let (mut free, mut total) = (0, 0);
            // SAFETY: the context is current.
            unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) }.check("query the memory")?;
            if bytes > free as u64 {
                return Ok(None);
            }
        }
        // SAFETY: the context is current, and the pool and the stream are in it.
        let code = unsafe {
            match self.pool {
                Some(pool) => {
                    sys::cuMemAllocFromPoolAsync(&mut address, bytes as usize, pool, stream)
                }
                None => sys::cuMemAlloc_v2(&mut address, bytes as usize),
            }
        };
        match code {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Ok(None),
            code => code.check("allocate memory").map(|()| Some(address)),
        }
    }

    /// Frees `address` after the work that is queued.
    ///
    /// # Safety
    /// It came from `allocate`, and no later call uses it.
    pub unsafe fn free(&self, address: u64) {
        if self.pool.is_none() {
            lock(&self.deferred).push(address);
        } else if let Ok(stream) = self.device.enter() {
            // SAFETY: the caller's promise. It fails only in a context that is lost, and the next
            // call reports that.
            unsafe { sys::cuMemFreeAsync(address, stream) };
        }
    }

    /// Runs the frees that were put off, and waits for the stream if there are any.
    pub fn release_deferred(&self) -> Result<()> {
        let addresses = mem::take(&mut *lock(&self.deferred));
        if !addresses.is_empty() {
            self.device.wait()?;
        }
        for address in addresses {
            // SAFETY: all work that was queued before its `free` has finished.
            unsafe { sys::cuMemFree_v2(address) }.check("free memory")?;
        }
        Ok(())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // These fail only in a context that is lost, whose memory goes with it.
        let _ = self.device.wait().and_then(|()| self.release_deferred());
        if let Some(pool) = self.pool {
            // SAFETY: the pool is this object's own.
            unsafe { sys::cuMemPoolDestroy(pool) };
        }
    }
}
