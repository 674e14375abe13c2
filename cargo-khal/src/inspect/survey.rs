//! `cargo khal inspect` with no kernel: the kernels of a package that are slow for a hidden reason.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use khal_build::Shaders;
use khal_compiler::manifest::display_name;

use super::registers::{PROCESSOR, Usage};
use super::{CPU, fibers};

/// `folder` has the files of `shaders`.
pub fn report(shaders: &Shaders, folder: &Path) -> Result<String> {
    let (manifest, mut text) = (shaders.manifest(), String::new());
    let mut findings: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    let mut has_ptxas = true;
    for shader in &manifest.shaders {
        let found = findings.entry(&shader.kernel).or_default();
        if shader.target != "cuda" || !has_ptxas {
            continue;
        }
        match Usage::of(&folder.join(&shader.file)) {
            Ok(usage) => {
                let cause = usage.cause(shader.workgroup_size.iter().product());
                found.extend(cause.map(|cause| format!("cuda    on {PROCESSOR} it {cause}")));
            }
            Err(error) if error.is::<std::io::Error>() => {
                has_ptxas = false;
                text += &format!("Spills are unknown: {error:#}\n");
            }
            Err(error) => return Err(error),
        }
    }
    for failure in &manifest.failures {
        let what = match failure.target == CPU {
            true => fibers(&failure.message),
            false => format!(
                "cannot be compiled: {}",
                failure.message.lines().next().unwrap_or_default()
            ),
        };
        let line = format!("{:<7} it {what}", display_name(&failure.target));
        findings.entry(&failure.kernel).or_default().insert(line);
    }
    let count = findings.len();
    findings.retain(|_, found| !found.is_empty());
    for (kernel, found) in &findings {
        text += &format!("{kernel}\n");
        text.extend(found.iter().map(|line| format!("  {line}\n")));
    }
    let sound = count - findings.len();
    Ok(text + &format!("Kernels with nothing to report: {sound} of {count}\n"))
}
