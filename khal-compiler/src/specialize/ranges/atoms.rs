//! The ranges of the values that are not sums.

use khal_runtime::precondition::Interval;
use khal_runtime::precondition::Operator::{self, *};

use super::super::conditions::{ANYWHERE, Context, Kind};
use super::super::forms::bits;
use super::{Key, Range, Ranges};
use crate::llvm::{Opcode, Value};

/// One of the values that a `select` or a `phi` chooses from, and where it does.
pub type Arm = (Value, Context);

impl Ranges<'_> {
    pub(super) fn atom(&mut self, value: Value, context: Context) -> Range {
        let is_free = self.inputs.origins(value) == 0 || value.is(Opcode::Phi);
        let context = if is_free { ANYWHERE } else { context };
        self.remember(Key::Atom(value, context), value, |it| {
            it.evaluate(value, context).unwrap_or_else(|| it.unknown(value))
        })
    }

    fn evaluate(&mut self, value: Value, context: Context) -> Option<Range> {
        use Opcode as Op;
        let (bits, is_uniform) = (bits(value)?, self.inputs.origins(value) == 0);
        if let Some(&term) = self.inputs.terms.get(&value) {
            let sources = if is_uniform { 0 } else { self.source(value) };
            return Some(Range {
                term,
                sources,
                is_dense: !is_uniform,
                ..self.fixed(Interval::EMPTY)
            });
        }
        if let Some(limit) = value.is_instruction().then(|| value.promised_limit()).flatten() {
            let term = self.terms.constant(Interval(0, i128::from(limit) - 1));
            return Some(Range { term, ..self.unknown(value) });
        }
        let opcode = value.opcode().filter(|_| value.is_instruction())?;
        let mut read = |index, is_signed| self.read(value.operand(index), context, is_signed);
        let (operator, a, b) = match opcode {
            Op::Phi | Op::Select => return self.choice(value, context),
            Op::ZExt | Op::SExt if value.operand(0).ty().bits() == Some(1) => {
                let results = [Value::int(value.ty(), 0), Value::int(value.ty(), 1)];
                let set = if opcode == Op::ZExt { results[1] } else { Value::ones(value.ty()) };
                let arms = self.arms_on(value.operand(0), [set, results[0]], context);
                return Some(self.either(value, &arms, context));
            }
            Op::ZExt | Op::SExt => return Some(read(0, opcode == Op::SExt)),
            Op::Trunc => return Some(self.of(value.operand(0), context)),
            Op::Call => return self.call(value, context),
            Op::Add | Op::Sub | Op::Mul => {
                let [a, b] = [0, 1].map(|index| self.of(value.operand(index), context));
                return Some(match opcode {
                    Op::Add => self.combine(Add, a, b),
                    Op::Sub if value.never_wraps() => self.difference(value, context),
                    Op::Sub => self.combine(Subtract, a, b),
                    _ => Range { is_dense: false, ..self.combine(Multiply, a, b) },
                });
            }
            Op::Or | Op::Xor => {
                // Neither exceeds the sum.
                let (a, b) = (read(0, false), read(1, false));
                let (sum, zero) = (self.combine(Add, a, b), self.terms.number(0));
                let term = self.terms.apply(Span, &[zero, sum.term]);
                return Some(Range { term, is_tight: false, ..sum });
            }
            Op::And => (And, read(0, true), read(1, true)),
            Op::UDiv => (Divide, read(0, false), read(1, false)),
            Op::URem => (Remainder, read(0, false), read(1, false)),
            Op::Shl | Op::LShr | Op::AShr => {
                let (a, amount) = (read(0, opcode != Op::LShr), read(1, false));
                let power = Range { term: self.terms.apply(PowerOfTwo, &[amount.term]), ..amount };
                if opcode == Op::Shl {
                    return Some(Range { is_dense: false, ..self.combine(Multiply, a, power) });
                }
                (Divide, a, power)
            }
            Op::SDiv | Op::SRem => return self.signed_division(value, context, bits),
            _ => return None,
        };
        let mut range = self.combine(operator, a, b);
        let is_limit = |it: Range| it.is_tight && self.terms.samples(it.term)[0].0 >= 0;
        range.is_tight |= operator != Divide && is_limit(b);
        Some(self.digit(value, range))
    }

    /// A quotient or a remainder, which varies independently of the other.
    fn digit(&mut self, value: Value, range: Range) -> Range {
        let sources = if range.sources == 0 { 0 } else { self.source(value) };
        Range { sources, is_dense: sources != 0, may_fall_short: false, ..range }
    }

    fn signed_division(&mut self, value: Value, context: Context, bits: u8) -> Option<Range> {
        let a = self.read(value.operand(0), context, true);
        let b = self.read(value.operand(1), context, true);
        let minus = |it: &mut Self, range| it.scaled(range, -1);
        let range = if value.is(Opcode::SRem) {
            let negated = minus(self, b);
            let magnitude = Range { term: self.terms.apply(Max, &[b.term, negated.term]), ..b };
            let magnitude = Range { term: self.terms.wrapped(magnitude.term, bits, false), ..b };
            Range { is_tight: b.is_tight, ..self.combine(Remainder, a, magnitude) }
        } else {
            value.operand(1).as_i64().filter(|&divisor| divisor > 0)?;
            // It rounds a negative dividend up.
            let (zero, negated) = (self.fixed(Interval::only(0)), minus(self, a));
            let [above, below] = [a, negated].map(|part| {
                let part = self.combine(Max, part, zero);
                self.combine(Divide, part, b)
            });
            Range { term: self.terms.apply(Subtract, &[above.term, below.term]), ..above }
        };
        Some(self.digit(value, range))
    }

    /// The first operand minus the second, or zero if that is negative.
    fn difference(&mut self, value: Value, context: Context) -> Range {
        let [a, b] = [0, 1].map(|index| self.read(value.operand(index), context, false));
        let (difference, zero) = (self.combine(Subtract, a, b), self.fixed(Interval::only(0)));
        self.combine(Max, difference, zero)
    }

    fn call(&mut self, call: Value, context: Context) -> Option<Range> {
        let name = call.callee_name()?;
        let (operator, is_signed): (Operator, _) = match name.rsplit_once('.')?.0 {
            "llvm.umin" => (Min, false),
            "llvm.smin" => (Min, true),
            "llvm.umax" => (Max, false),
            "llvm.smax" => (Max, true),
            "llvm.usub.sat" => return Some(self.difference(call, context)),
            "llvm.abs" => {
                let value = self.read(call.operand(0), context, true);
                let (negated, zero) = (self.scaled(value, -1), self.fixed(Interval::only(0)));
                let larger = self.combine(Max, value, negated);
                return Some(self.combine(Max, larger, zero));
            }
            _ => return None,
        };
        let [a, b] = [0, 1].map(|index| self.read(call.operand(index), context, is_signed));
        let is_tight =
            (a.is_tight && b.is_tight) || (operator == Min && (a.is_tight || b.is_tight));
        Some(Range { is_tight, ..self.combine(operator, a, b) })
    }

    fn choice(&mut self, value: Value, context: Context) -> Option<Range> {
        match self.arms(value, context) {
            Some((arms, outer)) => Some(self.either(value, &arms, outer)),
            None => self.counter(value),
        }
    }

    /// What a `select` or a `phi` outside a loop's header chooses from, and the context before the choice.
    pub(super) fn arms(&mut self, value: Value, context: Context) -> Option<(Vec<Arm>, Context)> {
        if value.is_instruction() && value.is(Opcode::Select) {
            let arms = [value.operand(1), value.operand(2)];
            return Some((self.arms_on(value.operand(0), arms, context), context));
        }
        let graph = &self.nest.graph;
        let at = (value.is_instruction() && value.is(Opcode::Phi))
            .then(|| graph.number(value.block()))??;
        let arm = |(value, from)| match graph.number(from) {
            Some(from) if from >= at => Some(None),
            Some(from) => Some(Some((value, self.conditions.edge(from, at)))),
            None => None,
        };
        let arms = value.incoming().into_iter().filter_map(arm).collect::<Option<_>>()?;
        Some((arms, self.conditions.block(self.nest.dominators.immediate_dominator(at))))
    }

    /// `values` are chosen if `test` is true and if it is false.
    fn arms_on(&mut self, test: Value, values: [Value; 2], context: Context) -> Vec<Arm> {
        if let Some(holds) = self.conditions.decided(context, test) {
            return vec![(values[usize::from(!holds)], context)];
        }
        let Self { conditions, inputs, forms, .. } = self;
        let arm = |(value, holds)| {
            (value, conditions.assume(context, Kind::Branch, (test, holds), inputs, forms))
        };
        values.into_iter().zip([true, false]).map(arm).collect()
    }

    /// The hull of `arms`, which `choice` picks from by the conditions since `outer`.
    pub(super) fn either(&mut self, choice: Value, arms: &[Arm], outer: Context) -> Range {
        let mut hull = self.fixed(Interval::EMPTY);
        for &(value, context) in arms {
            let arm = self.of(value, context);
            let is_tight = hull.is_tight && self.is_attained(value, arm, context, outer);
            let arm = Range { term: self.if_reached(arm.term, context, outer), ..arm };
            hull = Range { is_tight, ..self.combine(Hull, hull, arm) };
        }
        if self.inputs.origins(choice) != 0 && hull.sources == 0 {
            hull.sources = self.source(choice);
        }
        hull
    }
}
