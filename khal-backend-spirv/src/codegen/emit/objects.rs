//! Declares the kernel's locals, constants and workgroup memory, and reads its parameters. Each
//! object is an array of words, or of vectors of them.

use khal_compiler::layout::Field;
use khal_compiler::llvm::{Opcode, Type, TypeKind, Value};
use khal_compiler::{Kernel, WORKGROUP_SPACE};
use rspirv::spirv::{Op, StorageClass};

use super::atomic;
use super::place::{Object, Place};
use super::state::Emitter;
use crate::abi::{push, specialization};
use crate::codegen::assembler::Scalar;
use khal_compiler::shader::points_to::Pointee;

impl Emitter<'_> {
    /// Returns the bytes of workgroup memory that do not depend on the launch.
    pub fn declare_objects(&mut self, kernel: &Kernel<'_>) -> u64 {
        let (instructions, mut workgroup_memory) = (kernel.entry().instructions(), 0);
        let targets_of_64_bit_atomics = instructions.iter().filter_map(|&at| atomic::target(at));
        let targets_of_64_bit_atomics: Vec<Pointee> = targets_of_64_bit_atomics
            .filter(|(_, bits)| *bits == 64)
            .flat_map(|(at, _)| self.points_to.of(at))
            .collect();
        let wide = self.wide_access_surplus(&instructions);
        let sizes: Vec<u64> = self.points_to.objects.iter().map(|&at| self.size_of(at)).collect();
        let objects = self.points_to.objects.clone();
        for (number, &value) in objects.iter().enumerate() {
            let mut bytes = sizes[number];
            if value.is(Opcode::Call) {
                let local = self.declare_relocated(value);
                self.objects.push(local);
                continue;
            }
            if value.is(Opcode::Alloca) {
                let is_no_larger = |&other: &usize| {
                    objects[other].is(Opcode::Alloca) && (sizes[other], other) <= (bytes, number)
                };
                let total = (0..objects.len()).filter(is_no_larger).map(|at| sizes[at]).sum();
                let local = self.declare_local(bytes, total);
                self.objects.push(local);
                continue;
            }
            if value.ty().kind() != TypeKind::Pointer(WORKGROUP_SPACE) {
                let constant = self.declare_constant(value);
                self.objects.push(constant);
                continue;
            }
            let has_64_bit_atomics = targets_of_64_bit_atomics.contains(&Pointee::Object(number));
            let (unit, unit_bytes) =
                if has_64_bit_atomics { (Scalar::U64, 8) } else { (Scalar::U32, 4) };
            // NVIDIA's driver packs workgroup arrays without padding, and uses 16-byte accesses
            // only in those that end up aligned.
            bytes = bytes.next_multiple_of(16);
            workgroup_memory += bytes;
            let is_wide = !has_64_bit_atomics && wide[number] > 0;
            let element_bytes = if is_wide { 16 } else { unit_bytes };
            let mut len = self.asm.u32(bytes.div_ceil(element_bytes).max(1) as u32);
            if value.as_variable().is_some_and(|variable| variable.is_declaration()) {
                let operands = [
                    self.asm.specialization(specialization::LAUNCH_SIZED_MEMORY, 1),
                    self.asm.u32(16 / element_bytes as u32),
                ];
                len = self.asm.specialization_op(Op::IMul, Scalar::U32, &operands);
            }
            let element = if is_wide { self.asm.words_type(4) } else { self.asm.ty(unit) };
            let array = self.asm.array_type(element, len);
            let variable = self.asm.variable(StorageClass::Workgroup, array, None);
            let words = Object::of_words(variable, StorageClass::Workgroup);
            self.objects.push(Object { unit, is_wide, ..words });
        }
        workgroup_memory
    }

    fn size_of(&self, object: Value) -> u64 {
        match object.as_variable() {
            Some(variable) => self.module.size_of(variable.value_type()),
            None if object.is(Opcode::Call) => 0,
            None => {
                let count = object.operand(0).as_u64().unwrap_or(1);
                self.module.size_of(object.allocated_type()) * count
            }
        }
    }

    /// For each object, how many more of its accesses are of aligned 16 bytes than are not.
    fn wide_access_surplus(&self, instructions: &[Value]) -> Vec<i32> {
        let mut surplus = vec![0; self.points_to.objects.len()];
        for &at in instructions {
            let (pointer, ty) = match at.opcode() {
                Some(Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg) => {
                    (at.operand(0), at.ty())
                }
                Some(Opcode::Store) => (at.operand(1), at.operand(0).ty()),
                _ => continue,
            };
            if let Some(object) = self.points_to.only_object(pointer) {
                let is_wide = at.alignment() >= 16 && self.module.size_of(ty) >= 16;
                surplus[object] += if is_wide { 1 } else { -1 };
            }
        }
        surplus
    }

    pub fn read_parameters(&mut self, kernel: &Kernel<'_>) {
        let spilled = (!push::holds_arguments(kernel.shader.argument_bytes())).then(|| {
            Place::Buffer(self.push_constant(push::ARGUMENTS.into(), Type::int(64))[0], true)
        });
        let used = kernel.fields().filter(|(_, parameter)| !parameter.users().is_empty());
        for (Field { offset, .. }, parameter) in used {
            let mut parts = match spilled {
                Some(Place::Buffer(block, _)) if parameter.ty() == Type::pointer(0) => {
                    vec![self.offset_by(block, offset as i64)]
                }
                Some(block) => self.load(
                    block.plus(offset),
                    parameter.ty(),
                    1 << (offset | 16).trailing_zeros(),
                ),
                None => self.push_constant(u64::from(push::ARGUMENTS) + offset, parameter.ty()),
            };
            if parameter.ty().is_pointer() {
                parts[0] = self.make_divergent(parts[0]);
            }
            self.values.insert(parameter, parts);
        }
        for (offset, &parameter) in [push::LAUNCH_NUMBER, push::STATUS]
            .into_iter()
            .zip(kernel.entry().parameters().iter().rev())
        {
            let parts = self.push_constant(offset.into(), parameter.ty());
            self.values.insert(parameter, parts);
        }
    }
}
