//! One test of the suite, and what it needs of a device.

use khal_core::feature::DEVICE_BARRIER;
use khal_runtime::{DeviceInfo, Launcher};

/// Whether a case passed, and if not, what was wrong.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// One test, for launchers of type `L`.
pub struct Case<L> {
    name: String,
    body: fn(&L) -> Outcome,
    lanes: usize,
    cooperative: bool,
}

impl<L: Launcher> Case<L> {
    pub(crate) fn new(name: impl Into<String>, body: fn(&L) -> Outcome) -> Self {
        Self { name: name.into(), body, lanes: 128, cooperative: false }
    }

    /// Its workgroups have `lanes` lanes, which may be more than the 128 that every device has.
    pub(crate) fn lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    /// It uses the device-wide barrier.
    pub(crate) fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }

    /// Its group and its own name, as in `barriers::in_closures`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Why a device cannot run the case, if it says of itself that it cannot.
    pub fn unmet_need(&self, device: &DeviceInfo) -> Option<String> {
        let limits = &device.limits;
        let most = limits.workgroup_lanes.min(limits.workgroup_size[0]) as usize;
        let mut features = device.features.iter().chain(&device.opt_in_features);
        if self.lanes > most {
            Some(format!("it needs workgroups of {} lanes, and the limit is {most}", self.lanes))
        } else if self.cooperative && !features.any(|feature| feature == DEVICE_BARRIER) {
            Some(format!("the device does not have `{DEVICE_BARRIER}`"))
        } else {
            None
        }
    }

    /// Runs the case, opting in to the device-wide barrier if it uses that. Some cases make kernels
    /// panic, so nothing else may use the device meanwhile.
    pub fn run(&self, launcher: &L) -> Outcome {
        if self.cooperative {
            launcher.context().opt_in(DEVICE_BARRIER);
        }
        let outcome = (self.body)(launcher);
        // Wait even after a failure, so that no error is left for the next case.
        let waited = launcher.context().synchronize();
        outcome.and(waited.map_err(Into::into))
    }
}

/// A case for each workgroup size, from a function `$body::<L, SIZE>`.
macro_rules! for_each_size {
    ($name:literal, $body:ident) => {
        $crate::case::for_each_size!($name, $body, 1 17 33 45 64 256 1024)
    };
    ($name:literal, $body:ident, $($size:literal)*) => {
        vec![$(Case::new(concat!($name, "_", $size), $body::<L, $size>).lanes($size)),*]
    };
}
pub(crate) use for_each_size;

/// Fails the case unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+).into());
        }
    };
}
pub(crate) use ensure;
