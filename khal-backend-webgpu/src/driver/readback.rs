//! Bytes on their way to the host.

use futures_channel::oneshot;
use khal_runtime::Result;

use super::device::{Device, release};
use super::error::failed;
use super::outcomes::Loss;

pub struct Readback {
    staging: wgpu::Buffer,
    mapped: oneshot::Receiver<Result<(), wgpu::BufferAsyncError>>,
    loss: Loss,
}

impl Readback {
    /// Maps `staging`, after the work that has been submitted.
    pub fn start(device: &Device, staging: wgpu::Buffer) -> Result<Self> {
        let (sender, mapped) = oneshot::channel();
        let map = || staging.map_async(wgpu::MapMode::Read, .., |result| _ = sender.send(result));
        device.create("read a buffer", map)?;
        Ok(Self { staging, mapped, loss: device.outcomes.loss.clone() })
    }

    /// Passes the bytes to `take`. Outside a browser, they come only if the device is waited for.
    pub async fn finish<T>(self, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        if !matches!(self.mapped.await, Ok(Ok(()))) {
            self.loss.note("a buffer could not be mapped");
        }
        self.loss.check()?;
        let view = self.staging.get_mapped_range(..).map_err(|it| failed("read a buffer", it))?;
        let value = take(&view);
        drop(view);
        release(self.staging);
        Ok(value)
    }
}
