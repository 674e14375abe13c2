//! An edit compiles only the kernels that it changes, and leaves none stale.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use crate::project::{Project, assert_has, succeed};

const MAIN: &str = r#"
use khal_std::prelude::*;

khal::kernels!();

// top
#[kernel(workgroup_size = 1)]
fn faults<B: Backend>(_: Lane<B>, out: SliceMut<B, u32>, divisor: u32) {
    // middle
    out.write(divisor as usize, 7 / divisor);
}

#[kernel(workgroup_size = 1)]
fn edited<B: Backend>(_: Lane<B>, out: SliceMut<B, u32>) {
    out.write(0, [41, 0][out.len() - 1]);
}

#[kernel(workgroup_size = 1)]
fn located<B: Backend>(_: Lane<B>, out: SliceMut<B, u32>) {
    out.write(0, std::panic::Location::caller().line());
}

fn main() {
    let run = |name| {
        let (device, grid) = (khal::Device::open(name).unwrap(), khal::Grid::workgroups(1));
        let mut out = device.zeros::<u32>(1).unwrap();
        let mut seen = Vec::new();
        for divisor in [0, 1] {
            let result = faults::launch(&device, grid, &mut out, divisor).and_then(|()| out.to_vec());
            let Err(khal::Error::Fault(fault)) = result else { panic!("{result:?}") };
            seen.push(fault.line);
        }
        located::launch(&device, grid, &mut out).unwrap();
        seen.extend(out.to_vec().unwrap());
        edited::launch(&device, grid, &mut out).unwrap();
        seen.extend(out.to_vec().unwrap());
        let modes = [device.cpu_mode::<faults>(), device.cpu_mode::<located>(), device.cpu_mode::<edited>()];
        assert!(modes.iter().all(|it| it.as_ref().unwrap().to_string().starts_with("split") == (name == "cpu")));
        seen
    };
    assert_eq!(run("cpu"), run("cpu-fibers"));
    println!("{:?}", run("cpu"));
}
"#;

/// The entries of the program's cache. Each is named by a hash of its kernel.
fn cached(project: &Project) -> BTreeSet<PathBuf> {
    let list =
        |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path());
    let caches =
        list(project.target.join("debug/build")).flat_map(|it| list(it.join("out/khal/cache")));
    caches.filter(|it| it.to_string_lossy().contains("/cache/moved-")).flat_map(list).collect()
}

#[test]
fn kernels_that_only_move_come_from_the_cache_with_their_new_lines() {
    let project = Project::new("moved").with_targets("cpu");
    project.write("src/main.rs", MAIN);
    assert_has(&succeed(&mut project.cargo("run")), "[10, 10, 20, 41]");
    // Only `located` depends on a line's number.
    let edits = [
        ("// top", "// top\n// more", "[11, 11, 21, 41]", 1),
        ("// middle", "// middle\n\n", "[13, 13, 23, 41]", 1),
        ("[41, 0]", "[42, 0]", "[13, 13, 23, 42]", 1),
        ("let mut seen", "println!(\"host\"); let mut seen", "[13, 13, 23, 42]", 0),
        // Two faults that had one line now have two.
        ("usize, 7 /", "usize,\n7 /", "[14, 13, 24, 42]", 2),
    ];
    for (from, to, printed, compiled) in edits {
        let before = cached(&project);
        project.replace("src/main.rs", from, to);
        assert_has(&succeed(&mut project.cargo("run")), printed);
        assert_eq!(cached(&project).difference(&before).count(), compiled, "{to}");
    }
}
