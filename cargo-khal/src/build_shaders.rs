//! `cargo khal build-shaders`: a project's kernels as files, for programs that do not use khal.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Package;
use khal_build::{Project, Shaders};

use crate::compatibility;
use crate::workspace::{Location, Workspace};

#[derive(clap::Args)]
pub struct Options {
    /// Take only this package (repeatable)
    #[arg(long, short, visible_alias = "only", value_name = "PACKAGE")]
    package: Vec<String>,

    #[command(flatten)]
    location: Location,

    /// The folder to write [default: target/shaders]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(crate) fn run(home: Option<&Workspace>, options: &Options) -> Result<ExitCode> {
    let workspace = options.location.require(home)?;
    let packages = workspace.packages_with_kernels(&options.package)?;
    compatibility::check(&workspace, &packages, home)?;
    let out = options.out.clone().unwrap_or_else(|| workspace.target_directory.join("shaders"));
    write(&workspace, &options.package, &out)?;
    Ok(ExitCode::SUCCESS)
}

/// Writes the kernels of the packages in `only`, or of the default ones if it is empty.
pub fn write(workspace: &Workspace, only: &[String], out: &Path) -> Result<()> {
    let packages = workspace.packages_with_kernels(only)?;
    let mut shaders = Shaders::default();
    for Package { name, manifest_path, .. } in packages {
        eprintln!("compiling the kernels of {name}");
        shaders.merge(Project::new(manifest_path).compile().with_context(|| format!("in {name}"))?);
    }
    remove_earlier(out).with_context(|| format!("cannot clear {}", out.display()))?;
    shaders.write(out)?;
    validate(shaders.iter().map(|(shader, _)| out.join(&shader.file)))?;
    println!("wrote {} shaders and their manifest to {}", shaders.iter().count(), out.display());
    Ok(())
}

/// Removes the files that the folder's manifest lists, and no others.
fn remove_earlier(folder: &Path) -> io::Result<()> {
    let Ok(json) = fs::read(folder.join("manifest.json")) else { return Ok(()) };
    let manifest: serde_json::Value = serde_json::from_slice(&json).unwrap_or_default();
    let shaders = manifest["shaders"].as_array().into_iter().flatten();
    let listed: Vec<_> = shaders.filter_map(|shader| shader["file"].as_str()).collect();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if listed.iter().any(|name| entry.file_name() == *name) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

fn validate(files: impl Iterator<Item = PathBuf>) -> Result<()> {
    let mut invalid = 0;
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "spv")) {
        match Command::new("spirv-val").args(["--target-env", "vulkan1.2"]).arg(&file).status() {
            Ok(status) if status.success() => {}
            Ok(_) => {
                eprintln!("spirv-val refuses {}", file.display());
                invalid += 1;
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                eprintln!("note: spirv-val is not installed, so the SPIR-V was not validated");
                return Ok(());
            }
            Err(error) => bail!("cannot run spirv-val: {error}"),
        }
    }
    ensure!(invalid == 0, "{invalid} SPIR-V modules are invalid");
    Ok(())
}
