//! `cargo khal`, installed from the archives of `cargo package`, in a stranger's projects.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::archives::unpack_archives;
use crate::project::{Project, REPOSITORY, assert_has, fail, fresh, root, succeed};

const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Tool {
    bin: PathBuf,
    /// The table that stands in for a registry with khal's crates.
    patch: String,
}

static TOOL: LazyLock<Tool> = LazyLock::new(|| {
    let (mut sources, archives) = (Project::with_options("installer", &[]), fresh("tool archives"));
    let names = unpack_archives(&sources, &archives);
    let libraries = names.iter().filter(|name| name.starts_with("khal"));
    let paths = libraries.map(|name| format!("{name}.path = {:?}\n", archives.join(name)));
    let patch = format!("[patch.crates-io]\n{}", paths.collect::<String>());

    sources.folder = archives.join("cargo-khal");
    sources.write("Cargo.toml", &format!("{}[workspace]\n{patch}", sources.read("Cargo.toml")));
    fs::copy(root().join("Cargo.lock"), sources.folder.join("Cargo.lock")).unwrap();
    succeed(&mut sources.cargo("update --workspace"));
    let home = fresh("tool");
    succeed(sources.cargo("install --debug --locked --path . --root").arg(&home));
    fs::remove_dir_all(&sources.folder).unwrap();
    Tool { bin: home.join("bin"), patch }
});

/// `cargo khal`, in the project's folder.
fn khal(project: &Project, arguments: &str) -> Command {
    let first = [TOOL.bin.clone(), Path::new(env!("CARGO")).parent().unwrap().to_owned()];
    let rest = env::var_os("PATH").unwrap();
    let path = env::join_paths(first.into_iter().chain(env::split_paths(&rest))).unwrap();
    let mut command = project.cargo(&format!("khal {arguments}"));
    command.env("PATH", path);
    command
}

fn empty(name: &str) -> Project {
    let folder = fresh(&format!("strangers/{name}"));
    fs::create_dir_all(&folder).unwrap();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap().to_owned();
    Project { folder, target, environment: Vec::new() }
}

fn package(name: &str, version: &str, dependencies: &str) -> String {
    format!(
        "[package]\nname = '{name}'\nversion = '{version}'\nedition = '2024'\n\
         [dependencies]\n{dependencies}\n"
    )
}

#[test]
fn a_new_project_takes_the_tools_version_unless_told_otherwise() {
    let project = empty("released");
    succeed(&mut khal(&project, "new ."));
    assert_has(&project.read("Cargo.toml"), &format!("khal-std = {{ version = \"{VERSION}\" }}"));
    assert_has(&project.read("Cargo.lock"), "name = \"bytemuck\"");
    project.write("Cargo.toml", &(project.read("Cargo.toml") + &TOOL.patch));
    let report = succeed(&mut khal(&project, "doctor"));
    assert_has(&report, &format!("tool       khal {VERSION} from crates.io"));
    assert_has(&report, "tool archives, but this tool is from crates.io");

    let others = empty("others");
    succeed(khal(&others, "new by-path --path").arg(root()));
    assert_has(&others.read("by-path/Cargo.toml"), &format!("path = {:?}", root().join("khal")));
    succeed(&mut khal(&others, "new by-git --git https://a.test/khal --rev abc"));
    assert_has(&others.read("by-git/Cargo.toml"), "git = \"https://a.test/khal\", rev = \"abc\"");
    assert_has(&fail(&mut khal(&others, "new lost --path by-git")), "is no checkout of khal");
    assert!(!others.folder.join("lost").exists());
}

#[test]
fn the_commands_work_in_a_workspace_with_its_own_khal() {
    let project = empty("workspace");
    succeed(khal(&project, "new app --git").arg(&*REPOSITORY));
    project.replace("app/Cargo.toml", "[workspace]", "");
    fs::rename(project.folder.join("app/Cargo.lock"), project.folder.join("Cargo.lock")).unwrap();
    project.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['app', 'sums']");
    project.write("sums/Cargo.toml", &package("sums", "0.1.0", ""));
    project.write("sums/src/lib.rs", "pub fn case_sum(x: u32, _: &[u32]) -> u32 { x + 1 }");
    let within = |folder: &str, arguments: &str| {
        let mut command = khal(&project, arguments);
        command.current_dir(project.folder.join(folder));
        command
    };

    let text = succeed(&mut within("app/src", "inspect scale --emit ptx"));
    assert_has(&text, "mul.rn.f32");
    assert_has(&text, &format!("warning: the project uses khal {VERSION} from {}", *REPOSITORY));
    assert_has(&fail(&mut within("sums", "inspect")), "khal is not among the default dependencies");
    assert_has(&succeed(&mut within("sums", "inspect -p app")), "nothing to report: 1 of 1");

    succeed(&mut within("sums", "build-shaders --manifest-path ../Cargo.toml --out shaders"));
    assert_has(&project.read("sums/shaders/manifest.json"), "\"kernel\": \"app::scale\"");

    // The tool's own khal is in no registry, so only the workspace's can run this.
    assert_has(&fail(&mut within(".", "difftest")), "several packages; give -p");
    for (folder, arguments) in [("sums", "difftest"), (".", "difftest -p sums")] {
        let mut difftest = within(folder, arguments);
        let text = succeed(difftest.env("KHAL_TARGETS", "cpu-fibers").env("KHAL_DEVICE", "cpu"));
        assert_has(&text, "ok (1 values of x panic on both sides)\n1 passed, 0 failed");
    }
}

#[test]
fn another_version_of_khal_is_refused_before_any_code_is_made() {
    let project = empty("later");
    let patch = "[workspace]\nexclude = ['core']\n[patch.crates-io]\nkhal-core.path = 'core'";
    project.write("Cargo.toml", &(package("later", "0.1.0", "khal-core = '9'") + patch));
    project.write("core/Cargo.toml", &package("khal-core", "9.0.0", ""));
    project.write("src/lib.rs", "");
    project.write("core/src/lib.rs", "");

    let cause = format!("khal 9.0.0 from crates.io, but this tool is for khal {VERSION}");
    for arguments in ["inspect", "build-shaders --out shaders"] {
        let text = fail(&mut khal(&project, arguments));
        assert_has(&text, &format!("error: the project uses {cause}"));
        assert_has(&text, "`cargo install --locked cargo-khal --version 9.0.0`");
    }
    assert!(!project.folder.join("shaders").exists());
    assert_has(&succeed(&mut khal(&project, "doctor")), &cause);
}

#[test]
fn outside_a_project_it_says_what_to_give() {
    let project = empty("nowhere");
    // Every folder under the target folder is within khal's workspace.
    let outside = tempfile::tempdir().unwrap();
    for (arguments, advice) in [
        ("inspect", "name one with --manifest-path"),
        ("build-shaders --manifest-path absent", "cannot read absent"),
        ("difftest", "give a file, a crate or --random"),
    ] {
        assert_has(&fail(khal(&project, arguments).current_dir(outside.path())), advice);
    }
}
