//! Picks the functions that a dispatcher calls, and does not inline, though they are not in its cycle.
//!
//! Inlining multiplies the copies of a function at each level of calls above it. Each target of a `dyn` call
//! is a further level, and so is each recursion within another.

use std::collections::HashMap;

use super::collective;
use crate::llvm::Function;
use crate::passes::calls::defined_callee;
use crate::passes::recursion;

/// The most instructions that the further copies of one function may take.
const MOST_COPIED: usize = 1500;

/// Those of the functions below a recursion that are too large to copy into all their callers.
pub fn shared(entry: Function) -> Vec<Function> {
    let (mut sizes, mut shared) = (HashMap::new(), Vec::new());
    size(entry, &mut sizes, &mut shared);
    let recursive = sizes.keys().filter(|it| !recursion::component(**it).is_empty());
    let below = Vec::from_iter(recursive.flat_map(|it| recursion::callees(*it)));
    shared.retain(|function| below.contains(function));
    shared
}

/// The instructions that a call of `function` becomes.
fn size(
    function: Function,
    sizes: &mut HashMap<Function, usize>,
    shared: &mut Vec<Function>,
) -> usize {
    if let Some(&known) = sizes.get(&function) {
        return known;
    }
    sizes.insert(function, 1);
    let of = |instruction| defined_callee(instruction).map_or(1, |it| size(it, sizes, shared));
    let own = function.instructions().into_iter().map(of).fold(0, usize::saturating_add);
    let copies = function.calls().len().saturating_sub(1);
    if own.saturating_mul(copies) > MOST_COPIED && collective(function).is_none() {
        shared.push(function);
        return 1;
    }
    sizes.insert(function, own);
    own
}
