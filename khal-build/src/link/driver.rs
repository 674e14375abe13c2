//! The C compiler driver that rustc links through, and how to make it run the linker wrapper.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::rustc::Invocation;
use crate::{Error, Result};

/// GCC links with the first program of this name among its `-B` folders.
pub const WRAPPER_NAME: &str = "collect2";

#[derive(Deserialize, Serialize)]
pub enum CompilerDriver {
    Gcc,
    Clang { linker: PathBuf },
}

impl CompilerDriver {
    /// The driver that Cargo's configuration and rustc's `flags` choose, or why it cannot be used.
    pub fn find(flags: &Invocation) -> Result<Self, String> {
        if !cfg!(target_os = "linux") {
            return Err("khal can wrap the linker only on Linux".to_owned());
        }
        let program = flags.codegen("linker").next_back().map(OsString::from);
        let program = program.or(env::var_os("RUSTC_LINKER")).unwrap_or_else(|| "cc".into());
        let ask = |question: &str| {
            let output = Command::new(&program).arg(question).env("LC_ALL", "C").output().ok()?;
            Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        // A build that links nothing needs no linker, and one that does will say that it is missing.
        let Some(version) = ask("--version") else { return Ok(Self::Gcc) };
        if version.contains("clang") {
            return clangs_linker(&program, flags).map(|linker| Self::Clang { linker });
        }
        match ask(&format!("-print-prog-name={WRAPPER_NAME}")) {
            Some(path) if Path::new(&path).is_file() => Ok(Self::Gcc),
            _ => Err(format!("the linker {} is neither GCC nor Clang", program.display())),
        }
    }

    /// The argument that makes it run the wrapper in `folder` in place of the linker.
    pub fn argument(&self, folder: &Path) -> String {
        match self {
            Self::Gcc => format!("-B{}/", folder.display()),
            Self::Clang { .. } => format!("--ld-path={}", folder.join(WRAPPER_NAME).display()),
        }
    }

    /// The real linker: what it would run without the wrapper in `folder`.
    pub fn linker(&self, folder: &Path) -> Result<PathBuf> {
        if let Self::Clang { linker } = self {
            return Ok(linker.clone());
        }
        let folders = env::var_os("COMPILER_PATH").unwrap_or_default();
        let others =
            env::split_paths(&folders).filter(|it| !crate::files::is_same_file(it, folder));
        let linker = others.map(|other| other.join(WRAPPER_NAME)).find(|file| file.is_file());
        linker.ok_or_else(|| Error::Setting(format!("GCC's own {WRAPPER_NAME} is missing")))
    }
}

/// The linker that `clang` runs with the user's `flags`, as it says itself.
fn clangs_linker(clang: &OsStr, flags: &Invocation) -> Result<PathBuf, String> {
    let lists = flags.codegen("link-args").flat_map(str::split_whitespace);
    let mut command = Command::new(clang);
    command.args(lists.chain(flags.codegen("link-arg"))).args(["-###", "/dev/null"]);
    let output = command.output().map_err(|error| error.to_string())?;
    // The last line is the linker's command, with each word in quotes.
    let text = String::from_utf8_lossy(&output.stderr);
    let linker =
        text.lines().next_back().and_then(|line| line.strip_prefix(" \"")?.split_once('"'));
    let refusal = || format!("{} names no linker", clang.display());
    linker.map(|(linker, _)| linker.into()).ok_or_else(refusal)
}
