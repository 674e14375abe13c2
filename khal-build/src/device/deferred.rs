//! Crates that only macros and build scripts use, which a device build compiles only on demand.
//!
//! Nearly all of them serve a macro or a script whose results come from the host's build. So the wrapper
//! gives Cargo empty files, and keeps the command for a crate that does turn out to be needed. Even then, a
//! copy of the host's file serves if there is one.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{DEVICE_BUILD, Setup};
use crate::host::graph::Unit;
use crate::rustc::{self, Invocation};
use crate::{Error, Result, cargo, dep_info, files, trampoline};

/// What a receipt holds for an output that is no copy.
const COMPILED: &str = "compiled";

/// A command that has not been run.
#[derive(Deserialize, Serialize)]
struct Deferred {
    rustc: Invocation,
    manifest: PathBuf,
    folder: PathBuf,
    /// The variables that Cargo has added to its own.
    environment: Vec<(String, String)>,
    /// Where the device build and the workspace were.
    roots: [String; 2],
}

/// What the wrapper does in place of `rustc`.
pub fn defer(setup: &Setup, mut rustc: Invocation) -> Result<()> {
    let folder = env::current_dir().map_err(Error::file(".".as_ref()))?;
    let source = rustc.source(&folder).filter(|_| !rustc.is_downloaded());
    // A script's folder is its package's, which may hold the target folder.
    let sources = source.map(|file| match file.parent() {
        Some(parent) if parent.ends_with("src") => parent.to_owned(),
        _ => file,
    });
    dep_info::write(&rustc.output("", ".d"), sources.as_slice())?;

    let record = if rustc.is_build_script() {
        trampoline::install(&setup.folder, &setup.rustc, &rustc)?;
        let script = real_script(&rustc.output("", ""));
        // The trampoline stays, and the real script gets a folder of its own.
        rustc.remove("--out-dir", |_| true);
        rustc.remove("--crate-name", |_| true);
        rustc.remove_codegen("extra-filename");
        let folder = script.parent().unwrap_or(&script).display().to_string();
        rustc.extend(["--crate-name", "script", "--out-dir", &folder]);
        rustc::beside(&script, ".deferred")
    } else {
        rustc.library_files().iter().try_for_each(|file| replace(file, &[]))?;
        rustc.output("", ".deferred")
    };
    // With this `cfg`, khal-build does nothing and needs no compiler.
    if rustc.name() == "khal_build" {
        rustc.remove("--extern", |_| true);
        rustc.extend(["--cfg=khal_device"]);
    }
    let is_own = |name: &OsString| !setup.inherited.contains(name) && name != "CARGO_MAKEFLAGS";
    let own = env::vars_os().filter(|(name, _)| is_own(name));
    let text = |word: OsString| word.to_string_lossy().into_owned();
    let environment = own.map(|(name, value)| (text(name), text(value))).collect();
    let _ = fs::remove_file(record.with_extension("forced"));
    let (manifest, roots) = (rustc::manifest(), roots(setup));
    files::write_json(&record, &Deferred { rustc, manifest, folder, environment, roots })
}

fn roots(setup: &Setup) -> [String; 2] {
    [&setup.folder, &setup.workspace].map(|folder| folder.display().to_string())
}

/// Writes a new file. macOS kills a process that loads a library which was changed in place.
fn replace(file: &Path, bytes: &[u8]) -> Result<()> {
    let _ = fs::remove_file(file);
    files::write(file, bytes)
}

/// Where the script that `trampoline` stands in for is, once it has been [forced](force).
pub fn real_script(trampoline: &Path) -> PathBuf {
    trampoline.with_file_name("real").join(format!("script{}", env::consts::EXE_SUFFIX))
}

