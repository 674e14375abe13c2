//! Allocating device memory, and freeing it without a wait.

use std::sync::{Arc, Mutex};
use std::{mem, ptr};

use khal_runtime::{DeviceInfo, DeviceKind, Result};

use super::GATE;
use super::device::Device;
use super::error::Check;
use super::lock;
use super::sys::{self, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, CUmemoryPool};

/// The pool keeps up to one part in this many of the GPU's memory for later allocations.
const KEPT_SHARE: u64 = 8;

/// One queue's stream-ordered allocator.
pub struct Memory {
    /// khal's own pool, so that its settings affect no other user of the context.
    pool: Option<Arc<Pool>>,
    /// Without a pool a free waits for the GPU, so it is put off until the next wait.
    deferred: Mutex<Vec<u64>>,
    /// Requests over this size are first compared with the free memory, since a pool that is asked
    /// for too much takes all that there is before it fails.
    large: u64,
    device: Arc<Device>,
}

/// Each queue that shares it keeps its context alive.
struct Pool(CUmemoryPool);

// SAFETY: a pool belongs to no thread, and may be used from many at once.
unsafe impl Send for Pool {}
// SAFETY: likewise.
unsafe impl Sync for Pool {}

impl Memory {
    pub fn new(device: &Arc<Device>, info: &DeviceInfo) -> Result<Self> {
        let kept = info.limits.allocation / KEPT_SHARE;
        // An integrated GPU reports less free memory than the system could give it, so skip that check.
        let large = if info.kind == DeviceKind::DiscreteGpu { kept } else { u64::MAX };
        let has_pools = device.gpu.has(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)?;
        let pool = has_pools.then(|| Pool::new(device, kept).map(Arc::new)).transpose()?;
        Ok(Self { pool, deferred: Mutex::default(), large, device: device.clone() })
    }

    /// The same pool, for another stream.
    pub fn share_with(&self, device: &Arc<Device>) -> Self {
        let (pool, device) = (self.pool.clone(), device.clone());
        Self { pool, deferred: Mutex::default(), large: self.large, device }
    }

    /// The address of new memory, or none if there is too little.
    pub fn allocate(&self, bytes: u64) -> Result<Option<u64>> {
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
            match &self.pool {
                Some(pool) => {
                    sys::cuMemAllocFromPoolAsync(&mut address, bytes as usize, pool.0, stream)
                }
                None => sys::cuMemAlloc_v2(&mut address, bytes as usize),
            }
        };
        match code {
            sys::CUDA_ERROR_OUT_OF_MEMORY => Ok(None),
            code => code.check("allocate memory").map(|()| Some(address)),
        }
    }

    /// Zeros from outside the pool, made with no command on this stream, which may be in a capture.
    pub fn allocate_aside(&self, bytes: u64) -> Result<u64> {
        let (aside, mut address) = (self.device.beside()?, 0);
        // SAFETY: the context is current, and the fill is of the whole allocation.
        unsafe {
            sys::cuMemAlloc_v2(&mut address, bytes as usize).check("allocate memory")?;
            aside.fill(address, bytes, 0)?;
        }
        aside.wait().map(|()| address)
    }

    /// # Safety
    /// It came from `allocate_aside`, and no later call uses it.
    pub unsafe fn free_aside(&self, address: u64) {
        lock(&self.deferred).push(address);
    }

    /// Lets the GPU of `peer` use this memory.
    pub fn open_to(&self, peer: &Device) -> Result<()> {
        const OPEN: &str = "connect two GPUs";
        peer.enter()?;
        // SAFETY: both contexts are alive.
        match unsafe { sys::cuCtxEnablePeerAccess(self.device.context, 0) } {
            sys::CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED => {}
            code => code.check(OPEN)?,
        }
        let Some(pool) = &self.pool else { return Ok(()) };
        let location =
            sys::CUmemLocation { type_: sys::CU_MEM_LOCATION_TYPE_DEVICE, id: peer.gpu.handle };
        let access =
            sys::CUmemAccessDesc { location, flags: sys::CU_MEM_ACCESS_FLAGS_PROT_READWRITE };
        // SAFETY: the pool is alive.
        unsafe { sys::cuMemPoolSetAccess(pool.0, &access, 1) }.check(OPEN)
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

    /// Waits for every free, and returns the pool's unused memory to the system.
    pub fn reclaim(&self) -> Result<()> {
        self.device.wait()?;
        self.release_deferred()?;
        let Some(pool) = &self.pool else { return Ok(()) };
        // SAFETY: the pool is alive.
        unsafe { sys::cuMemPoolTrimTo(pool.0, 0) }.check("trim the memory pool")
    }

    pub fn allocated_bytes(&self) -> Option<u64> {
        let (used, mut bytes) = (sys::CU_MEMPOOL_ATTR_USED_MEM_CURRENT, 0u64);
        let pool = self.pool.as_ref()?;
        self.device.enter().ok()?;
        // SAFETY: this attribute is a `u64`.
        let code = unsafe { sys::cuMemPoolGetAttribute(pool.0, used, (&raw mut bytes).cast()) };
        (code == sys::CUDA_SUCCESS).then_some(bytes)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        // These fail only in a context that is lost, whose memory goes with it.
        let _ = self.device.wait().and_then(|()| self.release_deferred());
    }
}

impl Pool {
    fn new(device: &Device, mut kept: u64) -> Result<Self> {
        const MAKE: &str = "make a memory pool";
        let properties = sys::CUmemPoolProps {
            allocType: sys::CU_MEM_ALLOCATION_TYPE_PINNED,
            location: sys::CUmemLocation {
                type_: sys::CU_MEM_LOCATION_TYPE_DEVICE,
                id: device.gpu.handle,
            },
            // SAFETY: zero is a value of every field, and means its default.
            ..unsafe { mem::zeroed() }
        };
        let mut handle = ptr::null_mut();
        device.enter()?;
        // SAFETY: the context is current.
        unsafe { sys::cuMemPoolCreate(&mut handle, &properties) }.check(MAKE)?;
        let (pool, threshold) = (Self(handle), sys::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
        // SAFETY: this attribute is a `u64`.
        unsafe { sys::cuMemPoolSetAttribute(handle, threshold, (&raw mut kept).cast()) }
            .check(MAKE)?;
        Ok(pool)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        // SAFETY: the pool is this object's own.
        unsafe { sys::cuMemPoolDestroy(self.0) };
    }
}
