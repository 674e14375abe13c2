//! Compiles the cases and the *probe*: a crate with one line for each candidate name, which compiles
//! only if that name is a public function with the signature of a case.

use anyhow::{Context, Result, bail};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{CompilerMessage, Message};

use super::project::Project;

pub fn code(error: &Diagnostic) -> Option<&str> {
    error.code.as_ref().map(|code| code.code.as_str())
}

/// Where `error` is, outside any macro.
pub fn location(error: &Diagnostic) -> Option<&DiagnosticSpan> {
    let mut span = error.spans.iter().find(|span| span.is_primary)?;
    while let Some(expansion) = &span.expansion {
        span = &expansion.span;
    }
    Some(span)
}

#[derive(Default)]
pub struct Errors {
    pub library: Vec<Diagnostic>,
    pub probe: Vec<Diagnostic>,
}

pub fn compile(project: &Project<'_>) -> Result<Errors> {
    let output = project.probe_command().output().context("cannot run cargo")?;
    let mut errors = Errors::default();
    for message in Message::parse_stream(&*output.stdout) {
        if let Message::CompilerMessage(CompilerMessage { target, message, .. }) = message?
            && message.level == DiagnosticLevel::Error
        {
            let in_probe = target.src_path == project.folder.join("probe/lib.rs");
            if in_probe { &mut errors.probe } else { &mut errors.library }.push(message);
        }
    }
    if !output.status.success() && errors.library.is_empty() && errors.probe.is_empty() {
        bail!("cargo cannot build the cases\n{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(errors)
}

pub fn render<'a>(errors: impl IntoIterator<Item = &'a Diagnostic>) -> String {
    errors.into_iter().map(Diagnostic::to_string).collect()
}
