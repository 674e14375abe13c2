//! Running cargo, and reading what it built.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::{Artifact, Message, Metadata, MetadataCommand};

/// The cargo that is running this program, started in `folder`.
pub fn command(folder: &Path) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(folder);
    // `cargo run` sets these for this package. Build scripts that watch them would run again here,
    // and once more at the next plain `cargo`.
    for (name, _) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(&*name);
        }
    }
    command
}

/// What `cargo metadata` says of `manifest`, under the configuration of its folder.
pub(crate) fn metadata(manifest: &Path, options: &[&str]) -> Result<Metadata> {
    let mut command = command(manifest.parent().unwrap_or(manifest));
    command.args(["metadata", "--format-version=1", "--manifest-path"]).arg(manifest);
    let output = command.args(options).output().context("cannot run cargo")?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "cargo cannot load {}\n{}", manifest.display(), said.trim());
    Ok(MetadataCommand::parse(String::from_utf8_lossy(&output.stdout))?)
}

/// The triple that rustc runs on.
pub(crate) fn host() -> Result<String> {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    let output = rustc.args(["--print", "host-tuple"]).output().context("cannot run rustc")?;
    ensure!(output.status.success(), "rustc failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Runs a build, whose progress and errors go to the terminal. Returns each executable that it made,
/// with cargo's description of it.
pub fn build(command: &mut Command) -> Result<Vec<(PathBuf, Artifact)>> {
    command.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit());
    let output = command.output().context("cannot run cargo")?;
    ensure!(output.status.success(), "the build failed");
    let executable = |message| match message {
        Message::CompilerArtifact(artifact) => {
            Some((artifact.executable.clone()?.into(), artifact))
        }
        _ => None,
    };
    Ok(Message::parse_stream(&*output.stdout).flatten().filter_map(executable).collect())
}
