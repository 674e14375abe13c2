//! What a SPIR-V module needs of a device, beyond what its manifest says.

use std::collections::HashMap;

use rspirv::dr::Instruction;
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};

use super::module::Module;
use crate::abi::specialization::SUBGROUP_SIZE;

#[derive(Debug, Default, PartialEq)]
pub struct Survey {
    /// Whether it has a subgroup operation, or reads a subgroup's size or a lane's place in one.
    pub uses_subgroups: bool,
    /// The bytes of the variables that each lane has, before the driver optimises any away.
    pub private_bytes: u64,
    pub code_bytes: usize,
}

impl Survey {
    pub fn of(module: &Module, code_bytes: usize) -> Self {
        let uses_subgroups = module.declarations.global_inst_iter().any(declares_subgroups);
        Self { uses_subgroups, private_bytes: private_bytes(module), code_bytes }
    }
}

fn declares_subgroups(instruction: &Instruction) -> bool {
    match instruction.operands[..] {
        [Operand::Capability(capability)] => {
            (Capability::GroupNonUniform..=Capability::GroupNonUniformQuad).contains(&capability)
                || capability == Capability::CooperativeMatrixKHR
        }
        [_, Operand::Decoration(Decoration::SpecId), LiteralBit32(id)] => id == SUBGROUP_SIZE,
        _ => false,
    }
}

fn private_bytes(module: &Module) -> u64 {
    // The size of each type or of what it points to, and the value of each constant.
    let mut numbers = HashMap::<Word, u64>::new();
    let mut variables = module.locals.clone();
    for instruction in &module.declarations.types_global_values {
        let of = |operand: &Operand| match *operand {
            IdRef(id) => numbers.get(&id).copied().unwrap_or(0),
            LiteralBit32(value) => value.into(),
            _ => 0,
        };
        let number = match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::TypeBool, _) => 4,
            (Op::TypeInt | Op::TypeFloat, [bits, ..]) => of(bits) / 8,
            (Op::TypeVector | Op::TypeArray, [item, count]) => of(item).saturating_mul(of(count)),
            (Op::TypeStruct, members) => members.iter().map(of).fold(0, u64::saturating_add),
            (Op::TypePointer, [_, pointee]) => of(pointee),
            (Op::Constant, [value]) => of(value),
            (Op::Variable, [Operand::StorageClass(StorageClass::Private), ..]) => {
                variables.extend(instruction.result_type);
                continue;
            }
            _ => continue,
        };
        numbers.extend(instruction.result_id.map(|id| (id, number)));
    }
    variables.iter().filter_map(|ty| numbers.get(ty).copied()).fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use rspirv::dr::Builder;

    use super::*;

    fn survey(build: impl FnOnce(&mut Builder)) -> Survey {
        Survey::of(&Module::parse(&Module::example(build)).unwrap(), 0)
    }

    #[test]
    fn finds_each_use_of_subgroups() {
        let capability = |it| survey(|b| b.capability(it)).uses_subgroups;
        assert!(capability(Capability::GroupNonUniform));
        assert!(capability(Capability::GroupNonUniformShuffle));
        assert!(!capability(Capability::Int64));
        let decorated = |it, value| survey(|b| b.decorate(9, it, [LiteralBit32(value)]));
        assert!(decorated(Decoration::SpecId, SUBGROUP_SIZE).uses_subgroups);
        assert!(!decorated(Decoration::SpecId, SUBGROUP_SIZE + 1).uses_subgroups);
        assert!(!decorated(Decoration::ArrayStride, SUBGROUP_SIZE).uses_subgroups);
    }

    #[test]
    fn counts_the_variables_of_a_lane() {
        let found = survey(|b| {
            let word = b.type_int(32, 0);
            let (vector, len) = (b.type_vector(word, 4), b.constant_bit32(word, 100));
            let array = b.type_array(vector, len);
            let both = b.type_struct([array, word]);
            let mut variable = |class, block| {
                b.select_block(block).unwrap();
                let pointer = b.type_pointer(None, class, both);
                b.variable(pointer, None, class, None);
            };
            variable(StorageClass::Workgroup, None);
            variable(StorageClass::Private, None);
            variable(StorageClass::Function, Some(0));
            variable(StorageClass::Function, Some(0));
        });
        assert_eq!(found.private_bytes, 3 * 1604);
    }
}
