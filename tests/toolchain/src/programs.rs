//! Programs that Cargo builds, with the one-line build script.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::fixture::{folder, lock, root};

crate::tests![a_program_launches_a_kernel_from_git, the_outside_backend_passes_its_tests];

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
    text
}

fn write(path: PathBuf, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn target() -> PathBuf {
    root().join("target/fixtures")
}

/// The toolchain's own cargo, with no rustup proxy to find and no library path.
fn bare_cargo(package: &Path) -> Command {
    let tools =
        Path::new(run(Command::new("rustc").args(["--print", "sysroot"])).trim()).join("bin");
    let path = env::var_os("PATH").unwrap();
    let path = env::split_paths(&path).filter(|folder| !folder.join("rustup").exists());
    let mut cargo = Command::new(tools.join("cargo"));
    cargo.env("PATH", env::join_paths([tools].into_iter().chain(path)).unwrap());
    for name in
        ["LD_LIBRARY_PATH", "RUSTUP_TOOLCHAIN", "RUSTUP_HOME", "KHAL_TARGETS", "KHAL_DEVICE"]
    {
        cargo.env_remove(name);
    }
    cargo.current_dir(package).env("CARGO_TARGET_DIR", target());
    cargo
}

/// Makes the repository of the kernel library, and gives its address.
fn publish(repository: &Path) -> String {
    let manifest = "package = { name = 'shipped', edition = '2024' }\n\
                    features.masked = []\n\
                    dependencies.khal-std = '0.1'\n";
    write(repository.join("Cargo.toml"), manifest);
    write(repository.join("src/lib.rs"), include_str!("../fixtures/shipped/src/lib.rs"));
    let commit =
        "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -m kernels";
    for arguments in ["init", "add .", commit] {
        run(Command::new("git").current_dir(repository).args(arguments.split(' ')));
    }
    format!("file://{}", repository.display())
}

fn a_program_launches_a_kernel_from_git() {
    let place = Path::new(env!("CARGO_TARGET_TMPDIR")).join("from-git");
    let _ = fs::remove_dir_all(&place);
    let (address, program, khal) =
        (publish(&place.join("shipped")), place.join("program"), root().display());
    let manifest = format!(
        "package = {{ name = 'program', edition = '2024' }}\n\
         workspace = {{}}\n\
         profile.dev.debug = 'line-tables-only'\n\
         dependencies.khal = {{ path = '{khal}/khal', default-features = false }}\n\
         dependencies.shipped = {{ git = '{address}', features = ['masked'] }}\n\
         build-dependencies.khal-build = {{ path = '{khal}/khal-build', default-features = false, features = ['cuda'] }}\n\
         patch.crates-io.khal-std.path = '{khal}/khal-std'\n"
    );
    write(program.join("Cargo.toml"), &manifest);
    write(program.join("build.rs"), "fn main() { khal_build::kernels() }");
    lock(&program);

    // Only PTX holds these numbers as decimal text.
    let holds = |file: &str, number: u32| {
        let bytes = fs::read(target().join("debug").join(file)).unwrap();
        String::from_utf8_lossy(&bytes).contains(&format!(", {number};"))
    };
    let (mask, first, second) = (1_592_594_996, 1_234_567_891, 1_987_654_321);
    let source = fs::read_to_string(folder("program").join("src/main.rs")).unwrap();
    let with = |factor: u32| source.replace(&first.to_string(), &factor.to_string());
    for (factor, other) in [(first, second), (second, first)] {
        write(program.join("src/main.rs"), &with(factor));
        assert_eq!(
            run(bare_cargo(&program).arg("run")),
            u32::wrapping_mul(7 ^ mask, factor).to_string()
        );
        assert!(holds("program", mask) && holds("program", factor) && !holds("program", other));
    }

    // A library's shaders reach the programs that use it.
    fs::remove_file(program.join("src/main.rs")).unwrap();
    write(program.join("src/lib.rs"), &with(first).replace("fn main", "pub fn main"));
    write(program.join("examples/user.rs"), "use program::main;");
    run(bare_cargo(&program).args(["run", "--example", "user"]));
    assert!(holds("examples/user", mask) && holds("examples/user", first));
}

fn the_outside_backend_passes_its_tests() {
    let package = root().join("examples/external-backend");
    lock(&package);
    run(bare_cargo(&package).arg("test"));
}
