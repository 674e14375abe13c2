//! What a specialised shader assumes of a launch, which the host tests before it picks that shader.
//!
//! The compiler bounds a kernel's indices by [`Term`]s of interval arithmetic over the launch's
//! arguments and grid. For `if i < n { x[i + 1] }` in workgroups of 256 lanes:
//!
//! ```text
//! i = [0, 256 * workgroups - 1]      test: i lies in [0, 2^31 - 1]       it needs only 32 bits
//! j = (i meet [0, n - 1]) + 1        test: x.len() - j lies above 0      it needs no check
//! ```
//!
//! Only the compiler and the runtime of one build exchange these, so the format may change.

mod interval;

#[cfg(not(khal_device))]
use serde::{Deserialize, Serialize};

pub use self::interval::Interval;

/// The index of a term in its [`Precondition`].
pub type TermId = u32;

/// Tests that a launch must pass.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
pub struct Precondition {
    /// The inputs come first, and each other term follows its operands.
    pub terms: Vec<Term>,
    /// Each term must lie within its interval.
    pub tests: Vec<(TermId, Interval)>,
}

/// An interval that a launch decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
pub enum Term {
    /// A part of the launch.
    Input(Input),
    /// The same for every launch.
    Constant(Interval),
    /// An operator with its operands. Those that it does not take repeat the first.
    Apply(Operator, [TermId; 3]),
}

/// What a launch gives its kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
pub enum Input {
    /// A signed integer in the block of arguments: its offset, and its size of 1 to 8 bytes.
    Argument(u32, u8),
    /// The workgroups along an axis.
    Workgroups(u8),
}

impl Input {
    /// Its value in a launch with this block of `arguments` and these `workgroups`.
    #[inline]
    pub fn read(self, arguments: &[u8], workgroups: [Interval; 3]) -> Interval {
        match self {
            Self::Workgroups(axis) => workgroups[usize::from(axis)],
            Self::Argument(offset, size) => {
                let bytes = arguments[offset as usize..][..size.into()].iter();
                let word = bytes.fold(0, |word: u64, &byte| word >> 8 | u64::from(byte) << 56);
                Interval::only((word as i64 >> (64 - 8 * size)).into())
            }
        }
    }
}

/// An operation on intervals. A number is the width of an integer type in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
#[allow(missing_docs, reason = "the others are the usual arithmetic")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    PowerOfTwo,
    Min,
    Max,
    /// The least interval that has both.
    Hull,
    /// From the low end of the first to the high end of the second.
    Span,
    /// The second, unless the first is empty.
    Given,
    /// The same values, in the range of a type.
    Signed(u8),
    Unsigned(u8),
    /// The values that both hold.
    Meet(u8),
    /// `(reach, start, step)`: how many steps a counter can take within its reach.
    Iterations(u8),
}

impl Operator {
    /// Its result. An empty operand stands for code that cannot run, and so gives an empty result.
    #[inline]
    pub fn apply(self, [a, b, c]: [Interval; 3]) -> Interval {
        match self {
            Self::Hull => a.hull(b),
            Self::Iterations(bits) => a.iterations(b, c, bits),
            _ if a.is_empty() || b.is_empty() => Interval::EMPTY,
            Self::Add => a.plus(b),
            Self::Subtract => a.minus(b),
            Self::Multiply => a.times(b),
            Self::Divide => a.quotient(b),
            Self::Remainder => a.remainder(b),
            Self::And => a.and(b),
            Self::PowerOfTwo => a.power_of_two(),
            Self::Min => Interval(a.0.min(b.0), a.1.min(b.1)),
            Self::Max => Interval(a.0.max(b.0), a.1.max(b.1)),
            Self::Span => Interval(a.0, b.1),
            Self::Given => b,
            Self::Signed(bits) => a.wrapped_into(Interval::signed(bits)),
            Self::Unsigned(bits) => a.wrapped_into(Interval::unsigned(bits)),
            Self::Meet(bits) => a.meet(b, bits),
        }
    }
}

/// Tests launches against one precondition.
pub struct Evaluator<'a> {
    precondition: &'a Precondition,
    /// Each term's value for the last launch, and whether that passed.
    values: Vec<Interval>,
    verdict: Option<bool>,
}

impl<'a> Evaluator<'a> {
    /// One that has seen no launch.
    pub fn new(precondition: &'a Precondition) -> Self {
        Self {
            precondition,
            values: vec![Interval::EMPTY; precondition.terms.len()],
            verdict: None,
        }
    }

    /// Whether a launch with this block of `arguments` passes, for any grid within `workgroups`.
    pub fn admits(&mut self, arguments: &[u8], workgroups: [Interval; 3]) -> bool {
        let Precondition { terms, tests } = self.precondition;
        for (at, term) in terms.iter().enumerate() {
            let value = match (*term, self.verdict) {
                (Term::Input(input), _) => input.read(arguments, workgroups),
                // Every input was as it is in the last launch.
                (_, Some(verdict)) => return verdict,
                (Term::Constant(value), None) => value,
                (Term::Apply(operator, operands), None) => {
                    operator.apply(operands.map(|operand| self.values[operand as usize]))
                }
            };
            if std::mem::replace(&mut self.values[at], value) != value {
                self.verdict = None;
            }
        }
        let passes =
            |&(term, limits): &(TermId, Interval)| self.values[term as usize].is_within(limits);
        *self.verdict.insert(tests.iter().all(passes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_launch_is_judged_by_its_own_arguments_and_grid() {
        let terms = vec![
            Term::Input(Input::Argument(1, 2)),
            Term::Input(Input::Workgroups(1)),
            Term::Apply(Operator::Multiply, [0, 1, 0]),
        ];
        let precondition = Precondition { terms, tests: vec![(2, Interval(0, 600))] };
        let mut evaluator = Evaluator::new(&precondition);
        let launches = [(300, 2), (300, 2), (301, 2), (301, 2), (301, 1), (-1, 1), (300, 2)];
        let verdicts = launches.map(|(value, rows): (i16, i128)| {
            let arguments = [&[9][..], &value.to_le_bytes(), &[9]].concat();
            evaluator.admits(&arguments, [9, rows, 9].map(Interval::only))
        });
        assert_eq!(verdicts, [true, true, false, false, true, false, true]);
    }
}
