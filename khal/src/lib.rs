//! The host side of khal: choose a device, move data, and launch kernels.
//!
//! A loop over a buffer is a [parallel iterator](iter). Other kernels are
//! written with `khal-std`, and `khal-build` compiles them for GPUs. A [`Device`]
//! dereferences to a [`Context`], which has the methods that make buffers and wait for work.

mod backends;
#[cfg(all(feature = "cuda", not(target_family = "wasm")))]
pub mod cuda;
mod device;
mod interop;
pub mod iter;
#[cfg(feature = "wgpu")]
pub mod wgpu;

pub use device::Device;
pub use khal_backend_cpu::{Cpu, CpuMode, CpuOptions, HostDevice, host_geometry};
pub use khal_runtime::{
    Buffer, BufferSlice, BufferSliceMut, Context, Event, Launcher, Recording, Timer,
};
pub use khal_runtime::{BufferChunksMut, BufferView, BufferViewMut, Data};
pub use khal_runtime::{DeviceInfo, DeviceKind, Error, Extent, Fault, Grid, LaunchGrid, Limits};
pub use khal_runtime::{KernelTime, MAX_QUEUES, PinnedBuffer, Profile, Result};
pub use khal_std::kernels;

/// Gives buffers their [parallel iterators](iter). It has no names, so none clashes with rayon's.
pub mod prelude {
    pub use crate::iter::{ParallelBuffer as _, ParallelBufferMut as _};
}
