//! Runs a region for one chunk of lanes.
//!
//! The chunk visits the blocks in the order of the region's tree, each with the lanes that have
//! reached it, and skips those that none has. An edge adds its lanes to those of its target, and sets
//! the target's phis for them.

use std::collections::HashMap;
use std::mem::offset_of;

use khal_compiler::intrinsic::{Callee, Common};
use khal_compiler::llvm::{Opcode, Type, Value};

use super::affine::Affine;
use super::code::{Code, Local};
use super::wide::Wide;
use crate::abi::Frame;
use crate::codegen::calls::Placeholder;
use crate::codegen::flow::{Divergence, Flow, Reach};
use crate::codegen::shapes::{Shape, Shapes};

/// The forms that one value of the region has in the chunk's code.
#[derive(Clone, Copy, Default)]
pub struct Lanes {
    pub affine: Option<Affine>,
    pub wide: Option<Value>,
    /// For a condition, the mask of the lanes in which it is true.
    pub bits: Option<Value>,
    /// With only a speculative `affine`, the instructions that it would take to make `wide`.
    pub deferred: u32,
}

/// What a chunk needs from the schedule that runs it.
pub trait Context {
    /// The value in `slot`, in the form that its shape has.
    fn restore(&self, slot: usize) -> Value;
    fn save(&self, slot: usize, value: Value);
    /// Notes that `lanes` go on to the region `next`, or have returned.
    fn leave(&self, next: Option<usize>, lanes: Value);
}

pub struct Chunk<'a> {
    pub code: &'a Code,
    pub wide: Wide<'a>,
    pub shapes: &'a Shapes,
    pub flow: &'a Flow,
    pub divergence: &'a Divergence,
    pub context: &'a dyn Context,
    /// Whether the processor has instructions that convert `f16`.
    pub converts_halves: bool,
    /// The workgroup's block of memory.
    pub memory: Value,
    /// The number of the chunk's first lane.
    pub first: Value,
    /// The lanes that run the present block. There is at least one.
    pub mask: Value,
    pub values: HashMap<Value, Lanes>,
    /// For each block, the lanes that have reached it, and how they relate to its parent's.
    pub arrivals: HashMap<usize, (Local, Reach)>,
    pub phis: HashMap<Value, Local>,
}

