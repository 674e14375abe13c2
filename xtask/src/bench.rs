//! Builds the benchmark with optimisation for this processor, and runs it.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use cargo_khal::cargo;
use cargo_khal::workspace::Workspace;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Options {
    /// The benchmark's own, which its `--help` lists
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<ExitCode> {
    let mut build = cargo::command(&workspace.root);
    // Split code uses this processor's widest vectors, so its peers in Rust must be built for it.
    let flags = std::env::var("RUSTFLAGS").unwrap_or_default();
    build.env("RUSTFLAGS", format!("-Ctarget-cpu=native {flags}"));
    let programs = cargo::build(build.args(["build", "--release", "--package=benches"]))?;
    let (program, _) = programs.last().context("cargo built no benchmark")?;
    let status = Command::new(program).args(&options.arguments).status();
    let passed = status.context("cannot run the benchmark")?.success();
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
