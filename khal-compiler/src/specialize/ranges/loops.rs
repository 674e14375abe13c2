//! The ranges of the values that a loop carries.
//!
//! ```text
//! loop:
//!   %k = phi [0, %entry], [%next, %loop]        ; reaches 0, and %next below %n: [0, n - 1]
//!   %i = phi [%first, %entry], [%on, %loop]     ; %first + 16 * iterations, of which %k has [0, n - 1]
//!   %on = add %i, 16
//!   %next = add %k, 1
//!   br (%next < %n), %loop, %exit
//! ```
//!
//! A `phi` is its first value or one that came along the back edge. That one is bounded with no
//! knowledge of the `phi`, by the conditions on the way. The result is the `phi`'s *reach*. If it moves
//! by an invariant step, it is also its first value plus a step for each completed iteration.

use std::collections::HashMap;

use khal_runtime::precondition::Interval;
use khal_runtime::precondition::Operator::*;

use super::super::conditions::{ANYWHERE, Context, comparisons};
use super::super::forms::{Form, bits};
use super::atoms::Arm;
use super::{Key, Range, Ranges, bit};
use crate::graph::Loop;
use crate::llvm::{IntPredicate, Opcode, Value};

/// How many choices deep the value on a back edge is split into its arms.
const MAX_CHOICES: u32 = 4;

/// A `phi` in the header of a loop with one entry and one latch.
pub struct Recurrence<'a> {
    pub cycle: &'a Loop,
    pub entry: usize,
    pub latch: usize,
    pub first: Arm,
    pub next: Arm,
    /// What each iteration adds, if that is invariant.
    pub step: Option<Form>,
}

impl<'a> Ranges<'a> {
    /// The branch that ends a loop's header if it is an exit, and the value for which it stays.
    pub fn header_test(&self, cycle: &Loop) -> Option<(Value, bool)> {
        let graph = &self.nest.graph;
        let [then, otherwise] = graph.successors[cycle.header][..] else { return None };
        let (branch, stays_if) =
            (graph.blocks[cycle.header].terminator(), cycle.body.contains(&then));
        let is_exit = branch.is(Opcode::Br) && stays_if != cycle.body.contains(&otherwise);
        is_exit.then_some((branch, stays_if))
    }

