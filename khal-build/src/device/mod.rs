//! The device build: Cargo compiles the program again for each target, to unoptimised bitcode.

pub mod dep_info;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Artifact, Message};
use khal_compiler::front::{self, Instance, Options, Pick, ProgramBitcode};

use crate::cargo::{Cargo, output};
use crate::package::{self, CargoTarget};
use crate::{Error, Result, Target, targets};

/// The variable that tells a rustc wrapper of an exact build which wrapper to run in turn.
pub const NEXT_WRAPPER: &str = "KHAL_NEXT_WRAPPER";

/// The variable that names the target in a device build. A build script that sees it installs no
/// linker wrapper, so device builds do not nest.
pub const DEVICE_BUILD: &str = "KHAL_DEVICE_BUILD";

/// At any other opt-level rustc copies barriers into both arms of a branch. Line tables give errors
/// their locations, and v0 symbols hold the generic arguments that intrinsics are bound by.
const RUSTFLAGS: &[&str] = &[
    "--cap-lints=allow",
    "-Copt-level=0",
    "-Cno-prepopulate-passes",
    "-Cpasses=name-anon-globals",
    "-Csymbol-mangling-version=v0",
];

/// With `lto`, libraries hold bitcode and no machine code. Overflow checks and debug assertions are inherited from the
/// host's profile, except in macros and build scripts, so that all profiles share one build of those.
const PROFILE: &[&str] = &[
    "opt-level=0",
    "debug='line-tables-only'",
    "lto='fat'",
    "codegen-units=1",
    "incremental=false",
    "panic='unwind'",
    "strip=false",
    "split-debuginfo='off'",
    "build-override.overflow-checks=false",
    "build-override.debug-assertions=false",
];

const SCRIPTS: [(&str, &str); 2] =
    [("rustc.sh", include_str!("rustc.sh")), ("linker.sh", include_str!("linker.sh"))];

/// The device build of one program.
#[derive(Clone)]
pub struct DeviceBuild {
    pub cargo: Cargo,
    pub rustc: PathBuf,
    /// Its target folder, which all the packages of a workspace share.
    pub folder: PathBuf,
    /// The options that choose packages and features.
    pub selection: Vec<OsString>,
    /// The host's profile, and those of its flags that change what the source means.
    pub profile: String,
    pub flags: Vec<String>,
    pub manifest: PathBuf,
    pub program: CargoTarget,
    pub mode: Mode,
    /// Whether kernels also get a variant for the launches that meet a precondition.
    pub specializes: bool,
    pub exact: Option<Exact>,
}

/// What turns a device build into an [exact build](crate::exact).
#[derive(Clone)]
pub struct Exact {
    /// The rustc wrapper that gives each crate the host's flags.
    pub wrapper: PathBuf,
    /// The flags for each crate, by the variable from which the wrapper takes them.
    pub variables: BTreeMap<String, String>,
}

/// How a Cargo target is built.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// As by `cargo build`.
    Plain,
    /// The same, with the features that dev-dependencies turn on.
    WithDevDependencies,
    /// As a test harness.
    Test,
    /// As a library, with every kernel that its public functions can launch.
    Library,
}

impl DeviceBuild {
    /// The instances for each of `targets`, and the local files that they were made from.
    pub fn compile(
        &self,
        targets: &[Box<dyn Target>],
        cache: &Path,
    ) -> Result<(Vec<Vec<Instance>>, BTreeSet<PathBuf>)> {
        front::load_llvm(&self.rustc)?;
        let mut sources = BTreeSet::new();
        // One target's kernels are compiled while Cargo builds the program for the next.
        let instances = std::thread::scope(|scope| -> Result<_> {
            let mut threads = Vec::new();
            for target in targets {
                let program = self.bitcode(target.name(), &mut sources)?;
                let cache = self.cache(cache, &**target);
                let options = Options { pick: None, specializes: self.specializes };
                let compile = move || front::compile(&program, &**target, &cache, options);
                threads.push(scope.spawn(compile));
            }
            let results = threads.into_iter().map(|it| it.join().expect("it catches panics"));
            Ok(results.collect::<Result<_, _>>()?)
        });
        let instances = instances.map_err(|error| error.with_remedy(&self.folder))?;
        sources.retain(|file| {
            !file.starts_with(&self.folder) && !file.to_string_lossy().contains("/registry/src/")
        });
        Ok((instances, sources))
    }

