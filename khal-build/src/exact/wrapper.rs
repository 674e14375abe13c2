//! The two wrappers of rustc that an exact build uses. Each is the build script under another name.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::device::{NEXT_WRAPPER, write_script};

/// Writes the [`CrateRecord`] of a crate of the host's build, and empty outputs that satisfy Cargo.
pub const RECORDER: &str = "record-rustc";
/// Compiles a crate of the exact build with the flags in that record.
pub const REPLAYER: &str = "replay-rustc";

/// The variable that names the folder for the records.
pub const RECORDS: &str = "KHAL_RECORDS";

/// The only packages that get `--cfg khal_device` in an exact build. All others see the host's `cfg`s.
const DEVICE_PACKAGES: [&str; 3] = ["khal-build", "khal-math", "khal-std"];

/// What the `TypeId`s of one crate depend on.
#[derive(Clone, Deserialize, Serialize)]
pub struct CrateRecord {
    /// The environment variable that passes `flags` to the replayer. It is the same in every build.
    pub variable: String,
    /// The host's `-C metadata`, as flags for rustc, separated by spaces.
    pub flags: String,
    /// The [`library`] of each direct dependency.
    pub dependencies: Vec<String>,
}

/// The arguments that Cargo gives rustc. This process must have that rustc's environment too.
pub struct Invocation<'a>(pub &'a [OsString]);

impl Invocation<'_> {
    fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        let pairs = self.0.windows(2).filter(move |pair| pair[0] == option);
        pairs.filter_map(|pair| pair[1].to_str())
    }

    /// The values of `-C name`, which `RUSTFLAGS` may spell as one word.
    fn codegen(&self, name: &str) -> impl Iterator<Item = &str> {
        let words = self.0.iter().filter_map(|word| word.to_str());
        words.filter_map(move |word| match word.trim_start_matches("-C").strip_prefix(name)? {
            "" => Some("yes"),
            rest => rest.strip_prefix('='),
        })
    }

    fn name(&self) -> &str {
        self.values("--crate-name").next().unwrap_or_default()
    }

    fn is_executable(&self) -> bool {
        self.values("--crate-type").all(|kind| kind == "bin")
    }

    /// What the names of its output files have in common.
    fn stem(&self) -> String {
        format!("{}{}", self.name(), self.codegen("extra-filename").last().unwrap_or_default())
    }

    fn output(&self, name: String) -> Option<PathBuf> {
        let folder = self.0.windows(2).find(|pair| pair[0] == "--out-dir")?;
        Some(Path::new(&folder[1]).join(name))
    }

    /// Its list of source files.
    pub fn dep_info(&self) -> Option<PathBuf> {
        self.output(format!("{}.d", self.stem()))
    }

    pub fn to_record(&self) -> CrateRecord {
        let mut hasher = DefaultHasher::new();
        (env::var_os("CARGO_MANIFEST_PATH"), self.name(), self.is_executable()).hash(&mut hasher);
        let flags = self.codegen("metadata").map(|value| format!("-Cmetadata={value}"));
        CrateRecord {
            variable: format!("KHAL_HOST_{:016X}", hasher.finish()),
            flags: flags.collect::<Vec<_>>().join(" "),
            dependencies: self.values("--extern").filter_map(library).collect(),
        }
    }
}

/// `name-hash` of a path that ends in `libname-hash.rlib`, or in another of a library's extensions.
pub fn library(path: impl AsRef<Path>) -> Option<String> {
    let path = path.as_ref();
    path.extension().filter(|it| ["rlib", "rmeta", "so"].iter().any(|known| it == known))?;
    Some(path.file_stem()?.to_str()?.strip_prefix("lib")?.to_owned())
}

/// If this process is one of the wrappers, does its work and exits.
pub fn run_if_called() {
    let Ok(program) = env::current_exe() else { return };
    let work = match program.file_name().and_then(|name| name.to_str()) {
        Some(RECORDER) => record,
        Some(REPLAYER) => replay,
        _ => return,
    };
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    // Queries such as `rustc -vV` compile no crate, and go to the real rustc.
    let status = match (env::var_os("CARGO_CRATE_NAME"), arguments.split_first()) {
        (None, Some((rustc, rest))) => Command::new(rustc).args(rest).status().map(|s| s.success()),
        _ => work(Invocation(&arguments)),
    };
    let succeeded = status.map_err(Error::file(&program)).unwrap_or_else(|error| error.exit());
    std::process::exit(i32::from(!succeeded))
}

fn record(rustc: Invocation<'_>) -> io::Result<bool> {
    let stem = rustc.stem();
    let output = |name| rustc.output(name).ok_or(io::ErrorKind::InvalidInput);
    fs::write(output(format!("{stem}.d"))?, "")?;
    if rustc.is_executable() {
        // Cargo runs it if it is a build script.
        write_script(&output(stem)?, "#!/bin/sh\n")?;
        return Ok(true);
    }
    for extension in ["a", "rlib", "rmeta", "so"] {
        fs::write(output(format!("lib{stem}.{extension}"))?, "")?;
    }
    if rustc.values("--crate-type").all(|kind| kind != "proc-macro") {
        let folder = PathBuf::from(env::var_os(RECORDS).unwrap_or_default());
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(stem), serde_json::to_vec(&rustc.to_record())?)?;
    }
    Ok(true)
}

fn replay(rustc: Invocation<'_>) -> io::Result<bool> {
    // Cargo asks for no bitcode of a crate that only macros and build scripts use.
    let variable = rustc.codegen("embed-bitcode").all(|value| value != "no");
    let variable = variable.then(|| rustc.to_record().variable);
    let flags = variable.as_ref().and_then(|name| env::var(name).ok());
    let mut arguments = rustc.0.to_vec();
    let own = arguments.iter().position(|word| word.as_encoded_bytes().starts_with(b"metadata="));
    if let (Some(flags), Some(at)) = (&flags, own) {
        arguments.splice(at - 1..=at, flags.split(' ').map(From::from));
    }
    if env::var("CARGO_PKG_NAME").is_ok_and(|name| DEVICE_PACKAGES.contains(&&*name)) {
        arguments.push("--cfg=khal_device".into());
    }
    let next = env::var_os(NEXT_WRAPPER).unwrap_or_default();
    let succeeded = Command::new(next).args(arguments).status()?.success();

    // This is how rustc tells Cargo to build a crate again when a variable changes.
    if let (Some(name), Some(list)) = (variable, rustc.dep_info().filter(|list| list.exists())) {
        let value = flags.map(|flags| format!("={flags}")).unwrap_or_default();
        writeln!(fs::File::options().append(true).open(list)?, "# env-dep:{name}{value}")?;
    }
    Ok(succeeded)
}
