//! A first build compiles no large crate twice for want of a feature.

use std::collections::BTreeSet;
use std::process::Command;

use crate::project::{root, succeed};

/// A line for each build of each crate of `package`, with its features.
fn crates(package: &str, edges: &str, flags: &str) -> BTreeSet<String> {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--quiet", "--locked", "--prefix=none", "--format={p} {f}"]);
    tree.args(["--package", package, "--edges", edges]).env("CARGO_ENCODED_RUSTFLAGS", flags);
    let lines = succeed(tree.current_dir(root()));
    lines.lines().map(|line| line.trim_end_matches(" (*)").to_owned()).collect()
}

#[test]
fn the_program_and_its_build_script_can_share_the_runtime() {
    let runtime = crates("khal-runtime", "normal,no-proc-macro", "");
    let program = crates("khal", "normal", "");
    let script = crates("khal-build", "normal", "");
    for name in runtime.iter().filter_map(|line| line.split_inclusive(' ').next()) {
        let [program, script] =
            [&program, &script].map(|all| all.iter().find(|line| line.starts_with(name)).unwrap());
        assert_eq!(program, script);
    }
}

#[test]
fn the_macros_of_a_device_build_can_share_the_hosts_syn() {
    let host = crates("khal", "normal", "");
    let syn = host.iter().find(|line| line.starts_with("syn ")).unwrap();
    let device = crates("khal", "normal", "--cfg=khal_device");
    assert!(device.contains(syn), "no `{syn}` in {device:#?}");
}
