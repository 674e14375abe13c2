//! The workspace's own commands, and those of `cargo khal` run in it. docs/tools.md describes them.

mod bench;
mod bundle;
mod chart;
mod web;

use std::path::Path;
use std::process::ExitCode;

use cargo_khal::workspace::Workspace;
use clap::Parser;

/// The commands of the khal workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time khal against CUDA C++, GLSL, CUB and cuBLAS
    Bench(bench::Options),
    /// Pack tests, examples and benchmarks to run on a machine with no Rust
    Bundle(bundle::Options),
    /// Draw the benchmark's GPU rows as an SVG
    Chart(chart::Options),
    /// Build the particle simulation for the browser, and serve it on loopback
    Web(web::Options),
    #[command(flatten)]
    Tool(cargo_khal::Command),
}

/// The workspace that this program was built in.
fn workspace() -> anyhow::Result<Workspace> {
    Workspace::load(&Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("Cargo.toml"))
}

fn main() -> ExitCode {
    let task = Task::parse();
    let result = workspace().and_then(|workspace| match task {
        Task::Bench(options) => bench::run(&workspace, &options),
        Task::Bundle(options) => bundle::run(&workspace, &options),
        Task::Chart(options) => chart::run(&options),
        Task::Web(options) => web::run(&workspace, &options),
        Task::Tool(command) => command.run(Some(&workspace)),
    });
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
