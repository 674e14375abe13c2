//! The crates of the host's program, as Cargo compiles them.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::digest;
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
            out_dir,
            dependencies,
        }
    }
}

/// The libraries of one program and their macros, by manifest. It is empty if there is no host's build.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Graph {
    pub libraries: BTreeMap<PathBuf, Unit>,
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
}
