//! The crates of the host's program, as Cargo compiles them.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::{self, digest};
use crate::rustc::{Checks, Invocation};

/// One run of rustc in the host's build.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Unit {
    /// Differs if anything below does, for this crate or for one that it depends on.
    pub id: String,
    /// Its package's `Cargo.toml`.
    pub manifest: PathBuf,
    pub name: String,
    /// Its `-C metadata`, on which the `TypeId`s of its types depend.
    pub metadata: Vec<String>,
    pub features: BTreeSet<String>,
    pub checks: Checks,
    /// Its rlib, or its shared library if it is a macro.
    pub library: PathBuf,
    pub is_macro: bool,
    /// Whether the macros and build scripts of a device build can link its rlib.
    pub suits_tools: bool,
    /// Where its package's build script has written.
    pub out_dir: Option<PathBuf>,
    /// The id of each direct dependency.
    pub dependencies: Vec<String>,
}

impl Unit {
    /// The unit that `rustc` compiles. This process must have that rustc's environment.
    pub fn new(rustc: &Invocation, dependencies: Vec<String>) -> Self {
        let metadata = Vec::from_iter(rustc.codegen("metadata").map(String::from));
        let (library, out_dir) = (rustc.library(), env::var_os("OUT_DIR").map(PathBuf::from));
        Self {
            id: digest((&metadata, &library, &out_dir, &dependencies)),
            manifest: rustc.portable_manifest(),
            name: rustc.name().to_owned(),
            metadata,
            features: rustc.features(),
            checks: rustc.checks(),
            library,
            is_macro: rustc.has_type("proc-macro"),
            suits_tools: rustc.suits_tools(),
            out_dir,
            dependencies,
        }
    }

    /// Changes whenever the host's build compiles it again.
    pub fn stamp(&self) -> String {
        digest((&self.library, files::modified(&self.library)))
    }
}

/// The libraries of one program and their macros, by manifest. It is empty if there is no host's build.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Graph {
    pub libraries: BTreeMap<PathBuf, Unit>,
    /// The crates that only those macros depend on.
    pub tools: Vec<Unit>,
    /// The program's own crate.
    pub root: Option<Unit>,
    /// The folder of the [survey](super::survey), and the target folder that it stands for.
    pub survey: PathBuf,
    pub target_folder: PathBuf,
}

impl Graph {
    /// Where the build script of the package with this `manifest` has written for the program.
    pub fn out_dir(&self, manifest: &Path) -> Option<&Path> {
        let root = self.root.as_ref().filter(|root| root.manifest == manifest);
        root.or(self.libraries.get(manifest).filter(|unit| !unit.is_macro))?.out_dir.as_deref()
    }

    /// A library that can serve a macro or a script as the package of `manifest` with `features`. rustc
    /// accepts it only beside the very crates that it was compiled with, which must have these `stamps`.
    pub fn tool_library(
        &self,
        manifest: &Path,
        features: &BTreeSet<String>,
        stamps: &BTreeSet<String>,
    ) -> Option<&Unit> {
        let units = || self.tools.iter().chain(self.libraries.values());
        let stamp = |id: &String| units().find(|unit| unit.id == *id).map(Unit::stamp);
        units().find(|unit| {
            unit.suits_tools
                && unit.manifest == manifest
                && unit.features.is_superset(features)
                && unit.dependencies.iter().map(stamp).collect::<Option<_>>().as_ref()
                    == Some(stamps)
        })
    }
}
