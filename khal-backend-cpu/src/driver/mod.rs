//! The CPU as a device. Work is done by the time each call returns, and a kernel's panic waits for
//! the next `synchronize`, as on a GPU.

mod device;
mod grid;
mod memory;
mod options;
mod overflow;
mod panics;
mod scheduler;
mod scratch;
mod split;
mod stacks;
mod threads;
mod trials;

use std::borrow::Cow;
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use khal_core::feature;
use khal_runtime::fork::ShortMutex;
use khal_runtime::{DeviceInfo, DeviceKind, Driver, Error, Fault, Launch};
use khal_runtime::{Handle, KernelInfo, PinnedMemory, Result};

pub use device::{HostDevice, host_entry};
pub use options::{CpuMode, CpuOptions};

use crate::abi;
use crate::intrinsics::workgroup::Shape;
use memory::{Heap, pointer};
use threads::Threads;

/// Runs kernels on the host's cores.
pub struct CpuDriver {
    info: DeviceInfo,
    heap: Arc<Heap>,
    threads: Arc<Threads>,
    stack_mib: u32,
    shares_buffers: bool,
    /// Where to find split code, if the device uses it.
    library: Option<Arc<split::Library>>,
    faults: ShortMutex<(Vec<Fault>, u32)>,
}

impl CpuDriver {
    /// Opens a device that runs every kernel as fibers, with whatever backend the launcher has.
    pub fn new(options: CpuOptions) -> Result<Self> {
        let CpuOptions { subgroup_size, threads, .. } = options;
        if !subgroup_size.is_power_of_two() || !(4..=128).contains(&subgroup_size) {
            let rule = "a subgroup size is a power of two from 4 to 128";
            return Err(Error::Invalid(format!("{rule}, and {subgroup_size} is not")));
        }
        if threads == Some(0) {
            return Err(Error::Invalid("a CPU device needs at least one thread".to_owned()));
        }
        let stack_mib = stacks::size(options.stack_mib)?;
        let threads = match threads.map(Threads::new) {
            Some(own) => own.start().map(|()| Arc::new(own))?,
            None => Threads::shared(),
        };
        let count = threads.count();
        let name = format!("{count} thread{}", if count == 1 { "" } else { "s" });
        let mut info = DeviceInfo::new("cpu", 0, name, DeviceKind::Cpu);
        info.subgroup_size = subgroup_size;
        info.compute_units = Some(count as u32);
        info.features = vec![feature::DEVICE_BARRIER.into(), feature::CROSS_DEVICE_SCOPE.into()];
        Ok(Self {
            info,
            heap: Arc::default(),
            threads,
            stack_mib,
            shares_buffers: options.shares_buffers,
            library: None,
            faults: ShortMutex::default(),
        })
    }

    /// Opens a device that runs a kernel's split code if it has any, and else fibers. Split code
    /// ignores the launcher's backend, which should be [`Cpu`](crate::Cpu).
    pub fn with_split_code(options: CpuOptions) -> Result<Self> {
        let library = Some(Arc::new(split::Library::new(options.vector_lanes)?));
        Ok(Self { library, ..Self::new(options)? })
    }

    /// Sets the name of the backend in the device's description.
    pub fn named(mut self, backend: &'static str) -> Self {
        self.info.backend = backend;
        self
    }

    /// How this device runs `kernel`.
    pub fn mode(&self, kernel: &KernelInfo) -> CpuMode {
        match self.split_code(kernel) {
            Ok(code) => CpuMode::Split { lanes: code.lanes },
            Err(reason) => CpuMode::Fibers { reason: reason.into_owned() },
        }
    }

    fn split_code(&self, kernel: &KernelInfo) -> Result<split::Code, Cow<'static, str>> {
        let library = self.library.as_ref().ok_or("this device runs only fibers")?;
        if self.info.subgroup_size != abi::SUBGROUP {
            return Err("split code has subgroups of 32 lanes, and this device does not".into());
        }
        let code = library.find(kernel)?;
        match self.fits(&code, 0) {
            true => Ok(code),
            false => Err("its workgroup memory is over the device's limit".into()),
        }
    }

    /// Whether the workgroup memory is within the limit. If not, the kernel runs as fibers, which report
    /// the line that asks for too much.
    fn fits(&self, code: &split::Code, launch_sized: u32) -> bool {
        let bytes = code.shader.workgroup_memory + u64::from(launch_sized);
        bytes <= self.info.limits.workgroup_memory.into()
    }
}

