//! Asks for the full unrolling of a loop whose counter indexes a small local array.
//!
//! ```text
//! %w = alloca [64 x i32]
//! loop:
//!   %word = load %w[%t]                   =>    the same, with "llvm.loop.unroll.count" 64
//!   br (%t < 63), %loop, %exit
//! ```
//!
//! The array reaches registers only if every index is constant. LLVM does not count that gain, and so
//! leaves the rounds of a hash rolled and their array in memory.

use super::forms::bits;
use super::inputs::COUNTERS;
use super::ranges::Ranges;
use crate::Kernel;
use crate::graph::Loop;
use crate::llvm::{Opcode, Value};

/// Half of a lane's registers, in bytes.
const MAX_ARRAY: u64 = 512;
/// The most instructions that a loop may become.
const MAX_UNROLLED: usize = 6000;

pub fn mark(kernel: &Kernel<'_>, mut ranges: Ranges<'_>) {
    let (nest, graph) = (ranges.nest, &ranges.nest.graph);
    for cycle in &nest.loops {
        let ends = Vec::from_iter(graph.latches(cycle).map(|at| graph.blocks[at].terminator()));
        let is_innermost =
            nest.loops.iter().filter(|it| cycle.body.contains(&it.header)).count() == 1;
        if is_innermost
            && !ends[0].has_mark("llvm.loop")
            && nest.instructions(cycle).any(|at| indexes_array(kernel, &ranges, at))
            && let Some(count) = trip_count(&mut ranges, cycle)
            && count.saturating_mul(nest.instructions(cycle).count()) <= MAX_UNROLLED
        {
            Value::unroll_loop(&ends, count as u32);
        }
    }
}

/// Whether `at` is an address in a small local, which varies with loops' counters alone.
fn indexes_array(kernel: &Kernel<'_>, ranges: &Ranges<'_>, at: Value) -> bool {
    let is_array = |atom: Value| {
        atom.is_instruction()
            && atom.is(Opcode::Alloca)
            && kernel.module.size_of(atom.allocated_type()) <= MAX_ARRAY
    };
    let atoms = ranges.forms.of(at).atoms.into_iter().map(|it| it.0);
    let (arrays, indices): (Vec<_>, Vec<_>) = atoms.partition(|&atom| is_array(atom));
    let origins = indices.into_iter().fold(0, |all, index| all | ranges.inputs.origins(index));
    !arrays.is_empty() && origins != 0 && origins & !COUNTERS == 0
}

/// The most iterations that some counter allows, if its range is constant.
fn trip_count(ranges: &mut Ranges<'_>, cycle: &Loop) -> Option<usize> {
    let header = ranges.nest.graph.blocks[cycle.header];
    let context = ranges.conditions.block(cycle.header);
    let count = |phi: Value| {
        let step = ranges.recurrence(phi)?.step.filter(|it| it.atoms.is_empty())?.constant;
        let term = bits(phi).map(|_| ranges.of(phi, context).term)?;
        let range = ranges.terms.is_constant(term).then(|| ranges.terms.samples(term)[0])?;
        usize::try_from((range.1 - range.0).checked_div(i128::from(step).abs())? + 1).ok()
    };
    header.instructions().into_iter().filter_map(count).min()
}
