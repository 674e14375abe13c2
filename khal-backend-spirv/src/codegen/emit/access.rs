//! Loads and stores at a known [`Place`]. Data moves as 32-bit words, or as 8 or 16 bits where it
//! is not aligned.

use khal_compiler::llvm::{Type, TypeKind};
use rspirv::dr::Operand;
use rspirv::spirv::{Capability, MemoryAccess, MemorySemantics, Op, Scope, StorageClass};

use super::place::{Address, Object, Place};
use super::scalars::{shape, width};
use super::state::Emitter;
use crate::codegen::assembler::{Id, Scalar};

/// The alignment of what is `offset` bytes past something aligned to `align`.
fn aligned(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}

/// Cuts `bytes` into offsets and sizes: each size a power of two, aligned, and one that `place`
/// has.
fn pieces(bytes: u32, align: u32, place: Place) -> impl Iterator<Item = (u32, u32)> {
    let at = move |offset: u32| {
        let size = (1 << bytes.checked_sub(offset)?.checked_ilog2()?)
            .min(aligned(align, offset.into()))
            .min(16);
        let size = match place {
            Place::Object(object, _) if !object.is_wide || size < 16 => {
                size.min(object.unit_bytes())
            }
            _ => size,
        };
        Some((offset, size))
    };
    std::iter::successors(at(0), move |(offset, size)| at(offset + size))
}

