//! Gives a loop over a slice a counter in place of its pointer.
//!
//! A counter can be narrowed, and shows LLVM how often the loop runs and how each element is aligned.
//!
//! ```text
//! %end = getelementptr float, %start, %len
//! loop:                                               loop:
//!   %p = phi [%start, %entry], [%p + 4, %body]   =>     %k = phi [0, %entry], [%k + 1, %body]
//!   br (%p != %end), %body, %exit                       %p = %start + 4 * %k
//!                                                       br (%k < %len), %body, %exit
//! ```
//!
//! The pointer first meets its end after the distance's number of steps, if no multiple of the step is
//! lost to wrapping. The precondition keeps that number below 2^32, and the distance within a `usize`.

use khal_runtime::precondition::Interval;

use super::conditions::comparisons;
use super::forms::Form;
use super::ranges::Ranges;
use crate::Kernel;
use crate::graph::Loop;
use crate::llvm::{Block, Builder, IntPredicate, Opcode, Type, Value};

struct Walk {
    branch: Value,
    stays_if: bool,
    pointer: Value,
    step: i64,
    count: Form,
    entry: Block,
}

pub fn count(kernel: &Kernel<'_>, mut ranges: Ranges<'_>) {
    let (loops, bits) = (ranges.nest.loops.iter(), 8 * kernel.module.pointer_bytes() as u8);
    let walks = Vec::from_iter(loops.filter_map(|cycle| find(&mut ranges, cycle, bits)));
    // A pointer can be in the count of an inner loop, so none is deleted.
    walks.into_iter().for_each(rewrite);
}

/// Pointers have `bits` bits.
fn find(ranges: &mut Ranges<'_>, cycle: &Loop, bits: u8) -> Option<Walk> {
    let (branch, stays_if) = ranges.header_test(cycle)?;
    comparisons(branch.condition()?, stays_if).into_iter().find_map(|(pointer, predicate, end)| {
        (predicate == IntPredicate::Ne && pointer.ty() == Type::pointer(0)).then_some(())?;
        let recurrence = ranges.recurrence(pointer).filter(|it| it.cycle.header == cycle.header)?;
        let step = recurrence.step.filter(|it| it.atoms.is_empty())?.constant;
        let distance = ranges.forms.of(end).plus(-1, &ranges.forms.of(recurrence.first.0));
        let count = distance.divided(step).filter(|it| ranges.is_invariant(it, cycle))?;
        let is_usize = |atom: &(Value, i64)| atom.0.ty() == Type::int(bits.into());
        (step.unsigned_abs() < 1 << 31 && count.atoms.iter().all(is_usize)).then_some(())?;
        let most = (Interval::unsigned(bits).1 / i128::from(step.abs())).min(u32::MAX.into());
        let (steps, limits) =
            (ranges.sum(&count, bits, recurrence.first.1).term, Interval(0, most));
        ranges.terms.may_fit(steps, limits).then(|| ranges.terms.require(steps, limits))?;
        let entry = ranges.nest.graph.blocks[recurrence.entry];
        Some(Walk { branch, stays_if, pointer, step, count, entry })
    })
}

fn rewrite(Walk { branch, stays_if, pointer, step, count, entry }: Walk) {
    let before = Builder::before(entry.terminator());
    let add = |sum, &(atom, factor): &(Value, i64)| {
        before.binary(
            Opcode::Add,
            sum,
            before.binary(Opcode::Mul, atom, before.usize(factor as u64)),
        )
    };
    let count = count.atoms.iter().fold(before.usize(count.constant as u64), add);
    let counter = Builder::before(pointer).phi(count.ty(), &[(before.usize(0), entry)]);
    for (value, from) in pointer.incoming() {
        if from == entry {
            let b = Builder::before(pointer.block().start());
            let index = b.binary(Opcode::Mul, counter, b.usize(step.signum() as u64));
            pointer.replace_uses(b.element(value, step.unsigned_abs(), index));
        } else {
            let next = Builder::before(from.terminator()).binary_with(Opcode::Add, counter, 1);
            counter.add_incoming(next, from);
        }
    }
    let predicate = if stays_if { IntPredicate::Ult } else { IntPredicate::Uge };
    branch.set_operand(0, Builder::before(branch).compare(predicate, counter, count));
}
