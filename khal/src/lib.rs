//! The host side of khal: choose a device, move data, and launch kernels.
//!
//! Kernels are written with `khal-std`, and `khal-build` compiles them for GPUs. A [`Device`]
//! dereferences to a [`Context`], which has the methods that make buffers and wait for work.

mod backends;
mod device;
mod interop;

pub use device::Device;
pub use khal_backend_cpu::{Cpu, CpuMode, CpuOptions, HostDevice, host_geometry};
pub use khal_runtime::{
    Buffer, BufferSlice, BufferSliceMut, Context, Event, Launcher, Recording, Timer,
};
pub use khal_runtime::{BufferView, BufferViewMut};
pub use khal_runtime::{DeviceInfo, DeviceKind, Error, Extent, Fault, Grid, LaunchGrid, Limits};
pub use khal_runtime::{KernelTime, MAX_QUEUES, PinnedBuffer, Profile, Result};
