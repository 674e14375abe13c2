//! Bounds each integer by a term of interval arithmetic over the launch.
//!
//! ```text
//!   %x = add i64 %first, %lane                ; [0, 256 * workgroups - 1]
//!   br (%x < %width), %then, %else
//! then:                                       ; %x: that, meet [0, width - 1]
//!   %i = add i64 %x, 1                        ; %i: that, plus 1
//! ```
//!
//! A value is evaluated anew in each context, as a sum. Each group of its atoms that a condition
//! limits is bounded as a whole. A range says nothing of a value that is poison.

mod atoms;
mod loops;

use std::collections::HashMap;

use khal_runtime::precondition::Operator::{self, *};
use khal_runtime::precondition::{Interval, TermId};

use super::GridValues;
use super::conditions::{ANYWHERE, Conditions, Context, Fact, Kind, comparisons};
use super::forms::{Form, Forms, bits};
use super::inputs::{DATA, Inputs};
use super::terms::Terms;
use crate::Kernel;
use crate::llvm::{IntPredicate, Value};
use crate::passes::induction::LoopNest;

/// How deep a value is traced, and how many are evaluated in one kernel.
const MAX_DEPTH: u32 = 48;
const FUEL: u32 = 200_000;

/// The term that holds a value. The other fields only guess whether some lane reaches its upper end.
#[derive(Clone, Copy)]
pub struct Range {
    pub term: TermId,
    /// Whether the end follows from the grid or from a limit in the source, and not from a type.
    pub is_tight: bool,
    /// A bit for each independent thing that it varies with.
    pub sources: u64,
    /// A bit for each condition that it has taken into account.
    used: u64,
    /// Whether a condition has given it, or a part of it, an upper limit.
    is_guarded: bool,
    /// Whether it skips no values, as `4 * i` does.
    is_dense: bool,
    /// Whether it skips values and has a limit, which it may then fall short of.
    may_fall_short: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Sum(Value, Context),
    Atom(Value, Context),
    Reach(Value),
}

pub struct Ranges<'a> {
    pub nest: &'a LoopNest,
    pub terms: &'a mut Terms,
    pub inputs: Inputs,
    pub forms: Forms,
    pub conditions: Conditions,
    /// Each layer above the first was evaluated with no range for some loop's `phi`.
    known: Vec<HashMap<Key, Range>>,
    /// The bit of each source.
    sources: HashMap<Value, u64>,
    depth: u32,
    fuel: u32,
}

impl<'a> Ranges<'a> {
    pub fn new(
        kernel: &Kernel<'_>,
        nest: &'a LoopNest,
        grid: GridValues,
        terms: &'a mut Terms,
    ) -> Self {
        let inputs = Inputs::new(kernel, &nest.graph, grid, terms);
        let forms = Forms::new(&kernel.module, &nest.graph, &inputs);
        let conditions = Conditions::new(nest, &inputs, &forms);
        let (known, sources) = (vec![HashMap::new()], HashMap::new());
        Self { nest, terms, inputs, forms, conditions, known, sources, depth: 0, fuel: FUEL }
    }

    /// Where `instruction` runs, unless that is in a fault or nowhere.
    pub fn context(&self, instruction: Value) -> Option<Context> {
        self.nest.graph.number(instruction.block()).map(|at| self.conditions.block(at))
    }

    pub fn of(&mut self, value: Value, context: Context) -> Range {
        let Some(bits) = bits(value) else { return self.unknown(value) };
        let context = if self.inputs.origins(value) == 0 { ANYWHERE } else { context };
        self.remember(Key::Sum(value, context), value, |it| {
            it.sum(&it.forms.of(value), bits, context)
        })
    }

    /// The range of `value` as a signed or an unsigned number.
    pub fn read(&mut self, value: Value, context: Context, is_signed: bool) -> Range {
        let range = self.of(value, context);
        Range {
            term: self.terms.wrapped(range.term, bits(value).unwrap_or(64), is_signed),
            ..range
        }
    }

