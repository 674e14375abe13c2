//! The conversation with Cargo, from a build script.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::cargo::{self, DEVICE_BUILD, Settings};
use crate::{Build, Error, Kind, Result, Shaders, project, targets};

pub fn run(build: Build) -> Result<()> {
    for name in ["KHAL_TARGETS", "KHAL_LIBLLVM", "KHAL_DUMP", "KHAL_CPU_LANES", "CLIPPY_ARGS"] {
        println!("cargo::rerun-if-env-changed={name}");
    }
    let (targets, cpu) = (targets::chosen(build.targets)?, targets::cpu()?);
    // Clippy links nothing.
    if (targets.is_empty() && cpu.is_none())
        || [DEVICE_BUILD, "CLIPPY_ARGS"].iter().any(|name| env::var_os(name).is_some())
    {
        return Ok(());
    }
    if variable("CARGO_CFG_TARGET_POINTER_WIDTH")? != "64"
        || variable("CARGO_CFG_TARGET_ENDIAN")? != "little"
    {
        let advice = "build with KHAL_TARGETS=cpu";
        return Err(Error::Setting(format!(
            "GPU kernels need a 64-bit, little-endian host; {advice}"
        )));
    }
    let out = PathBuf::from(variable("OUT_DIR")?);
    let settings = settings(&out)?;
    let workspace = cargo::workspace(&settings.manifest)?;
    let features: Vec<&str> = settings.features.iter().flat_map(|list| list.split(',')).collect();
    let (_, mut programs) = project::programs(&workspace, &settings.manifest, &features)?;
    if programs.iter().any(|(kind, _)| *kind == Kind::Bin) {
        programs.retain(|(kind, _)| *kind == Kind::Bin);
    }
    programs.extend(build.programs);

    let mut sources = vec!["Cargo.toml".into(), "Cargo.lock".into()];
    for (kind, name) in &programs {
        let file = out.join(format!("{kind:?}-{name}"));
        let mut compile = |targets| {
            project::compile(&settings, *kind, name, targets, &out.join("cache"), &mut sources)
        };
        match compile(&targets) {
            Ok(mut shaders) => {
                if !build.keep_going {
                    project::refuse_failures(&shaders)?;
                }
                shaders.merge(or_fibers(compile(cpu.as_slice()), name, &file));
                link(*kind, name, &shaders, &file)?;
            }
            Err(Error::Rustc(errors)) if *kind != Kind::Lib => {
                fail_at_link(*kind, name, &errors, &file)?
            }
            Err(error) => return Err(error),
        }
    }
    // What the device build makes for itself follows from the rest.
    let sources = sources.iter().map(|file| workspace.workspace_root.join(file));
    for file in sources
        .filter(|file| file.exists() && !file.starts_with(&settings.folder))
        .collect::<BTreeSet<_>>()
    {
        println!("cargo::rerun-if-changed={}", file.display());
    }
    Ok(())
}

/// Fibers run whatever has no split code, so no failure to make it fails the build.
fn or_fibers(split: Result<Shaders>, name: &str, file: &Path) -> Shaders {
    split.unwrap_or_else(|error| {
        // The sources that would mend it are not known.
        if matches!(error, Error::Rustc(_) | Error::Cargo(_)) {
            println!("cargo::rerun-if-changed={}", file.with_added_extension("never").display());
        }
        let cause = error.to_string().lines().take(2).collect::<Vec<_>>().join(" ");
        println!("cargo::warning=on the CPU, the kernels of `{name}` will run as fibers: {cause}");
        Shaders::default()
    })
}

fn variable(name: &str) -> Result<String> {
    env::var(name)
        .map_err(|_| Error::Setting(format!("{name} is not set; call this from a build script")))
}

