//! The shader manifest: what the compiler says about the code that it made.

#[cfg(not(khal_device))]
use serde::{Deserialize, Serialize};

pub use crate::tensor_map::{Arithmetic, Formula, TensorMap};

/// The format that this version of khal writes.
pub const FORMAT_VERSION: u32 = 1;

/// The name that users know `target` by, for messages. Manifests call Vulkan's target `spirv`.
#[doc(hidden)]
pub fn display_name(target: &str) -> &str {
    if target == "spirv" { "vulkan" } else { target }
}

/// A list of compiled kernels.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
#[non_exhaustive]
pub struct Manifest {
    /// The format's version.
    pub version: u32,
    /// The targets that were compiled.
    pub targets: Vec<String>,
    /// The shaders. Of those of one kernel and target, a device runs the first that it can.
    pub shaders: Vec<Shader>,
    /// Kernels that did not compile, in a build that was told to keep going.
    pub failures: Vec<Failure>,
    /// Why a kernel that is in neither list has no code, if `khal-build` tried to give it some.
    #[doc(hidden)]
    #[cfg_attr(not(khal_device), serde(default, skip_serializing_if = "Option::is_none"))]
    pub unmatched: Option<String>,
}

/// One kernel, compiled for one target.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
#[non_exhaustive]
pub struct Shader {
    /// The kernel's path, with its generic arguments.
    pub kernel: String,
    /// The version of its crate.
    pub crate_version: String,
    /// The target's name.
    pub target: String,
    /// The name of the code's file, beside the manifest.
    pub file: String,
    /// The name of the entry point in the code.
    pub entry: String,
    /// The number that the shader writes in a fault record. It fits in 53 bits.
    pub id: u64,
    /// Lanes in a workgroup along each axis.
    pub workgroup_size: [u32; 3],
    /// Bytes of workgroup memory, without any that is sized at launch.
    pub workgroup_memory: u64,
    /// Bytes of a workgroup's locals that the driver must find room for, beyond what the code has.
    #[cfg_attr(not(khal_device), serde(default))]
    pub private_memory: u64,
    /// Whether its floats may follow the device's fastest rules, and not the host's.
    #[cfg_attr(not(khal_device), serde(default))]
    pub fast_math: bool,
    /// Features that the device must have.
    pub requirements: Vec<String>,
    /// The parameters that take an argument, in order.
    pub parameters: Vec<Parameter>,
    /// The places where it can panic.
    pub fault_sites: Vec<FaultSite>,
    /// The messages of those sites whose lanes send values.
    #[doc(hidden)]
    #[cfg_attr(not(khal_device), serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub fault_formats: Vec<crate::format::FaultFormat>,
    /// The messages that it can print.
    #[doc(hidden)]
    #[cfg_attr(not(khal_device), serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub prints: Vec<crate::format::Print>,
    /// The matrices that it can copy in bulk, if it is given a map of each.
    #[cfg_attr(not(khal_device), serde(default, skip_serializing_if = "Vec::is_empty"))]
    pub tensor_maps: Vec<TensorMap>,
    /// In a program, the [hash of the definition](crate::identity) that a kernel of this name must
    /// have to run it. It is unrelated to a [`FaultSite`].
    #[doc(hidden)]
    #[cfg_attr(not(khal_device), serde(default, skip_serializing_if = "Option::is_none"))]
    pub site: Option<u64>,
    /// Likewise its `TypeId`, where the site is not enough.
    #[doc(hidden)]
    #[cfg_attr(not(khal_device), serde(default, skip_serializing_if = "Option::is_none"))]
    pub type_id: Option<[u64; 2]>,
    /// In a program, what a launch must meet to run it. The next shader serves the other launches.
    #[doc(hidden)]
    #[cfg_attr(not(khal_device), serde(default, skip_serializing_if = "Option::is_none"))]
    pub precondition: Option<crate::precondition::Precondition>,
}

impl Shader {
    /// Whether the device must have `feature`.
    pub fn requires(&self, feature: &str) -> bool {
        self.requirements.iter().any(|required| required == feature)
    }

    /// The fault site with this index. If its lane has sent `values`, the message has them.
    #[doc(hidden)]
    pub fn fault_site(&self, index: u32, values: Option<&[u8]>) -> FaultSite {
        let mut site = self.fault_sites.get(index as usize).cloned().unwrap_or_default();
        let format = self.fault_formats.iter().find(|it| it.sites.contains(&index));
        let message = format.zip(values).and_then(|(it, values)| it.format.render_packed(values));
        site.message = message.unwrap_or(site.message);
        site
    }
}

/// One parameter of a kernel. [`layout`](crate::layout) places it, and splits it into fields.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source.
    pub name: String,
    /// How it is passed.
    pub kind: ParameterKind,
    /// The Rust type of the value, or of an element.
    pub element: String,
    /// The size of that type.
    pub element_size: u64,
    /// Its alignment.
    pub element_align: u64,
    /// Where the argument starts in the block of arguments.
    pub offset: u64,
    /// Its size there.
    pub size: u64,
}

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum ParameterKind {
    /// The value's own bytes.
    #[default]
    Value,
    /// A buffer that is only read: its address and its length in elements, as two `u64`.
    Input,
    /// A writable buffer, likewise.
    Output,
    /// Workgroup memory that is sized at launch: its offset in bytes and its length, as two `u64`.
    Workgroup,
}

/// A place in the source where a kernel can panic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
pub struct FaultSite {
    /// The file.
    pub file: String,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
    /// The message, without the values that are formatted into it.
    pub message: String,
}

/// A kernel that did not compile.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
pub struct Failure {
    /// The kernel's path, with its generic arguments.
    pub kernel: String,
    /// The target's name.
    pub target: String,
    /// What the compiler said.
    pub message: String,
}

impl Default for Manifest {
    fn default() -> Self {
        let (targets, shaders, failures) = Default::default();
        Self { version: FORMAT_VERSION, targets, shaders, failures, unmatched: None }
    }
}

#[cfg(not(khal_device))]
impl Manifest {
    /// Reads a manifest, and refuses one of another format.
    pub fn from_json(json: &str) -> crate::Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let invalid = |error: serde_json::Error| crate::Error::Manifest(error.to_string());
        match serde_json::from_str::<Header>(json).map_err(invalid)?.version {
            FORMAT_VERSION => serde_json::from_str(json).map_err(invalid),
            other => Err(crate::Error::Manifest(format!(
                "its format is version {other}, and this khal reads version {FORMAT_VERSION}"
            ))),
        }
    }

    /// The manifest as JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest has only strings and numbers")
    }
}

#[cfg(khal_device)]
impl Manifest {
    pub fn from_json(_: &str) -> crate::Result<Self> {
        unreachable!("a device build never runs")
    }

    pub fn to_json(&self) -> String {
        unreachable!("a device build never runs")
    }
}
