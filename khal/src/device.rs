//! Choosing a device.

use std::io::{self, Write};
use std::ops::Deref;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{self, Poll, Waker};

use khal_backend_cpu::{CpuDriver, CpuMode, CpuOptions};
use khal_runtime::{Context, DeviceInfo, Error, HostEntry, Kernel, KernelInfo, Launcher, Result};

use crate::backends::{self, BACKENDS, Backend};

/// A device of one of the built-in backends, chosen at run time. Clones are the same device
/// and queue.
#[derive(Clone, Debug)]
pub struct Device(pub(crate) Context);

impl Device {
    /// The device that `KHAL_DEVICE` names, or else the best that opens: a GPU before the CPU, and
    /// the CPU before a software GPU.
    ///
    /// A bad `KHAL_*` variable is an error. The first device to be skipped because its driver fails
    /// gets a warning on standard error.
    pub fn best() -> Result<Self> {
        at_once(Self::best_async(), "best_async")
    }

    /// [`best`](Self::best), as a future, which a browser needs. Elsewhere its first poll opens the
    /// device.
    pub async fn best_async() -> Result<Self> {
        match chosen() {
            Some(name) => Self::open_async(&name).await,
            // WebAssembly has no other device, so the error says why there is no WebGPU.
            None if cfg!(target_family = "wasm") => Self::open_async("webgpu").await,
            None => open_best(BACKENDS, 1).await?.pop().map_or_else(Self::cpu, Ok),
        }
    }

    /// The device that `KHAL_DEVICE` names, or else every device that opens, best first. It has
    /// the error and the warning of [`best`](Self::best).
    pub fn all() -> Result<Vec<Self>> {
        at_once(Self::all_async(), "all_async")
    }

    /// [`all`](Self::all), as a future.
    pub async fn all_async() -> Result<Vec<Self>> {
        match chosen() {
            Some(name) => Ok(vec![Self::open_async(&name).await?]),
            None => open_best(BACKENDS, usize::MAX).await,
        }
    }

    /// The host's cores.
    pub fn cpu() -> Result<Self> {
        Self::open("cpu")
    }

    /// The same, with `options`.
    pub fn cpu_with(options: CpuOptions) -> Result<Self> {
        Ok(Self(Context::new(CpuDriver::with_split_code(options)?)))
    }

    /// The same device, with work going to [another queue](Context::queue).
    pub fn queue(&self, number: usize) -> Result<Self> {
        self.0.queue(number).map(Self)
    }

    /// Whether the kernel `K` runs as split code or as fibers, and why; none if this is no CPU.
    pub fn cpu_mode<K: Kernel>(&self) -> Option<CpuMode> {
        Some(self.downcast_driver::<CpuDriver>()?.mode(&KernelInfo::of::<K>()))
    }

    /// The devices on this machine, best first, without opening them. A browser's GPU is not among
    /// them, since only a future can find it.
    pub fn list() -> Vec<DeviceInfo> {
        let lists = listed(BACKENDS).flat_map(|backend| at_once((backend.devices)(), "all_async"));
        let mut devices: Vec<_> = lists.flatten().flatten().collect();
        devices.sort_by_key(|device| device.kind);
        devices
    }

    /// Opens a device by name: a backend, as in `vulkan`, for its best device, or a backend and a
    /// number, as in `cuda:1`. The error says why there is none.
    pub fn open(name: &str) -> Result<Self> {
        at_once(Self::open_async(name), "open_async")
    }

    /// [`open`](Self::open), as a future.
    pub async fn open_async(name: &str) -> Result<Self> {
        let refuse =
            |why: String| Error::NoDevice(format!("cannot open the device `{name}`: {why}"));
        let (backend, index) = name.split_once(':').map_or((name, None), |(a, b)| (a, Some(b)));
        let backend = BACKENDS.iter().find(|known| known.name == backend).ok_or_else(|| {
            let names: Vec<_> = BACKENDS.iter().map(|backend| backend.name).collect();
            refuse(format!("this program's backends are {}", names.join(", ")))
        })?;
        let devices = (backend.devices)().await.map_err(|error| refuse(error.to_string()))?;
        let device = match index {
            Some(index) => index.parse().ok().and_then(|index: usize| devices.get(index)),
            None => devices.iter().min_by_key(|it| it.as_ref().map(|it| it.kind).map_err(drop)),
        };
        match device {
            Some(Ok(device)) => (backend.open)(device.index).await.map(Self),
            Some(Err(error)) => Err(refuse(error.to_string())),
            None => {
                let names: Vec<_> = devices.iter().flatten().map(DeviceInfo::to_string).collect();
                let found = if names.is_empty() { "no device".into() } else { names.join(", ") };
                Err(refuse(format!("{} has {found}", backend.name)))
            }
        }
    }

