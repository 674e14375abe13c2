//! How LLVM's values are made of WGSL's scalars.
//!
//! An `i1` is a `bool`, and a `float` is an `f32`. Any other number is words, lowest first, with zeros above
//! its width. A vector or an aggregate is the scalars of its parts, in order.

use khal_compiler::llvm::{Type, TypeKind};

use super::state::Emitter;
use crate::codegen::wgsl::Operator::{And, Or, ShiftLeft, ShiftRight, SignedShiftRight};
use crate::codegen::wgsl::{self, Id};

/// The types of the parts of a vector or an aggregate.
pub fn parts(ty: Type) -> Vec<Type> {
    match ty.kind() {
        TypeKind::Vector(element, len) => vec![element; len as usize],
        TypeKind::Array(element, len) => vec![element; len as usize],
        TypeKind::Struct(fields) => fields,
        _ => Vec::new(),
    }
}

impl Emitter<'_> {
    /// The scalars that a value of `ty` is made of.
    pub fn shape(&self, ty: Type) -> Vec<wgsl::Type> {
        match ty.kind() {
            TypeKind::Int(1) => vec![wgsl::Type::Bool],
            TypeKind::Float(32) => vec![wgsl::Type::F32],
            TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer(_) => {
                vec![wgsl::Type::U32; self.width(ty).div_ceil(32) as usize]
            }
            _ => parts(ty).into_iter().flat_map(|part| self.shape(part)).collect(),
        }
    }

    /// The bits of a number, a pointer or a vector.
    pub fn width(&self, ty: Type) -> u32 {
        match ty.kind() {
            TypeKind::Vector(element, len) => len * self.width(element),
            _ => ty.bits().unwrap_or(self.pointer_bits),
        }
    }

    /// The bits of a number, a pointer or a vector, in words from the lowest.
    pub fn split_words(&mut self, scalars: &[Id], ty: Type) -> Vec<Id> {
        let (mut words, bits) = (Vec::new(), self.width(ty.scalar()));
        for (element, start) in
            scalars.chunks(bits.div_ceil(32) as usize).zip((0..).step_by(bits as usize))
        {
            for (&scalar, low) in element.iter().zip((0..).step_by(32)) {
                let word = self.code.cast(scalar, wgsl::Type::U32);
                self.append_bits(&mut words, start + low, word, (bits - low).min(32));
            }
        }
        words
    }

    /// The value of type `ty` with the low bits of `words`.
    pub fn join_words(&mut self, words: &[Id], ty: Type) -> Vec<Id> {
        let (shape, bits) = (self.shape(ty.scalar()), self.width(ty.scalar()));
        let mut scalars = Vec::new();
        for start in (0..self.width(ty)).step_by(bits as usize) {
            for (&scalar, low) in shape.iter().zip((0..).step_by(32)) {
                let word = self.extract_bits(words, start + low, (bits - low).min(32));
                scalars.push(self.code.cast(word, scalar));
            }
        }
        scalars
    }

    /// Up to 32 bits of `words`, from bit `start`. Past their end they are zero.
    pub fn extract_bits(&mut self, words: &[Id], start: u32, len: u32) -> Id {
        let (index, shift) = (start as usize / 32, start % 32);
        let Some(&word) = words.get(index) else { return Id::ZERO };
        let mut word = self.code.binary_with(ShiftRight, word, shift);
        if let Some(&next) = words.get(index + 1).filter(|_| shift + len > 32) {
            let high = self.code.binary_with(ShiftLeft, next, 32 - shift);
            word = self.code.binary(Or, word, high);
        }
        self.truncate(word, len)
    }

    /// Puts `value`, of `len` bits, after the `start` bits that `words` has.
    pub fn append_bits(&mut self, words: &mut Vec<Id>, start: u32, value: Id, len: u32) {
        let shift = start % 32;
        let Some(last) = words.last_mut().filter(|_| shift > 0) else { return words.push(value) };
        let low = self.code.binary_with(ShiftLeft, value, shift);
        *last = self.code.binary(Or, *last, low);
        if shift + len > 32 {
            words.push(self.code.binary_with(ShiftRight, value, 32 - shift));
        }
    }

    /// Clears what is above the low `bits` of a word.
    pub fn truncate(&mut self, word: Id, bits: u32) -> Id {
        self.code.binary_with(And, word, u32::MAX >> (32 - bits))
    }

    /// Copies the sign of the low `bits` of a word into those above.
    pub fn extend_sign(&mut self, word: Id, bits: u32) -> Id {
        let high = self.code.binary_with(ShiftLeft, word, 32 - bits);
        self.code.binary_with(SignedShiftRight, high, 32 - bits)
    }
}
