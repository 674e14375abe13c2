//! A shader's SPIR-V, as the driver reads and amends it at load time.
//!
//! Only the declarations are decoded. The function is most of a module, and passes through as
//! words, so that the time to load a kernel barely depends on its size.

use std::collections::HashMap;

use rspirv::binary::{self, Assemble, Consumer, ParseAction};
use rspirv::dr;
use rspirv::spirv::{Op, Word};

use crate::abi::tables;

const HEADER_WORDS: usize = 5;

pub struct Module {
    /// All that precedes the function. It has an entry point.
    pub declarations: dr::Module,
    /// The pointer type of each of the function's variables.
    pub locals: Vec<Word>,
    function: Vec<u32>,
}

impl Module {
    /// The module in `code`, unless that is not a whole module with a function.
    pub fn parse(code: &[u8]) -> Option<Self> {
        let (words, []) = code.as_chunks() else { return None };
        let mut words: Vec<u32> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
        // This also checks that each instruction ends within the module, which `rspirv` assumes.
        let (mut at, mut start, mut last, mut locals) = (HEADER_WORDS, None, None, Vec::new());
        while let Some(&first) = words.get(at) {
            let end = at + (first >> 16) as usize;
            last = Op::from_u32(first & 0xffff);
            match (last, words.get(at + 1..end)?) {
                (Some(Op::Function), _) => start = start.or(Some(at)),
                (Some(Op::Variable), &[ty, ..]) if start.is_some() => locals.push(ty),
                _ => {}
            }
            at = end;
        }
        let function = words.split_off(start.filter(|_| last == Some(Op::FunctionEnd))?);
        let mut sections = Sections::default();
        binary::parse_words(words, &mut sections).ok()?;
        let Sections(declarations) = sections;
        (!declarations.entry_points.is_empty()).then_some(Self { declarations, locals, function })
    }

    /// The contents of its [buffer of tables](crate::abi::tables).
    pub fn tables(&self) -> Vec<u32> {
        let declarations = &self.declarations.types_global_values;
        let is_table = |it: &&dr::Instruction| {
            it.class.opcode == Op::Name && it.operands.get(1) == Some(&tables::NAME.into())
        };
        let names = Vec::from_iter(declarations.iter().filter(is_table));
        if names.is_empty() {
            return Vec::new();
        }
        let by_id: HashMap<_, _> =
            declarations.iter().map(|it| (it.result_id, &it.operands)).collect();
        let operands =
            |id: &dr::Operand| by_id.get(&id.id_ref_any()).copied().into_iter().flatten();
        let words = names.iter().flat_map(|name| operands(&name.operands[0])).flat_map(operands);
        words
            .map(|word| if let dr::Operand::LiteralBit32(word) = word { *word } else { 0 })
            .collect()
    }

    pub fn words(&self) -> Vec<u32> {
        [&self.declarations.assemble()[..], &self.function].concat()
    }
}

/// Sorts out the sections that the driver adds to, and keeps all later instructions in their order
/// in `types_global_values`. `rspirv`'s own loader refuses valid ones, such as `OpExecutionModeId`.
#[derive(Default)]
struct Sections(dr::Module);

impl Consumer for Sections {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, header: dr::ModuleHeader) -> ParseAction {
        self.0.header = Some(header);
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: dr::Instruction) -> ParseAction {
        let Self(module) = self;
        match instruction.class.opcode {
            Op::Capability => module.capabilities.push(instruction),
            Op::Extension => module.extensions.push(instruction),
            Op::ExtInstImport => module.ext_inst_imports.push(instruction),
            Op::MemoryModel => module.memory_model = Some(instruction),
            Op::EntryPoint => module.entry_points.push(instruction),
            Op::ExecutionMode | Op::ExecutionModeId => module.execution_modes.push(instruction),
            _ => module.types_global_values.push(instruction),
        }
        ParseAction::Continue
    }
}

#[cfg(test)]
impl Module {
    /// The code of a module whose entry point has whatever `build` adds to its first block.
    pub fn example(build: impl FnOnce(&mut dr::Builder)) -> Vec<u8> {
        use rspirv::spirv::{Capability, ExecutionModel, FunctionControl};
        let mut b = dr::Builder::new();
        b.capability(Capability::Shader);
        let void = b.type_void();
        let signature = b.type_function(void, []);
        let function = b.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
        b.entry_point(ExecutionModel::GLCompute, function, "kernel", []);
        b.begin_block(None).unwrap();
        build(&mut b);
        b.ret().unwrap();
        b.end_function().unwrap();
        b.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_written_as_it_was_read() {
        // glslang writes these for Vulkan 1.3, and for debug information.
        let code = Module::example(|b| {
            let (uint, set) = (b.type_int(32, 0), b.ext_inst_import("NonSemantic.Example"));
            let (one, note) = (b.constant_bit32(uint, 1), b.id());
            let entry = b.module_ref().entry_points[0].operands[1].unwrap_id_ref();
            b.execution_mode_id(entry, rspirv::spirv::ExecutionMode::LocalSizeId, [one; 3]);
            let operands = vec![dr::Operand::IdRef(set), dr::Operand::LiteralExtInstInteger(1)];
            let extended = dr::Instruction::new(Op::ExtInst, Some(uint), Some(note), operands);
            b.module_mut().types_global_values.push(extended);
        });
        let words = Module::parse(&code).unwrap().words();
        assert_eq!(words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>(), code);
    }

    #[test]
    fn refuses_what_is_no_module() {
        let good = Module::example(|_| {});
        for len in 0..good.len() {
            assert!(Module::parse(&good[..len]).is_none(), "cut to {len} bytes");
        }
        let empty_instruction = [&good[..], &[0; 4]].concat();
        let no_magic = [&[0; 4], &good[4..]].concat();
        let no_entry = Module::example(|b| b.module_mut().entry_points.clear());
        for bad in [&good[4..], &empty_instruction, &no_magic, &no_entry] {
            assert!(Module::parse(bad).is_none());
        }
    }
}