    /// An error for each backend that has no device, and for each device that does not open.
    pub fn missing() -> Vec<Error> {
        let names =
            listed(BACKENDS).flat_map(|backend| match at_once((backend.devices)(), "all_async") {
                Ok(all) => (0..all.len()).map(|at| format!("{}:{at}", backend.name)).collect(),
                Err(_) => vec![backend.name.to_owned()],
            });
        names.filter_map(|name| Self::open(&name).err()).collect()
    }
}

/// The result of a future that is pending only in a browser, where nothing can wait for it.
fn at_once<T>(future: impl Future<Output = Result<T>>, async_form: &str) -> Result<T> {
    match pin!(future).poll(&mut task::Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => Err(Error::Invalid(format!(
            "cannot block to find a GPU in a browser: use `Device::{async_form}`"
        ))),
    }
}

fn listed(backends: &[Backend]) -> impl Iterator<Item = &Backend> {
    backends.iter().filter(|backend| backend.listed)
}

/// Opens up to `count` devices of `backends`, best first. Only a bad setting is an error.
async fn open_best(backends: &[Backend], count: usize) -> Result<Vec<Device>> {
    let mut present = Vec::new();
    for backend in listed(backends) {
        for device in (backend.devices)().await.unwrap_or_else(|error| vec![Err(error)]) {
            match device {
                Ok(info) => present.push((info, backend.open)),
                Err(Error::NoDevice(_)) => {}
                Err(error @ Error::Invalid(_)) => return Err(error),
                Err(error) => warn(&error),
            }
        }
    }
    present.sort_by_key(|(info, _)| info.kind);
    let mut opened = Vec::new();
    for (info, open) in present {
        if opened.len() < count {
            opened.extend(open(info.index).await.inspect_err(warn).map(Device));
        }
    }
    Ok(opened)
}

/// A program must go on working when a GPU's driver is broken, but not be slow in silence.
fn warn(error: &Error) {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if !HAS_WARNED.swap(true, Ordering::Relaxed) {
        let help = "KHAL_DEVICE can name the device to use";
        let _ = writeln!(io::stderr(), "khal: skipping a device: {error}\n  help: {help}");
    }
}

fn chosen() -> Option<String> {
    let name = std::env::var_os("KHAL_DEVICE")?.to_string_lossy().trim().to_lowercase();
    (!name.is_empty()).then_some(name)
}

impl Deref for Device {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.0
    }
}

// SAFETY: the entry is the one for this device's own backend.
unsafe impl Launcher for Device {
    fn context(&self) -> &Context {
        &self.0
    }

    fn host_entry<K: Kernel>(&self) -> HostEntry {
        backends::entry::<K>(self.info().backend)
    }
}

#[cfg(test)]
mod tests {
    use khal_runtime::{DeviceKind, Pending};

    use super::*;
    use crate::backends::now;

    fn broken<T>() -> Result<T> {
        Err(Error::Driver { backend: "gpu", action: "start", cause: "a mismatch".to_owned() })
    }

    /// The backends of what opens on a machine with a CPU, and with GPUs that are listed so.
    fn opened(devices: fn() -> Pending<Vec<Result<DeviceInfo>>>) -> Result<Vec<&'static str>> {
        let gpu = Backend { name: "gpu", listed: true, devices, open: |_| now(broken()) };
        let cpu = BACKENDS.iter().find(|backend| backend.name == "cpu").unwrap();
        let devices = at_once(open_best(&[gpu, Backend { ..*cpu }], 2), "best_async")?;
        Ok(devices.iter().map(|device| device.info().backend).collect())
    }

    #[test]
    fn a_broken_driver_is_skipped_and_a_bad_setting_is_not() {
        let listed = || {
            let gpu = DeviceInfo::new("gpu", 1, "a GPU".to_owned(), DeviceKind::DiscreteGpu);
            now(Ok(vec![broken(), Ok(gpu)]))
        };
        assert_eq!(opened(|| now(broken())).unwrap(), ["cpu"]);
        assert_eq!(opened(listed).unwrap(), ["cpu"]);
        assert!(opened(|| now(Err(Error::Invalid("a bad setting".to_owned())))).is_err());
    }

    #[test]
    fn a_blocking_call_that_would_wait_names_its_async_form() {
        let error = opened(|| Box::pin(std::future::pending())).unwrap_err();
        assert!(error.to_string().contains("`Device::best_async`"), "{error}");
    }
}
