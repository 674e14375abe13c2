//! From a kernel to SPIR-V. LLVM has no back end for Vulkan that takes arbitrary IR, so the passes
//! of [`khal_compiler::shader`] lower the IR to a small subset, which `emit` translates.

mod assembler;
mod bind;
mod emit;
#[cfg(test)]
mod filetests;
mod private_memory;
mod products;

use khal_compiler::llvm::{Function, Machine, Opcode, Value};
use khal_compiler::shader::structure::MAKE_REDUCIBLE;
use khal_compiler::shader::{
    atomics, barriers, copies, early_loads, exit, expand, intrinsic, pools, subgroups,
};
use khal_compiler::{Kernel, Result, Services, Symbol, Target, Tier, convergence};

use crate::abi::{FLOAT_ATOMIC_ADD, MATRIX_LAYOUT, SUBGROUP_SIZE_32};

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
        let run = |kernel: &Kernel<'_>, passes: &str| {
            kernel.module.run(&format!("function({passes})"), Some(&machine))
        };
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
        kernel.expand_maths(|it| late_conversion(it).or_else(|| exact_version(it)))?;
        pools::join(kernel);
        private_memory::relocate(kernel);
        let form = barriers::make_uniform(kernel, max_subgroup_size)?;
        exit::unify(kernel);
        kernel.finish()?;
        copies::expand(kernel);
        run(kernel, "sroa")?;
        kernel.infer_address_spaces(&machine)?;
        run(kernel, "instcombine,simplifycfg,infer-alignment,scalarizer")?;
        // SPIR-V has no `nuw`, so a driver could not tell that `x[i]` and `x[i + 1]` are neighbours.
        run(kernel, "separate-const-offset-from-gep,early-cse")?;
        // Nor does a driver turn a loop's products into running sums.
        run(kernel, "loop-mssa(licm),loop(loop-reduce),early-cse,adce")?;
        kernel.tune()?;
        kernel.bypass_wide_divisions();
        expand::intrinsics(kernel)?;
        run(kernel, "early-cse")?;
        if kernel.shader.requires(MATRIX_LAYOUT) {
            kernel.cluster_loads();
        }
        kernel.vectorize_accesses(&machine)?;
        // The vectoriser makes masked accesses across gaps. With no machine, this scalarises all.
        kernel
            .module
            .run(&format!("function(scalarize-masked-mem-intrin,adce,{MAKE_REDUCIBLE})"), None)?;
        // This comes last, since any pass that changes the loops changes where lanes reconverge.
        if form != barriers::Form::Skeleton {
            convergence::reconverge(kernel, &subgroups::convergence(kernel, max_subgroup_size))?;
        }
        kernel.module.run(&format!("function({MAKE_REDUCIBLE},lcssa)"), None)?;
        kernel.dump("lowered");
        kernel.module.verify()?;
        Ok(emit::module(kernel)?.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}

/// The function of `khal-math` for a conversion of a half that [`bind`] left as a call.
fn late_conversion(instruction: Value) -> Option<&'static str> {
    let name = instruction.callee_name()?;
    let conversions = ["f16_to_f32", "f32_to_f16", "bf16_to_f32", "f32_to_bf16"];
    conversions.into_iter().find(|&it| name.strip_prefix(bind::LATE) == Some(it))
}

/// The function of `khal-math` to use where Vulkan's own instruction need not round correctly.
fn exact_version(instruction: Value) -> Option<&'static str> {
    let is_single = instruction.ty().bits() == Some(32);
    let is_long = || instruction.operand(0).ty().bits() == Some(64);
    match instruction.opcode().filter(|_| !instruction.allows_fast_math())? {
        Opcode::FDiv => Some(if is_single { "divf" } else { "div" }),
        Opcode::UIToFP if is_single && is_long() => Some("u64_to_f32"),
        Opcode::SIToFP if is_single && is_long() => Some("i64_to_f32"),
        _ => match instruction.callee_name()?.as_str() {
            "llvm.sqrt.f32" => Some("sqrtf"),
            "llvm.sqrt.f64" => Some("sqrt"),
            "llvm.fma.f32" => Some("fmaf"),
            "llvm.fma.f64" => Some("fma"),
            _ => None,
        },
    }
}

#[test]
fn each_feature_can_be_left_out() {
    let enabled = |it: SpirvTarget| Vec::from_iter(it.tiers().iter().map(|tier| tier.is_enabled));
    assert_eq!(enabled(SpirvTarget), [true; 4]);
    assert_eq!(enabled(SpirvTarget.without_float_atomics()), [false, false, false, true]);
    assert_eq!(enabled(SpirvTarget.without_subgroup_size_32()), [false, false, true, false]);
}
