//! Tells LLVM what is known about every launch of a kernel: its workgroup size, and where all 32
//! lanes of a warp are live.
//!
//! ```text
//! ; workgroup size 64 x 1 x 1
//! %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()          %x = call range(i32 0, 64) i32 ..
//! %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()    =>    %y = 0
//! %live = call i32 @khal.cuda.live_lanes()                %live = -1, or a ballot of `true`
//! ```
//!
//! The ranges hold because the driver launches a kernel only with the size in its manifest.

use khal_compiler::convergence::{Convergence, Group, Role};
use khal_compiler::graph::{Graph, PostDominatorTree};
use khal_compiler::intrinsic::{Axis, Callee};
use khal_compiler::llvm::{Builder, Value};
use khal_compiler::{GridValue, Kernel, fault_site};

use super::bind;
use super::intrinsic::{Nvvm, Placeholder};

/// Marks the entry as a kernel with a fixed workgroup size, and gives `%tid` its ranges.
pub fn describe(kernel: &Kernel<'_>) {
    const PTX_KERNEL: u32 = 71;
    let (entry, size) = (kernel.entry(), kernel.shader.workgroup_size);
    entry.set_calling_convention(PTX_KERNEL);
    // With this, the driver leaves the kernel few enough registers to launch. A larger workgroup is
    // refused at launch, with a better message than the assembler's.
    if kernel.workgroup_lanes() <= 1024 && size[2] <= 64 {
        entry.set_string_attribute("nvvm.reqntid", Some(&size.map(|n| n.to_string()).join(",")));
    }
    if kernel.fast_math() {
        entry.set_string_attribute("denormal-fp-math-f32", Some("preserve-sign,preserve-sign"));
    }
    for (axis, size) in Axis::ALL.into_iter().zip(size) {
        for call in Nvvm::ThreadIndex(axis).calls_in(&kernel.module) {
            match size {
                1 => call.replace(Value::u32(0)),
                _ => call.set_result_range(0, size.into()),
            }
        }
    }
}

/// What `call` says of a lane's place in the grid.
pub fn grid_value(call: Value) -> Option<GridValue> {
    match Nvvm::of(call)? {
        Nvvm::ThreadIndex(axis) => Some(GridValue::LocalId(axis as usize)),
        Nvvm::BlockIndex(axis) => Some(GridValue::WorkgroupId(axis as usize)),
        Nvvm::GridSize(axis) => Some(GridValue::WorkgroupCount(axis as usize)),
        _ => None,
    }
}

/// Replaces each query for the live lanes with a constant where the warp is known to be full, and
/// with a ballot elsewhere.
///
/// If the workgroup is whole warps, a warp is full in a block that post-dominates the entry and is in
/// no loop. Lanes that have faulted do not count: the launch's results are then unspecified. A call
/// that diverged lanes can reach through several copies is left out, as they pass it at different times.
pub fn count_live_lanes(kernel: &Kernel<'_>) {
    let graph = Graph::without(kernel.entry(), |block| fault_site(block).is_some());
    let (post_dominators, loops) = (PostDominatorTree::new(&graph), graph.loops());
    let mut always: Vec<usize> =
        std::iter::successors(Some(0), |&at| post_dominators.immediate_post_dominator(at))
            .collect();
    always.retain(|at| {
        kernel.workgroup_lanes().is_multiple_of(32) && !loops.iter().any(|l| l.body.contains(at))
    });
    let convergence = Convergence::of(kernel.entry(), Group { width: 32, role: &role(kernel) });
    for call in Placeholder::LiveLanes.calls_in(&kernel.module) {
        let is_passed_once = graph.number(call.block()).is_some_and(|at| always.contains(&at));
        call.replace(match is_passed_once && !convergence.copies().contains(&call) {
            true => Value::u32(u32::MAX),
            false => {
                bind::nvvm(&Builder::before(call), Nvvm::Ballot, call.ty(), &[Value::bool(true)])
            }
        });
    }
}

/// How each call behaves within a warp, for the uniformity analysis.
fn role(kernel: &Kernel<'_>) -> impl Fn(Value) -> Option<Role> {
    let has_whole_rows = kernel.shader.workgroup_size[0].is_multiple_of(32);
    move |call| match Nvvm::of(call) {
        Some(Nvvm::ThreadIndex(Axis::X)) => has_whole_rows.then_some(Role::LaneIndex),
        Some(Nvvm::ThreadIndex(_)) => has_whole_rows.then_some(Role::Uniform),
        Some(Nvvm::BlockIndex(_) | Nvvm::GridSize(_)) => Some(Role::Uniform),
        Some(Nvvm::Ballot | Nvvm::Redux(_)) => Some(Role::UniformCollective),
        Some(Nvvm::Shuffle(_) | Nvvm::BlockBarrier | Nvvm::WarpBarrier) => Some(Role::Collective),
        Some(Nvvm::Log2 | Nvvm::Exp2 | Nvvm::Reciprocal | Nvvm::InverseSqrt) => None,
        Some(Nvvm::SignedDot | Nvvm::UnsignedDot | Nvvm::IsGlobal) => None,
        None => Placeholder::LiveLanes.is_called_by(call).then_some(Role::UniformCollective),
    }
}