fn failed(action: &'static str, cause: impl ToString) -> Error {
    Error::Driver { backend: "cpu", action, cause: cause.to_string() }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

// SAFETY: addresses are the host's own, and every call has finished when it returns.
unsafe impl Driver for CpuDriver {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, bytes: u64) -> Result<u64> {
        self.heap.allocate(bytes).ok_or_else(|| self.info.out_of_memory(bytes))
    }

    unsafe fn free(&self, address: u64, bytes: u64) {
        // SAFETY: the caller's promise.
        unsafe { self.heap.free(address, bytes) }
    }

    unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { pointer::<u8>(address).copy_from_nonoverlapping(data.as_ptr(), data.len()) };
        Ok(())
    }

    unsafe fn read(&self, address: u64, data: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { pointer::<u8>(address).copy_to_nonoverlapping(data.as_mut_ptr(), data.len()) };
        Ok(())
    }

    unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { pointer::<u8>(to).copy_from_nonoverlapping(pointer(from), bytes as usize) };
        Ok(())
    }

    unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { memory::fill(pointer(address), bytes as usize / 4, word) };
        Ok(())
    }

    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()> {
        let shape = Shape {
            workgroup_size: launch.kernel.workgroup_size,
            workgroup_count: launch.workgroup_count,
            subgroup_size: self.info.subgroup_size,
            launch_sized_memory: launch.launch_sized_memory,
            memory_limit: self.info.limits.workgroup_memory,
        };
        let outcome = match self.split_code(&launch.kernel) {
            Ok(code) if self.fits(&code, launch.launch_sized_memory) => {
                split::run(&self.threads, launch, code)
            }
            _ => grid::run(&self.threads, launch, shape, &self.info, self.stack_mib),
        };
        match outcome {
            Err(Error::Fault(fault)) => {
                let (faults, unrecorded) = &mut *self.faults.lock();
                match faults.len() < khal_core::status::CAPACITY {
                    true => faults.push(*fault),
                    false => *unrecorded = unrecorded.saturating_add(1),
                }
                Ok(())
            }
            other => other,
        }
    }

    fn resident_workgroups(&self, launch: &Launch<'_>) -> Result<u32> {
        Ok(grid::resident_workgroups(launch))
    }

    fn synchronize(&self) -> Result<()> {
        let (faults, unrecorded) = mem::take(&mut *self.faults.lock());
        Fault::combine(faults, unrecorded)
    }

    fn timestamp(&self) -> Result<Handle> {
        Ok(Box::new(Instant::now()))
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        let instants = start.downcast_ref::<Instant>().zip(end.downcast_ref::<Instant>());
        let (start, end) = instants.ok_or_else(|| failed("read a timer", "it is not its own"))?;
        Ok(end.duration_since(*start))
    }

    fn allocate_pinned(&self, bytes: u64) -> Result<Option<PinnedMemory>> {
        PinnedMemory::on_heap(bytes).ok_or_else(|| self.info.out_of_memory(bytes)).map(Some)
    }

    fn allocated_bytes(&self) -> Option<u64> {
        Some(self.heap.allocated_bytes())
    }

    fn open_queue(&self) -> Result<Option<Box<dyn Driver>>> {
        Ok(Some(Box::new(Self {
            info: self.info.clone(),
            heap: self.heap.clone(),
            threads: self.threads.clone(),
            stack_mib: self.stack_mib,
            shares_buffers: self.shares_buffers,
            library: self.library.clone(),
            faults: ShortMutex::default(),
        })))
    }

    fn address_space(&self) -> Option<usize> {
        self.shares_buffers.then_some(0)
    }

    fn has_host_addresses(&self) -> bool {
        true
    }

    fn wait_until(&self, _: &Handle) -> Result<()> {
        Ok(())
    }

    fn continue_after(&self, _: &Handle) -> Result<()> {
        Ok(())
    }
}
