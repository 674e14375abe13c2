//! What a device build runs in place of rustc: it compiles each of the program's crates to bitcode.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::scripts::OWN_OUT_DIR;
use super::{Setup, deferred, run_outside};
use crate::host::graph::Unit;
use crate::rustc::{self, Invocation};
use crate::{Result, dep_info, files};

/// At any other opt-level rustc copies barriers into both arms of a branch. Line tables give errors
/// their locations, and v0 symbols hold the generic arguments that intrinsics are bound by. With
/// `linker-plugin-lto`, an object file is bitcode and has no machine code.
const FLAGS: &str = "--cap-lints=allow -Copt-level=0 -Cno-prepopulate-passes -Cpasses=name-anon-globals \
                     -Csymbol-mangling-version=v0 -Cdebuginfo=line-tables-only -Ccodegen-units=1 \
                     -Clinker-plugin-lto";

/// The options of the profile that those replace.
const REPLACED: &str = "opt-level debuginfo codegen-units linker-plugin-lto lto embed-bitcode strip \
                        split-debuginfo prefer-dynamic debug-assertions overflow-checks";

/// The only packages that get `--cfg khal_device` in an exact build. All others see the host's `cfg`s.
const DEVICE_PACKAGES: [&str; 3] = ["khal-build", "khal-math", "khal-std"];

/// How the name of a crate's [`Built`] ends.
pub const RECORD: &str = ".khal.json";

/// What the wrapper knew of a crate that it compiled. Paths start from the device build's folder.
#[derive(Deserialize, Serialize)]
pub struct Built {
    pub package: String,
    pub manifest: PathBuf,
    pub is_downloaded: bool,
    pub features: BTreeSet<String>,
    /// The id of the host's unit whose metadata it was given.
    pub host: Option<String>,
    /// Its rlib, or its bitcode if it is the program's own crate.
    pub output: PathBuf,
    /// The folder that Cargo made for its build script.
    pub out_dir: Option<PathBuf>,
    /// The host's folder, if it was given that one in its place.
    pub host_out_dir: Option<PathBuf>,
    /// The records of its direct dependencies that are not macros.
    pub dependencies: Vec<PathBuf>,
}

