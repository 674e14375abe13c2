//! Finds the values that a launch gives its kernel, and what each other value depends on.

use std::collections::HashMap;

use khal_runtime::layout::{Field, Role};
use khal_runtime::precondition::{Input, Interval, Operator, TermId};

use super::forms::bits;
use super::terms::{SAMPLES, Terms};
use super::{GridValue, GridValues};
use crate::Kernel;
use crate::cache::hash;
use crate::graph::Graph;
use crate::llvm::{Opcode, Value};
use crate::passes::checks::is_pure;

/// A set of things that differ between lanes or iterations, with a bit for each. Some share a bit.
pub type Origins = u64;

/// Whatever comes from memory, or from another lane.
pub const DATA: Origins = 1;

/// The bits of the `phi`s, among which are the counters of loops.
pub const COUNTERS: Origins = !0xff;

pub struct Inputs {
    /// The arguments, and the lane's place in the grid.
    pub terms: HashMap<Value, TermId>,
    origins: HashMap<Value, Origins>,
}

impl Inputs {
    pub fn new(kernel: &Kernel<'_>, graph: &Graph, grid: GridValues, terms: &mut Terms) -> Self {
        let mut inputs = Self { terms: HashMap::new(), origins: HashMap::new() };
        for (field, value) in kernel.fields() {
            if !matches!(field.role, Role::Address { .. }) {
                inputs.add_argument(kernel, field, value, 0, terms);
            }
        }
        let instructions = Vec::from_iter(graph.blocks.iter().flat_map(|it| it.instructions()));
        for &call in &instructions {
            if let Some(place) = grid(call) {
                inputs.terms.insert(call, grid_term(kernel, place, terms));
                inputs.origins.insert(call, grid_origin(place));
            }
        }
        // The second round brings in what a loop's phis get from its back edge.
        for (number, &at) in [&instructions, &instructions].into_iter().flat_map(|it| (0..).zip(it))
        {
            let own = match at.opcode() {
                _ if inputs.terms.contains_key(&at) => continue,
                Some(Opcode::Phi) => 1 << (8 + number % 56),
                Some(Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem) => 0,
                _ if is_pure(at) => 0,
                _ => DATA,
            };
            let operands = if own == DATA { Vec::new() } else { at.operands() };
            let all = operands.into_iter().fold(own, |all, operand| all | inputs.origins(operand));
            inputs.origins.insert(at, all);
        }
        inputs
    }

    /// None for a value that is the same throughout a launch, which is *uniform*.
    pub fn origins(&self, value: Value) -> Origins {
        self.origins.get(&value).copied().unwrap_or(0)
    }

    /// `value` is the part of `field` at `offset`, or points to it.
    fn add_argument(
        &mut self,
        kernel: &Kernel<'_>,
        field: Field<'_>,
        value: Value,
        offset: u64,
        terms: &mut Terms,
    ) {
        if let Some(bits @ (8 | 16 | 32 | 64)) = bits(value) {
            if offset + u64::from(bits / 8) <= field.size {
                let input = Input::Argument((field.offset + offset) as u32, bits / 8);
                let always = match field.role {
                    Role::Length => Interval(0, kernel.max_buffer_len().into()),
                    _ => Interval::signed(bits),
                };
                self.terms.insert(value, terms.input(input, always, samples(field, value, offset)));
            }
            return;
        }
        for user in value.users().into_iter().filter(|user| user.operand(0) == value) {
            let within = match user.opcode() {
                Some(Opcode::ExtractValue) => {
                    kernel.module.fields(value.ty())[user.indices()[0] as usize].0
                }
                Some(Opcode::Load) if bits(user).is_some() => 0,
                Some(Opcode::GetElementPtr) => match kernel.module.element_offset(user) {
                    (bytes @ 0.., steps) if steps.is_empty() => bytes as u64,
                    _ => continue,
                },
                _ => continue,
            };
            self.add_argument(kernel, field, user, offset + within, terms);
        }
    }
}

/// An argument's values in the sample launches. They are small, so that products of several fit in 32
/// bits, and they differ, so that each difference is positive in some.
fn samples(field: Field<'_>, value: Value, offset: u64) -> [i128; SAMPLES] {
    let is_unsigned = field.role != Role::Value
        || field.parameter.element.trim_start_matches('[').starts_with('u');
    let is_high_half = |user: Value| {
        (user.is(Opcode::LShr) || user.is(Opcode::AShr)) && user.operand(1).as_u64() >= Some(24)
    };
    // Two fields of a struct can share a word.
    let is_pair =
        !is_unsigned && bits(value) == Some(64) && value.users().into_iter().any(is_high_half);
    std::array::from_fn(|sample| {
        let number = match sample {
            1 if !is_unsigned => -16,
            2 if field.role == Role::Length => 1 << 24,
            0..=2 => 16,
            _ => [8, 120][hash((field.offset + offset, sample)) as usize % 2],
        };
        if is_pair { number << 32 | (number & 0xffff_ffff) } else { number }
    })
}

fn grid_term(kernel: &Kernel<'_>, place: GridValue, terms: &mut Terms) -> TermId {
    let mut workgroups = |axis: usize| {
        let samples = [if axis == 0 { 4 } else { 2 }; SAMPLES];
        terms.input(Input::Workgroups(axis as u8), Interval::unsigned(32), samples)
    };
    let count = match place {
        GridValue::WorkgroupCount(axis) => return workgroups(axis),
        GridValue::WorkgroupId(axis) => workgroups(axis),
        GridValue::LocalId(axis) => terms.number(kernel.shader.workgroup_size[axis]),
        GridValue::LocalIndex => terms.number(kernel.workgroup_lanes()),
    };
    let [zero, one] = [0, 1].map(|number| terms.number(number));
    let last = terms.apply(Operator::Subtract, &[count, one]);
    terms.apply(Operator::Span, &[zero, last])
}

fn grid_origin(place: GridValue) -> Origins {
    match place {
        GridValue::WorkgroupCount(_) => 0,
        GridValue::LocalIndex => 1 << 1,
        GridValue::LocalId(axis) => 1 << (2 + axis),
        GridValue::WorkgroupId(axis) => 1 << (5 + axis),
    }
}
