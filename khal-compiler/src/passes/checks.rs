//! Merges the checks of a straight run of code into one branch.
//!
//! A branch for each bounds check keeps a GPU from issuing the loads between them together. So a
//! check moves up to the one before it, if its condition can be worked out there without touching
//! memory. That is sound because what a launch has written is unspecified once it faults. The path
//! for a failure tests the conditions again, in order, to find the first that failed.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use crate::Kernel;
use crate::graph::Graph;
use crate::llvm::{Block, Builder, IntPredicate, Opcode, Value};
use crate::passes::faults::{self, fault_site};

/// A branch whose one side is a fault and nothing else.
#[derive(Clone, Copy)]
struct Check {
    block: Block,
    condition: Value,
    /// The value of the condition that lets the lane go on.
    passes_if: bool,
    next: Block,
    site: Value,
}

impl Check {
    fn ending(block: Block) -> Option<Self> {
        let end = block.terminator();
        let condition = end.condition().filter(|_| end.is(Opcode::Br))?;
        let bare =
            |to: Block| fault_site(to).filter(|site| site.is_constant() && to.phis().is_empty());
        let [then, otherwise] = block.successors()[..] else { return None };
        let (passes_if, next, site) = match (bare(then), bare(otherwise)) {
            (None, Some(site)) => (true, then, site),
            (Some(site), None) => (false, otherwise, site),
            _ => return None,
        };
        Some(Self { block, condition, passes_if, next, site })
    }

    /// The check as `base + offset < len`, with an offset of 32 bits.
    fn as_bound(self) -> Option<(Value, u32, Value)> {
        let (index, len) = match (self.condition.int_predicate()?, self.passes_if) {
            (IntPredicate::Ult, true) | (IntPredicate::Uge, false) => (0, 1),
            (IntPredicate::Ugt, true) | (IntPredicate::Ule, false) => (1, 0),
            _ => return None,
        };
        let (index, len) = (self.condition.operand(index), self.condition.operand(len));
        let small = |value: Value| u32::try_from(value.as_u64()?).ok();
        let is_sum = index.is(Opcode::Add) || (index.is(Opcode::Or) && index.never_wraps());
        Some(match (small(index), is_sum.then(|| small(index.operand(1))).flatten()) {
            (Some(offset), _) => (Value::zero(index.ty()), offset, len),
            (_, Some(offset)) => (index.operand(0), offset, len),
            _ => (index, 0, len),
        })
    }
}

pub fn merge(kernel: &Kernel<'_>) {
    let mut merged = HashSet::new();
    let lengths = kernel.buffer_lengths();
    for block in Graph::new(kernel.entry()).blocks {
        if let Some(first) = Check::ending(block).filter(|_| !merged.contains(&block)) {
            let (run, movable) = run_from(first);
            merged.extend(run.iter().map(|check| check.block));
            if run.len() > 1 {
                rewrite(&run, &movable, &lengths);
            }
        }
    }
}

/// The checks that can join `first`, and the instructions after it that could run before it.
fn run_from(first: Check) -> (Vec<Check>, HashSet<Value>) {
    let (mut run, mut movable, mut fixed) = (vec![first], HashSet::new(), HashSet::new());
    loop {
        let block = run[run.len() - 1].next;
        let Some(check) = Check::ending(block).filter(|_| block.predecessors().len() == 1) else {
            return (run, movable);
        };
        for instruction in block.instructions() {
            // Other lanes may be waiting for this one to get here, or to fault first.
            if instruction.ordering().is_some()
                || (instruction.called().is_some()
                    && !is_hint(instruction)
                    && !is_pure(instruction))
            {
                return (run, movable);
            }
            let is_free =
                is_pure(instruction) && !instruction.operands().iter().any(|o| fixed.contains(o));
            if is_free { &mut movable } else { &mut fixed }.insert(instruction);
        }
        if fixed.contains(&check.condition) {
            return (run, movable);
        }
        run.push(check);
    }
}

fn is_hint(call: Value) -> bool {
    let hints = ["llvm.assume", "llvm.lifetime.", "llvm.experimental.noalias", "llvm.mem"];
    call.callee_name().is_some_and(|name| hints.iter().any(|hint| name.starts_with(hint)))
}

/// Whether `instruction` only computes, and is harmless whatever its operands are.
pub fn is_pure(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(UDiv | URem | SDiv | SRem) => instruction.operand(1).as_i64().is_some_and(|by| by > 0),
        Some(Call) => {
            instruction.callee().is_some_and(|callee| callee.has_attribute("speculatable"))
        }
        None | Some(Load | Store | Alloca | Phi | Fence | CmpXchg | AtomicRmw | Freeze) => false,
        Some(Ret | Br | Switch | Invoke | CallBr | Unreachable) => false,
        Some(_) => true,
    }
}

/// Whether the other checks of `run` imply the one at `position`. A buffer's length is far from
/// wrapping, so of the checks against it on one base, the lowest and the highest imply the rest.
fn is_implied(run: &[Check], position: usize, lengths: &[Value]) -> bool {
    let Some((base, offset, len)) = run[position].as_bound() else { return false };
    let peers = run.iter().enumerate().filter_map(|(at, check)| Some((at, check.as_bound()?)));
    let peers: Vec<_> = peers.filter(|(_, bound)| (bound.0, bound.2) == (base, len)).collect();
    let has =
        |side| peers.iter().any(|(at, bound)| (bound.1, *at).cmp(&(offset, position)) == side);
    lengths.contains(&len) && has(Ordering::Less) && has(Ordering::Greater)
}

fn rewrite(run: &[Check], movable: &HashSet<Value>, lengths: &[Value]) {
    let (first, last) = (run[0], run[run.len() - 1]);
    let passes = |builder: &Builder, check: &Check, copies: &mut HashMap<Value, Value>| {
        let condition = copy(builder, check.condition, movable, copies);
        if check.passes_if { condition } else { builder.not(condition) }
    };
    let (builder, mut copies) =
        (Builder::at_end(first.block.function().append_block()), HashMap::new());
    let site = run[..run.len() - 1].iter().rev().fold(last.site, |later, check| {
        builder.select(passes(&builder, check, &mut copies), later, check.site)
    });
    faults::raise(&builder, site);
    let failed = builder.block();

    let (builder, mut copies) = (Builder::before(first.block.terminator()), HashMap::new());
    let needed = (0..run.len()).filter(|&position| !is_implied(run, position, lengths));
    let conditions: Vec<Value> = needed.map(|at| passes(&builder, &run[at], &mut copies)).collect();
    let all = conditions.into_iter().reduce(|a, b| builder.select(a, b, Value::bool(false)));
    for check in run {
        check.block.terminator().erase();
        match all.filter(|_| check.block == first.block) {
            Some(all) => Builder::at_end(check.block).branch_if(all, check.next, failed),
            None => Builder::at_end(check.block).branch(check.next),
        };
    }
}

/// `value`, worked out at the builder's place.
fn copy(
    builder: &Builder,
    value: Value,
    movable: &HashSet<Value>,
    copies: &mut HashMap<Value, Value>,
) -> Value {
    if !movable.contains(&value) {
        return value;
    }
    if let Some(&known) = copies.get(&value) {
        return known;
    }
    let operands: Vec<Value> =
        value.operands().into_iter().map(|o| copy(builder, o, movable, copies)).collect();
    let copied = builder.copy_here(value);
    operands
        .into_iter()
        .enumerate()
        .for_each(|(index, operand)| copied.set_operand(index, operand));
    // What the optimiser proved from an earlier check does not hold before that check.
    copied.drop_poison_flags();
    copies.insert(value, copied);
    copied
}
