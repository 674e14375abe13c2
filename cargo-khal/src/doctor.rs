//! `cargo khal doctor`: what this machine can build and run, and why not the rest.

use std::io::{self, Write};
use std::process::{Command, ExitCode};

use khal::{Device, DeviceInfo};

use crate::workspace::{Location, Workspace};
use crate::{compatibility, origin, resolve};

/// Programs that only some commands want, each with its use.
const OPTIONAL: [(&str, &str); 3] = [
    ("ptxas", "the registers in `inspect`"),
    ("spirv-dis", "SPIR-V as text in `inspect`"),
    ("spirv-val", "checking the SPIR-V of `build-shaders`"),
];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    location: Location,
}

/// Fails only if device code cannot be built: a machine need not have a GPU.
pub fn run(home: Option<&Workspace>, options: &Options) -> ExitCode {
    let can_build = toolchain();
    versions(home, options);
    line("\ndevices");
    for info in Device::list() {
        let name = format!("{}:{}", info.backend, info.index);
        if let Ok(device) = Device::open(&name) {
            row(&name, capabilities(device.info()));
        }
    }
    Device::missing().iter().for_each(|why| row("missing", why));
    match Device::best() {
        Ok(device) => row("default", device.info()),
        Err(error) => row("default", format!("none: {error}")),
    }
    let mut variables: Vec<_> = std::env::vars_os().collect();
    variables.retain(|(name, _)| name.to_string_lossy().starts_with("KHAL_"));
    if !variables.is_empty() {
        line("\nenvironment");
        variables
            .iter()
            .for_each(|(name, it)| line(&format!("  {}={}", name.display(), it.display())));
    }
    if can_build { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn toolchain() -> bool {
    line("toolchain");
    let from = |variable, name: &str| std::env::var(variable).unwrap_or_else(|_| name.to_owned());
    let rustc = from("RUSTC", "rustc");
    let llvm = khal_compiler::front::load_llvm(rustc.as_ref());
    let mut needed = vec![
        ("rustc", version(&rustc)),
        ("cargo", version(&from("CARGO", "cargo"))),
        ("libLLVM", llvm.map(str::to_owned).map_err(|error| error.to_string())),
    ];
    // On Windows rustc finds a linker that is not on the path.
    if !cfg!(windows) {
        needed.insert(2, ("cc", version("cc")));
    }
    for (name, found) in &needed {
        row(name, found.clone().unwrap_or_else(|why| format!("missing: {why}")));
    }
    for (name, purpose) in OPTIONAL {
        row(name, version(name).unwrap_or_else(|_| format!("absent; wanted only for {purpose}")));
    }
    needed.iter().all(|(_, found)| found.is_ok())
}

fn versions(home: Option<&Workspace>, options: &Options) {
    line("\nkhal");
    match origin::own() {
        Ok(source) => row("tool", format!("khal {} from {source}", origin::VERSION)),
        Err(error) => row("tool", format!("khal {}; {error}", origin::VERSION)),
    }
    let describe = || -> anyhow::Result<Option<String>> {
        let workspace = options.location.find(home)?;
        let is_home = |it: &Workspace| home.is_some_and(|home| home.root == it.root);
        let Some(workspace) = workspace.filter(|it| !is_home(it)) else { return Ok(None) };
        Ok(Some(match resolve::used_in(&workspace)? {
            Some(khal) => compatibility::difference(&khal).unwrap_or_else(|| khal.to_string()),
            None => format!("{} does not use khal", workspace.root.display()),
        }))
    };
    if let Some(text) = describe().unwrap_or_else(|error| Some(format!("unknown: {error:#}"))) {
        row("project", text);
    }
}

/// The first line of `program --version` that has a version number.
fn version(program: &str) -> Result<String, String> {
    let output = Command::new(program).arg("--version").output();
    let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
    let has_version = |line: &&str| {
        line.as_bytes().windows(3).any(|it| matches!(it, [b'0'..=b'9', b'.', b'0'..=b'9']))
    };
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.lines().find(has_version).unwrap_or("present").to_owned())
}

fn capabilities(info: &DeviceInfo) -> String {
    let limits = &info.limits;
    let units = info.compute_units.map(|count| format!(", {count} compute units"));
    let mut lines = vec![
        format!("{} ({:?}{})", info.name, info.kind, units.unwrap_or_default()),
        format!(
            "subgroups of {} lanes; workgroups of up to {} lanes and {} KiB",
            info.subgroup_size,
            limits.workgroup_lanes,
            limits.workgroup_memory >> 10,
        ),
    ];
    if limits.allocation < isize::MAX as u64 {
        lines.push(format!("buffers of up to {} MiB", limits.allocation >> 20));
    }
    for (label, names) in [("features", &info.features), ("after opt_in", &info.opt_in_features)] {
        lines.extend((!names.is_empty()).then(|| format!("{label}: {}", names.join(", "))));
    }
    lines.join("\n")
}

fn row(name: &str, text: impl ToString) {
    let text = text.to_string().replace('\n', &format!("\n{:13}", ""));
    line(&format!("  {name:<10} {text}"));
}

/// Unlike `println!`, this does not panic if a reader such as `head` closes the pipe.
fn line(text: &str) {
    let _ = writeln!(io::stdout(), "{text}");
}
