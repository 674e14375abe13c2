//! Which program Cargo is building, and the device build that matches it.

mod command_line;
pub mod graph;
mod process;
pub mod survey;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::SystemTime;

use self::command_line::CommandLine;
use self::graph::Unit;
use self::process::Process;
use crate::cargo::Cargo;
use crate::device::{DeviceBuild, Root};
use crate::files::is_same_file;
use crate::package::{self, CargoTarget};
use crate::plan::Plan;
use crate::rustc::Invocation;
use crate::{Error, Result, layout};

/// The run of rustc that has started this process, and the processes above it.
pub struct Caller {
    pub id: u32,
    pub rustc: Invocation,
    folder: PathBuf,
    started: SystemTime,
    ancestors: Vec<Process>,
}

impl Caller {
    pub fn find() -> Result<Self> {
        let (started, ancestors) = (SystemTime::now(), Process::ancestors());
        let is_rustc = |process: &&Process| {
            process.program.file_name().is_some_and(|name| name.to_string_lossy().contains("rustc"))
        };
        let process = ancestors.iter().find(is_rustc).ok_or_else(|| unseen("rustc"))?;
        let (rustc, folder) = (Invocation::parse(&process.arguments)?, process.folder.clone());
        Ok(Self { id: process.id, rustc, folder, started, ancestors })
    }

    /// The rustdoc that is running a doctest, if this is one.
    pub fn rustdoc(&self) -> Option<&Process> {
        self.ancestors.iter().find(|process| process.is("rustdoc"))
    }

    /// Whether its program is only a by-product: a `cdylib` of a package that the command does not select.
    pub fn is_by_product(&self) -> bool {
        self.rustdoc().is_none() && env::var_os("CARGO_PRIMARY_PACKAGE").is_none()
    }

    /// The folder from which the paths of the workspace's sources start.
    pub fn workspace(&self) -> PathBuf {
        // rustdoc runs there too, but runs each doctest in its package's folder.
        self.rustdoc().map_or(&self.folder, |rustdoc| &rustdoc.folder).clone()
    }

    /// When its crate's files were first read, or soon after.
    pub fn started(&self) -> SystemTime {
        let (package, file) = (env::var("CARGO_PKG_NAME"), self.rustc.output("lib", ".rlib"));
        // Under the linker, rustc has written this run's list of sources.
        let is_linking = self.ancestors.first().is_some_and(|parent| parent.id != self.id);
        let time = if is_linking { layout::started } else { layout::stamp };
        time(&package.unwrap_or_default(), &file).unwrap_or(self.started)
    }
}

fn unseen(program: &str) -> Error {
    Error::Setting(format!(
        "cannot find the {program} that started this build among the running processes; build without \
         a RUSTC_WRAPPER that has a server, or set KHAL_TARGETS=cpu-fibers to build for the CPU alone"
    ))
}

/// The host's build of one program.
pub struct Host {
    cargo: Cargo,
    line: CommandLine,
    workspace: PathBuf,
    /// How Cargo has run rustc, or rustdoc for a doctest.
    rustc: Invocation,
    target_folder: PathBuf,
}

