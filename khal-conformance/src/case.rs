//! One test of the suite, and what it needs of a device.

use std::pin::Pin;

use khal_core::feature::DEVICE_BARRIER;
use khal_runtime::{DeviceInfo, Launcher};

/// Whether a case passed, and if not, what was wrong.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Optional features of Vulkan that kernels of the suite need there.
pub(crate) mod vulkan {
    pub const F64: &str = "shaderFloat64";
    pub const WIDE_ATOMICS: &str = "shaderBufferInt64Atomics";
    pub const WIDE_WORKGROUP_ATOMICS: &str = "shaderSharedInt64Atomics";
    pub const WIDE_SUBGROUP_OPERANDS: &str = "shaderSubgroupExtendedTypes";
    pub const STORAGE_8: &str = "storageBuffer8BitAccess";
    pub const STORAGE_16: &str = "storageBuffer16BitAccess";
}

/// What WebGPU calls the features that are optional there too. It has the others.
const ON_WEBGPU: [(&str, &str); 2] =
    [(vulkan::F64, "f64"), (vulkan::WIDE_ATOMICS, "64-bit-atomics")];

/// WebGPU's name for the fences and ordered atomics that every other device has.
const MEMORY_ORDERING: &str = "fences-and-ordered-atomics";

/// Cases are futures so that they can run in a browser, where nothing may block.
type Body<L> = fn(&L) -> Pin<Box<dyn Future<Output = Outcome> + '_>>;

/// One test, for launchers of type `L`.
pub struct Case<L> {
    name: String,
    body: Body<L>,
    lanes: usize,
    cooperative: bool,
    orders_memory: bool,
    spirv_needs: Vec<&'static str>,
}

impl<L: Launcher> Case<L> {
    pub(crate) fn new(name: impl Into<String>, body: Body<L>) -> Self {
        let (name, spirv_needs) = (name.into(), Vec::new());
        Self { name, body, lanes: 128, cooperative: false, orders_memory: false, spirv_needs }
    }

    /// Its workgroups have `lanes` lanes, which may be more than the 128 that every device has.
    pub(crate) fn lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    /// It uses the device-wide barrier.
    pub(crate) fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }

    /// It has a fence, or an atomic that is not relaxed.
    pub(crate) fn orders_memory(self) -> Self {
        Self { orders_memory: true, ..self }
    }

    /// Its kernels need these of the features in [`vulkan`], or what stands for them on WebGPU.
    pub(crate) fn needs(mut self, features: &[&'static str]) -> Self {
        self.spirv_needs.extend(features);
        self
    }

    /// Its group and its own name, as in `barriers::in_closures`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The feature or limit that the case needs and `device` lacks, if any.
    pub fn unmet_need(&self, device: &DeviceInfo) -> Option<String> {
        let limits = &device.limits;
        let most = limits.workgroup_lanes.min(limits.workgroup_size[0]) as usize;
        let mut features = device.features.iter().chain(&device.opt_in_features);
        if self.lanes > most {
            Some(format!("it needs workgroups of {} lanes, and the limit is {most}", self.lanes))
        } else if self.cooperative && !features.any(|feature| feature == DEVICE_BARRIER) {
            Some(format!("the device does not have `{DEVICE_BARRIER}`"))
        } else {
            let lacks = |need: &&str| !device.features.iter().any(|feature| feature == need);
            let missing = self.features(device).into_iter().filter(lacks);
            let names = Vec::from_iter(missing.map(|it| format!("`{it}`")));
            (!names.is_empty()).then(|| format!("the device does not have {}", names.join(" or ")))
        }
    }

    /// The optional features of `device`'s target that the case needs.
    fn features(&self, device: &DeviceInfo) -> Vec<&'static str> {
        match device.target {
            Some("spirv") => self.spirv_needs.clone(),
            Some("webgpu") => {
                let needed = ON_WEBGPU.iter().filter(|it| self.spirv_needs.contains(&it.0));
                needed.map(|it| it.1).chain(self.orders_memory.then_some(MEMORY_ORDERING)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Runs the case, opting in to the device-wide barrier if it uses that. Some cases make kernels
    /// panic, so nothing else may use the device meanwhile.
    pub fn run(&self, launcher: &L) -> Outcome {
        pollster::block_on(self.run_async(launcher))
    }

    /// [`run`](Self::run), as a future.
    pub async fn run_async(&self, launcher: &L) -> Outcome {
        if self.cooperative {
            launcher.context().opt_in(DEVICE_BARRIER);
        }
        let outcome = (self.body)(launcher).await;
        // Wait even after a failure, so that no error is left for the next case.
        let waited = launcher.context().synchronize_async().await;
        outcome.and(waited.map_err(Into::into))
    }
}

/// The case that awaits `$body`, with the launcher and then the `$argument`s.
macro_rules! case {
    ($name:expr, $body:expr $(, $argument:expr)* $(,)?) => {
        Case::new($name, |launcher| Box::pin($body(launcher $(, $argument)*)))
    };
}
pub(crate) use case;

/// A case for each workgroup size, from a function `$body::<L, SIZE>`.
macro_rules! for_each_size {
    ($name:literal, $body:ident) => {
        $crate::case::for_each_size!($name, $body, 1 17 33 45 64 256 1024)
    };
    ($name:literal, $body:ident, $($size:literal)*) => {
        vec![$($crate::case::case!(concat!($name, "_", $size), $body::<L, $size>).lanes($size)),*]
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
