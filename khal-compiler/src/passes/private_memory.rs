//! Refuses a kernel whose locals take more memory than every device can give a lane.
//!
//! ```text
//! %big = alloca [100000 x i32]     =>     error: a lane's locals take 400000 bytes, over the limit ..
//! ```
//!
//! What counts is the `alloca`s that optimisation has left, which are the locals that do not fit in
//! registers. They are summed whatever their lifetimes, since SPIR-V gives each its own variable.

use crate::llvm::{Opcode, Value};
use crate::{Error, Kernel, Result};

/// CUDA allows a lane 512 KiB, spills included, and reserves local memory for every lane that can be
/// resident: at this limit, 66 GiB on an H100.
const MAX_BYTES: u64 = 256 << 10;

pub fn check(kernel: &Kernel<'_>) -> Result<()> {
    let size = |local: &Value| {
        let count = local.operand(0).as_u64().unwrap_or(1);
        kernel.module.size_of(local.allocated_type()).saturating_mul(count)
    };
    let instructions = kernel.entry().instructions();
    let locals = || instructions.iter().copied().filter(|at| at.is(Opcode::Alloca));
    let total = locals().map(|local| size(&local)).fold(0, u64::saturating_add);
    let Some(largest) = locals().max_by_key(size).filter(|_| total > MAX_BYTES) else {
        return Ok(());
    };
    // An `alloca` has no line, so the error points at its first use that has one.
    let mut pointers = vec![largest];
    let mut is_use = |at: Value| {
        let uses = at.operands().iter().any(|operand| pointers.contains(operand));
        pointers.extend((uses && at.ty().is_pointer() && !at.is(Opcode::Load)).then_some(at));
        let marks_lifetime = at.callee_name().is_some_and(|name| name.starts_with("llvm.lifetime"));
        uses && !marks_lifetime && at.frames().iter().any(|frame| !frame.is_library())
    };
    let first_use = instructions.iter().copied().find(|&at| is_use(at));
    let what = format!(
        "a lane's locals take {total} bytes, over the limit of {MAX_BYTES}; the largest takes {}",
        size(&largest)
    );
    let hint = "keep large arrays in a buffer with a part for each lane, and pass them by reference; the heap and the stack of a recursion count too, so lower `heap_bytes` or `recursion_depth`";
    Err(Error::unsupported(first_use.unwrap_or(largest), what, hint))
}
