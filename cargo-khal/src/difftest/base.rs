//! What a generated project takes from the user's: its khal, its settings and its target folder.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use toml::{Table, Value};

use super::lockfile;
use super::subject::{read_patch, read_toml};
use crate::origin::{self, Choice, VERSION};
use crate::source::Source;
use crate::workspace::Workspace;
use crate::{compatibility, resolve};

pub struct Base {
    /// Where cargo starts, which decides its configuration.
    pub folder: PathBuf,
    pub target_directory: PathBuf,
    pub khal: Source,
    pub patch: Table,
    /// The workspace's own `dev` profile, so that the crates which it has built are used again.
    pub profile: Table,
    pub lockfile: Table,
    /// Whether the cases may run on WebGPU.
    pub has_webgpu: bool,
}

impl Base {
    pub fn new(workspace: Option<&Workspace>, choice: &Choice) -> Result<Self> {
        let khal = choice.source(|| workspace.map_or(Ok(None), project_khal))?;
        let has_webgpu = is_webgpu_named()
            || (cfg!(target_vendor = "apple") && env::var_os("KHAL_DEVICE").is_none());
        let tested = origin::LOCKFILE.parse()?;
        let Some(Workspace { root, target_directory, .. }) = workspace else {
            return Ok(Self {
                folder: env::current_dir()?,
                target_directory: spare_target_directory()?,
                khal,
                patch: Table::new(),
                profile: Table::new(),
                lockfile: tested,
                has_webgpu,
            });
        };
        let manifest = root.join("Cargo.toml");
        Ok(Self {
            folder: root.clone(),
            target_directory: target_directory.clone(),
            khal,
            patch: read_patch(&manifest)?,
            profile: read_profile(&manifest)?,
            lockfile: lockfile::merge(tested, &lockfile::read(&root.join("Cargo.lock"))?),
            has_webgpu,
        })
    }

    /// The keys of a dependency on one of khal's crates.
    pub fn dependency(&self, name: &str) -> Table {
        let mut keys = self.khal.dependency(name);
        // A crate that the lockfile lacks would come at its latest version, and take the rest along.
        if let Some(Value::String(version)) = keys.get_mut("version") {
            version.insert(0, '=');
        }
        if is_webgpu_named() && matches!(name, "khal" | "khal-build") {
            keys.insert("features".to_owned(), vec!["webgpu"].into());
        }
        keys
    }
}

/// That backend takes long to build, so on most systems a program has it only if it is asked for.
fn is_webgpu_named() -> bool {
    let names = |variable| env::var(variable).is_ok_and(|it| it.to_lowercase().contains("webgpu"));
    ["KHAL_DEVICE", "KHAL_REQUIRE", "KHAL_TARGETS"].into_iter().any(names)
}

fn project_khal(workspace: &Workspace) -> Result<Option<Source>> {
    let Some(khal) = resolve::used_in(workspace)? else { return Ok(None) };
    // The project's own compiler makes the code, so at worst the harness does not compile.
    if khal.version != VERSION
        && let Some(text) = compatibility::difference(&khal)
    {
        eprintln!("warning: {text}");
    }
    Ok(Some(khal.source))
}

fn read_profile(manifest: &Path) -> Result<Table> {
    let manifest = read_toml(manifest)?;
    let profile = manifest.get("profile").and_then(|profiles| profiles.get("dev"));
    let mut profile = profile.and_then(Value::as_table).cloned().unwrap_or_default();
    // A plain call's panic must be caught, and only `--no-overflow-checks` takes those out.
    profile.retain(|key, _| !["package", "panic", "overflow-checks"].contains(&key));
    Ok(profile)
}

/// Where to build outside any project.
fn spare_target_directory() -> Result<PathBuf> {
    if let Some(folder) = env::var_os("CARGO_TARGET_DIR") {
        return Ok(std::path::absolute(folder)?);
    }
    let folders = etcetera::choose_base_strategy()
        .context("there is no folder to build in; set CARGO_TARGET_DIR")?;
    Ok(folders.cache_dir().join("khal").join("target"))
}
