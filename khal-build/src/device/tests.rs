//! The wrapper's decisions that need no compiler. Here there is none, so compiling anything is an error.

use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::*;
use crate::host::graph::Unit;
use crate::rustc::Invocation;

/// A device build in `folder`, for the triple `own`.
fn setup(folder: &TempDir) -> Setup {
    let root = Root {
        package: "program".to_owned(),
        manifest: "program/Cargo.toml".into(),
        name: "program".to_owned(),
        source: "program/src/main.rs".into(),
        crate_types: vec!["bin".to_owned()],
        cfgs: Vec::new(),
    };
    Setup {
        folder: folder.path().to_owned(),
        rustc: folder.path().join("no-rustc"),
        has_fma: false,
        is_exact: false,
        root,
        graph: Graph::default(),
        inherited: BTreeSet::new(),
        workspace: folder.path().to_owned(),
        triple: Some("own".to_owned()),
        wanted: None,
    }
}

fn invocation(setup: &Setup, words: &str) -> Invocation {
    let mut rustc = Invocation::default();
    rustc.extend(words.split_whitespace());
    rustc.extend(["--crate-name=a", "--out-dir", &setup.folder.to_string_lossy()]);
    rustc
}

fn write_at(file: &Path, text: &str, seconds: u64) {
    files::write(file, text).unwrap();
    files::set_modified(file, SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
}

#[test]
fn of_several_targets_only_the_programs_is_compiled() {
    let folder = TempDir::new().unwrap();
    let setup = setup(&folder);
    let other = invocation(&setup, "--crate-type=lib --target=other");
    // With no file, Cargo runs the wrapper again for the program of that target.
    files::write(&other.library(), "outdated").unwrap();
    assert!(wrapper::run(&setup, other.clone()).unwrap());
    assert!(!other.library().exists());

    let error = wrapper::run(&setup, invocation(&setup, "--crate-type=lib --target=own"));
    assert!(error.unwrap_err().to_string().contains("no-rustc"));
}

#[test]
fn only_a_local_macro_is_copied_again_when_the_hosts_changes() {
    for (flag, is_kept) in [("--cap-lints=allow", true), ("", false)] {
        let folder = TempDir::new().unwrap();
        let (mut setup, host) = (setup(&folder), folder.path().join("host"));
        let unit = Unit { library: host.clone(), is_macro: true, ..Unit::default() };
        setup.graph.libraries.insert(rustc::manifest(), unit);
        let rustc = invocation(&setup, &format!("--crate-type=proc-macro {flag}"));
        let copy = rustc.library();
        assert!(wrapper::run(&setup, rustc).unwrap());
        write_at(&copy, "", 1);
        let stub = files::modified(&copy);

        // A newer time has Cargo build the macro's dependents again.
        let force = |text, seconds| {
            write_at(&host, text, seconds);
            deferred::force(&setup, &copy).unwrap();
            (fs::read_to_string(&copy).unwrap(), files::modified(&copy) > stub)
        };
        assert_eq!(force("first", 2), ("first".to_owned(), false));
        let expected = if is_kept { ("first", false) } else { ("second", true) };
        assert_eq!(force("second", 3), (expected.0.to_owned(), expected.1));
    }
}

#[test]
fn a_tool_gets_a_hosts_library_only_with_its_features_and_its_own_dependencies() {
    let cases = [
        // Whether it suits tools, the feature wanted, and how the dependency was made.
        (true, "full", None, true),
        (false, "full", None, false),
        (true, "fold", None, false),
        (true, "full", Some("compiled"), false),
    ];
    for (suits_tools, feature, receipt, is_copied) in cases {
        let folder = TempDir::new().unwrap();
        let mut setup = setup(&folder);
        let dependency = Unit { id: "b".to_owned(), ..Unit::default() };
        let receipt = receipt.map_or(dependency.stamp(), String::from);
        files::write(&folder.path().join("b.forced"), receipt).unwrap();
        let host = Unit {
            manifest: rustc::manifest(),
            features: ["full", "parsing"].map(String::from).into(),
            library: folder.path().join("host.rlib"),
            dependencies: vec![dependency.id.clone()],
            suits_tools,
            ..Unit::default()
        };
        for kind in ["rlib", "rmeta"] {
            files::write(&host.library.with_extension(kind), kind).unwrap();
        }
        setup.graph.tools = vec![dependency, host];

        let mut rustc =
            invocation(&setup, &format!("--crate-type=lib --cfg=feature=\"{feature}\""));
        rustc.extend([&*format!("--extern=b={}", folder.path().join("libb.rmeta").display())]);
        let library = rustc.library();
        assert!(wrapper::run(&setup, rustc).unwrap());
        assert_eq!(deferred::force(&setup, &library).is_ok(), is_copied);
        for kind in ["rlib", "rmeta"] {
            assert_eq!(
                fs::read_to_string(library.with_extension(kind)).unwrap() == kind,
                is_copied
            );
        }
    }
}
