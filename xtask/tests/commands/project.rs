//! A project from `cargo xtask new`, and Cargo run in it as a stranger would.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

/// The line that gives a program device code.
pub const KERNELS: &str = "khal::kernels!();";

pub struct Project {
    pub folder: PathBuf,
    /// The workspace's own unless changed, since that has most dependencies built.
    pub target: PathBuf,
    pub environment: Vec<(&'static str, String)>,
}

/// The URL of a repository with the working tree in one commit, whose hash depends on nothing else.
pub static REPOSITORY: LazyLock<String> = LazyLock::new(|| {
    let folder = fresh("khal.git");
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.arg("--git-dir").arg(&folder).arg("--work-tree").arg(root()).current_dir(root());
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test");
            git.env(format!("GIT_{role}_DATE"), "2000-01-01T00:00:00Z");
        }
        succeed(git.args(["-c", "commit.gpgsign=false"]).args(arguments.split(' ')));
    };
    ["init", "add .", "commit --no-verify -m khal"].into_iter().for_each(git);
    format!("file://{}", folder.display())
});

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A path with nothing at it. It is the same on each run, so that builds are used again.
pub fn fresh(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&path);
    path
}

pub fn xtask(subcommand: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.arg(subcommand).env_remove("KHAL_TARGETS").env_remove("KHAL_DEVICE");
    command
}

#[track_caller]
fn run(command: &mut Command, succeeds: bool) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert_eq!(output.status.success(), succeeds, "{:?}:\n{text}", command.get_args());
    text
}

/// All that `command` prints, with its standard output last.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    run(command, true)
}

#[track_caller]
pub fn fail(command: &mut Command) -> String {
    run(command, false)
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

impl Project {
    /// One that depends on khal by git.
    pub fn new(name: &str) -> Self {
        Self::with_options(name, &["--git", &REPOSITORY])
    }

    pub fn with_options(name: &str, options: &[&str]) -> Self {
        let folder = fresh(&format!("new projects/{name}"));
        succeed(xtask("new").arg(&folder).args(options));
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap().to_owned();
        Self { folder, target, environment: Vec::new() }
    }

    /// With no `kernels!`, so that the linker wrapper gives each program its device code.
    pub fn with_linker_wrapper(self) -> Self {
        self.replace("build.rs", "compiler()", "kernels()");
        self.replace("src/main.rs", KERNELS, "");
        self
    }

    pub fn with_targets(mut self, targets: &str) -> Self {
        self.environment.push(("KHAL_TARGETS", targets.to_owned()));
        self
    }

    /// The toolchain's own cargo, with no rustup proxy to find and no library path.
    pub fn cargo(&self, arguments: &str) -> Command {
        let cargo = Path::new(env!("CARGO"));
        let path = env::var_os("PATH").unwrap();
        let path = env::split_paths(&path).filter(|folder| !folder.join("rustup").exists());
        let path = cargo.parent().map(Path::to_owned).into_iter().chain(path);
        let mut command = Command::new(cargo);
        let own = ["CARGO_PKG_", "CARGO_MANIFEST_", "KHAL_", "LD_LIBRARY_PATH", "RUSTUP_"];
        for (name, _) in env::vars_os() {
            if own.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.env("PATH", env::join_paths(path).unwrap()).env("CARGO_TERM_COLOR", "never");
        command.env("CARGO_TARGET_DIR", &self.target);
        command.env("CARGO_PROFILE_DEV_DEBUG", "line-tables-only");
        command.envs(self.environment.iter().cloned()).current_dir(&self.folder);
        command.args(arguments.split(' '));
        command
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    pub fn replace(&self, file: &str, from: &str, to: &str) {
        let text = self.read(file);
        assert_has(&text, from);
        self.write(file, &text.replace(from, to));
    }

    /// Whether the file that was built at `path` has `text` in it.
    pub fn holds(&self, path: &str, text: &str) -> bool {
        let bytes = fs::read(self.target.join(path)).unwrap();
        String::from_utf8_lossy(&bytes).contains(text)
    }
}
