//! An open GPU: a context, and one stream in it.

use std::ffi::c_void;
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
    pub context: CUcontext,
    stream: CUstream,
    origin: Origin,
}

/// The context of a stream that is adopted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Adopted {
    /// The stream's own. For a default stream that is the current one, or else the first GPU's primary one.
    OfStream,
    /// This `CUcontext`.
    Context(*mut c_void),
    /// The primary context of the GPU with this number, which CUDA's runtime uses.
    PrimaryOf(usize),
}

enum Origin {
    /// khal retained the GPU's primary context, and created the stream.
    Opened,
    /// The user's program owns the stream, and the context unless khal retained that.
    Adopted { is_retained: bool },
    /// khal created the stream, in the context of this other device.
    Beside(#[expect(dead_code, reason = "it keeps the context alive")] Arc<Device>),
}

// SAFETY: CUDA's handles belong to no thread, and its calls may be made from many at once.
unsafe impl Send for Device {}
// SAFETY: likewise.
unsafe impl Sync for Device {}

impl Device {
    pub fn open(gpu: Gpu) -> Result<Self> {
        Self::with_new_stream(gpu, retain_primary_context(gpu)?, Origin::Opened)
    }

    /// # Safety
    /// The stream and its context outlive the result.
    pub unsafe fn adopt(context: Adopted, stream: CUstream) -> Result<Self> {
        const ADOPT: &str = "adopt a stream";
        devices::count()?;
        // Null, `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD` are streams of whichever context is current.
        let (is_default, mut found) = (stream.addr() <= 2, ptr::null_mut());
        // SAFETY: the caller's promise.
        unsafe {
            match is_default {
                true => sys::cuCtxGetCurrent(&mut found).check(ADOPT)?,
                false => sys::cuStreamGetCtx(stream, &mut found).check(ADOPT)?,
            }
        }
        let (context, primary_of) = match context {
            Adopted::OfStream if !found.is_null() => (found, None),
            Adopted::Context(context) => (context.cast(), None),
            // CUDA's runtime takes the first GPU too.
            Adopted::OfStream => (retain_primary_context(Gpu::find(0)?)?, Some(0)),
            Adopted::PrimaryOf(index) => (retain_primary_context(Gpu::find(index)?)?, Some(index)),
        };
        let mut handle = 0;
        // SAFETY: the caller's promise.
        unsafe {
            sys::cuCtxSetCurrent(context).check(ADOPT)?;
            sys::cuCtxGetDevice(&mut handle).check(ADOPT)?;
        }
        // A GPU's handle is its number.
        let (gpu, is_retained) = (Gpu::find(handle as usize)?, primary_of.is_some());
        let device = Self { gpu, context, stream, origin: Origin::Adopted { is_retained } };
        if !is_default && found != context {
            return Err(Error::Invalid("the CUDA stream is that of another context".to_owned()));
        }
        Ok(device)
    }

    /// Whether the program has work of its own on the stream.
    #[inline]
    pub fn is_adopted(&self) -> bool {
        matches!(self.origin, Origin::Adopted { .. })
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

fn retain_primary_context(gpu: Gpu) -> Result<CUcontext> {
    let mut context = ptr::null_mut();
    // SAFETY: the handle is a GPU's.
    unsafe { sys::cuDevicePrimaryCtxRetain(&mut context, gpu.handle) }.check("open the GPU")?;
    Ok(context)
}

impl Drop for Device {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        let owns_stream = !self.is_adopted() && !self.stream.is_null();
        // SAFETY: each is this device's own, and whatever used them held it alive.
        unsafe {
            if owns_stream && self.enter().is_ok() {
                sys::cuStreamDestroy_v2(self.stream);
            }
            if matches!(self.origin, Origin::Opened | Origin::Adopted { is_retained: true }) {
                sys::cuDevicePrimaryCtxRelease_v2(self.gpu.handle);
            }
        }
    }
}
