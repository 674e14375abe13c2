//! Lowers atomics, with their order and scope.
//!
//! ```text
//! call @khal.cuda.atomic.add.u32(%p, %x, ACQUIRE, CTA)
//!     =>    atomicrmw add ptr %p, i32 %x syncscope("block") acquire         to_instructions
//!     =>    asm "atom.acquire.cta.shared.add.u32 $0, [$1], $2;"             to_assembly
//! ```
//!
//! In the middle form LLVM can infer the address space. No step weakens an order or a scope: one
//! that is not a constant becomes the strongest that the operation allows, and `seq_cst` gets a
//! `fence.sc`. An atomic on a lane's own memory becomes a plain access, since no other lane can
//! reach it.

use std::sync::atomic::Ordering;

use khal_compiler::Kernel;
use khal_compiler::intrinsic::{Callee, Named};
use khal_compiler::llvm::{AtomicOperation, Builder, Opcode, Type, TypeKind, Value};
use khal_core::{HalfFormat, ScalarKind};

use super::assembly;
use super::intrinsic::{Access, Atomic, Placeholder};
use crate::atomic::{ACQUIRE, CTA, GPU, RELEASE};

/// Turns placeholders into LLVM's own atomics, whose address space it can infer. One whose order or
/// scope is not a constant yet is left, except in the last run, where it gets the strongest.
pub fn to_instructions(kernel: &Kernel<'_>, is_last_run: bool) {
    for call in kernel.module.functions().into_iter().flat_map(|function| function.instructions()) {
        let Some(Placeholder::Atomic(Atomic { access, scalar })) = Placeholder::of(call) else {
            continue;
        };
        let [pointer, ref values @ .., order, scope] = call.arguments()[..] else { continue };
        if !(is_last_run || order.is_constant() && scope.is_constant()) {
            continue;
        }
        let allowed = match access {
            Access::Load => ACQUIRE,
            Access::Store => RELEASE,
            _ => ACQUIRE | RELEASE,
        };
        let order = match order.as_u64().map_or(allowed, |order| order as u32 & allowed) {
            0 => Ordering::Relaxed,
            ACQUIRE => Ordering::Acquire,
            RELEASE => Ordering::Release,
            _ => Ordering::AcqRel,
        };
        let scope = match scope.as_u64().map(|scope| scope as u32) {
            Some(CTA) => "block",
            Some(GPU) => "device",
            _ => "",
        };
        let b = Builder::before(call);
        let is_narrow = matches!(scalar, ScalarKind::U32 | ScalarKind::I32 | ScalarKind::F32);
        let bits = if is_narrow { 32 } else { 64 };
        let word = |index: usize| b.cast(Opcode::BitCast, values[index], Type::int(bits));
        let update = |operation| b.atomic(operation, pointer, word(0), order, scope);
        let result = match access {
            Access::Load => b.load(Type::int(bits), pointer, bits / 8),
            Access::Store => b.store(word(0), pointer, bits / 8),
            Access::CompareExchange => b.compare_exchange(pointer, word(0), word(1), order, scope),
            Access::Swap => update(AtomicOperation::Swap),
            Access::Add if scalar.is_float() => {
                b.atomic(AtomicOperation::FAdd, pointer, values[0], order, scope)
            }
            Access::Add => update(AtomicOperation::Add),
            Access::Min if scalar.is_signed_integer() => update(AtomicOperation::Min),
            Access::Max if scalar.is_signed_integer() => update(AtomicOperation::Max),
            Access::Min => update(AtomicOperation::UMin),
            Access::Max => update(AtomicOperation::UMax),
            Access::And => update(AtomicOperation::And),
            Access::Or => update(AtomicOperation::Or),
            Access::Xor => update(AtomicOperation::Xor),
        };
        if matches!(access, Access::Load | Access::Store) {
            result.set_atomic(order, scope);
        }
        match access {
            Access::Store => call.erase(),
            _ => call.replace(b.cast(Opcode::BitCast, result, call.ty())),
        }
    }
}