    /// The instances for `target`, of which only those that `pick` wants are compiled.
    pub fn compile_some(
        &self,
        target: &dyn Target,
        cache: &Path,
        pick: Pick<'_>,
    ) -> Result<Vec<Instance>> {
        let instances = self.bitcode(target.name(), &mut BTreeSet::new()).and_then(|program| {
            let options = Options { pick: Some(pick), specializes: self.specializes };
            Ok(front::compile(&program, target, &self.cache(cache, target), options)?)
        });
        instances.map_err(|error| error.with_remedy(&self.folder))
    }

    /// The program's own folder in `cache`.
    fn cache(&self, cache: &Path, target: &dyn Target) -> PathBuf {
        let (kind, name) = (package::kind(&self.program).unwrap_or_default(), &self.program.name);
        let tests = if self.mode == Mode::Test { "-tests" } else { "" };
        cache.join(format!("{kind}-{name}{tests}-{}", target.name()))
    }

    /// Builds the program for `target`, and adds the files that it was made from to `sources`.
    fn bitcode(&self, target: &str, sources: &mut BTreeSet<PathBuf>) -> Result<ProgramBitcode> {
        // Cargo releases its own lock when it exits, and the files are read after that.
        let _lock = self.prepare_folder()?;
        let (json, status) = self.run_cargo(target)?;
        let (mut artifacts, mut errors) = (Vec::new(), String::new());
        for message in Message::parse_stream(json.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::CompilerMessage(it) if it.message.level == DiagnosticLevel::Error => {
                    errors.extend(it.message.rendered);
                }
                _ => {}
            }
        }
        if !errors.is_empty() {
            return Err(Error::Rustc(errors));
        }
        status?;

        let list = artifacts.iter().find_map(|artifact| self.file_list(artifact));
        let nothing = || Error::Cargo(format!("it made nothing of `{}`", self.program.name));
        let list = list.ok_or_else(nothing)?;
        let list = fs::read_to_string(list).map_err(Error::file(list))?;
        let files: Vec<PathBuf> = list.lines().map(|file| self.folder.join(file)).collect();
        let (root, rlibs) = files.split_first().ok_or_else(nothing)?;
        let rlibs: Vec<PathBuf> =
            rlibs.iter().filter(|it| can_run_on_device(it)).cloned().collect();