fn settings(out: &Path) -> Result<Settings> {
    // `out` is below `TARGET/PROFILE/build`, and Cargo tells the profile's name in no other way.
    let profile =
        out.ancestors().skip(2).find(|folder| folder.ends_with("build")).and_then(Path::parent);
    let name = profile.and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
    let name = name.map_or_else(|| variable("PROFILE"), Ok)?;
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    Ok(Settings {
        manifest: variable("CARGO_MANIFEST_PATH")?.into(),
        folder: profile.and_then(Path::parent).unwrap_or(out).join("khal"),
        profile: if name == "debug" { "dev".to_owned() } else { name },
        features: Some(env::var("CARGO_CFG_FEATURE").unwrap_or_default()),
        cfg_flags: meaningful_flags(&flags),
    })
}

/// Those of the user's flags that change what the source means, and not only the host's code.
fn meaningful_flags(encoded: &str) -> Vec<String> {
    let joined = encoded.replace("--cfg\x1f", "--cfg=").replace("-C\x1f", "-C");
    let kept = |flag: &&str| flag.starts_with("--cfg=") || flag.starts_with("-Coverflow-checks");
    joined.split('\x1f').filter(kept).map(From::from).collect()
}

fn link(kind: Kind, name: &str, shaders: &Shaders, file: &Path) -> Result<()> {
    if shaders.iter().next().is_none() && shaders.manifest().failures.is_empty() {
        return Ok(());
    }
    let object = khal_compiler::embedding_object(shaders, &variable("TARGET")?)?;
    let objects = [&object[..]].into_iter().chain(shaders.objects()).enumerate();
    if kind != Kind::Lib {
        for (index, object) in objects {
            link_file(kind, name, &file.with_added_extension(format!("{index}.o")), object)?;
        }
        // These objects follow the system's libraries, and GNU ld drops one that nothing has needed.
        if shaders.objects().next().is_some() {
            link_argument(kind, name, "-lm");
        }
        return Ok(());
    }
    // Only a library, unlike an argument for the linker, reaches the programs that use this crate.
    let (library, folder) = (format!("khal_shaders_{name}"), file.parent().unwrap_or(file));
    let mut archive = b"!<arch>\n".to_vec();
    for (index, object) in objects {
        let header = format!(
            "{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
            format!("khal{index}.o/"),
            0,
            0,
            0,
            644,
            object.len()
        );
        archive.extend([header.as_bytes(), object, &b"\n"[..object.len() % 2]].concat());
    }
    let path = folder.join(format!("lib{library}.a"));
    fs::write(&path, archive).map_err(Error::file(&path))?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=static:+whole-archive={library}");
    Ok(())
}

fn link_file(kind: Kind, name: &str, path: &Path, contents: &[u8]) -> Result<()> {
    fs::write(path, contents).map_err(Error::file(path))?;
    link_argument(kind, name, path.display());
    Ok(())
}

fn link_argument(kind: Kind, name: &str, argument: impl std::fmt::Display) {
    let programs = match kind {
        Kind::Test => "tests".to_owned(),
        Kind::Example => "examples".to_owned(),
        Kind::Bench => "benches".to_owned(),
        Kind::Bin | Kind::Lib => format!("bin={name}"),
    };
    println!("cargo::rustc-link-arg-{programs}={argument}");
}

/// The host's build is about to meet the same errors, and reports them better. In case it does not,
/// the program must not link.
fn fail_at_link(kind: Kind, name: &str, errors: &str, file: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed={}", file.with_added_extension("never").display());
    let message = Error::Rustc(errors.replace('"', "'"));
    link_file(
        kind,
        name,
        &file.with_added_extension("ld"),
        format!("ASSERT(0, \"{message}\");").as_bytes(),
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_flags_that_change_meaning_reach_the_device() {
        let flags = "-Ctarget-cpu=native\x1f--cfg\x1fa\x1f--cfg=b\x1f-C\x1foverflow-checks=on\x1f-Dwarnings";
        assert_eq!(super::meaningful_flags(flags), ["--cfg=a", "--cfg=b", "-Coverflow-checks=on"]);
    }
}
