//! `kernels!`, which runs the compiler that the package's build script has installed.
//!
//! The compiler is another process, since its options for LLVM must not reach the LLVM of this rustc.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use proc_macro2::TokenStream;
use quote::quote;

pub fn kernels(khal_std: TokenStream) -> TokenStream {
    // rustdoc puts many doctests in one crate.
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    if !makes_code() || HAS_RUN.swap(true, Ordering::Relaxed) {
        return TokenStream::new();
    }
    match compile() {
        Ok(items) => {
            quote!(const _: () = { #[allow(unused_imports)] use #khal_std::__register; #items };)
        }
        Err(message) => quote!(::core::compile_error!(#message);),
    }
}

/// Whether this process is a rustc that makes code, and not `cargo check`, rustdoc or an editor.
fn makes_code() -> bool {
    let program = env::current_exe().unwrap_or_default();
    let is_rustc = program.file_name().is_some_and(|name| name.to_string_lossy().contains("rustc"));
    let only_checks = |word: &str| word.starts_with("--emit=") && !word.contains("link");
    is_rustc && !env::args_os().any(|word| only_checks(&word.to_string_lossy()))
}

/// The items that the compiler prints.
fn compile() -> Result<TokenStream, String> {
    let name = format!("khal/compiler{}", env::consts::EXE_SUFFIX);
    let compiler = env::var_os("OUT_DIR").map(|folder| PathBuf::from(folder).join(name));
    let compiler = compiler.filter(|file| file.exists()).ok_or(
        "`kernels!` needs the package to have a build.rs with `fn main() { khal_build::compiler() }`",
    )?;
    let mut command = Command::new(&compiler);
    // It writes diagnostics as rustc does.
    let output = command.arg("--khal-embed").stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| format!("cannot run {}: {error}", compiler.display()))?;
    if !output.status.success() {
        return Err(format!("khal's compiler failed with {}", output.status));
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    let (_, items) =
        printed.rsplit_once("// khal's items").ok_or("build.rs did not call `Build::run`")?;
    items.parse().map_err(|error| format!("{error}"))
}
