//! Ends a `step_by` loop by its value, as C would.
//!
//! `StepBy<Range>` counts its steps first. That takes a division, and hides that each value is below the
//! range's end.
//!
//! ```text
//! %count = ceil(usub.sat(%end, %first) / %step)
//! loop:                                              loop:
//!   %k = phi [0, %entry], [%k + 1, %body]              %i = phi [%first, %entry], [%i + %step, %body]
//!   %i = phi [%first, %entry], [%i + %step, %body] =>  br (%i < %end), %body, %exit
//!   br (%k < %count), %body, %exit
//! ```
//!
//! The tests agree unless `%i + %step` wraps, which the precondition rules out.

use khal_runtime::precondition::{Interval, Operator};

use super::conditions::comparisons;
use super::forms::{Form, bits};
use super::ranges::Ranges;
use crate::graph::Loop;
use crate::llvm::{Builder, IntPredicate, Opcode, Value};

pub fn rewrite(mut ranges: Ranges<'_>) {
    let loops = ranges.nest.loops.iter();
    let found = Vec::from_iter(loops.filter_map(|cycle| new_test(&mut ranges, cycle)));
    for (branch, predicate, [value, end]) in found {
        branch.set_operand(0, Builder::before(branch).compare(predicate, value, end));
    }
}

/// The branch that ends the loop's header, and what it can compare instead.
fn new_test(ranges: &mut Ranges<'_>, cycle: &Loop) -> Option<(Value, IntPredicate, [Value; 2])> {
    let (branch, stays_if) = ranges.header_test(cycle)?;
    let (header, test) = (branch.block(), branch.condition()?);
    let count =
        comparisons(test, stays_if).into_iter().take(2).find_map(|it| count(ranges, cycle, it))?;
    let (distance, step) = quotient_rounded_up(count)?;
    let is_difference = distance.callee_name().is_some_and(|it| it.starts_with("llvm.usub.sat."));
    let [end, first] = match is_difference {
        true => [distance.operand(0), distance.operand(1)],
        false => [distance, Value::zero(distance.ty())],
    };
    let is_value = |&phi: &Value| {
        let recurrence = ranges.recurrence(phi).filter(|it| it.first.0 == first)?;
        let error = recurrence.step?.plus(-1, &ranges.forms.of(step));
        error.is_zero().then_some((phi, recurrence.first.1))
    };
    let (value, entry) = header.phis().iter().find_map(is_value)?;

    let [last, step] = [end, step].map(|it| ranges.read(it, entry, false).term);
    let beyond = ranges.terms.apply(Operator::Add, &[last, step]);
    let limits = Interval::unsigned(bits(value)?);
    ranges.terms.may_fit(beyond, limits).then(|| ranges.terms.require(beyond, limits))?;
    Some((branch, if stays_if { IntPredicate::Ult } else { IntPredicate::Uge }, [value, end]))
}

/// How often the comparison holds, if it counts up from zero or down to it.
fn count(ranges: &Ranges<'_>, cycle: &Loop, test: (Value, IntPredicate, Value)) -> Option<Value> {
    let (counter, predicate, limit) = test;
    let recurrence = ranges.recurrence(counter).filter(|it| it.cycle.header == cycle.header)?;
    let (first, step) = (recurrence.first.0, recurrence.step.filter(|it| it.atoms.is_empty())?);
    let count = match (step.constant, predicate) {
        (1, IntPredicate::Ult | IntPredicate::Ne) if first.is_zero() => limit,
        (-1, IntPredicate::Ugt | IntPredicate::Ne) if limit.is_zero() => first,
        _ => return None,
    };
    ranges.is_invariant(&Form::atom(count), cycle).then_some(count)
}

/// `a` and `b`, if `value` is `a / b + (a % b != 0)`.
fn quotient_rounded_up(value: Value) -> Option<(Value, Value)> {
    let operands = |value: Value, opcode| {
        (value.is_instruction() && value.is(opcode)).then(|| value.operands())
    };
    let sum = operands(value, Opcode::Add)?;
    [[sum[0], sum[1]], [sum[1], sum[0]]].into_iter().find_map(|[quotient, extra]| {
        let test = operands(extra, Opcode::ZExt)?[0];
        (test.int_predicate()? == IntPredicate::Ne && test.operand(1).is_zero()).then_some(())?;
        if let Some(division) = operands(quotient, Opcode::UDiv) {
            let is_remainder = operands(test.operand(0), Opcode::URem)? == division;
            return is_remainder.then(|| (division[0], division[1]));
        }
        let (shift, mask) =
            (operands(quotient, Opcode::LShr)?, operands(test.operand(0), Opcode::And)?);
        let step = 1u64.checked_shl(shift[1].as_u64()?.try_into().ok()?)?;
        let is_remainder = mask[0] == shift[0] && mask[1].as_u64()? == step - 1;
        is_remainder.then(|| (shift[0], Value::int(value.ty(), step.into())))
    })
}
