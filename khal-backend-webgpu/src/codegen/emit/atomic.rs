//! Atomics. Each is relaxed by now, and of at most a word. WGSL has those of whole, unsigned words, and any
//! other is a loop of compare-exchange.

use khal_compiler::Result;
use khal_compiler::llvm::{self, AtomicOperation, Opcode, Value};

use super::memory::{Address, Element};
use super::state::{Emitter, untranslatable};
use crate::codegen::wgsl::Operator::{self, *};
use crate::codegen::wgsl::{Id, Kind, Type};

/// What an atomic stores.
#[derive(Clone, Copy)]
enum Update {
    /// The second word, if it finds the first.
    Exchange(Id, Id),
    Apply(AtomicOperation, Id),
}

impl Emitter<'_> {
    /// A `cmpxchg`, an `atomicrmw`, or an atomic store. An atomic load is a plain one of an array of atomics.
    pub fn atomic(&mut self, at: Value) -> Result<Vec<Id>> {
        let (pointer, value) = if at.is(Opcode::Store) { (1, 0) } else { (0, 1) };
        let size = self.width(at.operand(value).ty()) / 8;
        let mut word = |operand| self.get_words(at.operand(operand), 0, false)[0];
        let update = match at.opcode() {
            Some(Opcode::Store) if size == 4 => return Ok(self.plain_access(at)),
            Some(Opcode::Store) => Update::Apply(AtomicOperation::Swap, word(0)),
            Some(Opcode::CmpXchg) => Update::Exchange(word(1), word(2)),
            _ => Update::Apply(at.atomic_operation().ok_or_else(|| untranslatable(at))?, word(1)),
        };
        let old = self.dereference(at.operand(pointer), &[Type::U32], |this, at| {
            vec![this.update(at, size, update)]
        });
        Ok(match update {
            Update::Exchange(expected, _) => {
                vec![old[0], self.code.binary(Equal, old[0], expected)]
            }
            Update::Apply(..) => self.join_words(&old, at.operand(value).ty()),
        })
    }

    /// Returns what was there.
    fn update(&mut self, at: Address, size: u32, update: Update) -> Id {
        if at.memory.element != Element::Atomic {
            let ty = llvm::Type::int(size * 8);
            let old = self.load(at, ty, size)[0];
            let new = self.apply(size, update, old);
            self.store(at, &[new], ty, size);
            return old;
        }
        let (array, (index, byte)) = (at.memory.array, self.element(at, size));
        match update {
            Update::Apply(operation, value)
                if size == 4
                    && let Some(name) = function(operation) =>
            {
                self.code.value(
                    Kind::Effect,
                    Type::U32,
                    format!("{name}(&$0[$1], $2)"),
                    &[array, index, value],
                )
            }
            Update::Exchange(expected, new) if size == 4 => self.repeat(|this| {
                let (old, has_exchanged) = this.try_exchange([array, index, expected, new]);
                let differs = this.code.binary(NotEqual, old, expected);
                (old, this.code.binary(Or, has_exchanged, differs))
            }),
            _ => self.repeat(|this| {
                let word = this.code.value(
                    Kind::Varying,
                    Type::U32,
                    "atomicLoad(&$0[$1])",
                    &[array, index],
                );
                let first_bit = this.first_bit(byte);
                let old = this.code.binary(ShiftRight, word, first_bit);
                let old = this.truncate(old, size * 8);
                let new = this.apply(size, update, old);
                let (new, others) = (
                    this.code.binary(ShiftLeft, new, first_bit),
                    this.mask_without(first_bit, size),
                );
                let kept = this.code.binary(And, word, others);
                let new = this.code.binary(Or, kept, new);
                (old, this.try_exchange([array, index, word, new]).1)
            }),
        }
    }

    /// What was there, and whether it was replaced. That can fail even if it was as expected.
    fn try_exchange(&mut self, operands: [Id; 4]) -> (Id, Id) {
        let form = "atomicCompareExchangeWeak(&$0[$1], $2, $3)";
        let result = self.code.value(Kind::Effect, Type::Exchange, form, &operands);
        (
            self.code.pure(Type::U32, "$0.old_value", &[result]),
            self.code.pure(Type::Bool, "$0.exchanged", &[result]),
        )
    }

    /// Runs `attempt`, which gives a word and whether it is done, until it is. Returns the last word.
    fn repeat(&mut self, attempt: impl FnOnce(&mut Self) -> (Id, Id)) -> Id {
        let (result, open_loop) = (self.code.variable(Type::U32), self.begin_loop());
        let (word, is_done) = attempt(self);
        self.code.set(result, word);
        self.code.break_if(is_done);
        self.end_loop(open_loop);
        self.code.get(result)
    }

    /// The integer of `size` bytes that `update` stores, where it finds `old`.
    fn apply(&mut self, size: u32, update: Update, old: Id) -> Id {
        use AtomicOperation as Atomic;
        let (operation, value) = match update {
            Update::Exchange(expected, new) => {
                let matches = self.code.binary(Equal, old, expected);
                return self.code.select(matches, new, old);
            }
            Update::Apply(operation, value) => (operation, value),
        };
        let operator = match operation {
            Atomic::Swap => return value,
            Atomic::FAdd => {
                return self.code.pure(
                    Type::U32,
                    "bitcast<u32>(bitcast<f32>($0) + bitcast<f32>($1))",
                    &[old, value],
                );
            }
            Atomic::Min | Atomic::Max | Atomic::UMin | Atomic::UMax => {
                let is_signed = matches!(operation, Atomic::Min | Atomic::Max);
                let [x, y] = [old, value]
                    .map(|it| if is_signed { self.extend_sign(it, size * 8) } else { it });
                let [x, y] =
                    if matches!(operation, Atomic::Min | Atomic::UMin) { [x, y] } else { [y, x] };
                let keeps = self.is_less(&[x], &[y], is_signed);
                return self.code.select(keeps, old, value);
            }
            Atomic::Add => Operator::Add,
            Atomic::Sub => Operator::Sub,
            Atomic::And => Operator::And,
            Atomic::Or => Operator::Or,
            Atomic::Xor => Operator::Xor,
        };
        let result = self.code.binary(operator, old, value);
        self.truncate(result, size * 8)
    }
}

/// WGSL's function for `operation`, if an `atomic<u32>` has one.
fn function(operation: AtomicOperation) -> Option<&'static str> {
    use AtomicOperation::*;
    Some(match operation {
        Swap => "atomicExchange",
        Add => "atomicAdd",
        Sub => "atomicSub",
        And => "atomicAnd",
        Or => "atomicOr",
        Xor => "atomicXor",
        UMin => "atomicMin",
        UMax => "atomicMax",
        Min | Max | FAdd => return None,
    })
}
