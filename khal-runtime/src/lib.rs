//! The host side of khal: buffers, launches, and the [`Driver`] that a backend implements.
//!
//! Every check on a launch or a transfer happens here, once, so drivers can trust what they get.
//! Programs use `khal`, which has what they need of this crate.

mod across;
mod allocation;
mod arguments;
mod asynchronous;
#[doc(hidden)]
pub mod axes;
mod binding;
mod buffer;
mod chunks;
mod command;
mod context;
mod data;
mod driver;
pub mod embedded;
mod error;
mod fault;
#[doc(hidden)]
pub mod fork;
#[doc(hidden)]
pub mod format;
#[doc(hidden)]
pub mod gate;
mod grid;
#[doc(hidden)]
pub mod identity;
mod info;
mod kernel;
mod launch;
pub mod layout;
pub mod manifest;
mod pinned;
#[doc(hidden)]
pub mod precondition;
mod printing;
mod process;
mod profile;
mod queue;
mod recording;
mod replays;
mod scratch;
mod staging;
mod tensor_map;
mod timer;
#[doc(hidden)]
pub mod tuning;
mod variants;
mod view;
mod wrapper;

pub use arguments::{ArgumentReader, Arguments, MAX_ARGUMENT_BYTES};
pub use binding::Binding;
pub use buffer::{Buffer, BufferSlice, BufferSliceMut, MAX_BUFFER_LEN};
#[doc(hidden)]
pub use bytemuck::Pod;
pub use chunks::BufferChunksMut;
pub use command::{Command, HostEntry, IndirectGrid, Launch, Program};
pub use context::Context;
pub use data::Data;
pub use driver::{ALLOCATION_ALIGN, Driver, Handle, Pending};
pub use error::{Error, Result};
pub use fault::Fault;
pub use grid::{Extent, Grid, GridLimit, LaunchGrid};
pub use info::{DeviceInfo, DeviceKind, Limits};
pub use kernel::{DEFAULT_HEAP_BYTES, DEFAULT_RECURSION_DEPTH, Kernel, KernelInfo, Launcher};
pub use launch::{launch, resident_workgroups};
pub use pinned::{PinnedBuffer, PinnedMemory};
#[doc(hidden)]
pub use printing::print_log;
pub use profile::{KernelTime, Profile};
pub use queue::{Event, MAX_QUEUES};
pub use recording::Recording;
#[doc(hidden)]
pub use replays::enter_kernel_thread;
#[doc(hidden)]
pub use scratch::ScratchWords;
pub use timer::Timer;
pub use view::{BufferView, BufferViewMut};

/// Whether a thread can wait for a device, and read a clock. In a browser it can do neither.
const CAN_BLOCK: bool = !cfg!(target_family = "wasm");

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
