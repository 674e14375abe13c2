//! Refuses a kernel that takes an address across the boundary between the host and the device.
//!
//! A type that is not `Pod` can hold a `&'static T` or a function pointer, and only the code shows that.
//!
//! ```text
//! %table = load ptr, ptr %particle
//! %x = load float, ptr %table          =>     error: `Particle` holds a reference
//! store ptr @NAME, ptr %particle       =>     error: a kernel cannot store a reference in `Particle`
//! ```
//!
//! It follows the bytes of such parameters through copies, casts, choices and locals, and into the calls of a
//! recursion. The IR is not changed.

use std::collections::{HashMap, HashSet};

use khal_runtime::layout::{Field, Role};

use crate::llvm::{Module, Opcode, Value};
use crate::passes::calls::defined_callee;
use crate::passes::devirtualize::{gcd, is_function};
use crate::{Error, Kernel, Result};

/// What a value has to do with a parameter, by the index of its field.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// It is an address within that parameter's memory.
    Memory(usize),
    /// It is an address within a local copy of that.
    Copy(usize),
    /// It is some of the parameter's bytes.
    Bytes(usize),
}

/// `parameters` are the indices of those that are not `Pod`.
pub fn check(kernel: &Kernel<'_>, parameters: &[usize]) -> Result<()> {
    let fields: Vec<(Field<'_>, Value)> = kernel.fields().collect();
    let mut origins = HashMap::new();
    for (index, (field, value)) in fields.iter().enumerate() {
        let is_own = |&at: &usize| std::ptr::eq(&kernel.shader.parameters[at], field.parameter);
        if parameters.iter().any(is_own) && field.role != Role::Length {
            let origin = if value.ty().is_pointer() { Origin::Memory } else { Origin::Bytes };
            origins.insert(*value, origin(index));
        }
    }
    if origins.is_empty() {
        return Ok(());
    }
    let (module, mut functions) = (&kernel.module, vec![kernel.entry()]);
    let mut instructions = Vec::new();
    let mut visited = 0;
    while let Some(function) = functions.get(visited) {
        for at in function.instructions() {
            instructions.push(at);
            functions.extend(defined_callee(at).filter(|it| !functions.contains(it)));
        }
        visited += 1;
    }
    // No origin is replaced, so this ends.
    while instructions.iter().filter(|&&at| propagate(at, &mut origins)).count() > 0 {}

    for at in instructions {
        let refuse = |what: &str, index: usize, hint| {
            let parameter = fields[index].0.parameter;
            let what =
                what.replace('_', &format!("`{}` (`{}`)", parameter.element, parameter.name));
            Err(Error::unsupported(at, what, hint))
        };
        let (read, written) = accesses(at);
        for pointer in read.into_iter().chain(written).chain(at.called()) {
            if let Some(&Origin::Bytes(index)) = origins.get(&pointer) {
                let what = "_ holds a reference or a pointer to the host's memory, which a device cannot follow";
                let hint = "keep a value or an index in it, and pass the rest as a buffer; a kernel can name a `static` or a function itself";
                return refuse(what, index, hint);
            }
        }
        let Some(&Origin::Memory(index)) = written.and_then(|it| origins.get(&it)) else {
            continue;
        };
        if fields[index].0.role != (Role::Address { writable: true }) {
            return refuse(
                "a kernel cannot change _ through a shared reference",
                index,
                "take it as `Own`, or use a `SliceMut` of numbers",
            );
        } else if fields[index].0.parameter.element_size >= module.pointer_bytes()
            && stores_address(module, at)
        {
            let what = "a kernel cannot store a reference or a pointer in _, since the host cannot follow it";
            return refuse(what, index, "store an index or an enum");
        }
    }
    Ok(())
}

/// Gives `at`, or the local that it writes, an origin. Tells whether that is new.
fn propagate(at: Value, origins: &mut HashMap<Value, Origin>) -> bool {
    use Opcode::*;
    let of = |value: Value| origins.get(&value).copied();
    let contents = |pointer: Value| {
        of(pointer)
            .map(|(Origin::Memory(index) | Origin::Copy(index) | Origin::Bytes(index))| index)
    };
    if let Some(callee) = defined_callee(at) {
        // A number in the place of a pointer may be an enum's payload, and a callee may put its own
        // addresses in a local. So only what was a pointer in the parameter, or points into it, is passed on.
        let passed = |(argument, parameter): (Value, Value)| match of(argument)? {
            origin @ Origin::Memory(_) => Some((parameter, origin)),
            origin @ Origin::Bytes(_) if argument.ty().is_pointer() && base(argument).is(Load) => {
                Some((parameter, origin))
            }
            _ => None,
        };
        let mut pairs = at.arguments().into_iter().zip(callee.parameters()).filter_map(passed);
        let new = pairs.find(|(parameter, _)| !origins.contains_key(parameter));
        return new.map(|(parameter, origin)| origins.insert(parameter, origin)).is_some();
    }
    let (target, origin) = match (at.opcode(), accesses(at)) {
        (Some(Load), _) => (at, contents(at.operand(0)).map(Origin::Bytes)),
        (_, (read, Some(written))) => {
            let stored =
                || if let Origin::Bytes(index) = of(at.operand(0))? { Some(index) } else { None };
            let local = base(written);
            let is_new =
                |_: &usize| local.is(Alloca) && of(local).is_none() && gets_no_address(local);
            (local, read.map_or_else(stored, contents).filter(is_new).map(Origin::Copy))
        }
        (Some(GetElementPtr | AddrSpaceCast | BitCast | IntToPtr | PtrToInt | Freeze), _)
        | (Some(ExtractValue | ExtractElement), _) => (at, of(at.operand(0))),
        // An address among numbers is the payload of an enum.
        (Some(Phi | Select), _) if at.operands().into_iter().any(|it| it.is(PtrToInt)) => {
            return false;
        }
        (Some(Phi | Select), _) => {
            let choices = at.operands().into_iter().enumerate().skip(usize::from(at.is(Select)));
            let mut untagged = choices.filter(|&(index, _)| !is_tagged(at, index));
            (at, untagged.find_map(|(_, value)| of(value)))
        }
        _ => return false,
    };
    let origin = origin.filter(|_| !origins.contains_key(&target));
    origin.inspect(|&origin| _ = origins.insert(target, origin)).is_some()
}

/// Whether all that is written at `pointer` into a local can be seen, and none of it is an address that the
/// kernel made.
fn gets_no_address(pointer: Value) -> bool {
    let is_copied = |value: Value| match value.opcode() {
        Some(Opcode::Load) => base(value.operand(0)).is_parameter(),
        Some(Opcode::IntToPtr) => value.operand(0).is_parameter(),
        Some(Opcode::PtrToInt) => false,
        _ => !value.ty().is_pointer() || value.is_zero(),
    };
    pointer.users().into_iter().all(|user| match (user.opcode(), accesses(user)) {
        (Some(Opcode::GetElementPtr), _) => gets_no_address(user),
        (Some(Opcode::Store), _) => is_copied(user.operand(0)),
        (_, (Some(source), Some(written))) => written != pointer || base(source).is_parameter(),
        (opcode, _) => matches!(opcode, Some(Opcode::Load | Opcode::Call | Opcode::ICmp)),
    })
}

/// Whether the operand at `index` of a choice is a number in the place of a pointer, as the payload of an
/// enum can be. Then some other choice is a constant tag on that edge.
fn is_tagged(choice: Value, index: usize) -> bool {
    if !choice.operand(index).is(Opcode::IntToPtr) {
        return false;
    }
    if choice.is(Opcode::Select) {
        // The condition is the tag itself, and is tested again before the pointer is used.
        let others = choice.operand(0).users();
        return others
            .into_iter()
            .any(|it| !it.is(Opcode::Select) || it.operand(index).as_u64().is_some());
    }
    let from = choice.incoming()[index].1;
    let is_tag =
        |phi: Value| phi.incoming().iter().any(|it| it.1 == from && it.0.as_u64().is_some());
    choice.block().phis().into_iter().any(is_tag)
}

/// The pointers that `at` reads and writes through.
fn accesses(at: Value) -> (Option<Value>, Option<Value>) {
    let name = at.callee_name().unwrap_or_default();
    match at.opcode() {
        Some(Opcode::Load) => (Some(at.operand(0)), None),
        Some(Opcode::Store) => (None, Some(at.operand(1))),
        Some(Opcode::AtomicRmw | Opcode::CmpXchg) => (Some(at.operand(0)), Some(at.operand(0))),
        _ if name.starts_with("llvm.memset") => (None, Some(at.operand(0))),
        _ if name.starts_with("llvm.mem") => (Some(at.operand(1)), Some(at.operand(0))),
        _ => (None, None),
    }
}

/// What `pointer` is an offset from.
pub fn base(pointer: Value) -> Value {
    match pointer.opcode() {
        Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast) => base(pointer.operand(0)),
        _ => pointer,
    }
}

