//! Crates that only macros and build scripts use, which a device build compiles only on demand.
//!
//! Nearly all of them serve a macro or a script whose results come from the host's build. So the wrapper
//! gives Cargo empty files, and keeps the command for a crate that does turn out to be needed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use serde::{Deserialize, Serialize};

use super::Setup;
use crate::host::graph;
use crate::rustc::{self, Invocation};
use crate::{Error, Result, cargo, dep_info, files, trampoline};

/// A command that has not been run. Its file is emptied once it has.
#[derive(Deserialize, Serialize)]
struct Deferred {
    rustc: Invocation,
    manifest: PathBuf,
    folder: PathBuf,
    /// The variables that Cargo has added to its own.
    environment: Vec<(OsString, OsString)>,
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
        rustc.library_files().iter().try_for_each(|file| files::write(file, ""))?;
        rustc.output("", ".deferred")
    };
    // With this `cfg`, khal-build does nothing and needs no compiler.
    if rustc.name() == "khal_build" {
        rustc.remove("--extern", |_| true);
        rustc.extend(["--cfg=khal_device"]);
    }
    let is_own = |name: &OsString| !setup.inherited.contains(name) && name != "CARGO_MAKEFLAGS";
    let environment = env::vars_os().filter(|(name, _)| is_own(name)).collect();
    files::write_json(
        &record,
        &Deferred { rustc, manifest: graph::manifest(), folder, environment },
    )
}

/// Where the script that `trampoline` stands in for is, once it has been [forced](force).
pub fn real_script(trampoline: &Path) -> PathBuf {
    trampoline.with_file_name("real").join(format!("script{}", env::consts::EXE_SUFFIX))
}

/// Makes the file `output` real, if it is that of a deferred crate.
pub fn force(setup: &Setup, output: &Path) -> Result<()> {
    let path = rustc::beside(output, ".deferred");
    let Ok(mut record) = File::options().read(true).write(true).open(&path) else { return Ok(()) };
    let mut read = || -> io::Result<Option<Deferred>> {
        let mut json = Vec::new();
        record.lock()?;
        record.read_to_end(&mut json)?;
        Ok((!json.is_empty()).then(|| serde_json::from_slice(&json)).transpose()?)
    };
    let Some(deferred) = read().map_err(Error::file(&path))? else { return Ok(()) };
    // Cargo would take newer files as a reason to build their dependents again.
    let stubs = deferred.rustc.library_files().into_iter();
    let times: Vec<(PathBuf, SystemTime)> =
        stubs.filter_map(|file| Some((file.clone(), files::modified(&file)?))).collect();
    deferred.make(setup)?;
    times.into_iter().try_for_each(|(file, time)| files::set_modified(&file, time))?;
    record.set_len(0).map_err(Error::file(&path))
}

impl Deferred {
    fn make(self, setup: &Setup) -> Result<()> {
        let Self { rustc, manifest, folder, environment } = self;
        let host = setup.graph.libraries.get(&manifest).filter(|_| rustc.has_type("proc-macro"));
        if let Some(host) = host.filter(|host| host.features.is_superset(&rustc.features())) {
            return fs::copy(&host.library, rustc.library())
                .map(drop)
                .map_err(Error::file(&host.library));
        }
        rustc.externs().try_for_each(|file| force(setup, file))?;
        let mut rustc = rustc;
        rustc.remove("--error-format", |_| true);
        rustc.0.retain(|word| !word.starts_with("--json="));
        let mut command = rustc.command(&setup.rustc)?;
        let inherited = env::vars_os().filter(|(name, _)| setup.inherited.contains(name));
        command.current_dir(folder).env_clear().envs(inherited).envs(environment);
        // On Windows, this is how a macro finds its libraries.
        command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
        cargo::output(&mut command)?.1
    }
}
