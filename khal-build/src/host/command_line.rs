//! What a device build must repeat of the user's `cargo` command.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use lexopt::Arg::{Long, Short, Value};

/// The subcommands that make programs. No alias can have one of these names.
const BUILDS: &[&str] = &["bench", "build", "install", "run", "rustc", "test"];

/// The options of no interest here that take a value.
const WITH_VALUE: &str = "artifact-dir color directory jobs message-format print root target-dir";

/// The options of `cargo install` that choose a package.
const SOURCES: &str = "branch git index path registry rev tag vers version";

#[derive(Debug, Default, PartialEq)]
pub struct CommandLine {
    pub subcommand: String,
    /// Options that every subcommand takes.
    pub general: Vec<OsString>,
    /// The words that choose packages, their features, what is made of them, and for which triples.
    packages: Vec<OsString>,
    features: Vec<OsString>,
    outputs: Vec<OsString>,
    pub targets: Vec<OsString>,
    pub profile: String,
    /// Whether dev-dependencies take part in the choice of features.
    pub has_tests: bool,
    is_doctests_only: bool,
}

impl CommandLine {
    /// Reads Cargo's `arguments`. `alias` gives the words that a subcommand stands for, if any.
    pub fn parse(
        arguments: &[OsString],
        alias: &dyn Fn(&str) -> Option<Vec<OsString>>,
    ) -> Result<Self, lexopt::Error> {
        let mut line = Self::default();
        let mut parser = lexopt::Parser::from_args(arguments);
        // What follows `--` is for the program.
        while parser.try_raw_args().is_none_or(|rest| rest.peek() != Some("--".as_ref()))
            && let Some(argument) = parser.next()?
        {
            let name = match argument {
                Value(word) if line.subcommand.is_empty() => {
                    let word = word.to_string_lossy();
                    match (!BUILDS.contains(&&*word)).then(|| alias(&word)).flatten() {
                        Some(words) => {
                            let rest: Vec<OsString> = parser.raw_args()?.collect();
                            parser = lexopt::Parser::from_args(words.into_iter().chain(rest));
                        }
                        None => line.subcommand = word.into_owned(),
                    }
                    continue;
                }
                Value(_) if line.subcommand == "run" => break,
                Value(package) if line.subcommand == "install" => {
                    line.packages.push(package);
                    continue;
                }
                Value(_) => continue,
                Long(name) => name.to_owned(),
                Short(letter) => long_name(letter).to_owned(),
            };
            let flag = OsString::from(if name == "Z" { "-Z".into() } else { format!("--{name}") });
            match name.as_str() {
                "config" | "Z" => line.general.extend([flag, parser.value()?]),
                "frozen" | "locked" | "offline" => line.general.push(flag),
                "exclude" | "manifest-path" | "package" => {
                    line.packages.extend([flag, parser.value()?])
                }
                "all" | "workspace" => line.packages.push(flag),
                "features" => {
                    // macOS does not show an argument that is empty.
                    let is_option = |word: &OsStr| word.as_encoded_bytes().starts_with(b"-");
                    if parser
                        .try_raw_args()
                        .is_none_or(|it| it.peek().is_some_and(|it| !is_option(it)))
                    {
                        line.features.extend([flag, parser.value()?]);
                    }
                }
                "target" => line.targets.extend([flag, parser.value()?]),
                "all-features" | "ignore-rust-version" | "no-default-features" => {
                    line.features.push(flag);
                }
                "profile" => line.profile = parser.value()?.to_string_lossy().into_owned(),
                "release" => line.profile = "release".to_owned(),
                "debug" => line.profile = "dev".to_owned(),
                "doc" => line.is_doctests_only = true,
                "all-targets" | "benches" | "bins" | "examples" | "lib" | "tests" => {
                    line.has_tests |= !matches!(&*name, "bins" | "lib");
                    line.outputs.push(flag);
                }
                "bench" | "bin" | "crate-type" | "example" | "test" => {
                    line.has_tests |= matches!(&*name, "bench" | "example" | "test");
                    line.outputs.extend([flag, parser.value()?]);
                }
                _ if SOURCES.split(' ').any(|known| known == name) => {
                    line.packages.extend([flag, parser.value()?]);
                }
                _ if WITH_VALUE.split(' ').any(|known| known == name) => drop(parser.value()?),
                "" => {}
                _ => drop(parser.optional_value()),
            }
        }
        let subcommand = line.subcommand.as_str();
        line.has_tests |= matches!(subcommand, "bench" | "test");
        if line.profile.is_empty() {
            let profile = match subcommand {
                "bench" | "test" => subcommand,
                "install" => "release",
                _ => "dev",
            };
            line.profile = profile.to_owned();
        }
        Ok(line)
    }

