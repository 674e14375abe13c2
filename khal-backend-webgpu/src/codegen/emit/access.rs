//! Loads and stores at a known [`Address`]. Data moves as whole elements, as words, or as parts of a word.

use khal_compiler::llvm::{Type, TypeKind};

use super::memory::{Address, Element, Sharing, aligned};
use super::state::Emitter;
use crate::codegen::wgsl::Operator::*;
use crate::codegen::wgsl::{self, Id, Kind};

/// Cuts `bytes` into offsets and sizes. Each is aligned, and is an `element`, a word, or a part of a word.
pub fn pieces(bytes: u32, align: u32, element: u32) -> impl Iterator<Item = (u32, u32)> {
    let at = move |offset: u32| {
        let size = (1 << bytes.checked_sub(offset)?.checked_ilog2()?).min(aligned(align, offset));
        Some((offset, if size >= element { element } else { size.min(4) }))
    };
    std::iter::successors(at(0), move |(offset, size)| at(offset + size))
}

impl Emitter<'_> {
    pub fn load(&mut self, from: Address, ty: Type, align: u32) -> Vec<Id> {
        if matches!(ty.kind(), TypeKind::Struct(_) | TypeKind::Array(..)) {
            let fields = self.module.fields(ty).into_iter();
            let load = |(at, field): (u64, Type)| {
                self.load(from.plus(at as u32), field, aligned(align, at as u32))
            };
            return fields.flat_map(load).collect();
        }
        let (element, mut bytes) = (from.memory.element.bytes(), self.width(ty).div_ceil(8));
        // The rest of an element is in the array too.
        if align >= element {
            bytes = bytes.next_multiple_of(element);
        }
        let mut words = Vec::new();
        for (offset, size) in pieces(bytes, align, element) {
            for word in self.load_piece(from.plus(offset), size) {
                self.append_bits(&mut words, offset * 8, word, (size * 8).min(32));
            }
        }
        self.join_words(&words, ty)
    }

    pub fn store(&mut self, to: Address, mut scalars: &[Id], ty: Type, align: u32) {
        if matches!(ty.kind(), TypeKind::Struct(_) | TypeKind::Array(..)) {
            for (at, field) in self.module.fields(ty) {
                let own = scalars
                    .split_off(..self.shape(field).len())
                    .expect("each field has its scalars");
                self.store(to.plus(at as u32), own, field, aligned(align, at as u32));
            }
            return;
        }
        let words = self.split_words(scalars, ty);
        for (offset, size) in pieces(self.width(ty).div_ceil(8), align, to.memory.element.bytes()) {
            let word = |low: u32| self.extract_bits(&words, (offset + low) * 8, (size * 8).min(32));
            let piece: Vec<Id> = (0..size).step_by(4).map(word).collect();
            self.store_piece(to.plus(offset), size, &piece);
        }
    }

    /// The index of the element that holds a piece of `size` bytes, and the piece's first byte in it.
    pub fn element(&mut self, at: Address, size: u32) -> (Id, Id) {
        let (code, unit) = (&mut self.code, at.memory.element.bytes());
        // A whole element is aligned. Its offset is so too only if the constant is.
        let apart = if at.bytes % unit as i32 == 0 { at.bytes } else { 0 };
        let offset = code.binary_with(Add, at.offset, (at.bytes - apart) as u32);
        // The whole offset is below 2^31, so the rest can be negative or above that, but never both.
        let shift = if apart < 0 { ShiftRight } else { SignedShiftRight };
        let index = code.binary_with(shift, offset, unit.ilog2());
        let mut index = code.binary_with(Add, index, (apart / unit as i32) as u32);
        if index.known().is_some_and(|index| index >= at.memory.len) {
            index = code.at_run_time(index);
        }
        (index, code.binary_with(And, offset, unit - size))
    }

    /// The words of a piece. One of less than a word has zeros above it.
    fn load_piece(&mut self, from: Address, size: u32) -> Vec<Id> {
        let (memory, (index, byte)) = (from.memory, self.element(from, size));
        let is_component = size <= 4 && memory.element.bytes() > 4;
        let (ty, form) = match memory.element {
            Element::Atomic => (wgsl::Type::U32, "atomicLoad(&$0[$1])"),
            _ if is_component => (wgsl::Type::U32, "$0[$1][$2]"),
            Element::Words(1) => (wgsl::Type::U32, "$0[$1]"),
            Element::Words(count) => (wgsl::Type::Vector(count), "$0[$1]"),
        };
        let mut operands = vec![memory.array, index];
        operands.extend(is_component.then(|| self.code.binary_with(ShiftRight, byte, 2)));
        let loaded = match memory.sharing {
            Sharing::ReadOnly => self.code.pure(ty, form, &operands),
            Sharing::Workgroup if !is_component => {
                self.code.value(Kind::WorkgroupLoad, ty, form, &operands)
            }
            _ => self.code.value(Kind::Varying, ty, form, &operands),
        };
        if size >= 4 {
            return self.code.components(loaded);
        }
        let first_bit = self.first_bit(byte);
        let low = self.code.binary(ShiftRight, loaded, first_bit);
        vec![self.truncate(low, size * 8)]
    }

    /// Where `byte` of an element starts in its word.
    pub fn first_bit(&mut self, byte: Id) -> Id {
        let byte = self.code.binary_with(And, byte, 3);
        self.code.binary_with(ShiftLeft, byte, 3)
    }

    /// A mask of all but the `size` bytes from `first_bit`.
    pub fn mask_without(&mut self, first_bit: Id, size: u32) -> Id {
        let own = self.code.binary(ShiftLeft, Id::u32(u32::MAX >> (32 - size * 8)), first_bit);
        self.code.not(own)
    }

    fn store_piece(&mut self, to: Address, size: u32, words: &[Id]) {
        let (memory, (index, byte)) = (to.memory, self.element(to, size));
        // A store's pointer never points there at run time.
        if memory.sharing == Sharing::ReadOnly {
            return;
        }
        let (array, is_atomic) = (memory.array, memory.element == Element::Atomic);
        let mut value = self.code.vector(words);
        if size < 4 {
            let first_bit = self.first_bit(byte);
            let others = self.mask_without(first_bit, size);
            value = self.code.binary(ShiftLeft, value, first_bit);
            if is_atomic {
                // Each bit only moves towards its new value, so lanes that store equal bytes cannot undo each other.
                let kept = self.code.binary(Or, others, value);
                self.code.effect(Kind::Effect, "atomicAnd(&$0[$1], $2)", &[array, index, kept]);
                return self.code.effect(
                    Kind::Effect,
                    "atomicOr(&$0[$1], $2)",
                    &[array, index, value],
                );
            }
            let old = self.code.value(Kind::Varying, wgsl::Type::U32, "$0[$1]", &[array, index]);
            let kept = self.code.binary(And, old, others);
            value = self.code.binary(Or, kept, value);
        }
        let form = if is_atomic { "atomicStore(&$0[$1], $2)" } else { "$0[$1] = $2" };
        self.code.effect(Kind::Effect, form, &[array, index, value]);
    }
}
