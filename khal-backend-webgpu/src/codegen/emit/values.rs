//! The scalars of each of LLVM's values.
//!
//! A pointer that can point into only one array is an offset into it, of one word. Any other is an address, as
//! wide as the program's.

use std::collections::BTreeSet;

use khal_compiler::llvm::Value;
use khal_compiler::shader::points_to::Pointee;

use super::bits::parts;
use super::memory::{FIRST_OFFSET, Memory};
use super::state::Emitter;
use crate::codegen::wgsl::Operator::Add;
use crate::codegen::wgsl::{Id, Type};

impl Emitter<'_> {
    /// The indices of the arrays that `pointer` can point into.
    pub fn memories_of(&self, pointer: Value) -> BTreeSet<usize> {
        self.points_to.of(pointer).into_iter().filter_map(|pointee| self.home(pointee)).collect()
    }

    fn home(&self, pointee: Pointee) -> Option<usize> {
        if let Pointee::Object(object) = pointee { Some(self.homes[object]) } else { None }
    }

    /// The index of the one array that `value` points into, if it is a pointer that can be nothing else.
    pub fn only_memory(&self, value: Value) -> Option<usize> {
        let pointees = value.ty().is_pointer().then(|| self.points_to.of(value))?;
        let mut homes = pointees.into_iter().map(|pointee| self.home(pointee));
        homes.next()?.filter(|&first| homes.all(|home| home == Some(first)))
    }

    fn shape_of(&self, value: Value) -> Vec<Type> {
        self.only_memory(value).map_or_else(|| self.shape(value.ty()), |_| vec![Type::U32])
    }

    /// The scalars of a constant, or of a value that has been translated.
    pub fn get(&mut self, value: Value) -> Vec<Id> {
        if let Some(known) = self.values.get(&value) {
            return known.clone();
        }
        assert!(value.is_constant(), "{value:?} is used before it is defined");
        let shape = self.shape_of(value).into_iter();
        if value.is_undefined() || value.is_zero() {
            return shape.map(|ty| Id::Constant(ty, 0)).collect();
        }
        match value.as_words() {
            Some(words) => {
                let word = |(at, ty): (usize, _)| {
                    Id::Constant(ty, (words[at / 2] >> (at % 2 * 32)) as u32)
                };
                shape.enumerate().map(word).collect()
            }
            None if value.opcode().is_some() => {
                self.instruction(value).expect("a constant is simple")
            }
            None => {
                let elements =
                    (0..parts(value.ty()).len() as u32).filter_map(|index| value.element(index));
                elements.flat_map(|element| self.get_as_address(element)).collect()
            }
        }
    }

    /// A value that is one scalar, or the low word of an integer.
    pub fn get_scalar(&mut self, value: Value) -> Id {
        self.get(value)[0]
    }

    /// As [`get`](Self::get), but a pointer is always an address.
    pub fn get_as_address(&mut self, value: Value) -> Vec<Id> {
        let scalars = self.get(value);
        self.only_memory(value)
            .map_or(scalars.clone(), |index| self.address(self.memories[index], scalars[0]))
    }

    /// The address of `offset` in `memory`.
    pub fn address(&mut self, memory: Memory, offset: Id) -> Vec<Id> {
        match self.pointer_bits {
            32 => vec![self.code.binary(Add, offset, memory.base)],
            _ => vec![self.code.binary_with(Add, offset, FIRST_OFFSET), memory.base],
        }
    }

    /// `value`, an operand of `result`, as an offset if `result` is one, and otherwise as an address.
    pub fn get_operand_of(&mut self, value: Value, result: Value) -> Vec<Id> {
        match (self.only_memory(result), self.only_memory(value)) {
            (None, _) => self.get_as_address(value),
            (Some(_), Some(_)) => self.get(value),
            // Only an undefined pointer has an empty points-to set.
            (Some(_), None) => vec![Id::ZERO],
        }
    }

    /// A phi lives in variables, since the structured code has other edges than the IR.
    pub fn phi_variables(&mut self, phi: Value) -> Vec<Id> {
        if !self.phis.contains_key(&phi) {
            let variables =
                self.shape_of(phi).into_iter().map(|ty| self.code.variable(ty)).collect();
            self.phis.insert(phi, variables);
        }
        self.phis[&phi].clone()
    }

    /// At least `count` words of an integer or an address, extended with zeros or with its sign.
    pub fn get_words(&mut self, value: Value, count: usize, is_signed: bool) -> Vec<Id> {
        let scalars = self.get_as_address(value);
        let mut words = self.split_words(&scalars, value.ty());
        let (last, mut fill) = (words.len() - 1, Id::ZERO);
        if is_signed {
            words[last] = self.extend_sign(words[last], self.width(value.ty()) - 32 * last as u32);
            fill = self.sign(&words);
        }
        words.resize(count.max(last + 1), fill);
        words
    }
}
