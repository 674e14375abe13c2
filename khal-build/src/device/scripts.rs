//! What a device build does in place of running a build script.
//!
//! A script need not give the same result twice: it may follow a `HashSet`'s order, or read `OPT_LEVEL`. So a
//! package of the host's build gets the output and the files of the run that the host's code came from.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use super::{Setup, deferred, run_outside};
use crate::{Error, Result, layout, rustc};

/// The variable that gives the wrapper the `OUT_DIR` that Cargo chose, when it has the host's.
pub const OWN_OUT_DIR: &str = "KHAL_OWN_OUT_DIR";

/// Prints what the script that `trampoline` stands in for would.
pub fn run(setup: &Setup, trampoline: &Path) -> Result<bool> {
    let (manifest, graph) = (rustc::manifest(), &setup.graph);
    // Cargo gives the flags of a device build to nothing that it builds for this machine.
    let cfgs = ["CARGO_CFG_KHAL_DEVICE", "CARGO_CFG_KHAL_EXACT"];
    let out_dir = if cfgs.iter().any(|name| env::var_os(name).is_some()) {
        if setup.is_bystander() {
            // No such file exists, so Cargo runs this again for another program.
            println!("cargo:rerun-if-changed={}", setup.root_file(".never").display());
            return Ok(true);
        }
        graph.out_dir(&manifest).map(Path::to_owned)
    } else {
        let features = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let features = BTreeSet::from_iter(features.split_terminator(',').map(String::from));
        graph.tool_out_dir(&manifest, &features).filter(|it| layout::script_output(it).is_some())
    };
    let Some(out_dir) = out_dir else {
        let script = deferred::real_script(trampoline);
        deferred::force(setup, &script)?;
        return run_outside(&mut Command::new(script));
    };

    let lost = || format!("cannot find what the build script of {} printed", out_dir.display());
    let output = layout::script_output(&out_dir).ok_or_else(|| Error::Setting(lost()))?;
    let printed = fs::read(&output).map_err(Error::file(&output))?;
    // The host's build has already decided when the script runs again.
    let is_kept = |line: &&str| {
        let key = line.trim_start().strip_prefix("cargo:").map(|it| it.trim_start_matches(':'));
        key.is_some_and(|key| !key.starts_with("rerun-if-") && !key.starts_with("warning="))
    };
    // Cargo refuses `cargo::` in a package whose `rust-version` is old.
    println!("cargo:rerun-if-changed={}", output.display());
    println!("cargo:rustc-env={OWN_OUT_DIR}={}", env::var("OUT_DIR").unwrap_or_default());
    println!("cargo:rustc-env=OUT_DIR={}", out_dir.display());
    String::from_utf8_lossy(&printed).lines().filter(is_kept).for_each(|line| println!("{line}"));
    Ok(true)
}
