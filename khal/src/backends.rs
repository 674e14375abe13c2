//! The list of built-in backends.

use khal_backend_cpu::{Cpu, CpuDriver, CpuOptions, host_entry};
use khal_runtime::{Context, DeviceInfo, HostEntry, Kernel, Result};

/// How to find and open the devices of one backend.
pub struct Backend {
    pub name: &'static str,
    /// Whether its devices are used without being asked for by name.
    pub listed: bool,
    /// Each of its devices in order, or why that is of no use; or why it has none.
    pub devices: fn() -> Result<Vec<Result<DeviceInfo>>>,
    pub open: fn(usize) -> Result<Context>,
}

/// Of two devices of one kind, the one whose backend comes first is the better.
pub const BACKENDS: &[Backend] = &[
    #[cfg(all(feature = "cuda", not(any(khal_device, target_family = "wasm"))))]
    Backend {
        name: "cuda",
        listed: true,
        devices: khal_backend_cuda::devices,
        open: |index| khal_backend_cuda::CudaDriver::open(index).map(Context::new),
    },
    #[cfg(all(feature = "vulkan", not(any(khal_device, target_family = "wasm"))))]
    Backend {
        name: "vulkan",
        listed: true,
        devices: khal_backend_spirv::devices,
        open: |index| khal_backend_spirv::VulkanDriver::open(index).map(Context::new),
    },
    Backend {
        name: "cpu",
        listed: true,
        devices: || Ok(vec![Ok(open_cpu(0)?.info().clone())]),
        open: open_cpu,
    },
    Backend {
        name: "cpu-fibers",
        listed: false,
        devices: || Ok(vec![Ok(open_fibers(0)?.info().clone())]),
        open: open_fibers,
    },
    #[cfg(all(feature = "check", not(any(khal_device, target_family = "wasm"))))]
    Backend {
        name: "check",
        listed: false,
        devices: || Ok(vec![Ok(khal_backend_check::device()?.info().clone())]),
        open: |_| Ok(Context::clone(&*khal_backend_check::device()?)),
    },
];

fn open_cpu(_: usize) -> Result<Context> {
    Ok(Context::new(CpuDriver::with_split_code(CpuOptions::default())?))
}

fn open_fibers(_: usize) -> Result<Context> {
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
