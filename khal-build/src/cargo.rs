//! The device build: Cargo compiles the program again, to unoptimised bitcode.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use khal_compiler::Program;
use serde::Deserialize;

use crate::{Error, Kind, Result};

/// Names the target in a device build, where it also stops build scripts from starting another.
pub const DEVICE_BUILD: &str = "KHAL_DEVICE_BUILD";

/// At any other opt-level rustc copies barriers into both arms of a branch. Line tables give errors
/// their places, and v0 symbols hold the generic arguments that intrinsics are bound by.
const RUSTFLAGS: &[&str] = &[
    "--cfg=khal_device",
    "--cap-lints=allow",
    "-Copt-level=0",
    "-Cdebug-assertions=off",
    "-Cno-prepopulate-passes",
    "-Cpasses=name-anon-globals",
    "-Csymbol-mangling-version=v0",
];

/// With `lto`, libraries hold bitcode and no machine code. Overflow checks stay as inherited.
const PROFILE: &[&str] = &[
    "opt-level=0",
    "debug='line-tables-only'",
    "debug-assertions=false",
    "lto='fat'",
    "codegen-units=1",
    "incremental=false",
    "panic='unwind'",
    "strip=false",
    "split-debuginfo='off'",
];

/// Stands in for the linker: the "executable" is the bitcode of the program's own crate.
const LINKER: &str = r#"#!/bin/sh
case $1 in @*) IFS='
'; set -f; set -- $(sed 's/\\\(.\)/\1/g' "${1#@}") ;; esac
for argument; do
    [ "$previous" = -o ] && output=$argument
    case $argument in *.rcgu.o) object=${object:-$argument} ;; esac
    previous=$argument
done
exec cp "$object" "$output"
"#;

/// How the host's build is set up.
pub struct Settings {
    pub manifest: PathBuf,
    /// Where device builds go. All the packages of a workspace share it.
    pub folder: PathBuf,
    pub profile: String,
    /// The package's features, or none for its defaults.
    pub features: Option<String>,
    pub cfg_flags: Vec<String>,
}

#[derive(Deserialize)]
pub struct Workspace {
    pub packages: Vec<Package>,
    pub workspace_root: PathBuf,
    pub target_directory: PathBuf,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    pub targets: Vec<CargoTarget>,
}

#[derive(Default, Deserialize)]
pub struct CargoTarget {
    pub name: String,
    pub kind: Vec<String>,
    #[serde(default, rename = "required-features")]
    pub required_features: Vec<String>,
}

/// One line of Cargo's JSON.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    reason: String,
    package_id: String,
    manifest_path: PathBuf,
    target: CargoTarget,
    filenames: Vec<PathBuf>,
    executable: Option<PathBuf>,
    message: Diagnostic,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Diagnostic {
    level: String,
    rendered: Option<String>,
}

pub fn rustc() -> PathBuf {
    env::var_os("RUSTC").map_or_else(|| "rustc".into(), PathBuf::from)
}

/// Cargo, without the variables that describe the package of a running build script: those of other
/// packages would take them for their own.
fn cargo(subcommand: &str, manifest: &Path) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    let own = ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_PKG_", "CARGO_MANIFEST_", "DEP_", "OUT_DIR"];
    for (name, _) in env::vars_os() {
        if own.iter().any(|start| name.to_string_lossy().starts_with(start)) {
            command.env_remove(name);
        }
    }
    command.current_dir(manifest.parent().unwrap_or(manifest));
    command.arg(subcommand).arg("--manifest-path").arg(manifest);
    command
}

fn output(command: &mut Command) -> Result<(String, Result<()>)> {
    let output = command.output().map_err(|error| Error::Cargo(error.to_string()))?;
    let failure = || Error::Cargo(String::from_utf8_lossy(&output.stderr).into_owned());
    let status = if output.status.success() { Ok(()) } else { Err(failure()) };
    Ok((String::from_utf8_lossy(&output.stdout).into_owned(), status))
}

pub fn workspace(manifest: &Path) -> Result<Workspace> {
    let (json, status) =
        output(cargo("metadata", manifest).args(["--no-deps", "--format-version=1"]))?;
    status?;
    serde_json::from_str(&json).map_err(|error| Error::Cargo(error.to_string()))
}

