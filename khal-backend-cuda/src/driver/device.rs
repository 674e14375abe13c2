//! An open GPU: its primary context, and one stream in it.

use std::ptr;

use cudarc::driver::sys::{self, CUcontext, CUstream, CUstream_flags};
use khal_runtime::Result;

use super::devices::Gpu;
use super::error::Check;

/// What every other object of the driver is made from, and keeps alive.
pub struct Device {
    pub gpu: Gpu,
    context: CUcontext,
    stream: CUstream,
}

// SAFETY: CUDA's handles belong to no thread, and its calls may be made from many at once.
unsafe impl Send for Device {}
// SAFETY: likewise.
unsafe impl Sync for Device {}

impl Device {
    pub fn open(gpu: Gpu) -> Result<Self> {
        let mut context = ptr::null_mut();
        // SAFETY: the handle is a GPU's.
        unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, gpu.handle) }.check("open the GPU")?;
        let mut device = Self { gpu, context, stream: ptr::null_mut() };
        device.enter()?;
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the context is current.
        unsafe { sys::cuStreamCreate(&mut device.stream, flags) }.check("make a stream")?;
        Ok(device)
    }

    /// Makes the context this thread's current one, as nearly every call needs, and gives the stream.
    #[inline]
    pub fn enter(&self) -> Result<CUstream> {
        // SAFETY: the context lives as long as `self`.
        unsafe { sys::cuCtxSetCurrent(self.context) }.check("select the GPU")?;
        Ok(self.stream)
    }

    /// Waits for the stream to empty.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream lives as long as `self`.
        unsafe { sys::cuStreamSynchronize(self.enter()?) }.check("wait for the GPU")
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: both are this device's own, and whatever used them held it alive.
        unsafe {
            if !self.stream.is_null() && self.enter().is_ok() {
                sys::cuStreamDestroy_v2(self.stream);
            }
            sys::cuDevicePrimaryCtxRelease_v2(self.gpu.handle);
        }
    }
}