/// Makes each `cmpxchg` on a lane's own memory a load and a store, since `atom` cannot reach it.
pub fn exchange_locals(kernel: &Kernel<'_>) {
    for exchange in kernel.entry().instructions().into_iter().filter(|at| at.is(Opcode::CmpXchg)) {
        let [pointer, current, new] = [0, 1, 2].map(|index| exchange.operand(index));
        if pointer.ty().kind() == TypeKind::Pointer(5) {
            let b = Builder::before(exchange);
            let old = b.load(new.ty(), pointer, exchange.alignment());
            let is_same = b.compare(khal_compiler::llvm::IntPredicate::Eq, old, current);
            b.store(b.select(is_same, new, old), pointer, exchange.alignment());
            exchange.replace(b.aggregate(exchange.ty(), &[old, is_same]));
        }
    }
}

/// Writes each `atomicrmw` as PTX, since LLVM 22 would drop its order and scope.
pub fn to_assembly(kernel: &Kernel<'_>) {
    for atomic in kernel.entry().instructions() {
        if let Some(Placeholder::AtomicAddHalf(format)) = Placeholder::of(atomic) {
            add_half(atomic, format);
            continue;
        }
        let (Some(operation), Some(bits @ (32 | 64))) =
            (atomic.atomic_operation(), atomic.ty().bits())
        else {
            continue;
        };
        let (b, pointer, mut value) =
            (Builder::before(atomic), atomic.operand(0), atomic.operand(1));
        let scope = [("block", "cta"), ("device", "gpu")]
            .into_iter()
            .find(|(name, _)| atomic.has_scope(name));
        let scope = scope.map_or("sys", |(_, scope)| scope);
        let (fence, order) = match atomic.ordering() {
            Some(Ordering::Relaxed) => (String::new(), "relaxed"),
            Some(Ordering::Acquire) => (String::new(), "acquire"),
            Some(Ordering::Release) => (String::new(), "release"),
            Some(Ordering::AcqRel) => (String::new(), "acq_rel"),
            _ => (format!("fence.sc.{scope}; "), "acq_rel"),
        };
        let space = match pointer.ty().kind() {
            TypeKind::Pointer(1) => ".global",
            TypeKind::Pointer(3) => ".shared",
            // `atom` cannot reach a lane's own memory, where LLVM makes it a plain access.
            TypeKind::Pointer(5) => continue,
            _ => "",
        };
        if operation == AtomicOperation::Sub {
            value = b.binary(Opcode::Sub, Value::zero(value.ty()), value);
        }
        let operation = match operation {
            AtomicOperation::Swap => "exch.b",
            AtomicOperation::Add | AtomicOperation::Sub => "add.u",
            AtomicOperation::FAdd => "add.f",
            AtomicOperation::And => "and.b",
            AtomicOperation::Or => "or.b",
            AtomicOperation::Xor => "xor.b",
            AtomicOperation::Max => "max.s",
            AtomicOperation::Min => "min.s",
            AtomicOperation::UMax => "max.u",
            AtomicOperation::UMin => "min.u",
        };
        let text = format!("{fence}atom.{order}.{scope}{space}.{operation}{bits} $0, [$1], $2;");
        atomic.replace(assembly(&b, &text, atomic.ty(), &[pointer, value]));
    }
}

fn add_half(call: Value, format: HalfFormat) {
    let [order, scope] = [2, 3].map(|index| call.operand(index).as_u64().map(|it| it as u32));
    let order = match order {
        Some(0) => "relaxed",
        Some(ACQUIRE) => "acquire",
        Some(RELEASE) => "release",
        _ => "acq_rel",
    };
    let scope = match scope {
        Some(CTA) => "cta",
        Some(GPU) => "gpu",
        _ => "sys",
    };
    let text = format!("atom.{order}.{scope}.add.noftz.{} $0, [$1], $2;", format.name());
    call.replace(assembly(&Builder::before(call), &text, call.ty(), &call.arguments()[..2]));
}
