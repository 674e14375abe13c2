//! The driver's interface on WebAssembly, where it never opens: lanes need fibers, and a fault needs unwinding.

mod device;
#[expect(dead_code, reason = "no driver reads the options")]
mod options;

use std::convert::Infallible;
use std::time::Duration;

use khal_runtime::{DeviceInfo, Driver, Error, Handle, KernelInfo, Launch, Result};

pub use device::{HostDevice, host_entry};
pub use options::{CpuMode, CpuOptions};

/// Would run kernels on the host's cores. On WebAssembly it has no values.
pub struct CpuDriver(Infallible);

impl CpuDriver {
    /// Fails, with the reason.
    pub fn new(_: CpuOptions) -> Result<Self> {
        Err(Error::NoDevice("WebAssembly cannot run kernels on the CPU; use WebGPU".to_owned()))
    }

    /// Fails, as [`new`](Self::new) does.
    pub fn with_split_code(options: CpuOptions) -> Result<Self> {
        Self::new(options)
    }

    /// Sets the name of the backend in the device's description.
    pub fn named(self, _: &'static str) -> Self {
        self
    }

    /// How this device runs a kernel.
    pub fn mode(&self, _: &KernelInfo) -> CpuMode {
        match self.0 {}
    }
}

/// Methods of a type that has no values.
macro_rules! uncallable {
    ($([$($start:tt)*]($($parameter:ty),*) -> $result:ty;)*) => {
        $($($start)*(&self, $(_: $parameter),*) -> $result { match self.0 {} })*
    };
}

// SAFETY: no method can be called.
unsafe impl Driver for CpuDriver {
    uncallable! {
        [fn info]() -> &DeviceInfo;
        [fn allocate](u64) -> Result<u64>;
        [unsafe fn free](u64, u64) -> ();
        [unsafe fn write](u64, &[u8]) -> Result<()>;
        [unsafe fn read](u64, &mut [u8]) -> Result<()>;
        [unsafe fn copy](u64, u64, u64) -> Result<()>;
        [unsafe fn fill](u64, u64, u32) -> Result<()>;
        [unsafe fn launch](&Launch<'_>) -> Result<()>;
        [fn resident_workgroups](&Launch<'_>) -> Result<u32>;
        [fn synchronize]() -> Result<()>;
        [fn timestamp]() -> Result<Handle>;
        [fn elapsed](&Handle, &Handle) -> Result<Duration>;
    }
}
