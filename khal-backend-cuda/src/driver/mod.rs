//! NVIDIA GPUs as devices, through the CUDA driver, which is loaded at run time.

mod device;
mod devices;
mod error;
mod event;
mod graph;
mod interop;
mod memory;
mod pinned;
mod program;
mod queue;
mod refusal;
mod sys;
mod tensor_maps;
mod tiers;

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use khal_runtime::gate::Gate;
use khal_runtime::manifest::Shader;
use khal_runtime::{Command, DeviceInfo, Driver, Handle, Launch, PinnedMemory, Program, Result};

pub use device::Adopted;
pub use devices::devices;
pub use interop::keep_current_context;

use device::Device;
use devices::Gpu;
use error::{Check, failed};
use event::Event;
use interop::{FaultFlag, outside_capture};
use memory::Memory;
use queue::Queue;

/// Keeps calls into CUDA apart from its exit handlers, which corrupt the heap under a thread that is
/// loading a kernel, and out of a child of `fork`. Every public function and destructor enters it.
static GATE: Gate = Gate::new("cuda", || true);

/// Runs kernels on an NVIDIA GPU, on a stream of its own in the GPU's primary context, or on one
/// that it [adopts](Self::adopt).
///
/// Each call leaves the stream's context current on the calling thread.
pub struct CudaDriver {
    info: DeviceInfo,
    device: Arc<Device>,
    memory: Memory,
    queue: Mutex<Queue>,
    fault_flag: Mutex<Option<FaultFlag>>,
    shares_page_tables: bool,
}

impl CudaDriver {
    /// Opens the one of the [`devices`] that has this [`index`](DeviceInfo::index).
    pub fn open(index: usize) -> Result<Self> {
        GATE.load(|| Self::first(Device::open(Gpu::find(index)?)?))
    }

    fn first(device: Device) -> Result<Self> {
        let (info, device) = (device.gpu.describe()?, Arc::new(device));
        let memory = Memory::new(&device, &info)?;
        Self::new(info, device, memory)
    }

    fn new(info: DeviceInfo, device: Arc<Device>, memory: Memory) -> Result<Self> {
        let shares_page_tables = device
            .gpu
            .has(sys::CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES)?;
        let bytes = queue::STATUS_BYTES as u64;
        let status = match device.is_adopted() {
            true => memory.allocate_aside(bytes)?,
            false => memory.allocate(bytes)?.ok_or_else(|| info.out_of_memory(bytes))?,
        };
        let (queue, fault_flag) = (Mutex::new(Queue::new(status)), Mutex::default());
        let driver = Self { info, device, memory, queue, fault_flag, shares_page_tables };
        if !driver.device.is_adopted() {
            // SAFETY: this is the whole allocation.
            unsafe { driver.fill(status, bytes, 0)? };
        }
        Ok(driver)
    }

    /// Whether CUDA knows `data`, as when it is pinned. A copy then reads it asynchronously, whereas
    /// pageable memory is staged before the call returns.
    fn reads_in_place(&self, data: &[u8]) -> Result<bool> {
        let (mut attribute, mut kind) = (sys::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0u32);
        let mut value = (&raw mut kind).cast();
        // SAFETY: the attribute is a `u32`, which is zero for memory that CUDA does not know.
        unsafe { sys::cuPointerGetAttributes(1, &mut attribute, &mut value, data.as_ptr() as u64) }
            .check("upload")?;
        Ok(kind != 0 || self.shares_page_tables)
    }
}

impl Drop for CudaDriver {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        let status = lock(&self.queue).status;
        // SAFETY: the driver allocated the block, and launches nothing more.
        unsafe {
            match self.device.is_adopted() {
                true => self.memory.free_aside(status),
                false => self.memory.free(status),
            }
        }
        // It fails only in a context that is lost, where nothing runs.
        let _ = self.device.wait();
    }
}

fn own<T: 'static>(handle: &Handle) -> Result<&T> {
    handle.downcast_ref().ok_or_else(|| failed("use a handle", "it is another driver's"))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

