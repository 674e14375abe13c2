//! What `kernels!` runs: it compiles the program's kernels, and prints the items that link them.

mod diagnostic;

use std::fs::File;
use std::path::PathBuf;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};
use khal_compiler::front::{self, Registration};

use crate::compile::{self, Compiled};
use crate::host::Caller;
use crate::plan::{Plan, VARIABLES};
use crate::targets::TargetFilter;
use crate::{Error, Result, Shaders, Target, files};

/// Comes before the items, since a build script that adds targets may have printed already.
const START: &str = "// khal's items";

pub fn run(plan: &Plan, own_targets: Vec<Box<dyn Target>>) -> Result<bool> {
    let items = match Caller::find() {
        Err(_) if TargetFilter::from_environment().is_for_fibers() => Ok(variables()),
        caller => caller.and_then(|caller| items(plan, &caller, own_targets)),
    };
    let items = items.unwrap_or_else(|error| match error {
        // This is an error only once types are checked, so that a mistake which rustc finds is shown once.
        Error::Rustc(_) => format!(
            "fn fail<T>() {{ const {{ ::core::panic!(\"{{}}\", {:?}) }} }}
             #[used] static FAIL: fn() = fail::<()>;",
            error.to_string()
        ),
        _ => format!("::core::compile_error!({:?});", error.to_string()),
    });
    println!("\n{START}\n{items}");
    Ok(true)
}

/// The file that names the rustc whose program `kernels!` has served.
pub fn receipt(plan: &Plan, caller: &Caller) -> PathBuf {
    plan.folder.join(format!("{}.embedded", symbol(caller)))
}

/// The name of the program's table, and of its archive.
fn symbol(caller: &Caller) -> String {
    let rustc = &caller.rustc;
    // Doctests differ in nothing but their output.
    let unit = (rustc.stem(), Vec::from_iter(rustc.codegen("metadata")), rustc.value("-o"));
    format!("khal_kernels_{}", files::digest(unit))
}

fn items(plan: &Plan, caller: &Caller, own_targets: Vec<Box<dyn Target>>) -> Result<String> {
    let is_linked = ["cdylib", "dylib", "staticlib"].iter().any(|kind| caller.rustc.has_type(kind));
    // The macro cannot see this option if it is in a file of arguments.
    let only_checks = caller.rustc.value("--emit").is_some_and(|kinds| !kinds.contains("link"));
    if only_checks || !(is_linked || caller.rustc.is_executable() || caller.rustdoc().is_some()) {
        return Ok(String::new());
    }
    if plan.driver.is_some() {
        files::write(&receipt(plan, caller), caller.id.to_string())?;
    }
    let Compiled { code, sources, warning } = match compile::program(plan, caller, own_targets) {
        Err(Error::Kernels(reports)) => {
            let reports = Vec::from_iter(reports.split(crate::error::BETWEEN_REPORTS));
            reports.iter().for_each(|report| diagnostic::print(caller, "error", report));
            let kernels = if reports.len() == 1 { "a kernel" } else { "some kernels" };
            return Err(Error::Kernels(format!("{kernels} of this program cannot be compiled")));
        }
        compiled => compiled?,
    };
    warning.iter().for_each(|text| diagnostic::print(caller, "warning", text));

    // With these, Cargo builds the program again when a file changes.
    let sources = sources.iter().filter_map(|file| file.to_str());
    let sources = sources.map(|file| format!("let _ = ::core::include_bytes!({file:?});"));
    let mut items = variables() + &String::from_iter(sources);
    if let Some((shaders, triple)) = code {
        let symbol = symbol(caller);
        write_archive(plan, &symbol, &shaders, &triple)?;
        items += &format!("__register!({symbol:?}, {});", shaders.iter().count() + 1);
    }
    Ok(items)
}

/// Statements that have Cargo build the program again when one of khal's variables changes.
fn variables() -> String {
    VARIABLES.iter().map(|name| format!("let _ = ::core::option_env!({name:?});")).collect()
}

/// Writes the static library `symbol`, in the folder that the build script has told rustc to search.
fn write_archive(plan: &Plan, symbol: &str, shaders: &Shaders, triple: &str) -> Result<()> {
    let objects =
        front::on_large_stack(|| front::objects(shaders, triple, Registration::Symbol(symbol)))??;
    let member = |(index, object)| {
        NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, format!("{symbol}_{index}.o"))
    };
    let members = Vec::from_iter(objects.iter().enumerate().map(member));
    let (kind, name) = match triple {
        _ if triple.contains("msvc") => (ArchiveKind::Coff, format!("{symbol}.lib")),
        _ if triple.contains("apple") => (ArchiveKind::Darwin, format!("lib{symbol}.a")),
        _ => (ArchiveKind::Gnu, format!("lib{symbol}.a")),
    };
    let path = plan.folder.join(name);
    let write = |mut file| {
        ar_archive_writer::write_archive_to_stream(&mut file, &members, kind, false, None)
    };
    File::create(&path).and_then(write).map_err(Error::file(&path))
}
