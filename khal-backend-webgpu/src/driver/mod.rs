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
mod pinned;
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
use khal_runtime::{Binding, DeviceInfo, Driver, Handle, Launch, Pending, PinnedMemory};
use khal_runtime::{Program, Result};

pub use adopt::{adopt_buffer, adopt_device, shared_buffer};
pub use devices::{devices, request_device};
pub use features::Level;

use device::{Device, refuse_in_browser};
use error::failed;
use outcomes::{Errors, Loss};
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
    /// The index of its reports in the queue.
    number: usize,
    errors: Errors,
    /// What has been freed since the queue was last locked.
    freed: Mutex<Vec<u64>>,
}

impl WebGpuDriver {
    fn first(device: wgpu::Device, queue: wgpu::Queue, loss: Loss, index: usize) -> Result<Self> {
        GATE.load(|| {
            let device = Device::new(device, queue, loss, index)?;
            Self::new(&device, &Arc::new(Mutex::new(Queue::new(&device)?)))
        })
    }

    fn new(device: &Arc<Device>, queue: &Arc<Mutex<Queue>>) -> Result<Self> {
        let errors = Errors::default();
        let number = lock(queue).open_number(errors.clone())?;
        let (device, queue) = (ManuallyDrop::new(device.clone()), ManuallyDrop::new(queue.clone()));
        Ok(Self { device, queue, number, errors, freed: Mutex::default() })
    }

    /// Runs `work` on the queue, inside the gate, unless the device is lost.
    fn with<T>(&self, work: impl FnOnce(&mut Queue) -> Result<T>) -> Result<T> {
        let _call = GATE.enter()?;
        self.device.check_loss()?;
        let mut queue = lock(&self.queue);
        self.take_freed(&mut queue)?;
        work(&mut queue)
    }

    fn take_freed(&self, queue: &mut Queue) -> Result<()> {
        let freed = std::mem::take(&mut *lock(&self.freed));
        freed.into_iter().try_for_each(|address| queue.free(address))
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
        if Arc::strong_count(&self.queue) == 1 {
            // A wgpu device that stays open frees memory only when it is polled. This fails only on a
            // lost device, or in a browser, where neither is needed.
            let _ = self.reclaim();
        } else {
            let _ = self.with(|queue| queue.close_number(self.number));
        }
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
        let Ok(_call) = GATE.enter() else { return };
        lock(&self.freed).push(address);
        // A drop must not wait for another thread, whose submission can block behind a long kernel.
        if let Ok(mut queue) = self.queue.try_lock() {
            // It fails only on a lost device, which the next call reports.
            let _ = self.take_freed(&mut queue);
        }
    }

    fn allocate_pinned(&self, bytes: u64) -> Result<Option<PinnedMemory>> {
        // A copy to it would have to block.
        if cfg!(target_family = "wasm") {
            return Ok(None);
        }
        PinnedMemory::on_heap(bytes).map(Some).ok_or_else(|| self.info().out_of_memory(bytes))
    }

    fn is_pinned_memory_faster(&self) -> bool {
        false
    }

    unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        match unsafe { pinned::bytes_mut(address, data.len() as u64) } {
            Some(pinned) => pinned.copy_from_slice(data),
            None => self.with(|queue| queue.write(address, data))?,
        }
        Ok(())
    }

    unsafe fn read(&self, address: u64, data: &mut [u8]) -> Result<()> {
        refuse_in_browser("read a buffer", "to_vec_async")?;
        // SAFETY: the caller's promise.
        if let Some(pinned) = unsafe { pinned::bytes(address, data.len() as u64) } {
            data.copy_from_slice(pinned);
            return Ok(());
        }
        for (address, data) in (address..).step_by(READ_BYTES).zip(data.chunks_mut(READ_BYTES)) {
            let readback =
                self.with(|queue| queue.read(self.number, address, data.len() as u64))?;
            let copy =
                |words: &[u8]| data.copy_from_slice(&words[address as usize % 4..][..data.len()]);
            self.block_on(readback.finish(copy))??;
        }
        Ok(())
    }

    unsafe fn read_later(&self, range: Binding) -> Result<Option<Pending<Vec<u8>>>> {
        let address = pinned::address(&range);
        if !memory::is_made_up(address) {
            return Ok(None);
        }
        let (readback, polled) = self.with(|queue| {
            Ok((queue.read(self.number, address, range.bytes)?, queue.poller.wait(&self.device)?))
        })?;
        let copy =
            move |words: &[u8]| words[address as usize % 4..][..range.bytes as usize].to_vec();
        Ok(Some(Box::pin(async move {
            polled.await?;
            readback.finish(copy).await
        })))
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(data) = pinned::bytes(from, bytes) {
                self.write(to, data)
            } else if let Some(data) = pinned::bytes_mut(to, bytes) {
                self.read(from, data)
            } else {
                self.with(|queue| queue.copy(from, to, bytes))
            }
        }
    }

    unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()> {
        // SAFETY: the caller's promise.
        match unsafe { pinned::bytes_mut(address, bytes) } {
            Some(pinned) => pinned.as_chunks_mut().0.fill(word.to_ne_bytes()),
            None => self.with(|queue| queue.fill(address, bytes, word))?,
        }
        Ok(())
    }

    unsafe fn load(&self, shader: &'static Shader, code: &'static [u8]) -> Result<Program> {
        self.with(|queue| {
            // SAFETY: the caller's promise.
            let program = unsafe { queue.launches.load(&mut queue.batch, shader, code)? };
            queue.reports[self.number].add(shader);
            Ok(program)
        })
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            self.with_buffers(launch, |queue, buffers| queue.launch(self.number, launch, buffers))
        }
    }

    unsafe fn launch_timed(&self, launch: &Launch<'_>) -> Result<[Handle; 2]> {
        let work = |queue: &mut Queue, buffers: &[Binding]| {
            let readings = queue.launch_timed(self.number, launch, buffers)?;
            Ok(readings.map(|reading| Box::new(reading) as Handle))
        };
        // SAFETY: the caller's promise.
        unsafe { self.with_buffers(launch, work) }
    }

    /// WebGPU does not tell, and promises no more.
    fn resident_workgroups(&self, _: &Launch<'_>) -> Result<u32> {
        Ok(1)
    }

    fn synchronize(&self) -> Result<()> {
        refuse_in_browser("wait for the device", "synchronize_async")?;
        let outcomes = &self.device.outcomes;
        self.block_on(
            self.with(|queue| queue.flush(self.number).map(|()| outcomes.completion()))?,
        )?;
        outcomes.take(&self.errors)
    }

    fn synchronize_later(&self) -> Result<Option<Pending<()>>> {
        let (device, errors) = (Arc::clone(&self.device), self.errors.clone());
        let (completion, polled) = self.with(|queue| {
            queue.flush(self.number)?;
            Ok((device.outcomes.completion(), queue.poller.wait(&device)?))
        })?;
        Ok(Some(Box::pin(async move {
            polled.await?;
            completion.await;
            device.outcomes.take(&errors)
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

    fn open_queue(&self) -> Result<Option<Box<dyn Driver>>> {
        // The wait for a queue that has followed another takes a thread.
        if cfg!(target_family = "wasm") {
            return Ok(None);
        }
        let _call = GATE.enter()?;
        Ok(Some(Box::new(Self::new(&self.device, &self.queue)?)))
    }

    fn address_space(&self) -> Option<usize> {
        Some(Arc::as_ptr(&self.queue).addr())
    }

    /// All commands run in the order of their calls anyway.
    fn continue_after(&self, _: &Handle) -> Result<()> {
        Ok(())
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
