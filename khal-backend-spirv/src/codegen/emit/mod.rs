//! Translates the lowered IR to SPIR-V, instruction by instruction.
//!
//! ```text
//! %sum = add i8 %x, 3         =>      %1 = OpIAdd %u32 %x %3
//!                                     %sum = OpBitwiseAnd %u32 %1 %255
//! ```
//!
//! The files are layers, and each uses only those before it:
//!
//! | Layer | Files |
//! |---|---|
//! | data | `place`, `state` |
//! | SPIR-V's values and memory | `scalars`, `access`, `inputs` |
//! | workarounds for drivers | `flags`, `nvidia`, `lavapipe`, `barriers`, `loops` |
//! | LLVM's values and objects | `values`, `pointers`, `locals`, `constants` |
//! | LLVM's instructions | `wide`, `integer`, `float`, `aggregates`, `atomic`, `subgroup`, `matrix`, `call` |
//! | the kernel | `instruction`, `statements`, `objects` |
//!
//! The one call upwards is from `values` to `instruction`, for an operand that is a constant
//! expression.

mod access;
mod aggregates;
mod atomic;
mod barriers;
mod call;
mod constants;
mod flags;
mod float;
mod inputs;
mod instruction;
mod integer;
mod lavapipe;
mod locals;
mod loops;
mod matrix;
mod nvidia;
mod objects;
mod place;
mod pointers;
mod scalars;
mod state;
mod statements;
mod subgroup;
mod values;
mod wide;

use khal_compiler::shader::structure::ControlTree;
use khal_compiler::{Kernel, Result};

use self::state::Emitter;

pub fn module(kernel: &mut Kernel<'_>) -> Result<Vec<u32>> {
    let (tree, loop_limit) = (ControlTree::new(kernel), loops::add_fault_site(kernel));
    let mut emitter = Emitter::new(kernel, &tree.graph, loop_limit);
    let workgroup_memory = emitter.declare_objects(kernel);
    emitter.read_parameters(kernel);
    emitter.return_padding_lanes(kernel.workgroup_lanes());
    emitter.statements(&tree.statements)?;
    let assembler = emitter.asm;
    kernel.shader.workgroup_memory = workgroup_memory;
    assembler.requirements.iter().for_each(|feature| kernel.require(feature));
    Ok(assembler.finish(&kernel.shader.entry, kernel.workgroup_lanes()))
}
