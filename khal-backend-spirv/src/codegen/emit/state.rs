//! The state of the translation of one kernel. The other files each add methods to it.

use std::collections::HashMap;

use khal_compiler::graph::Graph;
use khal_compiler::llvm::{Module, Value};
use khal_compiler::shader::barriers;
use khal_compiler::shader::points_to::PointsTo;
use khal_compiler::{Error, Kernel};

use super::place::Object;
use crate::codegen::assembler::{Assembler, Id, Scalar, Variable};

pub struct Emitter<'a> {
    pub asm: Assembler,
    pub module: &'a Module,
    pub graph: &'a Graph,
    pub points_to: PointsTo,
    /// The declaration of each of the objects of `points_to`.
    pub objects: Vec<Object>,
    /// The scalars that each value is made of.
    pub values: HashMap<Value, Vec<Id>>,
    /// The variables that hold each phi's scalars.
    pub phis: HashMap<Value, Vec<Variable>>,
    /// The control tree's `next`: the number of the block that the lane goes to.
    pub next: Variable,
    pub loops: LoopGuards,
    /// The size of the buffer of tables so far.
    pub table_words: usize,
}

/// What [`loops`](super::loops) needs to guard a loop.
pub struct LoopGuards {
    /// The variable `left` of each loop around the code that is being written.
    pub open: Vec<Variable>,
    /// Loops written so far.
    pub count: u32,
    /// Counts the times that the lane has entered any loop.
    pub entries: Variable,
    /// The first three words of the record of a loop that the driver ended early.
    pub record: [u32; 3],
    pub has_barriers: bool,
}

impl<'a> Emitter<'a> {
    /// `loop_limit` is the fault site of a loop that the driver ended early.
    pub fn new(kernel: &'a Kernel<'_>, graph: &'a Graph, loop_limit: u32) -> Self {
        let (mut asm, shader) = (Assembler::new(), kernel.shader.id);
        let next = asm.local(Scalar::U32);
        let loops = LoopGuards {
            open: Vec::new(),
            count: 0,
            entries: asm.local(Scalar::U32),
            record: [shader as u32, (shader >> 32) as u32, loop_limit],
            has_barriers: !barriers::all(kernel).is_empty(),
        };
        let (module, points_to) = (&kernel.module, PointsTo::new(kernel));
        let (objects, values, phis) = Default::default();
        Self { asm, module, graph, points_to, objects, values, phis, next, loops, table_words: 0 }
    }
}

pub fn untranslatable(instruction: Value) -> Error {
    Error::Bug(format!("no SPIR-V for `{instruction:?}`"))
}
