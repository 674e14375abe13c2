//! Running kernels beside a program's own CUDA code, whichever bindings that uses.
//!
//! Streams and contexts are the driver's raw `CUstream` and `CUcontext`; a `cudaStream_t` is the same thing.
//! [`Context::borrow_memory`] and [`Context::adopt`] make buffers of the program's memory, and
//! [`Context::enqueue`] lets its libraries use khal's.

use std::ffi::c_void;

#[cfg(not(khal_device))]
use khal_backend_cuda::{Adopted, CudaDriver};
use khal_runtime::{Context, Result};

use crate::Device;

/// A body that needs the driver. A device build has none, and never runs.
macro_rules! on_host {
    ($($unused:ident),* => $body:expr) => {
        cfg_select! {
            khal_device => {{
                _ = ($($unused),*);
                unreachable!("a device build never runs")
            }}
            _ => $body,
        }
    };
}

impl Device {
    /// A device whose queue 0 is `stream`, in that stream's context. Null is the default stream of the current
    /// context, or with none of the first GPU.
    ///
    /// It shares buffers with every other `Device` of that context, and its launches can be captured in a CUDA graph.
    ///
    /// # Safety
    /// The stream and its context outlive the device, and all that is made from it. The device, and each buffer
    /// that a captured command uses, outlive the graph. One on `CU_STREAM_PER_THREAD` stays on one thread.
    pub unsafe fn from_cuda_stream(stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        on_host!(stream => unsafe { adopt(Adopted::OfStream, stream) })
    }

    /// The same in `context`, where null is that context's default stream.
    ///
    /// # Safety
    /// As for [`from_cuda_stream`](Self::from_cuda_stream).
    pub unsafe fn from_cuda_context(context: *mut c_void, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        on_host!(context, stream => unsafe { adopt(Adopted::Context(context), stream) })
    }

    /// The same in the primary context of the GPU with this `index`, which is the one that CUDA's runtime uses.
    ///
    /// # Safety
    /// As for [`from_cuda_stream`](Self::from_cuda_stream).
    pub unsafe fn from_cuda_gpu(index: usize, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        on_host!(index, stream => unsafe { adopt(Adopted::PrimaryOf(index), stream) })
    }
}

/// Makes the context of a CUDA device current on this thread, and gives the stream of its queue.
pub fn stream(device: &Context) -> Result<*mut c_void> {
    on_host!(device => driver(device)?.stream())
}

/// The UUID of a CUDA device, which tells it from every other GPU.
pub fn uuid(device: &Context) -> Result<[u8; 16]> {
    on_host!(device => driver(device)?.uuid())
}

/// Waits for every stream of a CUDA device's context, and returns the panics of its queues. Use it after a graph of
/// the program's has replayed khal's launches on some other stream.
pub fn synchronize_context(device: &Context) -> Result<()> {
    on_host!(device => crate::Error::combine(device.each_queue().map(|queue| driver(&queue)?.synchronize_context())))
}

/// Runs `work`, and then restores this thread's current context. khal's calls leave their own current, which
/// changes the current device of CUDA's runtime.
pub fn keep_current_context<T>(work: impl FnOnce() -> T) -> T {
    // The device build must still see the launches in `work`.
    cfg_select! {
        khal_device => work(),
        _ => khal_backend_cuda::keep_current_context(work),
    }
}

#[cfg(not(khal_device))]
unsafe fn adopt(context: Adopted, stream: *mut c_void) -> Result<Device> {
    // SAFETY: the caller's promise.
    Ok(Device(Context::new(unsafe { CudaDriver::adopt_in(context, stream)? })))
}

#[cfg(not(khal_device))]
fn driver(device: &Context) -> Result<&CudaDriver> {
    let refusal = || khal_runtime::Error::Invalid(format!("{device:?} is not a CUDA device"));
    device.downcast_driver().ok_or_else(refusal)
}
