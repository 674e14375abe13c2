//! The generated project, under `target/difftest/`.
//!
//! Its root is the program that runs the cases, `harness/` compares their results, `probe/` tells
//! which names are cases, and for a lone file `cases/` makes a library of it.

use std::fmt::Write;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use toml::{Table, Value, toml};

use super::base::Base;
use super::lockfile;
use super::subject::Subject;
use crate::cargo;

/// The crate `khal_difftest`. As source it builds against any khal, wherever that comes from.
const HARNESS: [(&str, &str); 6] = [
    ("harness/lib.rs", include_str!("../../harness/lib.rs")),
    ("harness/case.rs", include_str!("../../harness/case.rs")),
    ("harness/inputs.rs", include_str!("../../harness/inputs.rs")),
    ("harness/plain.rs", include_str!("../../harness/plain.rs")),
    ("harness/report.rs", include_str!("../../harness/report.rs")),
    ("harness/worker.rs", include_str!("../../harness/worker.rs")),
];

/// Where a lone file is copied to if items must be taken out, among links to its neighbours.
const MIRROR: &str = if cfg!(windows) { r"cases\mirror" } else { "cases/mirror" };

pub struct Case {
    /// Its path from the root of the crate.
    pub name: String,
    /// Why it cannot run on any device.
    pub failure: Option<String>,
}

pub struct Project<'a> {
    base: &'a Base,
    pub folder: PathBuf,
    /// All projects build in the workspace's target folder, so each adds this to its package names.
    id: String,
    /// Serialises runs on the same path.
    _lock: File,
}

impl<'a> Project<'a> {
    /// The project for the cases at `path`.
    pub fn open(base: &'a Base, path: &Path) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        path.hash(&mut hasher);
        let id = format!("{:08x}", hasher.finish() >> 32);
        let folder = base.target_directory.join("difftest").join(&id);
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        Ok(Self { base, folder: dunce::canonicalize(folder)?, id, _lock: lock })
    }

    pub fn write_manifests(&self, subject: &Subject, overflow_checks: bool) -> Result<()> {
        let (cases, patch) = match &subject.package {
            Some(package) => {
                let (name, features) = (package.name.clone(), package.features.clone());
                let path = text(&subject.root);
                (toml! { package = name path = path features = features }, package.patch.clone())
            }
            None => {
                let (name, path) = (self.name("cases"), text(&self.folder.join("cases")));
                (toml! { package = name path = path }, Table::new())
            }
        };
        let (name, library) = (self.name("probe"), cases.clone());
        let probe = toml! {
            package = { name = name, edition = "2024" }
            lib = { path = "lib.rs" }
            dependencies = { cases = library }
        };
        self.write("probe/Cargo.toml", &probe.to_string())?;
        self.write_harness()?;

        let (name, harness) = (self.name("difftest"), self.name("harness"));
        let (build, patch) = (self.base.dependency("khal-build"), overlay(&self.base.patch, patch));
        let mut profile = self.base.profile.clone();
        if !overflow_checks {
            let package = cases["package"].as_str().expect("it is a name").to_owned();
            let settings = Table::from_iter([(package, toml! { overflow-checks = false }.into())]);
            profile.insert("package".to_owned(), settings.into());
        }
        let runner = toml! {
            package = { name = name, edition = "2024" }
            workspace = { members = ["probe"] }
            dependencies = { cases = cases, khal-difftest = { package = harness, path = "harness" } }
            build-dependencies = { khal-build = build }
            patch = patch
            profile = { dev = profile }
        };
        self.write("Cargo.toml", &runner.to_string())?;
        self.write(
            "build.rs",
            "fn main() {\n    khal_build::Build::new().without_linker_wrapper().keep_going().run()\n}\n",
        )?;
        if !self.folder.join("src/main.rs").exists() {
            self.write("src/main.rs", "fn main() {}\n")?;
        }
        self.write_lockfile(subject)
    }

    fn write_harness(&self) -> Result<()> {
        let (khal, khal_std) = (self.base.dependency("khal"), self.base.dependency("khal-std"));
        let name = self.name("harness");
        let manifest = toml! {
            package = { name = name, edition = "2024" }
            lib = { name = "khal_difftest", path = "lib.rs" }
            dependencies = { khal = khal, khal-std = khal_std }
            lints = { rust = { warnings = "allow" } }
        };
        self.write("harness/Cargo.toml", &manifest.to_string())?;
        HARNESS.iter().try_for_each(|(file, text)| self.write(file, text))
    }

    fn write_lockfile(&self, subject: &Subject) -> Result<()> {
        let theirs = subject.package.as_ref().map(|package| lockfile::read(&package.lockfile));
        let theirs = theirs.transpose()?.unwrap_or_default();
        let seed = lockfile::merge(self.base.lockfile.clone(), &theirs).to_string();
        // Cargo needs the network to complete a lockfile, so keep its result until the seed changes.
        if fs::read_to_string(self.folder.join("seed.lock")).ok().as_ref() != Some(&seed) {
            self.write("Cargo.lock", &seed)?;
            self.write("seed.lock", &seed)?;
        }
        Ok(())
    }

