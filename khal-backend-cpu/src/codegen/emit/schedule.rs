//! The order in which a workgroup's groups and chunks go through the regions.
//!
//! A group runs each region for all its chunks. Where the group is the workgroup, it goes straight on
//! to the next. Otherwise the subgroups take turns: each runs until it returns, reaches a workgroup
//! barrier, or reaches a subgroup operation after reading an atomic, when it may be waiting for another.

use std::collections::HashMap;

use khal_compiler::Kernel;
use khal_compiler::intrinsic::Callee;
use khal_compiler::llvm::{Block, Function, IntPredicate, Opcode, Type, Value};

use super::affine::Affine;
use super::chunk::{Chunk, Context, Lanes};
use super::code::{Code, Local};
use super::subgroup;
use super::wide::Wide;
use crate::abi::{STOPPED, SUBGROUP, exchange};
use crate::codegen::calls::Placeholder;
use crate::codegen::platform::Platform;
use crate::codegen::regions::{Cut, Split};
use crate::codegen::shapes::Shapes;
use crate::codegen::waits;

/// In place of a region's number: the lanes have all returned.
const DONE: u32 = u32::MAX >> 1;
/// Added to a region's number: the group is at the workgroup barrier before it.
const WAITING: u32 = 1 << 31;

/// The most instructions in a region that is copied for each chunk, and in all such copies.
const UNROLL_LIMIT: usize = 40;
const UNROLL_BUDGET: usize = 12_000;

struct Schedule<'a> {
    kernel: &'a Kernel<'a>,
    split: &'a Split,
    shapes: Shapes,
    code: Code,
    width: u32,
    converts_halves: bool,
    groups: u32,
    /// Chunks in a group.
    chunks: u32,
    arguments: Vec<Value>,
    memory: Value,
    /// Each slot's first element, and the bytes to the next. There is one for each group if the value
    /// is the same in the group, and else one for each chunk.
    slots: Vec<(Local, u64)>,
    /// The set of live lanes of each subgroup, unless every lane is live at every cut.
    live: Option<Local>,
    group: Local,
    /// The region at which each group resumes.
    resume: Local,
    /// The region after the barrier that groups are waiting at.
    pending: Local,
    /// Whether a group has yielded to the others.
    yielded: Local,
    starts: Vec<Block>,
    next_group: Block,
}

