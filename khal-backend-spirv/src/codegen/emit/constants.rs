//! Constants in memory. A `Private` variable is a copy in each lane, which takes longer to make than
//! most kernels run. So a table is read from a [buffer](crate::abi::tables) if the driver gives one.
//!
//! ```text
//! TABLE[i]    =>    if tables != 0 { *(tables + start + 4 * i) } else { private_table[i] }
//! ```
//!
//! `tables` is a specialisation constant, so a pipeline keeps one of the two.

use khal_compiler::llvm::Value;
use rspirv::spirv::{Op, StorageClass};

use super::place::{Object, address_of};
use super::state::Emitter;
use crate::abi::{specialization, tables};
use crate::codegen::assembler::{Id, Scalar};

/// A constant is one instruction, and that has at most 65,535 words.
const MAX_WORDS: usize = 65_000;
/// A driver keeps a constant of up to this many words in registers.
const SMALL_WORDS: usize = 8;

impl Emitter<'_> {
    pub fn declare_constant(&mut self, constant: Value) -> Object {
        let words = self.contents(constant);
        let word = self.asm.ty(Scalar::U32);
        let parts = words.chunks(MAX_WORDS).map(|part| {
            let len = self.asm.u32(part.len() as u32);
            let array = self.asm.array_type(word, len);
            match words.len() <= SMALL_WORDS {
                true => (array, self.asm.composite(array, part)),
                false => (array, self.asm.named_composite(array, part, tables::NAME)),
            }
        });
        let parts = Vec::from_iter(parts);
        let table = (words.len() > SMALL_WORDS).then(|| self.place_table(words.len()));
        let [(array, contents)] = parts[..] else {
            self.asm.requirements.insert(tables::FEATURE);
            return Object::table(table.expect("it is large").0);
        };
        let variable = self.asm.variable(StorageClass::Private, array, Some(contents));
        Object { table, ..Object::of_words(variable, StorageClass::Private) }
    }

    /// The address of the next table, and whether there is a buffer.
    fn place_table(&mut self, words: usize) -> (Id, Id) {
        let halves = specialization::TABLES.map(|id| self.asm.specialization(id, 0));
        let either =
            [self.asm.specialization_op(Op::BitwiseOr, Scalar::U32, &halves), self.asm.u32(0)];
        let is_there = self.asm.specialization_op(Op::INotEqual, Scalar::Bool, &either);
        let buffer = self.join_words(&halves, khal_compiler::llvm::Type::int(64))[0];
        let address = self.offset_by(buffer, 4 * self.table_words as i64);
        self.table_words += words;
        (address, is_there)
    }

    /// The constants that are its words.
    fn contents(&mut self, constant: Value) -> Vec<u32> {
        let memory = constant
            .as_variable()
            .and_then(|variable| self.module.constant_bytes(variable.initializer()?));
        let mut memory = memory.expect("`Kernel::optimize` refuses other statics");
        for (at, target, offset) in memory.pointers {
            let object =
                self.points_to.only_object(target.value()).expect("a constant points at constants");
            let address = address_of(object).wrapping_add_signed(offset);
            memory.bytes[at as usize..][..8].copy_from_slice(&address.to_le_bytes());
        }
        memory.bytes.resize(memory.bytes.len().max(1).next_multiple_of(4), 0);
        let words = memory.bytes.as_chunks().0.iter();
        words.map(|&bytes| self.asm.u32(u32::from_le_bytes(bytes)).word).collect()
    }
}
