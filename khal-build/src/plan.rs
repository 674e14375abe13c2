//! What the build script passes to the compiler, and the settings of the environment.

use std::env;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::link::CompilerDriver;
use crate::{Error, Result, files};

/// The variables that device code depends on.
pub const VARIABLES: &[&str] = &[
    "KHAL_CPU_LANES",
    "KHAL_DUMP",
    "KHAL_LIBLLVM",
    "KHAL_LINE_INFO",
    "KHAL_SPECIALIZE",
    "KHAL_TARGETS",
];

/// The backends whose drivers a wasm32 program does not have, whatever its features.
pub const NATIVE_BACKENDS: [&str; 2] = ["cuda", "vulkan"];

/// The settings that Cargo gives a build script, and the compiler cannot find out.
#[derive(Deserialize, Serialize)]
#[cfg_attr(test, derive(Default))]
pub struct Plan {
    /// The folder that holds this and the compiler, in the script's `OUT_DIR`.
    #[serde(skip)]
    pub folder: PathBuf,
    /// The C compiler that runs the linker wrapper, if there is one.
    pub driver: Option<CompilerDriver>,
    pub rustc: PathBuf,
    pub triple: String,
    /// Whether pointers have 64 bits and numbers are little-endian, as on a GPU.
    pub is_laid_out_as_gpus: bool,
    /// Whether it is wasm32, the only 32-bit architecture that gets device code.
    pub is_wasm32: bool,
    /// Whether split code can be made for the program's architecture.
    pub can_split: bool,
    /// Whether the program has x86's `cfg(target_feature = "fma")`.
    pub has_fma: bool,
    pub optimize: bool,
    /// The `--cfg`s that can choose dependencies: the user's, and those that leave out a backend.
    pub flags: Vec<String>,
    /// The flags that choose the processor.
    pub processor_flags: Vec<String>,
    pub keep_going: bool,
    /// Whether the script's `main` adds targets.
    pub has_own_targets: bool,
}

impl Plan {
    pub fn write(&self) -> Result<()> {
        files::write_json(&self.folder.join("plan.json"), self)
    }

    /// The plan beside this program.
    pub fn read() -> Result<Self> {
        let program = files::own_program()?;
        let folder = program.parent().unwrap_or(&program).to_owned();
        Ok(Self { folder: folder.clone(), ..files::read_json(&folder.join("plan.json"))? })
    }

    /// Whether kernels also get a variant for the launches that meet a precondition.
    pub fn specializes(&self) -> Result<bool> {
        match env::var_os("KHAL_SPECIALIZE").unwrap_or_default().to_str() {
            Some("") => Ok(self.optimize),
            Some(setting @ ("0" | "1")) => Ok(setting == "1"),
            _ => Err(Error::Setting("KHAL_SPECIALIZE must be 0 or 1".to_owned())),
        }
    }
}
