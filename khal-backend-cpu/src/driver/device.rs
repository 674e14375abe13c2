//! A device that runs kernels on the host, with any backend type.

use std::marker::PhantomData;
use std::ops::Deref;

use khal_core::Backend;
use khal_runtime::{ArgumentReader, Context, HostEntry, Kernel, Launcher, Result};

use super::{CpuDriver, CpuOptions};
use crate::intrinsics::running;

/// The code of one lane of `K` with the backend `B`, for a [`CpuDriver`] to run.
pub fn host_entry<K: Kernel, B: Backend>() -> HostEntry {
    // No device runs it there, so the program need not hold it.
    if cfg!(target_family = "wasm") {
        return |_| unreachable!("WebAssembly has no CPU device");
    }
    |arguments| {
        running::set::<B>();
        // SAFETY: a driver calls a launch's entry with that launch's arguments.
        unsafe { K::run::<B>(ArgumentReader::new(arguments.as_ptr())) }
    }
}

/// The host's cores, running kernels with the backend `B`.
///
/// `B` is [`Cpu`](crate::Cpu), or a backend that forwards to it for its geometry and its waits.
#[derive(Clone, Debug)]
pub struct HostDevice<B> {
    context: Context,
    backend: PhantomData<fn() -> B>,
}

impl<B: Backend> HostDevice<B> {
    /// A device with the default options.
    pub fn new() -> Result<Self> {
        Self::with_options(CpuOptions::default())
    }

    /// A device with `options`.
    pub fn with_options(options: CpuOptions) -> Result<Self> {
        Ok(Self::with_context(Context::new(CpuDriver::new(options)?)))
    }

    /// A device on `context`, whose driver is a [`CpuDriver`] or wraps one.
    pub fn with_context(context: Context) -> Self {
        Self { context, backend: PhantomData }
    }

    /// The same device, with work going to [another queue](Context::queue).
    pub fn queue(&self, number: usize) -> Result<Self> {
        self.context.queue(number).map(Self::with_context)
    }
}

impl<B> Deref for HostDevice<B> {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.context
    }
}

// SAFETY: a backend's safe methods are safe wherever they are called.
unsafe impl<B: Backend> Launcher for HostDevice<B> {
    fn context(&self) -> &Context {
        &self.context
    }

    fn host_entry<K: Kernel>(&self) -> HostEntry {
        host_entry::<K, B>()
    }
}