/// Makes the file `output` real, if it is that of a deferred crate.
pub fn force(setup: &Setup, output: &Path) -> Result<()> {
    let path = rustc::beside(output, ".deferred");
    if !path.exists() {
        return Ok(());
    }
    let lock =
        File::create(path.with_extension("lock")).and_then(|file| file.lock().map(|()| file));
    let _lock = lock.map_err(Error::file(&path))?;
    let deferred = files::read_json::<Deferred>(&path)?.moved_to(roots(setup));
    let rustc = &deferred.rustc;
    let host =
        setup.graph.libraries.get(&deferred.manifest).filter(|_| rustc.has_type("proc-macro"));
    let host = host.filter(|host| host.features.is_superset(&rustc.features()));
    // This file has the stamp of the host's unit that the output is a copy of. A local macro is copied again
    // whenever the host's changes.
    let receipt = path.with_extension("forced");
    let known = fs::read_to_string(&receipt).ok();
    let source = host.filter(|_| !rustc.is_downloaded());
    if known.as_ref().is_some_and(|known| source.is_none_or(|host| *known == host.stamp())) {
        return Ok(());
    }

    // Cargo takes newer files as a reason to build their dependents again. That is wanted only of those that
    // were compiled with an earlier copy.
    let stubs = rustc.library_files().into_iter().filter(|_| known.is_none());
    let times: Vec<(PathBuf, SystemTime)> =
        stubs.filter_map(|file| Some((file.clone(), files::modified(&file)?))).collect();
    let host = match host {
        Some(host) => Some(host),
        None => deferred.force_dependencies(setup)?,
    };
    let stamp = host.map_or(COMPILED.to_owned(), Unit::stamp);
    match host {
        Some(host) => copy(host, &rustc.library())?,
        None => deferred.run(setup)?,
    }
    times.into_iter().try_for_each(|(file, time)| files::set_modified(&file, time))?;
    files::write(&receipt, stamp)
}

/// Copies the files of the `host`'s unit to `library`, and beside it.
fn copy(host: &Unit, library: &Path) -> Result<()> {
    let file = |from: &Path, to: &Path| replace(to, &fs::read(from).map_err(Error::file(from))?);
    if !host.is_macro {
        file(&host.library.with_extension("rmeta"), &library.with_extension("rmeta"))?;
    }
    file(&host.library, library)
}

impl Deferred {
    /// The same command, for a project whose folders are now `roots`.
    fn moved_to(mut self, roots: [String; 2]) -> Self {
        // Another workspace can share the folder, and then only its own packages have moved.
        let is_own = self.folder == Path::new(&self.roots[1]);
        let pairs = Vec::from_iter(self.roots.iter().zip(&roots).take(1 + usize::from(is_own)));
        let moved = |word: &str| {
            let pair = pairs.iter().find(|(old, _)| word.contains(*old));
            pair.map_or(word.to_owned(), |(old, new)| word.replacen(*old, new, 1))
        };
        let values = self.environment.iter_mut().map(|(_, value)| value);
        self.rustc.0.iter_mut().chain(values).for_each(|word| *word = moved(word));
        for path in [&mut self.manifest, &mut self.folder] {
            *path = moved(&path.to_string_lossy()).into();
        }
        self
    }

    /// Returns the host's build of this library, if that was compiled with the same dependencies.
    fn force_dependencies<'a>(&self, setup: &'a Setup) -> Result<Option<&'a Unit>> {
        let mut stamps = BTreeSet::new();
        for file in self.rustc.externs() {
            force(setup, file)?;
            stamps.insert(fs::read_to_string(rustc::beside(file, ".forced")).unwrap_or_default());
        }
        let host = setup.graph.tool_library(&self.manifest, &self.rustc.features(), &stamps);
        Ok(host.filter(|_| !self.rustc.is_executable()))
    }

    fn run(self, setup: &Setup) -> Result<()> {
        let Self { mut rustc, folder, environment, .. } = self;
        rustc.remove_codegen("debuginfo split-debuginfo");
        rustc.remove("--error-format", |_| true);
        rustc.0.retain(|word| !word.starts_with("--json="));
        let mut command = rustc.command(&setup.rustc)?;
        let inherited = env::vars_os().filter(|(name, _)| setup.inherited.contains(name));
        command.current_dir(folder).env_clear().envs(inherited).envs(environment);
        cargo::output(command.env_remove(DEVICE_BUILD).env_remove("RUSTC_WRAPPER"))?.1
    }
}
