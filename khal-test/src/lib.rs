//! A test harness that runs each test on every backend.
//!
//! A test for a backend with no device shows as ignored, never as passed. Backends named in
//! `KHAL_REQUIRE`, as in `cuda,vulkan`, fail instead. `KHAL_DEVICE` narrows the run to one device.
//! `webgpu` needs that feature of `khal`, and `KHAL_DEVICE=webgpu-baseline` runs its tests within
//! WebGPU's default limits.
//! `KHAL_COMPILE_ONLY=1` runs no test, and has the Vulkan driver compile each of the program's shaders.
//! `KHAL_WRITE_WGSL=DIR` runs none either, and writes each WGSL shader to that folder.
//! A test whose kernel needs what WebGPU never has, such as `f64`, shows as ignored there, with that error.
//!
//! Give the test target `harness = false`, and:
//!
//! ```no_run
//! fn uploads(device: &khal::Device) -> khal::Result<()> {
//!     assert_eq!(device.upload(&[7u32])?.to_vec()?, [7]);
//!     Ok(())
//! }
//!
//! fn main() {
//!     khal_test::Suite::new().on_each_device(khal_test::tests![uploads]).run()
//! }
//! ```

#[cfg(not(khal_device))]
mod compile_only;
mod required;
#[cfg(not(khal_device))]
mod webgpu;

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use khal::Device;

pub use required::is_required;

/// The backends that [`Suite::on_each_device`] covers.
pub const BACKENDS: &[&str] = &["cpu", "cpu-fibers", "cuda", "vulkan", "webgpu"];

/// A test of one device. It fails by an error or a panic.
pub type DeviceTest = fn(&Device) -> khal::Result<()>;

/// Names each function after its path, for [`Suite::on_each_device`].
#[macro_export]
macro_rules! tests {
    ($($test:path),* $(,)?) => {
        [$((stringify!($test), $test as $crate::DeviceTest)),*]
    };
}

type Body = Box<dyn FnOnce() -> Result<(), String> + Send>;

/// A device, or why there is none.
type Opened = Result<Arc<Mutex<Device>>, String>;

/// The tests of one test program.
#[derive(Default)]
pub struct Suite {
    /// A test with no body is ignored, perhaps with a reason to show.
    tests: Vec<(String, Result<Body, Option<String>>)>,
    devices: Vec<(String, Opened)>,
}

impl Suite {
    /// No tests yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `tests` for each of [`BACKENDS`].
    pub fn on_each_device<N: AsRef<str>>(
        self,
        tests: impl IntoIterator<Item = (N, DeviceTest)>,
    ) -> Self {
        self.on(BACKENDS, tests)
    }

    /// Adds `tests` for each of `backends`. Tests of one device take turns, so that one's kernel
    /// panic does not become another's error.
    pub fn on<N: AsRef<str>>(
        self,
        backends: &[&str],
        tests: impl IntoIterator<Item = (N, DeviceTest)>,
    ) -> Self {
        self.add(backends, tests, false)
    }

    /// Adds `tests` for each of [`BACKENDS`], to run while no other device's does. Two backends can
    /// be one GPU, so a test that fills its memory needs this.
    pub fn on_each_device_alone<N: AsRef<str>>(
        self,
        tests: impl IntoIterator<Item = (N, DeviceTest)>,
    ) -> Self {
        self.add(BACKENDS, tests, true)
    }

    fn add<N: AsRef<str>>(
        mut self,
        backends: &[&str],
        tests: impl IntoIterator<Item = (N, DeviceTest)>,
        is_alone: bool,
    ) -> Self {
        static RUNNING: RwLock<()> = RwLock::new(());
        for (name, test) in tests {
            for backend in backends {
                let body: Option<Body> = match self.device(backend) {
                    Ok(device) => Some(Box::new(move || {
                        let device = device.lock().unwrap_or_else(PoisonError::into_inner);
                        let _turn = (
                            is_alone.then(|| RUNNING.write()),
                            (!is_alone).then(|| RUNNING.read()),
                        );
                        // Whatever an earlier test left has already failed that test.
                        let _ = device.synchronize();
                        test(&device).and_then(|()| device.synchronize()).map_err(|e| e.to_string())
                    })),
                    Err(why) if is_required(backend) => Some(Box::new(|| Err(why))),
                    Err(_) => None,
                };
                self.tests.push((format!("{backend}::{}", name.as_ref()), body.ok_or(None)));
            }
        }
        self
    }

    /// Adds a test that needs no device, or opens its own.
    pub fn test(
        mut self,
        name: &str,
        body: impl FnOnce() -> Result<(), String> + Send + 'static,
    ) -> Self {
        self.tests.push((name.to_owned(), Ok(Box::new(body))));
        self
    }

    /// Adds a test that shows as ignored.
    pub fn ignored(mut self, name: &str) -> Self {
        self.tests.push((name.to_owned(), Err(None)));
        self
    }

    /// The same, with `reason` beside it.
    pub fn ignored_because(mut self, name: &str, reason: &str) -> Self {
        self.tests.push((name.to_owned(), Err(Some(reason.to_owned()))));
        self
    }

    fn device(&mut self, backend: &str) -> Opened {
        if let Some((_, device)) = self.devices.iter().find(|(name, _)| name == backend) {
            return device.clone();
        }
        let device = open(backend).map(|device| Arc::new(Mutex::new(device)));
        self.devices.push((backend.to_owned(), device.clone()));
        device
    }

    /// Runs the tests that the command line selects, and exits.
    pub fn run(mut self) -> ! {
        if let Err(why) = required::check() {
            self = self.test("KHAL_REQUIRE", || Err(why));
        }
        cfg_select! {
            khal_device => unreachable!("a device build never runs"),
            _ => {
                use libtest_mimic::{Arguments, Completion, Trial};
                let trials = self.tests.into_iter().map(|(name, body)| match body {
                    Ok(body) => Trial::ignorable_test(name, || match body() {
                        Err(why) if webgpu::is_refusal(&why) => Ok(Completion::ignored_with(why)),
                        outcome => Ok(outcome.map(|()| Completion::Completed)?),
                    }),
                    Err(Some(reason)) => Trial::ignorable_test(name, || Ok(Completion::ignored_with(reason))),
                    Err(None) => Trial::test(name, || Err("it cannot run here".into())).with_ignored_flag(true),
                });
                let trials = webgpu::write_shaders().or_else(compile_only::trials).unwrap_or_else(|| trials.collect());
                let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
                drop(self.devices);
                conclusion.exit()
            }
        }
    }
}

/// The device of `backend` that tests should use, or why there is none.
pub fn open(backend: &str) -> Result<Device, String> {
    let chosen = std::env::var("KHAL_DEVICE").unwrap_or_default();
    let name = match chosen.split(':').next() {
        Some("") | None => backend,
        Some(name) if name == backend => &chosen,
        Some("webgpu-baseline") if backend == "webgpu" => &chosen,
        Some(_) => return Err(format!("KHAL_DEVICE is `{chosen}`, and not `{backend}`")),
    };
    Device::open(name).map_err(|error| error.to_string())
}