/// An [`Entry`](crate::abi::Entry) with `width` lanes in a chunk, and the bytes of its slots.
/// Code that `unrolls` is faster, and slower to compile.
pub fn workgroup(
    kernel: &Kernel<'_>,
    split: &Split,
    platform: &Platform,
    width: u32,
    unrolls: bool,
) -> (Function, u64) {
    let (module, lanes, word) = (&kernel.module, kernel.workgroup_lanes(), Type::int(32));
    let function = module.declare(
        &format!("{}.x{width}", kernel.shader.entry),
        word.function(&[Type::pointer(0); 4]),
        &[],
    );
    (0..4).for_each(|index| function.add_parameter_attribute(index, "noalias", 0));
    let [block, frame, memory, slot_memory] = function.parameters()[..] else {
        unreachable!("it has four")
    };
    let (code, shapes) = (Code::new(function.append_block(), frame), Shapes::new(split, width));
    let has_subgroup_operations =
        split.regions.iter().any(|region| matches!(region.cut, Cut::SubgroupOperation { .. }));
    let group_lanes = if has_subgroup_operations { SUBGROUP } else { lanes };
    let (groups, chunks) = (lanes.div_ceil(group_lanes), group_lanes.min(lanes).div_ceil(width));

    let mut slot_bytes = 0;
    let slots = split.slots.iter().enumerate().map(|(slot, &ty)| {
        let shape = shapes.of_slot(slot);
        let ty = if shape.stride.is_some() { ty } else { Wide { b: &code, width }.ty(ty) };
        let bytes = module.size_of(ty);
        if shape.group_uniform && groups == 1 {
            return (code.local(ty), 0);
        }
        let address = code.offset(slot_memory, Value::u64(slot_bytes));
        slot_bytes += (bytes
            * u64::from(if shape.group_uniform { groups } else { groups * chunks }))
        .next_multiple_of(64);
        (Local { address, ty }, bytes)
    });
    let slots = slots.collect();
    let array = |words: Vec<u32>| {
        let first = Local { ty: word, ..code.local(word.array(words.len() as u64)) };
        words.into_iter().zip(0..).for_each(|(word, at)| {
            code.set(code.element(first, Value::u32(at), 4), Value::u32(word))
        });
        first
    };
    let has_partial_vector =
        !lanes.is_multiple_of(if has_subgroup_operations { SUBGROUP } else { width });
    let has_divergent_return = split.regions.iter().enumerate().any(|(number, region)| {
        region.exits().iter().any(|exit| exit.1.is_none())
            && !region.is_convergent(&shapes.in_group[number])
            && split.regions.len() > 1
    });
    let existing = (0..lanes)
        .step_by(SUBGROUP as usize)
        .map(|first| u32::MAX >> (first + SUBGROUP).saturating_sub(lanes));
    let schedule = Schedule {
        arguments: read_arguments(kernel, &code, block, split.regions[0].function),
        live: (has_partial_vector || has_divergent_return).then(|| array(existing.collect())),
        group: code.local_with(Value::u32(0)),
        resume: array(vec![0; groups as usize]),
        pending: code.local_with(Value::u32(DONE)),
        yielded: code.local_with(Value::bool(false)),
        starts: split.regions.iter().map(|_| function.append_block()).collect(),
        next_group: function.append_block(),
        converts_halves: platform.converts_halves(width),
        kernel,
        split,
        shapes,
        code,
        width,
        groups,
        chunks,
        memory,
        slots,
    };
    schedule.take_turns();
    let mut budget = if unrolls && groups == 1 && width > 1 { UNROLL_BUDGET } else { 0 };
    for (number, region) in split.regions.iter().enumerate() {
        let cost = Some(region.function.instructions().len())
            .filter(|&size| size <= UNROLL_LIMIT && region.gains_by_unrolling());
        let left = cost.and_then(|size| budget.checked_sub(size * chunks as usize));
        budget = left.unwrap_or(budget);
        schedule.region(number, left.is_some());
    }
    (function, slot_bytes)
}

/// The values of the kernel's parameters, from the launch's `block` of arguments.
fn read_arguments(kernel: &Kernel<'_>, code: &Code, block: Value, region: Function) -> Vec<Value> {
    let offsets = kernel.shader.fields().map(|field| field.offset);
    let read = |(offset, parameter): (u64, Value)| {
        let (address, ty) = (code.offset(block, Value::u64(offset)), parameter.ty());
        // A large value is passed by its address.
        if ty == Type::pointer(0) { address } else { code.load(ty, address, 1) }
    };
    offsets.zip(region.parameters()).map(read).collect()
}

