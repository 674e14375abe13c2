//! Moves a check from the kernel to its precondition.
//!
//! ```text
//!   br (%i < %n), %body, %end                  br (%i < %n), %body, %end
//! body:                               =>     body:
//!   br (%i < %len), %load, %fault              br label %load
//!
//!                                            if min(n, lanes) - 1 < len
//! ```
//!
//! The ranges are those of the kernel with all its checks, in which none of these is the first to fail.
//! A check stays if its index seems to stop short of its bound: the test could then fail for a launch
//! that does not fault.

use std::collections::HashSet;

use khal_runtime::precondition::{Interval, Operator};

use super::conditions::{ANYWHERE, Context, comparisons};
use super::forms::bits;
use super::ranges::Ranges;
use crate::llvm::{Builder, IntPredicate, Value};
use crate::passes::bounds::conjuncts;
use crate::passes::checks::Check;

#[derive(Default)]
pub struct Plan {
    /// Each check that changes, with the parts of its condition that are left.
    changes: Vec<(Check, Vec<(Value, bool)>)>,
    /// The comparisons that checks no longer need.
    pub proved: HashSet<Value>,
}

impl Plan {
    pub fn new(ranges: &mut Ranges<'_>) -> Self {
        let mut plan = Self::default();
        for (at, &block) in ranges.nest.graph.blocks.iter().enumerate() {
            let Some(check) = Check::ending(block) else { continue };
            let context = ranges.conditions.block(at);
            let (proved, left): (Vec<_>, Vec<_>) = conjuncts(check.condition, check.passes_if)
                .into_iter()
                .partition(|&(part, holds)| prove(ranges, part, holds, context).is_some());
            if !proved.is_empty() {
                plan.proved
                    .extend(proved.into_iter().map(|it| it.0).filter(|it| it.users().len() == 1));
                plan.changes.push((check, left));
            }
        }
        plan
    }

    pub fn apply(self) {
        for (check, left) in self.changes {
            let (branch, b) = (check.block.terminator(), Builder::before(check.block.terminator()));
            let parts =
                left.into_iter().map(|(part, holds)| if holds { part } else { b.not(part) });
            // A later part may be poison where an earlier one fails.
            let passes = parts.reduce(|all, part| b.select(all, part, Value::bool(false)));
            let passes = passes.unwrap_or(Value::bool(true));
            branch.set_operand(0, if check.passes_if { passes } else { b.not(passes) });
        }
    }
}

/// Makes the precondition imply that `test` is `holds` in `context`, if a launch is likely to meet that.
fn prove(ranges: &mut Ranges<'_>, test: Value, holds: bool, context: Context) -> Option<()> {
    use IntPredicate::*;
    let mut ways = comparisons(test, holds).into_iter();
    let (low, predicate, high) = ways.find(|it| !matches!(it.1, Ugt | Uge | Sgt | Sge))?;
    let (bits, is_signed) = (bits(low)?, matches!(predicate, Slt | Sle));
    let [a, b] = [low, high].map(|value| ranges.read(value, context, is_signed));
    let mut margin = ranges.terms.apply(Operator::Subtract, &[b.term, a.term]);
    let limits = match predicate {
        Eq => Interval::only(0),
        Ule | Sle => Interval::unsigned(bits),
        _ => Interval(1, Interval::unsigned(bits).1),
    };
    if predicate == Ne {
        margin = ranges.terms.wrapped(margin, bits, false);
    }
    if ranges.terms.always_fits(margin, limits) {
        return Some(());
    }

    let is_plain = |value, range: super::ranges::Range| {
        let is_small = ranges.terms.may_fit(range.term, Interval::signed(32));
        ranges.is_attained(value, range, context, ANYWHERE) && (range.sources == 0 || is_small)
    };
    let is_ordering = !matches!(predicate, Eq | Ne);
    let is_likely = is_plain(low, a)
        && is_plain(high, b)
        && a.sources & b.sources == 0
        && (is_ordering || a.sources | b.sources == 0 || ranges.terms.may_fit(margin, limits));
    (is_likely && !ranges.terms.is_constant(margin)).then_some(())?;
    let margin = ranges.if_reached(margin, context, ANYWHERE);
    ranges.terms.require(margin, limits);
    Some(())
}
