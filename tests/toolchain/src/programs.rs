//! The tutorial's backend, which is a package outside the workspace.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::fixture::{lock, root};

crate::tests![the_outside_backend_passes_its_tests];

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
    text
}

fn target() -> PathBuf {
    root().join("target/fixtures")
}

/// The toolchain's own cargo, with no rustup proxy to find and no library path.
fn bare_cargo(package: &Path) -> Command {
    let tools =
        Path::new(run(Command::new("rustc").args(["--print", "sysroot"])).trim()).join("bin");
    let path = env::var_os("PATH").unwrap();
    let path = env::split_paths(&path).filter(|folder| !folder.join("rustup").exists());
    let mut cargo = Command::new(tools.join("cargo"));
    cargo.env("PATH", env::join_paths([tools].into_iter().chain(path)).unwrap());
    for name in
        ["LD_LIBRARY_PATH", "RUSTUP_TOOLCHAIN", "RUSTUP_HOME", "KHAL_TARGETS", "KHAL_DEVICE"]
    {
        cargo.env_remove(name);
    }
    cargo.current_dir(package).env("CARGO_TARGET_DIR", target());
    cargo
}

fn the_outside_backend_passes_its_tests() {
    let package = root().join("examples/external-backend");
    lock(&package);
    run(bare_cargo(&package).arg("test"));
}