// SAFETY: everything, frees too, goes in order on one stream, and CUDA aligns memory to 256 bytes.
unsafe impl Driver for CudaDriver {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, bytes: u64) -> Result<u64> {
        let _call = GATE.enter()?;
        self.memory.allocate(bytes)?.ok_or_else(|| self.info.out_of_memory(bytes))
    }

    fn allocate_pinned(&self, bytes: u64) -> Result<Option<PinnedMemory>> {
        let _call = GATE.enter()?;
        pinned::allocate(&self.device, bytes)?
            .ok_or_else(|| self.info.out_of_memory(bytes))
            .map(Some)
    }

    fn keep_mapped(&self, work: &mut dyn FnMut()) -> Result<()> {
        GATE.enter().map(|_call| work())
    }

    unsafe fn free(&self, address: u64, _: u64) {
        let Ok(_call) = GATE.enter() else { return };
        // SAFETY: the caller's promise.
        unsafe { self.memory.free(address) }
    }

    unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()> {
        let _call = GATE.enter()?;
        let stream = self.device.enter()?;
        let must_wait = self.reads_in_place(data)?;
        // SAFETY: the caller's promise; and `data` has been staged or copied by the return.
        unsafe { sys::cuMemcpyHtoDAsync_v2(address, data.as_ptr().cast(), data.len(), stream) }
            .check("upload")?;
        if must_wait { self.device.wait() } else { Ok(()) }
    }

    unsafe fn read(&self, address: u64, data: &mut [u8]) -> Result<()> {
        let _call = GATE.enter()?;
        let stream = self.device.enter()?;
        // SAFETY: the caller's promise; and the wait keeps `data` borrowed until it is written.
        unsafe { sys::cuMemcpyDtoHAsync_v2(data.as_mut_ptr().cast(), address, data.len(), stream) }
            .check("download")?;
        self.device.wait()
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()> {
        let _call = GATE.enter()?;
        // SAFETY: the caller's promise.
        unsafe { self.device.copy(from, to, bytes) }
    }

    unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()> {
        let _call = GATE.enter()?;
        // SAFETY: the caller's promise.
        unsafe { self.device.fill(address, bytes, word) }
    }

    unsafe fn load(&self, shader: &'static Shader, code: &'static [u8]) -> Result<Program> {
        let _call = GATE.enter()?;
        let load =
            || GATE.load(|| outside_capture(|| program::Program::load(&self.device, shader, code)));
        // Code takes memory too, and the pool may hold all that is free.
        let program = load().or_else(|_| self.reclaim().and_then(|()| load()))?;
        Ok(lock(&self.queue).add(program))
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let _call = GATE.enter()?;
        // SAFETY: the caller's promise.
        unsafe { lock(&self.queue).launch(&self.device, launch) }
    }

    unsafe fn launch_timed(&self, launch: &Launch<'_>) -> Result<[Handle; 2]> {
        let (_call, mut queue) = (GATE.enter()?, lock(&self.queue));
        let start = Event::timestamp(&self.device)?;
        // SAFETY: the caller's promise.
        unsafe { queue.launch(&self.device, launch)? };
        Ok([Box::new(start), Box::new(Event::timestamp(&self.device)?)])
    }

    fn resident_workgroups(&self, launch: &Launch<'_>) -> Result<u32> {
        let _call = GATE.enter()?;
        Ok(lock(&self.queue).occupancy(launch)? * self.info.compute_units.unwrap_or(1))
    }

    fn synchronize(&self) -> Result<()> {
        let _call = GATE.enter()?;
        self.memory.release_deferred()?;
        lock(&self.queue).synchronize(&self.device)
    }

    fn timestamp(&self) -> Result<Handle> {
        let _call = GATE.enter()?;
        Ok(Box::new(Event::timestamp(&self.device)?))
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        let _call = GATE.enter()?;
        own::<Event>(end)?.since(own(start)?)
    }

    fn reclaim(&self) -> Result<()> {
        let _call = GATE.enter()?;
        self.memory.reclaim()
    }

    fn allocated_bytes(&self) -> Option<u64> {
        let _call = GATE.enter().ok()?;
        self.memory.allocated_bytes()
    }

    fn open_queue(&self) -> Result<Option<Box<dyn Driver>>> {
        let _call = GATE.enter()?;
        let device = Arc::new(self.device.beside()?);
        let memory = self.memory.share_with(&device);
        Ok(Some(Box::new(Self::new(self.info.clone(), device, memory)?)))
    }

    fn address_space(&self) -> Option<usize> {
        Some(self.device.context.addr())
    }

    fn reach(&self, other: &dyn Driver) -> Result<bool> {
        let Some(other) = (other as &dyn Any).downcast_ref::<Self>() else { return Ok(false) };
        let (_call, mut is_peer) = (GATE.enter()?, 0);
        let gpus = (self.device.gpu.handle, other.device.gpu.handle);
        if gpus.0 == gpus.1 {
            return Ok(true);
        }
        // SAFETY: each handle is a GPU's.
        unsafe { sys::cuDeviceCanAccessPeer(&mut is_peer, gpus.0, gpus.1) }.check("query a GPU")?;
        // A GPU can have too many peers, and the copy then goes through the host.
        Ok(is_peer != 0 && other.memory.open_to(&self.device).is_ok())
    }

    fn is_captured(&self) -> bool {
        // SAFETY: `enter` has made the context current.
        let has_capture = |stream| unsafe { interop::capture_of(stream) }.is_some();
        self.device.is_adopted()
            && GATE.enter().is_ok_and(|_call| self.device.enter().is_ok_and(has_capture))
    }

    fn has_faulted(&self) -> Result<bool> {
        let _call = GATE.enter()?;
        self.read_fault_flag()
    }

    fn mark(&self) -> Result<Handle> {
        let _call = GATE.enter()?;
        Ok(Box::new(Event::mark(&self.device)?))
    }

    fn wait_until(&self, mark: &Handle) -> Result<()> {
        let _call = GATE.enter()?;
        own::<Event>(mark)?.wait()
    }

    fn continue_after(&self, mark: &Handle) -> Result<()> {
        let _call = GATE.enter()?;
        own::<Event>(mark)?.hold_back(&self.device)
    }

    unsafe fn record(&self, commands: &[Command<'_>]) -> Result<Option<Handle>> {
        let _call = GATE.enter()?;
        // SAFETY: the caller's promise.
        Ok(Some(Box::new(unsafe { lock(&self.queue).record(&self.device, commands)? })))
    }

    unsafe fn replay(&self, sequence: &Handle) -> Result<()> {
        let _call = GATE.enter()?;
        // SAFETY: the caller's promise.
        unsafe { lock(&self.queue).replay(own(sequence)?) }
    }
}
