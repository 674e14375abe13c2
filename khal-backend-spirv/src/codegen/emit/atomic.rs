//! Atomics and fences.

use std::sync::atomic::Ordering;

use khal_compiler::Result;
use khal_compiler::llvm::{AtomicOperation, Opcode, Type, Value};
use rspirv::spirv::{Capability, GlslStd450Op, Op, Scope};

use super::place::{Address, Place};
use super::scalars::{shape, width};
use super::state::{Emitter, untranslatable};
use crate::codegen::assembler::{Id, Scalar};

/// What an atomic does.
#[derive(Clone, Copy, PartialEq)]
enum Action {
    Load,
    Store,
    CompareExchange,
    Update(AtomicOperation),
}

/// Up to four bytes within an element of memory.
struct Part {
    pointer: u32,
    unit: Scalar,
    first_bit: Option<Id>,
    size: u32,
    scope: Scope,
}

/// The pointer of an atomic access, and its width in bits.
pub fn target(at: Value) -> Option<(Value, u32)> {
    match at.ordering().and(at.opcode())? {
        Opcode::Load => Some((at.operand(0), width(at.ty()))),
        Opcode::Store => Some((at.operand(1), width(at.operand(0).ty()))),
        Opcode::AtomicRmw | Opcode::CmpXchg => Some((at.operand(0), width(at.operand(1).ty()))),
        _ => None,
    }
}

