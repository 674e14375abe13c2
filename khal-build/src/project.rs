//! A package whose kernels are compiled to files.

use std::path::PathBuf;

use crate::cargo::Cargo;
use crate::device::{DeviceBuild, Mode};
use crate::error::refuse_failures;
use crate::targets::TargetFilter;
use crate::{Error, Result, Shaders, Target, package};

/// Compiles a package's kernels outside a build script, for tools that want the files.
#[must_use = "nothing happens until `compile`"]
pub struct Project {
    manifest: PathBuf,
    targets: Vec<Box<dyn Target>>,
    keep_going: bool,
    specializes: bool,
}

impl Project {
    /// The package with this `Cargo.toml`, with its default features and its release profile.
    pub fn new(manifest: impl Into<PathBuf>) -> Self {
        Self {
            manifest: manifest.into(),
            targets: Vec::new(),
            keep_going: false,
            specializes: false,
        }
    }

    /// Also compiles for a target from another crate.
    pub fn target(mut self, target: impl Target + 'static) -> Self {
        self.targets.push(Box::new(target));
        self
    }

    /// Lists a kernel that cannot run on a target among the manifest's failures, and goes on.
    pub fn keep_going(self) -> Self {
        Self { keep_going: true, ..self }
    }

    /// Also makes the specialised variants that a release build has. Only khal's runtime can tell
    /// which launches they are safe for.
    #[doc(hidden)]
    pub fn specialized(self) -> Self {
        Self { specializes: true, ..self }
    }

    /// Compiles the kernels of the package's library and binaries, and those that they launch.
    pub fn compile(self) -> Result<Shaders> {
        let manifest = self.manifest.canonicalize().map_err(Error::file(&self.manifest))?;
        let cargo = Cargo::in_folder(manifest.parent().unwrap_or(&manifest));
        let (package, target_folder) = package::read(&cargo, &manifest)?;
        let folder = target_folder.join("khal");
        let cache = folder.join("cache").join(&package.name);
        let targets = TargetFilter::from_environment().gpus(self.targets)?;
        let mut shaders = Shaders::of_targets(&targets, None);
        let mut instances = vec![Vec::new(); targets.len()];
        for program in package.targets {
            let mode = match package::kind(&program) {
                Some("lib") => Mode::Library,
                Some("bin") if program.required_features.is_empty() => Mode::Plain,
                _ => continue,
            };
            let build = DeviceBuild {
                cargo: cargo.clone(),
                rustc: std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()).into(),
                folder: folder.clone(),
                selection: vec!["--manifest-path".into(), manifest.clone().into()],
                profile: "release".to_owned(),
                flags: Vec::new(),
                manifest: package.manifest_path.clone().into(),
                program,
                mode,
                specializes: self.specializes,
                exact: None,
            };
            for (known, more) in instances.iter_mut().zip(build.compile(&targets, &cache)?.0) {
                known.extend(more);
            }
        }
        if !self.keep_going {
            refuse_failures(&instances)?;
        }
        instances.into_iter().flatten().for_each(|instance| shaders.merge(instance.shaders));
        Ok(shaders)
    }
}
