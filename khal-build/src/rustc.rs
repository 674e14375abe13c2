//! A command line that Cargo gives rustc or rustdoc.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The options that are read or changed here. Each takes a value.
const OPTIONS: &str = "-C --cap-lints --cfg --crate-name --crate-type --emit --error-format --extern --out-dir --target";

/// The `-C` options of a library that ask nothing of the programs that link it.
const SELF_CONTAINED: &str = "codegen-units debug-assertions debuginfo embed-bitcode extra-filename link-arg \
                              link-args linker metadata opt-level overflow-checks split-debuginfo strip target-cpu";

/// rustc's arguments, in which each of [`OPTIONS`] and its value are two words.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Invocation(pub Vec<String>);

/// The checks that a crate is compiled with.
#[derive(Clone, Copy, Debug, Default, Deserialize, Hash, PartialEq, Serialize)]
pub struct Checks {
    pub debug_assertions: bool,
    pub overflow: bool,
}

impl Invocation {
    /// Reads `arguments`, with the lines of each `@file` in its place.
    pub fn parse(arguments: &[OsString]) -> Result<Self> {
        let mut invocation = Self::default();
        for argument in arguments.iter().map(|argument| argument.to_string_lossy()) {
            match argument.strip_prefix('@').map(Path::new) {
                Some(file) => {
                    invocation.extend(fs::read_to_string(file).map_err(Error::file(file))?.lines());
                }
                None => invocation.extend([&*argument]),
            }
        }
        Ok(invocation)
    }

    pub fn extend<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) {
        for word in words {
            let word = word.replacen("--codegen=", "-C", 1);
            let joined = word.strip_prefix("-C").filter(|value| !value.is_empty());
            let joined = joined.map(|value| ("-C", value)).or(word.split_once('='));
            match joined.filter(|(option, _)| OPTIONS.split(' ').any(|known| known == *option)) {
                Some((option, value)) => self.0.extend([option, value].map(From::from)),
                None if word == "--codegen" => self.0.push("-C".to_owned()),
                None if word == "-O" => self.0.extend(["-C", "opt-level=3"].map(From::from)),
                None => self.0.push(word),
            }
        }
    }

    pub fn values(&self, option: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.0.windows(2).filter(move |pair| pair[0] == option).map(|pair| &*pair[1])
    }

    pub fn value(&self, option: &str) -> Option<&str> {
        self.values(option).next()
    }

    /// The values of `-C name`. One that is left out is `yes`.
    pub fn codegen(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        let settings = self.values("-C").map(|it| it.split_once('=').unwrap_or((it, "yes")));
        settings.filter(move |(key, _)| key.replace('_', "-") == name).map(|(_, value)| value)
    }

    /// Removes each `option` whose value `is_unwanted`.
    pub fn remove(&mut self, option: &str, is_unwanted: impl Fn(&str) -> bool) {
        while let Some(at) = self.0.windows(2).position(|it| it[0] == option && is_unwanted(&it[1]))
        {
            self.0.drain(at..at + 2);
        }
    }

    /// Removes each `-C` that has one of `names`, which spaces separate.
    pub fn remove_codegen(&mut self, names: &str) {
        self.remove("-C", |setting| {
            let key = setting.split('=').next().unwrap_or_default().replace('_', "-");
            names.split(' ').any(|name| name == key)
        });
    }

    pub fn name(&self) -> &str {
        self.value("--crate-name").unwrap_or_default()
    }

    pub fn has_type(&self, kind: &str) -> bool {
        self.values("--crate-type").any(|list| list.split(',').any(|it| it == kind))
    }

    /// Whether it is a test or a benchmark, for which Cargo names no type.
    pub fn is_test(&self) -> bool {
        self.value("--crate-type").is_none()
    }

    pub fn is_executable(&self) -> bool {
        self.is_test() || self.has_type("bin")
    }

    pub fn is_build_script(&self) -> bool {
        self.has_type("bin") && self.name().starts_with("build_script_")
    }

    /// Whether Cargo downloaded its package, whose files then never change.
    pub fn is_downloaded(&self) -> bool {
        self.value("--cap-lints").is_some()
    }

    /// Whether it makes an rlib that never changes, and that any macro or build script can link.
    pub fn suits_tools(&self) -> bool {
        let mut names = self.values("-C").filter_map(|setting| setting.split('=').next());
        self.is_downloaded()
            && self.values("--crate-type").all(|kind| kind == "lib" || kind == "rlib")
            && self.value("--target").is_none()
            && names.all(|name| SELF_CONTAINED.split(' ').any(|known| known == name))
            && !self.0.iter().any(|word| word.starts_with("-Z"))
    }

    /// Whether its crate has debug assertions, and overflow checks. Unless they are given, the first follow the
    /// opt-level, and the second follow the first.
    pub fn checks(&self) -> Checks {
        let is_on = |name| {
            let value = self.codegen(name).next_back();
            value.map(|value| !matches!(value, "n" | "no" | "off" | "false"))
        };
        let is_plain = || self.codegen("opt-level").next_back().is_none_or(|level| level == "0");
        let debug_assertions = is_on("debug-assertions").unwrap_or_else(is_plain);
        Checks { debug_assertions, overflow: is_on("overflow-checks").unwrap_or(debug_assertions) }
    }

    pub fn features(&self) -> BTreeSet<String> {
        let features = self.values("--cfg").filter_map(|cfg| cfg.strip_prefix("feature="));
        features.map(|name| name.trim_matches('"').to_owned()).collect()
    }

    /// The root file of its crate. Cargo puts that before any other word that names a file.
    pub fn source(&self, folder: &Path) -> Option<PathBuf> {
        let mut words = self.0.iter().skip_while(|word| *word != "--crate-name").skip(2);
        words.find_map(|word| Some(folder.join(word)).filter(|file| file.is_file()))
    }

    /// Its package's `Cargo.toml`, which starts from the workspace if the package is in that. Cargo takes such a
    /// crate as fresh wherever the workspace is. This process must have rustc's environment and folder.
    pub fn portable_manifest(&self) -> PathBuf {
        let is_in_workspace = self.source("".as_ref()).is_some_and(|file| file.is_relative());
        let (manifest, folder) = (manifest(), env::current_dir().ok().filter(|_| is_in_workspace));
        let relative =
            folder.and_then(|folder| manifest.strip_prefix(folder).ok().map(Path::to_owned));
        relative.unwrap_or(manifest)
    }

    /// The files of its direct dependencies.
    pub fn externs(&self) -> impl Iterator<Item = &Path> {
        self.values("--extern").filter_map(|it| Some(Path::new(it.split_once('=')?.1)))
    }

    /// What the names of its output files have in common.
    pub fn stem(&self) -> String {
        format!("{}{}", self.name(), self.codegen("extra-filename").next_back().unwrap_or_default())
    }

    /// The output file whose name is its stem between `prefix` and `suffix`.
    pub fn output(&self, prefix: &str, suffix: &str) -> PathBuf {
        let folder = Path::new(self.value("--out-dir").unwrap_or_default());
        folder.join(format!("{prefix}{}{suffix}", self.stem()))
    }

    /// The file that its dependents name, if it is a macro, and otherwise its rlib.
    pub fn library(&self) -> PathBuf {
        match self.has_type("proc-macro") {
            true => self.output(env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX),
            false => self.output("lib", ".rlib"),
        }
    }

    /// The files that Cargo may expect of a library, on any system.
    pub fn library_files(&self) -> Vec<PathBuf> {
        let mut files = vec![self.library(), self.output("lib", ".rmeta")];
        if ["cdylib", "dylib", "staticlib"].iter().any(|kind| self.has_type(kind)) {
            files.extend([".so", ".dylib", ".a"].map(|suffix| self.output("lib", suffix)));
            files.extend([".dll", ".lib", ".wasm"].map(|suffix| self.output("", suffix)));
        }
        files
    }

    /// A command that runs `rustc` with these arguments. They go in a file, since Windows limits a command's
    /// length.
    pub fn command(&self, rustc: &Path) -> Result<Command> {
        let file = self.output("", ".arguments");
        fs::write(&file, self.0.join("\n")).map_err(Error::file(&file))?;
        let mut command = Command::new(rustc);
        command.arg(format!("@{}", file.display()));
        Ok(command)
    }
}

