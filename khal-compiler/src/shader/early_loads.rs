//! Moves the loads from input buffers above the stores before them, so that they are issued together.
//!
//! ```text
//! %a = load %input[i]                 %a = load %input[i]
//! store f(%a), %output[i]       =>    %b = load %input[i + 256]
//! %b = load %input[i + 256]           store f(%a), %output[i]
//! store f(%b), %output[i + 256]       store f(%b), %output[i + 256]
//! ```
//!
//! No lane writes an input. A driver sees only addresses, and would make each load wait for the store
//! before it. A load stays in its block, and crosses no call that has an effect.

use std::collections::HashSet;

use khal_runtime::layout::Role;

use crate::Kernel;
use crate::llvm::{Builder, Opcode, Value};
use crate::passes::checks::is_pure;

/// The most bytes that move above one store. They are all in registers there.
const MAX_BYTES: u64 = 64;

pub fn hoist(kernel: &Kernel<'_>) {
    let inputs = kernel.fields().filter(|it| it.0.role == Role::Address { writable: false });
    let inputs: HashSet<Value> = inputs.map(|it| it.1).collect();
    for block in kernel.entry().blocks() {
        let mut run: Option<Run> = None;
        for at in block.instructions() {
            let is_plain = at.ordering().is_none() && !at.is_volatile();
            if at.is(Opcode::Store) && is_plain {
                run.get_or_insert_with(|| Run { store: at, later: HashSet::new(), bytes: 0 });
            } else if !(is_pure(at) || at.is(Opcode::Freeze) || at.is(Opcode::Load) && is_plain) {
                run = None;
            }
            let Some(own) = &mut run else { continue };
            own.later.insert(at);
            if at.is(Opcode::Load) && is_within(at.operand(0), &inputs, &mut HashSet::new()) {
                own.bytes += kernel.module.size_of(at.ty()).max(4);
                if own.bytes > MAX_BYTES {
                    run = None;
                } else {
                    own.hoist(at);
                }
            }
        }
    }
}

/// A store, and the instructions after it so far.
struct Run {
    store: Value,
    later: HashSet<Value>,
    bytes: u64,
}

impl Run {
    /// Moves `load` above the store, unless its address needs more than arithmetic from below it.
    fn hoist(&mut self, load: Value) {
        let mut moved = Vec::new();
        if self.collect(load.operand(0), &mut moved) {
            let builder = Builder::before(self.store);
            for instruction in moved.into_iter().chain([load]) {
                self.later.remove(&instruction);
                builder.move_here(instruction);
            }
        }
    }

    /// Adds what `value` needs from below the store, each after its operands.
    fn collect(&self, value: Value, moved: &mut Vec<Value>) -> bool {
        if self.later.contains(&value) && !moved.contains(&value) {
            if !is_pure(value) || !value.operands().into_iter().all(|it| self.collect(it, moved)) {
                return false;
            }
            moved.push(value);
        }
        true
    }
}

/// Whether `pointer` is certain to be derived from one of `buffers`.
fn is_within(pointer: Value, buffers: &HashSet<Value>, seen: &mut HashSet<Value>) -> bool {
    if buffers.contains(&pointer) || !seen.insert(pointer) {
        return true;
    }
    match pointer.opcode().filter(|_| pointer.is_instruction()) {
        Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => {
            is_within(pointer.operand(0), buffers, seen)
        }
        Some(Opcode::Phi) => pointer.operands().into_iter().all(|it| is_within(it, buffers, seen)),
        _ => false,
    }
}
