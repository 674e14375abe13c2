//! Questions about a package and its targets, as `cargo metadata` describes them.

use std::path::{Path, PathBuf};

pub use cargo_metadata::Target as CargoTarget;
use cargo_metadata::{MetadataCommand, Package, TargetKind};

use crate::cargo::{Cargo, output};
use crate::files::is_same_file;
use crate::{Error, Result};

/// A package's workspace.
pub struct Workspace {
    pub root: PathBuf,
    pub target: PathBuf,
    pub members: usize,
}

/// The package with this `Cargo.toml`.
pub fn read(cargo: &Cargo, manifest: &Path) -> Result<(Package, Workspace)> {
    // `MetadataCommand::exec` would pass on the variables that `Cargo::command` leaves out.
    let mut command = cargo.command("metadata");
    command.args(["--no-deps", "--format-version=1", "--manifest-path"]).arg(manifest);
    let (json, status) = output(&mut command)?;
    status?;
    let workspace =
        MetadataCommand::parse(json).map_err(|error| Error::Cargo(error.to_string()))?;
    let members = workspace.packages.len();
    let mut packages = workspace.packages.into_iter();
    let package = packages.find(|it| is_same_file(it.manifest_path.as_ref(), manifest));
    let missing = || Error::Setting(format!("{} is no package", manifest.display()));
    Ok((
        package.ok_or_else(missing)?,
        Workspace {
            members,
            root: workspace.workspace_root.into(),
            target: workspace.target_directory.into(),
        },
    ))
}

/// The option that selects `target`, without its `--`; none for a build script or a macro.
pub fn kind(target: &CargoTarget) -> Option<&'static str> {
    use TargetKind::*;
    match target.kind.first()? {
        Bin => Some("bin"),
        Test => Some("test"),
        Example => Some("example"),
        Bench => Some("bench"),
        Lib | RLib | DyLib | CDyLib | StaticLib => Some("lib"),
        _ => None,
    }
}

pub fn crate_name(target: &CargoTarget) -> String {
    target.name.replace('-', "_")
}

/// The option that selects `target`, then one that selects all of its kind.
pub fn selectors(target: &CargoTarget) -> Vec<String> {
    match kind(target).unwrap_or_default() {
        "lib" => vec!["--lib".to_owned()],
        "bench" => vec![format!("--bench={}", target.name), "--benches".to_owned()],
        kind => vec![format!("--{kind}={}", target.name), format!("--{kind}s")],
    }
}
