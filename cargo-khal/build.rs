//! Records how the tool is being built, since its sources may be gone when it runs.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // `cargo package` resolves what a manifest inherits, and puts the lockfile beside it.
    let is_packaged = !fs::read_to_string("Cargo.toml")?.contains("workspace = true");
    let lockfile = Path::new(if is_packaged { "Cargo.lock" } else { "../Cargo.lock" });
    println!("cargo::rustc-env=KHAL_TOOL_IS_PACKAGED={is_packaged}");
    // The tool holds the path of its checkout. Only an absolute path here makes cargo build it again
    // when that has moved, or when another checkout shares the target folder.
    println!("cargo::rerun-if-changed={}", env::current_dir()?.join("Cargo.toml").display());

    let mut text = "version = 4\n".to_owned();
    if lockfile.exists() {
        println!("cargo::rerun-if-changed={}", lockfile.display());
        text = fs::read_to_string(lockfile)?;
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&out).join("Cargo.lock"), text)
}