/// Whether the store or copy `at` writes an address of the device.
fn stores_address(module: &Module, at: Value) -> bool {
    match accesses(at) {
        (None, _) => at.is(Opcode::Store) && is_address(module, at.operand(0), &mut HashSet::new()),
        (Some(source), _) if at.called().is_some() => {
            has_address(module, source, at.operand(2).as_u64().unwrap_or(u64::MAX))
        }
        _ => false,
    }
}

fn is_address(module: &Module, value: Value, seen: &mut HashSet<Value>) -> bool {
    use Opcode::*;
    let operands = match value.opcode() {
        _ if !seen.insert(value) => return false,
        Some(GetElementPtr | AddrSpaceCast | PtrToInt | IntToPtr | Freeze) => {
            vec![value.operand(0)]
        }
        _ if value.is_constant() => {
            return module.constant_address(value).is_some()
                || value.as_u64().is_some_and(|number| is_function(module, number));
        }
        _ if value.is_parameter() || value.is(Alloca) => return value.ty().is_pointer(),
        Some(Load) => {
            let bytes = module.size_of(value.ty());
            return bytes >= module.pointer_bytes() && has_address(module, value.operand(0), bytes);
        }
        Some(Phi | Select) => value.operands(),
        _ => return false,
    };
    operands.into_iter().any(|operand| is_address(module, operand, seen))
}

