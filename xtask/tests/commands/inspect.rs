//! `inspect`, on a project outside the workspace.

use crate::project::{Project, assert_has, fail, succeed, xtask};

#[test]
fn it_shows_each_form_of_a_kernel_and_its_memory() {
    let project = Project::new("inspected");
    let tile = "factor: f32, tile: WorkgroupArray<B, f32, 300>) {\n\
                tile.write(lane.local_index(), factor); lane.workgroup().barrier();\n\
                let factor = tile.read(input.len());";
    project.replace("src/main.rs", "factor: f32) {", tile);
    let inspect = |arguments: &str| {
        let mut command = xtask("inspect");
        command.args(arguments.split(' ')).arg("--manifest-path").arg(&project.folder);
        command.env("CARGO_TARGET_DIR", &project.target);
        command
    };
    let text = succeed(&mut inspect("scale"));
    for part in ["inspected::scale for cuda", "scale for vulkan", "arguments         36 bytes"] {
        assert_has(&text, part);
    }
    assert_eq!(text.matches(", specialised\n").count(), 3, "{text}");
    assert_eq!(text.matches("workgroup memory  1200 bytes").count(), 6, "{text}");
    assert_has(&text, "registers");
    for (form, part) in [
        ("ir", "fmul float"),
        ("ptx", "mul.rn.f32"),
        ("spirv", "OpFMul"),
        ("wgsl", "workgroupBarrier()"),
    ] {
        assert_has(&succeed(&mut inspect(&format!("inspected::scale --emit {form}"))), part);
    }
    assert_has(&fail(&mut inspect("ale")), "there are:\n  inspected::scale");

    project.replace("src/main.rs", "let factor = tile", "std::process::id(); let factor = tile");
    let refused = fail(inspect("scale").env("KHAL_TARGETS", "spirv"));
    assert_has(&refused, "`inspected::scale` cannot be compiled for vulkan: a kernel cannot call");
}

#[test]
fn it_lists_the_kernels_that_are_slow_for_a_hidden_reason() {
    let project = Project::new("surveyed");
    let survey = || {
        let mut command = xtask("inspect");
        command.arg("--manifest-path").arg(&project.folder);
        succeed(command.env("CARGO_TARGET_DIR", &project.target))
    };
    assert_has(&survey(), "Kernels with nothing to report: 1 of 1");

    let barrier = "factor: f32) { lane.device_barrier();";
    project.replace("src/main.rs", "factor: f32) {", barrier);
    let text = survey();
    assert_has(&text, "surveyed::scale\n  cpu     it runs as fibers, because it has a device-wide");
    assert_has(&text, "Kernels with nothing to report: 0 of 1");
}
