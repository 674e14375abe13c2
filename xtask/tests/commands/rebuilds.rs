//! Whatever changes the host's code changes the device's alike.
//!
//! Split code comes from a device build and fibers from the host's, so a program that runs a kernel
//! in both ways can compare the two builds with no GPU.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::project::{Project, REPOSITORY, assert_has, succeed};

pub const MAIN: &str = r#"
mod helper;

khal::kernels!();

struct Own;

impl shipped::Source for Own {
    fn value() -> u32 {
        helper::value() + if cfg!(feature = "own") { 100 } else { 0 }
    }
}

fn main() {
    let run = |device: &khal::Device| {
        let mut out = device.zeros::<u32>(3).unwrap();
        shipped::gather::<Own>::launch(device, khal::Grid::covering(1), &mut out).unwrap();
        out.to_vec().unwrap()
    };
    let [split, fibers] = ["cpu", "cpu-fibers"].map(|name| khal::Device::open(name).unwrap());
    assert!(split.cpu_mode::<shipped::gather<Own>>().unwrap().to_string().starts_with("split"));
    println!("host {:?}, device {:?}", run(&fibers), run(&split));
}
"#;

const SHIPPED: &str = r#"
use khal_std::prelude::*;

pub trait Source: 'static {
    fn value() -> u32;
}

#[kernel(workgroup_size = 1)]
pub fn gather<B: Backend, S: Source>(_: Lane<B>, out: SliceMut<B, u32>) {
    out.write(0, S::value());
    out.write(1, mixer::value());
    out.write(2, cfg!(feature = "extra").into());
}
"#;

pub fn function(value: u32) -> String {
    format!("pub fn value() -> u32 {{ {value} }}")
}

pub fn library(project: &Project, folder: &str, name: &str, manifest: &str, source: &str) {
    let package = format!("package = {{ name = '{name}', version = '1.0.0', edition = '2024' }}");
    project.write(&format!("{folder}/Cargo.toml"), &format!("{package}\n{manifest}"));
    project.write(&format!("{folder}/src/lib.rs"), source);
}

/// A program that launches a library's kernel, which calls the crate `mixer` of a registry.
pub fn workspace(name: &str) -> Project {
    let project = Project::new(name).with_targets("cpu");
    project.write("src/main.rs", MAIN);
    project.write("src/helper.rs", &function(1));
    let manifest = format!(
        "features.extra = []\ndependencies = {{ khal-std.git = '{}', mixer = '1' }}",
        *REPOSITORY
    );
    // The projects share a target folder, where Cargo tells packages apart by their relative paths.
    let own = |folder| format!("{name}-{folder}");
    library(&project, &own("shipped"), "shipped", &manifest, SHIPPED);
    library(&project, &own("mixer"), "mixer", "", &function(10));
    let shipped = format!("[dependencies]\nshipped.path = '{}'\n", own("shipped"));
    project.replace("Cargo.toml", "[dependencies]\n", &shipped);
    project.replace("Cargo.toml", "[features]\n", "[features]\nown = []\n");
    let patch = format!("[patch.crates-io]\nmixer.path = '{}'\n\n[workspace]", own("mixer"));
    project.replace("Cargo.toml", "[workspace]", &patch);
    project
}

#[track_caller]
pub fn assert_both(text: &str, values: [u32; 3]) {
    assert_has(text, &format!("host {values:?}, device {values:?}"));
}

#[test]
fn sources_features_and_patches_reach_the_device() {
    let project = workspace("edits");
    let run = |arguments: &str| succeed(&mut project.cargo(arguments));
    assert_both(&run("run"), [1, 10, 0]);

    project.write("src/helper.rs", &function(2));
    assert_both(&run("run"), [2, 10, 0]);
    project.write("edits-mixer/src/lib.rs", &function(20));
    assert_both(&run("run"), [2, 20, 0]);
    assert_both(&run("run --features own"), [102, 20, 0]);
    assert_both(&run("run -F shipped/extra"), [2, 20, 1]);
    assert_both(&run("run -- -F shipped/extra"), [2, 20, 0]);

    library(&project, "other-mixer", "mixer", "", &function(30));
    assert_both(&run("run --config patch.crates-io.mixer.path='other-mixer'"), [2, 30, 0]);
    let aliases =
        "alias = { extra = 'r -F shipped/extra', both = ['run', '-F', 'own shipped/extra'] }";
    project.write(".cargo/config.toml", aliases);
    assert_both(&run("extra"), [2, 20, 1]);
    assert_both(&run("both"), [102, 20, 1]);
    assert_both(&succeed(project.cargo("run --features").args(["", "-q"])), [2, 20, 0]);

    // Only a device build reads this file.
    let source = "cfg_select! { khal_device => { include!(\"device.rs\"); } _ => { HOST } }";
    project.write("edits-mixer/src/lib.rs", &source.replace("HOST", &function(20)));
    for value in [40, 50] {
        project.write("edits-mixer/src/device.rs", &function(value));
        assert_has(&run("run"), &format!("host [2, 20, 0], device [2, {value}, 0]"));
    }
    assert!(!run("run").contains("Compiling"));

    let doctest = "/// ```\n/// khal::kernels!(); assert_eq!(edits::main(), [1, 50, 1]);\n/// ```\npub fn main() -> Vec<u32>";
    project.write("src/helper.rs", &function(1));
    let library = MAIN.replace("fn main()", doctest);
    project.write("src/lib.rs", &library.replace("run(&split));", "run(&split)); run(&split)"));
    assert_has(&run("test --doc -F shipped/extra"), "1 passed");
}

