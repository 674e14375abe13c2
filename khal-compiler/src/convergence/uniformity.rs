//! Uniformity analysis: which branches may send the lanes of a group different ways.
//!
//! ```text
//! %lane = call @local_index()        ; LaneIndex
//! %warp = lshr %lane, 5              ; Uniform in a group of 32
//! %odd = trunc %lane to i1           ; Varying
//! br %odd, %a, %b                    ; divergent, so the phis where %a and %b join are Varying
//! ```
//!
//! It is an optimistic data-flow analysis: a shape only ever moves towards `Varying`, until a fixed
//! point. It is sound because lanes can differ in only three ways: by a call or load that no rule
//! proves uniform, by a phi at the join of a divergent branch, or by a value that is used after a
//! loop which they leave in different iterations. Each gives `Varying`. The IR is not changed.

use std::collections::{HashMap, HashSet};

use super::divergence::LoopNest;
use super::{Group, Role};
use crate::graph::Graph;
use crate::is_pure;
use crate::llvm::{IntPredicate, Opcode, Value};

/// How a value varies across the lanes of a group. Two different shapes join to `Varying`.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Uniform,
    /// The lane's number in its group, plus a uniform multiple of the group's width.
    LaneIndex,
    Varying,
}

impl Shape {
    fn join(self, other: Self) -> Self {
        if self == other { self } else { Self::Varying }
    }
}

struct Uniformity<'a> {
    graph: &'a Graph,
    nest: &'a LoopNest,
    group: Group<'a>,
    /// The shape and the block of each instruction that has been visited.
    shapes: HashMap<Value, (Shape, usize)>,
    joins: HashSet<usize>,
    divergent_loops: HashSet<usize>,
}

/// The blocks that end in a divergent branch.
pub fn divergent_branches(graph: &Graph, nest: &LoopNest, group: Group<'_>) -> Vec<usize> {
    let (shapes, joins, divergent_loops) = Default::default();
    let mut this = Uniformity { graph, nest, group, shapes, joins, divergent_loops };
    let (mut branches, mut changed) = (Vec::new(), true);
    while std::mem::take(&mut changed) {
        for at in 0..graph.blocks.len() {
            changed |= this.visit(at);
            if !branches.contains(&at) && this.diverges(at) {
                let divergence = nest.divergence(graph, at);
                this.joins.extend(divergence.joins);
                this.divergent_loops.extend(divergence.loops);
                branches.push(at);
                changed = true;
            }
        }
    }
    branches
}

