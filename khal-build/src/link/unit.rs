//! Which program is being linked, and the device build that matches it.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use cargo_metadata::CrateType;

use super::command_line::CommandLine;
use super::plan::Plan;
use super::process::Process;
use crate::cargo::{Cargo, output};
use crate::device::{DeviceBuild, Mode};
use crate::exact::HostBuild;
use crate::exact::wrapper::Invocation;
use crate::package::{self, CargoTarget, is_same_file};
use crate::{Error, Result};

/// The compilation unit that is being linked: one run of rustc.
pub struct Unit {
    pub build: DeviceBuild,
    pub host: HostBuild,
    /// Its `--crate-type`s.
    pub crate_types: Vec<OsString>,
    /// Its list of source files, which Cargo reads once it has ended. A doctest has none.
    pub dep_info: Option<PathBuf>,
}

impl Unit {
    /// The one that started this process. Its device build goes in `folder`.
    pub fn current(plan: &Plan, folder: PathBuf) -> Result<Self> {
        let (process, between) = Process::cargo()?;
        let mut cargo = Cargo {
            program: process.program.clone(),
            folder: process.folder.clone(),
            environment: process.environment()?,
            options: Vec::new(),
        };
        let line = CommandLine::parse(&process.arguments, &|name| alias(&cargo, name))
            .map_err(|error| Error::Setting(format!("cannot read cargo's options: {error}")))?;
        cargo.options = line.general;
        let manifest = env::var_os("CARGO_MANIFEST_PATH").unwrap_or_default();
        let (package, _) = package::read(&cargo, manifest.as_ref())?;
        let alone = vec!["--manifest-path".into(), manifest];

        let is_doctest = between.iter().any(|process| process.is("rustdoc"));
        let rustc = between.iter().find(|it| it.values("--crate-name").next().is_some());
        let rustc = rustc.filter(|_| !is_doctest);
        let program = package.targets.iter().find(|target| match rustc {
            Some(rustc) => package::kind(target).is_some() && compiles(rustc, target),
            None => is_doctest && package::kind(target) == Some("lib"),
        });
        let unknown = || Error::Setting("cannot tell which program is being linked".to_owned());
        let program = program.ok_or_else(unknown)?.clone();

        let invocation = rustc.map(|rustc| Invocation(&rustc.arguments));
        let (subcommand, no_run) = match &*line.subcommand {
            subcommand @ ("bench" | "test") => (subcommand, vec!["--no-run".into()]),
            "rustc" => ("rustc", Vec::new()),
            _ => ("build", Vec::new()),
        };
        let packages = line.packages.clone().unwrap_or(alone.clone());
        let host = HostBuild {
            subcommand: subcommand.to_owned(),
            options: [no_run, packages, line.features.clone(), line.outputs].concat(),
            root: invocation.as_ref().map(Invocation::to_record),
        };

        // Cargo's command cannot be repeated for a doctest, or for a package that it does not select.
        let is_selected = env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
        let types = rustc.map(|rustc| rustc.values("--crate-type").collect::<Vec<_>>());
        let crate_types = types.iter().flatten().map(OsString::from).collect();
        let types = types.filter(|types| is_selected && !types.contains(&"dylib".as_ref()));
        let is_cdylib = program.crate_types.contains(&CrateType::CDyLib);
        let mode = match &types {
            None => Mode::Library,
            Some(types) if types.is_empty() => Mode::Test,
            // `cargo rustc` can make a cdylib of any library.
            Some(types) if types.contains(&"cdylib".as_ref()) && !is_cdylib => Mode::Library,
            Some(_) if line.has_tests && line.packages.is_some() => Mode::WithDevDependencies,
            Some(_) => Mode::Plain,
        };
        let named = line.features.iter().filter_map(|word| word.to_str());
        let named = named.flat_map(|list| list.split([',', ' ']));
        let forwarded =
            named.filter(|feature| is_doctest && package::is_dependency_feature(&package, feature));
        let features = forwarded.chain([&*plan.features]).collect::<Vec<_>>().join(",");
        let own_features = ["--no-default-features", "--features", &features];
        let selection = match types {
            None => [alone, own_features.map(From::from).to_vec()].concat(),
            Some(_) => [line.packages.unwrap_or(alone), line.features].concat(),
        };
        let build = DeviceBuild {
            cargo,
            rustc: plan.rustc.clone(),
            folder,
            selection,
            profile: line.profile,
            flags: plan.flags.clone(),
            program,
            manifest: package.manifest_path.into(),
            mode,
            specializes: plan.specializes,
            exact: None,
        };
        Ok(Self { build, host, crate_types, dep_info: invocation.and_then(|it| it.dep_info()) })
    }
}

/// The words that the subcommand `name` stands for.
fn alias(cargo: &Cargo, name: &str) -> Option<Vec<OsString>> {
    let (list, _) = output(cargo.command("--color=never").arg("--list")).ok()?;
    let words = list.lines().find_map(|line| {
        line.trim_start().strip_prefix(name)?.strip_prefix(' ')?.trim_start().strip_prefix("alias:")
    });
    Some(words?.split_whitespace().map(From::from).collect())
}

/// Whether the process `rustc` is compiling `target`.
fn compiles(rustc: &Process, target: &CargoTarget) -> bool {
    let is_root = |argument| is_same_file(&rustc.folder.join(argument), target.src_path.as_ref());
    rustc.values("--crate-name").any(|name| *name == *package::crate_name(target))
        && rustc.arguments.iter().any(is_root)
}
