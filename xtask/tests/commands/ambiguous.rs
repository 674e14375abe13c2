//! Kernels of one name each run their own code.

use std::fs;
use std::process::Command;

use crate::project::{KERNELS, Project, REPOSITORY, assert_has, succeed};

/// A program that depends on three copies of a library.
fn with_libraries(name: &str) -> Project {
    let project = Project::new(name).with_targets("cpu");
    project.write("src/main.rs", include_str!("ambiguous/main.rs"));
    let copies = [("first", 1, 100), ("second", 1, 200), ("third", 2, 300)];
    for (copy, version, own) in copies {
        // A lockfile cannot hold two packages of one name and version, but their crates can be so.
        let manifest = format!(
            "package = {{ name = '{copy}-package', version = '{version}.0.0', edition = '2024' }}
             lib.name = 'library'
             dependencies = {{ khal.git = '{0}', khal-std.git = '{0}' }}",
            *REPOSITORY
        );
        // The projects share a target folder, where Cargo tells packages apart by their relative paths.
        let folder = format!("{name}-{copy}");
        project.write(&format!("{folder}/Cargo.toml"), &manifest);
        project.write(&format!("{folder}/src/lib.rs"), include_str!("ambiguous/library.rs"));
        project.write(&format!("{folder}/src/own.rs"), &own.to_string());
        let line = format!("{copy} = {{ path = '{folder}', package = '{copy}-package' }}");
        project.replace("Cargo.toml", "[dependencies]\n", &format!("[dependencies]\n{line}\n"));
    }
    project
}

#[test]
fn kernels_of_one_name_run_their_own_code_or_fall_back() {
    let project = with_libraries("ambiguous");
    let run = |arguments| succeed(project.cargo(arguments).env("KHAL_DEVICE", "cpu"));
    assert_has(&run("run"), "each ran its own code");
    assert!(!run("run").contains("Compiling"));

    // This changes the program's `TypeId`s, and nothing that Cargo sees in the exact build.
    run("rustc --bin ambiguous -- -Cmetadata=other");
    let mut program = Command::new(project.target.join("debug/ambiguous"));
    assert_has(&succeed(program.env("KHAL_DEVICE", "cpu")), "each ran its own code");

    project.write("src/main.rs", UNMATCHED);
    assert_has(&run("run"), "and that failed: the program does not compile");
    project.replace("src/main.rs", "const _", "#[cfg(false)] const _");
    assert!(!run("run").contains("fibers"));
}

#[test]
fn closures_of_one_name_are_told_apart_where_no_cfg_differs() {
    let project = with_libraries("same-cfgs");
    let source = "khal::kernels!();
        fn main() {
            let device = khal::Device::cpu().unwrap();
            println!(\"{:?}\", [first::two_closures(&device), second::two_closures(&device)]);
            debug_assert!(third::run(&device, || 5).is_ok_and(|value| value == 5));
        }";
    project.write("src/main.rs", source);
    assert_has(&succeed(&mut project.cargo("run")), "[[101, 102], [201, 202]]");
}

/// The exact build fails, and the ordinary one numbers the closures otherwise than the host.
const UNMATCHED: &str = r#"
use khal_std::prelude::*;

khal::kernels!();

const _: () = assert!(cfg!(khal_device) || option_env!("KHAL_COMPILER").is_none());

#[kernel(workgroup_size = 1)]
fn call<B: Backend, F: Fn() -> u32 + 'static>(_: Lane<B>, out: SliceMut<B, u32>) {
    out.write(0, unsafe { std::mem::zeroed::<F>() }());
}

fn run<F: Fn() -> u32 + 'static>(_: F) -> u32 {
    let device = khal::Device::cpu().unwrap();
    let mut out = device.zeros(1).unwrap();
    call::<F>::launch(&device, khal::Grid::workgroups(1), &mut out).unwrap();
    println!("{}", device.cpu_mode::<call<F>>().unwrap());
    out.to_vec().unwrap()[0]
}

fn main() {
    #[cfg(not(khal_device))]
    assert_eq!(run(|| 1), 1);
    assert_eq!(run(|| 2), 2);
}
"#;

/// It loads the third library itself.
const LOADER: &str = r#"
unsafe extern "C" {
    safe fn run_1() -> u32;
    safe fn run_2() -> u32;
    fn dlopen(path: *const std::ffi::c_char, flags: i32) -> *mut u8;
    fn dlsym(library: *mut u8, name: *const std::ffi::c_char) -> Option<extern "C" fn() -> u32>;
}

fn main() {
    const RTLD_NOW: i32 = 2;
    let run_3 = unsafe { dlsym(dlopen(c"lib3.so".as_ptr(), RTLD_NOW), c"run_3".as_ptr()) }.unwrap();
    println!("{:?}", [run_1(), run_2(), run_3(), run()]);
}
"#;

#[test]
fn shared_libraries_and_their_program_keep_their_own_kernels() {
    let project = Project::new("plugins").with_targets("cpu").with_linker_wrapper();
    let plugin = include_str!("ambiguous/plugin.rs");
    project.replace("Cargo.toml", "[workspace]", "[lib]\ncrate-type = ['cdylib']\n[workspace]");
    for own in 1..=3 {
        project.write("src/lib.rs", &format!("{plugin}{}", if own == 2 { "" } else { KERNELS }));
        project.write("src/own.rs", &own.to_string());
        succeed(&mut project.cargo("build --lib"));
        let copy = project.folder.join(format!("lib{own}.so"));
        fs::copy(project.target.join("debug/libplugins.so"), copy).unwrap();
    }

    project.replace("Cargo.toml", "[lib]\ncrate-type = ['cdylib']\n", "");
    fs::remove_file(project.folder.join("src/lib.rs")).unwrap();
    project.write("src/own.rs", "4");
    let linked = "#[link(name = \"1\")] #[link(name = \"2\")]";
    project.write("src/main.rs", &format!("{plugin}{linked}{LOADER}"));
    succeed(&mut project.cargo("rustc --bin plugins -- -L . -Clink-arg=-rdynamic"));
    let mut program = Command::new(project.target.join("debug/plugins"));
    assert_has(&succeed(program.env("LD_LIBRARY_PATH", &project.folder)), "[1, 2, 3, 4]");
}
