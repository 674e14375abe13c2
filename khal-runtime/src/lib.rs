//! The host side of khal: buffers, launches, and the [`Driver`] that a backend implements.
//!
//! Every check on a launch or a transfer happens here, once, so drivers can trust what they get.

mod arguments;
mod buffer;
mod context;
mod driver;
pub mod embedded;
mod error;
mod fault;
mod grid;
mod info;
mod kernel;
mod launch;
pub mod manifest;
mod timer;

pub use arguments::{ArgumentReader, Arguments, MAX_ARGUMENT_BYTES};
pub use buffer::{Buffer, BufferSlice, BufferSliceMut, MAX_BUFFER_LEN};
pub use context::Context;
pub use driver::{ALLOCATION_ALIGN, Driver, HostEntry, Launch, Program, Timestamp};
pub use error::{Error, Result};
pub use fault::Fault;
pub use grid::{Extent, Grid};
pub use info::{DeviceInfo, DeviceKind, Limits};
pub use kernel::{Kernel, KernelInfo, Launcher};
pub use launch::{launch, resident_workgroups};
pub use timer::Timer;
