//! CUDA events, for synchronisation and for timing.

use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use khal_runtime::Result;

use super::GATE;
use super::device::Device;
use super::error::Check;
use super::sys::{self, CUevent};

pub struct Event {
    device: Arc<Device>,
    handle: CUevent,
}

// SAFETY: an event belongs to no thread, and may be read from many at once.
unsafe impl Send for Event {}
// SAFETY: likewise.
unsafe impl Sync for Event {}

impl Event {
    pub fn timestamp(device: &Arc<Device>) -> Result<Self> {
        Self::record(device, sys::CU_EVENT_DEFAULT, "start a timer")
    }

    pub fn mark(device: &Arc<Device>) -> Result<Self> {
        Self::record(device, sys::CU_EVENT_DISABLE_TIMING, "make an event")
    }

    fn record(device: &Arc<Device>, flags: u32, action: &'static str) -> Result<Self> {
        let (stream, mut handle) = (device.enter()?, ptr::null_mut());
        // SAFETY: the context is current.
        unsafe { sys::cuEventCreate(&mut handle, flags) }.check(action)?;
        let event = Self { device: device.clone(), handle };
        // SAFETY: the event and the stream are of one context.
        unsafe { sys::cuEventRecord(handle, stream) }.check(action)?;
        Ok(event)
    }

    pub fn wait(&self) -> Result<()> {
        self.device.enter()?;
        // SAFETY: the event is alive.
        unsafe { sys::cuEventSynchronize(self.handle) }.check("wait for an event")
    }

    /// Makes later work on the stream of `other` wait for this event.
    pub fn hold_back(&self, other: &Device) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { sys::cuStreamWaitEvent(other.enter()?, self.handle, 0) }.check("wait for an event")
    }

    pub fn since(&self, start: &Self) -> Result<Duration> {
        let mut milliseconds = 0.0;
        self.device.enter()?;
        // SAFETY: both events are alive.
        unsafe { sys::cuEventElapsedTime(&mut milliseconds, start.handle, self.handle) }
            .check("read a timer")?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        if self.device.enter().is_ok() {
            // SAFETY: the event is this object's own, and CUDA keeps it while the stream needs it.
            unsafe { sys::cuEventDestroy_v2(self.handle) };
        }
    }
}
