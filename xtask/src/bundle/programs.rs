//! Builds the workspace's programs for a bundle.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use cargo_khal::cargo;
use cargo_khal::workspace::Workspace;
use cargo_metadata::{Artifact, Package, Target};

use super::stage::Stage;

/// Adds the test programs of the ordinary debug build, and the programs that those run.
pub fn add_tests(
    workspace: &Workspace,
    packages: &[&Package],
    whole_workspace: bool,
    stage: &Stage,
) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    let mut command = cargo::command(&workspace.root);
    command.args(["test", "--no-run"]);
    // Leaving out any package would change the features of the rest, and build them all again.
    if whole_workspace {
        command.arg("--workspace");
    } else {
        command.args(packages.iter().map(|package| format!("--package={}", package.name)));
    }
    for (executable, artifact) in &cargo::build(&mut command)? {
        let Some(package) = owner(packages, artifact) else { continue };
        let target = &artifact.target;
        if !artifact.profile.test {
            if target.is_bin() && section(workspace, package).is_none() {
                stage.add("bin", &target.name, executable)?;
            }
        } else if target.is_test() || has_unit_tests(target, executable)? {
            stage.add("tests", &format!("{}.{}", package.name, target.name), executable)?;
        }
    }
    Ok(())
}

/// Those of a procedural macro do not count, since they link to the toolchain.
fn has_unit_tests(target: &Target, executable: &Path) -> Result<bool> {
    if target.is_proc_macro() {
        return Ok(false);
    }
    let list = Command::new(executable).arg("--list").output()?;
    Ok(!list.status.success() || String::from_utf8_lossy(&list.stdout).contains(": test"))
}

/// Adds release builds of the programs under `examples/` and `benches/`, and of every package's
/// example and benchmark targets.
pub fn add_examples_and_benchmarks(
    workspace: &Workspace,
    packages: &[&Package],
    stage: &Stage,
) -> Result<()> {
    let arguments = release_targets(workspace, packages);
    if arguments.is_empty() {
        return Ok(());
    }
    let mut command = cargo::command(&workspace.root);
    for (executable, program) in cargo::build(command.args(["build", "--release"]).args(arguments))?
    {
        let section = match owner(packages, &program) {
            Some(_) if program.target.is_example() => Some("examples"),
            Some(_) if program.target.is_bench() => Some("benches"),
            owner => owner.and_then(|package| section(workspace, package)),
        };
        if let Some(section) = section {
            stage.add(section, &program.target.name, &executable)?;
        }
    }
    Ok(())
}

/// The arguments that pick those targets for cargo.
fn release_targets(workspace: &Workspace, packages: &[&Package]) -> Vec<String> {
    let mut arguments = Vec::new();
    for package in packages {
        for target in &package.targets {
            let mut kinds = ["example", "bench"]
                .into_iter()
                .chain(section(workspace, package).and(Some("bin")));
            let Some(kind) = kinds.find(|kind| target.is_kind((*kind).into())) else { continue };
            // Cargo refuses to build a target that is named, if it lacks a feature.
            if target.required_features.is_empty() {
                arguments.push(format!("--package={}", package.name));
                arguments.push(format!("--{kind}={}", target.name));
            } else {
                let (name, features) = (&target.name, target.required_features.join(","));
                eprintln!("note: {name} is left out, since it needs `--features {features}`");
            }
        }
    }
    arguments
}

fn owner<'a>(packages: &[&'a Package], program: &Artifact) -> Option<&'a Package> {
    packages.iter().copied().find(|package| package.manifest_path == program.manifest_path)
}

/// The folder of the workspace that holds the package, if it is one of these two.
fn section(workspace: &Workspace, package: &Package) -> Option<&'static str> {
    let holds = |folder: &&str| package.manifest_path.starts_with(workspace.root.join(folder));
    ["examples", "benches"].into_iter().find(holds)
}

#[test]
fn a_full_bundle_names_only_programs_that_need_no_feature() {
    let workspace = crate::workspace().unwrap();
    let arguments = release_targets(&workspace, &super::select(&workspace, &[]).unwrap());
    let has = |name| arguments.contains(&format!("--bin={name}"));
    let names = ["photo", "khal-bench", "with-ash", "with-cust", "xtask"];
    assert_eq!(names.map(has), [true, true, true, false, false], "{arguments:?}");
}
