//! An open GPU: a context, and one stream in it.

use std::ptr;
use std::sync::Arc;

use khal_runtime::{Error, Result};

use super::GATE;
use super::devices::{self, Gpu};
use super::error::Check;
use super::sys::{self, CUcontext, CUstream};

/// A context and a stream. Every other object of the driver is made from one, and keeps it alive.
pub struct Device {
    pub gpu: Gpu,
    context: CUcontext,
    stream: CUstream,
    origin: Origin,
}

enum Origin {
    /// khal retained the GPU's primary context, and created the stream.
    Opened,
    /// The user's program owns the context and the stream.
    Adopted,
    /// khal created the stream, in the context of this other device.
    Beside(#[expect(dead_code, reason = "it keeps the context alive")] Arc<Device>),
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
        Self::with_new_stream(gpu, context, Origin::Opened)
    }

    /// # Safety
    /// The stream and its context outlive the result.
    pub unsafe fn adopt(stream: CUstream) -> Result<Self> {
        const ADOPT: &str = "adopt a stream";
        // Null, `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD` name a stream that depends on the thread.
        if stream.addr() <= 2 {
            return Err(Error::Invalid("cannot adopt one of CUDA's default streams".to_owned()));
        }
        devices::count()?;
        let (mut context, mut handle) = (ptr::null_mut(), 0);
        // SAFETY: the caller's promise.
        unsafe {
            sys::cuStreamGetCtx(stream, &mut context).check(ADOPT)?;
            sys::cuCtxSetCurrent(context).check(ADOPT)?;
            sys::cuCtxGetDevice(&mut handle).check(ADOPT)?;
        }
        // A GPU's handle is its number.
        Ok(Self { gpu: Gpu::find(handle as usize)?, context, stream, origin: Origin::Adopted })
    }

    /// Another stream in the same context.
    pub fn beside(self: &Arc<Self>) -> Result<Self> {
        Self::with_new_stream(self.gpu, self.context, Origin::Beside(self.clone()))
    }

    fn with_new_stream(gpu: Gpu, context: CUcontext, origin: Origin) -> Result<Self> {
        let mut device = Self { gpu, context, stream: ptr::null_mut(), origin };
        device.enter()?;
        let flags = sys::CU_STREAM_NON_BLOCKING;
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

    /// # Safety
    /// As for [`Driver::copy`](khal_runtime::Driver::copy).
    pub unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemcpyAsync(to, from, bytes as usize, self.enter()?) }.check("copy")
    }

    /// # Safety
    /// As for [`Driver::fill`](khal_runtime::Driver::fill).
    pub unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemsetD32Async(address, word, bytes as usize / 4, self.enter()?) }
            .check("fill")
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        let owns_stream = !matches!(self.origin, Origin::Adopted) && !self.stream.is_null();
        // SAFETY: each is this device's own, and whatever used them held it alive.
        unsafe {
            if owns_stream && self.enter().is_ok() {
                sys::cuStreamDestroy_v2(self.stream);
            }
            if matches!(self.origin, Origin::Opened) {
                sys::cuDevicePrimaryCtxRelease_v2(self.gpu.handle);
            }
        }
    }
}