/// The device build of the program that `caller` compiles. That of a doctest is of its package's library.
pub fn device_build(plan: &Plan, caller: &Caller) -> Result<DeviceBuild> {
    let process =
        caller.ancestors.last().filter(|it| it.is_cargo()).ok_or_else(|| unseen("cargo"))?;
    let mut cargo = Cargo {
        program: process.program.clone(),
        folder: process.folder.clone(),
        environment: process.environment(),
        options: Vec::new(),
    };
    let mut line = CommandLine::parse(&process.arguments, &|name| cargo.alias(name))
        .map_err(|error| Error::Setting(format!("cannot read cargo's options: {error}")))?;
    let manifest = crate::rustc::manifest();
    line.select_if_packaging(&manifest);
    cargo.options = line.general.clone();
    let rustdoc = caller.rustdoc().map(|it| Invocation::parse(&it.arguments)).transpose()?;
    let is_doctest = rustdoc.is_some();
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let unknown = |what| Error::Setting(format!("cannot tell which {what} is being built"));
    let rustc = rustdoc.unwrap_or_else(|| caller.rustc.clone());
    let has_target = rustc.value("--target").is_some();
    let target_folder =
        layout::target_folder(&out_dir, has_target).ok_or(unknown("folder"))?.into();
    let host = Host { cargo, line, workspace: caller.workspace(), rustc, target_folder };

    let (package, workspace) = package::read(&host.cargo, &manifest)?;
    let source = host.rustc.source(&caller.folder).unwrap_or_default();
    let program = package.targets.iter().find(|target| match is_doctest {
        true => package::kind(target) == Some("lib"),
        false => package::kind(target).is_some() && compiles(&host.rustc, &source, target),
    });
    let program = program.ok_or(unknown("program"))?;

    let folder = layout::own_folder(&host.target_folder);
    let mut graph = survey::graph(&host).map_err(|error| error.with_remedy(&folder))?;
    graph.root = match is_doctest {
        true => graph.libraries.get(&manifest).cloned(),
        false => Some(Unit { manifest: manifest.clone(), ..Unit::new(&host.rustc, Vec::new()) }),
    };
    let types = host.rustc.values("--crate-type").map(String::from);
    let cfgs = host.rustc.values("--cfg").filter(|cfg| !is_doctest && !cfg.starts_with("feature="));
    let root = Root {
        package: package.name,
        manifest,
        name: package::crate_name(program),
        source: program.src_path.clone().into(),
        crate_types: if is_doctest { vec!["rlib".to_owned()] } else { types.collect() },
        cfgs: cfgs.map(String::from).collect(),
    };
    let triple = host.rustc.value("--target").unwrap_or(&plan.triple).to_owned();
    // Cargo unifies features over all the targets. A configuration may name them.
    let targets = match has_target {
        true => host.line.targets.clone(),
        false => vec!["--target".into(), (&triple).into()],
    };
    let commands = host.commands(program, root.crate_types.is_empty(), is_doctest);
    let is_by_kind =
        |words: &[OsString]| words.iter().any(|it| it == "--lib" || it == "--examples");
    Ok(DeviceBuild {
        has_bystanders: workspace.members > 1 && is_by_kind(&commands[0]),
        commands: commands.into_iter().map(|words| [words, targets.clone()].concat()).collect(),
        workspace: host.workspace,
        cargo: host.cargo,
        rustc: plan.rustc.clone(),
        folder,
        profile: host.line.profile,
        triple: Some(triple),
        flags: plan.flags.clone(),
        has_fma: plan.has_fma,
        is_exact: false,
        root,
        graph,
    })
}

/// Whether `rustc`, whose root file is `source`, is compiling `target`.
fn compiles(rustc: &Invocation, source: &std::path::Path, target: &CargoTarget) -> bool {
    rustc.name() == package::crate_name(target) && is_same_file(source, target.src_path.as_ref())
}

impl Host {
    /// Commands that build `program` with the features that it has, and little else. A later one is for
    /// when Cargo refuses the one before.
    fn commands(
        &self,
        program: &CargoTarget,
        is_test: bool,
        is_doctest: bool,
    ) -> Vec<Vec<OsString>> {
        let is_selected = is_doctest || env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
        if !is_selected || self.line.subcommand == "install" {
            return vec![self.line.words_for_any_target()];
        }
        let start: &[&str] = match (is_test, self.line.has_tests) {
            (true, _) => &["test", "--no-run"],
            // The wrapper skips the examples, but with them Cargo counts dev-dependencies.
            (false, true) => &["build", "--examples"],
            (false, false) => &["build"],
        };
        let command = |programs: String| {
            let own = start.iter().map(OsString::from).chain([programs.into()]);
            own.chain(self.line.selection()).collect()
        };
        // If another package has a program of this name whose required features are off, Cargo skips that
        // only if it is selected by kind, and not by name.
        package::selectors(program).into_iter().map(command).collect()
    }
}
