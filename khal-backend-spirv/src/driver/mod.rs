//! Vulkan devices, through the system's loader, which is loaded at run time.

mod adopt;
mod batches;
mod buffer;
mod cache;
mod device;
mod devices;
mod encoder;
mod error;
mod features;
mod guard;
mod instance;
mod launches;
mod memory;
mod modes;
mod program;
mod queue;
mod sequence;
mod timeline;
mod timestamp;
mod transfer;
mod validation;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use khal_runtime::manifest::Shader;
use khal_runtime::{Command, DeviceInfo, Driver, Error, Handle, Launch, Program, Result};

pub use devices::devices;

use cache::Cache;
use device::Device;
use devices::Gpu;
use error::{Check, failed};
use queue::Queue;
use sequence::Sequence;
use timeline::Mark;
use timestamp::Reading;

/// Runs kernels on a Vulkan device.
///
/// Commands go to the device in batches: work starts when 64 have gathered, or at the next event,
/// replay or wait.
/// Compiled pipelines are saved under `khal` in the user's cache folder when the driver is dropped.
///
/// `KHAL_VULKAN_VALIDATE=1` turns on the Khronos validation layer, with its checks of
/// synchronisation. Each warning or error from it is then an error of the next wait.
pub struct VulkanDriver {
    device: Arc<Device>,
    cache: Arc<Cache>,
    queue: Mutex<Queue>,
}

impl VulkanDriver {
    /// Opens the one of the [`devices`] that has this [`index`](DeviceInfo::index).
    pub fn open(index: usize) -> Result<Self> {
        Self::first(Device::open(Gpu::find(index)?)?)
    }

    fn first(device: Device) -> Result<Self> {
        let device = Arc::new(device);
        Self::new(Arc::new(Cache::load(&device)?), device)
    }

    fn new(cache: Arc<Cache>, device: Arc<Device>) -> Result<Self> {
        Ok(Self { queue: Mutex::new(Queue::new(&device, cache.clone())?), cache, device })
    }
}

fn own<T: 'static>(handle: &Handle) -> Result<&T> {
    handle.downcast_ref().ok_or_else(|| failed("use a handle", "it is another driver's"))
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
        memory.allocate(&self.device, batches, bytes)
    }

    unsafe fn free(&self, address: u64, _: u64) {
        let Queue { batches, memory, .. } = &mut *lock(&self.queue);
        memory.free(batches, address);
    }

    unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { transfer::write(&self.device, &mut lock(&self.queue).batches, address, data) }
    }

    unsafe fn read(&self, address: u64, data: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { transfer::read(&self.device, &mut lock(&self.queue).batches, address, data) }
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { transfer::copy(&self.device, &mut lock(&self.queue).batches, from, to, bytes) }
    }

    unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            transfer::fill(&self.device, &mut lock(&self.queue).batches, address, bytes, word)
        }
    }

    unsafe fn load(&self, shader: &'static Shader, code: &'static [u8]) -> Result<Program> {
        let program = program::Program::load(&self.device, shader, code)?;
        Ok(lock(&self.queue).launches.add(program))
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let Queue { batches, launches, launched_since_read, .. } = &mut *lock(&self.queue);
        *launched_since_read = true;
        // SAFETY: the caller's promise.
        unsafe { launches.encode(batches, launch) }
    }

    /// Vulkan does not tell, but a compute unit holds at least one workgroup.
    fn resident_workgroups(&self, _: &Launch<'_>) -> Result<u32> {
        Ok(self.info().compute_units.unwrap_or(1))
    }

    fn synchronize(&self) -> Result<()> {
        let faults = lock(&self.queue).synchronize(&self.device);
        Error::combine([validation::take_messages(), faults])
    }

    fn timestamp(&self) -> Result<Handle> {
        Ok(Box::new(lock(&self.queue).batches.read_clock()?))
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        let elapsed = own::<Reading>(end)?.since(own(start)?, &self.device.gpu);
        elapsed.ok_or_else(|| failed("read a timer", "it has not been waited for"))
    }

    fn reclaim(&self) -> Result<()> {
        lock(&self.queue).finish()
    }

    fn allocated_bytes(&self) -> Option<u64> {
        Some(self.device.allocated.load(Ordering::Relaxed))
    }

    fn open_queue(&self) -> Result<Option<Box<dyn Driver>>> {
        Ok(Some(Box::new(Self::new(self.cache.clone(), self.device.clone())?)))
    }

    fn mark(&self) -> Result<Handle> {
        Ok(Box::new(lock(&self.queue).batches.mark()?))
    }

    fn wait_until(&self, mark: &Handle) -> Result<()> {
        let Mark { timeline, ticket } = own(mark)?;
        timeline.wait(*ticket, u64::MAX).check("wait for an event")
    }

    fn continue_after(&self, mark: &Handle) -> Result<()> {
        lock(&self.queue).batches.continue_after(own::<Mark>(mark)?.clone())
    }

    unsafe fn record(&self, commands: &[Command<'_>]) -> Result<Option<Handle>> {
        // SAFETY: the caller's promise.
        let sequence = unsafe { lock(&self.queue).record(&self.device, commands)? };
        Ok(Some(Box::new(Arc::new(sequence))))
    }

    unsafe fn replay(&self, sequence: &Handle) -> Result<()> {
        let mut queue = lock(&self.queue);
        queue.launched_since_read = true;
        queue.batches.replay(own::<Arc<Sequence>>(sequence)?.clone())
    }
}
