//! WebGPU devices, through wgpu.

mod adopt;
mod arguments;
mod batch;
mod device;
mod devices;
mod encoder;
mod error;
mod features;
mod guard;
mod identity;
mod launches;
mod memory;
mod outcomes;
mod pipeline;
mod poller;
mod private_memory;
mod program;
mod queue;
mod range;
mod readback;
mod reports;
mod timestamp;
mod transfer;

use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use khal_runtime::gate::Gate;
use khal_runtime::manifest::Shader;
use khal_runtime::{Binding, DeviceInfo, Driver, Handle, Launch, Pending, Program, Result};

pub use adopt::{adopt_buffer, adopt_device, shared_buffer};
pub use devices::{devices, request_device};
pub use features::Level;

use device::{Device, refuse_in_browser};
use error::failed;
use queue::Queue;
use timestamp::Reading;

/// Every way into wgpu passes this, since a vendor's driver lies behind it.
static GATE: Gate = Gate::new(crate::abi::TARGET, device::all_are_idle);

/// The most that a blocking read stages at once.
const READ_BYTES: usize = 64 << 20;

/// Runs kernels on a wgpu device.
///
/// Commands go to the device in batches: work starts when 64 have gathered, when they are large, or at
/// the next event or wait. A command that uses a buffer which the program shares starts at once.
pub struct WebGpuDriver {
    device: ManuallyDrop<Arc<Device>>,
    queue: ManuallyDrop<Arc<Mutex<Queue>>>,
}

impl WebGpuDriver {
    fn new(device: wgpu::Device, queue: wgpu::Queue, index: usize) -> Result<Self> {
        GATE.load(|| {
            let device = Device::new(device, queue, index)?;
            let queue = Arc::new(Mutex::new(Queue::new(&device)?));
            Ok(Self { device: ManuallyDrop::new(device), queue: ManuallyDrop::new(queue) })
        })
    }

    /// Runs `work` on the queue, inside the gate, unless the device is lost.
    fn with<T>(&self, work: impl FnOnce(&mut Queue) -> Result<T>) -> Result<T> {
        let _call = GATE.enter()?;
        self.device.outcomes.loss.check()?;
        work(&mut lock(&self.queue))
    }

    /// Blocks on a future that completes once the submitted work has run.
    fn block_on<T>(&self, future: impl Future<Output = T>) -> Result<T> {
        let _call = GATE.enter()?;
        self.device.wait()?;
        Ok(pollster::block_on(future))
    }
}

impl Drop for WebGpuDriver {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        // SAFETY: nothing uses the fields after this.
        unsafe {
            ManuallyDrop::drop(&mut self.queue);
            ManuallyDrop::drop(&mut self.device);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

// SAFETY: wgpu runs commands in order, and keeps their buffers alive. After it has dropped work that
// the caller was not told of, every call fails.
unsafe impl Driver for WebGpuDriver {
    fn info(&self) -> &DeviceInfo {
        &self.device.info
    }

    fn allocate(&self, bytes: u64) -> Result<u64> {
        self.with(|queue| queue.allocate(bytes))
    }

    unsafe fn free(&self, address: u64, _: u64) {
        // It fails only on a lost device, which the next call reports.
        let _ = self.with(|queue| queue.free(address));
    }

    unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()> {
        self.with(|queue| queue.write(address, data))
    }

    unsafe fn read(&self, address: u64, data: &mut [u8]) -> Result<()> {
        refuse_in_browser("read a buffer", "to_vec_async")?;
        for (address, data) in (address..).step_by(READ_BYTES).zip(data.chunks_mut(READ_BYTES)) {
            let readback = self.with(|queue| queue.read(address, data.len() as u64))?;
            let copy =
                |words: &[u8]| data.copy_from_slice(&words[address as usize % 4..][..data.len()]);
            self.block_on(readback.finish(copy))??;
        }
        Ok(())
    }

    unsafe fn read_later(&self, range: Binding) -> Result<Option<Pending<Vec<u8>>>> {
        let address = range.buffer.expect("the range is not empty") + range.offset;
        let (readback, polled) = self.with(|queue| {
            Ok((queue.read(address, range.bytes)?, queue.poller.wait(&self.device)?))
        })?;
        let copy =
            move |words: &[u8]| words[address as usize % 4..][..range.bytes as usize].to_vec();
        Ok(Some(Box::pin(async move {
            polled.await?;
            readback.finish(copy).await
        })))
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()> {
        self.with(|queue| queue.copy(from, to, bytes))
    }

    unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()> {
        self.with(|queue| queue.fill(address, bytes, word))
    }

    unsafe fn load(&self, shader: &'static Shader, code: &'static [u8]) -> Result<Program> {
        // SAFETY: the caller's promise.
        self.with(|queue| unsafe { queue.launches.load(&mut queue.batch, shader, code) })
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        self.with(|queue| queue.launch(launch))
    }

    unsafe fn launch_timed(&self, launch: &Launch<'_>) -> Result<[Handle; 2]> {
        self.with(|queue| {
            queue.launches.prepare(&queue.batch, launch)?;
            let start = queue.read_clock()?;
            queue.launch(launch)?;
            Ok([Box::new(start) as Handle, Box::new(queue.read_clock()?)])
        })
    }

    /// WebGPU does not tell, and promises no more.
    fn resident_workgroups(&self, _: &Launch<'_>) -> Result<u32> {
        Ok(1)
    }

    fn synchronize(&self) -> Result<()> {
        refuse_in_browser("wait for the device", "synchronize_async")?;
        let outcomes = &self.device.outcomes;
        self.block_on(self.with(|queue| queue.flush().map(|()| outcomes.completion()))?)?;
        outcomes.take()
    }

    fn synchronize_later(&self) -> Result<Option<Pending<()>>> {
        let device = Arc::clone(&self.device);
        let (completion, polled) = self.with(|queue| {
            queue.flush()?;
            Ok((device.outcomes.completion(), queue.poller.wait(&device)?))
        })?;
        Ok(Some(Box::pin(async move {
            polled.await?;
            completion.await;
            device.outcomes.take()
        })))
    }

    fn timestamp(&self) -> Result<Handle> {
        Ok(Box::new(self.with(Queue::read_clock)?))
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        let time = |handle: &Handle| handle.downcast_ref::<Reading>()?.get().copied();
        let elapsed = time(end).zip(time(start)).map(|(end, start)| end.saturating_sub(start));
        elapsed.ok_or_else(|| failed("read a timer", "it has not been waited for"))
    }

    fn reclaim(&self) -> Result<()> {
        self.wait_until(&self.mark()?)
    }

    fn allocated_bytes(&self) -> Option<u64> {
        let queue = lock(&self.queue);
        Some(queue.memory.entries().filter(|it| !it.is_shared).map(|it| it.buffer.size()).sum())
    }

    fn mark(&self) -> Result<Handle> {
        self.with(|queue| queue.batch.submit())?;
        Ok(Box::new(()))
    }

    /// It waits for all that has been submitted, which may be more than the mark.
    fn wait_until(&self, _: &Handle) -> Result<()> {
        self.device.wait()
    }
}
