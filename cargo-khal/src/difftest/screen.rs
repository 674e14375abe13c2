//! Asks rustc which names are cases, and takes out of a lone file the items that it rejects.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};

use super::probe::{self, code, location, render};
use super::project::{Case, Project};
use super::source::{self, Item};
use super::subject::Subject;

/// A library that compiles.
struct Screened {
    text: String,
    /// The items that had to go, with their errors.
    removed: Vec<(Item, String)>,
    probe_errors: Vec<Diagnostic>,
}

/// The cases among `names`. Afterwards the project's library builds.
pub fn screen(project: &Project<'_>, subject: &Subject, names: Vec<String>) -> Result<Vec<Case>> {
    project.write_probe(&names)?;
    let Screened { removed, probe_errors, .. } = match subject.package {
        Some(_) => screen_crate(project, subject)?,
        None => screen_file(project, subject)?,
    };
    let mut rejections = HashMap::new();
    for (item, message) in removed {
        let lost = match item.name("fn") {
            Some(name) => vec![name.to_owned()],
            None => source::case_names(&subject.text[item.bytes]),
        };
        // The cases that use a broken helper will say only that it is missing.
        if !lost.iter().any(|name| names.contains(name)) {
            eprint!("{message}");
        }
        rejections.extend(lost.into_iter().map(|name| (name, message.clone())));
    }

    let mut cases = Vec::new();
    for (line, name) in (1..).zip(names) {
        let on_line = |error: &&Diagnostic| location(error).is_some_and(|at| at.line_start == line);
        match (probe_errors.iter().find(on_line).map(code), rejections.remove(&name)) {
            (None, _) => cases.push(Case { name, failure: None }),
            (Some(_), Some(message)) => {
                cases.push(Case { name, failure: Some(format!("rustc rejects it\n{message}")) })
            }
            // No such item: a local variable, say, or a function that `cfg` leaves out.
            (Some(Some("E0425" | "E0433")), None) => {}
            (Some(Some("E0603")), None) => eprintln!("note: `{name}` is no case: it is not public"),
            (Some(_), None) => eprintln!("note: `{name}` is no case: it has another signature"),
        }
    }
    Ok(cases)
}

fn screen_crate(project: &Project<'_>, subject: &Subject) -> Result<Screened> {
    let (errors, root) = (probe::compile(project)?, subject.root.display());
    ensure!(errors.library.is_empty(), "{root} does not compile\n{}", render(&errors.library));
    Ok(Screened { text: subject.text.clone(), removed: Vec::new(), probe_errors: errors.probe })
}

/// A file names no edition. The later one is used, unless the earlier rejects less.
fn screen_file(project: &Project<'_>, subject: &Subject) -> Result<Screened> {
    let losses = |attempt: &Result<Screened>| {
        attempt.as_ref().map_or(usize::MAX, |screened| screened.removed.len())
    };
    let later = remove_errors(project, subject, "2024");
    if losses(&later) == 0 {
        return later;
    }
    let earlier = remove_errors(project, subject, "2021");
    if losses(&earlier) < losses(&later) {
        return earlier;
    }
    let later = later?;
    project.write_library(subject, &later.text, "2024")?;
    Ok(later)
}

/// Blanks the items that have errors, until the rest compiles.
fn remove_errors(project: &Project<'_>, subject: &Subject, edition: &str) -> Result<Screened> {
    let (mut text, mut removed) = (subject.text.clone(), Vec::new());
    loop {
        let file = project.write_library(subject, &text, edition)?;
        let errors = probe::compile(project)?;
        if errors.library.is_empty() {
            return Ok(Screened { text, removed, probe_errors: errors.probe });
        }
        let (before, balanced) = (removed.len(), source::is_balanced(&text));
        for item in source::items(&text) {
            // Rustc can notice an unmatched bracket far from the item that has it.
            let is_own = |error: &&Diagnostic| match balanced {
                true => location(error).is_some_and(|at| holds(&item, at, &project.folder, &file)),
                false => !source::is_balanced(&text[item.bytes.clone()]),
            };
            let message = render(errors.library.iter().filter(is_own));
            if !message.is_empty() {
                source::blank(&mut text, item.bytes.clone());
                removed.push((item, project.with_real_paths(subject, &message)));
            }
        }
        if removed.len() == before {
            let message = project.with_real_paths(subject, &render(&errors.library));
            bail!("{} does not compile\n{message}", subject.file.display());
        }
    }
}

/// Whether `span` is in `item` of `file`, or in a file that the item brings in as a module.
fn holds(item: &Item, span: &DiagnosticSpan, project_folder: &Path, file: &Path) -> bool {
    let path = project_folder.join(&span.file_name);
    if path == file {
        return item.bytes.contains(&(span.byte_start as usize));
    }
    let module = item.name("mod").map(|name| file.with_file_name(name));
    module.is_some_and(|module| path.with_extension("").starts_with(module))
}
