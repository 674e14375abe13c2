//! Finds adapters, and opens them.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::LazyLock;

use futures_util::FutureExt;
use khal_runtime::{DeviceInfo, Error, Result};

use super::error::failed;
use super::features::{self, Level};
use super::{GATE, WebGpuDriver};

static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    let mut flags = wgpu::InstanceFlags::empty();
    // khal checks indirect grids itself, but on DirectX this check also sets `num_workgroups`.
    flags.set(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL, cfg!(windows));
    let plain = wgpu::InstanceDescriptor::new_without_display_handle();
    let mut descriptor = wgpu::InstanceDescriptor { flags, ..plain }.with_env();
    descriptor.backends &= wgpu::Backends::PRIMARY;
    wgpu::Instance::new(descriptor)
});

/// Each adapter in order, or why it is of no use. Only in a browser is the future ever pending.
pub async fn devices() -> Result<Vec<Result<DeviceInfo>>> {
    match cfg!(target_family = "wasm") {
        true => list().await,
        false => GATE.devices(|| list().now_or_never().expect("wgpu lists adapters at once")),
    }
}

async fn list() -> Result<Vec<Result<DeviceInfo>>> {
    let describe = |(index, adapter): (usize, &wgpu::Adapter)| {
        let (limits, features) = (Level::Best.limits(adapter), Level::Best.features(adapter));
        features::describe(index, &adapter.get_info(), &limits, features)
    };
    Ok(adapters().await?.iter().enumerate().map(describe).collect())
}

async fn adapters() -> Result<Vec<wgpu::Adapter>> {
    if cfg!(target_family = "wasm") {
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let why = "this browser has no WebGPU, or has turned it off; a page gets it only over HTTPS \
                   or from localhost";
        let adapter = INSTANCE.request_adapter(&options).await;
        return adapter.map(|adapter| vec![adapter]).map_err(|_| Error::NoDevice(why.to_owned()));
    }
    let adapters = INSTANCE.enumerate_adapters(wgpu::Backends::PRIMARY).await;
    match adapters.is_empty() {
        true => {
            Err(Error::NoDevice("wgpu found no Metal, DirectX 12 or Vulkan adapter".to_owned()))
        }
        false => Ok(adapters),
    }
}

impl WebGpuDriver {
    /// Opens the one of the [`devices`] that has this [`index`](DeviceInfo::index).
    pub async fn open(index: usize, level: Level) -> Result<Self> {
        let adapters = in_gate(adapters()).await?;
        let absent = || Error::NoDevice(format!("wgpu has no adapter number {index}"));
        let adapter = adapters.get(index).ok_or_else(absent)?;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("khal"),
            required_features: level.features(adapter),
            required_limits: level.limits(adapter),
            ..Default::default()
        };
        let (device, queue) = request(adapter, &descriptor).await?;
        let driver = Self::new(device.clone(), queue, index)?;
        let loss = driver.device.outcomes.loss.clone();
        device.set_device_lost_callback(move |_, message| loss.note(message));
        Ok(driver)
    }
}

/// Requests what `descriptor` does, and also the limits and features of [`Level::Best`].
pub async fn request_device(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor<'_>,
) -> Result<(wgpu::Device, wgpu::Queue)> {
    let mut descriptor = descriptor.clone();
    descriptor.required_features |= Level::Best.features(adapter);
    descriptor.required_limits =
        descriptor.required_limits.or_better_values_from(&Level::Best.limits(adapter));
    request(adapter, &descriptor).await
}

async fn request(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor<'_>,
) -> Result<(wgpu::Device, wgpu::Queue)> {
    let refusal = |error| failed("open a device", error);
    in_gate(async { adapter.request_device(descriptor).await.map_err(refusal) }).await
}

/// Polls `future` inside the gate.
async fn in_gate<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    let mut future = pin!(future);
    poll_fn(|task| GATE.load(|| Ok(future.as_mut().poll(task)))?).await
}
