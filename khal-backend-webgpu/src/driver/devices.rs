//! Finds adapters, and opens them.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};

use futures_util::FutureExt;
use khal_runtime::{DeviceInfo, Error, Result};

use super::error::failed;
use super::features::{self, Level};
use super::identity::Identity;
use super::outcomes::Loss;
use super::queue::Queue;
use super::{GATE, WebGpuDriver, lock};

static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    // khal checks indirect grids itself.
    let flags = wgpu::InstanceFlags::empty();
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
    // A browser's adapter makes only one device, but these last, and are slow to find.
    static ADAPTERS: OnceLock<Vec<wgpu::Adapter>> = OnceLock::new();
    let find = || INSTANCE.enumerate_adapters(wgpu::Backends::PRIMARY).now_or_never();
    let adapters = ADAPTERS.get_or_init(|| find().expect("wgpu lists adapters at once"));
    match adapters.is_empty() {
        true => {
            Err(Error::NoDevice("wgpu found no Metal, DirectX 12 or Vulkan adapter".to_owned()))
        }
        false => Ok(adapters.clone()),
    }
}

impl WebGpuDriver {
    /// Opens the one of the [`devices`] that has this [`index`](DeviceInfo::index). If it is open already, and not
    /// lost, this is another queue of the same device, except in a browser.
    pub async fn open(index: usize, level: Level) -> Result<Self> {
        type Opening = (usize, Level, Weak<Mutex<Queue>>);
        static OPEN: Mutex<Vec<Opening>> = Mutex::new(Vec::new());
        let found = {
            let mut open = lock(&OPEN);
            open.retain(|it| it.2.strong_count() > 0);
            open.iter().rfind(|it| (it.0, it.1) == (index, level)).and_then(|it| it.2.upgrade())
        };
        if let Some(queue) = found {
            let (_call, device) = (GATE.enter()?, lock(&queue).batch.device.clone());
            if device.outcomes.loss.check().is_ok() {
                return Self::new(&device, &queue);
            }
        }
        let driver = Self::open_anew(index, level).await?;
        if !cfg!(target_family = "wasm") {
            lock(&OPEN).push((index, level, Arc::downgrade(&driver.queue)));
        }
        Ok(driver)
    }

    async fn open_anew(index: usize, level: Level) -> Result<Self> {
        let adapters = in_gate(adapters()).await?;
        let absent = || Error::NoDevice(format!("wgpu has no adapter number {index}"));
        let adapter = adapters.get(index).ok_or_else(absent)?;
        let is_match =
            |it: &&Opened| (it.index, it.level) == (index, level) && it.loss.check().is_ok();
        let kept = lock(&KEPT).iter().find(is_match).cloned();
        let Opened { device, queue, loss, .. } = match kept {
            Some(kept) => kept,
            None => Opened::new(adapter, index, level).await?,
        };
        Self::first(device, queue, loss, index)
    }
}

/// A device that khal has requested for itself.
#[derive(Clone)]
struct Opened {
    index: usize,
    level: Level,
    device: wgpu::Device,
    queue: wgpu::Queue,
    loss: Loss,
}

/// The devices that must not be destroyed, which every later `open` shares.
static KEPT: Mutex<Vec<Opened>> = Mutex::new(Vec::new());

impl Opened {
    async fn new(adapter: &wgpu::Adapter, index: usize, level: Level) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("khal"),
            required_features: level.features(adapter),
            required_limits: level.limits(adapter),
            ..Default::default()
        };
        let ((device, queue), loss) = (request(adapter, &descriptor).await?, Loss::default());
        let noted = loss.clone();
        device.set_device_lost_callback(move |_, message| noted.note(message));
        let opened = Self { index, level, device, queue, loss };
        if Identity::of(&adapter.get_info()).can_hang_when_destroyed {
            lock(&KEPT).push(opened.clone());
        }
        Ok(opened)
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
