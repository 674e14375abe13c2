//! A package whose kernels are compiled.

use std::path::{Path, PathBuf};

use crate::cargo::{self, CargoTarget, Settings, Workspace};
use crate::{Error, Kind, Result, Shaders, Target, targets};

/// Compiles a package's kernels outside a build script, for tools that want the files.
pub struct Project {
    manifest: PathBuf,
    targets: Vec<Box<dyn Target>>,
}

impl Project {
    /// The package with this `Cargo.toml`, with its default features and its release profile.
    pub fn new(manifest: impl Into<PathBuf>) -> Self {
        Self { manifest: manifest.into(), targets: Vec::new() }
    }

    /// Also compiles for a target from another crate.
    pub fn target(mut self, target: impl Target + 'static) -> Self {
        self.targets.push(Box::new(target));
        self
    }

    /// Compiles the kernels of the package's library and binaries, and those that they launch.
    pub fn compile(self) -> Result<Shaders> {
        let shaders = self.compile_what_can_be()?;
        refuse_failures(&shaders)?;
        Ok(shaders)
    }

    /// The same, but a kernel that cannot run on a target is only listed among the manifest's
    /// failures.
    pub fn compile_what_can_be(self) -> Result<Shaders> {
        let manifest = std::path::absolute(&self.manifest).map_err(Error::file(&self.manifest))?;
        let workspace = cargo::workspace(&manifest)?;
        let (name, programs) = programs(&workspace, &manifest, &[])?;
        let folder = workspace.target_directory.join("khal");
        let cache = folder.join("cache").join(name);
        let settings = Settings {
            manifest,
            folder,
            profile: "release".into(),
            features: None,
            cfg_flags: Vec::new(),
        };
        let (targets, mut shaders) = (targets::chosen(self.targets)?, Shaders::default());
        for (kind, name) in programs {
            shaders.merge(compile(&settings, kind, &name, &targets, &cache, &mut Vec::new())?);
        }
        Ok(shaders)
    }
}

/// The package's name, and its library and those of its binaries that `features` allow.
pub(crate) fn programs(
    workspace: &Workspace,
    manifest: &Path,
    features: &[&str],
) -> Result<(String, Vec<(Kind, String)>)> {
    let is_own = |path: &Path| path.canonicalize().ok() == manifest.canonicalize().ok();
    let package = workspace.packages.iter().find(|package| is_own(&package.manifest_path));
    let package =
        package.ok_or_else(|| Error::Setting(format!("{} is no package", manifest.display())))?;
    let program = |target: &CargoTarget| {
        let kind = match target.kind.first()?.as_str() {
            "bin" => Kind::Bin,
            "lib" | "rlib" | "dylib" | "cdylib" | "staticlib" => Kind::Lib,
            _ => return None,
        };
        let is_allowed =
            target.required_features.iter().all(|name| features.contains(&name.as_str()));
        is_allowed.then(|| (kind, target.name.clone()))
    };
    Ok((package.name.clone(), package.targets.iter().filter_map(program).collect()))
}

/// Compiles one program for all `targets`, and adds the files that it was made from to `sources`.
pub(crate) fn compile(
    settings: &Settings,
    kind: Kind,
    name: &str,
    targets: &[Box<dyn Target>],
    cache: &Path,
    sources: &mut Vec<PathBuf>,
) -> Result<Shaders> {
    let mut shaders = Shaders::default();
    for target in targets {
        khal_compiler::llvm::load(&cargo::rustc())?;
        let (program, files) = cargo::build(settings, kind, name, target.name())?;
        sources.extend(files);
        let cache = cache.join(format!("{kind:?}-{name}-{}", target.name()));
        shaders.merge(khal_compiler::compile(&program, &**target, &cache)?);
    }
    Ok(shaders)
}

/// An error for the kernels that failed. What is wrong on several targets is said once.
pub(crate) fn refuse_failures(shaders: &Shaders) -> Result<()> {
    let failures = &shaders.manifest().failures;
    let mut reports = Vec::new();
    for failure in failures {
        let same = failures
            .iter()
            .filter(|f| (&f.kernel, &f.message) == (&failure.kernel, &failure.message));
        let targets = same.map(|f| f.target.as_str()).collect::<Vec<_>>().join(" or ");
        let report = format!(
            "kernel `{}` cannot be compiled for {targets}: {}",
            failure.kernel, failure.message
        );
        if !reports.contains(&report) {
            reports.push(report);
        }
    }
    if reports.is_empty() { Ok(()) } else { Err(Error::Kernels(reports.join("\n\nerror: "))) }
}
