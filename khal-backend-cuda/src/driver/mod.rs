//! NVIDIA GPUs as devices, through the CUDA driver, which is loaded at run time.

mod device;
mod devices;
mod error;
mod memory;
mod program;
mod queue;
mod timestamp;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES as SHARES_PAGE_TABLES;
use cudarc::driver::sys::{self, CUpointer_attribute};
use khal_core::status::Status;
use khal_runtime::manifest::Shader;
use khal_runtime::{DeviceInfo, Driver, Error, Launch, Program, Result, Timestamp};

pub use devices::devices;

use device::Device;
use devices::Gpu;
use error::{Check, failed};
use memory::Memory;
use queue::Queue;
use timestamp::Event;

/// Runs kernels on an NVIDIA GPU, on a stream of its own in the GPU's primary context.
///
/// Each call leaves that context current on the calling thread.
pub struct CudaDriver {
    info: DeviceInfo,
    device: Arc<Device>,
    memory: Memory,
    queue: Mutex<Queue>,
    shares_page_tables: bool,
}

impl CudaDriver {
    /// Opens the one of the [`devices`] that has this [`index`](DeviceInfo::index).
    pub fn open(index: usize) -> Result<Self> {
        let gpu = Gpu::find(index)?;
        let (info, shares_page_tables) = (gpu.describe()?, gpu.has(SHARES_PAGE_TABLES)?);
        let device = Arc::new(Device::open(gpu)?);
        let memory = Memory::new(&device, &info)?;
        let bytes = size_of::<Status>() as u64;
        let status = memory.allocate(bytes)?.ok_or_else(|| out_of_memory(&info, bytes))?;
        let queue = Mutex::new(Queue::new(status));
        let driver = Self { info, device, memory, queue, shares_page_tables };
        // SAFETY: this is the whole allocation.
        unsafe { driver.fill(status, bytes, 0)? };
        Ok(driver)
    }

    /// Whether a copy from `data` reads it in place later, where otherwise CUDA stages it at once.
    fn reads_in_place(&self, data: &[u8]) -> Result<bool> {
        let (mut attribute, mut kind) =
            (CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0u32);
        let mut value = (&raw mut kind).cast();
        // SAFETY: the attribute is a `u32`, which is zero for memory that CUDA does not know.
        unsafe { sys::cuPointerGetAttributes(1, &mut attribute, &mut value, data.as_ptr() as u64) }
            .check("upload")?;
        Ok(kind != 0 || self.shares_page_tables)
    }
}

impl Drop for CudaDriver {
    fn drop(&mut self) {
        // SAFETY: the driver allocated the block, and launches nothing more.
        unsafe { self.memory.free(lock(&self.queue).status) };
        // It fails only in a context that is lost, where nothing runs.
        let _ = self.device.wait();
    }
}

fn out_of_memory(info: &DeviceInfo, bytes: u64) -> Error {
    Error::OutOfMemory { bytes: bytes.into(), device: info.to_string() }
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
        self.memory.allocate(bytes)?.ok_or_else(|| out_of_memory(&self.info, bytes))
    }

    unsafe fn free(&self, address: u64, _: u64) {
        // SAFETY: the caller's promise.
        unsafe { self.memory.free(address) }
    }

    unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()> {
        let stream = self.device.enter()?;
        let must_wait = self.reads_in_place(data)?;
        // SAFETY: the caller's promise; and `data` has been staged or copied by the return.
        unsafe { sys::cuMemcpyHtoDAsync_v2(address, data.as_ptr().cast(), data.len(), stream) }
            .check("upload")?;
        if must_wait { self.device.wait() } else { Ok(()) }
    }

    unsafe fn read(&self, address: u64, data: &mut [u8]) -> Result<()> {
        let stream = self.device.enter()?;
        // SAFETY: the caller's promise; and the wait keeps `data` borrowed until it is written.
        unsafe { sys::cuMemcpyDtoHAsync_v2(data.as_mut_ptr().cast(), address, data.len(), stream) }
            .check("download")?;
        self.device.wait()
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, bytes as usize, self.device.enter()?) }
            .check("copy")
    }

    unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { sys::cuMemsetD32Async(address, word, bytes as usize / 4, self.device.enter()?) }
            .check("fill")
    }

    fn load(&self, shader: &'static Shader, code: &'static [u8]) -> Result<Program> {
        let program = program::Program::load(&self.device, shader, code)?;
        Ok(lock(&self.queue).add(program))
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { lock(&self.queue).launch(&self.device, launch) }
    }

    fn resident_workgroups(&self, launch: &Launch<'_>) -> Result<u32> {
        Ok(lock(&self.queue).occupancy(launch)? * self.info.compute_units.unwrap_or(1))
    }

    fn synchronize(&self) -> Result<()> {
        self.memory.release_deferred()?;
        lock(&self.queue).synchronize(&self.device)
    }

    fn timestamp(&self) -> Result<Timestamp> {
        Ok(Box::new(Event::record(&self.device)?))
    }

    fn elapsed(&self, start: &Timestamp, end: &Timestamp) -> Result<Duration> {
        let events = start.downcast_ref::<Event>().zip(end.downcast_ref::<Event>());
        let (start, end) = events.ok_or_else(|| failed("read a timer", "it is not its own"))?;
        end.since(start)
    }
}
