//! Accesses through LLVM's pointers.
//!
//! An access in WGSL names its array. For a pointer that can point into several, its address picks among copies
//! of the access.

use khal_compiler::llvm::{Opcode, Value};

use super::memory::{Address, FIRST_OFFSET, Memory};
use super::state::Emitter;
use crate::codegen::wgsl::Operator::*;
use crate::codegen::wgsl::{Id, Type};

impl Emitter<'_> {
    /// A load or a store that is not atomic.
    pub fn plain_access(&mut self, at: Value) -> Vec<Id> {
        let align = at.alignment();
        if at.is(Opcode::Load) {
            let shape = self.shape(at.ty());
            return self
                .dereference(at.operand(0), &shape, |this, from| this.load(from, at.ty(), align));
        }
        let (scalars, ty) = (self.get_as_address(at.operand(0)), at.operand(0).ty());
        self.dereference(at.operand(1), &[], |this, to| {
            this.store(to, &scalars, ty, align);
            Vec::new()
        })
    }

    /// Runs `access` on whatever `pointer` points into. Its result has the scalars of `result`.
    pub fn dereference(
        &mut self,
        pointer: Value,
        result: &[Type],
        access: impl Fn(&mut Self, Address) -> Vec<Id>,
    ) -> Vec<Id> {
        if let Some(index) = self.only_memory(pointer) {
            let (start, bytes) = self.without_constant_offsets(pointer);
            let offset = self.get_scalar(start);
            return access(self, Address { memory: self.memories[index], offset, bytes });
        }
        let address = self.get(pointer);
        let memories =
            Vec::from_iter(self.memories_of(pointer).into_iter().map(|at| self.memories[at]));
        let access = |this: &mut Self, at: usize| {
            let start =
                if this.pointer_bits == 32 { memories[at].base } else { Id::u32(FIRST_OFFSET) };
            let offset = this.code.binary(Sub, address[0], start);
            access(this, memories[at].at(offset))
        };
        match memories.len() {
            0 => return result.iter().map(|&ty| Id::Constant(ty, 0)).collect(),
            1 => return access(self, 0),
            _ => {}
        }

        // One `if` follows another, since nesting them could go deeper than WGSL allows.
        let variables = Vec::from_iter(result.iter().map(|&ty| self.code.variable(ty)));
        let mut is_earlier = Id::bool(false);
        for at in 0..memories.len() {
            let is_before =
                |next: &Memory| self.code.binary(Less, address[address.len() - 1], next.base);
            let is_no_later = memories.get(at + 1).map_or(Id::bool(true), is_before);
            let (is_it, then) = (self.code.binary(Xor, is_no_later, is_earlier), self.code.open());
            variables
                .iter()
                .zip(access(self, at))
                .for_each(|(&variable, it)| self.code.set(variable, it));
            self.code.close_if(then, is_it);
            is_earlier = is_no_later;
        }
        variables.into_iter().map(|variable| self.code.get(variable)).collect()
    }

    /// A pointer that `pointer` is a constant number of bytes from, and that number.
    fn without_constant_offsets(&self, mut pointer: Value) -> (Value, i32) {
        let mut bytes = 0i32;
        loop {
            match pointer.opcode() {
                Some(Opcode::AddrSpaceCast) => {}
                Some(Opcode::GetElementPtr) => match self.module.element_offset(pointer) {
                    (more, steps) if steps.is_empty() => bytes = bytes.wrapping_add(more as i32),
                    _ => return (pointer, bytes),
                },
                _ => return (pointer, bytes),
            }
            pointer = pointer.operand(0);
        }
    }

    /// The result of a `getelementptr`.
    pub fn element_address(&mut self, at: Value) -> Vec<Id> {
        let (constant, steps) = self.module.element_offset(at);
        let mut address = self.get_operand_of(at.operand(0), at);
        let count = address.len();
        let words =
            |number: u64| [number as u32, (number >> 32) as u32].map(Id::u32)[..count].to_vec();
        for (index, stride) in steps {
            let index = self.get_words(index, count, true);
            let bytes = self.multiply(&index[..count], &words(stride));
            address = self.carrying(Add, &address, &bytes);
        }
        self.carrying(Add, &address, &words(constant as u64))
    }
}
