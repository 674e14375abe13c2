//! Where each operating system keeps a libLLVM, and how to install one.
//!
//! A system is named as `std::env::consts::OS` names it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The files of `sysroot` that may be rustc's own library, of version `major`.
pub fn in_sysroot(sysroot: &Path, major: u32) -> Vec<PathBuf> {
    // Windows keeps its shared libraries beside the programs.
    let files = ["lib", "bin"].into_iter().flat_map(|folder| sysroot.join(folder).read_dir());
    let is_own = |name: &str| {
        let rest = name.strip_prefix("libLLVM").or(name.strip_prefix("LLVM-C"));
        // A sysroot such as `/usr` can hold other versions, which it would be slow and unsafe to load.
        rest.is_some_and(|rest| rest.starts_with(['.', '-']))
            && (name.contains(&major.to_string()) || !name.contains(|c: char| c.is_ascii_digit()))
    };
    let files = files.flatten().flatten().filter(|it| is_own(&it.file_name().to_string_lossy()));
    let mut files = Vec::from_iter(files.map(|file| file.path()));
    files.sort();
    files
}

/// Where `os` would have LLVM `major` or a later one, best first. The system's loader searches for a
/// bare name, which on Windows it does along `PATH`. `variable` reads the environment.
pub fn installed(
    os: &str,
    major: u32,
    variable: impl Fn(&str) -> Option<OsString>,
) -> Vec<PathBuf> {
    match os {
        "macos" => {
            // Homebrew's prefix on Apple silicon, and then on Intel.
            let mut prefixes = Vec::from(["/opt/homebrew", "/usr/local"].map(PathBuf::from));
            let own = variable("HOMEBREW_PREFIX").map(PathBuf::from);
            prefixes.splice(..0, own.filter(|own| !prefixes.contains(own)));
            let kegs = [format!("opt/llvm@{major}"), "opt/llvm".to_owned()];
            let kegs = kegs.iter().flat_map(|keg| prefixes.iter().map(move |it| it.join(keg)));
            let mac_ports = format!("/opt/local/libexec/llvm-{major}").into();
            kegs.chain([mac_ports]).map(|folder| folder.join("lib/libLLVM.dylib")).collect()
        }
        "windows" => {
            // By default LLVM's installer does not add its folder to `PATH`.
            let mut installed = variable("ProgramFiles").unwrap_or(r"C:\Program Files".into());
            installed.push(r"\LLVM\bin\LLVM-C.dll");
            vec![installed.into(), "LLVM-C.dll".into()]
        }
        // Distributions link rustc against the system's library.
        _ => vec![format!("libLLVM.so.{major}.1").into(), format!("libLLVM-{major}.so").into()],
    }
}

/// What installs a library that khal then finds on `os`.
pub fn remedy(os: &str) -> &'static str {
    match os {
        "macos" => "run `brew install llvm`",
        "windows" => "run `winget install LLVM.LLVM`",
        _ => "install Rust with rustup",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(os: &str, environment: &[(&str, &str)]) -> Vec<String> {
        let variable = |name: &str| Some(environment.iter().find(|it| it.0 == name)?.1.into());
        let text = |path: PathBuf| path.display().to_string().replace('\\', "/");
        installed(os, 22, variable).into_iter().map(text).collect()
    }

    #[test]
    fn a_mac_has_homebrews_library_of_rustcs_version_first() {
        let expected = [
            "/opt/homebrew/opt/llvm@22/lib/libLLVM.dylib",
            "/usr/local/opt/llvm@22/lib/libLLVM.dylib",
            "/opt/homebrew/opt/llvm/lib/libLLVM.dylib",
            "/usr/local/opt/llvm/lib/libLLVM.dylib",
            "/opt/local/libexec/llvm-22/lib/libLLVM.dylib",
        ];
        assert_eq!(paths("macos", &[]), expected);
        assert_eq!(paths("macos", &[("HOMEBREW_PREFIX", "/usr/local")]), expected);
        let own = paths("macos", &[("HOMEBREW_PREFIX", "/brew")]);
        assert_eq!(own[..2], ["/brew/opt/llvm@22/lib/libLLVM.dylib", expected[0]]);
        assert!(remedy("macos").contains("`brew install llvm`"));
    }

    #[test]
    fn windows_has_the_installers_library_or_one_on_the_path() {
        assert_eq!(paths("windows", &[]), ["C:/Program Files/LLVM/bin/LLVM-C.dll", "LLVM-C.dll"]);
        assert_eq!(paths("windows", &[("ProgramFiles", r"D:\P")])[0], "D:/P/LLVM/bin/LLVM-C.dll");
        assert!(remedy("windows").contains("`winget install LLVM.LLVM`"));
    }

    #[test]
    fn linux_has_the_distributions_library() {
        assert_eq!(paths("linux", &[]), ["libLLVM.so.22.1", "libLLVM-22.so"]);
    }

    #[test]
    fn a_sysroot_offers_only_libraries_of_rustcs_version() {
        let sysroot = tempfile::tempdir().unwrap();
        let own = [
            "bin/LLVM-C.dll",
            "bin/libLLVM-22-rust.dll",
            "lib/libLLVM.dylib",
            "lib/libLLVM.so.22.1",
        ];
        let others = ["lib/libLLVM-15.so", "lib/libLLVMCore.a", "bin/rustc.exe"];
        for file in own.iter().chain(&others).map(|file| sysroot.path().join(file)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        assert_eq!(in_sysroot(sysroot.path(), 22), own.map(|file| sysroot.path().join(file)));
    }
}
