//! Lays out a dispatcher's frames, and moves to them what must outlive a call.
//!
//! A frame has the state to resume in, then the locals, then the values that one call saves.

use std::collections::HashSet;

use super::{Site, Variable};
use crate::llvm::{Block, Builder, Function, Module, Opcode, Value};

pub struct Frames {
    stack: Value,
    top: Variable,
    pub bytes: u64,
    pub align: u32,
}

impl Frames {
    /// `variables` are the dispatcher's own.
    pub fn new(
        module: &Module,
        function: Function,
        top: Variable,
        sites: &[Site],
        variables: &[Value],
    ) -> Self {
        let (mut end, mut align) = (4, 4);
        let mut place = |end: &mut u64, bytes: u64, own: u32| {
            let start = end.next_multiple_of(own.max(4).into());
            (*end, align) = (start + bytes, own.max(align));
            start
        };
        let mut locals = function.entry().instructions();
        locals.retain(|it| {
            it.is(Opcode::Alloca) && !variables.contains(it) && outlives_a_call(*it, sites)
        });
        let size = |local: Value| {
            module.size_of(local.allocated_type()) * local.operand(0).as_u64().unwrap_or(1)
        };
        let mut addresses = Vec::new();
        for local in locals {
            add_addresses(
                module,
                local,
                place(&mut end, size(local), local.alignment()),
                &mut addresses,
            );
        }

        let mut saved = live_values(function, sites);
        saved.retain(|(value, _)| addresses.iter().all(|(address, _)| address != value));
        let mut ends = vec![end; sites.len()];
        let mut spills = Vec::new();
        for (value, at) in saved {
            let bytes = module.size_of(value.ty());
            let own = 1 << (bytes | 16).trailing_zeros();
            let places = at.into_iter().map(|site| (site, place(&mut ends[site], bytes, own)));
            spills.push((value, own, Vec::from_iter(places)));
        }
        let bytes = ends.into_iter().fold(end, u64::max).next_multiple_of(align.into());
        let stack = *function.parameters().last().expect("it takes the stack");
        let frames = Self { stack, top, bytes, align };

        let mut copies = Vec::new();
        for (value, own, places) in spills {
            let variable = Variable::new(function, value.ty());
            recompute_at_uses(value, |b| variable.get(b));
            let after =
                if value.is(Opcode::Phi) { Some(value.block().start()) } else { value.next() };
            variable.set(&Builder::before(after.expect("a terminator has no value")), value);
            copies.extend(
                places.into_iter().map(|(site, offset)| (variable, own, &sites[site], offset)),
            );
        }
        for (variable, own, site, offset) in copies {
            let (before, after) =
                (Builder::before(site.call), Builder::before(site.resume.start()));
            before.store(variable.get(&before), frames.at(&before, offset), own);
            variable.set(
                &after,
                after.load(variable.0.allocated_type(), frames.at(&after, offset), own),
            );
        }
        // Each comes after the address that it is made from, and goes before it.
        for (address, offset) in addresses.into_iter().rev() {
            address
                .users()
                .into_iter()
                .filter(|it| lifetime_marker(*it).is_some())
                .for_each(Value::erase);
            recompute_at_uses(address, |b| frames.at(b, offset));
            address.erase();
        }
        frames
    }

    /// The address at `offset` in the running call's frame.
    pub fn at(&self, b: &Builder, offset: u64) -> Value {
        let bits = b.usize(0).ty().bits().expect("it is an integer");
        let frame = b.element(self.stack, self.bytes, b.resize(self.top.get(b), bits, false));
        b.offset(frame, Value::u64(offset))
    }
}

/// Adds `address`, and those that are a constant distance from it. They are cheaper to compute than to save.
fn add_addresses(module: &Module, address: Value, offset: u64, all: &mut Vec<(Value, u64)>) {
    all.push((address, offset));
    for user in address.users().into_iter().filter(|user| user.is(Opcode::GetElementPtr)) {
        let (bytes, steps) = module.element_offset(user);
        if steps.is_empty() {
            add_addresses(module, user, offset.wrapping_add_signed(bytes), all);
        }
    }
}

/// Replaces each use of `value` by what `compute` makes just before it.
fn recompute_at_uses(value: Value, compute: impl Fn(&Builder) -> Value) {
    for user in value.users() {
        // Two edges from one block must have one value.
        let mut by_block: Vec<(Block, Value)> = Vec::new();
        for (index, _) in user.operands().into_iter().enumerate().filter(|it| it.1 == value) {
            let from = user.is(Opcode::Phi).then(|| user.incoming()[index].1);
            let known = by_block.iter().find(|it| Some(it.0) == from).map(|it| it.1);
            let place = from.map_or(user, Block::terminator);
            let copy = known.unwrap_or_else(|| compute(&Builder::before(place)));
            by_block.extend(from.map(|from| (from, copy)));
            user.set_operand(index, copy);
        }
    }
}

/// Each value that is live across some calls, with the indices of those.
fn live_values(function: Function, sites: &[Site]) -> Vec<(Value, Vec<usize>)> {
    let live_at = |value: Value| {
        let uses = value.users().into_iter().flat_map(|user| match user.is(Opcode::Phi) {
            true => user.incoming().iter().filter(|it| it.0 == value).map(|it| it.1).collect(),
            false => vec![user.block()],
        });
        let (mut todo, mut live) = (Vec::from_iter(uses), HashSet::new());
        while let Some(block) = todo.pop() {
            if block != value.block() && live.insert(block) {
                todo.extend(block.predecessors());
            }
        }
        let at = Vec::from_iter((0..sites.len()).filter(|&at| live.contains(&sites[at].resume)));
        (!at.is_empty()).then_some((value, at))
    };
    // The entry's values are the same in every call.
    let blocks = function.blocks().into_iter().skip(1);
    blocks.flat_map(Block::instructions).filter_map(live_at).collect()
}

/// Whether `call` starts a local's lifetime, if it starts or ends one.
fn lifetime_marker(call: Value) -> Option<bool> {
    Some(call.callee_name()?.strip_prefix("llvm.lifetime.")?.starts_with("start"))
}

/// Whether a call can come within the lifetime of `local`. If not, all the frames share it.
fn outlives_a_call(local: Value, sites: &[Site]) -> bool {
    let markers = local.users();
    let mut todo = markers.clone();
    todo.retain(|it| lifetime_marker(*it) == Some(true));
    let (has_start, mut seen) = (!todo.is_empty(), HashSet::new());
    while let Some(start) = todo.pop() {
        let rest = std::iter::successors(Some(start), |at| at.next());
        let is_end = |at: &Value| markers.contains(at) && lifetime_marker(*at) == Some(false);
        for at in rest.take_while(|at| !is_end(at)) {
            if sites.iter().any(|site| site.call == at) {
                return true;
            } else if at.next().is_none() {
                let next = at.block().successors().into_iter().filter(|to| seen.insert(*to));
                todo.extend(next.map(Block::start));
            }
        }
    }
    !has_start
}
