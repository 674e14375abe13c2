//! `cargo khal inspect`: what one kernel is compiled to, or which kernels are slow.

mod registers;
mod survey;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Package;
use khal_backend_cpu::CpuTarget;
use khal_build::{Project, Shaders};
use khal_compiler::layout::Role;
use khal_compiler::manifest::{Shader, display_name};

use self::registers::{PROCESSOR, Usage};
use crate::workspace::{Location, Workspace};
use crate::{cargo, compatibility};

const CPU: &str = "cpu";

#[derive(clap::Args)]
pub struct Options {
    /// The kernel's name, or more of the end of its path. With none, lists the kernels that spill
    /// registers or run as fibers
    kernel: Option<String>,

    /// The code to show before its memory use
    #[arg(long, value_name = "FORM", requires = "kernel")]
    emit: Option<Form>,

    /// Look only in this package of the workspace (repeatable)
    #[arg(long, short, value_name = "PACKAGE")]
    package: Vec<String>,

    #[command(flatten)]
    location: Location,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    /// LLVM IR, optimised, as each target receives it
    Ir,
    Ptx,
    /// SPIR-V, through spirv-dis
    Spirv,
    Wgsl,
}

pub fn run(home: Option<&Workspace>, options: &Options) -> Result<ExitCode> {
    let folder = tempfile::tempdir()?;
    let Some(kernel) = &options.kernel else {
        for manifest in manifests(home, options)? {
            let shaders = compile(&manifest)?;
            shaders.write(folder.path())?;
            print(&survey::report(&shaders, folder.path())?);
        }
        return Ok(ExitCode::SUCCESS);
    };
    let (manifest, shaders) = find(manifests(home, options)?, kernel)?;
    shaders.write(folder.path())?;
    if options.emit == Some(Form::Ir) {
        // SAFETY: the compiler's threads have ended, and this program has no others.
        unsafe { std::env::set_var("KHAL_DUMP", folder.path()) };
        Project::new(manifest).specialized().keep_going().compile()?;
    }
    let (mut report, mut has_form) = (String::new(), false);
    for (shader, code) in shaders.iter().filter(|(it, _)| is_named(&it.kernel, kernel)) {
        let file = folder.path().join(&shader.file);
        let text = match (options.emit, shader.target.as_str()) {
            (None, CPU) => {
                report += &format!("{} for {CPU}\n  it runs as split code\n\n", shader.kernel);
                has_form = true;
                continue;
            }
            (_, CPU) => continue,
            (None, _) => String::new(),
            (Some(Form::Ir), _) => optimized_ir(folder.path(), shader)?,
            (Some(Form::Ptx), "cuda") | (Some(Form::Wgsl), "webgpu") => {
                String::from_utf8_lossy(code).into_owned()
            }
            (Some(Form::Spirv), "spirv") => run_tool(Command::new("spirv-dis").arg(&file))
                .context("showing SPIR-V takes spirv-dis, from SPIRV-Tools")?,
            _ => continue,
        };
        has_form = true;
        report += &format!("{text}{}\n", memory(shader, code, &file));
    }
    let failures = shaders.manifest().failures.iter().filter(|it| is_named(&it.kernel, kernel));
    let (unsplit, refused): (Vec<_>, Vec<_>) = failures.partition(|it| it.target == CPU);
    for failure in unsplit.iter().filter(|_| options.emit.is_none()) {
        report += &format!("{} for {CPU}\n  it {}\n\n", failure.kernel, fibers(&failure.message));
        has_form = true;
    }
    print(&report);
    if let Some(failure) = refused.first() {
        bail!(
            "`{}` cannot be compiled for {}: {}",
            failure.kernel,
            display_name(&failure.target),
            failure.message
        );
    }
    ensure!(has_form, "its `targets(..)` or KHAL_TARGETS leave that form out");
    Ok(ExitCode::SUCCESS)
}

fn print(text: &str) {
    // A reader such as `head` may leave early.
    let _ = io::Write::write_all(&mut io::stdout(), text.as_bytes());
}

/// What a kernel does on the CPU if it cannot be split, for the first line of `reason`.
fn fibers(reason: &str) -> String {
    let mut lines = reason.lines().map(str::trim);
    let what = lines.next().unwrap_or_default();
    let place = lines.next().and_then(|line| line.strip_prefix("--> "));
    format!(
        "runs as fibers, because {what}{}",
        place.map(|at| format!(" ({at})")).unwrap_or_default()
    )
}

/// The packages to look in. Compiling one takes a while, so those that may have the kernel come first.
fn manifests(home: Option<&Workspace>, options: &Options) -> Result<Vec<PathBuf>> {
    let workspace = options.location.require(home)?;
    let mut packages = workspace.packages_with_kernels(&options.package)?;
    compatibility::check(&workspace, &packages, home)?;
    if let Some(kernel) = &options.kernel {
        packages.sort_by_cached_key(|package| !may_define(package, kernel));
    }
    Ok(packages.iter().map(|package| package.manifest_path.clone().into()).collect())
}