impl Emitter<'_> {
    /// Each is relaxed by now.
    pub fn atomic(&mut self, at: Value) -> Result<Vec<Id>> {
        let refuse = || untranslatable(at);
        let is_relaxed = at.ordering() == Some(Ordering::Relaxed);
        let (pointer, bits) =
            target(at).filter(|it| is_relaxed && it.1 <= 64).ok_or_else(refuse)?;
        let (action, operands) = match at.opcode() {
            Some(Opcode::Load) => (Action::Load, Vec::new()),
            Some(Opcode::Store) => (Action::Store, vec![at.operand(0)]),
            Some(Opcode::CmpXchg) => (Action::CompareExchange, vec![at.operand(2), at.operand(1)]),
            _ => (Action::Update(at.atomic_operation().ok_or_else(refuse)?), vec![at.operand(1)]),
        };
        let (word, scope) = (
            shape(Type::int(bits))[0],
            if at.has_scope("block") { Scope::Workgroup } else { Scope::Device },
        );
        let operands: Vec<Id> =
            operands.into_iter().map(|operand| self.get_as_address(operand)[0]).collect();
        let operands: Vec<Id> =
            operands.into_iter().map(|operand| self.bitcast(operand, word)).collect();
        // A driver may merge, hoist or delete atomics that are not volatile, and with them a loop
        // that waits. It stays free to combine the updates that nothing can be waiting on.
        let is_volatile = match action {
            Action::Update(_) => !self.loops.open.is_empty() && !at.users().is_empty(),
            _ => true,
        };
        let old = self.dereference(pointer, &[word], |this, at| {
            vec![this.atomic_at(Address { is_volatile, ..at }, bits / 8, scope, action, &operands)]
        })[0];
        Ok(match action {
            Action::Store => Vec::new(),
            Action::CompareExchange => {
                vec![old, self.asm.op(Op::IEqual, Scalar::Bool, &[old, operands[1]])]
            }
            _ => vec![self.bitcast(old, shape(at.ty())[0])],
        })
    }

    fn atomic_at(
        &mut self,
        at: Address,
        size: u32,
        scope: Scope,
        action: Action,
        operands: &[Id],
    ) -> Id {
        let word = if size == 8 { Scalar::U64 } else { Scalar::U32 };
        let adds_floats = action == Action::Update(AtomicOperation::FAdd);
        match at.place {
            // An allocation is whole words, so the word around these bytes is in it.
            Place::Buffer(address, _) if size < 4 => {
                let address = self.offset_by(address, at.bytes);
                let byte = self.asm.binary_with(Op::BitwiseAnd, address, 3);
                let (start, pointee) =
                    (self.asm.binary(Op::ISub, address, byte), self.asm.ty(word));
                let (pointer, byte) =
                    (self.buffer_pointer(start, 0, pointee, false), self.convert(byte, word));
                let first_bit = Some(self.asm.binary_with(Op::IMul, byte, 8));
                self.exchange_loop(
                    Part { pointer, unit: word, first_bit, size, scope },
                    action,
                    operands,
                )
            }
            Place::Buffer(address, _) => {
                if size == 8 {
                    self.asm.require(Capability::Int64Atomics, "shaderBufferInt64Atomics");
                }
                let ty = if adds_floats { Scalar::F32 } else { word };
                let pointee = self.asm.ty(ty);
                let pointer = self.buffer_pointer(address, at.bytes, pointee, false);
                if adds_floats {
                    self.asm
                        .require(Capability::AtomicFloat32AddEXT, "shaderBufferFloat32AtomicAdd");
                    self.asm.use_extension("SPV_EXT_shader_atomic_float_add");
                }
                let operands: Vec<Id> =
                    operands.iter().map(|&operand| self.bitcast(operand, ty)).collect();
                let semantics = (scope, at.is_volatile);
                let old =
                    self.atomic_instruction(instruction(action), ty, pointer, semantics, &operands);
                self.bitcast(old, word)
            }
            Place::Object(object, offset) if object.is_shared() => {
                if object.unit == Scalar::U64 {
                    self.asm.require(Capability::Int64Atomics, "shaderSharedInt64Atomics");
                }
                match self.element(object, offset, at.bytes, size) {
                    (pointer, None) if !adds_floats => self.atomic_instruction(
                        instruction(action),
                        word,
                        pointer,
                        (Scope::Workgroup, at.is_volatile),
                        operands,
                    ),
                    (pointer, first_bit) => {
                        let (unit, scope) = (object.unit, Scope::Workgroup);
                        self.exchange_loop(
                            Part { pointer, unit, first_bit, size, scope },
                            action,
                            operands,
                        )
                    }
                }
            }
            Place::Object(..) => {
                let ty = Type::int(size * 8);
                let old = self.load(at, ty, size)[0];
                let new = self.apply_within(size, action, old, operands);
                self.store(at, &[new], ty, size);
                old
            }
        }
    }

    /// A compare-exchange loop, for an atomic that has no instruction on the memory's elements.
    fn exchange_loop(&mut self, part: Part, action: Action, operands: &[Id]) -> Id {
        let Part { pointer, unit, first_bit, size, scope } = part;
        let (result, first_bit) =
            (self.asm.local(Scalar::U32), first_bit.unwrap_or_else(|| self.asm.u32(0)));
        self.asm.reset(result);
        let (open_loop, semantics) = (self.begin_loop(), (scope, true));
        let element = self.atomic_instruction(Op::AtomicLoad, unit, pointer, semantics, &[]);
        let old = self.asm.binary(Op::ShiftRightLogical, element, first_bit);
        let old = self.convert(old, Scalar::U32);
        let old = self.low_bytes(old, size);
        self.asm.set(result, old);
        let new = self.apply_within(size, action, old, operands);
        let (new, others) = (self.convert(new, unit), self.mask_without(unit, first_bit, size));
        let (new, kept) = (
            self.asm.binary(Op::ShiftLeftLogical, new, first_bit),
            self.asm.binary(Op::BitwiseAnd, element, others),
        );
        let new = self.asm.binary(Op::BitwiseOr, kept, new);
        let seen = self.atomic_instruction(
            Op::AtomicCompareExchange,
            unit,
            pointer,
            semantics,
            &[new, element],
        );
        let is_done = self.asm.op(Op::IEqual, Scalar::Bool, &[seen, element]);
        self.asm.break_if(is_done);
        self.end_loop(open_loop);
        self.asm.get(result)
    }

    fn low_bytes(&mut self, value: Id, size: u32) -> Id {
        match size {
            ..4 => self.asm.binary_with(Op::BitwiseAnd, value, (1 << (8 * size)) - 1),
            _ => value,
        }
    }

    /// [`apply`](Self::apply) for integers of `size` bytes. At the top of a word they wrap and compare
    /// as the word does.
    fn apply_within(&mut self, size: u32, action: Action, old: Id, operands: &[Id]) -> Id {
        let Some(spare @ 1..) = 32u64.checked_sub(8 * u64::from(size)) else {
            return self.apply(action, old, operands);
        };
        let mut raise = |&value: &Id| self.asm.binary_with(Op::ShiftLeftLogical, value, spare);
        let (old, operands) = (raise(&old), Vec::from_iter(operands.iter().map(raise)));
        let new = self.apply(action, old, &operands);
        self.asm.binary_with(Op::ShiftRightLogical, new, spare)
    }

    /// The value that `action` stores, where it finds `old`.
    fn apply(&mut self, action: Action, old: Id, operands: &[Id]) -> Id {
        use AtomicOperation::*;
        let Some(&value) = operands.first() else { return old };
        match action {
            Action::Load | Action::Store | Action::Update(Swap) => value,
            Action::CompareExchange => {
                let matches = self.asm.op(Op::IEqual, Scalar::Bool, &[old, operands[1]]);
                self.asm.select(matches, value, old)
            }
            Action::Update(Add) => self.asm.binary(Op::IAdd, old, value),
            Action::Update(Sub) => self.asm.binary(Op::ISub, old, value),
            Action::Update(And) => self.asm.binary(Op::BitwiseAnd, old, value),
            Action::Update(Or) => self.asm.binary(Op::BitwiseOr, old, value),
            Action::Update(Xor) => self.asm.binary(Op::BitwiseXor, old, value),
            Action::Update(Max) => self.asm.glsl(GlslStd450Op::SMax, &[old, value]),
            Action::Update(Min) => self.asm.glsl(GlslStd450Op::SMin, &[old, value]),
            Action::Update(UMax) => self.asm.glsl(GlslStd450Op::UMax, &[old, value]),
            Action::Update(UMin) => self.asm.glsl(GlslStd450Op::UMin, &[old, value]),
            Action::Update(FAdd) => {
                let [x, y] = [old, value].map(|bits| self.bitcast(bits, Scalar::F32));
                let sum = self.asm.binary(Op::FAdd, x, y);
                self.bitcast(sum, Scalar::U32)
            }
        }
    }
}

fn instruction(action: Action) -> Op {
    use AtomicOperation::*;
    match action {
        Action::Load => Op::AtomicLoad,
        Action::Store => Op::AtomicStore,
        Action::CompareExchange => Op::AtomicCompareExchange,
        Action::Update(Swap) => Op::AtomicExchange,
        Action::Update(Add) => Op::AtomicIAdd,
        Action::Update(Sub) => Op::AtomicISub,
        Action::Update(And) => Op::AtomicAnd,
        Action::Update(Or) => Op::AtomicOr,
        Action::Update(Xor) => Op::AtomicXor,
        Action::Update(Max) => Op::AtomicSMax,
        Action::Update(Min) => Op::AtomicSMin,
        Action::Update(UMax) => Op::AtomicUMax,
        Action::Update(UMin) => Op::AtomicUMin,
        Action::Update(FAdd) => Op::AtomicFAddEXT,
    }
}
