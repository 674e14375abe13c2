//! `cargo khal difftest`: writes a program with a kernel for each case, builds it and runs it.

mod base;
mod lockfile;
mod probe;
mod project;
mod screen;
mod source;
mod subject;

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::origin::Choice;
use crate::workspace::{self, Location, Workspace};
use base::Base;
use project::{Case, Project};
use subject::Subject;

/// Random cases in one program.
const BATCH: u64 = 100;

#[derive(clap::Args, Default)]
pub struct Options {
    /// A .rs file, or the folder of a library crate, with functions
    /// `pub fn case_*(x: u32, data: &[u32]) -> u32` [default: the current package]
    #[arg(conflicts_with_all = ["random", "seed"])]
    pub path: Option<PathBuf>,

    /// Take the cases from this package of the workspace
    #[arg(long, short, conflicts_with_all = ["path", "random", "seed"])]
    pub package: Option<String>,

    /// Run this many generated cases
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    pub random: Option<u64>,

    /// The seed of the first generated case; the others count up from it
    #[arg(long, default_value_t = 0)]
    pub seed: u64,

    /// Run only the cases whose names contain this (repeatable)
    #[arg(long = "case", value_name = "TEXT", conflicts_with = "random")]
    pub filters: Vec<String>,

    /// Features of the crate to switch on, between commas
    #[arg(long, value_delimiter = ',', conflicts_with = "random")]
    pub features: Vec<String>,

    /// Compile the cases' own crate without overflow checks, which hide some faults of a compiler
    #[arg(long)]
    pub no_overflow_checks: bool,

    #[command(flatten)]
    pub location: Location,

    #[command(flatten)]
    pub khal: Choice,
}

pub(crate) fn run(home: Option<&Workspace>, options: &Options) -> Result<ExitCode> {
    let (mut passed, mut failed) = (0, 0);
    build_each(home, options, |_, program| {
        let totals = report(program)?;
        (passed, failed) = (passed + totals.0, failed + totals.1);
        Ok(())
    })?;
    println!("{passed} passed, {failed} failed");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Builds the programs that `options` ask for, and gives `visit` a name and the path of each.
/// The next build may replace that file.
pub fn build_each(
    home: Option<&Workspace>,
    options: &Options,
    mut visit: impl FnMut(&str, &Path) -> Result<()>,
) -> Result<()> {
    let mut workspace = options.location.find(home)?;
    if options.random.is_none() {
        let subject = Subject::open(&cases_path(workspace.as_ref(), options)?, &options.features)?;
        if workspace.is_none() && subject.package.is_some() {
            // A crate that merely lies within some workspace's folder does not load.
            workspace = Workspace::load(&subject.root).ok();
        }
        let base = Base::new(workspace.as_ref(), &options.khal)?;
        let project = Project::open(&base, &subject.root)?;
        let name = subject.root.file_stem().unwrap_or_default().to_string_lossy();
        return visit(&name, &build(&project, &subject, options)?);
    }
    let base = Base::new(workspace.as_ref(), &options.khal)?;
    let (count, project) = (options.random.unwrap_or(0), Project::open(&base, "".as_ref())?);
    for first in (0..count).step_by(BATCH as usize) {
        let (seed, file) = (options.seed.wrapping_add(first), project.folder.join("random.rs"));
        let cases = if base.has_webgpu { khal_fuzz::cases_without_f64 } else { khal_fuzz::cases };
        fs::write(&file, cases(seed, BATCH.min(count - first) as usize))?;
        visit(&format!("random-{seed}"), &build(&project, &Subject::open(&file, &[])?, options)?)?;
    }
    Ok(())
}

/// The file or crate that `options` name, or else the current package.
fn cases_path(workspace: Option<&Workspace>, options: &Options) -> Result<PathBuf> {
    if let Some(path) = &options.path {
        return Ok(path.clone());
    }
    let packages = match (workspace, &options.package) {
        (Some(it), Some(_)) => workspace::pick(it.packages.iter(), options.package.as_slice())?,
        (Some(it), None) => it.default_packages(),
        (None, _) => bail!("there is no Cargo.toml here; give a file, a crate or --random"),
    };
    match packages[..] {
        [package] => Ok(package.manifest_path.clone().into()),
        _ => bail!("this workspace has several packages; give -p, a file, a crate or --random"),
    }
}

fn build(project: &Project<'_>, subject: &Subject, options: &Options) -> Result<PathBuf> {
    let (mut names, filters) = (source::case_names(&subject.text), &options.filters);
    names.retain(|name| filters.is_empty() || filters.iter().any(|text| name.contains(text)));
    let none = || {
        let filter = if filters.is_empty() { "" } else { " that --case matches" };
        let file = subject.file.display();
        format!("{file} has no `pub fn case_*(x: u32, data: &[u32]) -> u32`{filter}")
    };
    ensure!(!names.is_empty(), none());
    project.write_manifests(subject, !options.no_overflow_checks)?;
    let mut cases = screen::screen(project, subject, names)?;
    ensure!(!cases.is_empty(), none());
    project.build(&cases).or_else(|error| {
        // A crash of the kernel compiler fails the whole build, and names no case.
        if project.try_build(&[]).is_err() {
            return Err(error);
        }
        eprintln!("looking for the cases that fail the build");
        bisect(&mut cases, &|cases| project.try_build(cases));
        project.build(&cases)
    })
}

/// Marks as failed each of `cases` that does not build alone, given that together they do not.
fn bisect(cases: &mut [Case], build: &impl Fn(&[Case]) -> Result<(), String>) {
    let (first, second) = cases.split_at_mut(cases.len() / 2);
    for half in [first, second].into_iter().filter(|half| !half.is_empty()) {
        match (build(half), half) {
            (Ok(()), _) => {}
            (Err(message), [case]) => case.failure = Some(format!("it fails the build\n{message}")),
            (Err(_), half) => bisect(half, build),
        }
    }
}

/// Runs a program and passes on its report, but for the totals, which it returns.
fn report(program: &Path) -> Result<(u64, u64)> {
    let mut child = Command::new(program).stdout(Stdio::piped()).spawn()?;
    let mut totals = None;
    for line in BufReader::new(child.stdout.take().expect("it is piped")).lines() {
        let line = line?;
        totals = line
            .strip_suffix(" failed")
            .and_then(|line| line.split_once(" passed, "))
            .and_then(|(passed, failed)| passed.parse().ok().zip(failed.parse().ok()));
        if totals.is_none() {
            println!("{line}");
        }
    }
    let status = child.wait()?;
    totals.with_context(|| format!("the cases could not be run ({status})"))
}

#[test]
fn bisection_blames_only_the_cases_that_fail_the_build() {
    let is_bad = |case: &Case| ["0", "5", "6"].contains(&case.name.as_str());
    for count in 1..12 {
        let case = |n: u32| Case { name: n.to_string(), failure: None };
        let mut cases: Vec<_> = (0..count).map(case).collect();
        bisect(&mut cases, &|cases| if cases.iter().any(is_bad) { Err("".into()) } else { Ok(()) });
        assert!(cases.iter().all(|case| case.failure.is_some() == is_bad(case)));
    }
}