/// The `Cargo.toml` of the package that Cargo has started this process for.
pub fn manifest() -> PathBuf {
    env::var_os("CARGO_MANIFEST_PATH").unwrap_or_default().into()
}

/// The file beside the `library` that has the same stem, and `suffix`.
pub fn beside(library: &Path, suffix: &str) -> PathBuf {
    let stem = library.file_stem().unwrap_or_default().to_string_lossy();
    let has_prefix = library.extension().is_some_and(|extension| extension != "dll");
    let stem = stem.strip_prefix("lib").filter(|_| has_prefix).unwrap_or(&stem);
    library.with_file_name(format!("{stem}{suffix}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_option_is_read() {
        let words = "-Cdebug_assertions --codegen=opt-level=1 --codegen opt-level=2 --cfg=a=\"b\" \
                     --cfg feature=\"c\" --extern=d=lib/libd-1.rlib --extern proc_macro --edition=2024";
        let mut rustc = Invocation::default();
        rustc.extend(words.split(' '));
        assert_eq!(Vec::from_iter(rustc.codegen("opt-level")), ["1", "2"]);
        assert_eq!(rustc.codegen("debug-assertions").next(), Some("yes"));
        assert_eq!(rustc.features(), ["c".to_owned()].into());
        assert_eq!(Vec::from_iter(rustc.externs()), ["lib/libd-1.rlib"].map(Path::new));
        rustc.remove_codegen("opt-level debug-assertions");
        assert_eq!(rustc.0[..2], ["--cfg", "a=\"b\""]);
    }

    #[test]
    fn checks_follow_the_last_opt_level_unless_they_are_given() {
        let cases = [
            ("", (true, true)),
            ("-Copt-level=0 -O", (false, false)),
            ("-Copt-level=1 -Cdebug-assertions", (true, true)),
            ("-Coverflow-checks=on -Coverflow_checks=no", (true, false)),
        ];
        for (words, (debug_assertions, overflow)) in cases {
            let mut rustc = Invocation::default();
            rustc.extend(words.split(' '));
            assert_eq!(rustc.checks(), Checks { debug_assertions, overflow }, "{words}");
        }
    }

    #[test]
    fn only_a_downloaded_rlib_for_this_machine_with_plain_flags_suits_tools() {
        let suits = |words: &str| {
            let mut rustc = Invocation::default();
            rustc.extend(words.split(' '));
            rustc.suits_tools()
        };
        let plain = "--crate-type=lib -Copt-level=3 -Cmetadata=1";
        assert!(suits(&format!("{plain} --cap-lints=allow")) && !suits(plain));
        let others =
            "--target=t --crate-type=dylib -Cpanic=abort -Clinker-plugin-lto -Zsanitizer=address";
        for word in others.split(' ') {
            assert!(!suits(&format!("{plain} --cap-lints=allow {word}")), "{word}");
        }
    }

    #[test]
    fn a_librarys_prefix_depends_on_its_kind() {
        for (library, list) in
            [("liblibc-1.rmeta", "libc-1.d"), ("libm_macros-1.dll", "libm_macros-1.d")]
        {
            assert_eq!(beside(library.as_ref(), ".d"), Path::new(list));
        }
    }
}
