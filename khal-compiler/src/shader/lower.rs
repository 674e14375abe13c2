//! The last stages of every shader's pipeline, from a kernel whose barriers are uniform to the subset of the
//! IR that an emitter translates. They only run other passes, in the order that those need.

use super::barriers::Form;
use super::structure::MAKE_REDUCIBLE;
use super::{copies, exit, expand, subgroups};
use crate::llvm::Machine;
use crate::{Kernel, Result, convergence};

/// Leaves one exit, scalar instructions, and few of LLVM's intrinsics.
pub fn to_scalars(kernel: &mut Kernel<'_>, machine: &Machine) -> Result<()> {
    exit::unify(kernel);
    kernel.finish()?;
    let run = |passes: &str| kernel.module.run(&format!("function({passes})"), Some(machine));
    copies::expand(kernel);
    run("sroa")?;
    kernel.infer_address_spaces(machine)?;
    run("instcombine,simplifycfg,infer-alignment,scalarizer")?;
    // A shader has no `nuw`, so a driver could not tell that `x[i]` and `x[i + 1]` are neighbours.
    run("separate-const-offset-from-gep,early-cse")?;
    // Nor does a driver turn a loop's products into running sums.
    run("loop-mssa(licm),loop(loop-reduce),early-cse,adce")?;
    kernel.tune()
}

/// Widens accesses, and leaves a reducible graph in which lanes reconverge at each subgroup operation. `form`
/// is what [`make_uniform`](super::barriers::make_uniform) returned.
pub fn to_structure(
    kernel: &Kernel<'_>,
    machine: &Machine,
    form: Form,
    max_subgroup_size: u32,
) -> Result<()> {
    kernel.vectorize_accesses(machine)?;
    // The vectoriser makes masked accesses across gaps. With no machine, this scalarises all.
    let scalarize = format!("function(scalarize-masked-mem-intrin,adce,{MAKE_REDUCIBLE})");
    kernel.module.run(&scalarize, None)?;
    // This comes last, since any pass that changes the loops changes where lanes reconverge.
    if form != Form::Skeleton {
        convergence::reconverge(kernel, &subgroups::convergence(kernel, max_subgroup_size))?;
    }
    kernel.module.run(&format!("function({MAKE_REDUCIBLE},lcssa)"), None)?;
    kernel.dump("lowered");
    kernel.module.verify()
}

/// [`expand::intrinsics`], with the clean-up that it needs.
pub fn intrinsics(kernel: &Kernel<'_>, machine: &Machine) -> Result<()> {
    expand::intrinsics(kernel)?;
    kernel.module.run("function(early-cse)", Some(machine))
}
