//! rustc's dep-info (`.d`) files, which list a crate's sources in the syntax of a makefile.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, Result, files};

/// The files that rustc read. Those of the workspace are relative to its root.
pub fn read(list: &Path) -> Result<Vec<PathBuf>> {
    let text = fs::read_to_string(list).map_err(Error::file(list))?;
    // Each source also has a rule of its own, with no prerequisites.
    let files = text.lines().filter(|line| !line.starts_with('#'));
    let files = files.filter_map(|line| line.strip_suffix(':'));
    Ok(files.map(|file| file.replace("\\ ", " ").into()).collect())
}

/// Writes a list for a crate that rustc has not compiled.
pub fn write(list: &Path, sources: &[PathBuf]) -> Result<()> {
    files::write(list, "crate:\n")?;
    extend(list, sources, &[])
}

/// Has Cargo build the crate again when one of `files` or of the environment's `variables` changes.
pub fn extend(list: &Path, files: &[PathBuf], variables: &[&str]) -> Result<()> {
    let text = fs::read_to_string(list).map_err(Error::file(list))?;
    // Cargo reads only the first rule.
    let (rule, rest) = text.split_once('\n').unwrap_or((&text, ""));
    let files = files.iter().map(|file| format!(" {}", file.to_string_lossy().replace(' ', "\\ ")));
    let escape = |value: &OsStr| {
        value.to_string_lossy().replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r")
    };
    let variables = variables.iter().map(|name| match std::env::var_os(name) {
        Some(value) => format!("# env-dep:{name}={}\n", escape(&value)),
        None => format!("# env-dep:{name}\n"),
    });
    let (files, variables): (String, String) = (files.collect(), variables.collect());
    files::write(list, format!("{rule}{files}\n{rest}\n{variables}"))
}
