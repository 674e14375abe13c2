//! Merges the kernel's returns and faults into one exit block, which records any fault.
//!
//! ```llvm
//! a: ret void                        a: br label %exit
//! b: call @khal.fault(i32 7)   =>    b: br label %exit
//!    unreachable                     exit: %site = phi [NO_FAULT, %a], [7, %b]
//!                                          br i1 (%site != NO_FAULT), label %report, label %end
//! ```
//!
//! Each early exit is then a `break` from the loop that [`structure`](super::structure) puts around
//! the kernel, and does not deepen the nesting of the code after it. Recording a fault later is
//! sound because [`barriers`](super::barriers) has run, so no barrier lies between the two places.
//!
//! A kernel that uses subgroups also checks here that they consist of consecutive lanes, which khal
//! promises and shading languages do not.

use super::intrinsic::{BuiltIn, Intrinsic};
use crate::llvm::{Block, Builder, IntPredicate, Opcode, Value};
use crate::manifest::FaultSite;
use crate::passes::faults::{self, Fault};
use crate::{Kernel, fault_site};

/// Not `u32::MAX`, which is the site of a lane that leaves because another has faulted.
const NO_FAULT: u32 = u32::MAX - 1;

/// Removes the return or the fault that ends `block`, and gives the fault.
pub(super) fn remove(block: Block) -> Option<Fault> {
    let fault = Fault::ending(block);
    let is_fault =
        |call: &Value| call.callee().is_some_and(|callee| callee.has_attribute("noreturn"));
    block.terminator().erase();
    block.instructions().into_iter().skip_while(|at| !is_fault(at)).for_each(Value::erase);
    fault
}

/// The blocks that return or fault.
pub(super) fn blocks(kernel: &Kernel<'_>) -> Vec<Block> {
    let is_end = |block: &Block| block.terminator().is(Opcode::Ret) || fault_site(*block).is_some();
    kernel.entry().blocks().into_iter().filter(is_end).collect()
}

/// The exit block that [`unify`] made, unless the kernel never ends.
pub(super) fn find(kernel: &Kernel<'_>) -> Option<Block> {
    let mut instructions = kernel.entry().instructions().into_iter();
    instructions.find(|&at| Intrinsic::of(at) == Some(Intrinsic::Exit)).map(Value::block)
}

pub fn unify(kernel: &mut Kernel<'_>) {
    let entry = kernel.entry();
    let uses_subgroups =
        entry.instructions().into_iter().filter_map(Intrinsic::of).any(needs_subgroups);
    let ends = blocks(kernel);
    let [exit, report, end] = [(); 3].map(|()| entry.append_block());
    let b = Builder::at_end(exit);
    let leave = |block| {
        let fault = remove(block).unwrap_or(Value::u32(NO_FAULT).into());
        Builder::at_end(block).branch(exit);
        (fault, block)
    };
    let Fault { mut site, words } = Fault::join(&b, &Vec::from_iter(ends.into_iter().map(leave)));

    Intrinsic::Exit.call(&b, &[]);
    // A wrong layout may have caused any other fault, so it is reported in preference.
    if uses_subgroups {
        let last_lane = b.binary_with(Opcode::Sub, BuiltIn::SubgroupSize.read(&b), 1);
        let expected = b.binary(Opcode::And, BuiltIn::LocalIndex.read(&b), last_lane);
        let differs = b.compare(IntPredicate::Ne, BuiltIn::SubgroupLane.read(&b), expected);
        let message = "its subgroups are not runs of consecutive lanes".to_owned();
        let fault = FaultSite { file: "<the device>".to_owned(), message, ..FaultSite::default() };
        site = b.select(differs, kernel.add_fault_site(fault), site);
    }

    b.branch_if(b.compare_with(IntPredicate::Ne, site, NO_FAULT.into()), report, end);
    b.go_to(report);
    faults::report(kernel, &b, Fault { site, words });
    b.branch(end);
    b.go_to(end);
    b.ret(None);
}

/// Whether a kernel can tell from `intrinsic` which lanes form a subgroup.
fn needs_subgroups(intrinsic: Intrinsic) -> bool {
    match intrinsic {
        Intrinsic::Subgroup(_) | Intrinsic::SubgroupFold(..) | Intrinsic::MatrixProduct(_) => true,
        Intrinsic::BuiltIn(which) => matches!(which, BuiltIn::SubgroupSize | BuiltIn::SubgroupLane),
        Intrinsic::Estimate(_)
        | Intrinsic::MultiplyAdd
        | Intrinsic::UnpackHalf
        | Intrinsic::PackHalf
        | Intrinsic::Dot(_)
        | Intrinsic::Has(_)
        | Intrinsic::WorkgroupBarrier(_)
        | Intrinsic::SubgroupBarrier(_)
        | Intrinsic::Fence(_)
        | Intrinsic::OpaqueZero
        | Intrinsic::MustHide(_)
        | Intrinsic::PrivateArray
        | Intrinsic::Exit => false,
    }
}
