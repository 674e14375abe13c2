//! Page-locked memory of the host. With unified addressing, the GPU has it at the same address.

use std::ptr::{self, NonNull};
use std::sync::Arc;

use khal_runtime::{PinnedMemory, Result};

use super::GATE;
use super::device::Device;
use super::error::Check;
use super::sys;

struct Owner {
    device: Arc<Device>,
    address: usize,
}

/// It is none if the system cannot lock that much.
pub fn allocate(device: &Arc<Device>, bytes: u64) -> Result<Option<PinnedMemory>> {
    let mut pointer = ptr::null_mut();
    device.enter()?;
    // SAFETY: the context is current.
    match unsafe {
        sys::cuMemHostAlloc(&mut pointer, bytes as usize, sys::CU_MEMHOSTALLOC_DEVICEMAP)
    } {
        sys::CUDA_ERROR_OUT_OF_MEMORY => return Ok(None),
        code => code.check("pin memory")?,
    }
    let address = pointer.expose_provenance();
    let owner = Box::new(Owner { device: device.clone(), address });
    Ok(NonNull::new(pointer.cast())
        .map(|pointer| PinnedMemory::new(address as u64, pointer, owner)))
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
