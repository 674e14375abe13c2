//! Computes in 32 bits the indices that the precondition keeps that small.
//!
//! ```text
//! %k = phi i64 [0, %entry], [%next, %loop]        %k = phi i32 [0, %entry], [%next, %loop]
//! %i = mul i64 %k, %n                      =>     %i = mul nuw nsw i32 %k, (trunc %n)
//! %p = getelementptr float, %x, %i                %p = getelementptr float, %x, (zext nneg %i)
//! ```
//!
//! It works back from addresses, comparisons, divisions and conversions to floats, and stops at a value
//! that does not fit. So it leaves a 64-bit seed or hash alone. Each new result is extended again, and
//! `instcombine` cancels that against its users' truncations. Arithmetic on `u32` indices gets the flags
//! by which LLVM can fold its constants into addresses.

use std::collections::{HashMap, HashSet};

use khal_runtime::precondition::{Interval, Operator, TermId};

use super::checks;
use super::conditions::Context;
use super::forms::bits;
use super::ranges::Ranges;
use crate::llvm::{Builder, IntPredicate, Opcode, Type, Value};

/// Which 32-bit types can hold some values.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Both,
    Signed,
    Unsigned,
}

use Fit::*;

impl Fit {
    /// `i32::MIN` is left out, since its division by -1 is undefined.
    fn limits(self) -> Interval {
        match self {
            Both => Interval::unsigned(31),
            Signed => Interval(-i128::from(i32::MAX), i32::MAX.into()),
            Unsigned => Interval::unsigned(32),
        }
    }

    fn extend(self, builder: &Builder, narrow: Value) -> Value {
        let wide = builder.resize(narrow, 64, self == Signed);
        if self == Both {
            wide.promise_non_negative();
        }
        wide
    }
}

enum Change {
    /// With what holds its result, if that is an integer, and what holds its operands too.
    Narrow { result: Option<Fit>, operands: Option<Fit> },
    /// A 32-bit instruction does not wrap.
    Flag(Fit),
    /// An operand of a product that stays wide.
    Factor(usize, Fit),
}

pub struct Plan(Vec<(Value, Change)>);

struct Planner<'a, 'b> {
    ranges: &'a mut Ranges<'b>,
    changes: Vec<(Value, Change)>,
    seen: HashSet<Value>,
    /// The values that are wanted in 32 bits, each with whether it is a term of an address.
    todo: Vec<(Value, bool)>,
}

impl Plan {
    pub fn new(ranges: &mut Ranges<'_>, checks: &checks::Plan) -> Self {
        use Opcode::*;
        let instructions = ranges.nest.graph.blocks.iter().flat_map(|block| block.instructions());
        let (mut todo, mut uniform_tests) = (Vec::new(), Vec::new());
        for at in instructions {
            match at.opcode() {
                Some(GetElementPtr) => todo.extend(at.operands()[1..].iter().map(|&it| (it, true))),
                Some(ICmp) if checks.proved.contains(&at) => {}
                Some(ICmp) if ranges.inputs.origins(at) == 0 => uniform_tests.push(at),
                Some(ICmp | UIToFP | SIToFP | UDiv | URem | SDiv | SRem) => todo.push((at, false)),
                _ => {}
            }
        }
        todo.sort_by_key(|it| it.1);
        let mut planner = Planner { ranges, changes: Vec::new(), seen: HashSet::new(), todo };
        planner.run();
        // These cost little, and are narrowed only so that LLVM can relate them to the others.
        let is_wanted = |value: &Value| value.is_constant() || planner.seen.contains(value);
        uniform_tests.retain(|test| test.operands().iter().all(is_wanted));
        planner.todo = uniform_tests.into_iter().map(|test| (test, false)).collect();
        planner.run();
        Self(planner.changes)
    }

    pub fn apply(self) {
        for (at, change) in self.0 {
            match change {
                Change::Flag(fit) => at.promise_no_wrap(fit != Signed, fit != Unsigned),
                Change::Factor(index, fit) => {
                    let b = Builder::before(at);
                    at.set_operand(index, fit.extend(&b, b.resize(at.operand(index), 32, false)));
                }
                Change::Narrow { result, operands } => {
                    let narrow = narrow_copy(at);
                    if let Some(fit) = operands {
                        narrow.promise_no_wrap(fit != Signed, fit != Unsigned);
                    }
                    let b =
                        Builder::before(if at.is(Opcode::Phi) { at.block().start() } else { at });
                    at.replace(result.map_or(narrow, |fit| fit.extend(&b, narrow)));
                }
            }
        }
    }
}

