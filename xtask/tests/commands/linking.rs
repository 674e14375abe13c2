//! Each kind of program gets its device code, from `kernels!` or from the linker wrapper.

use std::process::Command;

use cargo_metadata::Message;

use crate::project::{KERNELS, Project, REPOSITORY, assert_has, fail, succeed};

/// `line` is in the root of each program.
fn every_kind_gets_device_code(project: &Project, line: &str) {
    project.replace("Cargo.toml", "[workspace]", "[lib]\nname = 'kinds'\n[workspace]");
    let kernel = "use khal_std::prelude::*;
        #[kernel(workgroup_size = 1)]
        pub fn fill<B: Backend, const N: u32>(_: Lane<B>, out: SliceMut<B, u32>) { out.write(0, N) }
        pub fn check<const N: u32>() {
            let device = khal::Device::cpu().unwrap();
            let mut out = device.zeros::<u32>(1).unwrap();
            fill::<N>::launch(&device, khal::Grid::covering(1), &mut out).unwrap();
            assert_eq!(out.to_vec().unwrap(), [N]);
            let mode = device.cpu_mode::<fill<N>>().unwrap().to_string();
            assert!(mode.starts_with(\"split\"), \"{mode}\");
            println!(\"ran {N}\");
        }";
    let test = |number| format!("#[test] fn test() {{ kinds::check::<{number}>() }}");
    let main = |number| format!("fn main() {{ kinds::check::<{number}>() }} {line}");
    let library = format!(
        "/// ```\n/// {line} kinds::shipped()\n/// ```\npub fn shipped() {{ check::<1>(); \
         std::hint::black_box(()) }} {line}"
    );
    let unit_test = test(2).replace("kinds", "crate");
    project.write("src/lib.rs", &format!("{kernel}\n{library}\n{unit_test}"));
    project.write("src/main.rs", &(main(3) + &test(4)));
    let variables = "const _: &str = concat!(env!(\"CARGO_BIN_EXE_all-kinds\"), env!(\"CARGO_TARGET_TMPDIR\"));";
    project.write("tests/kinds.rs", &(test(5) + variables + line));
    let program = "[[bin]]\nname = 'all-kinds'\npath = 'src/main.rs'\n[workspace]";
    project.replace("Cargo.toml", "[workspace]", program);
    project.write("examples/kinds.rs", &main(6));
    project.write("benches/kinds.rs", &(test(7) + line));

    let mut text =
        succeed(&mut project.cargo("test --lib --bins --tests --benches -- --nocapture"));
    text += &succeed(&mut project.cargo("r"));
    text += &succeed(&mut project.cargo("run --example kinds"));
    (2..=7).for_each(|number| assert_has(&text, &format!("ran {number}\n")));
    assert_has(&succeed(&mut project.cargo("test --doc")), "1 passed");

    let shared = "[[example]]\nname = 'shared'\ncrate-type = ['cdylib']\n[workspace]";
    project.replace("Cargo.toml", "[workspace]", shared);
    project.write("examples/shared.rs", &format!("#[unsafe(no_mangle)] pub {}", main(8)));
    succeed(&mut project.cargo("build --example shared"));
    assert!(project.holds("debug/examples/libshared.so", "\"kernel\": \"kinds::fill<8>\""));

    let exported = "#[unsafe(no_mangle)] pub fn exported() { check::<9>() }";
    project.write("src/lib.rs", &format!("{kernel}\n{exported} {line}"));
    succeed(&mut project.cargo("rustc --lib --crate-type cdylib"));
    assert!(project.holds("debug/libkinds.so", "\"kernel\": \"kinds::fill<9>\""));
}

#[test]
fn every_kind_of_program_gets_device_code() {
    // Their files have the same names, so the two cannot run side by side.
    every_kind_gets_device_code(&Project::new("kinds").with_targets("cpu"), KERNELS);
    let wrapped = Project::new("wrapped-kinds").with_targets("cpu").with_linker_wrapper();
    every_kind_gets_device_code(&wrapped, "");
}

#[test]
fn a_c_program_runs_the_kernels_of_a_static_library() {
    let project = Project::new("archive").with_targets("cpu");
    project.write("src/lib.rs", &format!("{}{KERNELS}", include_str!("ambiguous/plugin.rs")));
    project.write("src/own.rs", "7");
    project.replace("Cargo.toml", "[workspace]", "[lib]\ncrate-type = ['staticlib']\n[workspace]");
    succeed(&mut project.cargo("build --lib"));
    project.write("main.c", "unsigned run_7(void); int main(void) { return run_7() != 7; }");
    let mut cc = Command::new("cc");
    cc.current_dir(&project.folder).arg("main.c").arg(project.target.join("debug/libarchive.a"));
    succeed(cc.arg("-lm"));
    succeed(&mut Command::new(project.folder.join("a.out")));
}

#[test]
fn what_a_gpu_cannot_run_is_a_compiler_error_at_its_line() {
    let project = Project::new("diagnosed").with_targets("cuda");
    project.replace("src/main.rs", "let index =", "std::process::id(); let index =");
    let text = fail(&mut project.cargo("build"));
    assert_has(
        &text,
        "error: kernel `diagnosed::scale` cannot be compiled for cuda: a kernel cannot",
    );
    assert_has(&text, "10 |     std::process::id(); let index");
    assert!(!text.contains("linking with"), "{text}");

    let json = project.cargo("build --message-format=json").output().unwrap().stdout;
    let first = Message::parse_stream(&*json).find_map(|message| match message.unwrap() {
        Message::CompilerMessage(it) if it.target.name == "diagnosed" => Some(it.message.spans),
        _ => None,
    });
    let span = &first.unwrap()[0];
    assert_eq!((&*span.file_name, span.line_start, span.column_start), ("src/main.rs", 10, 5));

    project.write("build.rs", "fn main() {}");
    succeed(&mut project.cargo("clean -p diagnosed"));
    assert_has(
        &fail(&mut project.cargo("build")),
        "a build.rs with `fn main() { khal_build::compiler() }`",
    );
}

#[test]
fn the_linker_wrapper_follows_the_variables_and_spares_a_test_with_no_launch() {
    let project = Project::new("wrapped").with_linker_wrapper();
    for (targets, has_ptx) in [("cuda", true), ("cpu-fibers", false), ("cuda", true)] {
        succeed(project.cargo("build").env("KHAL_TARGETS", targets));
        assert_eq!(project.holds("debug/wrapped", ".entry wrapped"), has_ptx, "{targets}");
    }
    project.write("tests/idle.rs", "#[cfg(khal_device)] compile_error!(\"no\"); #[test] fn t() {}");
    assert_has(&succeed(project.cargo("test --test idle").env("KHAL_TARGETS", "cuda")), "1 passed");
}

#[test]
#[ignore = "it needs Clang and mold"]
fn the_linker_wrapper_runs_the_linker_that_clang_is_told_to() {
    let project = Project::new("moulded").with_targets("cpu").with_linker_wrapper();
    let mut build = project.cargo("build --no-default-features --target host-tuple");
    succeed(build.env("RUSTFLAGS", "-Clinker=clang -Clink-arg=--ld-path=mold"));
    let program = format!("{}-unknown-linux-gnu/debug/moulded", std::env::consts::ARCH);
    assert!(project.holds(&program, "mold ") && project.holds(&program, "\"target\": \"cpu\""));
    assert_has(&succeed(&mut Command::new(project.target.join(program))), "[2.0, 4.0, 6.0]");
}

#[test]
fn a_package_is_verified_with_its_kernels() {
    let project = Project::new("published").with_targets("cpu");
    let version = format!("version = '{}', git", env!("CARGO_PKG_VERSION"));
    project.replace("Cargo.toml", "{ git", &format!("{{ {version}"));
    // This stands in for a registry with khal's crates.
    let patch = |name| format!("patch.crates-io.{name}.git = '{}'\n", *REPOSITORY);
    project.write(".cargo/config.toml", &["khal", "khal-std", "khal-build"].map(patch).concat());
    let text = succeed(&mut project.cargo("package --allow-dirty"));
    assert_has(&text, "Verifying published");
}

#[test]
fn a_shared_library_that_only_a_build_script_uses_needs_no_device_code() {
    let project = Project::new("tooled").with_targets("cpu");
    let manifest = format!(
        "package = {{ name = 'both', edition = '2024' }}
         lib.crate-type = ['cdylib', 'rlib']
         build-dependencies.khal-build.git = '{}'",
        *REPOSITORY
    );
    project.write("both/Cargo.toml", &manifest);
    project.write("both/build.rs", "fn main() { khal_build::kernels() }");
    project.write("both/src/lib.rs", "");
    project.replace(
        "Cargo.toml",
        "[build-dependencies]\n",
        "[build-dependencies]\nboth.path = 'both'\n",
    );
    assert_has(&succeed(&mut project.cargo("run")), "[2.0, 4.0, 6.0]");
}
