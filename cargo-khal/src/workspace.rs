//! The workspace that a command works in, and the choice among its packages.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{DependencyKind, Package, PackageId};

use crate::cargo;

/// The option that names a project.
#[derive(clap::Args, Default)]
pub struct Location {
    /// Work in the project with this Cargo.toml, or in this folder
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

impl Location {
    /// The workspace that the option names, or else `home`, or else that of the current folder.
    pub(crate) fn find(&self, home: Option<&Workspace>) -> Result<Option<Workspace>> {
        if let Some(path) = &self.manifest_path {
            return Workspace::load(path).map(Some);
        }
        if home.is_some() {
            return Ok(home.cloned());
        }
        let current = env::current_dir().context("cannot find the current folder")?;
        let folder = current.ancestors().find(|folder| folder.join("Cargo.toml").is_file());
        folder.map(Workspace::load).transpose()
    }

    pub(crate) fn require(&self, home: Option<&Workspace>) -> Result<Workspace> {
        self.find(home)?.context(
            "there is no Cargo.toml in this folder or above it; name one with --manifest-path",
        )
    }
}

#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
    pub target_directory: PathBuf,
    pub packages: Vec<Package>,
    /// The manifest that it was loaded by, and the packages that `cargo build` takes there.
    pub(crate) manifest: PathBuf,
    defaults: Vec<PackageId>,
}

impl Workspace {
    /// The workspace of a `Cargo.toml`, or of the folder that has one.
    pub fn load(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { &path.join("Cargo.toml") } else { path };
        let manifest =
            dunce::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))?;
        let metadata = cargo::metadata(&manifest, &["--no-deps"])?;
        Ok(Self {
            root: metadata.workspace_root.into(),
            target_directory: metadata.target_directory.into(),
            packages: metadata.packages,
            manifest,
            defaults: metadata.workspace_default_members.to_vec(),
        })
    }

    pub(crate) fn default_packages(&self) -> Vec<&Package> {
        self.packages.iter().filter(|package| self.defaults.contains(&package.id)).collect()
    }

    /// The packages that `only` names. If it is empty, the one that cargo would build, or those of
    /// several that can define kernels.
    pub(crate) fn packages_with_kernels(&self, only: &[String]) -> Result<Vec<&Package>> {
        if !only.is_empty() {
            return pick(self.packages.iter(), only);
        }
        let mut packages = self.default_packages();
        if packages.len() > 1 {
            packages.retain(|package| {
                let mut dependencies = package.dependencies.iter();
                dependencies.any(|it| it.name == "khal-std" && it.kind == DependencyKind::Normal)
            });
        }
        let root = self.root.display();
        ensure!(!packages.is_empty(), "no package of {root} depends on khal-std; name one with -p");
        Ok(packages)
    }
}

/// Those of `packages` that `only` names, or all if it is empty.
pub fn pick<'a>(
    packages: impl Iterator<Item = &'a Package>,
    only: &[String],
) -> Result<Vec<&'a Package>> {
    let mut packages: Vec<_> = packages.collect();
    let names: Vec<_> = packages.iter().map(|package| package.name.as_str()).collect();
    for name in only {
        ensure!(names.contains(&name.as_str()), "`{name}` is not one of {}", names.join(", "));
    }
    packages.retain(|package| only.is_empty() || only.contains(&package.name));
    Ok(packages)
}
