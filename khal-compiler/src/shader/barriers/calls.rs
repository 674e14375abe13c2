//! Finds and adds workgroup barriers.

use crate::Kernel;
use crate::llvm::{Builder, Value};
use crate::shader::intrinsic::{Intrinsic, MemoryOrder};

/// The kernel's workgroup barriers.
pub fn all(kernel: &Kernel<'_>) -> Vec<Value> {
    kernel.entry().instructions().into_iter().filter(|call| memory_order(*call).is_some()).collect()
}

/// What `call` orders, if it is a subgroup barrier.
pub fn subgroup_order(call: Value) -> Option<MemoryOrder> {
    let Intrinsic::SubgroupBarrier(order) = Intrinsic::of(call)? else { return None };
    Some(order)
}

/// What `call` orders, if it is a workgroup barrier.
pub fn memory_order(call: Value) -> Option<MemoryOrder> {
    let Intrinsic::WorkgroupBarrier(order) = Intrinsic::of(call)? else { return None };
    Some(order)
}

pub fn barrier(builder: &Builder, order: MemoryOrder) {
    Intrinsic::WorkgroupBarrier(order).call(builder, &[]);
}
