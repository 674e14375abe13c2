//! Vulkan devices, through the system's loader, which is loaded at run time.

mod batches;
mod buffer;
mod cache;
mod device;
mod devices;
mod error;
mod features;
mod instance;
mod memory;
mod modes;
mod program;
mod queue;
mod timestamp;
mod transfer;
mod validation;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use khal_runtime::manifest::Shader;
use khal_runtime::{DeviceInfo, Driver, Launch, Program, Result, Timestamp};

pub use devices::devices;

use device::Device;
use devices::Gpu;
use error::failed;
use queue::Queue;
use timestamp::Reading;

/// Runs kernels on a Vulkan device.
///
/// Commands go to the device in batches: work starts when 64 have gathered, or at the next wait.
/// Compiled pipelines are saved under `khal` in the user's cache folder when the driver is dropped.
///
/// `KHAL_VULKAN_VALIDATE=1` turns on the Khronos validation layer, with its checks of
/// synchronisation. Each warning or error from it is then an error of the next wait.
pub struct VulkanDriver {
    device: Arc<Device>,
    queue: Mutex<Queue>,
}

impl VulkanDriver {
    /// Opens the one of the [`devices`] that has this [`index`](DeviceInfo::index).
    pub fn open(index: usize) -> Result<Self> {
        let device = Arc::new(Device::open(Gpu::find(index)?)?);
        Ok(Self { queue: Mutex::new(Queue::new(&device)?), device })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

// SAFETY: a barrier precedes every command, and a buffer lives until its last batch has finished.
unsafe impl Driver for VulkanDriver {
    fn info(&self) -> &DeviceInfo {
        &self.device.gpu.info
    }

    fn allocate(&self, bytes: u64) -> Result<u64> {
        let Queue { batches, memory, .. } = &mut *lock(&self.queue);
        memory.allocate(batches, bytes)
    }

    unsafe fn free(&self, address: u64, _: u64) {
        let Queue { batches, memory, .. } = &mut *lock(&self.queue);
        memory.free(batches, address);
    }

    unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()> {
        let Queue { batches, memory, .. } = &mut *lock(&self.queue);
        // SAFETY: the caller's promise.
        unsafe { transfer::write(&self.device, batches, memory.place(address), data) }
    }

    unsafe fn read(&self, address: u64, data: &mut [u8]) -> Result<()> {
        let Queue { batches, memory, .. } = &mut *lock(&self.queue);
        // SAFETY: the caller's promise.
        unsafe { transfer::read(&self.device, batches, memory.place(address), data) }
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()> {
        let Queue { batches, memory, .. } = &mut *lock(&self.queue);
        // SAFETY: the caller's promise.
        unsafe {
            transfer::copy(&self.device, batches, memory.place(from), memory.place(to), bytes)
        }
    }

    unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()> {
        let Queue { batches, memory, .. } = &mut *lock(&self.queue);
        // SAFETY: the caller's promise.
        unsafe { transfer::fill(&self.device, batches, memory.place(address), bytes, word) }
    }

    fn load(&self, shader: &'static Shader, code: &'static [u8]) -> Result<Program> {
        let program = program::Program::load(&self.device, shader, code)?;
        Ok(lock(&self.queue).add(program))
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { lock(&self.queue).launch(&self.device, launch) }
    }

    /// Vulkan does not tell, but a compute unit holds at least one workgroup.
    fn resident_workgroups(&self, _: &Launch<'_>) -> Result<u32> {
        Ok(self.info().compute_units.unwrap_or(1))
    }

    fn synchronize(&self) -> Result<()> {
        let faults = lock(&self.queue).synchronize(&self.device);
        // Neither may hide the other: a test that expects a fault must still see the layer's word.
        match (validation::take_messages(), faults) {
            (Err(layer), Err(fault)) => {
                Err(failed("finish its work", format!("{layer}\nand {fault}")))
            }
            (layer, faults) => layer.and(faults),
        }
    }

    fn timestamp(&self) -> Result<Timestamp> {
        Ok(Box::new(lock(&self.queue).batches.read_clock()?))
    }

    fn elapsed(&self, start: &Timestamp, end: &Timestamp) -> Result<Duration> {
        let readings = start.downcast_ref::<Reading>().zip(end.downcast_ref::<Reading>());
        let elapsed = readings.and_then(|(start, end)| end.since(start, &self.device.gpu));
        elapsed
            .ok_or_else(|| failed("read a timer", "it is not its own, or has not been waited for"))
    }
}
