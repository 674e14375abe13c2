//! `difftest`, on a file and on a crate that are awkward in every way that it allows.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// A folder with `files`. Its path is the same on each run, so that builds are used again.
fn folder(name: &str, files: &[(&str, &str)]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    for (name, text) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn count_files(folder: &Path) -> usize {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { count_files(&path) } else { 1 }).sum()
}

fn difftest(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.current_dir(folder).arg("difftest").args(arguments);
    command
}

fn on_the_cpu(mut command: Command) -> Command {
    command.env("KHAL_DEVICE", "cpu").env("KHAL_TARGETS", "cpu-fibers").env_remove("KHAL_REQUIRE");
    command
}

/// The exit code, the report, and the report after all else that was printed.
fn run(mut command: Command) -> (Option<i32>, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let report = String::from_utf8(stdout).unwrap();
    let all = format!("{}{report}", String::from_utf8_lossy(&stderr));
    (status.code(), report, all)
}

/// The name, device and verdict of each line.
fn verdicts(report: &str) -> Vec<[&str; 3]> {
    let lines = report.lines().filter(|line| line.contains("case_") && !line.starts_with(' '));
    let split = lines.map(|line| {
        let (name, rest) = line.split_once(' ').unwrap();
        let (device, verdict) = rest.trim_start().split_once(' ').unwrap();
        [name, device, verdict.trim_start()]
    });
    split.collect()
}

const FILE: &str = r#"
#![no_std]
extern crate std;
mod helpers;
use core::sync::atomic::{AtomicU32, Ordering};
static CALLS: AtomicU32 = AtomicU32::new(0);

