//! Every pass has file tests, and every file of tests is run.

use std::fs;
use std::path::{Path, PathBuf};

/// The crates whose passes are checked, each with the folder that holds them.
const FOLDERS: &[(&str, &str)] = &[
    ("khal-compiler", "src/passes"),
    ("khal-compiler", "src/shader"),
    ("khal-backend-cpu", "src/codegen"),
    ("khal-backend-cuda", "src/codegen"),
    ("khal-backend-spirv", "src/codegen"),
    ("khal-backend-webgpu", "src/codegen"),
];

/// The modules of every such folder that are not passes.
const NOT_PASSES: &[&str] = &["mod", "filetests", "lower"];

/// The modules that only another pass calls: their crate, their name, and that pass's file.
const HELPERS: &[(&str, &str, &str)] = &[
    ("khal-compiler", "bounds", "checks"),
    ("khal-compiler", "call_stack", "calls"),
    ("khal-compiler", "devirtualize", "calls"),
    ("khal-compiler", "formats", "prints"),
    ("khal-compiler", "panic_messages", "panics"),
    ("khal-backend-cpu", "taint", "waits"),
    ("khal-backend-cuda", "intrinsic", "bind"),
    ("khal-backend-cuda", "nounroll", "text"),
    ("khal-compiler", "barriers", "skeleton"),
    ("khal-backend-spirv", "assembler", "emit"),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|e| panic!("{}: {e}", folder.display()));
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// The text of every `filetests.rs` under `folder`.
fn runners(folder: &Path) -> String {
    let text = |path: PathBuf| match path.is_dir() {
        true => runners(&path),
        false if stem(&path) == "filetests" => fs::read_to_string(path).unwrap(),
        false => String::new(),
    };
    entries(folder).into_iter().map(text).collect()
}

#[test]
fn every_pass_has_file_tests() {
    let mut missing = Vec::new();
    for &(package, folder) in FOLDERS {
        for module in entries(&root().join(package).join(folder)) {
            let name = stem(&module);
            let helper = HELPERS.iter().find(|helper| (helper.0, helper.1) == (package, name));
            let file = format!("{package}/filetests/{}.ll", helper.map_or(name, |helper| helper.2));
            if !NOT_PASSES.contains(&name) && !root().join(&file).exists() {
                missing.push(format!("{package}/{folder}/{name} needs {file}"));
            }
        }
    }
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
fn every_file_of_tests_is_run() {
    for &(package, _) in FOLDERS {
        let runners = runners(&root().join(package).join("src"));
        for file in entries(&root().join(package).join("filetests")) {
            let entry = format!("\n    {} => ", stem(&file));
            assert!(runners.contains(&entry), "no `filetests!` runs {}", file.display());
        }
    }
}

/// These passes share `specialize.ll`, in which each case names the ones that it runs.
#[test]
fn every_specialising_pass_is_a_step_of_some_case() {
    const SUPPORT: &[&str] = &["conditions", "forms", "inputs", "ranges", "terms"];
    let cases = fs::read_to_string(root().join("khal-compiler/filetests/specialize.ll")).unwrap();
    let runs = cases.lines().filter(|line| line.starts_with("; run: "));
    let steps: Vec<_> = runs.flat_map(khal_filetest::steps).collect();
    for module in entries(&root().join("khal-compiler/src/specialize")) {
        let name = stem(&module);
        let is_pass = !NOT_PASSES.contains(&name) && !SUPPORT.contains(&name);
        assert!(!is_pass || steps.contains(&name), "no case runs `{name}`");
    }
}
