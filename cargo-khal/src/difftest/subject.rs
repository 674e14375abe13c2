//! The file or crate whose cases are run. Nothing is ever written to it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};

use crate::cargo;

pub struct Subject {
    /// The absolute path of the file, or of the crate's folder.
    pub root: PathBuf,
    /// The file that holds the cases, and its text.
    pub file: PathBuf,
    pub text: String,
    /// None for a lone file.
    pub package: Option<Package>,
}

pub struct Package {
    pub name: String,
    pub features: Vec<String>,
    /// The `[patch]` of its workspace, with absolute paths.
    pub patch: Table,
    /// Where the lockfile of its workspace would be.
    pub lockfile: PathBuf,
}

impl Subject {
    pub fn open(path: &Path, features: &[String]) -> Result<Self> {
        let mut root = dunce::canonicalize(path).with_context(|| cannot_read(path))?;
        if root.ends_with("Cargo.toml") {
            root.pop();
        }
        let (file, package) = if root.is_dir() {
            open_crate(&root, features).map(|(file, package)| (file, Some(package)))?
        } else {
            let is_rust = root.extension().is_some_and(|extension| extension == "rs");
            ensure!(is_rust, "{} is neither a .rs file nor a crate's folder", path.display());
            ensure!(features.is_empty(), "--features needs a crate, and not a lone file");
            (root.clone(), None)
        };
        let text = fs::read_to_string(&file).with_context(|| cannot_read(&file))?;
        Ok(Self { root, file, text, package })
    }
}

fn open_crate(folder: &Path, features: &[String]) -> Result<(PathBuf, Package)> {
    let manifest_path = folder.join("Cargo.toml");
    ensure!(manifest_path.is_file(), "{} has no Cargo.toml", folder.display());
    let manifest = read_toml(&manifest_path)?;
    let field = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
    let name = field("package", "name").with_context(|| {
        format!("{} has no package; name the folder of one member", manifest_path.display())
    })?;
    let file = folder.join(field("lib", "path").unwrap_or("src/lib.rs"));
    ensure!(file.is_file(), "{} is not a library: it has no src/lib.rs", folder.display());

    let root_manifest = workspace_manifest(&manifest_path).unwrap_or(manifest_path);
    let patch = read_patch(&root_manifest)?;
    let lockfile = root_manifest.with_file_name("Cargo.lock");
    Ok((file, Package { name: name.to_owned(), features: features.to_vec(), patch, lockfile }))
}

/// The `[patch]` of a workspace, with absolute paths.
pub fn read_patch(root_manifest: &Path) -> Result<Table> {
    let mut patch = match read_toml(root_manifest)?.remove("patch") {
        Some(Value::Table(patch)) => patch,
        _ => Table::new(),
    };
    let sources = patch.iter_mut().filter_map(|(_, source)| source.as_table_mut());
    for (_, dependency) in sources.flatten() {
        if let Some(Value::String(path)) = dependency.get_mut("path") {
            *path = root_manifest.with_file_name(&path).display().to_string();
        }
    }
    Ok(patch)
}

/// None for a crate that merely lies within some workspace's folder.
fn workspace_manifest(manifest: &Path) -> Option<PathBuf> {
    let output = cargo::command(Path::new("."))
        .args(["locate-project", "--workspace", "--message-format=plain", "--manifest-path"])
        .arg(manifest)
        .output()
        .ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| path.trim_end_matches(['\r', '\n']).into())
}

pub fn read_toml(path: &Path) -> Result<Table> {
    let text = fs::read_to_string(path).with_context(|| cannot_read(path))?;
    text.parse().with_context(|| cannot_read(path))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
