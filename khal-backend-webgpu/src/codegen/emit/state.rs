//! The state of the translation of one kernel. The other files each add methods to it.

use std::collections::{HashMap, HashSet};

use khal_compiler::graph::Graph;
use khal_compiler::llvm::{Module, Value};
use khal_compiler::shader::points_to::PointsTo;
use khal_compiler::{Error, Kernel};

use super::memory::Memory;
use crate::codegen::wgsl::{self, Code, Id};

pub struct Emitter<'a> {
    pub code: Code,
    pub module: &'a Module,
    pub graph: &'a Graph,
    pub pointer_bits: u32,
    pub points_to: PointsTo,
    /// The arrays, which start with [`LAUNCH`] and [`STATUS`].
    pub memories: Vec<Memory>,
    /// For each of the objects of `points_to`, the index of its array.
    pub homes: Vec<usize>,
    /// The scalars that each value is made of.
    pub values: HashMap<Value, Vec<Id>>,
    /// The variables that hold each phi's scalars.
    pub phis: HashMap<Value, Vec<Id>>,
    /// Each phi and predecessor on whose edge the variables hold the right value already.
    pub needless_copies: HashSet<(Value, usize)>,
    /// For each block, a variable that says whether the lane is on its way there. One for all, as the control
    /// tree's `next`, would be non-uniform in any kernel with a divergent branch.
    pub is_next: Vec<Id>,
    pub loops: LoopGuards,
}

pub const LAUNCH: usize = 0;
pub const STATUS: usize = 1;

/// What [`loops`](super::loops) needs to guard a loop.
pub struct LoopGuards {
    /// Loops written so far.
    pub count: u32,
    /// Counts the times that the lane has entered any loop.
    pub entries: Id,
    /// Whether the driver has ended one early.
    pub has_hit_limit: Id,
    /// The first three words of the record of that fault.
    pub record: [u32; 3],
}

impl<'a> Emitter<'a> {
    /// `loop_limit` is the fault site of a loop that the driver ended early.
    pub fn new(kernel: &'a Kernel<'_>, graph: &'a Graph, loop_limit: u32) -> Self {
        let (mut code, module, shader) = (Code::default(), &kernel.module, kernel.shader.id);
        let loops = LoopGuards {
            count: 0,
            entries: code.variable(wgsl::Type::U32),
            has_hit_limit: code.variable(wgsl::Type::Bool),
            record: [shader as u32, (shader >> 32) as u32, loop_limit],
        };
        let is_next = graph.blocks.iter().map(|_| code.variable(wgsl::Type::Bool)).collect();
        let pointer_bits = 8 * module.pointer_bytes() as u32;
        let points_to = PointsTo::with_bindings(kernel);
        let (memories, homes, values, phis, needless_copies) = Default::default();
        Self {
            code,
            module,
            graph,
            pointer_bits,
            points_to,
            memories,
            homes,
            values,
            phis,
            needless_copies,
            is_next,
            loops,
        }
    }
}

pub fn untranslatable(instruction: Value) -> Error {
    Error::Bug(format!("no WGSL for `{instruction:?}`"))
}
