//! An open wgpu device, and the waits for it.

use std::sync::{Arc, Mutex, Weak};

use khal_runtime::{DeviceInfo, Error, Result};

use super::error::{Failure, capture, failed};
use super::identity::Identity;
use super::outcomes::{Loss, Outcomes};
use super::{GATE, features, lock};

static OPEN: Mutex<Vec<Weak<Device>>> = Mutex::new(Vec::new());

pub struct Device {
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: Arc<DeviceInfo>,
    pub limits: wgpu::Limits,
    pub features: wgpu::Features,
    pub identity: Identity,
    pub outcomes: Outcomes,
}

impl Device {
    pub fn new(
        raw: wgpu::Device,
        queue: wgpu::Queue,
        loss: Loss,
        index: usize,
    ) -> Result<Arc<Self>> {
        let (adapter, limits, features) = (raw.adapter_info(), raw.limits(), raw.features());
        let info = Arc::new(features::describe(index, &adapter, &limits, features)?);
        let (identity, outcomes) = (Identity::of(&adapter), Outcomes::new(loss));
        let device = Arc::new(Self { raw, queue, info, limits, features, identity, outcomes });
        let mut open = lock(&OPEN);
        open.retain(|device| device.strong_count() > 0);
        open.push(Arc::downgrade(&device));
        Ok(device)
    }

    /// A buffer of zeros. A browser reports a failure at the next wait.
    pub fn create_buffer(&self, size: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let descriptor =
            wgpu::BufferDescriptor { label: Some("khal"), size, usage, mapped_at_creation: false };
        let (buffer, verdict) = capture(&self.raw, || self.raw.create_buffer(&descriptor));
        let info = self.info.clone();
        let explain = move |failure| match failure {
            Failure { is_out_of_memory: true, .. } => Err(info.out_of_memory(size)),
            Failure { message, .. } => Err(failed("make a buffer", message)),
        };
        self.outcomes.settle(verdict, explain).map(|()| buffer)
    }

    /// Makes objects that fail only on a broken device.
    pub fn create<T>(&self, action: &'static str, work: impl FnOnce() -> T) -> Result<T> {
        let (value, verdict) = capture(&self.raw, work);
        self.outcomes.settle(verdict, move |it| Err(failed(action, it.message))).map(|()| value)
    }

    /// Blocks until all that has been submitted has run, and wgpu has called its callbacks.
    pub fn wait(&self) -> Result<()> {
        refuse_in_browser("wait for the device", "synchronize_async")?;
        let _call = GATE.enter()?;
        self.poll(wgpu::wgt::PollType::wait_indefinitely());
        self.check_loss()
    }

    /// Fails if the device is lost. wgpu tells only the program of the loss of its own device, so this asks.
    pub fn check_loss(&self) -> Result<()> {
        #[cfg(not(target_family = "wasm"))]
        if self.raw.as_core().is_some_and(|core| !core.is_valid()) {
            self.outcomes.loss.note("it has been destroyed, or its driver has failed");
        }
        self.outcomes.loss.check()
    }

    /// Tells whether the queue is empty or lost. `wgpu::Device::poll` would panic on a lost device.
    #[cfg(not(target_family = "wasm"))]
    fn poll(&self, how: wgpu::wgt::PollType<u64>) -> bool {
        let Some(core) = self.raw.as_core() else { return true };
        let status = core.poll(how).inspect_err(|error| self.outcomes.loss.note(error));
        self.check_loss().is_err() || status.is_ok_and(|status| status.is_queue_empty())
    }

    #[cfg(target_family = "wasm")]
    fn poll(&self, _: wgpu::wgt::PollType<u64>) -> bool {
        true
    }
}

/// Frees `buffer` after the work that has been submitted.
pub fn release(buffer: wgpu::Buffer) {
    // A browser would wait for its garbage collector. Elsewhere `destroy` would block during another
    // thread's wait.
    if cfg!(target_family = "wasm") {
        buffer.destroy();
    }
}

pub fn all_are_idle() -> bool {
    let open: Vec<_> = lock(&OPEN).iter().filter_map(Weak::upgrade).collect();
    open.iter().all(|device| device.poll(wgpu::wgt::PollType::Poll))
}

/// The error of a blocking call in a browser, whose GPU makes progress only between tasks.
pub fn refuse_in_browser(action: &str, async_form: &str) -> Result<()> {
    if cfg!(target_family = "wasm") {
        return Err(Error::Invalid(format!(
            "cannot block to {action} in a browser: use `{async_form}`"
        )));
    }
    Ok(())
}
