//! Moves a lane's largest locals to a buffer that the driver provides.
//!
//! NVIDIA's Vulkan driver cannot load a kernel with 16 KiB of `Function` variables, and lavapipe's
//! time to compile them grows with the square of their size. WGSL promises only 8 KiB.
//!
//! ```llvm
//! %table = alloca [16384 x i8]   =>   br i1 (workgroups > 256), label %fault, label %rest
//!                                     %table = call ptr @private_array(0, 1048576, 16384)
//! ```
//!
//! The operands are the local's offset, and the bytes of a workgroup and of a lane. Each lane of a
//! dispatch has a part of the buffer to itself, and dispatches do not overlap, so the memory is as
//! private as before. The driver splits a grid into dispatches that fit; one that cannot be split
//! faults here, in all its lanes alike.

use super::intrinsic::{BuiltIn, Intrinsic};
use crate::Kernel;
use crate::llvm::{Builder, IntPredicate, Opcode, Value};
use crate::manifest::FaultSite;

/// What a kernel with such locals requires.
const FEATURE: &str = "private-memory";

const ALIGN: u32 = 16;

/// Locals stay where they are, smallest first, until they total this many bytes.
const KEPT: u64 = 8 << 10;

/// `buffer_bytes` is the size of the driver's buffer.
pub fn relocate(kernel: &mut Kernel<'_>, buffer_bytes: u64) {
    let size = |local: &Value| {
        kernel.module.size_of(local.allocated_type()) * local.operand(0).as_u64().unwrap_or(1)
    };
    let mut locals = kernel.entry().instructions();
    locals.retain(|at| at.is(Opcode::Alloca));
    locals.sort_by_key(size);
    let (mut total, mut end, mut align, mut moved) = (0, 0u64, u64::from(ALIGN), Vec::new());
    for local in &locals {
        total += size(local);
        if total > KEPT {
            align = align.max(local.alignment().into());
            let offset = end.next_multiple_of(local.alignment().max(ALIGN).into());
            moved.push((*local, offset));
            end = offset + size(local);
        }
    }
    if moved.is_empty() {
        return;
    }
    let lane_bytes = end.next_multiple_of(align);
    let workgroup_bytes = lane_bytes * u64::from(kernel.workgroup_lanes());
    kernel.shader.private_memory = workgroup_bytes;
    kernel.require(FEATURE);

    let rest = kernel.entry().entry();
    let entry = rest.split_before(rest.start());
    entry.terminator().erase();
    let b = Builder::at_end(entry);
    // SROA promotes only the locals of the entry block.
    locals.iter().for_each(|&local| b.move_here(local));
    for (local, offset) in moved {
        let marks_lifetime =
            |at: &Value| at.callee_name().is_some_and(|name| name.starts_with("llvm.lifetime"));
        local.users().into_iter().filter(marks_lifetime).for_each(Value::erase);
        let operands = [offset, workgroup_bytes, lane_bytes].map(Value::u64);
        local.replace(Intrinsic::PrivateArray.call(&b, &operands));
    }

    let room = buffer_bytes / workgroup_bytes;
    let dispatched = BuiltIn::WorkgroupsDispatched.read(&b);
    let fault = kernel.entry().append_block();
    b.branch_if(b.compare_with(IntPredicate::Ugt, dispatched, room.into()), fault, rest);
    b.go_to(fault);
    let message = format!(
        "with {lane_bytes} bytes of locals in each lane, the device allows at most {room} \
         workgroups in an indirect grid or at a device-wide barrier"
    );
    let site = FaultSite { file: "<the device>".to_owned(), message, ..FaultSite::default() };
    let site = kernel.add_fault_site(site);
    kernel.fault(&b, site);
}