    pub fn recurrence(&self, phi: Value) -> Option<Recurrence<'a>> {
        let own = self.plain_recurrence(phi)?;
        // After rotation, a `phi` can hold what another held in the iteration before.
        let next = self.forms.of(own.next.0);
        let leader_step = |&(leader, factor): &(Value, i64)| {
            let other =
                self.plain_recurrence(leader).filter(|it| it.cycle.header == own.cycle.header)?;
            let (step, offset) = (other.step?, next.clone().plus(-1, &Form::atom(leader)));
            let second = self.forms.of(own.first.0).plus(1, &step);
            let error = second.plus(-1, &self.forms.of(other.first.0)).plus(-1, &offset);
            (factor == 1 && error.is_zero() && self.is_invariant(&offset, own.cycle))
                .then_some(step)
        };
        let step = own.step.clone().or_else(|| next.atoms.iter().find_map(leader_step));
        Some(Recurrence { step, ..own })
    }

    fn plain_recurrence(&self, phi: Value) -> Option<Recurrence<'a>> {
        let graph = &self.nest.graph;
        let header =
            (phi.is_instruction() && phi.is(Opcode::Phi)).then(|| graph.number(phi.block()))??;
        let cycle = self.nest.loops.iter().find(|cycle| cycle.header == header)?;
        let mut incoming = phi.incoming();
        incoming.sort_by_key(|it| graph.number(it.1));
        let [first, next] = incoming[..] else { return None };
        let (entry, latch) = (graph.number(first.1)?, graph.number(next.1)?);
        let step = self.forms.of(next.0).plus(-1, &Form::atom(phi));
        (entry < header && header <= latch).then(|| Recurrence {
            cycle,
            entry,
            latch,
            first: (first.0, self.conditions.edge(entry, header)),
            next: (next.0, self.conditions.edge(latch, header)),
            step: self.is_invariant(&step, cycle).then_some(step),
        })
    }

    pub fn is_invariant(&self, form: &Form, cycle: &Loop) -> bool {
        let block =
            |atom: Value| atom.is_instruction().then(|| self.nest.graph.number(atom.block()))?;
        form.atoms.iter().all(|it| block(it.0).is_none_or(|at| !cycle.body.contains(&at)))
    }

    pub(super) fn counter(&mut self, phi: Value) -> Option<Range> {
        let (recurrence, bits) = (self.recurrence(phi)?, bits(phi)?);
        let (reach, own) = (self.reach(phi, &recurrence), self.source(phi.block().start()));
        let first = self.of(recurrence.first.0, recurrence.first.1);
        let (Some(step), Some(count)) = (&recurrence.step, self.iterations(&recurrence)) else {
            let is_tight = reach.is_tight && self.is_halved(phi, &recurrence);
            return Some(Range { is_tight, sources: reach.sources | own, ..reach });
        };
        let is_dense =
            first.is_dense || (step.atoms.is_empty() && step.constant.unsigned_abs() == 1);
        let step = self.sum(step, bits, recurrence.first.1);
        let travelled = self.combine(Multiply, step, count);
        let last = self.combine(Add, first, travelled);
        let stepped = self.terms.apply(Hull, &[first.term, last.term]);
        Some(Range {
            term: self.terms.apply(Meet(bits), &[stepped, reach.term]),
            is_tight: last.is_tight || (reach.is_tight && is_dense),
            sources: last.sources | own,
            used: last.used | reach.used,
            is_guarded: last.is_guarded || reach.is_guarded,
            is_dense,
            may_fall_short: false,
        })
    }

    /// Whether the `phi` is divided in each iteration, and so never exceeds its first value.
    fn is_halved(&self, phi: Value, recurrence: &Recurrence<'_>) -> bool {
        let next = recurrence.next.0;
        (next.is(Opcode::LShr) || next.is(Opcode::UDiv)) && next.operand(0) == phi
    }

    fn reach(&mut self, phi: Value, recurrence: &Recurrence<'_>) -> Range {
        let (Recurrence { first, next, .. }, bits) = (recurrence, bits(phi).unwrap_or(64));
        self.remember(Key::Reach(phi), phi, |it| {
            if it.is_halved(phi, recurrence) {
                let (first, zero) = (it.read(first.0, first.1, false), it.terms.number(0));
                return Range { term: it.terms.apply(Span, &[zero, first.term]), ..first };
            }
            let (first, unknown) = (it.of(first.0, first.1), it.unknown(phi));
            let assumed = [Key::Atom(phi, ANYWHERE), Key::Reach(phi)].map(|key| (key, unknown));
            it.known.push(HashMap::from(assumed));
            let mut later = it.of(next.0, next.1);
            // An arm that keeps the `phi` as it is brings no new value.
            let mut arms = it.leaves(*next, MAX_CHOICES);
            if arms.iter().any(|arm| arm.0 == phi) {
                arms.retain(|arm| arm.0 != phi);
                let new = it.either(phi, &arms, Context::MAX);
                later.term = it.terms.apply(Meet(bits), &[new.term, later.term]);
            }
            it.known.pop();
            Range { is_tight: first.is_tight && later.is_tight, ..it.combine(Hull, first, later) }
        })
    }

    /// The values that `arm` can be, through `depth` levels of choices.
    fn leaves(&mut self, arm: Arm, depth: u32) -> Vec<Arm> {
        match self.arms(arm.0, arm.1).filter(|it| depth > 0 && it.0.len() <= 4) {
            Some((arms, _)) => arms.into_iter().flat_map(|it| self.leaves(it, depth - 1)).collect(),
            None => vec![arm],
        }
    }

    /// How many iterations the loop has completed at its header, by the tests before its back edge.
    fn iterations(&mut self, recurrence: &Recurrence<'_>) -> Option<Range> {
        let header = self.conditions.block(recurrence.cycle.header);
        let inside = self.conditions.branches(recurrence.next.1).take_while(|&at| at > header);
        let mut least: Option<Range> = None;
        for condition in Vec::from_iter(inside) {
            let Some((test, holds)) = self.conditions[condition].test else { continue };
            for comparison in comparisons(test, holds) {
                let Some(mut count) = self.passes(comparison, recurrence.cycle) else { continue };
                // The blocks after an earlier exit run once less than the header.
                count.is_tight &= condition > self.conditions.block(recurrence.latch);
                (count.used, count.is_guarded) = (count.used | bit(condition), true);
                least = Some(least.map_or(count, |other| Range {
                    is_tight: count.is_tight || other.is_tight,
                    ..self.combine(Min, other, count)
                }));
            }
        }
        let (least, zero) = (least?, self.fixed(Interval::only(0)));
        Some(self.combine(Hull, zero, least))
    }

    /// At most how many iterations in a row find `value predicate limit` true.
    fn passes(&mut self, comparison: (Value, IntPredicate, Value), cycle: &Loop) -> Option<Range> {
        let (value, predicate, limit) = comparison;
        let form = self.forms.of(value);
        let is_counter = |&(atom, factor): &(Value, i64)| {
            let recurrence = self.recurrence(atom).filter(|it| it.cycle.header == cycle.header)?;
            (factor == 1).then_some((atom, recurrence))
        };
        let (phi, recurrence) = form.atoms.iter().find_map(is_counter)?;
        let (step, (first, entry)) = (recurrence.step.as_ref()?, recurrence.first);
        let bits = bits(phi).unwrap_or(64);
        if predicate == IntPredicate::Ne {
            // The distance is a whole number of steps, so the counter meets its limit.
            let at_first = form.plus(-1, &Form::atom(phi)).plus(1, &self.forms.of(first));
            let distance = self.forms.of(limit).plus(-1, &at_first);
            let is_countable = step.atoms.is_empty() && self.is_invariant(&distance, cycle);
            let steps =
                self.sum(&distance.divided(step.constant).filter(|_| is_countable)?, bits, entry);
            let [zero, most] = [self.terms.number(0), self.terms.wrapped(steps.term, bits, false)];
            return Some(Range { term: self.terms.apply(Span, &[zero, most]), ..steps });
        }
        super::bits(phi)?;
        let (reach, first) = (self.reach(phi, &recurrence), self.of(first, entry));
        let step = self.sum(step, bits, entry);
        let signed_step = self.terms.wrapped(step.term, bits, true);
        let falls = self.terms.samples(signed_step)[0].1 < 0;
        let is_uniform = self.inputs.origins(limit) == 0;
        let is_tight = match falls {
            true => first.is_tight && is_uniform,
            false => reach.is_tight && first.sources == 0,
        };
        let term = self.terms.apply(Iterations(bits), &[reach.term, first.term, signed_step]);
        let sources = reach.sources & !self.source(phi);
        Some(Range { term, is_tight: is_tight && step.sources == 0, sources, ..reach })
    }
}
