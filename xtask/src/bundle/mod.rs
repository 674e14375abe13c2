//! `cargo xtask bundle`: one archive of programs, and the script that runs them.

mod loader;
mod programs;
mod stage;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use cargo_khal::workspace::{self, Workspace};
use cargo_khal::{build_shaders, difftest};
use cargo_metadata::Package;

use stage::Stage;

const SCRIPT: &str = include_str!("run.sh");
const MAX_BYTES: u64 = 60_000_000;

#[derive(clap::Args)]
pub struct Options {
    /// The folder to write [default: target/bundle]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Add the difftest of this file or crate (repeatable)
    #[arg(long, value_name = "PATH")]
    difftest: Vec<PathBuf>,

    /// Add a difftest of this many generated cases
    #[arg(long, value_name = "COUNT")]
    random: Option<u64>,

    /// The seed of the first generated case
    #[arg(long, default_value_t = 0, requires = "random")]
    seed: u64,

    /// Take only this package (repeatable). The shaders then come only with cust-loader
    #[arg(long, value_name = "PACKAGE")]
    only: Vec<String>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<ExitCode> {
    let packages = select(workspace, &options.only)?;
    let out = options.out.clone().unwrap_or_else(|| workspace.target_directory.join("bundle"));
    fs::create_dir_all(&out).with_context(|| format!("cannot make {}", out.display()))?;
    let stage = Stage::new(workspace.target_directory.join("bundle-stage"))?;

    let paths = options.difftest.iter().cloned().map(Some);
    let paths = paths.map(|path| difftest::Options { path, ..Default::default() });
    let (random, seed) = (options.random, options.seed);
    let random = random.map(|_| difftest::Options { random, seed, ..Default::default() });
    for options in paths.chain(random) {
        difftest::build_each(Some(workspace), &options, |name, path| {
            stage.add("difftest", name, path)
        })?;
    }
    programs::add_tests(workspace, &packages, options.only.is_empty(), &stage)?;
    programs::add_examples_and_benchmarks(workspace, &packages, &stage)?;
    add_shaders(workspace, &options.only, &stage)?;

    let archive = stage.pack()?;
    let bytes = fs::metadata(&archive)?.len() + SCRIPT.len() as u64;
    if bytes >= MAX_BYTES {
        let (size, limit, sizes) = (megabytes(bytes), megabytes(MAX_BYTES), stage.sizes()?);
        bail!("the bundle is {size}, over the limit of {limit}; pick with --only among\n{sizes}");
    }
    fs::copy(archive, out.join("programs.tar.xz"))?;
    let script = out.join("run.sh");
    fs::write(&script, SCRIPT)?;
    #[cfg(unix)]
    fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    println!("{}wrote {} ({})", stage.sizes()?, out.display(), megabytes(bytes));
    Ok(ExitCode::SUCCESS)
}

/// The packages that `only` names, or all that can run without the toolchain.
fn select<'a>(workspace: &'a Workspace, only: &[String]) -> Result<Vec<&'a Package>> {
    let members: Vec<_> = only.iter().filter(|name| *name != loader::NAME).cloned().collect();
    if members.is_empty() && !only.is_empty() {
        return Ok(Vec::new());
    }
    let portable = |package: &&Package| package.metadata["khal"]["bundle"] != false;
    workspace::pick(workspace.packages.iter().filter(portable), &members)
}

fn add_shaders(workspace: &Workspace, only: &[String], stage: &Stage) -> Result<()> {
    let folder = stage.folder.join("shaders");
    if only.iter().any(|name| name == loader::NAME) {
        build_shaders::write(workspace, &["photo".to_owned()], &folder)?;
        loader::add(workspace, stage)?;
    } else if only.is_empty() {
        build_shaders::write(workspace, &[], &folder)?;
        if !loader::may_link() {
            eprintln!("note: cust-loader is left out, since CUDA_LIBRARY_PATH has no libcuda");
        } else if let Err(error) = loader::add(workspace, stage) {
            eprintln!("note: {error}");
        }
    }
    Ok(())
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
