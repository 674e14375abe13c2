//! The instructions that a product of tiles becomes on each tier.

use std::sync::LazyLock;

use khal_build::Shaders;
use spirv::Op;

use crate::fixture::{assert_count, assert_has, project};

crate::tests![
    each_tier_has_its_instructions,
    an_epilogue_loads_before_it_computes,
    vulkan_has_cooperative_matrices
];

pub static SHADERS: LazyLock<Shaders> = LazyLock::new(|| project("tiles").compile().unwrap());

/// The first variant for `architecture`.
fn ptx(architecture: &str) -> &'static str {
    let mut variants = SHADERS.iter().filter_map(|(_, code)| str::from_utf8(code).ok());
    variants.find(|code| code.contains(&format!(".target {architecture}\n"))).unwrap()
}

fn each_tier_has_its_instructions() {
    for text in ["wgmma.mma_async.sync.aligned.m64n32k16", "cp.async.bulk.tensor", "tensor_maps["] {
        assert_has(ptx("sm_90a"), text);
    }
    assert_count(ptx("sm_90a"), "barrier.red.popc", 0);
    for text in ["mma.sync.aligned.m16n8k16", "ldmatrix", "cp.async.cg"] {
        assert_has(ptx("sm_80"), text);
        assert_count(ptx("sm_70"), text, 0);
    }
}

fn an_epilogue_loads_before_it_computes() {
    let loads = ptx("sm_90a").split("ex2.approx").map(|part| part.matches("ld.global").count());
    // A lane has eight columns of each row.
    assert!(loads.skip(1).any(|between| between == 8));
}

fn vulkan_has_cooperative_matrices() {
    let variants = SHADERS.iter().filter(|(shader, _)| shader.target == "spirv");
    let (mut with, mut without) = (0, 0);
    for (shader, code) in variants {
        let multiplies =
            crate::spirv::Module::parse(code).all(Op::CooperativeMatrixMulAddKHR).count() > 0;
        assert_eq!(multiplies, shader.requires("cooperative-matrix-layout"), "{}", shader.file);
        *if multiplies { &mut with } else { &mut without } += 1;
    }
    assert!(with > 0 && without > 0);
}
