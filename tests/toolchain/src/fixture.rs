//! The packages under `fixtures/`, which share one target folder.

use std::fs;
use std::path::{Path, PathBuf};

use khal_build::{Project, Shaders};

/// The workspace's folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

pub fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// Starts the package in `folder` from the workspace's versions of its dependencies.
pub fn lock(folder: &Path) {
    if !folder.join("Cargo.lock").exists() {
        fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    }
}

pub fn project(name: &str) -> Project {
    lock(&folder(name));
    Project::new(folder(name).join("Cargo.toml"))
}

/// The text of the best variant of `kernel` for `target`.
pub fn code<'a>(shaders: &'a Shaders, target: &str, kernel: &str) -> &'a str {
    let found = shaders.iter().find(|(shader, _)| {
        shader.target == target && shader.kernel.rsplit("::").next() == Some(kernel)
    });
    let failures = &shaders.manifest().failures;
    str::from_utf8(found.unwrap_or_else(|| panic!("no `{kernel}`: {failures:#?}")).1).unwrap()
}

#[track_caller]
pub fn assert_count(code: &str, text: &str, count: usize) {
    assert_eq!(code.matches(text).count(), count, "`{text}` in:\n{code}");
}

#[track_caller]
pub fn assert_has(code: &str, text: &str) {
    assert!(code.contains(text), "no `{text}` in:\n{code}");
}

/// Names each function for the harness.
#[macro_export]
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[(&str, fn())] = &[$((stringify!($test), $test)),*];
    };
}
