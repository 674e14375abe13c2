//! Where this tool came from, which is where the projects that it writes get khal.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use toml::Table;

use crate::source::Source;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The versions that khal is tested with.
pub const LOCKFILE: &str = include_str!(concat!(env!("OUT_DIR"), "/Cargo.lock"));

/// The options that name another khal.
#[derive(clap::Args, Default)]
pub struct Choice {
    /// Take khal from this git URL
    #[arg(long, value_name = "URL")]
    git: Option<String>,

    /// The commit to take from --git
    #[arg(long, value_name = "COMMIT", requires = "git")]
    rev: Option<String>,

    /// Take khal from the checkout in this folder
    #[arg(long = "path", value_name = "DIR", conflicts_with = "git")]
    checkout: Option<PathBuf>,
}

impl Choice {
    /// The source that the options name, or else `usual`, or else the tool's own.
    pub fn source(&self, usual: impl FnOnce() -> Result<Option<Source>>) -> Result<Source> {
        if let Some(url) = &self.git {
            let reference = self.rev.clone().map(|rev| ("rev".to_owned(), rev));
            return Ok(Source::Git { url: url.clone(), reference, commit: None });
        }
        if let Some(folder) = &self.checkout {
            let cannot_read = || format!("cannot read {}", folder.display());
            return Source::checkout(&dunce::canonicalize(folder).with_context(cannot_read)?);
        }
        usual()?.map(Ok).unwrap_or_else(|| {
            let advice = "say where khal is with `--path DIR` or `--git URL`";
            own().map_err(|error| anyhow::anyhow!("{error}; {advice}"))
        })
    }
}

/// The khal that this tool was built from.
pub fn own() -> Result<Source> {
    let installed = env::current_exe().and_then(dunce::canonicalize).ok();
    let record = installed.and_then(|program| recorded_id(program.parent()?.parent()?));
    let is_packaged = env!("KHAL_TOOL_IS_PACKAGED") == "true";
    identify(Path::new(env!("CARGO_MANIFEST_DIR")), is_packaged, record.as_deref())
}

/// The id of the source that `cargo install` noted for this tool, under its `--root`.
fn recorded_id(root: &Path) -> Option<String> {
    let record: Table = fs::read_to_string(root.join(".crates.toml")).ok()?.parse().ok()?;
    let start = format!("cargo-khal {VERSION} (");
    let mut packages = record.get("v1")?.as_table()?.keys();
    packages.find_map(|key| Some(key.strip_prefix(&start)?.strip_suffix(')')?.to_owned()))
}

/// `built_in` is the folder that held the tool's manifest.
fn identify(built_in: &Path, is_packaged: bool, record: Option<&str>) -> Result<Source> {
    let root = built_in.parent().unwrap_or(built_in);
    // Cargo names its checkouts by the start of their commit. A record of another is not this program's.
    let was_built_at = |commit: &str| {
        root.file_name().is_some_and(|name| commit.starts_with(&*name.to_string_lossy()))
    };
    match record.and_then(|id| Source::from_id(id, VERSION)) {
        Some(registry @ Source::Registry { .. }) if is_packaged => Ok(registry),
        _ if is_packaged => Ok(Source::Registry { version: VERSION.to_owned(), index: None }),
        Some(Source::Git { url, commit: Some(commit), .. }) if was_built_at(&commit) => {
            let reference = Some(("rev".to_owned(), commit.clone()));
            Ok(Source::Git { url, reference, commit: Some(commit) })
        }
        _ => {
            // Cargo deletes its own checkouts when it likes, so no project may depend on one.
            ensure!(
                !root.join(".cargo-ok").exists(),
                "this tool was installed from git, but Cargo's record of the URL is not beside it"
            );
            Source::checkout(root).ok().with_context(|| {
                format!("the checkout that this tool was built from, {}, is gone", root.display())
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIT: &str = "git+https://a.test/khal?branch=next#abc1234def";

    /// Makes a checkout called `name`, and returns the tool's folder in it.
    fn checkout(parent: &Path, name: &str) -> PathBuf {
        for package in ["khal", "khal-std", "khal-build"] {
            fs::create_dir_all(parent.join(name).join(package)).unwrap();
            fs::write(parent.join(name).join(package).join("Cargo.toml"), "").unwrap();
        }
        parent.join(name).join("cargo-khal")
    }

    #[test]
    fn from_a_path_it_is_that_checkout_while_it_lasts() {
        let parent = tempfile::tempdir().unwrap();
        let (built_in, root) = (checkout(parent.path(), "mine"), parent.path().join("mine"));
        for record in [None, Some("path+file:///mine/cargo-khal"), Some(GIT)] {
            assert_eq!(identify(&built_in, false, record).unwrap(), Source::Checkout(root.clone()));
        }
        fs::remove_dir_all(&root).unwrap();
        let error = identify(&built_in, false, None).unwrap_err().to_string();
        assert!(error.ends_with(&format!("{}, is gone", root.display())), "{error}");
    }

    #[test]
    fn from_git_it_is_the_same_url_and_commit_and_never_cargos_cache() {
        let parent = tempfile::tempdir().unwrap();
        let built_in = checkout(parent.path(), "abc1234");
        fs::write(built_in.with_file_name(".cargo-ok"), "").unwrap();
        assert!(identify(&built_in, false, None).unwrap_err().to_string().contains("from git"));

        let record = format!(
            "[v1]\n'cargo-k 1.0.0 (path+file:///k)' = []\n'cargo-khal {VERSION} ({GIT})' = []"
        );
        fs::write(parent.path().join(".crates.toml"), record).unwrap();
        fs::remove_dir_all(built_in.parent().unwrap()).unwrap();
        let source = identify(&built_in, false, recorded_id(parent.path()).as_deref()).unwrap();
        let expected = toml::toml! { git = "https://a.test/khal" rev = "abc1234def" };
        assert_eq!(source.dependency("khal"), expected);
    }

    #[test]
    fn from_a_package_it_is_its_version_in_the_same_registry() {
        let other = "sparse+https://a.test/";
        for (record, index) in [(None, None), (Some(GIT), None), (Some(other), Some(other))] {
            let expected =
                Source::Registry { version: VERSION.to_owned(), index: index.map(str::to_owned) };
            assert_eq!(identify(Path::new("gone/cargo-khal"), true, record).unwrap(), expected);
        }
    }
}
