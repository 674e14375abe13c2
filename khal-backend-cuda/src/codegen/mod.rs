//! From a kernel to PTX, through LLVM's NVPTX back end.

mod atomics;
mod barrier_loops;
mod bind;
#[cfg(test)]
mod filetests;
mod guards;
mod halves;
mod intrinsic;
mod launch;
mod memory;
mod nounroll;
mod null_pointers;
mod occupancy;
mod overlap;
mod split_barrier;
mod statements;
mod tensor_maps;
mod text;
mod tiers;
mod warpgroups;

use khal_compiler::intrinsic::{Callee, Common};
use khal_compiler::llvm::{Builder, Function, Type, Value};
use khal_compiler::{Kernel, Result, Services, Symbol, Target, Tier};

/// Compiles kernels to PTX. The constant of the same name has every tier.
#[derive(Clone, Copy, Debug)]
pub struct CudaTarget {
    max_capability: u32,
    has_line_info: bool,
}

/// The target with every tier: sm_90a, sm_90, sm_80 and the baseline, sm_70.
#[allow(non_upper_case_globals, reason = "it is written like the value of a unit struct")]
pub const CudaTarget: CudaTarget = CudaTarget { max_capability: u32::MAX, has_line_info: false };

impl CudaTarget {
    /// Leaves out the tiers above a compute capability, such as 80 for sm_80. Newer GPUs then run
    /// the code of the best tier that is left. The baseline always stays.
    pub const fn up_to(mut self, capability: u32) -> Self {
        self.max_capability = capability;
        self
    }

    /// Gives each instruction its line in the Rust source, for profilers such as Nsight Compute.
    pub const fn with_line_info(mut self) -> Self {
        self.has_line_info = true;
        self
    }
}

impl Default for CudaTarget {
    fn default() -> Self {
        CudaTarget
    }
}

impl Target for CudaTarget {
    fn name(&self) -> &str {
        "cuda"
    }

    fn extension(&self) -> &str {
        "ptx"
    }

    fn settings(&self) -> String {
        format!("{self:?}")
    }

    fn tiers(&self) -> Vec<Tier> {
        tiers::up_to(self.max_capability)
    }

    fn services(&self) -> Services {
        Services::GPU
    }

    fn bind(&self, function: Function, symbol: &Symbol) {
        bind::intrinsic(function, symbol);
    }

    fn compile(&self, kernel: &mut Kernel<'_>) -> Result<Vec<u8>> {
        let machine = tiers::machine(&kernel.shader)?;
        launch::describe(kernel);
        kernel.keeps_lines = self.has_line_info;
        kernel.grid_values = Some(launch::grid_value);
        launch::count_live_lanes(kernel);
        atomics::to_instructions(kernel, false);
        // Every tile on a matrix unit is copied by statements.
        let may_have_tiles = !Common::Assembly.calls_in(&kernel.module).is_empty();
        statements::unpack(kernel)?;
        warpgroups::unpack(kernel)?;
        kernel.optimize(&machine, |_| None)?;
        guards::insert(kernel);
        tensor_maps::resolve(kernel);
        barrier_loops::unroll(kernel, &machine)?;
        split_barrier::lower(kernel);
        kernel.finish()?;
        occupancy::ask(kernel);
        memory::move_to_dynamic(kernel);
        atomics::to_instructions(kernel, true);
        memory::widen_copies(kernel);
        kernel.module.run("function(sroa,instcombine,simplifycfg,early-cse)", Some(&machine))?;
        kernel.expand_long_copies();
        kernel.tune()?;
        null_pointers::hide(kernel);
        kernel.infer_address_spaces(&machine)?;
        kernel.module.run("function(infer-alignment,adce)", Some(&machine))?;
        halves::lower(kernel, &machine)?;
        if may_have_tiles {
            cluster_loads(kernel);
        }
        kernel.vectorize_accesses(&machine)?;
        memory::break_cycles(kernel);
        atomics::exchange_locals(kernel);
        atomics::to_assembly(kernel);
        warpgroups::lower(kernel);
        statements::lower(kernel)?;
        bind::lower_late(kernel);
        define_all_values(kernel);
        kernel.dump("lowered");
        let ptx = text::patch(&machine.assembly(&kernel.module)?);
        Ok(tensor_maps::declare(&kernel.shader, ptx))
    }
}

/// LLVM would sink each load of a cluster to its use again, but not past a statement that may write.
fn cluster_loads(kernel: &Kernel<'_>) {
    for next in kernel.cluster_loads().into_iter().filter_map(Value::next) {
        assembly(&Builder::before(next), "", Type::void(), &[]);
    }
}

/// Makes undefined values zero. NVIDIA's assembler drops a mask on a register that was never written,
/// so the padding of an enum would corrupt the fields that it is packed with.
fn define_all_values(kernel: &Kernel<'_>) {
    for instruction in kernel.entry().instructions() {
        for (index, operand) in instruction.operands().into_iter().enumerate() {
            if operand.is_undefined() {
                instruction.set_operand(index, Value::zero(operand.ty()));
            }
        }
    }
}

/// Inline PTX that other accesses to memory do not move across. `$0` is the result, if it has one,
/// and the arguments follow.
fn assembly(builder: &Builder, text: &str, result: Type, arguments: &[Value]) -> Value {
    use khal_compiler::llvm::TypeKind::*;
    let register = |ty: Type| match ty.kind() {
        Int(1) => "b",
        Int(16) => "h",
        Int(32) | Pointer(3) => "r",
        Float(32) => "f",
        Float(_) => "d",
        _ => "l",
    };
    let output = (result != Type::void()).then(|| format!("={}", register(result)));
    let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
    let inputs = types.iter().map(|ty| register(*ty).to_owned());
    let constraints: Vec<String> =
        output.into_iter().chain(inputs).chain(["~{memory}".into()]).collect();
    let signature = result.function(&types);
    builder.call_value(
        signature,
        Value::assembly(signature, text, &constraints.join(",")),
        arguments,
    )
}
