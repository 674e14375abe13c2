//! Writes integers and addresses as linear forms, so that sums compare equal however they are grouped.
//!
//! ```text
//! %a = shl i64 %t, 4
//! %b = add i64 %row, %a          %c = 1 * %row + 16 * %t - 1 * %x + 3
//! %s = sub i64 %b, %x
//! %c = add i64 %s, 3
//! ```
//!
//! A form equals its value modulo 2 to the power of the value's width.

use std::collections::HashMap;

use super::inputs::Inputs;
use crate::graph::Graph;
use crate::llvm::{Module, Opcode, Type, TypeKind, Value};

/// A value with more atoms than this is an atom itself.
const MAX_ATOMS: usize = 12;

/// A constant plus multiples of *atoms*, which are the values that are not sums.
#[derive(Clone, Default)]
pub struct Form {
    pub constant: i64,
    pub atoms: Vec<(Value, i64)>,
}

impl Form {
    pub fn atom(value: Value) -> Self {
        Self { constant: 0, atoms: vec![(value, 1)] }
    }

    pub fn is_zero(&self) -> bool {
        self.constant == 0 && self.atoms.is_empty()
    }

    pub fn coefficient(&self, atom: Value) -> i64 {
        self.atoms.iter().find(|it| it.0 == atom).map_or(0, |it| it.1)
    }

    /// `self + factor * other`
    pub fn plus(mut self, factor: i64, other: &Self) -> Self {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        for &(atom, coefficient) in &other.atoms {
            let more = coefficient.wrapping_mul(factor);
            match self.atoms.iter_mut().find(|it| it.0 == atom) {
                Some(known) => known.1 = known.1.wrapping_add(more),
                None => self.atoms.push((atom, more)),
            }
        }
        self.atoms.retain(|it| it.1 != 0);
        self
    }

    /// The factor by which all the atoms of `part` occur in this, if they do.
    pub fn multiple_of(&self, part: &Self) -> Option<i64> {
        let &(first, coefficient) = part.atoms.first()?;
        let factor = self.coefficient(first).checked_div(coefficient).filter(|&it| it != 0)?;
        let matches = |it: &(Value, i64)| self.coefficient(it.0) == it.1.wrapping_mul(factor);
        part.atoms.iter().all(matches).then_some(factor)
    }

    /// The quotient, if `divisor` divides the constant and each coefficient.
    pub fn divided(&self, divisor: i64) -> Option<Self> {
        let exactly = |number: i64| (number.checked_rem(divisor)? == 0).then(|| number / divisor);
        let atoms = self.atoms.iter().map(|it| Some((it.0, exactly(it.1)?)));
        Some(Self { constant: exactly(self.constant)?, atoms: atoms.collect::<Option<_>>()? })
    }

    /// Its atoms that vary, and the rest.
    pub fn split(&self, inputs: &Inputs) -> (Self, Self) {
        let (varying, uniform) = self.atoms.iter().partition(|it| inputs.origins(it.0) != 0);
        (Self { constant: 0, atoms: varying }, Self { constant: self.constant, atoms: uniform })
    }

    /// An order in which a form follows each of its parts and factors.
    pub fn size(&self) -> (usize, u128) {
        (self.atoms.len(), self.atoms.iter().map(|it| u128::from(it.1.unsigned_abs())).sum())
    }
}

/// The width of an integer that has a range.
pub fn bits(value: Value) -> Option<u8> {
    match value.ty().kind() {
        TypeKind::Int(bits @ 2..=64) => Some(bits as u8),
        _ => None,
    }
}

pub struct Forms(HashMap<Value, Form>);

impl Forms {
    pub fn new(module: &Module, graph: &Graph, inputs: &Inputs) -> Self {
        let mut forms = Self(HashMap::new());
        for at in graph.blocks.iter().flat_map(|block| block.instructions()) {
            if let Some(form) =
                forms.expand(module, inputs, at).filter(|it| it.atoms.len() <= MAX_ATOMS)
            {
                forms.0.insert(at, form);
            }
        }
        forms
    }

    pub fn of(&self, value: Value) -> Form {
        match value.as_i64() {
            Some(constant) => Form { constant, atoms: Vec::new() },
            None => self.0.get(&value).cloned().unwrap_or_else(|| Form::atom(value)),
        }
    }

    fn expand(&self, module: &Module, inputs: &Inputs, at: Value) -> Option<Form> {
        use Opcode::*;
        let of = |index| self.of(at.operand(index));
        if at.is(GetElementPtr) && at.ty() == Type::pointer(0) {
            let (constant, steps) = module.element_offset(at);
            let start = of(0).plus(1, &Form { constant, atoms: Vec::new() });
            return steps.into_iter().try_fold(start, |sum, (index, stride)| {
                (index.ty() == module.usize()).then(|| sum.plus(stride as i64, &self.of(index)))
            });
        }
        let (width, constant) = (bits(at)?, || at.operand(1).as_i64());
        match at.opcode()? {
            Add => Some(of(0).plus(1, &of(1))),
            Or if at.never_wraps() => Some(of(0).plus(1, &of(1))),
            // As an atom, the length of a sub-slice is known not to be negative.
            Sub if at.never_wraps() && at.operands().iter().all(|&it| inputs.origins(it) != 0) => {
                Some(of(0).plus(-1, &of(1))).filter(|it| it.atoms.iter().all(|atom| atom.1 > 0))
            }
            Sub => Some(of(0).plus(-1, &of(1))),
            Xor if constant()? == -1 => Some(of(1).plus(-1, &of(0))),
            Mul => Some(Form::default().plus(constant()?, &of(0))),
            Shl if (0..width.into()).contains(&constant()?) => {
                Some(Form::default().plus(1 << constant()?, &of(0)))
            }
            _ => None,
        }
    }
}