impl Schedule<'_> {
    fn is(&self, value: Value, number: u32) -> Value {
        self.code.compare_with(IntPredicate::Eq, value, number.into())
    }

    fn take_turns(&self) {
        let code = &self.code;
        if self.groups == 1 {
            code.branch(self.starts[0]);
            code.go_to(self.next_group);
            code.ret(Some(Value::u32(0)));
            return;
        }
        let turn = code.new_block();
        code.fall_into(turn);
        let resume = code.get(code.element(self.resume, code.get(self.group), 4));
        let cases: Vec<_> = self
            .starts
            .iter()
            .zip(0..)
            .map(|(&start, number)| (Value::u32(number), start))
            .collect();
        code.switch(resume, self.next_group, &cases);

        code.go_to(self.next_group);
        let (group, round_ended) =
            (code.binary_with(Opcode::Add, code.get(self.group), 1), code.new_block());
        code.set(self.group, group);
        code.branch_if(self.is(group, self.groups), round_ended, turn);
        code.go_to(round_ended);
        code.set(self.group, Value::u32(0));
        let all_blocked = code.enter_if(code.get(self.yielded));
        code.set(self.yielded, Value::bool(false));
        code.fault_if(code.is_stopped(), || [Value::u32(STOPPED), Value::u32(0)]);
        code.branch(turn);

        code.go_to(all_blocked);
        let release = code.enter_if(self.is(code.get(self.pending), DONE));
        code.ret(Some(Value::u32(0)));
        code.go_to(release);
        code.set(self.pending, Value::u32(DONE));
        code.repeat(self.groups, |group| {
            let resume = code.element(self.resume, group, 4);
            code.set(resume, code.binary_with(Opcode::And, code.get(resume), (!WAITING).into()));
        });
        code.branch(turn);
    }

    fn region(&self, number: usize, is_unrolled: bool) {
        let (code, region) = (&self.code, &self.split.regions[number]);
        code.go_to(self.starts[number]);
        let group = code.get(self.group);
        let live = self.live_lanes(group);
        if let Cut::SubgroupOperation { what, operation, scalar, .. } = region.cut {
            let exchanges = Local { address: self.memory, ty: Type::int(8) };
            subgroup::operation(
                code,
                code.element(exchanges, group, exchange::BYTES).address,
                live,
                [what, operation, scalar],
            );
        }
        // A chunk may save a group's value before a later chunk has restored it.
        let restores = region.function.instructions().into_iter().filter_map(|call| {
            match Placeholder::of(call) {
                Some(Placeholder::Restore(slot)) => Some(slot),
                _ => None,
            }
        });
        let group_uniform = restores.filter(|&slot| self.shapes.of_slot(slot).group_uniform);
        let group_uniform =
            &group_uniform.map(|slot| (slot, code.get(self.slot(slot, group)))).collect();
        let (next, is_convergent) = (
            code.local_with(Value::u32(DONE)),
            region.is_convergent(&self.shapes.in_group[number]),
        );
        let turn = |within| {
            let chunk = code.binary(
                Opcode::Add,
                code.binary_with(Opcode::Mul, group, self.chunks.into()),
                within,
            );
            ChunkRun { schedule: self, group, chunk, group_uniform, next, is_convergent }
                .run(number);
        };
        match is_unrolled {
            true => (0..self.chunks).map(Value::u32).for_each(turn),
            false => code.repeat(self.chunks, turn),
        }

        let (next, resume) = (code.get(next), code.element(self.resume, group, 4));
        let observes = region.function.instructions().into_iter().any(waits::observes);
        for target in region.exits().into_iter().filter_map(|(_, next)| next) {
            let otherwise = code.enter_if(self.is(next, target as u32));
            match self.split.regions[target].cut {
                Cut::Barrier { site } if self.groups > 1 => {
                    let lane = || {
                        code.binary(
                            Opcode::Add,
                            code.binary_with(Opcode::Mul, group, SUBGROUP.into()),
                            code.first_lane(self.live_lanes(group)),
                        )
                    };
                    self.agree(self.pending, target, || [site, lane()]);
                    code.set(resume, Value::u32(target as u32 | WAITING));
                    code.branch(self.next_group)
                }
                _ if self.groups > 1 && observes => {
                    code.set(resume, Value::u32(target as u32));
                    code.set(self.yielded, Value::bool(true));
                    code.branch(self.next_group)
                }
                _ => code.branch(self.starts[target]),
            };
            code.go_to(otherwise);
        }
        code.set(resume, Value::u32(DONE));
        code.branch(self.next_group);
    }

    fn live_lanes(&self, subgroup: Value) -> Value {
        self.live.map_or(Value::u32(u32::MAX), |live| {
            self.code.get(self.code.element(live, subgroup, 4))
        })
    }

    /// Sets `choice` to `region`, and panics at `place` if earlier lanes chose another.
    fn agree(&self, choice: Local, region: usize, place: impl FnOnce() -> [Value; 2]) {
        let (code, chosen) = (&self.code, self.code.get(choice));
        let agrees = code.binary(Opcode::Or, self.is(chosen, DONE), self.is(chosen, region as u32));
        code.fault_if(code.not(agrees), place);
        code.set(choice, Value::u32(region as u32));
    }

    fn slot(&self, slot: usize, index: Value) -> Local {
        match self.slots[slot] {
            (only, 0) => only,
            (first, bytes) => self.code.element(first, index, bytes),
        }
    }
}

