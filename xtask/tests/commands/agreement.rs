//! Host and device compute the same, or the build fails and says why.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::project::{REPOSITORY, assert_has, fail, succeed};
use crate::rebuilds::{MAIN, assert_both, function, library, workspace};

/// Each run gives another number, which is made of the file `input`, the count of runs and the opt-level.
const SCRIPT: &str = r#"
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let read = |file| fs::read_to_string(file).unwrap().parse::<u32>().unwrap();
    let (runs, level) = (read("runs") + 1, env::var("OPT_LEVEL").unwrap());
    fs::write("runs", runs.to_string()).unwrap();
    fs::write(env::var("OUT_DIR").unwrap() + "/made.rs", format!("{}{runs}", read("input"))).unwrap();
    println!("cargo::rustc-env=LEVEL={level}");
}
"#;

const MIXER: &str = r#"
pub fn value() -> u32 {
    include!(concat!(env!("OUT_DIR"), "/made.rs")) * 10 + u32::from(env!("LEVEL").as_bytes()[0] - b'0')
}
"#;

#[test]
fn a_build_script_runs_once_for_host_and_device() {
    let project = workspace("scripted");
    library(&project, "numbered", "numbered", "", "");
    let dependency = "dependencies.numbered.path = '../numbered'";
    library(&project, "scripted-mixer", "mixer", dependency, "pub use numbered::value;");
    for (file, text) in [("build.rs", SCRIPT), ("src/lib.rs", MIXER), ("input", "7"), ("runs", "0")]
    {
        project.write(&format!("numbered/{file}"), text);
    }
    project.replace(
        "Cargo.toml",
        "[workspace]",
        "[profile.dev.package.numbered]\nopt-level = 2\n[workspace]",
    );
    assert_both(&succeed(&mut project.cargo("run")), [1, 712, 0]);

    // The script does not declare this input, so only a clean runs it again.
    project.write("numbered/input", "8");
    succeed(&mut project.cargo("clean -p numbered"));
    assert_both(&succeed(&mut project.cargo("run")), [1, 822, 0]);
}

#[test]
fn the_users_own_script_runs_again_when_a_file_changes() {
    let project = workspace("rerun");
    let script = r#"fn main() {
        std::fs::copy("value.txt", std::env::var("OUT_DIR").unwrap() + "/value.rs").unwrap();
        khal_build::kernels()
    }"#;
    project.write("build.rs", script);
    project.write("src/helper.rs", r#"include!(concat!(env!("OUT_DIR"), "/value.rs"));"#);
    for value in [3, 4] {
        project.write("value.txt", &function(value));
        assert_both(&succeed(&mut project.cargo("run")), [value, 10, 0]);
    }
    assert!(!succeed(&mut project.cargo("run")).contains("Compiling"));
}

#[test]
fn a_file_that_is_saved_during_the_build_fails_it() {
    let project = workspace("saved");
    // This saves a file as the program's own crate starts.
    let saver = project.folder.join("saver");
    let script = "#!/bin/sh\n[ \"$CARGO_CRATE_NAME\" = saved ] && sleep 0.1 && cp new.rs \"$SAVED\"\nexec \"$@\"";
    project.write("saver", script);
    fs::set_permissions(&saver, fs::Permissions::from_mode(0o755)).unwrap();
    project.write("new.rs", &function(5));
    for (file, values) in [("saved-mixer/src/lib.rs", [1, 5, 0]), ("src/helper.rs", [5, 5, 0])] {
        project.write("README", file);
        let refused = fail(project.cargo("run").env("RUSTC_WRAPPER", &saver).env("SAVED", file));
        assert_has(&refused, &format!("{file} changed during the build"));
        assert_both(&succeed(&mut project.cargo("run")), values);
    }

    // So does a manifest that would give the device other features.
    let manifest =
        project.read("Cargo.toml").replace("default = [", "default = ['shipped/extra', ");
    project.write("new.rs", &manifest);
    let mut run = project.cargo("run");
    let refused = fail(run.env("RUSTC_WRAPPER", &saver).env("SAVED", "Cargo.toml"));
    assert_has(&refused, "khal cannot repeat this build for the device");
    assert_both(&succeed(&mut project.cargo("run")), [5, 5, 1]);

    project.write("new.rs", &manifest.replace("default = [", "default = ['own', "));
    let mut run = project.cargo("run");
    let refused = fail(run.env("RUSTC_WRAPPER", &saver).env("SAVED", "Cargo.toml"));
    assert_has(&refused, "`saved` has the features");
    project.write("Cargo.toml", &manifest);

    // A file from a machine whose clock is ahead was not saved just now.
    let file = File::options().write(true).open(project.folder.join("src/helper.rs")).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(3600)).unwrap();
    assert_both(&succeed(&mut project.cargo("run")), [5, 5, 1]);
}

#[test]
fn an_install_gives_the_device_the_versions_that_it_gives_the_host() {
    let project = workspace("installed");
    let mixer = project.folder.join("installed-mixer");
    let commit = |value| {
        library(&project, "installed-mixer", "mixer", "", &function(value));
        for words in ["init -b main", "add .", "commit --no-verify -m mixer"] {
            let mut git = Command::new("git");
            git.args([
                "-c",
                "user.name=test",
                "-c",
                "user.email=test",
                "-c",
                "commit.gpgsign=false",
            ]);
            succeed(git.current_dir(&mixer).args(words.split(' ')));
        }
    };
    commit(10);
    let source = format!("mixer.git = \"file://{}\"", mixer.display());
    project.replace("Cargo.toml", "mixer.path = 'installed-mixer'", &source);
    succeed(&mut project.cargo("update --workspace"));
    commit(11);
    let install = "install --debug --no-default-features --path . --root installed";
    succeed(&mut project.cargo(install));
    let program = project.folder.join("installed/bin/installed");
    assert_both(&succeed(&mut Command::new(program)), [1, 11, 0]);
}

