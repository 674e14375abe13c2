//! What the SPIR-V must and must not hold.

use spirv::{MemorySemantics, Op, StorageClass};

use crate::emitted::SHADERS;

crate::tests![
    a_barrier_orders_buffers_only_if_they_need_it,
    a_barrier_with_nothing_after_it_goes,
    subgroups_of_32_have_a_variant,
    workgroup_memory_is_padded_and_wide,
];

/// The opcode and the operands of each instruction.
pub struct Module(Vec<(u32, Vec<u32>)>);

impl Module {
    /// The variants of `kernel`, best first.
    fn variants(kernel: &str) -> Vec<Self> {
        let name = format!("emitted::{kernel}");
        let shaders = SHADERS.iter().filter(|(at, _)| at.target == "spirv" && at.kernel == name);
        shaders.map(|(_, code)| Self::parse(code)).collect()
    }

    fn of(kernel: &str) -> Self {
        Self::variants(kernel).remove(0)
    }

    pub fn parse(code: &[u8]) -> Self {
        let words: Vec<u32> = code.as_chunks().0.iter().map(|&at| u32::from_le_bytes(at)).collect();
        let (mut rest, mut instructions) = (&words[5..], Vec::new());
        while let Some(&first) = rest.first() {
            let instruction = rest.split_off(..first as usize >> 16).unwrap();
            instructions.push((first & 0xffff, instruction[1..].to_vec()));
        }
        Self(instructions)
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = &[u32]> {
        self.0.iter().filter(move |(code, _)| *code == op as u32).map(|(_, operands)| &**operands)
    }

    /// The one of `op` whose operand at `position` is `id`.
    fn find(&self, op: Op, position: usize, id: u32) -> Option<&[u32]> {
        self.all(op).find(|operands| operands[position] == id)
    }

    /// Barriers that order workgroup memory alone. Beside each is one for Mesa 22 that orders all.
    fn cheap_barriers(&self) -> usize {
        let semantics = |barrier: &[u32]| self.find(Op::Constant, 1, barrier[2]).unwrap()[2];
        let buffers = MemorySemantics::UNIFORM_MEMORY.bits();
        self.all(Op::ControlBarrier).filter(|barrier| semantics(barrier) & buffers == 0).count()
    }
}

fn a_barrier_orders_buffers_only_if_they_need_it() {
    assert_eq!(Module::of("staged").cheap_barriers(), 1);
    let through_buffer = Module::of("passed_through_buffer");
    assert_eq!(through_buffer.all(Op::ControlBarrier).count(), 1);
    assert_eq!(through_buffer.cheap_barriers(), 0);
}

fn a_barrier_with_nothing_after_it_goes() {
    assert_eq!(Module::of("workgroup_sum").cheap_barriers(), 1);
}

fn subgroups_of_32_have_a_variant() {
    let [fixed, any] = &Module::variants("workgroup_sum")[..] else { panic!("not two variants") };
    assert!(fixed.all(Op::LoopMerge).count() < any.all(Op::LoopMerge).count());
    assert_eq!(Module::variants("staged").len(), 1);
}

fn workgroup_memory_is_padded_and_wide() {
    let module = Module::of("staged");
    let shared = module.all(Op::Variable).filter(|at| at[2] == StorageClass::Workgroup as u32);
    let shape = |variable: &[u32]| {
        let pointee = module.find(Op::TypePointer, 0, variable[0]).unwrap()[2];
        let array = module.find(Op::TypeArray, 0, pointee).unwrap();
        let words = module.find(Op::TypeVector, 0, array[1]).map_or(1, |vector| vector[2]);
        (module.find(Op::Constant, 1, array[2]).unwrap()[2], words)
    };
    let mut shapes: Vec<_> = shared.map(shape).collect();
    shapes.sort();
    assert_eq!(shapes, [(4, 1), (64, 4)]);
}
