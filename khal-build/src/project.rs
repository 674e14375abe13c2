//! A package whose kernels are compiled to files.

use std::path::PathBuf;

use khal_compiler::front::{self, Options, Program};

use crate::cargo::Cargo;
use crate::device::{DeviceBuild, Root};
use crate::error::refuse_failures;
use crate::host::graph::Graph;
use crate::targets::TargetFilter;
use crate::{Error, Result, Shaders, Target, layout, package};

/// Compiles a package's kernels outside a build script, for tools that want the files.
///
/// Cargo runs the calling program as a wrapper of rustc. This crate serves those runs before `main`.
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
        let manifest = std::path::absolute(&self.manifest).map_err(Error::file(&self.manifest))?;
        manifest.metadata().map_err(Error::file(&self.manifest))?;
        let cargo = Cargo::in_folder(manifest.parent().unwrap_or(&manifest));
        let (package, workspace) = package::read(&cargo, &manifest)?;
        let rustc = PathBuf::from(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        front::load_llvm(&rustc)?;
        let targets = TargetFilter::from_environment().gpus(None, self.targets)?;
        let targets = &Vec::from_iter(targets.iter().map(|target| &**target));
        let cache = &layout::own_folder(&workspace.target).join("cache").join(&package.name);
        let mut instances = Vec::new();
        for program in &package.targets {
            let kind = match package::kind(program) {
                Some("lib") => "rlib",
                Some("bin") if program.required_features.is_empty() => "bin",
                _ => continue,
            };
            let root = Root {
                package: package.name.clone(),
                manifest: package.manifest_path.clone().into(),
                name: package::crate_name(program),
                source: program.src_path.clone().into(),
                crate_types: vec![kind.to_owned()],
                cfgs: Vec::new(),
            };
            let selector = package::selectors(program).remove(0);
            let words = ["build", "--release", "--target=host-tuple", &selector, "--manifest-path"]
                .map(From::from);
            let build = DeviceBuild {
                cargo: cargo.clone(),
                rustc: rustc.clone(),
                // With no host's build, scripts and `TypeId`s differ from those of a program's device build.
                folder: layout::own_folder(&workspace.target).join("files"),
                commands: vec![[&words[..], &[root.manifest.clone().into()]].concat()],
                profile: "release".to_owned(),
                triple: None,
                has_bystanders: false,
                workspace: workspace.root.clone(),
                flags: Vec::new(),
                has_fma: false,
                is_exact: false,
                root,
                graph: Graph::default(),
            };
            let (name, specializes) = (&format!("{kind}-{}", program.name), self.specializes);
            let options = Options { targets, specializes, is_supplement: false, cache, name };
            let compile = || -> Result<_> {
                let mut program = Program::discover(build.run()?.0, targets)?;
                program.compile(&Vec::from_iter(0..program.instances.len()), options)?;
                Ok(program.instances)
            };
            let compiled = front::on_large_stack(compile)?;
            instances.extend(compiled.map_err(|error| error.with_remedy(&build.folder))?);
        }
        if !self.keep_going {
            refuse_failures(&instances)?;
        }
        let mut shaders = Shaders::of_targets(targets, None);
        instances.into_iter().for_each(|instance| shaders.merge(instance.shaders));
        Ok(shaders.by_target())
    }
}
