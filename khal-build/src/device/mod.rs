//! The device build: Cargo compiles the program again, to unoptimised bitcode that serves every target.

mod crates;
mod deferred;
mod scripts;
#[cfg(test)]
mod tests;
mod wrapper;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use khal_compiler::front::ProgramBitcode;
use serde::{Deserialize, Serialize};

use self::crates::Crates;
use self::wrapper::RECORD;
use crate::cargo::{self, Cargo, Messages};
use crate::host::graph::Graph;
use crate::{Error, Result, files, rustc, targets, trampoline};

/// The variable that names the [`Setup`] of a device build.
pub const DEVICE_BUILD: &str = "KHAL_DEVICE_BUILD";

/// The variable that names this program to every process of a device build.
pub const COMPILER: &str = "KHAL_COMPILER";

/// The device build of one program.
#[derive(Clone)]
pub struct DeviceBuild {
    pub cargo: Cargo,
    pub rustc: PathBuf,
    /// Its target folder, which all the packages of a workspace share.
    pub folder: PathBuf,
    /// Cargo's words that build the program, and then others for when it refuses those. They have
    /// `--target`, which keeps the crates of macros and build scripts apart from the program's.
    pub commands: Vec<Vec<OsString>>,
    pub profile: String,
    /// Whether those commands also select crates that the program does not depend on.
    pub has_bystanders: bool,
    /// The folder that rustc runs in.
    pub workspace: PathBuf,
    /// The program's `--target`, unless that is this machine's and there is no other.
    pub triple: Option<String>,
    /// Those of the host's flags that it needs too.
    pub flags: Vec<String>,
    pub has_fma: bool,
    /// Whether the user's crates have the host's `cfg`s and dependencies, and do not see `khal_device`.
    pub is_exact: bool,
    pub root: Root,
    pub graph: Graph,
}

/// The program's own crate.
#[derive(Clone, Deserialize, Serialize)]
pub struct Root {
    pub package: String,
    pub manifest: PathBuf,
    pub name: String,
    pub source: PathBuf,
    /// None for a test.
    pub crate_types: Vec<String>,
    /// Its `--cfg`s besides features, which `cargo rustc` can add to.
    pub cfgs: Vec<String>,
}

/// What the processes under Cargo need to know.
#[derive(Deserialize, Serialize)]
struct Setup {
    folder: PathBuf,
    rustc: PathBuf,
    has_fma: bool,
    is_exact: bool,
    root: Root,
    graph: Graph,
    /// The names of the variables that Cargo is started with.
    inherited: BTreeSet<OsString>,
    workspace: PathBuf,
    triple: Option<String>,
    /// The packages that the program may need besides the graph's, if not all are to be compiled.
    wanted: Option<BTreeSet<String>>,
}

impl Setup {
    /// Whether the package that Cargo has started this process for is only built beside the program.
    fn is_bystander(&self) -> bool {
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        self.wanted.as_ref().is_some_and(|wanted| !wanted.contains(&package))
            && !self.graph.libraries.contains_key(&rustc::manifest())
    }

    fn root_file(&self, suffix: &str) -> PathBuf {
        self.folder.join(format!("root{suffix}"))
    }
}

/// Runs a real rustc or build script, and keeps any Cargo that it starts out of this build.
fn run_outside(command: &mut Command) -> Result<bool> {
    cargo::succeeds(command.env_remove(DEVICE_BUILD).env_remove("RUSTC_WRAPPER"))
}

/// Plays the part of a rustc wrapper or a build script, whose arguments are `first` and `rest`.
pub fn play(setup: &Path, first: &OsStr, rest: &[OsString]) -> Result<bool> {
    if let (true, [trampoline]) = (first == trampoline::ARGUMENT, rest) {
        return scripts::run(&files::read_json(setup)?, trampoline.as_ref());
    }
    match cargo::compilation(rest)? {
        Some(rustc) => wrapper::run(&files::read_json(setup)?, rustc),
        None => cargo::succeeds(Command::new(first).args(rest)),
    }
}

impl DeviceBuild {
    /// Builds the program.
    pub fn run(&self) -> Result<(ProgramBitcode, Crates)> {
        let build = || {
            // Cargo releases its own lock when it exits, and the files are read after that.
            let _lock = files::lock(&self.folder)?;
            let wanted = self.has_bystanders.then(|| self.dependencies()).transpose()?;
            let once = || Crates::read(&self.folder, &self.run_cargo(&wanted)?, &self.workspace);
            let mut crates = once()?;
            if crates.remove_stale(&self.graph)? {
                crates = once()?;
            }
            if self.is_exact {
                crates.check_features(&self.graph)?;
            }
            let (root, rlibs) = crates.files();
            Ok((ProgramBitcode::read(root, &rlibs, &self.standard_library()?)?, crates))
        };
        build().map_err(|error: Error| error.with_remedy(&self.folder))
    }

