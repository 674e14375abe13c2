//! What happens when Cargo runs the build script: it checks the settings, and installs the linker
//! wrapper.

use std::env;
use std::path::PathBuf;

use crate::device::DEVICE_BUILD;
use crate::link::{CompilerDriver, LinkerWrapper, Plan};
use crate::targets::{self, TargetFilter};
use crate::{Build, Error, Result};

pub fn run(build: Build) -> Result<()> {
    for name in ["KHAL_LIBLLVM", "KHAL_DUMP", "KHAL_CPU_LANES", "KHAL_LINE_INFO", "KHAL_SPECIALIZE"]
    {
        println!("cargo::rerun-if-env-changed={name}");
    }
    if env::var_os(DEVICE_BUILD).is_some() {
        return Ok(());
    }
    let (filter, has_own_targets) = (TargetFilter::from_environment(), !build.targets.is_empty());
    let has_gpus = !filter.gpus(build.targets)?.is_empty();
    let (triple, rustc) = (variable("TARGET")?, PathBuf::from(variable("RUSTC")?));
    let optimize = variable("OPT_LEVEL")? != "0";
    let specializes = match env::var_os("KHAL_SPECIALIZE").unwrap_or_default().to_str() {
        Some("") => optimize,
        Some(setting @ ("0" | "1")) => setting == "1",
        _ => return Err(Error::Setting("KHAL_SPECIALIZE must be 0 or 1".to_owned())),
    };

    // A device build uses the build machine's triple, so types must have the same layout there as on
    // the program's own target.
    let is_laid_out_alike = cfg!(all(target_pointer_width = "64", target_endian = "little"))
        && variable("CARGO_CFG_TARGET_POINTER_WIDTH")? == "64"
        && variable("CARGO_CFG_TARGET_ENDIAN")? == "little";
    if has_gpus && !is_laid_out_alike {
        return Err(Error::Setting(format!(
            "GPU kernels need a 64-bit, little-endian machine to build on and to run on, and this \
             build is for {triple}; set KHAL_TARGETS=cpu to build for the CPU alone"
        )));
    }
    let splits = filter.allows("cpu")
        && is_laid_out_alike
        && cfg!(any(target_arch = "x86_64", target_arch = "aarch64"))
        && triple == variable("HOST")?;
    if splits {
        targets::cpu(&triple, optimize)?;
    } else if !has_gpus {
        return Ok(());
    }
    if !cfg!(target_os = "linux") {
        return fall_back_to_fibers("khal compiles device code only on Linux");
    }
    if !has_gpus && let Err(error) = khal_compiler::front::load_llvm(&rustc) {
        return fall_back_to_fibers(&error.to_string());
    }

    let flags = flags(&env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default());
    let driver = match CompilerDriver::find(&flags) {
        Ok(driver) => driver,
        Err(why) => return fall_back_to_fibers(&why),
    };
    let plan = Plan {
        driver,
        rustc,
        triple,
        optimize,
        specializes,
        splits,
        flags: flags.into_iter().filter(|flag| changes_semantics(flag)).collect(),
        features: env::var("CARGO_CFG_FEATURE").unwrap_or_default(),
        keep_going: build.keep_going,
        has_own_targets,
    };
    let argument = LinkerWrapper::install(variable("OUT_DIR")?.as_ref(), &plan)?;
    println!("cargo::rustc-link-arg={argument}");
    Ok(())
}

fn fall_back_to_fibers(why: &str) -> Result<()> {
    println!("cargo::warning=kernels will run only on the CPU, as fibers:");
    why.lines().for_each(|line| println!("cargo::warning={line}"));
    Ok(())
}

fn variable(name: &str) -> Result<String> {
    env::var(name)
        .map_err(|_| Error::Setting(format!("{name} is not set; call this from a build script")))
}

/// The user's flags for rustc, each joined to its value.
fn flags(encoded: &str) -> Vec<String> {
    let spellings = [("--cfg\x1f", "--cfg="), ("--codegen\x1f", "-C"), ("--codegen=", "-C")];
    let joined = encoded.replace("-C\x1f", "-C");
    let joined = spellings.iter().fold(joined, |flags, (from, to)| flags.replace(from, to));
    let options = [("-Coverflow_", "-Coverflow-"), ("-Cdebug_", "-Cdebug-")];
    let joined = options.iter().fold(joined, |flags, (from, to)| flags.replace(from, to));
    joined.split('\x1f').map(From::from).collect()
}

/// Whether `flag` changes what the source means, and not only the host's code.
fn changes_semantics(flag: &str) -> bool {
    ["--cfg=", "-Coverflow-checks", "-Cdebug-assertions"].iter().any(|it| flag.starts_with(it))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_flags_that_change_meaning_reach_the_device() {
        let given = "-Ctarget-cpu=native --cfg a --cfg=b -C overflow_checks=on -Cdebug-assertions -Dwarnings";
        let mut flags = super::flags(&given.replace(' ', "\x1f"));
        flags.retain(|flag| super::changes_semantics(flag));
        assert_eq!(flags, ["--cfg=a", "--cfg=b", "-Coverflow-checks=on", "-Cdebug-assertions"]);
    }
}
