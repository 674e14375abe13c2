//! Vulkan devices, through the system's loader, which is loaded at run time.

mod adopt;
mod batch;
mod batches;
mod buffer;
mod cache;
mod costs;
mod device;
mod devices;
mod encoder;
mod error;
mod features;
mod guard;
mod handle;
mod heap;
mod identity;
mod instance;
mod launches;
mod loader;
mod matrices;
mod memory;
mod modes;
mod module;
mod private_memory;
mod program;
mod queue;
mod ranges;
mod refusal;
mod sequence;
mod spares;
mod subgroups;
mod survey;
mod timeline;
mod timestamp;
mod transfer;
mod validation;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError, Weak};
use std::time::Duration;

use khal_runtime::gate::Gate;
use khal_runtime::manifest::Shader;
use khal_runtime::{
    Command, DeviceInfo, Driver, Error, Handle, Launch, PinnedMemory, Program, Result,
};

pub use devices::devices;

use cache::Cache;
use device::Device;
use devices::Gpu;
use error::{Check, failed};
use queue::Queue;
use sequence::Sequence;
use timeline::Mark;
use timestamp::Reading;

/// Every way into Vulkan passes this: each public function, and each destructor.
static GATE: Gate = Gate::new("vulkan", timeline::all_are_idle);

/// Runs kernels on a Vulkan device.
///
/// Commands go to the device in batches: work starts when 64 have gathered, or at the next event,
/// replay or wait. It starts sooner if it may take long, so that no watchdog resets the device.
/// Compiled pipelines are saved under `khal` in the user's cache folder when the driver is dropped.
///
/// `KHAL_VULKAN_VALIDATE=1` turns on the Khronos validation layer, with its checks of
/// synchronisation. Each warning or error from it is then an error of the next wait.
pub struct VulkanDriver {
    device: Arc<Device>,
    cache: Arc<Cache>,
    queue: Mutex<Queue>,
    /// What was freed while the queue was locked. A drop must not wait for another thread's wait.
    freed: Mutex<Vec<u64>>,
}

impl VulkanDriver {
    /// Opens the one of the [`devices`] that has this [`index`](DeviceInfo::index). If it is open already,
    /// and not lost, this is another queue of the same `VkDevice`.
    pub fn open(index: usize) -> Result<Self> {
        static OPEN: Mutex<Vec<(Weak<Device>, Weak<Cache>)>> = Mutex::new(Vec::new());
        GATE.load(|| {
            let (gpu, mut open) = (Gpu::find(index)?, lock(&OPEN));
            open.retain(|(device, _)| device.strong_count() > 0);
            let is_match = |device: &Device| {
                (device.gpu.handle, &device.gpu.info.features) == (gpu.handle, &gpu.info.features)
                    && !device.is_lost.load(Ordering::Relaxed)
            };
            let found = open.iter().filter_map(|(it, cache)| it.upgrade().zip(cache.upgrade()));
            if let Some((device, cache)) = { found }.find(|(device, _)| is_match(device)) {
                return Self::new(cache, device);
            }
            let driver = Self::first(Device::open(gpu)?)?;
            open.push((Arc::downgrade(&driver.device), Arc::downgrade(&driver.cache)));
            Ok(driver)
        })
    }

    /// Has the device of that index compile `shader`, and runs nothing, so it needs no memory or
    /// queue. Tells whether the device has what the shader needs.
    ///
    /// # Safety
    /// As for [`Driver::load`].
    #[doc(hidden)]
    pub unsafe fn compile_only(index: usize, shader: &'static Shader, code: &[u8]) -> Result<bool> {
        GATE.load(|| {
            let gpu = Gpu::find(index)?;
            let DeviceInfo { features, opt_in_features, limits, .. } = &gpu.info;
            let has = |name| features.contains(name) || opt_in_features.contains(name);
            let lanes: u64 = shader.workgroup_size.iter().map(|&size| u64::from(size)).product();
            let fits = shader.requirements.iter().all(has)
                && lanes <= limits.workgroup_lanes.into()
                && shader.workgroup_memory <= limits.workgroup_memory.into();
            if fits {
                let mut program =
                    program::Program::load(&Arc::new(Device::open(gpu)?), shader, code)?;
                program.pipeline(0, false, ash::vk::PipelineCache::null())?;
            }
            Ok(fits)
        })
    }

    fn first(device: Device) -> Result<Self> {
        let device = Arc::new(device);
        Self::new(Arc::new(Cache::load(&device)?), device)
    }

    fn new(cache: Arc<Cache>, device: Arc<Device>) -> Result<Self> {
        let queue = Mutex::new(Queue::new(&device, cache.clone())?);
        Ok(Self { queue, cache, device, freed: Mutex::default() })
    }

    /// Runs `work` on the queue, inside the gate.
    #[inline]
    fn with<T>(&self, work: impl FnOnce(&mut Queue) -> Result<T>) -> Result<T> {
        let _call = GATE.enter()?;
        work(&mut lock(&self.queue))
    }

