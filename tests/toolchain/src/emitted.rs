//! What the PTX must and must not hold.

use std::process::Command;
use std::sync::LazyLock;

use khal_backend_cuda::CudaTarget;
use khal_build::Shaders;

use crate::fixture::{assert_count, assert_has, code, project};

crate::tests![
    barriers_are_not_copied,
    the_subgroup_sum_shuffles,
    atomics_and_fences_keep_order_and_scope,
    the_split_barrier_is_an_mbarrier,
    packed_accesses_are_wide_and_inputs_cached,
    only_fast_math_fuses,
    nothing_traps,
    large_workgroup_memory_is_dynamic,
    unchecked_accesses_have_no_branch,
    checks_share_one_branch,
    loops_unroll_as_asked,
    guarded_loads_compare_32_bits,
    a_guarded_load_is_alone_in_its_branch,
    small_indices_are_32_bits,
    a_local_atomic_is_a_plain_access,
    line_information_changes_no_instruction,
];

pub static SHADERS: LazyLock<Shaders> =
    LazyLock::new(|| project("emitted").keep_going().compile().unwrap());

static WITH_LINES: LazyLock<Shaders> = LazyLock::new(|| {
    project("emitted").target(CudaTarget.with_line_info()).keep_going().compile().unwrap()
});

fn ptx(kernel: &str) -> &'static str {
    code(&SHADERS, "cuda", kernel)
}

pub fn ptxas_accepts() {
    let failures = &SHADERS.manifest().failures;
    assert!(failures.iter().all(|failure| failure.target != "cuda"), "{failures:#?}");
    assert_has(ptx("constant_or_buffer"), ".entry");
    for shaders in [&*SHADERS, &*WITH_LINES, &*crate::tiers::SHADERS, &*crate::tiles::SHADERS] {
        let folder = tempfile::tempdir().unwrap();
        shaders.write(folder.path()).unwrap();
        for (shader, _) in shaders.iter().filter(|(shader, _)| shader.target == "cuda") {
            let mut ptxas = Command::new("ptxas");
            let architecture = if shader.requires("sm_90a") { "sm_90a" } else { "sm_90" };
            ptxas.current_dir(&folder).args(["-arch", architecture, "-lineinfo", &shader.file]);
            let output = ptxas.output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
    }
}

fn barriers_are_not_copied() {
    for place in ["plain", "helper", "fold", "for_each", "try_fold"] {
        assert_count(ptx(&format!("barrier_{place}")), "barrier.sync", 1);
    }
}

fn the_subgroup_sum_shuffles() {
    assert_count(ptx("subgroup_sum"), "shfl.sync.bfly", 5);
    assert_count(ptx("subgroup_sum"), ".shared", 0);
}

fn atomics_and_fences_keep_order_and_scope() {
    let code = ptx("orders");
    for scope in ["cta", "gpu", "sys"] {
        for order in ["relaxed", "acquire", "release", "acq_rel"] {
            for operation in ["add.u32", "exch.b32", "cas.b32"] {
                assert_has(code, &format!("atom.{order}.{scope}.global.{operation}"));
            }
        }
        for start in
            ["ld.relaxed", "ld.acquire", "st.relaxed", "st.release", "fence.acq_rel", "fence.sc"]
        {
            assert_has(code, &format!("{start}.{scope}"));
        }
    }
}

fn the_split_barrier_is_an_mbarrier() {
    for text in [".target sm_80", "mbarrier.arrive.shared", "mbarrier.test_wait"] {
        assert_has(ptx("split"), text);
    }
}

fn packed_accesses_are_wide_and_inputs_cached() {
    let code = ptx("packed");
    for start in ["ld.global.nc", "st.global"] {
        let is_wide =
            ["v4.b32", "v2.b64"].iter().any(|end| code.contains(&format!("{start}.{end}")));
        assert!(is_wide, "no 128-bit `{start}` in:\n{code}");
    }
}

fn only_fast_math_fuses() {
    assert_count(ptx("multiply_add"), "fma.", 0);
    // Without a rounding mode, the assembler would be free to fuse them.
    assert_has(ptx("multiply_add"), "mul.rn.f32");
    assert_has(ptx("multiply_add"), "add.rn.f32");
    assert_has(ptx("fused"), "fma.");
}

fn nothing_traps() {
    assert_has(ptx("merged"), "atom.relaxed.gpu");
    for (_, code) in SHADERS.iter().filter(|(shader, _)| shader.target == "cuda") {
        assert_count(str::from_utf8(code).unwrap(), "trap;", 0);
    }
}

fn large_workgroup_memory_is_dynamic() {
    assert_has(ptx("large_memory"), ".extern .shared");
    assert!(SHADERS.iter().any(|(shader, _)| shader.workgroup_memory == 64 << 10));
}

fn unchecked_accesses_have_no_branch() {
    assert_count(ptx("unchecked"), "bra", 0);
    let shaders = project("unchecked").keep_going().compile().unwrap();
    assert_count(code(&shaders, "cuda", "copy"), "bra", 0);
}

fn checks_share_one_branch() {
    let code = ptx("merged");
    let start = code.find("ld.global.nc").unwrap();
    let loads = &code[start..code.rfind("ld.global.nc").unwrap()];
    assert_count(code, "ld.global.nc", 3);
    assert_count(loads, "bra", 0);
    assert_count(&code[..code.find("bra").unwrap()], "ld.global", 0);
}

fn loops_unroll_as_asked() {
    assert_count(ptx("rolled"), "ld.global.nc", 1);
    assert_count(ptx("unrolled"), "ld.global.nc", 700);
}

fn guarded_loads_compare_32_bits() {
    let code = ptx("guarded");
    let loads = &code[code.find("ld.global.nc").unwrap()..code.rfind("ld.global.nc").unwrap()];
    let is_wide = |line: &&str| line.contains("setp") && line.contains("64 ");
    assert_count(code, "ld.global.nc", 8);
    assert_eq!(loads.lines().filter(is_wide).count(), 0, "{code}");
}

/// The loop ends in an `if`, which gives it two ways back, and it must still unroll.
fn a_guarded_load_is_alone_in_its_branch() {
    let code = ptx("guarded_sum");
    assert_count(code, "ld.global.nc", 4);
    for after_load in code.split("ld.global.nc").skip(2) {
        assert_count(&after_load[..after_load.find("$L__").unwrap()], "xor", 0);
    }
}

fn small_indices_are_32_bits() {
    assert_has(ptx("narrow"), "mad.lo.s32");
    assert_count(ptx("narrow"), "mad.lo.s64", 0);
    assert_count(ptx("narrow"), "mul.lo.s64", 0);
}

fn a_local_atomic_is_a_plain_access() {
    assert_count(ptx("std_atomics"), "atom.acq_rel", 0);
    assert_has(ptx("std_atomics"), "st.local");
}

fn line_information_changes_no_instruction() {
    let opcodes = |code: &str| -> Vec<String> {
        let lines = code.lines().filter(|line| line.starts_with('\t') && line.ends_with(';'));
        lines.filter_map(|line| line.split_whitespace().next().map(String::from)).collect()
    };
    for kernel in ["merged", "guarded_sum", "subgroup_sum"] {
        let (plain, with_lines) = (ptx(kernel), code(&WITH_LINES, "cuda", kernel));
        assert_count(plain, ".loc\t", 0);
        assert_has(with_lines, ".loc\t");
        assert_has(with_lines, "src/lib.rs\"");
        assert_count(with_lines, ", debug", 0);
        assert_eq!(opcodes(plain), opcodes(with_lines), "{kernel}");
    }
}
