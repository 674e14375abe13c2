//! The devices that calls run on. They stay open, since a framework's graph can hold their kernels.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use khal::{CpuOptions, Device, Result};
use pyo3::prelude::*;

use crate::lock;

/// `CU_STREAM_PER_THREAD`, which is another stream on each thread.
const PER_THREAD: usize = 2;

/// A process, a GPU, a stream, and for `PER_THREAD` a thread.
type Key = (u32, usize, usize, usize);

static ON_STREAMS: Mutex<BTreeMap<Key, Device>> = Mutex::new(BTreeMap::new());

/// The device on a framework's `stream`. That is alive during a call, and afterwards if the device [`is_kept`].
pub fn on_stream(gpu: usize, stream: usize) -> Result<Device> {
    static THREADS: AtomicUsize = AtomicUsize::new(1);
    thread_local!(static THREAD: usize = THREADS.fetch_add(1, Relaxed));
    let thread = if stream == PER_THREAD { THREAD.with(|it| *it) } else { 0 };
    let key = (khal_runtime::fork::generation(), gpu, stream, thread);
    if let Some(device) = lock(&ON_STREAMS).get(&key) {
        return Ok(device.clone());
    }
    // SAFETY: it is never dropped, and `synchronize` leaves its stream alone.
    let device = unsafe { Device::from_cuda_gpu(gpu, ptr::with_exposed_provenance_mut(stream)) }?;
    Ok(lock(&ON_STREAMS).entry(key).or_insert(device).clone())
}

/// Whether more than one call and the list above hold `device`, as a buffer in a `static` does.
pub fn is_kept(device: &Device) -> bool {
    device.holders() > 2
}

/// This thread's own queue on a GPU, or else on the CPU, so that it never gets another thread's panic.
pub fn own(gpu: Option<usize>) -> Result<Device> {
    thread_local!(static OWN: RefCell<BTreeMap<Option<usize>, Device>> = RefCell::default());
    if let Some(device) = OWN.with_borrow(|own| own.get(&gpu).cloned()) {
        return Ok(device);
    }
    let cpu = || Device::cpu_with(CpuOptions::default().share_buffers());
    let device = gpu.map_or_else(cpu, |gpu| Device::open(&format!("cuda:{gpu}")))?;
    OWN.with_borrow_mut(|own| own.insert(gpu, device.clone()));
    Ok(device)
}

/// Waits for every GPU that this module has used, and raises `KernelPanic` if one of its kernels has panicked.
#[pyfunction]
pub fn synchronize(py: Python<'_>) -> crate::Result<()> {
    let process = khal_runtime::fork::generation();
    let devices = lock(&ON_STREAMS).clone().into_iter().filter(|(key, _)| key.0 == process);
    let wait = |(_, device): (_, Device)| {
        khal::cuda::keep_current_context(|| khal::cuda::synchronize_context(&device))
    };
    Ok(py.detach(|| khal::Error::combine(devices.map(wait)))?)
}
