//! Computes the sine and the cosine of one angle together, so that the angle is reduced once.
//!
//! ```text
//! %s = call float @llvm.sin.f32(%x)          %both = call i64 @sincosf(%x)
//! %c = call float @llvm.cos.f32(%x)    =>    %s = bitcast (trunc %both)
//!                                            %c = bitcast (trunc (%both >> 32))
//! ```
//!
//! The results do not change. With `fast_math` each is one instruction already.

use crate::graph::{DominatorTree, Graph};
use crate::intrinsic::maths_symbol;
use crate::llvm::{Builder, Opcode, Type, Value};
use crate::{Kernel, Result};

const CALLEES: [&str; 2] = ["llvm.sin.f32", "llvm.cos.f32"];

/// Tells whether it found a pair.
pub fn pair(kernel: &Kernel<'_>) -> Result<bool> {
    if kernel.fast_math() || CALLEES.iter().any(|it| kernel.module.calls_to(it).is_empty()) {
        return Ok(false);
    }
    // `(a * b).sin()` and `(a * b).cos()` must come to have one operand.
    kernel.module.run("function(early-cse<memssa>)", None)?;
    let graph = Graph::new(kernel.entry());
    let dominators = DominatorTree::new(&graph);
    let half = |call: Value| CALLEES.iter().position(|it| call.calls(it));
    let (mut alone, mut found) = (Vec::<(usize, Value)>::new(), false);
    for (at, block) in graph.blocks.iter().enumerate() {
        for second in block.instructions().into_iter().filter(|&it| half(it).is_some()) {
            let partner = alone.iter().position(|&(from, first)| {
                first.operand(0) == second.operand(0)
                    && half(first) != half(second)
                    && dominators.dominates(from, at)
            });
            let Some((_, first)) = partner.map(|index| alone.swap_remove(index)) else {
                alone.push((at, second));
                continue;
            };
            let b = Builder::before(first);
            let both =
                b.call_named(&maths_symbol("sincosf"), Type::int(64), &[first.operand(0)], &[]);
            let results = [first, second].map(|call| {
                let shift = if call.calls(CALLEES[0]) { 0 } else { 32 };
                let bits = b.resize(b.binary_with(Opcode::LShr, both, shift), 32, false);
                (call, b.cast(Opcode::BitCast, bits, call.ty()))
            });
            results.into_iter().for_each(|(call, result)| call.replace(result));
            found = true;
        }
    }
    Ok(found)
}
