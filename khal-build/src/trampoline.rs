//! The small program that stands in for every build script, in a survey and in a device build.

use std::path::Path;
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};

use crate::rustc::Invocation;
use crate::{Error, Result, cargo, files};

/// The first argument with which it runs the compiler. The second is its own path.
pub const ARGUMENT: &str = "--khal-script";

/// In a device build it asks the compiler what to print, and in a survey it prints nothing.
const SOURCE: &str = r#"
use std::{env, process};

fn main() {
    if let (Some(_), Some(compiler)) = (env::var_os("KHAL_DEVICE_BUILD"), env::var_os("KHAL_COMPILER")) {
        let mut compiler = process::Command::new(compiler);
        let status = compiler.arg("--khal-script").arg(env::current_exe().unwrap()).status();
        process::exit(status.unwrap().code().unwrap_or(1));
    }
}
"#;

/// Makes it the output of `script`. `rustc` compiles it once for `folder`.
pub fn install(folder: &Path, rustc: &Path, script: &Invocation) -> Result<()> {
    let folder = folder.join("trampoline");
    let [program, unfinished] = ["trampoline", "unfinished"]
        .map(|name| folder.join(name.to_owned() + env::consts::EXE_SUFFIX));
    let lock = files::lock(&folder)?;
    if !program.exists() {
        let source = folder.join("trampoline.rs");
        files::write(&source, SOURCE)?;
        let mut rustc = Command::new(rustc);
        rustc.arg(source).args(["--edition=2024", "-Cstrip=symbols", "-o"]).arg(&unfinished);
        rustc.args(script.codegen("linker").map(|linker| format!("-Clinker={linker}")));
        cargo::output(&mut rustc)?.1?;
        fs::rename(&unfinished, &program).map_err(Error::file(&program))?;
    }
    drop(lock);
    let copy = script.output("", env::consts::EXE_SUFFIX);
    let _ = fs::remove_file(&copy);
    fs::copy(&program, &copy).map_err(Error::file(&copy))?;
    // Some systems copy the time too, and Cargo compares it with those of the script's dependencies.
    files::set_modified(&copy, SystemTime::now())
}
