//! From a kernel to SPIR-V. LLVM has no back end for Vulkan that takes arbitrary IR, so the passes
//! of [`khal_compiler::shader`] lower the IR to a small subset, which `emit` translates.

mod assembler;
mod bind;
mod emit;
#[cfg(test)]
mod filetests;
mod products;

use khal_compiler::llvm::{Function, Machine};
use khal_compiler::shader::{
    atomics, barriers, early_loads, intrinsic, large_locals, lower, maths, pools, subgroups,
};
use khal_compiler::{Kernel, Result, Services, Symbol, Target, Tier};

use crate::abi::{FLOAT_ATOMIC_ADD, MATRIX_LAYOUT, SUBGROUP_SIZE_32, private_memory};

/// Compiles kernels to SPIR-V for Vulkan. The constant of the same name has every tier.
#[derive(Clone, Copy, Debug)]
pub struct SpirvTarget {
    uses_float_atomics: bool,
    specialises_for_32_lanes: bool,
}

/// The target with every tier.
#[allow(non_upper_case_globals, reason = "it is written like the value of a unit struct")]
pub const SpirvTarget: SpirvTarget =
    SpirvTarget { uses_float_atomics: true, specialises_for_32_lanes: true };

impl SpirvTarget {
    /// Leaves out the tiers with `shaderBufferFloat32AtomicAdd`.
    pub const fn without_float_atomics(mut self) -> Self {
        self.uses_float_atomics = false;
        self
    }

    /// Leaves out the tiers with `subgroupSize32`.
    pub const fn without_subgroup_size_32(mut self) -> Self {
        self.specialises_for_32_lanes = false;
        self
    }
}

impl Default for SpirvTarget {
    fn default() -> Self {
        SpirvTarget
    }
}

impl Target for SpirvTarget {
    fn name(&self) -> &str {
        "spirv"
    }

    fn extension(&self) -> &str {
        "spv"
    }

    /// A device can have native atomics or subgroups of 32 lanes without the other, and the first gain
    /// more. One with the layout of matrices has both.
    fn tiers(&self) -> Vec<Tier> {
        let add = (FLOAT_ATOMIC_ADD, self.uses_float_atomics);
        let width = (SUBGROUP_SIZE_32, self.specialises_for_32_lanes);
        let tier = |features: &[(&'static str, bool)]| {
            let mut tier = Tier::new(features.iter().map(|&(name, _)| name));
            tier.is_enabled = features.iter().all(|&(_, is_used)| is_used);
            tier
        };
        vec![
            tier(&[add, width, (MATRIX_LAYOUT, true)]),
            tier(&[add, width]),
            tier(&[add]),
            tier(&[width]),
        ]
    }

    fn services(&self) -> Services {
        Services::GPU
    }

    fn bind(&self, function: Function, symbol: &Symbol) {
        bind::intrinsic(function, symbol);
    }

    fn compile(&self, kernel: &mut Kernel<'_>) -> Result<Vec<u8>> {
        let machine = Machine::gpu()?;
        let has_32_lanes =
            [SUBGROUP_SIZE_32, MATRIX_LAYOUT].iter().any(|it| kernel.shader.requires(it));
        let max_subgroup_size = if has_32_lanes { 32 } else { 128 };
        products::unpack(kernel)?;
        intrinsic::annotate_ranges(kernel);
        kernel.grid_values = Some(intrinsic::grid_value);
        subgroups::convergence(kernel, max_subgroup_size).keep_loops_rolled(kernel);
        kernel.optimize(&machine, |_| None)?;
        atomics::relax(kernel);
        early_loads::hoist(kernel);
        products::guard(kernel);
        products::check_layout(kernel);
        kernel.expand_maths(maths::replacement)?;
        pools::join(kernel);
        large_locals::relocate(kernel, private_memory::BYTES);
        let form = barriers::make_uniform(kernel, barriers::Options::new(max_subgroup_size))?;
        lower::to_scalars(kernel, &machine)?;
        kernel.bypass_wide_divisions();
        lower::intrinsics(kernel, &machine)?;
        if kernel.shader.requires(MATRIX_LAYOUT) {
            kernel.cluster_loads();
        }
        lower::to_structure(kernel, &machine, form, max_subgroup_size)?;
        Ok(emit::module(kernel)?.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}

#[test]
fn each_feature_can_be_left_out() {
    let enabled = |it: SpirvTarget| Vec::from_iter(it.tiers().iter().map(|tier| tier.is_enabled));
    assert_eq!(enabled(SpirvTarget), [true; 4]);
    assert_eq!(enabled(SpirvTarget.without_float_atomics()), [false, false, false, true]);
    assert_eq!(enabled(SpirvTarget.without_subgroup_size_32()), [false, false, true, false]);
}