impl Planner<'_, '_> {
    fn run(&mut self) {
        while let Some((at, is_address)) = self.todo.pop() {
            if self.seen.insert(at) && at.is_instruction() {
                self.ranges.context(at).map(|context| self.visit(at, context, is_address));
            }
        }
    }

    fn visit(&mut self, at: Value, context: Context, is_address: bool) -> Option<()> {
        use Opcode::*;
        let (opcode, name) = (at.opcode()?, at.callee_name().unwrap_or_default());
        let operands = if opcode == Call { at.arguments() } else { at.operands() };
        let mut inputs = Vec::from_iter(operands.into_iter().filter(|&it| bits(it).is_some()));
        match (opcode, bits(*inputs.first()?)?) {
            (ZExt | SExt, 32) if is_address => {
                self.todo.push((inputs[0], true));
                return None;
            }
            (Add | Sub | Mul | Shl, 32) => return self.flag(at, context),
            (Phi | Or, 32) => {
                let is_sum = opcode == Phi || at.never_wraps();
                self.todo.extend(inputs.into_iter().filter(|_| is_sum).map(|it| (it, true)));
                return None;
            }
            (_, 64) => {}
            _ => return None,
        }
        let is_signed = at.int_predicate().is_some_and(|it| {
            matches!(
                it,
                IntPredicate::Slt | IntPredicate::Sle | IntPredicate::Sgt | IntPredicate::Sge
            )
        });
        // What the operands must fit in. The low half of the others' results follows from theirs.
        let needed: &[Fit] = match (opcode, name.as_str()) {
            (Add | Sub | Mul | Shl | And | Or | Xor | Select | Phi, _) => &[],
            // This may be one field of an argument, in the high half of a word.
            (LShr | AShr, _) if self.ranges.inputs.origins(at) == 0 => return None,
            (LShr | UDiv | URem | UIToFP, _) | (_, "llvm.usub.sat.i64") => &[Both, Unsigned],
            (AShr | SDiv | SRem | SIToFP, _) => &[Both, Signed],
            (_, "llvm.smin.i64" | "llvm.smax.i64" | "llvm.abs.i64") => &[Both, Signed],
            (ICmp, _) if is_signed => &[Both, Signed],
            // Sign extension keeps the unsigned order too.
            (ICmp, _) | (_, "llvm.umin.i64" | "llvm.umax.i64") => &[Both, Signed, Unsigned],
            _ => return None,
        };
        let term = |it: &mut Self, value| it.ranges.of(value, context).term;
        let mut tests = Vec::new();
        if matches!(opcode, Shl | LShr | AShr) {
            let amount = term(self, inputs.pop()?);
            self.ranges.terms.may_fit(amount, Interval(0, 31)).then_some(())?;
            tests.push((amount, Interval(0, 31)));
        }
        let own = bits(at).map(|_| term(self, at));
        let result = own.map(|own| self.fit(&[own], &[Both, Signed, Unsigned]));
        if result == Some(None) {
            return self.visit_wide(at, context, is_address);
        }
        tests.extend(own.zip(result.flatten().map(Fit::limits)));

        let is_arithmetic = matches!(opcode, Add | Sub | Mul | Shl) || at.never_wraps();
        let mut fit = None;
        if is_arithmetic || !needed.is_empty() {
            let terms = Vec::from_iter(inputs.iter().map(|&it| term(self, it)));
            let all = [&terms[..], own.as_slice()].concat();
            fit = match needed {
                [] => self.fit(&all, &[Both, Signed, Unsigned]),
                _ => Some(self.fit(&terms, needed)?),
            };
            tests.extend(fit.iter().flat_map(|fit| all.iter().map(|&it| (it, fit.limits()))));
        }
        tests.into_iter().for_each(|(term, limits)| self.ranges.terms.require(term, limits));
        self.changes.push((at, Change::Narrow { result: result.flatten(), operands: fit }));
        // A mask needs no more than the low half of whatever it is applied to.
        if opcode != And {
            self.todo.extend(inputs.into_iter().map(|input| (input, is_address)));
        }
        Some(())
    }