impl Chunk<'_> {
    pub fn run(mut self) {
        self.block_and_children(0, self.mask);
    }

    pub fn none(&self) -> Value {
        Value::zero(self.mask.ty())
    }

    pub fn all(&self) -> Value {
        Value::ones(self.mask.ty())
    }

    /// `value` in the representation for `shape`: the first lane's scalar if it is affine, and
    /// otherwise a vector.
    fn in_representation(&self, value: Value, shape: Shape) -> Value {
        if shape.stride.is_some() { self.scalar(value) } else { self.vector(value) }
    }

    /// Defines `instruction` as `kept`, which is in the representation for `shape`.
    fn define(&mut self, instruction: Value, kept: Value, shape: Shape) {
        let affine = shape.stride.map(|stride| Affine::certain(kept, stride));
        let wide = affine.is_none().then_some(kept);
        self.values.insert(instruction, Lanes { affine, wide, ..Lanes::default() });
    }

    /// Creates the mask and the phi variables of blocks that no lane has reached yet.
    fn expect(&mut self, blocks: &[usize]) {
        for &at in blocks {
            let reach = self.flow.reach(at, self.divergence);
            self.arrivals.insert(at, (self.code.local_with(self.none()), reach));
            for phi in self.flow.graph.blocks[at].phis() {
                let is_scalar = self.shapes.of(phi).stride.is_some();
                let ty = if is_scalar { phi.ty() } else { self.wide.ty(phi.ty()) };
                self.phis.insert(phi, self.code.local_with(Value::undefined(ty)));
            }
        }
    }

    fn subtree(&mut self, at: usize, parent_mask: Value) {
        let (code, flow, (arrivals, reach)) = (self.code, self.flow, self.arrivals[&at]);
        let arrived = code.get(arrivals);
        let skip = (reach != Reach::All).then(|| code.enter_if(code.is_nonzero(arrived)));
        let mask = if reach == Reach::Some { arrived } else { parent_mask };
        if flow.loops.contains_key(&at) {
            self.expect(&flow.followers[at]);
            let is_divergent = self.divergence.loops.contains(&at);
            let reach = if is_divergent { Reach::Some } else { Reach::AllOrNone };
            let (going_on, top) = (code.local_with(mask), code.new_block());
            self.arrivals.insert(at, (going_on, reach));
            code.fall_into(top);
            let round = if is_divergent { code.get(going_on) } else { mask };
            code.set(going_on, self.none());
            self.block_and_children(at, round);
            let end = code.new_block();
            code.branch_if(code.is_nonzero(code.get(going_on)), top, end);
            code.go_to(end);
            flow.followers[at].iter().for_each(|&follower| self.subtree(follower, mask));
        } else {
            self.block_and_children(at, mask);
        }
        skip.inspect(|&skip| code.fall_into(skip));
    }

    fn block_and_children(&mut self, at: usize, mask: Value) {
        let (code, flow) = (self.code, self.flow);
        let (block, mut next) = (flow.graph.blocks[at], None);
        self.mask = mask;
        for instruction in block.instructions().into_iter().filter(|i| *i != block.terminator()) {
            if instruction.is(Opcode::Phi) {
                self.define(
                    instruction,
                    code.get(self.phis[&instruction]),
                    self.shapes.of(instruction),
                );
            } else if Placeholder::Leave.is_called_by(instruction) {
                next = instruction.operand(0).as_u64().map(|next| next as usize);
            } else {
                self.instruction(instruction);
            }
        }
        self.expect(&flow.children[at]);
        match (&flow.graph.successors[at][..], block.terminator().condition()) {
            (&[then, otherwise], Some(condition)) if self.divergence.branches.contains(&at) => {
                let bits = self.bits(condition);
                self.edge(at, then, code.both(mask, bits), true);
                self.edge(at, otherwise, code.both(mask, code.not(bits)), true);
            }
            (&[then, otherwise], Some(condition)) => {
                let (end, other) = (code.new_block(), code.enter_if(self.scalar(condition)));
                self.edge(at, then, mask, false);
                code.branch(end);
                code.go_to(other);
                self.edge(at, otherwise, mask, false);
                code.fall_into(end);
            }
            (&[to, ..], _) => self.edge(at, to, mask, false),
            _ => self.context.leave(next, mask),
        }
        flow.children[at].iter().for_each(|&child| self.subtree(child, mask));
    }

    fn edge(&self, from: usize, to: usize, lanes: Value, may_be_empty: bool) {
        let (code, blocks, (arrivals, reach)) =
            (self.code, &self.flow.graph.blocks, self.arrivals[&to]);
        match reach {
            Reach::All => {}
            Reach::AllOrNone if !may_be_empty => code.set(arrivals, self.all()),
            _ => code.set(arrivals, code.binary(Opcode::Or, code.get(arrivals), lanes)),
        }
        for phi in blocks[to].phis() {
            let mut incoming = phi.incoming().into_iter();
            let (value, _) =
                incoming.find(|(_, source)| *source == blocks[from]).expect("an edge has a value");
            let (local, new) =
                (self.phis[&phi], self.in_representation(value, self.shapes.of(phi)));
            // Only the lanes that take the one edge back to a header will read its phis again.
            let new = if self.divergence.joins.contains(&to) && to > from {
                self.wide.blend(self.wide.conditions(lanes), new, code.get(local), phi.ty())
            } else if may_be_empty && to > from {
                code.select(code.is_nonzero(lanes), new, code.get(local))
            } else {
                new
            };
            code.set(local, new);
        }
    }

    fn instruction(&mut self, instruction: Value) {
        let (code, shape) = (self.code, self.shapes.of(instruction));
        let scalar = match Placeholder::of(instruction) {
            Some(Placeholder::Save(slot)) => {
                let kept =
                    self.in_representation(instruction.operand(0), self.shapes.of_slot(slot));
                return self.context.save(slot, kept);
            }
            Some(Placeholder::Restore(slot)) => self.context.restore(slot),
            Some(Placeholder::Check | Placeholder::CheckWith) => return self.check(instruction),
            Some(Placeholder::Lane) => self.first,
            Some(Placeholder::ConvertsHalves) => Value::bool(self.converts_halves),
            Some(Placeholder::Memory) => self.memory,
            Some(Placeholder::FrameWord) => {
                let words = code.frame_field(0, Type::int(32));
                code.get(code.element(words, self.scalar(instruction.operand(0)), 4))
            }
            _ if Common::HasFaulted.is_called_by(instruction) => code.is_stopped(),
            _ if shape.stride.is_some() => self.for_first_lane(instruction),
            _ => {
                let lanes = self.varying(instruction);
                self.values.insert(instruction, lanes);
                return;
            }
        };
        self.define(instruction, scalar, shape);
    }

    fn check(&self, call: Value) {
        let (code, condition, site) = (self.code, call.operand(0), call.operand(2));
        let passes_if = call.operand(1) == Value::bool(true);
        let fails = |value| if passes_if { code.not(value) } else { value };
        let (any, failed) = if self.shapes.of(condition).is_uniform() {
            (fails(self.scalar(condition)), self.mask)
        } else {
            let failed = code.both(self.mask, fails(self.bits(condition)));
            (code.is_nonzero(failed), failed)
        };
        code.fault_if(any, || {
            let lane = code.first_lane(failed);
            let words = call.arguments().into_iter().skip(3).zip(0..);
            for (word, at) in words.filter(|(word, _)| !word.is_undefined()) {
                let place = code.frame_field(offset_of!(Frame, values) + 8 * at, word.ty());
                code.set(place, self.in_lane(word, lane));
            }
            [self.in_lane(site, lane), code.binary(Opcode::Add, self.first, lane)]
        });
    }
}
