//! The CPU backend: workgroups spread over all cores, and lanes run as fibers.
//!
//! Kernels run as the program's own code, so `println!` and a debugger work in them. A backend
//! from another crate can forward to [`Cpu`] for whatever it does not do itself, and run on a
//! `HostDevice` (feature `driver`).

#[cfg(feature = "driver")]
mod driver;
mod intrinsics;

#[cfg(feature = "driver")]
pub use driver::{CpuDriver, CpuOptions, HostDevice, host_entry};
pub use intrinsics::Cpu;
#[doc(hidden)]
pub use intrinsics::running;