/// Whether an address is seen to lie in the `len` bytes at `pointer`, in a constant or a local.
fn has_address(module: &Module, mut pointer: Value, len: u64) -> bool {
    let (mut offset, mut stride) = (0i64, 0);
    while pointer.is(Opcode::GetElementPtr) {
        let (bytes, steps) = module.element_offset(pointer);
        stride = steps.iter().fold(stride, |stride, step| gcd(stride, step.1));
        (pointer, offset) = (pointer.operand(0), offset.wrapping_add(bytes));
    }
    let (mut places, word) = (Vec::new(), module.pointer_bytes());
    if let Some(memory) =
        pointer.as_variable().and_then(|it| module.constant_bytes(it.initializer()?))
    {
        let words =
            (0..).step_by(word as usize).map_while(|at| Some((at, memory.number(at, word)?)));
        places.extend(words.filter(|it| is_function(module, it.1)).map(|it| it.0 as i64));
        places.extend(memory.pointers.iter().map(|it| it.0 as i64));
    } else if pointer.is(Opcode::Alloca) {
        add_stored_addresses(module, pointer, 0, &mut places);
    }
    let distance = |place: i64| match stride {
        0 => place.wrapping_sub(offset) as u64,
        _ => place.wrapping_sub(offset).rem_euclid(stride as i64) as u64,
    };
    // A stride of bytes says nothing of which field is read.
    stride.is_multiple_of(word) && places.into_iter().any(|place| distance(place) < len)
}

/// Adds the offsets in a local at which the kernel stores an address of its own.
fn add_stored_addresses(module: &Module, pointer: Value, offset: i64, places: &mut Vec<i64>) {
    for user in pointer.users() {
        if user.is(Opcode::GetElementPtr) && module.element_offset(user).1.is_empty() {
            add_stored_addresses(module, user, offset + module.element_offset(user).0, places);
        } else if user.is(Opcode::Store) && user.operand(1) == pointer {
            let stored = base(user.operand(0));
            let is_own = !stored.is_instruction() || stored.is(Opcode::Alloca);
            places.extend(
                (is_own && is_address(module, stored, &mut HashSet::new())).then_some(offset),
            );
        }
    }
}
