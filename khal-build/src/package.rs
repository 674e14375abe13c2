//! A package and its programs, as `cargo metadata` describes them.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::device::{Cargo, output};
use crate::{Error, Result};

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    pub targets: Vec<CargoTarget>,
    dependencies: Vec<Dependency>,
    #[serde(skip)]
    pub target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    rename: Option<String>,
}

#[derive(Clone, Default, Deserialize, PartialEq)]
pub struct CargoTarget {
    pub name: String,
    kind: Vec<String>,
    crate_types: Vec<String>,
    pub src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    pub required_features: Vec<String>,
}

impl Package {
    pub fn read(cargo: &Cargo, manifest: &Path) -> Result<Self> {
        let mut command = cargo.command("metadata");
        command.args(["--no-deps", "--format-version=1", "--manifest-path"]).arg(manifest);
        let (json, status) = output(&mut command)?;
        status?;
        let Workspace { packages, target_directory } =
            serde_json::from_str(&json).map_err(|error| Error::Cargo(error.to_string()))?;
        let package = packages.into_iter().find(|it| is_same_file(&it.manifest_path, manifest));
        let missing = || Error::Setting(format!("{} is no package", manifest.display()));
        Ok(Self { target_directory, ..package.ok_or_else(missing)? })
    }

    /// Whether `feature` is spelt `dependency/feature`, for a dependency of this package.
    pub fn can_forward(&self, feature: &str) -> bool {
        let mut names = self.dependencies.iter().map(|it| it.rename.as_ref().unwrap_or(&it.name));
        feature.split_once('/').is_some_and(|(owner, _)| names.any(|name| name == owner))
    }
}

impl CargoTarget {
    /// The word that selects it on Cargo's command line; none for a build script or a macro.
    pub fn kind(&self) -> Option<&str> {
        match self.kind.first()?.as_str() {
            kind @ ("bin" | "test" | "example" | "bench") => Some(kind),
            "lib" | "rlib" | "dylib" | "cdylib" | "staticlib" => Some("lib"),
            _ => None,
        }
    }

    pub fn is_cdylib(&self) -> bool {
        self.crate_types.iter().any(|it| it == "cdylib")
    }

    pub fn crate_name(&self) -> String {
        self.name.replace('-', "_")
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
