//! Builds a precondition, and tries its terms on sample launches.

use std::collections::{BTreeMap, HashMap};

use khal_runtime::precondition::{Input, Interval, Operator, Precondition, Term, TermId};

/// How many sample launches there are.
pub const SAMPLES: usize = 8;

#[derive(Default)]
pub struct Terms {
    entries: Vec<Entry>,
    ids: HashMap<Term, TermId>,
    tests: BTreeMap<TermId, Interval>,
}

struct Entry {
    term: Term,
    /// Its value for all launches at once.
    always: Interval,
    samples: [Interval; SAMPLES],
}

impl Terms {
    fn intern(&mut self, entry: Entry) -> TermId {
        *self.ids.entry(entry.term).or_insert_with(|| {
            self.entries.push(entry);
            self.entries.len() as TermId - 1
        })
    }

    fn entry(&self, term: TermId) -> &Entry {
        &self.entries[term as usize]
    }

    pub fn constant(&mut self, value: Interval) -> TermId {
        self.intern(Entry { term: Term::Constant(value), always: value, samples: [value; SAMPLES] })
    }

    pub fn number(&mut self, value: impl Into<i128>) -> TermId {
        self.constant(Interval::only(value.into()))
    }

    pub fn input(&mut self, input: Input, always: Interval, samples: [i128; SAMPLES]) -> TermId {
        self.intern(Entry {
            term: Term::Input(input),
            always,
            samples: samples.map(Interval::only),
        })
    }

    pub fn apply(&mut self, operator: Operator, operands: &[TermId]) -> TermId {
        use Operator::*;
        let operands: [TermId; 3] =
            std::array::from_fn(|at| *operands.get(at).unwrap_or(&operands[0]));
        let [a, b, _] = operands;
        let known = operands.map(|operand| self.entry(operand).always);
        let always = operator.apply(known);
        match operator {
            _ if operands.iter().all(|&it| self.is_constant(it)) => return self.constant(always),
            Add | Subtract if known[1] == Interval::only(0) => return a,
            Add if known[0] == Interval::only(0) => return b,
            Multiply if known[1] == Interval::only(1) => return a,
            Given if self.is_constant(a) && !known[0].is_empty() => return b,
            Hull if a == b => return a,
            _ => {}
        }
        let sample = |at: usize| {
            let values = operands.map(|operand| self.entry(operand).samples[at]);
            // Code that a sample does not reach may run in a real launch.
            match (operator.apply(values), operator) {
                (value, _) if !value.is_empty() => value,
                (_, Given) => values[1],
                (_, Span) => Interval::only(values[0].0),
                _ => values[0],
            }
        };
        let samples = std::array::from_fn(sample);
        self.intern(Entry { term: Term::Apply(operator, operands), always, samples })
    }

    /// `term` as a member of the type with `bits` bits.
    pub fn wrapped(&mut self, term: TermId, bits: u8, is_signed: bool) -> TermId {
        self.apply(
            if is_signed { Operator::Signed(bits) } else { Operator::Unsigned(bits) },
            &[term],
        )
    }

    pub fn is_constant(&self, term: TermId) -> bool {
        matches!(self.entry(term).term, Term::Constant(_))
    }

    /// Whether `term` lies within `limits` in every launch.
    pub fn always_fits(&self, term: TermId, limits: Interval) -> bool {
        self.entry(term).always.is_within(limits)
    }

    pub fn samples(&self, term: TermId) -> [Interval; SAMPLES] {
        self.entry(term).samples
    }

    /// Whether a launch is likely to keep `term` within `limits`.
    pub fn may_fit(&self, term: TermId, limits: Interval) -> bool {
        self.always_fits(term, limits) || self.samples(term).iter().any(|it| it.is_within(limits))
    }

    /// Leaves out the launches in which `term` exceeds `limits`.
    pub fn require(&mut self, term: TermId, limits: Interval) {
        if !self.always_fits(term, limits) {
            let test = self.tests.entry(term).or_insert(limits);
            *test = Interval(test.0.max(limits.0), test.1.min(limits.1));
        }
    }

    /// The value of `term` in one launch.
    #[cfg(test)]
    pub fn evaluate(&self, term: TermId, arguments: &[u8], grid: [Interval; 3]) -> Interval {
        match self.entry(term).term {
            Term::Input(input) => input.read(arguments, grid),
            Term::Constant(value) => value,
            Term::Apply(operator, operands) => {
                operator.apply(operands.map(|it| self.evaluate(it, arguments, grid)))
            }
        }
    }

    /// The tests with the terms that they need, if there are any.
    pub fn into_precondition(self) -> Option<Precondition> {
        let mut is_needed = vec![false; self.entries.len()];
        self.tests.keys().for_each(|&term| is_needed[term as usize] = true);
        for (at, entry) in self.entries.iter().enumerate().rev() {
            if let (Term::Apply(_, operands), true) = (entry.term, is_needed[at]) {
                operands.into_iter().for_each(|operand| is_needed[operand as usize] = true);
            }
        }
        let mut order =
            Vec::from_iter((0..).zip(is_needed).filter_map(|(id, is)| is.then_some(id)));
        order.sort_by_key(|&id| !matches!(self.entry(id).term, Term::Input(_)));
        let new: HashMap<TermId, TermId> = order.iter().copied().zip(0..).collect();
        let renumber = |&id: &TermId| match self.entry(id).term {
            Term::Apply(operator, operands) => Term::Apply(operator, operands.map(|it| new[&it])),
            other => other,
        };
        let tests = Vec::from_iter(self.tests.iter().map(|(term, limits)| (new[term], *limits)));
        (!tests.is_empty())
            .then(|| Precondition { terms: order.iter().map(renumber).collect(), tests })
    }
}