/// A package's kernels, for the GPUs and for this machine's CPU.
fn compile(manifest: &Path) -> Result<Shaders> {
    eprintln!("compiling the kernels of {}", manifest.display());
    let cpu = CpuTarget::new(&cargo::host()?, false);
    Ok(Project::new(manifest)
        .target(cpu.map_err(anyhow::Error::msg)?)
        .specialized()
        .keep_going()
        .compile()?)
}

/// The first package that has the kernel, and all its shaders.
fn find(manifests: Vec<PathBuf>, kernel: &str) -> Result<(PathBuf, Shaders)> {
    let mut known = BTreeSet::new();
    for manifest in manifests {
        let shaders = compile(&manifest)?;
        let listed = shaders.manifest();
        known.extend(listed.shaders.iter().map(|shader| shader.kernel.clone()));
        known.extend(listed.failures.iter().map(|failure| failure.kernel.clone()));
        if known.iter().any(|path| is_named(path, kernel)) {
            return Ok((manifest, shaders));
        }
    }
    let known: String = known.iter().map(|kernel| format!("\n  {kernel}")).collect();
    bail!("no kernel is named `{kernel}`; there are:{known}")
}

/// Whether `name` is the end of the path `kernel`, with or without its generic arguments.
fn is_named(kernel: &str, name: &str) -> bool {
    let path = kernel.split('<').next().unwrap_or(kernel);
    [kernel, path].iter().any(|full| format!("::{full}").ends_with(&format!("::{name}")))
}

/// A guess, from the text of its sources, at whether `package` defines `kernel`.
fn may_define(package: &Package, kernel: &str) -> bool {
    fn holds(path: &Path, text: &str) -> bool {
        match fs::read_dir(path) {
            Ok(entries) => entries.flatten().any(|entry| holds(&entry.path(), text)),
            Err(_) => fs::read_to_string(path).is_ok_and(|source| source.contains(text)),
        }
    }
    let path = kernel.split('<').next().unwrap_or(kernel);
    match path.rsplit_once("::") {
        Some(_) if path.starts_with(&format!("{}::", package.name.replace('-', "_"))) => true,
        parts => {
            let name = parts.map_or(path, |(_, name)| name);
            holds(package.manifest_path.with_file_name("src").as_ref(), &format!("fn {name}<B"))
        }
    }
}

fn optimized_ir(dump: &Path, shader: &Shader) -> Result<String> {
    let is_wanted = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(&format!("{}.", shader.file)) && name.ends_with("-checked.ll")
    };
    let file = fs::read_dir(dump)?.flatten().map(|entry| entry.path()).find(is_wanted);
    Ok(fs::read_to_string(file.context("the compiler wrote no IR")?)?)
}

fn memory(shader: &Shader, code: &[u8], file: &Path) -> String {
    let is_sized_at_launch = shader.fields().any(|field| field.role == Role::WorkgroupLength);
    let more = if is_sized_at_launch { ", and what the launch asks for" } else { "" };
    let mut rows = vec![
        ("workgroup", format!("{:?} lanes", shader.workgroup_size)),
        ("workgroup memory", format!("{} bytes{more}", shader.workgroup_memory)),
        ("arguments", format!("{} bytes", shader.argument_bytes())),
        ("code", format!("{} bytes", code.len())),
    ];
    if shader.target == "cuda" {
        rows.extend(lane_memory(shader, file));
    }
    if !shader.requirements.is_empty() {
        rows.push(("needs", shader.requirements.join(", ")));
    }
    let rows: String = rows.iter().map(|(name, text)| format!("  {name:<17} {text}\n")).collect();
    let variant = if shader.precondition.is_some() { ", specialised" } else { "" };
    format!("{} for {}{variant}\n{rows}", shader.kernel, display_name(&shader.target))
}

fn lane_memory(shader: &Shader, ptx: &Path) -> Vec<(&'static str, String)> {
    let usage = match Usage::of(ptx) {
        Ok(usage) => usage,
        Err(error) => return vec![("registers", format!("unknown: {error:#}"))],
    };
    let Usage { registers, stack_frame, spill_stores, spill_loads } = usage;
    let private = format!(
        "{stack_frame} bytes stack frame, {spill_stores} bytes spill stores, {spill_loads} bytes spill loads"
    );
    let mut rows = vec![
        ("registers", format!("{registers} a lane on {PROCESSOR}")),
        ("private memory", private),
    ];
    rows.extend(
        usage.cause(shader.workgroup_size.iter().product()).map(|it| ("", format!("it {it}"))),
    );
    rows
}

/// All that `tool` prints.
fn run_tool(tool: &mut Command) -> Result<String> {
    let name = tool.get_program().display().to_string();
    let output = tool.output().with_context(|| format!("cannot run {name}"))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{name} failed: {text}");
    Ok(text)
}
