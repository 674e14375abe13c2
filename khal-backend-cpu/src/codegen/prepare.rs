//! Canonicalises an optimised kernel to the few forms that later passes handle, or declines it.
//!
//! A branch to a panic becomes a check, an address becomes a sum of bytes, and locals and workgroup
//! memory get places in one block:
//!
//! ```text
//! %table = alloca [8 x i32]                     %table = MEMORY + (lane & 15) * 32
//! br i1 %ok, label %next, label %fault     =>   call void @khal.cpu.check(i1 %ok, i1 true, i32 0)
//!                                               br label %next
//! ```
//!
//! A panic ends the whole workgroup and leaves the launch's output unspecified, so nothing can observe
//! the code on the way to it. Lanes share a copy of a local only in a kernel with no cut, where one
//! chunk has returned before the next one starts.

use std::collections::HashMap;

use khal_compiler::intrinsic::{Callee, Common};
use khal_compiler::llvm::{Block, Builder, Global, Opcode, Type, TypeKind, Value};
use khal_compiler::{Fault, Kernel, Result, WORKGROUP_SPACE};

use super::calls::{self, Placeholder};
use super::refuse;
use crate::abi::{MEMORY_ALIGN, SUBGROUP, WIDTHS, exchange};

/// The most that the locals of a workgroup's lanes may take together.
const PRIVATE_LIMIT: u64 = 4 << 30;

/// Gives the size of the workgroup's block of memory, without what is sized at launch.
pub fn run(kernel: &mut Kernel<'_>) -> Result<u64> {
    kernel.entry().blocks().into_iter().for_each(|block| faults_to_checks(kernel, block));
    kernel.module.run("function(simplifycfg,scalarizer<load-store>,adce,lower-switch)", None)?;
    for instruction in kernel.entry().instructions() {
        simplify(kernel, instruction)?;
    }
    lay_out_memory(kernel)
}

/// A panic ends the whole workgroup, so lanes do not diverge at one. Each branch to a panic becomes
/// a call, which takes the panicking paths out of the control-flow graph.
fn faults_to_checks(kernel: &Kernel<'_>, block: Block) {
    let Some(fault) = Fault::ending(block) else { return };
    let check = |builder: &Builder, condition, passes_if, fault: Fault| {
        let callee = if fault.has_words() { Placeholder::CheckWith } else { Placeholder::Check };
        let arguments = [vec![condition, Value::bool(passes_if)], fault.operands()];
        callee.call(builder, Type::void(), &arguments.concat());
    };
    let predecessors = block.predecessors();
    let is_simple = |&from: &Block| {
        from.terminator().is(Opcode::Br)
            && from.successors() != [block, block]
            && Fault::inputs(from, block).is_some()
    };
    if block == kernel.entry().entry() || !predecessors.iter().all(is_simple) {
        let is_fault =
            |call: &Value| matches!(Common::of(*call), Some(Common::Fault | Common::FaultWith));
        for call in block.instructions().into_iter().filter(is_fault) {
            check(&Builder::before(call), Value::bool(true), false, fault);
            call.erase();
        }
        return;
    }
    for from in predecessors {
        let (condition, successors) = (from.terminator().condition(), from.successors());
        from.terminator().erase();
        let builder = Builder::at_end(from);
        let fault = Fault::on_edge(from, block, &builder, &HashMap::new());
        if let Some(condition) = condition {
            let passes_if = successors[1] == block;
            check(&builder, condition, passes_if, fault);
            builder.branch(successors[usize::from(!passes_if)]);
        } else {
            check(&builder, Value::bool(true), false, fault);
            builder.unreachable();
        }
    }
}

