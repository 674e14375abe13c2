//! Compiles the cases and the probe, a crate with a line for each name that fails if it is no case.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::project::Project;
use crate::cargo;

#[derive(Deserialize)]
struct Message {
    manifest_path: PathBuf,
    message: Diagnostic,
}

#[derive(Deserialize)]
pub struct Diagnostic {
    level: String,
    rendered: String,
    code: Option<Code>,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
pub struct Span {
    pub file_name: String,
    pub byte_start: usize,
    pub line_start: usize,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

impl Diagnostic {
    pub fn code(&self) -> Option<&str> {
        self.code.as_ref().map(|code| code.code.as_str())
    }

    /// Where the error is, outside any macro.
    pub fn place(&self) -> Option<&Span> {
        let mut span = self.spans.iter().find(|span| span.is_primary)?;
        while let Some(expansion) = &span.expansion {
            span = &expansion.span;
        }
        Some(span)
    }
}

#[derive(Default)]
pub struct Errors {
    pub library: Vec<Diagnostic>,
    pub probe: Vec<Diagnostic>,
}

pub fn compile(project: &Project<'_>) -> Result<Errors> {
    let output = project.probe_command().output().context("cannot run cargo")?;
    let mut errors = Errors::default();
    for Message { manifest_path, message } in cargo::messages(&output.stdout) {
        if message.level == "error" {
            let in_probe = manifest_path == project.folder.join("probe/Cargo.toml");
            if in_probe { &mut errors.probe } else { &mut errors.library }.push(message);
        }
    }
    if !output.status.success() && errors.library.is_empty() && errors.probe.is_empty() {
        bail!("cargo cannot build the cases\n{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(errors)
}

pub fn render<'a>(errors: impl IntoIterator<Item = &'a Diagnostic>) -> String {
    errors.into_iter().map(|error| error.rendered.as_str()).collect()
}
