//! The list of built-in backends.

use std::future::ready;

use khal_backend_cpu::{Cpu, CpuDriver, CpuOptions, host_entry};
use khal_runtime::{Context, DeviceInfo, HostEntry, Kernel, Pending, Result};

/// How to find and open the devices of one backend. Only in a browser is a future ever pending.
pub struct Backend {
    pub name: &'static str,
    /// Whether its devices are used without being asked for by name.
    pub listed: bool,
    /// Each of its devices in order, or why that is of no use; or why it has none.
    pub devices: fn() -> Pending<Vec<Result<DeviceInfo>>>,
    pub open: fn(usize) -> Pending<Context>,
}

/// Of two devices of one kind, the one whose backend comes first is the better.
pub const BACKENDS: &[Backend] = &[
    #[cfg(all(feature = "cuda", not(any(khal_device, target_family = "wasm"))))]
    Backend {
        name: "cuda",
        listed: true,
        devices: || now(khal_backend_cuda::devices()),
        open: |index| now(khal_backend_cuda::CudaDriver::open(index).map(Context::new)),
    },
    #[cfg(all(feature = "vulkan", not(any(khal_device, target_family = "wasm"))))]
    Backend {
        name: "vulkan",
        listed: true,
        devices: || now(khal_backend_spirv::devices()),
        open: |index| now(khal_backend_spirv::VulkanDriver::open(index).map(Context::new)),
    },
    #[cfg(all(
        any(
            feature = "webgpu",
            all(
                feature = "webgpu-if-needed",
                any(target_vendor = "apple", target_family = "wasm")
            )
        ),
        not(khal_device)
    ))]
    Backend {
        name: "webgpu",
        listed: true,
        devices: || Box::pin(khal_backend_webgpu::devices()),
        open: |index| {
            use khal_backend_webgpu::{Level, WebGpuDriver};
            Box::pin(async move { WebGpuDriver::open(index, Level::Best).await.map(Context::new) })
        },
    },
    #[cfg(all(
        any(
            feature = "webgpu",
            all(
                feature = "webgpu-if-needed",
                any(target_vendor = "apple", target_family = "wasm")
            )
        ),
        not(khal_device)
    ))]
    Backend {
        name: "webgpu-baseline",
        listed: false,
        devices: || Box::pin(khal_backend_webgpu::devices()),
        open: |index| {
            use khal_backend_webgpu::{Level, WebGpuDriver};
            Box::pin(
                async move { WebGpuDriver::open(index, Level::Baseline).await.map(Context::new) },
            )
        },
    },
    Backend { name: "cpu", listed: true, devices: || only(open_cpu()), open: |_| now(open_cpu()) },
    Backend {
        name: "cpu-fibers",
        listed: false,
        devices: || only(open_fibers()),
        open: |_| now(open_fibers()),
    },
    #[cfg(all(feature = "check", not(any(khal_device, target_family = "wasm"))))]
    Backend {
        name: "check",
        listed: false,
        devices: || only(open_check()),
        open: |_| now(open_check()),
    },
];

pub fn now<T: Send + 'static>(result: Result<T>) -> Pending<T> {
    Box::pin(ready(result))
}

/// The list of a backend that has one device.
fn only(device: Result<Context>) -> Pending<Vec<Result<DeviceInfo>>> {
    now(device.map(|device| vec![Ok(device.info().clone())]))
}

#[cfg(all(feature = "check", not(any(khal_device, target_family = "wasm"))))]
fn open_check() -> Result<Context> {
    Ok(Context::clone(&*khal_backend_check::device()?))
}

fn open_cpu() -> Result<Context> {
    Ok(Context::new(CpuDriver::with_split_code(CpuOptions::default())?))
}

fn open_fibers() -> Result<Context> {
    Ok(Context::new(CpuDriver::new(CpuOptions::default())?.named("cpu-fibers")))
}

/// The code of `K` for `backend`, if that runs kernels on the host.
pub fn entry<K: Kernel>(backend: &str) -> HostEntry {
    match backend {
        #[cfg(all(feature = "check", not(any(khal_device, target_family = "wasm"))))]
        "check" => host_entry::<K, khal_backend_check::Checked>(),
        _ => host_entry::<K, Cpu>(),
    }
}