/// One chunk's run of one region.
struct ChunkRun<'a> {
    schedule: &'a Schedule<'a>,
    group: Value,
    /// Its number in the workgroup.
    chunk: Value,
    group_uniform: &'a HashMap<usize, Value>,
    /// The region that the group goes on to.
    next: Local,
    is_convergent: bool,
}

impl ChunkRun<'_> {
    fn first_lane(&self) -> Value {
        self.schedule.code.binary_with(Opcode::Mul, self.chunk, self.schedule.width.into())
    }

    /// The chunk's subgroup, and its first lane within that.
    fn in_subgroup(&self) -> [Value; 2] {
        [Opcode::UDiv, Opcode::URem].map(|opcode| {
            self.schedule.code.binary_with(opcode, self.first_lane(), SUBGROUP.into())
        })
    }

    fn run(&self, number: usize) {
        let Schedule { code, width, shapes, .. } = self.schedule;
        let region = &self.schedule.split.regions[number];
        let (mut mask, mut skip) = (Value::ones(Type::int(*width)), None);
        let starts_full = number == 0
            && self.schedule.kernel.workgroup_lanes()
                == self.schedule.groups * self.schedule.chunks * width;
        if self.schedule.live.is_some() && !starts_full {
            let [subgroup, first] = self.in_subgroup();
            mask = code.resize(
                code.binary(Opcode::LShr, self.schedule.live_lanes(subgroup), first),
                *width,
                false,
            );
            skip = Some(code.enter_if(code.is_nonzero(mask)));
        }
        let argument =
            |value: &Value| Lanes { affine: Some(Affine::certain(*value, 0)), ..Lanes::default() };
        let chunk = Chunk {
            code,
            wide: Wide { b: code, width: *width },
            shapes,
            flow: &region.flow,
            divergence: &shapes.in_chunk[number],
            context: self,
            converts_halves: self.schedule.converts_halves,
            memory: self.schedule.memory,
            first: self.first_lane(),
            mask,
            values: region
                .function
                .parameters()
                .into_iter()
                .zip(self.schedule.arguments.iter().map(argument))
                .collect(),
            arrivals: HashMap::new(),
            phis: HashMap::new(),
        };
        chunk.run();
        skip.inspect(|&skip| code.fall_into(skip));
    }

    fn slot(&self, slot: usize) -> Local {
        let is_group_uniform = self.schedule.shapes.of_slot(slot).group_uniform;
        self.schedule.slot(slot, if is_group_uniform { self.group } else { self.chunk })
    }
}

impl Context for ChunkRun<'_> {
    fn restore(&self, slot: usize) -> Value {
        self.group_uniform
            .get(&slot)
            .copied()
            .unwrap_or_else(|| self.schedule.code.get(self.slot(slot)))
    }

    fn save(&self, slot: usize, value: Value) {
        self.schedule.code.set(self.slot(slot), value);
    }

    fn leave(&self, next: Option<usize>, lanes: Value) {
        let (schedule, code) = (self.schedule, &self.schedule.code);
        match (next.map(|next| (next, schedule.split.regions[next].cut)), schedule.live) {
            (Some((next, Cut::Barrier { site } | Cut::SubgroupOperation { site, .. })), _)
                if !self.is_convergent =>
            {
                schedule.agree(self.next, next, || {
                    [site, code.binary(Opcode::Add, self.first_lane(), code.first_lane(lanes))]
                });
            }
            (Some((next, _)), _) => code.set(self.next, Value::u32(next as u32)),
            (None, Some(live)) if !self.is_convergent => {
                let [subgroup, first] = self.in_subgroup();
                let (live, gone) = (
                    code.element(live, subgroup, 4),
                    code.binary(Opcode::Shl, code.resize(lanes, 32, false), first),
                );
                code.set(live, code.both(code.get(live), code.not(gone)));
            }
            (None, _) => {}
        }
    }
}