    fn take_freed(&self, queue: &mut Queue) {
        for address in std::mem::take(&mut *lock(&self.freed)) {
            queue.memory.free(&queue.batches, address);
        }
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
        self.with(|queue| {
            self.take_freed(queue);
            queue.memory.allocate(&self.device, &mut queue.batches, bytes)
        })
    }

    fn allocate_pinned(&self, bytes: u64) -> Result<Option<PinnedMemory>> {
        let _call = GATE.enter()?;
        buffer::Buffer::pinned(&self.device, bytes).map(Some)
    }

    fn keep_mapped(&self, work: &mut dyn FnMut()) -> Result<()> {
        GATE.enter().map(|_call| work())
    }

    unsafe fn free(&self, address: u64, _: u64) {
        let Ok(_call) = GATE.enter() else { return };
        let Queue { batches, memory, .. } = &mut *match self.queue.try_lock() {
            Ok(queue) => queue,
            Err(TryLockError::Poisoned(queue)) => queue.into_inner(),
            Err(TryLockError::WouldBlock) => return lock(&self.freed).push(address),
        };
        memory.free(batches, address);
    }

    unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        self.with(|queue| unsafe {
            transfer::write(&self.device, &mut queue.batches, address, data)
        })
    }

    unsafe fn read(&self, address: u64, data: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        self.with(|queue| unsafe { queue.read(&self.device, address, data) })
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        self.with(|queue| unsafe {
            transfer::copy(&self.device, &mut queue.batches, from, to, bytes)
        })
    }

    unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()> {
        // SAFETY: the caller's promise.
        self.with(|queue| unsafe {
            transfer::fill(&self.device, &mut queue.batches, address, bytes, word)
        })
    }

    unsafe fn load(&self, shader: &'static Shader, code: &'static [u8]) -> Result<Program> {
        let program = GATE.load(|| program::Program::load(&self.device, shader, code))?;
        self.with(|queue| queue.add(&self.device, program))
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        self.with(|queue| unsafe { queue.launch(launch) })
    }

    unsafe fn launch_timed(&self, launch: &Launch<'_>) -> Result<[Handle; 2]> {
        // SAFETY: the caller's promise.
        let [start, end] = self.with(|queue| unsafe { queue.launch_timed(launch) })?;
        Ok([Box::new(start), Box::new(end)])
    }

    /// Vulkan does not tell, but a compute unit holds at least one workgroup.
    fn resident_workgroups(&self, _: &Launch<'_>) -> Result<u32> {
        Ok(self.info().compute_units.unwrap_or(1))
    }

    fn synchronize(&self) -> Result<()> {
        self.with(|queue| {
            self.take_freed(queue);
            let faults = queue.synchronize(&self.device);
            Error::combine([validation::take_messages(), faults])
        })
    }

    fn timestamp(&self) -> Result<Handle> {
        Ok(Box::new(self.with(|queue| queue.batches.read_clock())?))
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        let elapsed = own::<Reading>(end)?.since(own(start)?, &self.device.gpu);
        elapsed.ok_or_else(|| failed("read a timer", "it has not been waited for"))
    }

    fn reclaim(&self) -> Result<()> {
        self.with(|queue| {
            self.take_freed(queue);
            queue.finish().map(|()| queue.memory.heap.trim())
        })
    }

    fn allocated_bytes(&self) -> Option<u64> {
        let spare = self.device.spares().map_or(0, |spares| spares.footprint());
        Some(self.device.allocated.load(Ordering::Relaxed).saturating_sub(spare))
    }

    fn open_queue(&self) -> Result<Option<Box<dyn Driver>>> {
        let _call = GATE.enter()?;
        Ok(Some(Box::new(Self::new(self.cache.clone(), self.device.clone())?)))
    }

    fn address_space(&self) -> Option<usize> {
        Some(Arc::as_ptr(&self.device).addr())
    }

    fn mark(&self) -> Result<Handle> {
        Ok(Box::new(self.with(|queue| queue.batches.mark())?))
    }

    fn wait_until(&self, mark: &Handle) -> Result<()> {
        let (_call, Mark { timeline, ticket }) = (GATE.enter()?, own(mark)?);
        timeline.wait(*ticket).check("wait for an event")
    }

    fn continue_after(&self, mark: &Handle) -> Result<()> {
        self.with(|queue| queue.batches.continue_after(own::<Mark>(mark)?.clone()))
    }

    unsafe fn record(&self, commands: &[Command<'_>]) -> Result<Option<Handle>> {
        let sequences: Vec<_> = self.with(|queue| {
            // SAFETY: the caller's promise.
            let record = |commands| unsafe { queue.record(&self.device, commands).map(Arc::new) };
            commands.chunks(sequence::STEPS).map(record).collect()
        })?;
        Ok(Some(Box::new(sequences)))
    }

    unsafe fn replay(&self, sequences: &Handle) -> Result<()> {
        let mut sequences = own::<Vec<Arc<Sequence>>>(sequences)?.iter();
        // SAFETY: the caller's promise.
        self.with(|queue| sequences.try_for_each(|it| unsafe { queue.replay(&self.device, it) }))
    }
}
