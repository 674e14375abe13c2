//! What happens when Cargo runs the build script: it installs a copy of itself as the compiler.
//!
//! It prints no `rerun-if`, since one would stop Cargo from running the user's script when a file changes.
//! The program itself depends on khal's variables.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::link::{CompilerDriver, WRAPPER_NAME};
use crate::plan::{NATIVE_BACKENDS, Plan};
use crate::rustc::Invocation;
use crate::targets::TargetFilter;
use crate::{Build, Error, Result, files};

pub fn run(build: Build) -> Result<()> {
    let encoded = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut flags = Invocation::default();
    flags.extend(encoded.split('\x1f'));
    let (triple, architecture) = (variable("TARGET")?, variable("CARGO_CFG_TARGET_ARCH")?);
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    let mut plan = Plan {
        folder: PathBuf::from(variable("OUT_DIR")?).join("khal"),
        driver: None,
        rustc: variable("RUSTC")?.into(),
        triple,
        is_laid_out_as_gpus: variable("CARGO_CFG_TARGET_POINTER_WIDTH")? == "64"
            && variable("CARGO_CFG_TARGET_ENDIAN")? == "little",
        is_wasm32: architecture == "wasm32",
        can_split: matches!(&*architecture, "x86_64" | "aarch64"),
        has_fma: architecture == "x86_64" && features.split(',').any(|name| name == "fma"),
        optimize: variable("OPT_LEVEL")? != "0",
        flags: flags.values("--cfg").map(|cfg| format!("--cfg={cfg}")).collect(),
        processor_flags: processor_flags(&flags),
        keep_going: build.keep_going,
        has_own_targets: !build.targets.is_empty(),
    };
    if plan.is_wasm32 {
        plan.flags.extend(NATIVE_BACKENDS.map(|name| format!("--cfg=khal_without=\"{name}\"")));
    }
    install(&plan.folder.join(format!("compiler{}", env::consts::EXE_SUFFIX)))?;
    println!("cargo::rustc-link-search=native={}", plan.folder.display());

    if !build.skips_linker {
        match CompilerDriver::find(&flags) {
            Ok(driver) => {
                install(&plan.folder.join(WRAPPER_NAME))?;
                println!("cargo::rustc-link-arg={}", driver.argument(&plan.folder));
                plan.driver = Some(driver);
            }
            Err(why) => warn(&format!(
                "{why}, so only programs with the line `khal::kernels!();` get device code\n\
                 add that, and call `khal_build::compiler()` in place of `khal_build::kernels()`"
            )),
        }
        // rustc shows nothing of what a linker prints when it succeeds.
        let filter = TargetFilter::from_environment();
        let is_for_cpu = filter.allows("cpu")
            && filter.gpus(Some(&plan.triple), build.targets).is_ok_and(|it| it.is_empty());
        if is_for_cpu && let Err(error) = khal_compiler::front::load_llvm(&plan.rustc) {
            warn(&crate::compile::fibers_warning(&error));
        }
    }
    plan.write()
}

/// Makes `copy` this program.
fn install(copy: &Path) -> Result<()> {
    let install = || {
        let script = env::current_exe()?;
        // Windows may refuse to delete any link to a program that is running.
        if files::modified(copy).is_some_and(|time| files::modified(&script) == Some(time)) {
            return Ok(());
        }
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        let _ = fs::remove_file(copy);
        fs::hard_link(&script, copy).or_else(|_| fs::copy(&script, copy).map(drop))
    };
    install().map_err(Error::file(copy))
}

fn warn(text: &str) {
    text.lines().for_each(|line| println!("cargo::warning={line}"));
}

fn variable(name: &str) -> Result<String> {
    env::var(name)
        .map_err(|_| Error::Setting(format!("{name} is not set; call this from a build script")))
}

fn processor_flags(flags: &Invocation) -> Vec<String> {
    let all = |name| flags.codegen(name).map(move |value| format!("-C{name}={value}"));
    ["target-cpu", "target-feature"].into_iter().flat_map(all).collect()
}
