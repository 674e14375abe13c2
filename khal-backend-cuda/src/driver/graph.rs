//! Recorded work, as a CUDA graph.

use std::ptr;
use std::sync::Arc;

use khal_runtime::Result;

use super::GATE;
use super::device::Device;
use super::error::Check;
use super::sys::{self, CU_STREAM_CAPTURE_MODE_RELAXED, CUgraphExec};

const RECORD: &str = "record a graph";

pub struct Graph {
    device: Arc<Device>,
    handle: CUgraphExec,
}

// SAFETY: a graph belongs to no thread.
unsafe impl Send for Graph {}
// SAFETY: it is launched only under its queue's lock.
unsafe impl Sync for Graph {}

impl Graph {
    /// Captures what `work` queues. It gets a new stream, so no other thread's work is captured.
    pub fn capture(device: &Arc<Device>, work: impl FnOnce(&Device) -> Result<()>) -> Result<Self> {
        let own = device.beside()?;
        let (stream, mut graph, mut handle) = (own.enter()?, ptr::null_mut(), ptr::null_mut());
        // SAFETY: the stream is new, and its capture is ended before it is destroyed.
        unsafe {
            sys::cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_RELAXED).check(RECORD)?;
            let captured =
                work(&own).and(sys::cuStreamEndCapture(stream, &mut graph).check(RECORD));
            let made = captured.and_then(|()| {
                sys::cuGraphInstantiateWithFlags(&mut handle, graph, 0).check(RECORD)
            });
            if !graph.is_null() {
                sys::cuGraphDestroy(graph);
            }
            made?;
        }
        Ok(Self { device: device.clone(), handle })
    }

    /// # Safety
    /// The memory and the functions that it uses are alive, and the caller holds the queue's lock.
    pub unsafe fn launch(&self) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { sys::cuGraphLaunch(self.handle, self.device.enter()?) }.check("replay a graph")
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        if self.device.enter().is_ok() {
            // SAFETY: the graph is this object's own, and CUDA keeps it while it runs.
            unsafe { sys::cuGraphExecDestroy(self.handle) };
        }
    }
}