fn simplify(kernel: &Kernel<'_>, instruction: Value) -> Result<()> {
    let builder = Builder::before(instruction);
    match instruction.opcode() {
        None | Some(Opcode::Invoke | Opcode::CallBr) => {
            return Err(refuse(format!("it has the instruction `{instruction:?}`")));
        }
        // An address becomes a sum of byte offsets, which the shape analysis treats as integers.
        Some(Opcode::GetElementPtr) if instruction.ty().is_vector() => {
            return Err(refuse("it has a vector of addresses"));
        }
        Some(Opcode::GetElementPtr) => {
            let (constant, steps) = kernel.module.element_offset(instruction);
            let steps = steps.into_iter().map(|(index, stride)| {
                builder.binary_with(Opcode::Mul, builder.resize(index, 64, true), stride.into())
            });
            let parts = steps.chain((constant != 0).then(|| Value::u64(constant as u64)));
            let start = instruction.operand(0);
            instruction.replace(parts.fold(start, |at, bytes| builder.offset(at, bytes)));
        }
        // For the same analysis, the wrapped result of checked arithmetic becomes plain arithmetic.
        Some(Opcode::ExtractValue) if instruction.indices() == [0] => {
            let pair = instruction.operand(0);
            let opcode = match calls::llvm_intrinsic(pair).as_deref() {
                Some("uadd.with.overflow" | "sadd.with.overflow") => Opcode::Add,
                Some("usub.with.overflow" | "ssub.with.overflow") => Opcode::Sub,
                Some("umul.with.overflow" | "smul.with.overflow") => Opcode::Mul,
                _ => return Ok(()),
            };
            instruction.replace(builder.binary(opcode, pair.operand(0), pair.operand(1)));
        }
        Some(Opcode::Call) => {
            let name = instruction.callee_name().unwrap_or_default();
            let is = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
            let is_known = Placeholder::of(instruction).is_some()
                || Common::HasFaulted.is_called_by(instruction)
                || is(&["llvm.memcpy", "llvm.memmove", "llvm.memset"])
                || (is(&["llvm."]) && khal_compiler::is_pure(instruction));
            if is(&["llvm.assume", "llvm.lifetime.", "llvm.experimental.noalias", "llvm.prefetch"])
            {
                instruction.erase();
            } else if !is_known {
                return Err(refuse(format!("it calls `{name}`")));
            }
        }
        _ => {}
    }
    Ok(())
}

/// Puts the exchanges, the lanes' locals and workgroup memory in one block, in that order.
fn lay_out_memory(kernel: &mut Kernel<'_>) -> Result<u64> {
    let (module, entry, lanes) = (&kernel.module, kernel.entry(), kernel.workgroup_lanes());
    let instructions = entry.instructions();
    let builder = Builder::before(instructions[0]);
    let memory = Placeholder::Memory.call(&builder, Type::pointer(0), &[]);
    let has_subgroup_operations = !Placeholder::SubgroupOperation.calls_in(module).is_empty();
    let mut end = if has_subgroup_operations {
        u64::from(lanes.div_ceil(SUBGROUP)) * exchange::BYTES
    } else {
        0
    };
    let mut place = |bytes: u64, align: u32| {
        if u64::from(align) > MEMORY_ALIGN {
            return Err(refuse(format!("it has memory that is aligned to {align} bytes")));
        }
        let start = end.next_multiple_of(align.max(64).into());
        end = start + bytes;
        Ok(builder.offset(memory, Value::u64(start)))
    };

    // With no cut, a chunk is done with its locals before the next one starts.
    let has_cuts = has_subgroup_operations || !Placeholder::Barrier.calls_in(module).is_empty();
    let copies = if has_cuts { lanes.next_power_of_two() } else { WIDTHS[2] };
    let lane = Placeholder::Lane.call(&builder, Type::int(32), &[]);
    let copy = builder.binary_with(Opcode::And, lane, (copies - 1).into());
    let copy = builder.resize(copy, 64, false);
    let (mut private, mut locals) = (0u64, Vec::new());
    for &local in instructions.iter().filter(|local| local.is(Opcode::Alloca)) {
        let count = local.operand(0).as_u64().unwrap_or(u64::MAX);
        let bytes = module.size_of(local.allocated_type()).saturating_mul(count).min(PRIVATE_LIMIT);
        let bytes = bytes.max(1).next_multiple_of(local.alignment().into());
        private += bytes * u64::from(copies);
        if private > PRIVATE_LIMIT {
            return Err(refuse("the locals of its lanes take more than 4 GiB"));
        }
        let start = place(bytes * u64::from(copies), local.alignment())?;
        let own = builder.offset(start, builder.binary_with(Opcode::Mul, copy, bytes.into()));
        locals.push((local, own));
    }

    let mut variables = module.variables();
    variables.retain(|variable| variable.ty().kind() == TypeKind::Pointer(WORKGROUP_SPACE));
    variables.sort_by_key(|variable| variable.is_declaration());
    let size = |variable: &Global| module.size_of(variable.value_type());
    let mut starts = HashMap::new();
    for variable in &variables {
        starts.insert(*variable, place(size(variable), variable.alignment())?);
    }
    for &user in &instructions {
        for (index, operand) in user.operands().into_iter().enumerate() {
            let Some((variable, offset)) = module.constant_address(operand) else { continue };
            let Some(&start) = starts.get(&variable) else { continue };
            let address = builder.offset(start, Value::u64(offset as u64));
            let is_pointer = operand.ty().is_pointer();
            let cast = if is_pointer { Opcode::AddrSpaceCast } else { Opcode::PtrToInt };
            user.set_operand(index, builder.cast(cast, address, operand.ty()));
        }
    }
    locals.into_iter().for_each(|(local, own)| local.replace(own));
    kernel.shader.workgroup_memory = variables.iter().map(size).sum();
    Ok(end)
}
