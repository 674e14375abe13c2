//! From a kernel to WGSL. The passes of [`khal_compiler::shader`] lower the IR to a small subset, `emit`
//! translates that to the statements of `wgsl`, and those are checked and printed.

mod bind;
mod emit;
mod fences;
#[cfg(test)]
mod filetests;
mod refusals;
mod wgsl;

use khal_compiler::llvm::{Function, Machine, Value};
use khal_compiler::shader::barriers::{self, Form};
use khal_compiler::shader::{
    atomics, early_loads, intrinsic, joins, large_locals, lower, maths, pools, subgroups,
};
use khal_compiler::{Error, Kernel, Result, Services, Symbol, Target, Tier};

use crate::abi::feature::{SUBGROUP_SIZE_32, SUBGROUPS};
use crate::abi::{PRIVATE_MEMORY_BYTES, TARGET};

/// Compiles kernels to WGSL.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct WgslTarget;

impl Target for WgslTarget {
    fn name(&self) -> &str {
        TARGET
    }

    fn extension(&self) -> &str {
        "wgsl"
    }

    fn tiers(&self) -> Vec<Tier> {
        vec![Tier::new([SUBGROUPS, SUBGROUP_SIZE_32]), Tier::new([SUBGROUPS])]
    }

    fn services(&self) -> Services {
        Services::GPU
    }

    fn bind(&self, function: Function, symbol: &Symbol) {
        bind::intrinsic(function, symbol);
    }

    fn compile(&self, kernel: &mut Kernel<'_>) -> Result<Vec<u8>> {
        let machine = Machine::gpu_for(&kernel.module)?;
        let is_any_size =
            kernel.shader.requires(SUBGROUPS) && !kernel.shader.requires(SUBGROUP_SIZE_32);
        let max_subgroup_size = if is_any_size { 128 } else { 32 };
        intrinsic::annotate_ranges(kernel);
        kernel.grid_values = Some(intrinsic::grid_value);
        subgroups::convergence(kernel, max_subgroup_size).keep_loops_rolled(kernel);
        kernel.optimize(&machine, |_| None)?;
        atomics::relax(kernel);
        fences::remove(kernel);
        if refusals::find(kernel) {
            return Ok(wgsl::empty(&kernel.shader).into_bytes());
        }
        early_loads::hoist(kernel);
        kernel.expand_maths(replacement)?;
        pools::join(kernel);
        large_locals::relocate(kernel, PRIVATE_MEMORY_BYTES);

        let options = barriers::Options::new(max_subgroup_size);
        let options = barriers::Options { lacks_subgroup_barriers: true, ..options };
        let original = kernel.duplicate();
        if let Some(text) = translate(kernel, &machine, options)? {
            return Ok(text.into_bytes());
        }
        *kernel = original;
        let text = translate(
            kernel,
            &machine,
            barriers::Options { needs_state_machine: true, ..options },
        )?;
        let refused =
            || Error::Bug("WGSL would take a state machine's barrier to be divergent".to_owned());
        text.map(String::into_bytes).ok_or_else(refused)
    }
}

/// The shader, unless WGSL's rules cannot show that all lanes reach each barrier.
fn translate(
    kernel: &mut Kernel<'_>,
    machine: &Machine,
    options: barriers::Options,
) -> Result<Option<String>> {
    let form = barriers::make_uniform(kernel, options)?;
    lower::to_scalars(kernel, machine)?;
    lower::intrinsics(kernel, machine)?;
    lower::to_structure(kernel, machine, form, options.max_subgroup_size)?;
    if form != Form::NoBarriers {
        joins::add(kernel);
        kernel.module.run("function(lcssa)", None)?;
    }
    if form == Form::StateMachine
        && let Some(text) = emit::shader(kernel, true)?.finish(&kernel.shader)
    {
        return Ok(Some(text));
    }
    Ok(emit::shader(kernel, false)?.finish(&kernel.shader))
}

/// WebGPU may flush the denormals of any sum, so `mul_add` need not keep them either.
fn replacement(instruction: Value) -> Option<&'static str> {
    maths::replacement(instruction).map(|name| if name == "fmaf" { "flushing_fmaf" } else { name })
}
