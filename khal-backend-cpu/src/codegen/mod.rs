//! From a kernel to an object file in which a workgroup is loops over vectors of lanes.
//!
//! The kernel is cut at its barriers and subgroup operations into [`regions`]. A region runs for one
//! *chunk* of lanes at a time, as wide as a vector, until a whole *group* has been through it. The group
//! is the execution scope of the narrowest cut: the subgroup in a kernel that has subgroup operations,
//! and otherwise the workgroup.

mod calls;
mod copies;
mod emit;
#[cfg(test)]
mod filetests;
mod flow;
mod platform;
mod prepare;
mod regions;
mod shapes;
mod taint;
mod waits;

use khal_compiler::llvm::{Function, Linkage, Machine, Type, TypeKind, Value};
use khal_compiler::{Error, Kernel, Result, Services, Symbol, Target, WORKGROUP_SPACE};
use khal_core::feature::DEVICE_BARRIER;

use self::platform::Platform;
use crate::abi::{self, WIDTHS};

/// Compiles kernels to object code for the processor that the program runs on.
/// A kernel that it refuses runs as fibers.
#[derive(Clone, Debug)]
pub struct CpuTarget {
    platform: Platform,
    widths: Vec<u32>,
    optimize: bool,
}

impl CpuTarget {
    /// The target for `triple`, which is LLVM's name for the program's system.
    ///
    /// To `optimize` is to make a version for each vector unit of the architecture. Otherwise the
    /// code is made quickly, and for one unit: this machine's best, or in a cross-build the baseline.
    /// `KHAL_CPU_LANES` picks one unit in either case, and the error is for a bad value of it.
    pub fn new(triple: &str, optimize: bool) -> Result<Self, String> {
        let platform = Platform(triple.to_owned());
        let mut widths = platform.widths().to_vec();
        let likely = || (!optimize).then(|| platform.likely_width());
        if let Some(only) = abi::lanes_from_environment()?.or_else(likely) {
            widths.retain(|&lanes| lanes == only);
        }
        Ok(Self { platform, widths, optimize })
    }
}

impl Target for CpuTarget {
    fn name(&self) -> &str {
        abi::TARGET
    }

    fn extension(&self) -> &str {
        khal_compiler::OBJECT_EXTENSION
    }

    fn settings(&self) -> String {
        format!("{self:?}")
    }

    fn services(&self) -> Services {
        Services::CPU
    }

    fn bind(&self, function: Function, symbol: &Symbol) {
        calls::bind(function, symbol);
    }

    fn compile(&self, kernel: &mut Kernel<'_>) -> Result<Vec<u8>> {
        if kernel.workgroup_lanes() > 1024 {
            return Err(refuse("its workgroup has more than 1024 lanes"));
        }
        let platform @ Platform(triple) = &self.platform;
        let machine = Machine::new(triple, platform.processor(4).0, "")?;
        calls::describe(kernel);
        kernel.merges_checks = false;
        // Locals go on the heap, and `prepare` has a limit of its own.
        kernel.limits_locals = false;
        // One lane's code must stay scalar, and its loops rolled unless they unroll fully. The
        // attribute stops LLVM's vectorisers, and optimising for `k8`, an old AMD processor whose
        // cost model has no partial unrolling, keeps the loops rolled.
        kernel.entry().add_attribute("noimplicitfloat");
        let scalar = if platform.is_x86() { "k8" } else { "generic" };
        kernel.optimize(&Machine::new(triple, scalar, "")?, calls::approximation)?;
        if kernel.shader.requires(DEVICE_BARRIER) {
            return Err(refuse("it has a device-wide barrier"));
        }
        let memory_bytes = prepare::run(kernel)?;
        kernel.dump("prepared");
        copies::merge(kernel)?;
        let split = regions::cut(kernel)?;
        kernel.dump("cut");
        split.regions.iter().try_for_each(|region| waits::refuse_spinning(&region.flow))?;

        let mut slot_bytes = 0;
        let mut version = |lanes: u32, is_wanted: bool| {
            if !is_wanted {
                return Value::zero(Type::pointer(0));
            }
            let (function, bytes) = emit::workgroup(kernel, &split, platform, lanes, self.optimize);
            platform.configure(function, lanes);
            slot_bytes = bytes.max(slot_bytes);
            function.value()
        };
        let entries = WIDTHS.map(|lanes| version(lanes, self.widths.contains(&lanes)));
        // Under `fast_math`, two versions could round differently.
        let scalar = version(1, self.optimize && split.regions.len() == 1 && !kernel.fast_math());
        let sizes = [memory_bytes, slot_bytes].map(Value::u64);
        export(kernel, platform, Value::structure(&[&sizes[..], &entries, &[scalar]].concat()))?;
        kernel.dump("vectorized");
        kernel.module.verify()?;
        let passes = if self.optimize { THOROUGH } else { QUICK };
        kernel.module.run(&format!("function({passes})"), Some(&machine))?;
        platform::avoid_roundeven(&kernel.module);
        kernel.dump("lowered");
        machine.object(&kernel.module)
    }
}

const QUICK: &str = "sroa,early-cse,simplifycfg,adce";

/// The kernel is optimised already. These passes turn constant masks back into plain branches, and
/// hoist uniform code out of the loops over lanes.
const THOROUGH: &str = "sroa,early-cse,instcombine,simplifycfg,jump-threading,\
    correlated-propagation,instcombine,simplifycfg,reassociate,\
    loop-mssa(licm,simple-loop-unswitch<nontrivial>),loop(indvars),gvn,jump-threading,\
    correlated-propagation,instcombine,loop-mssa(licm),adce,simplifycfg";

/// Exports `table` under the kernel's symbol, and deletes everything that it does not reach.
fn export(kernel: &Kernel<'_>, platform: &Platform, table: Value) -> Result<()> {
    let module = &kernel.module;
    kernel.entry().set_name("");
    for global in module.symbols().into_iter().filter(|global| !global.is_declaration()) {
        global.set_linkage(Linkage::Internal);
    }
    let variable = module.add_variable(&kernel.shader.entry, table.ty(), 0);
    variable.set_initializer(table, true);
    // Two programs of one package can have the same kernel, and be linked with each other's.
    platform.share(module, variable);
    module.run("globaldce", None)?;
    let mut variables = module.variables().into_iter();
    match variables.any(|variable| variable.ty().kind() == TypeKind::Pointer(WORKGROUP_SPACE)) {
        true => Err(refuse("it has a constant made from the address of workgroup memory")),
        false => Ok(()),
    }
}

fn refuse(reason: impl Into<String>) -> Error {
    Error::Declined(reason.into())
}