    /// Makes a library of a lone file, whose text is now `source`. Returns its root file.
    pub fn write_library(&self, subject: &Subject, source: &str, edition: &str) -> Result<PathBuf> {
        let file = match source == subject.text {
            true => subject.file.clone(),
            false => self.mirror(&subject.file, source)?,
        };
        let (name, path) = (self.name("cases"), text(&file));
        let manifest = toml! {
            package = { name = name, edition = edition }
            lib = { path = path }
            lints = { rust = { warnings = "allow" } }
        };
        self.write("cases/Cargo.toml", &manifest.to_string())?;
        Ok(file)
    }

    fn mirror(&self, file: &Path, source: &str) -> Result<PathBuf> {
        let mirror = self.folder.join(MIRROR);
        if mirror.exists() {
            fs::remove_dir_all(&mirror)?;
        }
        fs::create_dir_all(&mirror)?;
        let copy = mirror.join(file.file_name().expect("it is a file"));
        // The copy comes first: written later, it could go through a link.
        fs::write(&copy, source)?;
        for entry in fs::read_dir(file.parent().expect("it is a file"))? {
            let entry = entry?;
            if entry.path() != file {
                link(&entry.path(), &mirror.join(entry.file_name()))?;
            }
        }
        Ok(copy)
    }

    /// A message of rustc's, naming the user's files and not those of the mirror.
    pub fn with_real_paths(&self, subject: &Subject, message: &str) -> String {
        let real = text(subject.file.parent().expect("it is a file"));
        message.replace(&text(&self.folder.join(MIRROR)), MIRROR).replace(MIRROR, &real)
    }

    pub fn write_probe(&self, names: &[String]) -> Result<()> {
        let line = |name| format!("const _: fn(u32, &[u32]) -> u32 = cases::{name};\n");
        self.write("probe/lib.rs", &names.iter().map(line).collect::<String>())
    }

    pub fn probe_command(&self) -> Command {
        let mut command = self.cargo_build();
        command.args(["--package", &self.name("probe"), "--message-format=json"]);
        command
    }

    /// Builds the program that runs `cases`, and returns its path.
    pub fn build(&self, cases: &[Case]) -> Result<PathBuf> {
        self.write_main(cases)?;
        let program = cargo::build(&mut self.cargo_build())?.pop();
        Ok(program.context("cargo built no program")?.0)
    }

    /// The same, printing nothing. The error is cargo's output.
    pub fn try_build(&self, cases: &[Case]) -> Result<(), String> {
        self.write_main(cases).map_err(|error| error.to_string())?;
        let output =
            self.cargo_build().arg("--quiet").output().map_err(|error| error.to_string())?;
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() { Ok(()) } else { Err(said) }
    }

    fn write_main(&self, cases: &[Case]) -> Result<()> {
        let mut main = "#![allow(warnings)]\nkhal_difftest::kernels!();\n\
                        fn main() -> std::process::ExitCode {\n"
            .to_owned();
        main += "    khal_difftest::main(&[\n";
        for Case { name, failure } in cases {
            let arguments = match failure {
                Some(message) => format!("{name:?} => {message:?}"),
                None => format!("{name:?}, {}, ::cases::{name}", name.replace("::", "__")),
            };
            writeln!(main, "        khal_difftest::case!({arguments}),")?;
        }
        self.write("src/main.rs", &(main + "    ])\n}\n"))
    }

    fn cargo_build(&self) -> Command {
        let mut command = cargo::command(&self.base.folder);
        command.arg("build").arg("--manifest-path").arg(self.folder.join("Cargo.toml"));
        command.env("CARGO_TARGET_DIR", &self.base.target_directory);
        command
    }

    fn name(&self, package: &str) -> String {
        format!("{package}-{}", self.id)
    }

    /// A file that is already right is left alone, so that cargo does not build it again.
    fn write(&self, name: &str, contents: &str) -> Result<()> {
        let path = self.folder.join(name);
        if fs::read_to_string(&path).is_ok_and(|old| old == contents) {
            return Ok(());
        }
        fs::create_dir_all(path.parent().expect("it is in the project"))?;
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))
    }
}

fn text(path: &Path) -> String {
    path.display().to_string()
}

/// Both `[patch]` tables. For a crate that both have, `over` decides.
fn overlay(under: &Table, over: Table) -> Table {
    let mut patch = under.clone();
    for (source, crates) in over {
        match (patch.get_mut(&source), crates) {
            (Some(Value::Table(known)), Value::Table(crates)) => known.extend(crates),
            (_, crates) => _ = patch.insert(source, crates),
        }
    }
    patch
}

fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(original, link),
        // A symbolic link needs a privilege that most users lack.
        windows => match original.is_dir() {
            true => junction::create(original, link),
            false => fs::hard_link(original, link).or_else(|_| fs::copy(original, link).map(drop)),
        },
    }
}