    /// `cargo package` builds a copy of the package, alone. This makes `manifest`, which is the copy's, the
    /// selection.
    pub fn select_if_packaging(&mut self, manifest: &Path) {
        if matches!(&*self.subcommand, "package" | "publish") {
            self.packages = vec!["--manifest-path".into(), manifest.into()];
        }
    }

    /// A command that builds the very same crates, without the general options. It runs none of them, but it
    /// may start rustdoc.
    pub fn words(&self) -> Vec<OsString> {
        // Cargo refuses `--no-run` here, and with other programs selected it gives some crates other profiles.
        let own = match self.is_doctests_only {
            true => [vec!["test".into(), "--doc".into()], self.selection()].concat(),
            false => self.words_for_any_target(),
        };
        [own, self.targets.clone()].concat()
    }

    /// A command that builds at least those crates and runs nothing, without `--target`.
    pub fn words_for_any_target(&self) -> Vec<OsString> {
        let start: &[&str] = match &*self.subcommand {
            subcommand @ ("bench" | "test") => &[subcommand, "--no-run"],
            subcommand @ ("install" | "rustc") => &[subcommand],
            _ => &["build"],
        };
        [start.iter().map(From::from).collect(), self.selection(), self.outputs.clone()].concat()
    }

    /// The options that decide the packages, their features and their profile.
    pub fn selection(&self) -> Vec<OsString> {
        [&self.packages[..], &self.features, &["--profile".into(), (&self.profile).into()]].concat()
    }
}

/// The empty name for a flag that is of no interest.
fn long_name(letter: char) -> &'static str {
    match letter {
        'C' => "directory",
        'F' => "features",
        'Z' => "Z",
        'j' => "jobs",
        'm' => "manifest-path",
        'p' => "package",
        'r' => "release",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<OsString> {
        text.split_whitespace().map(From::from).collect()
    }

    fn parse(text: &str) -> CommandLine {
        let alias = |name: &str| match name {
            "r" => Some(words("run")),
            "demo" => Some(words("r -qp demo --")),
            _ => None,
        };
        CommandLine::parse(&words(text), &alias).unwrap()
    }

    #[test]
    fn every_spelling_of_an_option_is_repeated() {
        let line = parse("--config=a=1 -v test name -vrpone -F=x/y --package two -j 2 --offline");
        assert_eq!(line.general, words("--config a=1 --offline"));
        assert_eq!(line.packages, words("--package one --package two"));
        assert_eq!(line.features, words("--features x/y"));
        assert_eq!((&*line.profile, line.has_tests), ("release", true));
    }

    #[test]
    fn the_programs_arguments_are_not_cargos() {
        for text in ["run --bin b -- -F x", "run --bin b input -F x", "test -- -F x", "demo -F x"] {
            assert_eq!(parse(text).features, words(""), "{text}");
        }
        assert_eq!(parse("run --bin b -F x").features, words("--features x"));
        let repeated = words("build --profile dev --bin b --target t");
        assert_eq!(parse("run --bin b --target=t -- --lib").words(), repeated);
        assert_eq!(parse("build --target a --target=b").targets, words("--target a --target b"));
        assert_eq!(parse("demo").packages, words("--package demo"));
    }

    #[test]
    fn each_subcommand_has_its_own_defaults() {
        let summary = |text| {
            let line = parse(text);
            (line.profile, line.has_tests)
        };
        assert_eq!(summary("build"), ("dev".into(), false));
        assert_eq!(summary("r --example e --profile fast"), ("fast".into(), true));
        assert_eq!(summary("bench"), ("bench".into(), true));
        assert_eq!(summary("install --path ."), ("release".into(), false));
    }

    #[test]
    fn an_install_is_repeated_with_its_source_and_without_its_root() {
        let line = parse("install --git u --rev=r one --root here -f --features --locked");
        assert_eq!(line.words(), words("install --git u --rev r one --profile release"));
        assert_eq!(line.general, words("--locked"));
    }
}
