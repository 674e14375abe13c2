//! Runs the [convergence analysis](crate::convergence) for a subgroup.
//!
//! In a shader, a subgroup operation works on the lanes that are active, and waits for no others.
//! The analysis finds the calls that structured control flow may not bring all lanes to together:
//!
//! ```llvm
//!   %first = icmp eq i32 %local_index, 0
//!   br i1 %first, label %a, label %b         ; a divergent branch
//! a: call @subgroup_i_add(i32 1)             ; two copies of one call in the source, which
//! b: call @subgroup_i_add(i32 2)             ; `convergence::reconverge` must merge
//! ```
//!
//! All that it needs from here is the role of each intrinsic. It is sound if no intrinsic is called
//! uniform whose result can differ within a subgroup.

use super::intrinsic::{BuiltIn, Fold, Intrinsic, SubgroupOp};
use crate::Kernel;
use crate::convergence::{Convergence, Group, Role};
use crate::llvm::{Block, Value};

/// Analyses `kernel` for devices whose subgroups have at most `max_subgroup_size` lanes.
pub fn convergence(kernel: &Kernel<'_>, max_subgroup_size: u32) -> Convergence {
    let width = kernel.workgroup_lanes().min(max_subgroup_size).next_power_of_two();
    Convergence::of(kernel.entry(), Group { width, role: &role })
}

/// Its [`partial_exits`](crate::convergence::partial_exits) for subgroups of `width` lanes.
pub fn partial_exits(kernel: &Kernel<'_>, width: u32) -> Vec<Block> {
    crate::convergence::partial_exits(kernel.entry(), Group { width, role: &role })
}

fn role(call: Value) -> Option<Role> {
    use SubgroupOp::*;
    Some(match Intrinsic::of(call)? {
        Intrinsic::BuiltIn(BuiltIn::LocalIndex | BuiltIn::SubgroupLane) => Role::LaneIndex,
        Intrinsic::BuiltIn(BuiltIn::SubgroupSize) => Role::Width,
        Intrinsic::BuiltIn(
            BuiltIn::WorkgroupId(_) | BuiltIn::WorkgroupCount(_) | BuiltIn::WorkgroupsDispatched,
        )
        | Intrinsic::OpaqueZero
        | Intrinsic::MustHide(_) => Role::Uniform,
        Intrinsic::WorkgroupBarrier(_) => Role::Rendezvous,
        // A shuffle from a fixed lane is a broadcast.
        Intrinsic::Subgroup(Shuffle) if call.operand(1).is_constant() => Role::UniformCollective,
        Intrinsic::Subgroup(Any | All | Ballot) | Intrinsic::SubgroupFold(Fold::Reduce, _) => {
            Role::UniformCollective
        }
        Intrinsic::Subgroup(Elect | Shuffle | ShuffleXor | ShuffleUp | ShuffleDown)
        | Intrinsic::SubgroupFold(Fold::InclusiveScan | Fold::ExclusiveScan, _)
        | Intrinsic::MatrixProduct(_)
        | Intrinsic::SubgroupBarrier(_) => Role::Collective,
        Intrinsic::Estimate(_)
        | Intrinsic::MultiplyAdd
        | Intrinsic::UnpackHalf
        | Intrinsic::PackHalf
        | Intrinsic::Dot(_)
        | Intrinsic::Has(_)
        | Intrinsic::Fence(_)
        | Intrinsic::PrivateArray
        | Intrinsic::Exit => {
            return None;
        }
    })
}
