//! Learns how Cargo has compiled a program's dependencies, of which it keeps no public record.
//!
//! The user's command is repeated in another folder, with a wrapper in place of rustc that records each
//! crate and compiles nothing. Cargo names a library by a hash of its version, features and profile, and of
//! those of all its dependencies. So if the survey makes the files that the program is being given, then the
//! command was understood, and the records are those of the real build.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Host;
use super::graph::{Graph, Unit};
use crate::cargo::Messages;
use crate::files::{self, digest};
use crate::{Error, Result, dep_info, layout, trampoline};

/// The variable that names the folder of the survey that a rustc wrapper is part of.
pub const SURVEY: &str = "KHAL_SURVEY";

/// The graph of the libraries that `host` is given.
pub fn graph(host: &Host) -> Result<Graph> {
    let survey = layout::own_folder(&host.target_folder).join("survey");
    let mut graph = Graph { survey, target_folder: host.target_folder.clone(), ..Graph::default() };
    let _lock = files::lock(&graph.survey)?;
    let externs = Vec::from_iter(host.rustc.externs());
    let (mut libraries, mut tools) = (run(host, &graph, &externs)?, Vec::new());
    let mut seen = HashSet::new();
    // Libraries come first, since a crate can be both.
    while let Some((id, is_tool)) =
        libraries.pop().map(|id| (id, false)).or_else(|| Some((tools.pop()?, true)))
    {
        if !seen.insert(id.clone()) {
            continue;
        }
        let mut unit: Unit = files::read_json(&graph.survey.join("units").join(id))?;
        let pending = if is_tool || unit.is_macro { &mut tools } else { &mut libraries };
        pending.extend(unit.dependencies.iter().cloned());
        unit.manifest = host.workspace.join(&unit.manifest);
        unit.library = graph.real(&unit.library);
        unit.out_dir = unit.out_dir.map(|folder| graph.real(&folder));
        if is_tool {
            graph.tools.push(unit);
        } else {
            graph.libraries.insert(unit.manifest.clone(), unit);
        }
    }
    Ok(graph)
}

/// Repeats the command, and returns the id of each of `externs`.
fn run(host: &Host, graph: &Graph, externs: &[&Path]) -> Result<Vec<String>> {
    let mut command = host.cargo.wrapped(&host.line.words(), &graph.survey)?;
    command.env(SURVEY, &graph.survey).env("RUSTDOC", files::own_program()?);
    let Messages { artifacts, status, .. } = Messages::of(&mut command)?;
    let made: HashSet<String> = artifacts.iter().flat_map(fs::read_to_string).collect();
    let id = |file: &Path| {
        let stub = graph.survey.join(file.strip_prefix(&graph.target_folder).ok()?);
        fs::read_to_string(stub).ok().filter(|id| made.contains(id))
    };
    let Some(missing) = externs.iter().find(|file| id(file).is_none()) else {
        return Ok(externs.iter().filter_map(|file| id(file)).collect());
    };
    status?;
    let words = host.line.words().join(" ".as_ref());
    Err(Error::unrepeatable(&format!(
        "`cargo {}` does not make {}",
        words.display(),
        missing.display()
    )))
}

impl Graph {
    /// The file of the host's build that `path`, in the survey, stands for.
    fn real(&self, path: &Path) -> PathBuf {
        self.target_folder.join(path)
    }

    /// Where a build script has written for a crate that macros or other scripts use, if the host's build
    /// has that package with these `features`.
    pub fn tool_out_dir(&self, manifest: &Path, features: &BTreeSet<String>) -> Option<PathBuf> {
        let folder: PathBuf =
            files::read_json(&tool_file(&self.survey, manifest, features)).ok()?;
        self.root.is_some().then(|| self.real(&folder))
    }
}

fn tool_file(survey: &Path, manifest: &Path, features: &BTreeSet<String>) -> PathBuf {
    survey.join("tools").join(digest((manifest, features)))
}

/// What the wrapper does in place of the command `program`. The files of a library hold its id.
pub fn record(survey: &Path, program: &Path, arguments: &[OsString]) -> Result<bool> {
    // In place of rustdoc, its first argument is an option.
    if program.to_string_lossy().starts_with('-') {
        return Ok(true);
    }
    let Some(rustc) = crate::cargo::compilation(arguments)? else {
        return crate::cargo::succeeds(std::process::Command::new(program).args(arguments));
    };
    dep_info::write(&rustc.output("", ".d"), &[])?;
    if rustc.is_build_script() {
        // Any wrapper for the workspace comes before rustc.
        let is_wrapped = env::var_os("RUSTC_WORKSPACE_WRAPPER").is_some_and(|it| it == program);
        let compiler = if is_wrapped { arguments[0].as_ref() } else { program };
        trampoline::install(survey, compiler, &rustc)?;
    }
    // No program is made, so that none can be run or installed.
    if rustc.is_executable() {
        return Ok(true);
    }
    let ids = rustc.externs().map(|file| fs::read_to_string(file).map_err(Error::file(file)));
    let mut unit = Unit::new(&rustc, ids.collect::<Result<_>>()?);
    // A target folder can be moved.
    let relative = |path: &Path| path.strip_prefix(survey).ok().map(Path::to_owned);
    unit.library = relative(&unit.library).unwrap_or_default();
    unit.out_dir = unit.out_dir.as_deref().and_then(relative);
    if let (Some(folder), None) = (&unit.out_dir, rustc.value("--target")) {
        files::write_json(&tool_file(survey, &crate::rustc::manifest(), &unit.features), folder)?;
    }
    files::write_json(&survey.join("units").join(&unit.id), &unit)?;
    rustc.library_files().iter().try_for_each(|file| files::write(file, &unit.id))?;
    Ok(true)
}
