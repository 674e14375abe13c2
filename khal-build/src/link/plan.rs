//! What the build script passes to the linker wrapper.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::driver::CompilerDriver;

/// The settings that Cargo gives a build script, and the wrapper cannot find out.
#[derive(Deserialize, Serialize)]
pub struct Plan {
    pub driver: CompilerDriver,
    pub rustc: PathBuf,
    pub triple: String,
    pub optimize: bool,
    /// Whether kernels also get a variant for the launches that meet a precondition.
    pub specializes: bool,
    /// Whether to make split code for the CPU.
    pub splits: bool,
    /// Flags for rustc that the device build needs too.
    pub flags: Vec<String>,
    /// The package's own features, between commas.
    pub features: String,
    pub keep_going: bool,
    /// Whether the script's `main` adds targets.
    pub has_own_targets: bool,
}