pub fn case_good(x: u32, data: &[u32]) -> u32 { let case_local = x ^ data[63]; case_local }
pub fn case_mistyped(x: u32, _: &[u32]) -> u32 { x as u8 }
pub fn case_bad_syntax(x: u32, _: &[u32]) -> u32 { let = x; 1 }
pub fn case_moved(_: u32, _: &[u32]) -> u32 { struct S; let s = S; drop(s); drop(s); 1 }
pub fn case_unclosed(x: u32, _: &[u32]) -> u32 { if x > 1 { 2 }
pub fn case_panics(x: u32, _: &[u32]) -> u32 { 1000 / (x ^ 7) }
pub fn case_differs(_: u32, _: &[u32]) -> u32 { CALLS.fetch_add(1, Ordering::Relaxed) }
pub fn case_crashes(_: u32, _: &[u32]) -> u32 { std::process::exit(9) }
pub fn case_older_edition(x: u32, _: &[u32]) -> u32 { let gen = helpers::twice(x); gen }
#[cfg(any())]
pub fn case_left_out(x: u32, _: &[u32]) -> u32 { x }
macro_rules! generate { ($name:ident) => { pub fn $name(x: u32, _: &[u32]) -> u32 { !x } } }
generate!(case_generated);
"#;

#[test]
fn each_case_of_a_file_gets_its_own_verdict() {
    let helpers = "pub fn twice(x: u32) -> u32 { x.wrapping_mul(2) }";
    let files = [("my cases/some cases.rs", FILE), ("my cases/helpers.rs", helpers)];
    let folder = folder("lone file", &files);
    let (code, report, all) = run(on_the_cpu(difftest(&folder, &["my cases/some cases.rs"])));
    let expected = [
        ("case_good", "ok"),
        ("case_mistyped", "FAILED: rustc rejects it"),
        ("case_bad_syntax", "FAILED: rustc rejects it"),
        ("case_moved", "FAILED: rustc rejects it"),
        ("case_unclosed", "FAILED: rustc rejects it"),
        ("case_panics", "ok (1 values of x panic"),
        ("case_differs", "FAILED: 4096 of 4096 results differ"),
        ("case_crashes", "FAILED: it ended the process"),
        ("case_older_edition", "ok"),
        ("case_generated", "ok"),
    ];
    assert_eq!(verdicts(&report).len(), expected.len(), "{all}");
    for ([name, device, verdict], (case, start)) in verdicts(&report).into_iter().zip(expected) {
        assert!((name, device) == (case, "cpu:0") && verdict.starts_with(start), "{case}\n{all}");
    }
    assert!(report.contains("my cases/some cases.rs:11:"), "{all}");
    assert_eq!((code, report.lines().last()), (Some(1), Some("4 passed, 6 failed")));
    assert_eq!(count_files(&folder), files.len());
    assert_eq!(fs::read_to_string(folder.join(files[0].0)).unwrap(), FILE);
}

const WORKSPACE: &str = r#"
[workspace]
members = ["the cases"]
resolver = "2"
package.edition = "2021"
dependencies.itoa = "0.1"
[patch.crates-io]
itoa = { path = "patched" }
"#;

const MEMBER: &str = r#"
[package]
name = "their-cases"
edition.workspace = true
[features]
default = ["usual"]
usual = []
extra = []
[dependencies]
itoa.workspace = true
"#;

const LIBRARY: &str = r#"
#[cfg(feature = "usual")]
pub fn case_patched(x: u32, data: &[u32]) -> u32 { itoa::only_in_the_patch(x) ^ data[5] }
#[cfg(feature = "extra")]
pub fn case_prints(x: u32, _: &[u32]) -> u32 { println!("noise {}", std::process::id()); x }
"#;

#[test]
fn a_crate_keeps_its_workspace_and_a_gpu_refuses_one_case_alone() {
    let files = [
        ("Cargo.toml", WORKSPACE),
        ("the cases/Cargo.toml", MEMBER),
        ("the cases/src/lib.rs", LIBRARY),
        ("patched/Cargo.toml", "[package]\nname = 'itoa'\nversion = '0.1.999'\nedition = '2021'"),
        ("patched/src/lib.rs", "pub fn only_in_the_patch(x: u32) -> u32 { x.rotate_left(3) }"),
    ];
    let folder = folder("their workspace", &files);
    let (code, report, all) = run(difftest(&folder, &["the cases", "--features", "extra"]));
    let verdicts = verdicts(&report);
    let mut failed = 0;
    for pair in verdicts.chunks(2) {
        let [patched, ["case_prints", device, prints]] = *pair else { panic!("{all}") };
        assert_eq!(patched, ["case_patched", device, "ok"], "{all}");
        let on_gpu = !device.starts_with("cpu");
        assert!(if on_gpu { prints.contains("did not compile") } else { prints == "ok" }, "{all}");
        failed += usize::from(on_gpu);
    }
    let totals = format!("\n{} passed, {failed} failed\n", verdicts.len() - failed);
    assert!(report.ends_with(&totals) && !report.contains("\nnoise"), "{all}");
    assert_eq!((code, count_files(&folder)), (Some(i32::from(failed > 0)), files.len()));
}

#[test]
fn a_bad_path_gets_one_line() {
    let folder = folder("bad paths", &[("empty.rs", "fn f() {}"), ("notes/a.txt", "")]);
    let paths = [
        ("missing.rs", "cannot read missing.rs"),
        ("empty.rs", "has no `pub fn case_*"),
        ("notes", "has no Cargo.toml"),
        ("notes/a.txt", "neither a .rs file nor"),
    ];
    for (path, words) in paths {
        let (code, _, all) = run(difftest(&folder, &[path]));
        assert!(code == Some(1) && all.lines().count() == 1 && all.contains(words), "{all}");
    }
}

#[test]
fn overflow_checks_can_be_left_out() {
    let case = "pub fn case_sum(x: u32, _: &[u32]) -> u32 { x + 1 }";
    let folder = folder("overflow", &[("sum.rs", case)]);
    let (_, checked, all) = run(on_the_cpu(difftest(&folder, &["sum.rs"])));
    assert!(checked.contains("values of x panic"), "{all}");
    let (code, wraps, all) =
        run(on_the_cpu(difftest(&folder, &["sum.rs", "--no-overflow-checks"])));
    assert!(code == Some(0) && verdicts(&wraps) == [["case_sum", "cpu:0", "ok"]], "{all}");
}