impl Emitter<'_> {
    pub fn load(&mut self, from: Address, ty: Type, align: u32) -> Vec<Id> {
        if let Place::Object(object, offset) = from.place
            && let Some((address, is_there)) = object.table
        {
            let results = Vec::from_iter(shape(ty).into_iter().map(|part| self.asm.local(part)));
            results.iter().for_each(|&result| self.asm.reset(result));
            let mut open_if = self.asm.begin_if(is_there);
            for copy in [Object::table(address), Object { table: None, ..object }] {
                let parts =
                    self.load(Address { place: Place::Object(copy, offset), ..from }, ty, align);
                results.iter().zip(parts).for_each(|(&result, part)| self.asm.set(result, part));
                self.asm.begin_else(&mut open_if);
            }
            self.asm.end_if(open_if);
            return results.into_iter().map(|result| self.asm.get(result)).collect();
        }
        if matches!(ty.kind(), TypeKind::Struct(_) | TypeKind::Array(..)) {
            let fields = self.module.fields(ty).into_iter();
            return fields
                .flat_map(|(at, field)| self.load(from.plus(at), field, aligned(align, at)))
                .collect();
        }
        let mut words = Vec::new();
        for (offset, size) in pieces(width(ty).div_ceil(8), align, from.place) {
            for word in self.load_piece(from.plus(offset.into()), size) {
                self.append_bits(&mut words, offset * 8, word, (size * 8).min(32));
            }
        }
        self.join_words(&words, ty)
    }

    pub fn store(&mut self, to: Address, mut parts: &[Id], ty: Type, align: u32) {
        if matches!(ty.kind(), TypeKind::Struct(_) | TypeKind::Array(..)) {
            for (offset, field) in self.module.fields(ty) {
                let own = parts.split_off(..shape(field).len()).expect("each field has its parts");
                self.store(to.plus(offset), own, field, aligned(align, offset));
            }
            return;
        }
        let words = self.split_words(parts, ty);
        for (offset, size) in pieces(width(ty).div_ceil(8), align, to.place) {
            let word = |low: u32| self.extract_bits(&words, (offset + low) * 8, (size * 8).min(32));
            let piece: Vec<Id> = (0..size).step_by(4).map(word).collect();
            self.store_piece(to.plus(offset.into()), size, &piece);
        }
    }

    /// A relaxed atomic. A store gives back the value that it wrote.
    pub fn atomic_instruction(
        &mut self,
        op: Op,
        ty: Scalar,
        pointer: u32,
        (scope, is_volatile): (Scope, bool),
        operands: &[Id],
    ) -> Id {
        let semantics = if is_volatile { MemorySemantics::VOLATILE.bits() } else { 0 };
        let mut words =
            vec![pointer, self.asm.u32(scope as u32).word, self.asm.u32(semantics).word];
        if op == Op::AtomicCompareExchange {
            words.push(words[2]);
        }
        words.extend(operands.iter().map(|operand| operand.word));
        if op == Op::AtomicStore {
            self.asm.effect(op, &words);
            return operands[0];
        }
        self.asm.typed(op, ty, &words)
    }

    /// A pointer to a `pointee` in a buffer.
    pub fn buffer_pointer(
        &mut self,
        address: Id,
        bytes: i64,
        pointee: u32,
        is_read_only: bool,
    ) -> u32 {
        let (class, address) =
            (StorageClass::PhysicalStorageBuffer, self.offset_by(address, bytes));
        let block = self.asm.block_type(pointee, is_read_only);
        let [block, member] = [block, pointee].map(|ty| self.asm.pointer_type(class, ty));
        let (start, first) =
            (self.asm.untyped(Op::ConvertUToPtr, block, &[address.word]), self.asm.u32(0));
        self.asm.untyped(Op::AccessChain, member, &[start, first.word])
    }

    /// The type that `size` bytes of a buffer move as.
    fn buffer_type(&mut self, size: u32) -> u32 {
        match size {
            1 => self.asm.require(Capability::StorageBuffer8BitAccess, "storageBuffer8BitAccess"),
            2 => self.asm.require(Capability::StorageBuffer16BitAccess, "storageBuffer16BitAccess"),
            _ => return self.asm.words_type(size / 4),
        }
        self.asm.int_type(size * 8)
    }

    /// A pointer to the element of `object` that holds `size` bytes, and if they are only a part of
    /// it, their first bit.
    pub fn element(
        &mut self,
        object: Object,
        offset: Option<Id>,
        mut bytes: i64,
        size: u32,
    ) -> (u32, Option<Id>) {
        let unit = if size == 16 { 16 } else { object.unit_bytes() };
        let (mut offset, is_part) = (offset, size < unit);
        if let Some(variable) = offset.filter(|_| bytes % i64::from(unit) != 0) {
            (offset, bytes) = (Some(self.offset_by(variable, bytes)), 0);
        }
        let (whole, rest) = (bytes.div_euclid(unit.into()), bytes.rem_euclid(unit.into()));
        let (index, first_bit) = match offset {
            None => (self.asm.u32(whole as u32), is_part.then(|| self.asm.u32(rest as u32 * 8))),
            Some(offset) => {
                let index =
                    self.asm.binary_with(Op::ShiftRightArithmetic, offset, unit.ilog2().into());
                let byte = is_part
                    .then(|| self.asm.binary_with(Op::BitwiseAnd, offset, (unit - 1).into()));
                (
                    self.offset_by(index, whole),
                    byte.map(|byte| self.asm.binary_with(Op::IMul, byte, 8)),
                )
            }
        };
        let path = match object.class {
            StorageClass::PhysicalStorageBuffer => {
                let start = Id { word: object.variable, ty: Scalar::U64 };
                let (offset, word) =
                    (self.asm.binary_with(Op::IMul, index, 4), self.asm.ty(Scalar::U32));
                let offset = self.convert(offset, Scalar::U64);
                let address = self.asm.binary(Op::IAdd, start, offset);
                return (self.buffer_pointer(address, 0, word, object.is_constant), first_bit);
            }
            StorageClass::PushConstant => vec![self.asm.u32(0), index],
            _ if object.is_wide && size < 16 => vec![
                self.asm.binary_with(Op::ShiftRightLogical, index, 2),
                self.asm.binary_with(Op::BitwiseAnd, index, 3),
            ],
            _ => vec![index],
        };
        let element = if size == 16 { self.asm.words_type(4) } else { self.asm.ty(object.unit) };
        let ty = self.asm.pointer_type(object.class, element);
        let path = [object.variable].into_iter().chain(path.into_iter().map(|step| step.word));
        (self.asm.untyped(Op::AccessChain, ty, &path.collect::<Vec<_>>()), first_bit)
    }

    fn load_piece(&mut self, from: Address, size: u32) -> Vec<Id> {
        let (object, offset) = match from.place {
            Place::Object(object, offset) => (object, offset),
            Place::Buffer(address, is_read_only) => {
                let ty = self.buffer_type(size);
                let pointer = self.buffer_pointer(address, from.bytes, ty, is_read_only);
                let flags = self.memory_operands(Op::Load, from, size);
                let value = self.asm.load(ty, pointer, &flags);
                return match size {
                    1 | 2 => vec![self.asm.typed(Op::UConvert, Scalar::U32, &[value])],
                    4 => vec![Id { word: value, ty: Scalar::U32 }],
                    _ => self.asm.components(value, size / 4),
                };
            }
        };
        let (pointer, first_bit) = self.element(object, offset, from.bytes, size);
        let flags = self.memory_operands(Op::Load, from, size);
        if size == 16 {
            let ty = self.asm.words_type(4);
            let vector = self.asm.load(ty, pointer, &flags);
            return self.asm.components(vector, 4);
        }
        let element = match first_bit {
            // Another lane may be writing the rest of the element.
            Some(_) if object.is_shared() => self.atomic_instruction(
                Op::AtomicLoad,
                object.unit,
                pointer,
                (Scope::Workgroup, from.is_volatile),
                &[],
            ),
            _ => self.load_element(object, pointer, &flags),
        };
        let Some(first_bit) = first_bit else {
            return self.split_words(&[element], Type::int(size * 8));
        };
        let low = self.asm.binary(Op::ShiftRightLogical, element, first_bit);
        let low = self.convert(low, Scalar::U32);
        vec![self.truncate(low, size * 8)]
    }

    fn load_element(&mut self, object: Object, pointer: u32, flags: &[Operand]) -> Id {
        let ty = self.asm.ty(object.unit);
        Id { word: self.asm.load(ty, pointer, flags), ty: object.unit }
    }

    fn store_piece(&mut self, to: Address, size: u32, words: &[Id]) {
        let flags = self.memory_operands(Op::Store, to, size);
        let (object, offset) = match to.place {
            // These are read-only, so a store's pointer never points there at run time.
            Place::Buffer(_, true) | Place::Object(Object { is_constant: true, .. }, _) => return,
            Place::Object(object, offset) => (object, offset),
            Place::Buffer(address, false) => {
                let (ty, words) =
                    (self.buffer_type(size), words.iter().map(|id| id.word).collect::<Vec<_>>());
                let value = match size {
                    1 | 2 => self.asm.untyped(Op::UConvert, ty, &words),
                    4 => words[0],
                    _ => self.asm.untyped(Op::CompositeConstruct, ty, &words),
                };
                let pointer = self.buffer_pointer(address, to.bytes, ty, false);
                return self.asm.store(pointer, value, &flags);
            }
        };
        let (pointer, first_bit) = self.element(object, offset, to.bytes, size);
        if size == 16 {
            let (ty, words) = (self.asm.words_type(4), words.iter().map(|id| id.word));
            let vector = self.asm.untyped(Op::CompositeConstruct, ty, &words.collect::<Vec<_>>());
            return self.asm.store(pointer, vector, &flags);
        }
        let mut value = self.join_words(words, Type::int(object.unit_bytes() * 8))[0];
        if let Some(first_bit) = first_bit {
            let others = self.mask_without(object.unit, first_bit, size);
            value = self.asm.binary(Op::ShiftLeftLogical, value, first_bit);
            if object.is_shared() {
                let semantics = (Scope::Workgroup, to.is_volatile);
                self.atomic_instruction(Op::AtomicAnd, object.unit, pointer, semantics, &[others]);
                self.atomic_instruction(Op::AtomicOr, object.unit, pointer, semantics, &[value]);
                return;
            }
            let old = self.load_element(object, pointer, &flags);
            let kept = self.asm.binary(Op::BitwiseAnd, old, others);
            value = self.asm.binary(Op::BitwiseOr, kept, value);
        }
        self.asm.store(pointer, value.word, &flags);
    }

    /// A mask of all but the `size` bytes from `first_bit`.
    pub fn mask_without(&mut self, ty: Scalar, first_bit: Id, size: u32) -> Id {
        let own = self.asm.constant(ty, u64::MAX >> (64 - size * 8));
        let own = self.asm.binary(Op::ShiftLeftLogical, own, first_bit);
        self.asm.op(Op::Not, ty, &[own])
    }

    /// The memory operands of a load or a store of `size` bytes. Barriers order only the accesses
    /// that are marked as not private, and a volatile one must be made available or visible itself.
    fn memory_operands(&mut self, op: Op, at: Address, size: u32) -> Vec<Operand> {
        let (mut flags, mut operands, scope) = match at.place {
            Place::Buffer(_, is_read_only) => (
                MemoryAccess::ALIGNED,
                vec![Operand::LiteralBit32(size)],
                (!is_read_only).then_some(Scope::Device),
            ),
            Place::Object(object, _) if object.is_shared() => {
                (MemoryAccess::NONE, Vec::new(), Some(Scope::Workgroup))
            }
            Place::Object(Object { class: StorageClass::PhysicalStorageBuffer, .. }, _) => {
                (MemoryAccess::ALIGNED, vec![Operand::LiteralBit32(4)], None)
            }
            Place::Object(..) => return Vec::new(),
        };
        flags.set(MemoryAccess::NON_PRIVATE_POINTER, scope.is_some());
        if let Some(scope) = scope.filter(|_| at.is_volatile) {
            flags |= MemoryAccess::VOLATILE;
            flags |= match op {
                Op::Load => MemoryAccess::MAKE_POINTER_VISIBLE,
                _ => MemoryAccess::MAKE_POINTER_AVAILABLE,
            };
            operands.push(Operand::IdScope(self.asm.u32(scope as u32).word));
        }
        [vec![flags.into()], operands].concat()
    }
}