/// Builds one program of the package for `target`. Also gives the local files that went into it,
/// some of them relative to the workspace's root.
pub fn build(
    settings: &Settings,
    kind: Kind,
    name: &str,
    target: &str,
) -> Result<(Program, Vec<PathBuf>)> {
    let folder = &settings.folder;
    fs::create_dir_all(folder).map_err(Error::file(folder))?;
    // Cargo's own lock ends before its output has been read.
    let lock = folder.join("lock");
    let _lock = File::create(&lock)
        .and_then(|file| file.lock().map(|()| file))
        .map_err(Error::file(&lock))?;

    let (json, status) = output(&mut command(settings, kind, name, target)?)?;
    let messages: Vec<Message> =
        json.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let errors = messages.iter().filter(|line| line.message.level == "error");
    let errors: String = errors.filter_map(|line| line.message.rendered.as_deref()).collect();
    if !errors.is_empty() {
        return Err(Error::Rustc(errors));
    }
    status?;

    // Cargo reports each crate after its dependencies.
    let built: Vec<&Message> =
        messages.iter().rev().filter(|line| line.reason == "compiler-artifact").collect();
    let rlib = |line: &&Message| {
        line.filenames.iter().find(|file| file.extension() == Some("rlib".as_ref())).cloned()
    };
    let root = built.first().and_then(|root| root.executable.clone().or_else(|| rlib(root)));
    let root = root.ok_or_else(|| Error::Cargo(format!("it made nothing of `{name}`")))?;
    let mut rlibs: Vec<PathBuf> = built[1..].iter().filter_map(rlib).collect();
    rlibs.extend(standard_library()?);
    let local = built.iter().filter(|line| line.package_id.starts_with("path+"));
    let manifests = local.map(|line| line.manifest_path.clone());
    Ok((Program::read(&root, &rlibs)?, manifests.chain(sources(&root)?).collect()))
}

fn command(settings: &Settings, kind: Kind, name: &str, target: &str) -> Result<Command> {
    let mut command = cargo("rustc", &settings.manifest);
    match kind {
        Kind::Lib => command.args(["--lib", "--crate-type=rlib"]),
        _ => command.arg(format!("--{kind:?}").to_lowercase()).arg(name),
    };
    if let Some(features) = &settings.features {
        command.args(["--no-default-features", "--features", features]);
    }
    let profile = format!("khal-{}", settings.profile);
    // Only khal-std knows the target. A setting that differs for each, and is otherwise harmless,
    // makes Cargo keep a copy of it and of its dependents for each, and share all other crates.
    let salt =
        target.bytes().fold(0u32, |hash, byte| (hash * 31 + u32::from(byte)) % 65_521) + 1000;
    let own = [
        format!("inherits='{}'", settings.profile),
        format!("package.khal-std.codegen-units={salt}"),
    ];
    for setting in own.iter().map(String::as_str).chain(PROFILE.iter().copied()) {
        command.arg("--config").arg(format!("profile.{profile}.{setting}"));
    }
    command
        .args(["--profile", &profile, "--message-format=json", "--target-dir"])
        .arg(&settings.folder);
    if kind != Kind::Lib {
        let mut linker = OsString::from("-Clinker=");
        linker.push(write_linker(&settings.folder)?);
        command.args(["--", "-Clto=off", "-Clinker-plugin-lto", "-Clinker-flavor=gcc"]).arg(linker);
    }
    let flags = RUSTFLAGS.iter().copied().chain(settings.cfg_flags.iter().map(String::as_str));
    command.env("CARGO_ENCODED_RUSTFLAGS", flags.collect::<Vec<_>>().join("\x1f"));
    command.env("CARGO_BUILD_BUILD_DIR", &settings.folder).env(DEVICE_BUILD, target);
    command.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
    Ok(command)
}

fn write_linker(folder: &Path) -> Result<PathBuf> {
    let path = folder.join("keep-bitcode");
    if fs::read(&path).is_ok_and(|known| known == LINKER.as_bytes()) {
        return Ok(path);
    }
    let unfinished = path.with_extension("part");
    fs::write(&unfinished, LINKER).map_err(Error::file(&path))?;
    #[cfg(unix)]
    fs::set_permissions(&unfinished, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(Error::file(&path))?;
    fs::rename(&unfinished, &path).map_err(Error::file(&path))?;
    Ok(path)
}

/// The crates of the standard library that can hold code for a device.
fn standard_library() -> Result<Vec<PathBuf>> {
    let (folder, status) = output(Command::new(rustc()).args(["--print", "target-libdir"]))?;
    status?;
    let folder = Path::new(folder.trim());
    let files: Vec<PathBuf> = fs::read_dir(folder)
        .map_err(Error::file(folder))?
        .flatten()
        .map(|file| file.path())
        .collect();
    // A program can use an instance of a generic function from any crate that `std` depends on.
    let rank = |path: &PathBuf| {
        let file = path.file_name()?.to_str()?.strip_suffix(".rlib")?;
        match file.strip_prefix("lib")?.split('-').next()? {
            "compiler_builtins" | "profiler_builtins" | "proc_macro" | "test" | "getopts" => None,
            "std" => Some(0),
            "alloc" => Some(2),
            "core" => Some(3),
            _ => Some(1),
        }
    };
    let mut rlibs: Vec<PathBuf> = files.into_iter().filter(|path| rank(path).is_some()).collect();
    rlibs.sort_by_key(|path| (rank(path), path.clone()));
    Ok(rlibs)
}

/// The files in the list that Cargo writes beside `artifact`, in the syntax of a makefile.
fn sources(artifact: &Path) -> Result<Vec<PathBuf>> {
    let list = artifact.with_extension("d");
    let text = fs::read_to_string(&list).map_err(Error::file(&list))?;
    let rule = text.lines().next().and_then(|rule| rule.split_once(": ")).unwrap_or_default();
    let files = rule.1.replace("\\ ", "\0");
    Ok(files.split_whitespace().map(|file| file.replace('\0', " ").into()).collect())
}