/// Does the work of `rustc`, and tells whether Cargo should go on.
pub fn run(setup: &Setup, mut rustc: Invocation) -> Result<bool> {
    let Some(triple) = rustc.value("--target") else {
        return deferred::defer(setup, rustc).map(|()| true);
    };
    let is_for_program = setup.triple.as_ref().is_none_or(|own| own == triple);
    let (manifest, root) = (rustc::manifest(), &setup.root);
    let is_root = is_for_program
        && manifest == root.manifest
        && rustc.name() == root.name
        && rustc.is_test() == root.crate_types.is_empty()
        && rustc.source(".".as_ref()).is_some_and(|file| files::is_same_file(&file, &root.source));
    // With no output, Cargo runs this again for another program.
    let is_skipped = !is_root && (rustc.is_executable() || !is_for_program || setup.is_bystander());
    let is_missing = |file: &Path| !file.exists();
    if is_skipped || (setup.wanted.is_some() && rustc.externs().any(is_missing)) {
        let outdated = rustc.library_files().into_iter().filter(|_| !rustc.is_executable());
        outdated.for_each(|file| drop(fs::remove_file(file)));
        return Ok(!is_root);
    }
    rustc.externs().try_for_each(|file| deferred::force(setup, file))?;
    let host =
        if is_root { setup.graph.root.as_ref() } else { setup.graph.libraries.get(&manifest) };
    let relative = |path: &Path| path.strip_prefix(&setup.folder).unwrap_or(path).to_owned();
    let [own, given] = [OWN_OUT_DIR, "OUT_DIR"].map(|name| env::var_os(name).map(PathBuf::from));
    let records = rustc.externs().map(|file| rustc::beside(file, RECORD));
    let built = Built {
        package: env::var("CARGO_PKG_NAME").unwrap_or_default(),
        manifest: rustc.portable_manifest(),
        is_downloaded: rustc.is_downloaded(),
        features: rustc.features(),
        host: host.map(|unit| unit.id.clone()),
        output: relative(&if is_root { setup.root_file(".bc") } else { rustc.library() }),
        out_dir: own.as_ref().or(given.as_ref()).map(|folder| relative(folder)),
        host_out_dir: own.and(given),
        dependencies: records.filter(|file| file.exists()).map(|file| relative(&file)).collect(),
    };

    let stubs = rustc.library_files().split_off(2);
    rustc.remove("--crate-type", |_| true);
    retarget(setup, &mut rustc, host, &built.package);
    if is_root {
        let [bitcode, list] = [".bc", ".d"].map(|it| setup.root_file(it).display().to_string());
        rustc.remove("--emit", |_| true);
        rustc.extend([&*format!("--emit=obj={bitcode}"), &format!("--emit=dep-info={list}")]);
        rustc.extend(root.crate_types.iter().flat_map(|kind| ["--crate-type", kind]));
        rustc.extend(root.cfgs.iter().flat_map(|cfg| ["--cfg", cfg]));
    } else {
        // For an rlib, `lto` only leaves out ThinLTO's summary of the module, which nothing here reads.
        rustc.extend(["--crate-type=rlib", "-Clto=fat"]);
        // Cargo starts the crate's dependents before this rustc ends.
        files::write_json(&rustc.output("", RECORD), &built)?;
    }
    if !run_outside(&mut rustc.command(&setup.rustc)?)? {
        return Ok(false);
    }
    if is_root {
        // Failing stops Cargo at once, and keeps it from ever taking the root as fresh.
        return files::write_json(&setup.root_file(RECORD), &built).map(|()| false);
    }
    stubs.iter().try_for_each(|file| files::write(file, ""))?;
    // Whatever made Cargo compile the host's library again applies here too.
    let library = host.map(|unit| unit.library.clone()).filter(|file| file.exists());
    dep_info::extend(&rustc.output("", ".d"), library.as_slice(), &[]).map(|()| true)
}

/// Makes `rustc` compile to unoptimised bitcode, with the `TypeId`s of the `host`'s unit.
fn retarget(setup: &Setup, rustc: &mut Invocation, host: Option<&Unit>, package: &str) {
    // Debug assertions become a `cfg` alone, since the flag also turns on the standard library's own checks.
    let checks = host.map_or_else(|| rustc.checks(), |host| host.checks);
    rustc.remove_codegen(REPLACED);
    rustc.remove("--cap-lints", |_| true);
    // Only Cargo needs to see this one.
    rustc.remove("--cfg", |cfg| cfg == "khal_exact");
    rustc.extend(FLAGS.split(' ').chain(["-Cdebug-assertions=off"]));
    let flags = [
        (checks.debug_assertions, "--cfg=debug_assertions"),
        (checks.overflow, "-Coverflow-checks=on"),
        (setup.has_fma, "--cfg=target_feature=\"fma\""),
        (setup.is_exact && DEVICE_PACKAGES.contains(&package), "--cfg=khal_device"),
    ];
    rustc.extend(flags.into_iter().filter_map(|(is_wanted, flag)| is_wanted.then_some(flag)));
    if let Some(host) = host {
        rustc.remove_codegen("metadata");
        host.metadata.iter().for_each(|value| rustc.extend([&*format!("-Cmetadata={value}")]));
    }
    // A dependency that is a `dylib` on the host is an rlib here.
    for at in (1..rustc.0.len()).filter(|&at| rustc.0[at - 1] == "--extern").collect::<Vec<_>>() {
        let Some((name, file)) = rustc.0[at].split_once('=') else { continue };
        if !file.ends_with(".rmeta")
            && let Ok(built) = files::read_json::<Built>(&rustc::beside(file.as_ref(), RECORD))
        {
            rustc.0[at] = format!("{name}={}", setup.folder.join(built.output).display());
        }
    }
}
