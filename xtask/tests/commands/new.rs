//! `new`, and everyday work on the project that it writes.

use std::fs;

use crate::project::{Project, REPOSITORY, assert_has, fail, fresh, succeed, xtask};

/// The template's kernel, with a factor of 2.5 or 3.5 built in, as PTX spells it.
const FACTORS: [(&str, &str); 2] =
    [("* factor * 2.5)", "0f40200000"), ("* factor * 3.5)", "0f40600000")];

#[test]
fn from_git_it_runs_passes_its_test_and_rebuilds_only_after_a_change() {
    let project = Project::new("from-git");
    assert_has(&succeed(&mut project.cargo("run")), "[2.0, 4.0, 6.0]");
    for target in ["cuda", "spirv", "cpu"] {
        assert!(project.holds("debug/from-git", &format!("\"target\": \"{target}\"")), "{target}");
    }
    let tested = succeed(&mut project.cargo("test"));
    assert_has(&tested, "test every_device_scales ... ok");
    assert!(!tested.contains("warning"), "{tested}");
    for again in ["run", "test", "build"] {
        let text = succeed(&mut project.cargo(again));
        assert!(!text.contains("Compiling"), "{text}");
    }

    project.replace("src/main.rs", "* factor)", FACTORS[0].0);
    assert_has(&succeed(&mut project.cargo("run")), "[5.0, 10.0, 15.0]");
    assert!(project.holds("debug/from-git", FACTORS[0].1));

    succeed(project.cargo("build").env("KHAL_TARGETS", "vulkan"));
    assert!(!project.holds("debug/from-git", FACTORS[0].1));
    let refused = fail(project.cargo("build").env("KHAL_TARGETS", "vulcan"));
    assert_has(&refused, "names `vulcan`, and this build has cpu, cpu-fibers, cuda, vulkan");
    let not_text: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"cuda\xff");
    let refused = fail(project.cargo("build").env("KHAL_TARGETS", not_text));
    assert_has(&refused, "KHAL_TARGETS names `cuda\u{fffd}`");
    let refused = fail(project.cargo("build").env("KHAL_SPECIALIZE", "yes"));
    assert_has(&refused, "KHAL_SPECIALIZE must be 0 or 1");

    // The manifest's name for the target is accepted too, but messages use the user's.
    project.replace("src/main.rs", FACTORS[0].0, "* { std::process::id(); factor })");
    let refused = fail(project.cargo("build").env("KHAL_TARGETS", "spirv"));
    assert_has(&refused, "cannot be compiled for vulkan: a kernel cannot call");
}

#[test]
fn a_check_compiles_no_device_code_and_leaves_none_stale() {
    // With no LLVM, any command that compiles a kernel fails.
    let mut project = Project::new("checked").with_targets("cuda");
    project.environment.push(("KHAL_LIBLLVM", "/no/libLLVM.so".to_owned()));
    succeed(&mut project.cargo("check --all-targets"));
    let refused = fail(&mut project.cargo("build"));
    for part in ["no usable libLLVM", "uses LLVM 2", "/no/libLLVM.so: cannot open", "help: set"] {
        assert_has(&refused, part);
    }
    let advised = succeed(project.cargo("run").env("KHAL_TARGETS", "cpu"));
    assert_has(&advised, "kernels will run only on the CPU, as fibers");
    project.environment.pop();

    project.replace("src/main.rs", "* factor)", "* factor as u8)");
    for command in ["check", "build"] {
        let text = fail(&mut project.cargo(command));
        assert_eq!(text.matches("error[E").count(), 1, "{text}");
        assert_has(&text, "--> src/main.rs:12:");
    }
    let mut before = "* factor as u8)";
    for (source, ptx) in FACTORS {
        project.replace("src/main.rs", before, source);
        succeed(&mut project.cargo("check"));
        succeed(&mut project.cargo("build"));
        assert!(project.holds("debug/checked", ptx));
        before = source;
    }
    assert!(!project.holds("debug/checked", FACTORS[0].1));
}

#[test]
fn a_build_scripts_options_and_other_work_are_kept() {
    let project = Project::new("outside").with_targets("toy,cuda");
    let dependency = |name| format!("{name} = {{ git = '{}' }}\n", *REPOSITORY);
    for (table, name) in
        [("[dependencies]\n", "khal-core"), ("[build-dependencies]\n", "khal-compiler")]
    {
        project.replace("Cargo.toml", table, &format!("{table}{}", dependency(name)));
    }
    project
        .write("src/lib.rs", include_str!("../../../tests/toolchain/fixtures/outside/src/lib.rs"));
    project.replace("src/main.rs", "use khal::", "use outside as _;\nuse khal::");
    let script = "use khal_compiler::{Kernel, Result, Symbol, Target, llvm::Function};
        struct Toy;
        impl Target for Toy {
            fn name(&self) -> &str { \"toy\" }
            fn extension(&self) -> &str { \"txt\" }
            fn bind(&self, _: Function, _: &Symbol) {}
            fn compile(&self, _: &mut Kernel<'_>) -> Result<Vec<u8>> { Ok(b\"the toy's code\".to_vec()) }
        }
        fn main() { khal_build::Build::new().target(Toy).run() }";
    project.write("build.rs", script);
    succeed(&mut project.cargo("build"));
    assert!(project.holds("debug/outside", "the toy's code"));

    // If this ran again at a link, the file would be newer than the program, on every build.
    let script = "fn main() {
            std::fs::write(std::env::var(\"OUT_DIR\").unwrap() + \"/made.rs\", \"\").unwrap();
            khal_build::Build::new().run()
        }";
    project.write("build.rs", script);
    let include = "include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));";
    project.replace("src/main.rs", "use outside as _;\n", include);
    project.replace("src/main.rs", "let index =", "std::process::id(); let index =");
    let profile = "[profile.dev.package.outside]\ndebug = false\n[workspace]";
    project.replace("Cargo.toml", "[workspace]", profile);
    let build = || {
        let mut command = project.cargo("build");
        command.env("KHAL_TARGETS", "cuda");
        command
    };
    let refused = fail(&mut build());
    assert_has(
        &refused,
        "kernel `outside::scale` cannot be compiled for cuda: a kernel cannot call",
    );
    assert_has(&refused, "--> src/main.rs:10:");
    project.replace("build.rs", ".run()", ".keep_going().run()");
    succeed(&mut build());
    assert!(project.holds("debug/outside", "a kernel cannot call"));
    assert!(!succeed(&mut build()).contains("Compiling"));
}

#[test]
fn a_used_folder_and_a_bad_name_are_refused() {
    let folder = fresh("used");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("theirs"), "").unwrap();
    assert_has(&fail(xtask("new").arg(&folder)), "is not an empty folder");
    assert_has(&fail(xtask("new").arg(folder.join("theirs"))), "is not an empty folder");
    assert_has(&fail(xtask("new").arg(folder.join("3d"))), "`3d` cannot name a package");
    assert_has(&fail(xtask("new").arg(folder.join("khal"))), "is taken");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

/// Two users of one crate of CUDA bindings must agree on its features, and those exclude each other.
#[test]
fn khal_leaves_the_choice_of_cuda_bindings_to_the_program() {
    let tree = "tree --locked --offline --edges normal,build --prefix none -p khal -p khal-std -p khal-build";
    let mut cargo = std::process::Command::new(env!("CARGO"));
    let tree = succeed(cargo.args(tree.split(' ')).current_dir(crate::project::root()));
    assert_has(&tree, "khal-backend-cuda");
    assert!(!tree.contains("cudarc") && !tree.contains("cust"), "{tree}");
}
