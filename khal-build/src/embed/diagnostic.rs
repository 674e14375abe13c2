//! Errors and warnings in rustc's own form, which Cargo and editors show at the user's line.
//!
//! A macro can point only at its own tokens. But this process writes to rustc's standard error, where Cargo
//! reads diagnostics as JSON.

use std::fs;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};

use crate::host::Caller;

/// A place in a file that can be read.
struct Place<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    text: String,
    /// The word that is there.
    bytes: Range<usize>,
}

/// Prints `report`, which is a title, then perhaps `--> file:line:column`, calls and help.
pub fn print(caller: &Caller, level: &str, report: &str) {
    let is_json = caller.rustc.value("--error-format") == Some("json");
    let read = |file: &str| fs::read_to_string(caller.workspace().join(file)).ok();
    let diagnostic = diagnostic(level, report, is_json, read);
    match diagnostic["rendered"].as_str() {
        Some(text) if !is_json => eprint!("{text}"),
        _ => eprintln!("{diagnostic}"),
    }
}

fn diagnostic(
    level: &str,
    report: &str,
    is_coloured: bool,
    read: impl Fn(&str) -> Option<String>,
) -> Value {
    let (title, rest) = report.split_once('\n').unwrap_or((report, ""));
    let mut lines = Vec::from_iter(rest.lines().map(str::trim));
    let place = lines.first().and_then(|line| Place::read(line.strip_prefix("--> ")?, read));
    lines.drain(..usize::from(place.is_some()));
    let (help, notes): (Vec<&str>, Vec<&str>) =
        lines.iter().partition(|it| it.starts_with("help: "));
    let children =
        [("note", notes.join("\n")), ("help", help.join("\n").replacen("help: ", "", 1))];
    let children = Vec::from_iter(children.into_iter().filter(|(_, text)| !text.is_empty()));

    let by_name = |name| match name {
        "error" => Level::ERROR,
        "warning" => Level::WARNING,
        "help" => Level::HELP,
        _ => Level::NOTE,
    };
    let snippet = place.as_ref().map(|Place { file, text, bytes, .. }| {
        Snippet::source(text).path(*file).annotation(AnnotationKind::Primary.span(bytes.clone()))
    });
    let messages = children.iter().map(|(level, text)| by_name(level).message(text));
    let group = Group::with_title(by_name(level).primary_title(title)).elements(snippet);
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
    let rendered = renderer.render(&[group.elements(messages)]) + "\n\n";

    let child = |(level, text): &(&str, String)| json!({ "message": text, "code": null, "level": level, "spans": [], "children": [], "rendered": null });
    json!({
        "$message_type": "diagnostic", "message": title, "code": null, "level": level,
        "spans": Vec::from_iter(place.as_ref().map(Place::span)),
        "children": Vec::from_iter(children.iter().map(child)),
        "rendered": rendered,
    })
}

impl<'a> Place<'a> {
    fn read(name: &'a str, read: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let (rest, column) = name.rsplit_once(':')?;
        let (file, line) = rest.rsplit_once(':')?;
        let (line, column, text) =
            (line.parse::<usize>().ok()?, column.parse::<usize>().ok()?, read(file)?);
        let before: usize =
            text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
        let own = text[before..].lines().next()?;
        // Line tables for Windows have no columns.
        let indent = own.chars().take_while(|letter| letter.is_whitespace()).count();
        let column = if column == 0 { indent + 1 } else { column };
        let (start, first) = own.char_indices().nth(column - 1)?;
        let word =
            own[start..].split(|c: char| !c.is_alphanumeric() && !"_:!".contains(c)).next()?;
        let bytes = before + start..before + start + word.len().max(first.len_utf8());
        Some(Self { file, line, column, text, bytes })
    }

    fn span(&self) -> Value {
        let Self { file, line, column, text, bytes } = self;
        let end = column + text[bytes.clone()].chars().count();
        let own = text.lines().nth(line - 1);
        json!({
            "file_name": file, "byte_start": bytes.start, "byte_end": bytes.end,
            "line_start": line, "line_end": line, "column_start": column, "column_end": end,
            "is_primary": true, "label": null, "expansion": null,
            "suggested_replacement": null, "suggestion_applicability": null,
            "text": [{ "text": own, "highlight_start": column, "highlight_end": end }],
        })
    }
}

#[cfg(test)]
mod tests {
    use cargo_metadata::diagnostic::Diagnostic;

    fn diagnostic(place: &str, source: &str) -> Diagnostic {
        let report = format!("no\n  --> {place}\n  in `k` at a.rs:2\n  help: do otherwise");
        let json = super::diagnostic("error", &report, false, |_| Some(source.to_owned()));
        serde_json::from_value(json).unwrap()
    }

    #[test]
    fn the_word_at_the_place_is_marked_in_any_file() {
        for source in
            ["a\n  é(std::id(1));\n", "\u{feff}a\r\n  é(std::id(1));\r\n", "a\n\t\té(std::id(1));"]
        {
            let diagnostic = diagnostic("C:\\a b\\a.rs:2:5", source);
            let span = &diagnostic.spans[0];
            assert_eq!(&source[span.byte_start as usize..span.byte_end as usize], "std::id");
            assert_eq!(
                (&*span.file_name, span.line_start, span.column_end),
                ("C:\\a b\\a.rs", 2, 12)
            );
            let text = diagnostic.rendered.unwrap();
            assert!(text.contains("^^^^^^^\n") && text.contains("= help: do otherwise"), "{text}");
        }
        assert_eq!(diagnostic("a.rs:2:0", "a\n  b").spans[0].column_start, 3);
    }

    #[test]
    fn a_place_that_the_file_lacks_is_still_named() {
        let diagnostic = diagnostic("a.rs:9:1", "a\n");
        assert!(diagnostic.spans.is_empty() && diagnostic.rendered.unwrap().contains("a.rs:9:1"));
    }
}
