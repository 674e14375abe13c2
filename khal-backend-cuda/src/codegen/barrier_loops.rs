//! Unrolls the short loops that have a barrier, so that the loads of several iterations overlap.
//!
//! ```text
//! loop:                          loop:
//!   %a = load %x[k]                %a = load %x[k]
//!   barrier                =>      barrier
//!                                  %b = load %x[k + 1]      ; the assembler moves it up
//!                                  barrier
//! ```
//!
//! LLVM leaves such a loop alone if its trip count is not constant, as the remainder would be a second
//! copy of the barrier. PTX matches lanes at any two copies, so the barrier is a plain call meanwhile.

use khal_compiler::intrinsic::Callee;
use khal_compiler::llvm::{Builder, Machine, Type};
use khal_compiler::{Kernel, Result};

use super::intrinsic::{Nvvm, Placeholder};

pub fn unroll(kernel: &Kernel<'_>, machine: &Machine) -> Result<()> {
    if exchange(kernel, Nvvm::BlockBarrier, Placeholder::Barrier) {
        let passes = "loop-unroll<O3;no-peeling;no-upperbound;full-unroll-max=0>";
        kernel.module.run(&format!("function({passes})"), Some(machine))?;
        exchange(kernel, Placeholder::Barrier, Nvvm::BlockBarrier);
    }
    Ok(())
}

/// Tells whether there were any calls.
fn exchange(kernel: &Kernel<'_>, from: impl Callee, to: impl Callee) -> bool {
    let calls = from.calls_in(&kernel.module);
    for &call in &calls {
        to.call(&Builder::before(call), Type::void(), &call.arguments());
        call.erase();
    }
    !calls.is_empty()
}
