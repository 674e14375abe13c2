//! Leaves only relaxed atomics, and none with `nand`. The others are those of `core`.
//!
//! ```text
//!                                                    call @fence()
//! %old = atomicrmw add ptr %p, i32 1 acq_rel   =>    %old = atomicrmw add ptr %p, i32 1 monotonic
//!                                                    call @fence()
//! ```
//!
//! A fence before a write releases, and one after a read acquires. A shader has no sequentially consistent
//! fence, so that is two fences around an update of one word of the status block. Those updates are totally
//! ordered, and each synchronises with the ones before it.

use std::mem::offset_of;
use std::sync::atomic::Ordering::{self, Relaxed};

use khal_core::status::Status;
use khal_core::{Scope, Semantics};

use super::intrinsic::{Intrinsic, MemoryOrder};
use crate::Kernel;
use crate::intrinsic::{Callee, Common};
use crate::llvm::{AtomicOperation, Builder, Opcode, Type, Value};

pub fn relax(kernel: &Kernel<'_>) {
    for at in kernel.entry().instructions() {
        let Some(order) = at.ordering() else { continue };
        if at.is(Opcode::Fence) {
            fence(&Builder::before(at), order);
            at.erase();
            continue;
        }
        let order = at.relax().expect("it is atomic");
        if !matches!(order, Relaxed | Ordering::Acquire) {
            fence(&Builder::before(at), order);
        }
        if !matches!(order, Relaxed | Ordering::Release) && !at.is(Opcode::Store) {
            fence(&Builder::before(at.next().expect("it ends no block")), Ordering::Acquire);
        }
        if at.is_atomic_nand() {
            expand_nand(at);
        }
    }
}

fn fence(b: &Builder, order: Ordering) {
    let semantics = Semantics::ACQUIRE_RELEASE
        | Semantics::MAKE_AVAILABLE
        | Semantics::MAKE_VISIBLE
        | Semantics::WORKGROUP_MEMORY
        | Semantics::UNIFORM_MEMORY;
    let fence = Intrinsic::Fence(MemoryOrder { scope: Scope::Device, semantics });
    fence.call(b, &[]);
    if order == Ordering::SeqCst {
        let status = Callee::call(Common::Status, b, Type::pointer(0), &[]);
        let word = b.offset(status, Value::u64(offset_of!(Status, fence_order) as u64));
        b.atomic(AtomicOperation::Add, word, Value::u32(1), Relaxed, "device");
        fence.call(b, &[]);
    }
}

/// A loop of compare-exchange, whose first guess is zero.
fn expand_nand(at: Value) {
    let (rest, pointer) = (at.block(), at.operand(0));
    let before = rest.split_before(at);
    let b = Builder::at_end(before.new_after());
    before.redirect(rest, b.block());
    let guess = b.phi(at.ty(), &[(Value::zero(at.ty()), before)]);
    let new = b.not(b.binary(Opcode::And, guess, at.operand(1)));
    let old = b.compare_exchange(pointer, guess, new, Relaxed, "device");
    guess.add_incoming(old, b.block());
    b.branch_if(b.compare(crate::llvm::IntPredicate::Eq, old, guess), rest, b.block());
    at.replace(old);
}