#[test]
fn a_library_that_only_the_device_had_gets_the_hosts_build_once_there_is_one() {
    let project = workspace("promoted");
    for (file, text) in [("build.rs", SCRIPT), ("src/lib.rs", MIXER), ("input", "6"), ("runs", "0")]
    {
        project.write(&format!("promoted-mixer/{file}"), text);
    }
    project.replace(
        "promoted-shipped/Cargo.toml",
        ", mixer = '1' }",
        " }\ntarget.'cfg(khal_device)'.dependencies.mixer = '1'",
    );
    project.replace(
        "promoted-shipped/src/lib.rs",
        "mixer::value()",
        "cfg_select! { khal_device => mixer::value(), _ => 0 }",
    );
    assert_has(&succeed(&mut project.cargo("run")), "host [1, 0, 0], device [1, 610, 0]");

    project.replace("promoted-shipped/Cargo.toml", "cfg(khal_device)", "cfg(all())");
    project.replace("promoted-shipped/src/lib.rs", "_ => 0", "_ => mixer::value()");
    assert_both(&succeed(&mut project.cargo("run")), [1, 620, 0]);
}

#[test]
fn a_macro_is_the_hosts_own_and_may_run_cargo() {
    let project = workspace("expanded");
    let source = r#"
        #[proc_macro]
        pub fn value(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
            let mut cargo = std::process::Command::new(env!("CARGO"));
            assert!(cargo.args(["tree", "--offline", "--depth=0"]).output().unwrap().status.success());
            include_str!("../value.txt").parse().unwrap()
        }"#;
    library(&project, "expanded-macro", "table", "lib.proc-macro = true", source);
    project.replace(
        "Cargo.toml",
        "[dependencies]\n",
        "[dependencies]\ntable.path = 'expanded-macro'\n",
    );
    project.write("src/helper.rs", "pub fn value() -> u32 { table::value!() }");
    for value in [2, 3] {
        project.write("expanded-macro/value.txt", &value.to_string());
        assert_both(&succeed(&mut project.cargo("run")), [value, 10, 0]);
    }
}

#[test]
fn checks_that_flags_turn_off_are_off_on_the_device() {
    let project = workspace("unchecked");
    let source = "pub fn value() -> u32 { std::hint::black_box(u32::MAX) + 2 + cfg!(debug_assertions) as u32 }";
    project.write("src/helper.rs", source);
    succeed(&mut project.cargo("rustc --bin unchecked -- -Copt-level=1"));
    assert_both(&succeed(&mut Command::new(project.target.join("debug/unchecked"))), [1, 10, 0]);
}

#[test]
fn a_workspaces_other_members_are_left_alone_until_they_are_the_program() {
    let project = workspace("members");
    let manifest = format!(
        "dependencies = {{ khal = {{ git = '{0}', default-features = false }}, shipped.path = '../members-shipped' }}
         build-dependencies.khal-build = {{ git = '{0}', default-features = false }}",
        *REPOSITORY
    );
    let tests = MAIN.replace("fn main", "#[test] fn test");
    for name in ["member-a", "member-b"] {
        library(&project, name, name, &manifest, &tests);
        let script = SCRIPT.replace("fn main() {", "fn main() { khal_build::compiler();");
        for (file, text) in
            [("build.rs", &*script), ("src/helper.rs", MIXER), ("input", "5"), ("runs", "0")]
        {
            project.write(&format!("{name}/{file}"), text);
        }
    }
    library(
        &project,
        "member-c",
        "member-c",
        "",
        "#![allow(unexpected_cfgs)] #[cfg(khal_device)] compile_error!(\"no\");",
    );
    project.replace("Cargo.toml", "[workspace]", "[workspace]\nmembers = ['member-*']");
    let text = succeed(&mut project.cargo("test --workspace --lib -- --nocapture"));
    assert_eq!(text.matches("host [510, 10, 0], device [510, 10, 0]").count(), 2, "{text}");
    assert_eq!(["a", "b"].map(|name| project.read(&format!("member-{name}/runs"))), ["1", "1"]);
}

#[test]
fn a_project_that_is_moved_keeps_its_libraries_in_step() {
    let mut project = workspace("carried");
    assert_both(&succeed(&mut project.cargo("run")), [1, 10, 0]);
    let moved = project.folder.with_file_name("carried away");
    let _ = fs::remove_dir_all(&moved);
    fs::rename(&project.folder, &moved).unwrap();
    project.folder = moved;
    // A local type's kernel is found by its `TypeId`, which needs the host's metadata in each crate.
    project.replace(
        "carried-shipped/src/lib.rs",
        "out.write(1, mixer::value());",
        "out.write(1, 11);",
    );
    project.replace("src/main.rs", "struct Own;", "fn main() { struct Own;");
    project.replace("src/main.rs", "}\n\nfn main() {", "}");
    assert_both(&succeed(&mut project.cargo("run")), [1, 11, 0]);
}