#[test]
fn features_that_cargo_unifies_reach_the_device() {
    let project = workspace("unified");
    let extra = "shipped = { path = '../unified-shipped', features = ['extra'] }";
    library(&project, "other", "other", &format!("[dependencies]\n{extra}"), "");
    project.replace("Cargo.toml", "[workspace]", "[workspace]\nmembers = ['other']");
    let after = |arguments: &str| {
        succeed(&mut project.cargo(arguments));
        succeed(&mut Command::new(project.target.join("debug/unified")))
    };
    assert_both(&after("build --workspace"), [1, 10, 1]);
    assert_both(&after("build"), [1, 10, 0]);

    // The other package has a test of the same name, which its features leave out.
    let left_out = "features.off = []\ntest = [{ name = 'namesake', required-features = ['off'] }]";
    project.replace("other/Cargo.toml", "[dependencies]", &format!("{left_out}\n[dependencies]"));
    project.write("other/tests/namesake.rs", "");
    let namesake = MAIN.replace("mod helper", "#[path = \"../src/helper.rs\"] mod helper");
    project.write("tests/namesake.rs", &namesake.replace("fn main", "#[test] fn namesake"));
    assert_both(
        &succeed(&mut project.cargo("test --workspace --tests -- --nocapture")),
        [1, 10, 1],
    );

    let doctest = "/// ```\n/// khal::kernels!(); assert_eq!(unified::main(), [1, 10, 1]);\n/// ```\n\
                   pub fn main() -> Vec<u32>";
    let library = MAIN.replace("fn main()", doctest);
    project.write("src/lib.rs", &library.replace("run(&split));", "run(&split)); run(&split)"));
    // A build script shares `tool` with a program that has no doctests, so `--doc` changes its profile.
    self::library(&project, "unified-tool", "tool", "", "");
    let tool = "tool.path = 'unified-tool'";
    project.replace("Cargo.toml", "[build-dependencies]", &format!("[build-dependencies]\n{tool}"));
    self::library(&project, "app", "app", "dependencies.tool.path = '../unified-tool'", "");
    fs::remove_file(project.folder.join("app/src/lib.rs")).unwrap();
    project.write("app/src/main.rs", "fn main() {}");
    project.replace("Cargo.toml", "['other']", "['app', 'other']");
    assert_has(&succeed(&mut project.cargo("test --workspace --doc")), "1 passed");
    fs::remove_file(project.folder.join("src/lib.rs")).unwrap();

    let tests = format!("[dev-dependencies]\n{}\n[workspace]", extra.replace("../", ""));
    project.replace("Cargo.toml", "[workspace]", &tests);
    project.write("tests/empty.rs", "");
    assert_both(&after("test --test empty"), [1, 10, 1]);
    assert_both(&after("build"), [1, 10, 0]);
}

#[test]
fn a_damaged_file_is_an_error_that_names_it_and_the_remedy() {
    let project = workspace("damaged");
    succeed(&mut project.cargo("build"));
    let versions = fs::read_dir(project.target.join("khal")).unwrap().map(|it| it.unwrap().path());
    let used =
        |folder: &PathBuf| folder.join("setup.json").metadata().and_then(|it| it.modified()).ok();
    let folder = versions.max_by_key(used).unwrap();
    let deps = folder.join(format!("{}-unknown-linux-gnu/debug/deps", std::env::consts::ARCH));
    let files = fs::read_dir(deps).unwrap().map(|entry| entry.unwrap().path());
    let is_own = |file: &PathBuf| {
        file.to_string_lossy().ends_with(".khal.json")
            && fs::read_to_string(file).is_ok_and(|text| text.contains("damaged-shipped"))
    };
    let file = files.filter(is_own).max_by_key(|it| it.metadata().unwrap().modified().unwrap());
    let (file, good) = file.map(|file| (file.clone(), fs::read(file).unwrap())).unwrap();

    // The variable makes Cargo build the program again, and leaves its dependencies as they are.
    fs::write(&file, &good[..good.len() / 2]).unwrap();
    let output = project.cargo("run").env("KHAL_CPU_LANES", "4").output().unwrap();
    // Other tests share the folder, so this repairs only the program's part of it.
    fs::write(&file, good).unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    assert_has(&text, &format!("cannot use {}", file.display()));
    assert_has(&text, &format!("delete {} and build again", folder.display()));
    assert_both(&succeed(project.cargo("run").env("KHAL_CPU_LANES", "4")), [1, 10, 0]);
}

#[test]
fn an_interrupted_build_leaves_nothing_stale() {
    let project = workspace("interrupted");
    assert_both(&succeed(&mut project.cargo("run")), [1, 10, 0]);

    // The device build stops at a pipe, and is killed there.
    let gate = project.folder.join("src/gate");
    succeed(Command::new("mkfifo").arg(&gate));
    let waits = "#[cfg(khal_device)] const _: &str = include_str!(\"gate\");";
    project.write("src/helper.rs", &(function(2) + waits));
    let mut cargo = project.cargo("build").process_group(0).stderr(Stdio::null()).spawn().unwrap();
    let path = gate.clone();
    let opened = std::thread::spawn(move || File::options().write(true).open(path).unwrap());
    while !opened.is_finished() {
        assert!(cargo.try_wait().unwrap().is_none(), "the build ended before the pipe");
        std::thread::sleep(Duration::from_millis(20));
    }
    succeed(Command::new("sh").args(["-c", &format!("kill -KILL -{}", cargo.id())]));
    assert!(!cargo.wait().unwrap().success());

    fs::remove_file(&gate).unwrap();
    fs::write(&gate, "").unwrap();
    assert_both(&succeed(&mut project.cargo("run")), [2, 10, 0]);
}