    fn remember(&mut self, key: Key, value: Value, find: impl FnOnce(&mut Self) -> Range) -> Range {
        if let Some(known) = self.known.iter().rev().find_map(|layer| layer.get(&key)) {
            return *known;
        }
        if self.depth == MAX_DEPTH || self.fuel == 0 {
            return self.unknown(value);
        }
        (self.depth, self.fuel) = (self.depth + 1, self.fuel - 1);
        let range = find(self);
        self.depth -= 1;
        self.known.last_mut().expect("there is a layer").insert(key, range);
        range
    }

    fn fixed(&mut self, value: Interval) -> Range {
        let term = self.terms.constant(value);
        Range {
            term,
            is_tight: true,
            sources: 0,
            used: 0,
            is_guarded: false,
            is_dense: false,
            may_fall_short: false,
        }
    }

    fn unknown(&mut self, value: Value) -> Range {
        let any = self.fixed(Interval::ANY);
        Range { is_tight: false, is_dense: true, sources: self.source(value), ..any }
    }

    fn source(&mut self, value: Value) -> u64 {
        let next = 1 << (self.sources.len() % 64);
        *self.sources.entry(value).or_insert(next)
    }

    /// Operands that vary together need not be at their ends at once.
    fn combine(&mut self, operator: Operator, a: Range, b: Range) -> Range {
        Range {
            term: self.terms.apply(operator, &[a.term, b.term]),
            is_tight: a.is_tight && b.is_tight && a.sources & b.sources == 0,
            sources: a.sources | b.sources,
            used: a.used | b.used,
            is_guarded: a.is_guarded || b.is_guarded,
            is_dense: a.is_dense || b.is_dense,
            may_fall_short: a.may_fall_short || b.may_fall_short,
        }
    }

    fn scaled(&mut self, range: Range, factor: i64) -> Range {
        let by = self.terms.number(factor);
        let is_dense = range.is_dense && factor.unsigned_abs() == 1;
        Range { term: self.terms.apply(Multiply, &[range.term, by]), is_dense, ..range }
    }

    pub fn sum(&mut self, form: &Form, bits: u8, context: Context) -> Range {
        let facts = self.conditions.facts(context, bits);
        self.sum_by(form, &Vec::from_iter(facts.iter().map(|it| &**it)), context)
    }

    fn sum_by(&mut self, form: &Form, facts: &[&Fact], context: Context) -> Range {
        let (mut rest, mut parts) = (form.clone(), Vec::new());
        loop {
            let matching = facts.iter().filter_map(|it| Some((it, rest.multiple_of(&it.group)?)));
            let is_branch = |fact: &Fact| self.conditions[fact.condition].kind != Kind::Check;
            let best = matching.max_by_key(|(fact, _)| (is_branch(fact), fact.group.size()));
            let Some((fact, factor)) = best else { break };
            rest = rest.plus(factor.wrapping_neg(), &fact.group);
            parts.push((self.group(&fact.group, facts, context), factor));
        }
        parts.extend(rest.atoms.iter().map(|&(atom, factor)| (self.atom(atom, context), factor)));
        let has_more = parts.len() > 1 || form.constant > 0;
        let mut total = self.fixed(Interval::only(0));
        for (part, factor) in parts {
            let part = self.scaled(part, factor);
            total = self.combine(Add, total, part);
        }
        total.is_tight &= !(total.may_fall_short && has_more);
        let constant = self.fixed(Interval::only(form.constant.into()));
        self.combine(Add, total, constant)
    }

