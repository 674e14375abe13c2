//! The workspace's own commands. docs/tools.md describes them.

mod bench;
mod build_shaders;
mod bundle;
mod cargo;
mod chart;
mod difftest;
mod doctor;
mod inspect;
mod new;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

use workspace::Workspace;

/// The commands of the khal workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time khal against CUDA C++, GLSL, CUB and cuBLAS
    Bench(bench::Options),
    /// Write every kernel's PTX and SPIR-V, and a manifest of their parameters
    BuildShaders(build_shaders::Options),
    /// Pack tests, examples and benchmarks to run on a machine with no Rust
    Bundle(bundle::Options),
    /// Draw the benchmark's GPU rows as an SVG
    Chart(chart::Options),
    /// Run functions as kernels on each device, and compare them with plain calls
    Difftest(difftest::Options),
    /// List the toolchain and the devices, and say why a backend is missing
    Doctor,
    /// Show a kernel's IR, PTX or SPIR-V, and the memory that it uses
    Inspect(inspect::Options),
    /// Write a small project with a kernel and a test
    New(new::Options),
}

fn main() -> ExitCode {
    let task = Task::parse();
    let result = Workspace::load().and_then(|workspace| match task {
        Task::Bench(options) => bench::run(&workspace, &options),
        Task::BuildShaders(options) => build_shaders::run(&workspace, &options),
        Task::Bundle(options) => bundle::run(&workspace, &options),
        Task::Chart(options) => chart::run(&options),
        Task::Difftest(options) => difftest::run(&workspace, &options),
        Task::Doctor => Ok(doctor::run()),
        Task::Inspect(options) => inspect::run(&workspace, &options),
        Task::New(options) => new::run(&workspace, &options),
    });
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