impl Uniformity<'_> {
    fn diverges(&self, at: usize) -> bool {
        let condition = self.graph.blocks[at].terminator().condition();
        self.graph.successors[at].len() > 1
            && condition.is_none_or(|on| self.seen_from(at, on) != Some(Shape::Uniform))
    }

    /// Tells whether the shape of any instruction in block `at` has changed.
    fn visit(&mut self, at: usize) -> bool {
        let mut changed = false;
        for instruction in self.graph.blocks[at].instructions() {
            let known = self.shapes.get(&instruction).map(|known| known.0);
            if known != Some(Shape::Varying) {
                let shape = self.result(at, instruction);
                let shape = known.map_or(shape, |known| known.join(shape));
                changed |= known != Some(shape);
                self.shapes.insert(instruction, (shape, at));
            }
        }
        changed
    }

    /// The shape of `value` in block `at`, or `None` if it comes by a back edge and is not known yet.
    fn seen_from(&self, at: usize, value: Value) -> Option<Shape> {
        if !value.is_instruction() {
            return Some(Shape::Uniform);
        }
        let &(shape, home) = self.shapes.get(&value)?;
        // After a loop, each lane has the value of its own last iteration.
        let is_left = |&number: &usize| {
            let body = &self.nest.loops[number].body;
            body.contains(&home) && !body.contains(&at)
        };
        Some(if self.divergent_loops.iter().any(is_left) { Shape::Varying } else { shape })
    }

    fn result(&self, at: usize, instruction: Value) -> Shape {
        let operands = instruction.operands().into_iter();
        let shapes: Vec<Shape> = operands.filter_map(|it| self.seen_from(at, it)).collect();
        let follows_operands = match (instruction.opcode(), self.role(instruction)) {
            (_, Some(Role::Uniform | Role::Width | Role::UniformCollective)) => {
                return Shape::Uniform;
            }
            (_, Some(Role::LaneIndex)) => return Shape::LaneIndex,
            (_, Some(Role::Collective | Role::Rendezvous)) => false,
            (Some(Opcode::Phi), _) if !self.joins.contains(&at) => {
                return shapes.into_iter().reduce(Shape::join).unwrap_or(Shape::Varying);
            }
            (Some(Opcode::Call), _) => is_pure(instruction) && !instruction.arguments().is_empty(),
            // With no data race, a load from a uniform address is uniform. An `alloca` is varying.
            (Some(Opcode::Load), _) => instruction.ordering().is_none(),
            (
                Some(Opcode::Freeze | Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem),
                _,
            ) => true,
            _ => is_pure(instruction),
        };
        match shapes[..] {
            _ if !follows_operands => Shape::Varying,
            _ if shapes.iter().all(|shape| *shape == Shape::Uniform) => Shape::Uniform,
            [Shape::LaneIndex] => self.of_converted_index(instruction),
            [Shape::LaneIndex, Shape::Uniform] => {
                self.of_index(instruction, instruction.operand(1))
            }
            [Shape::Uniform, Shape::LaneIndex]
                if instruction.is(Opcode::Add) || instruction.is(Opcode::Or) =>
            {
                self.of_index(instruction, instruction.operand(0))
            }
            _ => Shape::Varying,
        }
    }

    fn role(&self, value: Value) -> Option<Role> {
        value.callee().and_then(|_| (self.group.role)(value))
    }

    fn of_converted_index(&self, instruction: Value) -> Shape {
        let keeps_low_bits = matches!(
            instruction.opcode(),
            Some(Opcode::ZExt | Opcode::SExt | Opcode::Trunc | Opcode::Freeze)
        );
        let has_room = instruction.ty().bits().is_some_and(|bits| bits > self.group.width.ilog2());
        if keeps_low_bits && has_room { Shape::LaneIndex } else { Shape::Varying }
    }

    /// The shape of an operation on a lane index and the uniform `other`.
    fn of_index(&self, instruction: Value, other: Value) -> Shape {
        use {IntPredicate::*, Opcode::*};
        let (lane_bits, constant) = (self.group.width.ilog2(), other.as_u64());
        let is_multiple = other.known_trailing_zeros() >= lane_bits;
        let is_mask = constant.is_some_and(|mask| mask.trailing_ones() >= lane_bits);
        match (instruction.opcode(), instruction.int_predicate()) {
            (Some(Add | Sub | Or | URem), _) if is_multiple => Shape::LaneIndex,
            (Some(And), _) if is_mask => Shape::LaneIndex,
            (Some(And | UDiv), _) | (_, Some(Ult | Uge)) if is_multiple => Shape::Uniform,
            (_, Some(Ugt | Ule)) if is_mask => Shape::Uniform,
            (Some(UDiv), _) if self.is_width(other) => Shape::Uniform,
            (Some(LShr), _) if constant.is_some_and(|by| by >= lane_bits.into()) => Shape::Uniform,
            (Some(LShr), _) if self.is_log_of_width(other) => Shape::Uniform,
            _ => Shape::Varying,
        }
    }

    fn is_width(&self, value: Value) -> bool {
        self.role(unextended(value)) == Some(Role::Width)
    }

    fn is_log_of_width(&self, value: Value) -> bool {
        let value = unextended(value);
        value.callee_name().is_some_and(|name| name.starts_with("llvm.cttz."))
            && self.is_width(value.operand(0))
    }
}

/// It sees through `freeze` too, since a width is never poison.
fn unextended(value: Value) -> Value {
    match value.opcode() {
        Some(Opcode::ZExt | Opcode::Freeze) => unextended(value.operand(0)),
        _ => value,
    }
}