        sources.extend(dep_info::read(&root.with_extension(""))?);
        for rlib in rlibs.iter().filter(|rlib| rlib.starts_with(&self.folder)) {
            sources.extend(dep_info::read(rlib)?);
        }
        let local = artifacts.into_iter().filter(|it| it.package_id.repr.starts_with("path+"));
        sources.extend(local.map(|artifact| artifact.manifest_path.into()));
        Ok(ProgramBitcode::read(root, &rlibs)?)
    }

    /// The list of bitcode files that `linker.sh` wrote in place of `artifact`, if that is the program.
    fn file_list<'a>(&self, artifact: &'a Artifact) -> Option<&'a Path> {
        let Artifact { target, manifest_path, profile, .. } = artifact;
        let is_program = *manifest_path == self.manifest
            && target.name == self.program.name
            && package::kind(target) == package::kind(&self.program)
            && profile.test == (self.mode == Mode::Test);
        let shared = artifact.filenames.iter().find(|file| file.extension() == Some("so"));
        artifact.executable.as_ref().or(shared).filter(|_| is_program).map(AsRef::as_ref)
    }

    /// Makes the folder and its scripts, and locks it.
    pub fn prepare_folder(&self) -> Result<File> {
        let prepare = || {
            fs::create_dir_all(&self.folder)?;
            let lock = File::create(self.folder.join("lock"))?;
            lock.lock()?;
            for (name, text) in SCRIPTS {
                let path = self.folder.join(name);
                if !fs::read(&path).is_ok_and(|known| known == text.as_bytes()) {
                    write_script(&path, text)?;
                }
            }
            Ok(lock)
        };
        prepare().map_err(Error::file(&self.folder))
    }

    fn run_cargo(&self, target: &str) -> Result<(String, Result<()>)> {
        let kind = package::kind(&self.program).unwrap_or_default();
        let (by_name, by_kind) = match kind {
            "lib" => return output(&mut self.command(target, "--lib")),
            "bench" => (format!("--bench={}", self.program.name), "--benches".to_owned()),
            _ => (format!("--{kind}={}", self.program.name), format!("--{kind}s")),
        };
        match output(&mut self.command(target, &by_name))? {
            // Another package has a program of this name whose required features are off. Cargo skips
            // such a program only if it is selected by kind, and not by name.
            (_, Err(Error::Cargo(why))) if why.contains("requires the features") => {
                output(&mut self.command(target, &by_kind))
            }
            ended => Ok(ended),
        }
    }

    /// `programs` is an option that selects the program, and perhaps others.
    fn command(&self, target: &str, programs: &str) -> Command {
        let (subcommand, options): (_, &[&str]) = match self.mode {
            Mode::Plain => ("build", &[]),
            // `rustc.sh` skips the examples, but Cargo counts their dependencies.
            Mode::WithDevDependencies => ("build", &["--examples"]),
            Mode::Test => ("test", &["--no-run"]),
            Mode::Library => ("rustc", &["--crate-type=cdylib"]),
        };
        let mut command = self.cargo.command(subcommand);
        command.args(&self.selection).args(options).arg(programs);
        // Only khal-std depends on the target. Giving it a harmless profile setting that differs by
        // target makes Cargo keep a build of it and its dependents for each, and share all other crates.
        let salt = target.bytes().fold(0u32, |hash, byte| (hash * 31 + u32::from(byte)) % 65_521);
        let own = [
            format!("inherits='{}'", self.profile),
            format!("package.khal-std.codegen-units={}", salt + 1000),
        ];
        for setting in own.iter().map(String::as_str).chain(PROFILE.iter().copied()) {
            command.arg(format!("--config=profile.khal.{setting}"));
        }
        command.args(["--profile=khal", "--message-format=json"]);
        redirect(&mut command, &self.folder);
        if self.mode == Mode::Library {
            // Only a link lists the rlibs, and only an rlib keeps every public function.
            command.args(["--", "--crate-type=rlib"]);
        }

        let without = targets::LEFT_OUT.iter().map(|name| format!("--cfg=khal_without=\"{name}\""));
        let cfg = if self.exact.is_some() { "--cfg=khal_exact" } else { "--cfg=khal_device" };
        let flags = RUSTFLAGS.iter().copied().chain([cfg]).map(str::to_owned).chain(without);
        let flags: Vec<String> = flags.chain(self.flags.iter().cloned()).collect();
        let program = format!("{} {}", package::crate_name(&self.program), self.manifest.display());
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        command.env(DEVICE_BUILD, target).env("KHAL_PROGRAM", program);
        let script = self.folder.join("rustc.sh");
        match &self.exact {
            Some(Exact { wrapper, variables }) => {
                command.env("RUSTC_WRAPPER", wrapper).env(NEXT_WRAPPER, script).envs(variables)
            }
            None => command.env("RUSTC_WRAPPER", script),
        };
        command.env("RUSTC_WORKSPACE_WRAPPER", "");
        // These would change what `rustc.sh` does.
        command.env_remove("BASH_ENV").env_remove("SHELLOPTS");
        command
    }
}

/// Makes Cargo write to `folder` alone.
pub fn redirect(cargo: &mut Command, folder: &Path) {
    let quoted = serde_json::Value::from(folder.to_string_lossy());
    cargo.arg(format!("--config=build.build-dir={quoted}")).arg("--target-dir").arg(folder);
}

/// Replaces the script at `path` atomically, since another build may be running it.
pub fn write_script(path: &Path, text: &str) -> std::io::Result<()> {
    let unfinished = path.with_extension("part");
    fs::write(&unfinished, text)?;
    #[cfg(unix)]
    fs::set_permissions(&unfinished, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    fs::rename(&unfinished, path)
}

/// `compiler_builtins` has no bitcode, and `test` only calls tests.
fn can_run_on_device(rlib: &Path) -> bool {
    let file = rlib.file_name().unwrap_or_default().to_string_lossy();
    !["libcompiler_builtins-", "libtest-"].iter().any(|start| file.starts_with(start))
}
