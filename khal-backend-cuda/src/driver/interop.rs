//! What a program with CUDA code of its own needs of the driver.

use std::ffi::c_void;
use std::mem::offset_of;
use std::ptr;
use std::time::{Duration, Instant};

use khal_core::status::Status;
use khal_runtime::Result;

use super::device::{Adopted, Device};
use super::error::Check;
use super::{CudaDriver, GATE, devices, lock, pinned, sys};

/// How often the count of faults is sent to the host. Each copy takes a few microseconds on both sides.
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A word of pinned memory, with the count of faults as it was some time ago.
pub struct FaultFlag {
    word: pinned::Owner,
    asked: Option<Instant>,
}

impl CudaDriver {
    /// Runs kernels on a `CUstream` of the program's, in that stream's context.
    ///
    /// # Safety
    /// As for [`adopt_in`](Self::adopt_in).
    pub unsafe fn adopt(stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::adopt_in(Adopted::OfStream, stream) }
    }

    /// The same in `context`. The stream can be a default stream, and can be in a capture.
    ///
    /// # Safety
    /// The stream and its context outlive the driver, and all that is made from it. A driver on
    /// `CU_STREAM_PER_THREAD` stays on one thread.
    pub unsafe fn adopt_in(context: Adopted, stream: *mut c_void) -> Result<Self> {
        GATE.load(|| {
            devices::count()?;
            // SAFETY: the caller's promise.
            outside_capture(|| Self::first(unsafe { Device::adopt(context, stream.cast())? }))
        })
    }

    /// Makes the driver's context current on this thread, and gives its `CUstream`.
    pub fn stream(&self) -> Result<*mut c_void> {
        let _call = GATE.enter()?;
        Ok(self.device.enter()?.cast())
    }

    /// What tells this GPU from every other, on any machine.
    pub fn uuid(&self) -> Result<[u8; 16]> {
        let _call = GATE.enter()?;
        self.device.gpu.uuid()
    }

    /// Waits for every stream of the context, and reports this queue's faults. It does not use this queue's stream.
    pub fn synchronize_context(&self) -> Result<()> {
        let (_call, aside) = (GATE.enter()?, self.device.beside()?);
        // SAFETY: the context is current.
        unsafe { sys::cuCtxSynchronize() }.check("wait for the GPU")?;
        let faults = lock(&self.queue).take_faults(&aside);
        // That may have queued the clearing of the status block.
        faults.and(aside.wait())
    }

    /// Tells whether a count of faults has arrived that is not zero, and now and then asks for the next.
    pub(super) fn read_fault_flag(&self) -> Result<bool> {
        let mut flag = lock(&self.fault_flag);
        let FaultFlag { word, asked } = match &mut *flag {
            Some(flag) => flag,
            none => {
                let word = outside_capture(|| pinned::lock_pages(&self.device, 4))?;
                let word = word.ok_or_else(|| self.info.out_of_memory(4u64))?;
                none.insert(FaultFlag { word, asked: None })
            }
        };
        let host = ptr::with_exposed_provenance_mut::<u32>(word.address);
        // SAFETY: the word is alive. A copy may write it meanwhile, and then either value will do.
        unsafe {
            let has_faulted = asked.is_some() && host.read_volatile() != 0;
            if has_faulted || asked.is_none() {
                host.write_volatile(0);
            }
            if has_faulted {
                *asked = None;
            } else if asked.is_none_or(|asked| asked.elapsed() >= POLL_INTERVAL) {
                *asked = Some(Instant::now());
                let count = lock(&self.queue).status + offset_of!(Status, fault_count) as u64;
                self.device.copy(count, word.address as u64, 4)?;
            }
            Ok(has_faulted)
        }
    }
}

/// The id of the program's capture that `stream` is in, if any.
///
/// # Safety
/// The stream is alive, and its context is current.
pub unsafe fn capture_of(stream: sys::CUstream) -> Option<u64> {
    let (mut status, mut id) = (sys::CU_STREAM_CAPTURE_STATUS_NONE, 0);
    let (graph, nodes, count) = Default::default();
    // SAFETY: the caller's promise. If this fails, so does the caller's next call.
    unsafe { sys::cuStreamGetCaptureInfo_v2(stream, &mut status, &mut id, graph, nodes, count) };
    (status != sys::CU_STREAM_CAPTURE_STATUS_NONE).then_some(id)
}

/// Runs `work`, which queues nothing on the program's streams. CUDA would otherwise take a call such as
/// `cuMemAlloc` for a mistake, and end any capture that is under way.
pub fn outside_capture<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut mode = sys::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: it only swaps a setting of this thread's.
    let mut exchange = || unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) };
    exchange().check("set the mode of capture")?;
    let result = work();
    exchange();
    result
}

/// Runs `work`, and then gives this thread the current CUDA context that it had, or none. khal's calls leave
/// their own current, which would change the device of a program on CUDA's runtime.
pub fn keep_current_context<T>(work: impl FnOnce() -> T) -> T {
    let mut before = ptr::null_mut();
    let is_known = GATE.enter().is_ok_and(|_call| {
        // SAFETY: it only reads a setting of this thread's, and fails if CUDA has not been started.
        sys::load() && unsafe { sys::cuCtxGetCurrent(&mut before) } == sys::CUDA_SUCCESS
    });
    let result = work();
    if is_known && let Ok(_call) = GATE.enter() {
        // SAFETY: CUDA checks the handle.
        unsafe { sys::cuCtxSetCurrent(before) };
    }
    result
}