    /// A term of an address that stays wide can still have narrow parts.
    fn visit_wide(&mut self, at: Value, context: Context, is_address: bool) -> Option<()> {
        let opcode = at.opcode().filter(|_| is_address)?;
        matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Mul).then_some(())?;
        for (index, operand) in at.operands().into_iter().enumerate() {
            self.todo.push((operand, true));
            let term = self.ranges.of(operand, context).term;
            let is_factor =
                opcode == Opcode::Mul && self.ranges.inputs.terms.contains_key(&operand);
            if let Some(fit) = self.fit(&[term], &[Both, Signed]).filter(|_| is_factor) {
                self.ranges.terms.require(term, fit.limits());
                self.changes.push((at, Change::Factor(index, fit)));
            }
        }
        None
    }

    /// Marks a 32-bit instruction that does not wrap.
    fn flag(&mut self, at: Value, context: Context) -> Option<()> {
        // A sum of congruent values could fit where the sum of the values themselves does not.
        let [a, mut b] =
            [0, 1].map(|index| self.ranges.read(at.operand(index), context, true).term);
        let operator = match at.opcode()? {
            Opcode::Add => Operator::Add,
            Opcode::Sub => Operator::Subtract,
            Opcode::Mul => Operator::Multiply,
            _ => {
                b = self.ranges.terms.number(1 << at.operand(1).as_u64().filter(|&by| by < 31)?);
                Operator::Multiply
            }
        };
        let all = [a, b, self.ranges.terms.apply(operator, &[a, b])];
        let fit = self.fit(&all, &[Both, Signed])?;
        all.into_iter().for_each(|term| self.ranges.terms.require(term, fit.limits()));
        self.changes.push((at, Change::Flag(fit)));
        self.todo.extend(at.operands().into_iter().map(|operand| (operand, true)));
        Some(())
    }

    /// The first of `choices` that is likely to hold all `terms`. A term that is negative in any sample
    /// is taken as signed, if that is a choice.
    fn fit(&self, terms: &[TermId], choices: &[Fit]) -> Option<Fit> {
        let all = &*self.ranges.terms;
        let is_ever_negative = |&term: &TermId| {
            all.samples(term).iter().any(|it| it.0 < 0 && it.is_within(Signed.limits()))
        };
        let prefers_signed = choices.contains(&Signed) && terms.iter().any(is_ever_negative);
        let holds = |fit: &Fit| terms.iter().all(|&term| all.may_fit(term, fit.limits()));
        choices.iter().copied().filter(|&fit| fit != Both || !prefers_signed).find(holds)
    }
}

/// `at` on the low halves of its operands.
fn narrow_copy(at: Value) -> Value {
    let (b, word) = (Builder::before(at), Type::int(32));
    let low = |index: usize| b.resize(at.operand(index), 32, false);
    match (at.opcode().expect("it is an instruction"), at.int_predicate(), at.callee_name()) {
        (_, Some(predicate), _) => b.compare(predicate, low(0), low(1)),
        (_, _, Some(name)) if name == "llvm.abs.i64" => {
            b.intrinsic("llvm.abs", &[word], &[low(0), at.operand(1)])
        }
        (_, _, Some(name)) => {
            b.intrinsic(name.trim_end_matches(".i64"), &[word], &[low(0), low(1)])
        }
        (Opcode::Select, ..) => b.select(at.operand(0), low(1), low(2)),
        (opcode @ (Opcode::UIToFP | Opcode::SIToFP), ..) => b.cast(opcode, low(0), at.ty()),
        (Opcode::Phi, ..) => {
            // Two edges from one block must bring one value.
            let mut lows = HashMap::new();
            let incoming = at.incoming().into_iter().map(|(value, from)| {
                let low = || Builder::before(from.terminator()).resize(value, 32, false);
                (*lows.entry(from).or_insert_with(low), from)
            });
            b.phi(word, &Vec::from_iter(incoming))
        }
        (Opcode::Or, ..) if at.never_wraps() => b.binary(Opcode::Add, low(0), low(1)),
        (opcode, ..) => b.binary(opcode, low(0), low(1)),
    }
}