    /// The sum of `group`, within each limit that `facts` give it.
    fn group(&mut self, group: &Form, facts: &[&Fact], context: Context) -> Range {
        use IntPredicate::*;
        let smaller =
            Vec::from_iter(facts.iter().copied().filter(|it| it.group.size() < group.size()));
        let (mut range, mut has_tight_limit) = (self.sum_by(group, &smaller, context), false);
        let mut own = Vec::from_iter(facts.iter().filter(|fact| fact.group.size() == group.size()));
        // An inequality takes off an end, so the ends must be known first.
        own.sort_by_key(|fact| fact.predicate == Ne);
        for fact in own {
            let Some(sign @ (1 | -1)) = group.multiple_of(&fact.group) else { continue };
            let condition = &self.conditions[fact.condition];
            let (is_check, before) = (condition.kind == Kind::Check, condition.parent);
            let is_futile = fact.predicate == Ne && self.inputs.origins(fact.limit) != 0;
            if is_futile || (is_check && range.is_tight) {
                continue;
            }
            let (allowed, offset) = (
                self.allowed(fact.predicate, fact.limit, before),
                self.sum(&fact.offset, fact.bits, ANYWHERE),
            );
            let allowed = self.combine(Subtract, allowed, offset);
            let limit = self.scaled(allowed, sign);
            range.term = self.terms.apply(Meet(fact.bits), &[range.term, limit.term]);
            if is_check {
                continue;
            }
            range.used |= bit(fact.condition) | limit.used;
            let upwards = if sign == 1 { fact.predicate } else { fact.predicate.swapped() };
            if matches!(upwards, Ult | Ule | Slt | Sle | Eq) {
                has_tight_limit |= limit.is_tight;
                (range.is_tight, range.may_fall_short) = (has_tight_limit, !range.is_dense);
                (range.sources, range.is_guarded) = (range.sources | limit.sources, true);
            }
        }
        range
    }

    /// Holds each `x` for which `x predicate limit` can be true.
    fn allowed(&mut self, predicate: IntPredicate, limit: Value, context: Context) -> Range {
        use IntPredicate::*;
        let (bits, is_signed) =
            (bits(limit).unwrap_or(64), matches!(predicate, Slt | Sle | Sgt | Sge));
        let limit = self.read(limit, context, is_signed);
        let all = if is_signed { Interval::signed(bits) } else { Interval::unsigned(bits) };
        let mut plus = |more: i128| {
            let more = self.terms.number(more);
            self.terms.apply(Add, &[limit.term, more])
        };
        let ends = match predicate {
            Eq => return limit,
            Ne => [Some(plus(1)), Some(plus(all.1))],
            Ult | Slt => [None, Some(plus(-1))],
            Ule | Sle => [None, Some(limit.term)],
            Ugt | Sgt => [Some(plus(1)), None],
            Uge | Sge => [Some(limit.term), None],
        };
        let ends = ends.map(|end| end.unwrap_or_else(|| self.terms.constant(all)));
        Range { term: self.terms.apply(Span, &ends), ..limit }
    }

    /// `term`, or nothing in a launch that fails a uniform condition between `outer` and `context`.
    pub fn if_reached(&mut self, mut term: TermId, context: Context, outer: Context) -> TermId {
        let nearer = self.conditions.branches(context).take_while(|&at| at > outer);
        let uniform = nearer.map(|at| &self.conditions[at]).filter(|it| it.origins == 0);
        for (test, holds) in Vec::from_iter(uniform.filter_map(|it| it.test)) {
            let Some(&(value, predicate, limit)) = comparisons(test, holds).first() else {
                continue;
            };
            let Some(bits) = bits(value) else { continue };
            let both = [self.of(value, ANYWHERE), self.allowed(predicate, limit, ANYWHERE)];
            let passing = self.terms.apply(Meet(bits), &both.map(|it| it.term));
            term = self.terms.apply(Given, &[passing, term]);
        }
        term
    }

    /// Guesses whether a lane in `context` takes `value` to the end of its `range`. A condition since
    /// `outer` that the range ignores may be there to prevent that, as in `if !is_edge { x[i + 1] }`.
    pub fn is_attained(
        &self,
        value: Value,
        range: Range,
        context: Context,
        outer: Context,
    ) -> bool {
        let origins = self.inputs.origins(value);
        let has_no_offset = self.terms.samples(range.term)[0].0 == 0;
        let is_harmless = |at: Context| {
            let (kind, others) = (self.conditions[at].kind, self.conditions[at].origins);
            let is_related = origins != 0 && others & (origins | DATA) != 0;
            kind != Kind::Branch
                || !is_related
                || range.used & bit(at) != 0
                || (has_no_offset && (range.is_guarded || others & origins == 0))
        };
        range.is_tight
            && self.conditions.branches(context).take_while(|&at| at > outer).all(is_harmless)
    }
}

fn bit(condition: Context) -> u64 {
    1 << (condition % 64)
}
