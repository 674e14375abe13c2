//! Joins the locals that one pointer can choose among into one local, and likewise the constants.
//!
//! An access is copied for each object that its pointer can point into, and one that was loaded from memory can
//! point into any whose address was stored. With `dyn` or a recursion there are dozens.
//!
//! ```text
//! %a = alloca [4 x i8]                     %pool = alloca [16 x i8]
//! %b = alloca [8 x i8]             =>      %a = %pool
//! %x = load ptr (%a, %b or ..)             %b = %pool + 8
//! ```
//!
//! Each object keeps bytes of its own, and its alignment.

use std::collections::BTreeSet;

use super::points_to::{Pointee, PointsTo};
use crate::Kernel;
use crate::llvm::{Builder, Linkage, Module, Opcode, Type, Value};

/// The most objects that an access can choose among, and leave them apart.
const MOST_CHOICES: usize = 4;

pub fn join(kernel: &Kernel<'_>) {
    let (points_to, mut chosen) = (PointsTo::new(kernel), BTreeSet::new());
    let is_access =
        |at: &Value| at.is(Opcode::Load) || at.is(Opcode::Store) || at.called().is_some();
    let accesses = kernel.entry().instructions().into_iter().filter(is_access);
    for pointer in accesses.flat_map(Value::operands).filter(|it| it.ty().is_pointer()) {
        let object =
            |pointee| if let Pointee::Object(number) = pointee { Some(number) } else { None };
        let objects = Vec::from_iter(points_to.of(pointer).into_iter().filter_map(object));
        chosen.extend(if objects.len() > MOST_CHOICES { objects } else { Vec::new() });
    }
    let objects = chosen.iter().map(|&number| points_to.objects[number]);
    let is_local = |it: &Value| it.is(Opcode::Alloca) && it.operand(0).as_u64() == Some(1);
    join_locals(kernel, &Vec::from_iter(objects.clone().filter(is_local)));
    let is_constant = |it: &Value| it.as_variable().is_some_and(|it| it.is_read_only());
    join_constants(&kernel.module, &Vec::from_iter(objects.filter(is_constant)));
}

fn join_locals(kernel: &Kernel<'_>, locals: &[Value]) {
    let [_, _, ..] = locals else { return };
    let mut end = 0u64;
    let place = |local: &Value| {
        let start = end.next_multiple_of(local.alignment().max(4).into());
        end = start + kernel.module.size_of(local.allocated_type());
        start
    };
    let offsets = Vec::from_iter(locals.iter().map(place));
    let b = Builder::before(kernel.entry().entry().start());
    let pool = b.alloca(Type::int(8).array(end));
    pool.set_alignment(locals.iter().map(|local| local.alignment()).fold(4, u32::max));
    let addresses =
        Vec::from_iter(offsets.into_iter().map(|offset| b.offset(pool, Value::u64(offset))));
    for (local, address) in locals.iter().zip(addresses) {
        let is_marker =
            |it: &Value| it.callee_name().is_some_and(|name| name.starts_with("llvm.lifetime."));
        local.users().into_iter().filter(is_marker).for_each(Value::erase);
        local.replace(address);
    }
}

fn join_constants(module: &Module, constants: &[Value]) {
    let [_, _, ..] = constants else { return };
    let variables = Vec::from_iter(constants.iter().filter_map(|it| it.as_variable()));
    let (mut parts, mut offsets) = (Vec::new(), Vec::new());
    let align = variables.iter().map(|variable| variable.alignment()).fold(8, u32::max);
    let mut end = 0u64;
    for variable in &variables {
        // A type is aligned to no more than 16 bytes, so the struct adds no padding of its own.
        let start = end.next_multiple_of(variable.alignment().max(16).into());
        parts.push(Value::zero(Type::int(8).array(start - end)));
        parts.extend(variable.initializer());
        offsets.push(start);
        end = start + module.size_of(variable.value_type());
    }
    let contents = Value::structure(&parts);
    let pool = module.add_variable("pool", contents.ty(), 0);
    pool.set_initializer(contents, true);
    pool.set_linkage(Linkage::Internal);
    pool.set_alignment(align);
    for (variable, offset) in variables.into_iter().zip(offsets) {
        variable.replace_uses(pool.value().constant_offset(offset));
        variable.erase_variable();
    }
}
