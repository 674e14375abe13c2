//! Removes the fences of a kernel in which they can only work through barriers. WGSL has none.
//!
//! ```llvm
//! call @fence()
//! call @workgroup_barrier(workgroup memory)    =>    call @workgroup_barrier(all memory)
//! ```
//!
//! A fence synchronises with another through a barrier between the two, or through an atomic that reads what
//! another has written. If the kernel uses the result of no atomic on memory that lanes share, only the first
//! is left, and a barrier that orders all memory does the same by itself. Any other kernel with a fence gets a
//! requirement that no device meets.

use khal_compiler::Kernel;
use khal_compiler::llvm::{Builder, Value};
use khal_compiler::shader::intrinsic::{Intrinsic, MemoryOrder};
use khal_compiler::shader::points_to::{Pointee, PointsTo, is_local};

use crate::abi::feature::MEMORY_ORDERING;

pub fn remove(kernel: &mut Kernel<'_>) {
    let instructions = kernel.entry().instructions();
    if !instructions.iter().any(|&at| matches!(Intrinsic::of(at), Some(Intrinsic::Fence(_)))) {
        return;
    }
    let (points_to, parameters) = (PointsTo::with_bindings(kernel), kernel.entry().parameters());
    let [.., status, _] = parameters[..] else { unreachable!("each kernel ends with those two") };
    // A local has one lane, and nothing in the status block reaches the kernel's results.
    let is_shared = |pointee| match pointee {
        Pointee::Object(at) => !is_local(points_to.objects[at]) && points_to.objects[at] != status,
        _ => false,
    };
    let observes = |at: &Value| {
        at.ordering().is_some()
            && !at.users().is_empty()
            && points_to.of(at.operand(0)).into_iter().any(is_shared)
    };
    if instructions.iter().any(observes) {
        return kernel.require(MEMORY_ORDERING);
    }
    for call in instructions {
        let barrier = match Intrinsic::of(call) {
            Some(Intrinsic::Fence(_)) => None,
            Some(Intrinsic::WorkgroupBarrier(_)) => {
                Some(Intrinsic::WorkgroupBarrier(MemoryOrder::ALL_MEMORY))
            }
            Some(Intrinsic::SubgroupBarrier(_)) => {
                Some(Intrinsic::SubgroupBarrier(MemoryOrder::ALL_MEMORY))
            }
            _ => continue,
        };
        barrier.inspect(|barrier| _ = barrier.call(&Builder::before(call), &[]));
        call.erase();
    }
}
