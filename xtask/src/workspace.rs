//! The workspace that this program was built in, as cargo describes it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::cargo::{self, Target};

#[derive(Deserialize)]
pub struct Workspace {
    #[serde(rename = "workspace_root")]
    pub root: PathBuf,
    pub target_directory: PathBuf,
    pub packages: Vec<Package>,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    pub targets: Vec<Target>,
    pub metadata: serde_json::Value,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    /// None unless it is for tests or for the build script.
    kind: Option<String>,
}

impl Package {
    /// Whether its library or its binaries use the crate `name`.
    pub fn depends_on(&self, name: &str) -> bool {
        self.dependencies.iter().any(|used| used.name == name && used.kind.is_none())
    }

    /// Those of `packages` that `only` names, or all if it is empty.
    pub fn pick<'a>(
        packages: impl Iterator<Item = &'a Self>,
        only: &[String],
    ) -> Result<Vec<&'a Self>> {
        let mut packages: Vec<_> = packages.collect();
        let names: Vec<_> = packages.iter().map(|package| package.name.as_str()).collect();
        for name in only {
            ensure!(names.contains(&name.as_str()), "`{name}` is not one of {}", names.join(", "));
        }
        packages.retain(|package| only.is_empty() || only.contains(&package.name));
        Ok(packages)
    }
}

impl Workspace {
    pub fn load() -> Result<Self> {
        let output = cargo::command(Path::new(env!("CARGO_MANIFEST_DIR")))
            .args(["metadata", "--no-deps", "--format-version=1"])
            .output()
            .context("cannot run cargo")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(serde_json::from_slice(&output.stdout)?)
    }
}
