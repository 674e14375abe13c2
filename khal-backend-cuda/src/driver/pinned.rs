//! Page-locked memory of the host. With unified addressing, the GPU has it at the same address.

use std::ptr::{self, NonNull};
use std::sync::Arc;

use khal_runtime::{PinnedMemory, Result};

use super::GATE;
use super::device::Device;
use super::error::Check;
use super::sys;

pub struct Owner {
    device: Arc<Device>,
    pub address: usize,
}

/// It is none if the system cannot lock that much.
pub fn allocate(device: &Arc<Device>, bytes: u64) -> Result<Option<PinnedMemory>> {
    Ok(lock_pages(device, bytes)?.and_then(|owner| {
        let pointer = NonNull::new(ptr::with_exposed_provenance_mut(owner.address))?;
        Some(PinnedMemory::new(owner.address as u64, pointer, Box::new(owner)))
    }))
}

/// The same, for the driver's own use.
pub fn lock_pages(device: &Arc<Device>, bytes: u64) -> Result<Option<Owner>> {
    let mut pointer = ptr::null_mut();
    device.enter()?;
    // SAFETY: the context is current.
    match unsafe {
        sys::cuMemHostAlloc(&mut pointer, bytes as usize, sys::CU_MEMHOSTALLOC_DEVICEMAP)
    } {
        sys::CUDA_ERROR_OUT_OF_MEMORY => return Ok(None),
        code => code.check("pin memory")?,
    }
    Ok(Some(Owner { device: device.clone(), address: pointer.expose_provenance() }))
}

impl Drop for Owner {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        if self.device.enter().is_ok() {
            // SAFETY: the memory is this object's own, and the runtime has waited for its last use.
            unsafe { sys::cuMemFreeHost(ptr::with_exposed_provenance_mut(self.address)) };
        }
    }
}
