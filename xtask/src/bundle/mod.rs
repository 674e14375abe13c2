//! `cargo xtask bundle`: one archive of programs, and the script that runs them.

mod programs;
mod stage;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use crate::workspace::Package;
use crate::{Workspace, difftest};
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

    /// Take only this package, and no shaders (repeatable)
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
        difftest::build_each(workspace, &options, |name, path| stage.add("difftest", name, path))?;
    }
    programs::add_tests(workspace, &packages, options.only.is_empty(), &stage)?;
    programs::add_examples_and_benchmarks(workspace, &packages, &stage)?;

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

fn select<'a>(workspace: &'a Workspace, only: &[String]) -> Result<Vec<&'a Package>> {
    let portable = |package: &&Package| package.metadata["khal"]["bundle"] != false;
    let mut packages: Vec<_> = workspace.packages.iter().filter(portable).collect();
    let names: Vec<_> = packages.iter().map(|package| package.name.as_str()).collect();
    for name in only {
        let known = names.contains(&name.as_str());
        ensure!(known, "`{name}` is not among the packages of a bundle: {}", names.join(", "));
    }
    packages.retain(|package| only.is_empty() || only.contains(&package.name));
    Ok(packages)
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
