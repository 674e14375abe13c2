//! Translates the lowered IR to WGSL's statements, instruction by instruction.
//!
//! ```text
//! %sum = add i8 %x, 3         =>      let v1 = x + 3u;
//!                                     let sum = v1 & 255u;
//! ```
//!
//! The files are layers, and each uses only those before it:
//!
//! | Layer | Files |
//! |---|---|
//! | data | `memory`, `state` |
//! | words, and WGSL's memory | `bits`, `words`, `access`, `inputs`, `loops` |
//! | LLVM's values and objects | `values`, `pointers`, `phis` |
//! | LLVM's instructions | `integer`, `float`, `aggregates`, `atomic`, `call` |
//! | the kernel | `instruction`, `statements`, `elements`, `objects` |
//!
//! The one call upwards is from `values` to `instruction`, for an operand that is a constant expression.

mod access;
mod aggregates;
mod atomic;
mod bits;
mod call;
mod elements;
mod float;
mod inputs;
mod instruction;
mod integer;
mod loops;
mod memory;
mod objects;
mod phis;
mod pointers;
mod state;
mod statements;
mod values;
mod words;

use khal_compiler::shader::barriers;
use khal_compiler::shader::structure::ControlTree;
use khal_compiler::{Kernel, Result};

use self::state::Emitter;
use super::wgsl::Code;

/// With `shares_phis` the text is shorter, but a uniform value can get a variable that is not.
pub fn shader(kernel: &mut Kernel<'_>, shares_phis: bool) -> Result<Code> {
    let tree = match barriers::all(kernel).is_empty() {
        true => ControlTree::new(kernel),
        false => ControlTree::without_early_breaks(kernel),
    };
    let loop_limit = loops::add_fault_site(kernel);
    let mut emitter = Emitter::new(kernel, &tree.graph, loop_limit);
    let workgroup_memory = emitter.declare_objects(kernel);
    emitter.read_parameters(kernel);
    if shares_phis {
        emitter.share_phi_variables();
    }
    emitter.return_padding_lanes(kernel.workgroup_lanes());
    emitter.statements(&tree.statements)?;
    let code = emitter.code;
    kernel.shader.workgroup_memory = workgroup_memory;
    Ok(code)
}
