//! Makes a workgroup leave together before a `wgmma`, or a wait for a bulk copy, if any lane has left.
//!
//! ```text
//! br (%lane < %len), %next, %fault             br (%lane < %len), %next, %fault
//! call @wgmma(..)                       =>     br (barrier.red.popc(true) == <lanes>), %all, %fault
//!                                              call @wgmma(..)
//! ```
//!
//! A `wgmma` with a warp missing is an illegal instruction, which loses the device, and the copy that a
//! missing warp was to start never comes. A barrier counts only the lanes that have not exited, and tells
//! them all the same. The guard goes beside a barrier of the kernel's own where there is one on the way,
//! so a check before a loop costs nothing in it.

use std::collections::HashSet;

use khal_compiler::Kernel;
use khal_compiler::convergence::{Group, Role, partial_exits, reached_from, source_of};
use khal_compiler::intrinsic::Callee;
use khal_compiler::llvm::{Builder, IntPredicate, Type, Value};
use khal_compiler::manifest::FaultSite;

use super::intrinsic::{Nvvm, Placeholder};
use super::{assembly, warpgroups};

const COUNT: &str =
    "{ .reg .pred here; setp.eq.u32 here, 0, 0; barrier.red.popc.u32 $0, 1, here; }";

pub fn insert(kernel: &mut Kernel<'_>) {
    let needs_all =
        |at: Value| warpgroups::shape(at).is_some() || Placeholder::WaitForSignal.is_called_by(at);
    let is_barrier = |at: Value| Nvvm::BlockBarrier.is_called_by(at);
    let instructions = kernel.entry().instructions();
    if !instructions.iter().copied().any(needs_all) {
        return;
    }
    let role = |call| {
        matches!(Nvvm::of(call)?, Nvvm::BlockIndex(_) | Nvvm::GridSize(_)).then_some(Role::Uniform)
    };
    let group = Group { width: kernel.workgroup_lanes().next_power_of_two(), role: &role };
    let first =
        reached_from(&partial_exits(kernel.entry(), group), |at| needs_all(at) || is_barrier(at));
    let leads_on = |&barrier: &Value| {
        let rest = std::iter::successors(barrier.next(), |it| it.next());
        rest.chain(reached_from(&[barrier.block()], needs_all)).any(needs_all)
    };
    // Lanes may meet at two copies of one barrier, so all its copies get a guard.
    let sources: HashSet<String> = first
        .iter()
        .copied()
        .filter(|&at| is_barrier(at))
        .filter(leads_on)
        .map(source_of)
        .collect();
    let barriers =
        instructions.into_iter().filter(|&at| is_barrier(at) && sources.contains(&source_of(at)));
    for place in first.into_iter().filter(|&at| needs_all(at)).chain(barriers) {
        let b = Builder::before(place);
        let count = assembly(&b, COUNT, Type::int(32), &[]);
        count.add_call_attribute("convergent");
        let has_all = b.compare_with(IntPredicate::Eq, count, kernel.workgroup_lanes().into());
        // A lane that panicked has said so before it left, and only the first fault is recorded.
        let message =
            "some lanes of the workgroup returned before a product or a stream of tiles".into();
        let site = kernel.add_fault_site(FaultSite {
            file: "<the kernel>".into(),
            message,
            ..FaultSite::default()
        });
        kernel.check_before(place, has_all, site);
    }
}
