//! Starting Cargo.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::Message;
use cargo_metadata::diagnostic::DiagnosticLevel;

use crate::rustc::Invocation;
use crate::{Error, Result, files};

/// A `cargo` executable, with the folder, environment and options that decide its configuration.
#[derive(Clone)]
pub struct Cargo {
    pub program: PathBuf,
    pub folder: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    /// Options that every subcommand takes, such as `--config` and `--offline`.
    pub options: Vec<OsString>,
}

impl Cargo {
    /// The Cargo that a user would get in `folder`.
    pub fn in_folder(folder: &Path) -> Self {
        let program = env::var_os("CARGO").unwrap_or_else(|| "cargo".into()).into();
        let environment = env::vars_os().collect();
        Self { program, folder: folder.to_owned(), environment, options: Vec::new() }
    }

    pub fn command(&self, subcommand: impl AsRef<OsStr>) -> Command {
        // Cargo sets these for one package, and a nested build would pass them to every other. The job
        // server that `MAKEFLAGS` names may not be open in this process.
        let own = ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_PKG_", "CARGO_MANIFEST_"];
        let own = own.iter().chain(&["OUT_DIR", "CARGO_CRATE_", "CARGO_MAKEFLAGS", "MAKEFLAGS"]);
        let is_own = |name: &str| own.clone().any(|start| name.starts_with(start));
        let kept = self.environment.iter().filter(|(name, _)| !is_own(&name.to_string_lossy()));
        let mut command = Command::new(&self.program);
        command.env_clear().envs(kept.cloned()).current_dir(&self.folder);
        command.arg(subcommand).args(&self.options);
        command
    }

    /// The command `words`, which writes to `folder` alone and has this program as its rustc wrapper.
    pub fn wrapped(&self, words: &[OsString], folder: &Path) -> Result<Command> {
        let mut command = self.command(&words[0]);
        command.args(&words[1..]).arg("--message-format=json");
        let quoted = serde_json::Value::from(folder.to_string_lossy());
        command.arg(format!("--config=build.build-dir={quoted}")).arg("--target-dir").arg(folder);
        if words[0] == "install" {
            command.arg("--force").arg("--root").arg(folder.join("installed"));
        }
        command.env("RUSTC_WRAPPER", files::own_program()?);
        Ok(command)
    }

    /// The words that the subcommand `name` stands for.
    pub fn alias(&self, name: &str) -> Option<Vec<OsString>> {
        let options = cargo_config2::ResolveOptions::default().env(self.environment.clone());
        let config = cargo_config2::Config::load_with_options(&self.folder, options).ok();
        let own = config.and_then(|mut config| config.alias.remove(name)).map(|it| it.list);
        let built_in = [("b", "build"), ("r", "run"), ("t", "test")].into_iter();
        let built_in =
            built_in.filter(|(short, _)| *short == name).map(|(_, long)| vec![long.into()]);
        Some(own.into_iter().chain(built_in).next()?.into_iter().map(From::from).collect())
    }
}

/// What a [wrapped](Cargo::wrapped) command has said.
pub struct Messages {
    /// The files of the crates that it built, or found fresh.
    pub artifacts: Vec<PathBuf>,
    /// rustc's errors.
    pub errors: String,
    pub status: Result<()>,
}

impl Messages {
    pub fn of(command: &mut Command) -> Result<Self> {
        let (json, status) = output(command)?;
        let mut messages = Self { artifacts: Vec::new(), errors: String::new(), status };
        for message in Message::parse_stream(json.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(it) if !it.target.is_custom_build() => {
                    messages.artifacts.extend(it.filenames.into_iter().map(PathBuf::from));
                }
                Message::CompilerMessage(it) if it.message.level == DiagnosticLevel::Error => {
                    messages.errors.extend(it.message.rendered);
                }
                _ => {}
            }
        }
        Ok(messages)
    }
}

/// The `arguments` of a rustc wrapper, unless they are a query such as `-vV`, or a build script's probe.
pub fn compilation(arguments: &[OsString]) -> Result<Option<Invocation>> {
    env::var_os("CARGO_CRATE_NAME").map(|_| Invocation::parse(arguments)).transpose()
}

/// Runs `command` with this process's input and output.
pub fn succeeds(command: &mut Command) -> Result<bool> {
    Ok(command.status().map_err(Error::file(command.get_program().as_ref()))?.success())
}

/// The standard output of `command`, and an error with its standard error if it fails.
pub fn output(command: &mut Command) -> Result<(String, Result<()>)> {
    let output = command.output().map_err(|error| Error::Cargo(error.to_string()))?;
    let failure = || Error::Cargo(String::from_utf8_lossy(&output.stderr).into_owned());
    let status = if output.status.success() { Ok(()) } else { Err(failure()) };
    Ok((String::from_utf8_lossy(&output.stdout).into_owned(), status))
}
