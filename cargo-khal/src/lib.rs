//! The commands of `cargo khal`. Install them with `cargo install`, and see `cargo khal --help`.
//!
//! This library exists for khal's own `cargo xtask`, and has no stable interface.

#[doc(hidden)]
pub mod build_shaders;
#[doc(hidden)]
pub mod cargo;
#[doc(hidden)]
pub mod difftest;
#[doc(hidden)]
pub mod workspace;

mod compatibility;
mod doctor;
mod inspect;
mod new;
mod origin;
mod resolve;
mod source;

use std::process::ExitCode;

use workspace::Workspace;

#[doc(hidden)]
#[derive(clap::Subcommand)]
pub enum Command {
    /// Write every kernel's PTX and SPIR-V, and a manifest of their parameters
    BuildShaders(build_shaders::Options),
    /// Run functions as kernels on each device, and compare them with plain calls
    Difftest(difftest::Options),
    /// List the toolchain and the devices, and say why a backend is missing
    Doctor(doctor::Options),
    /// Show a kernel's IR, PTX or SPIR-V, and the memory that it uses
    Inspect(inspect::Options),
    /// Write a small project with a kernel and a test
    New(new::Options),
}

impl Command {
    /// With no `--manifest-path`, it works in `home`, or else in the project of the current folder.
    pub fn run(&self, home: Option<&Workspace>) -> anyhow::Result<ExitCode> {
        match self {
            Self::BuildShaders(options) => build_shaders::run(home, options),
            Self::Difftest(options) => difftest::run(home, options),
            Self::Doctor(options) => Ok(doctor::run(home, options)),
            Self::Inspect(options) => inspect::run(home, options),
            Self::New(options) => new::run(options),
        }
    }
}