    /// The names of the packages that the program's own can depend on in this build.
    fn dependencies(&self) -> Result<BTreeSet<String>> {
        let features = self.graph.root.iter().flat_map(|root| &root.features);
        let mut tree = self.cargo.command("tree");
        tree.args([
            "--edges=normal,dev",
            "--prefix=none",
            "--no-default-features",
            "--manifest-path",
        ]);
        tree.arg(&self.root.manifest).args(features.map(|name| format!("--features={name}")));
        tree.args(self.triple.iter().map(|triple| format!("--target={triple}")));
        let (lines, status) =
            cargo::output(tree.env("CARGO_ENCODED_RUSTFLAGS", self.encoded_flags()))?;
        status
            .map(|()| lines.lines().filter_map(|it| it.split(' ').next()).map(From::from).collect())
    }

    /// Returns the file of the root's record. It compiles only the packages that are `wanted`, unless a
    /// bystander has turned on a feature that needs more.
    fn run_cargo(&self, wanted: &Option<BTreeSet<String>>) -> Result<PathBuf> {
        let mut failure = Error::Cargo(format!("it made nothing of `{}`", self.root.name));
        for words in &self.commands {
            let mut command = self.command(words)?;
            let setup = Setup {
                folder: self.folder.clone(),
                rustc: self.rustc.clone(),
                has_fma: self.has_fma,
                is_exact: self.is_exact,
                root: self.root.clone(),
                graph: self.graph.clone(),
                workspace: self.workspace.clone(),
                triple: self.triple.clone(),
                wanted: wanted.clone(),
                inherited: command.get_envs().map(|(name, _)| name.to_owned()).collect(),
            };
            let record = setup.root_file(RECORD);
            let _ = fs::remove_file(&record);
            files::write_json(&self.folder.join("setup.json"), &setup)?;
            match Messages::of(&mut command)? {
                _ if record.exists() => return Ok(record),
                Messages { errors, .. } if !errors.is_empty() => return Err(Error::Rustc(errors)),
                Messages { status, .. } => failure = status.err().unwrap_or(failure),
            }
            if !failure.to_string().contains("requires the features") {
                break;
            }
        }
        if wanted.is_some() { self.run_cargo(&None) } else { Err(failure) }
    }

    fn command(&self, words: &[OsString]) -> Result<Command> {
        let mut command = self.cargo.wrapped(words, &self.folder)?;
        for (package, salt) in self.salts() {
            let (profile, package) = (&self.profile, serde_json::Value::from(package));
            command
                .arg(format!("--config=profile.{profile}.package.{package}.codegen-units={salt}"));
        }
        command
            .env("CARGO_ENCODED_RUSTFLAGS", self.encoded_flags())
            .env("RUSTC_WORKSPACE_WRAPPER", "");
        command.env(DEVICE_BUILD, self.folder.join("setup.json"));
        command.env(COMPILER, files::own_program()?);
        Ok(command)
    }

    fn encoded_flags(&self) -> String {
        let without = targets::left_out(self.triple.as_deref())
            .map(|name| format!("--cfg=khal_without=\"{name}\""));
        let cfg = if self.is_exact { "--cfg=khal_exact" } else { "--cfg=khal_device" };
        Vec::from_iter(without.chain([cfg.to_owned()]).chain(self.flags.iter().cloned()))
            .join("\x1f")
    }

    /// Numbers for a setting that the wrapper ignores. For each, Cargo keeps a separate build of the package.
    fn salts(&self) -> Vec<(&str, u32)> {
        // These have dependencies that only the host sees, so one build of theirs would stand for several of
        // the host's, and be made again at each change between `cargo run` and `cargo test`.
        let mut salts = Vec::new();
        for (package, name) in [("khal", "khal"), ("khal-runtime", "khal_runtime")] {
            let unit = self.graph.libraries.values().find(|unit| unit.name == name);
            let number = unit.and_then(|unit| u32::from_str_radix(&unit.id[..7], 16).ok());
            salts.extend(number.map(|number| (package, number + 1000)));
        }
        // A library may be fresh as another program's dependency, and then the wrapper would not see it.
        if self.root.crate_types.iter().any(|kind| kind != "bin") {
            salts.push((&self.root.package, 999));
        }
        salts
    }

    /// Its crates that a device can run some of, each before its dependencies.
    fn standard_library(&self) -> Result<Vec<PathBuf>> {
        let mut rustc = Command::new(&self.rustc);
        rustc
            .arg("--print=target-libdir")
            .args(self.triple.iter().map(|it| format!("--target={it}")));
        let (folder, status) = cargo::output(&mut rustc)?;
        let folder = status.map(|()| Path::new(folder.trim_end()))?;
        let entries = fs::read_dir(folder).map_err(Error::file(folder))?;
        let names = Vec::from_iter(entries.flatten().flat_map(|it| it.file_name().into_string()));
        // Unoptimised code reuses the instances of generic functions that any of these has made.
        let crates = "std std_detect hashbrown object addr2line gimli memchr rustc_demangle miniz_oxide \
                      adler2 alloc core";
        let starts = crates.split(' ').map(|name| format!("lib{name}-"));
        let files =
            starts.flat_map(|start| names.iter().filter(move |name| name.starts_with(&start)));
        let rlibs = files.filter(|name| name.ends_with(".rlib"));
        Ok(rlibs.map(|name| folder.join(name)).collect())
    }
}
