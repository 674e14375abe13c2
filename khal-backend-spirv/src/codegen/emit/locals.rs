//! A lane's own arrays: `Function` variables, or [parts of a
//! buffer](khal_compiler::shader::large_locals).

use khal_compiler::llvm::Value;
use rspirv::spirv::{BuiltIn, Op, StorageClass};

use super::place::Object;
use super::state::Emitter;
use crate::abi::specialization;
use crate::codegen::assembler::Scalar;
use crate::workarounds::Workaround;

/// Arrays get an initialiser, smallest first, until they total this many bytes. Drivers compile one
/// to a store for each word, so a loop clears the larger arrays.
const INITIALIZED: u64 = 1 << 10;
/// Words that an iteration of that loop writes.
const CLEARED: u32 = 8;

impl Emitter<'_> {
    /// Declares an array of `bytes`. `total` is the size of it and all smaller arrays together.
    ///
    /// On NVIDIA it must start as zeros: see [`Workaround::ClearLargeLocals`].
    pub fn declare_local(&mut self, bytes: u64, total: u64) -> Object {
        let is_small = total <= INITIALIZED;
        let words = bytes.div_ceil(4).max(1) as u32;
        let words = if is_small { words } else { words.next_multiple_of(CLEARED) };
        let (word, len) = (self.asm.ty(Scalar::U32), self.asm.u32(words));
        let array = self.asm.array_type(word, len);
        let zeros = is_small.then(|| self.asm.null(array));
        let variable = self.asm.variable(StorageClass::Function, array, zeros);
        let object = Object::of_words(variable, StorageClass::Function);
        if !is_small {
            let is_on = self.is_on(Workaround::ClearLargeLocals);
            let open_if = self.asm.begin_if(is_on);
            self.clear(object, words);
            self.asm.end_if(open_if);
        }
        object
    }

    fn clear(&mut self, object: Object, words: u32) {
        let (done, zero) = (self.asm.local(Scalar::U32), self.asm.u32(0));
        // It needs none of the guards of `loops`: it has no live-out value, and runs first.
        self.asm.begin_loop();
        let offset = self.asm.get(done);
        for word in 0..CLEARED {
            let (pointer, _) = self.element(object, Some(offset), (word * 4).into(), 4);
            self.asm.store(pointer, zero.word, &[]);
        }
        let next = self.asm.binary_with(Op::IAdd, offset, (CLEARED * 4).into());
        self.asm.set(done, next);
        let is_done = self.asm.compare_with(Op::IEqual, next, (words * 4).into());
        self.asm.break_if(is_done);
        self.asm.end_loop();
    }

    /// The lane's part of the buffer for the local that `call` stands for.
    pub fn declare_relocated(&mut self, call: Value) -> Object {
        let [offset, workgroup_bytes, lane_bytes] =
            [0, 1, 2].map(|at| self.get_scalar(call.operand(at)));
        let [x, y, z] = self.wide_built_in(BuiltIn::WorkgroupId);
        let [columns, rows, _] = self.wide_built_in(BuiltIn::NumWorkgroups);
        let lane = self.built_in(BuiltIn::LocalInvocationIndex, None);
        let halves = specialization::PRIVATE_MEMORY.map(|id| self.asm.specialization(id, 0));
        let [lane, low, high] =
            [lane, halves[0], halves[1]].map(|id| self.convert(id, Scalar::U64));
        let high_unit = self.asm.constant(Scalar::U64, 1 << 32);
        let mut multiply_add = |x, y, z| {
            let product = self.asm.binary(Op::IMul, x, y);
            self.asm.binary(Op::IAdd, product, z)
        };
        let (row, buffer) = (multiply_add(z, rows, y), multiply_add(high, high_unit, low));
        let workgroup = multiply_add(row, columns, x);
        let start = multiply_add(workgroup, workgroup_bytes, buffer);
        let within = multiply_add(lane, lane_bytes, offset);
        let address = self.asm.binary(Op::IAdd, start, within);
        Object::of_words(address.word, StorageClass::PhysicalStorageBuffer)
    }
}
