//! Refuses what cannot run on a device, since LLVM's back ends abort the process on such code.
//!
//! ```text
//! call void @std::fs::read(..)         =>    error: a kernel cannot call `std::fs::read`
//! %n = load atomic i32, ptr @COUNT     =>    error: a kernel cannot use the static `COUNT`
//! ```
//!
//! It runs after optimisation, so code that cannot be reached does not count. It accepts only calls
//! to intrinsics, locals of a fixed size, workgroup memory, and constant data that points to
//! nothing but constant data.

use std::collections::HashSet;

use crate::intrinsic::{Callee, Common, maths_name};
use crate::llvm::{Global, Linkage, Module, Opcode, TypeKind, Value};
use crate::{Error, Kernel, Result, WORKGROUP_SPACE};

const CPU_ALONE: &str = "to run a kernel on the CPU alone, where this works, mark it \
                         `#[kernel(targets(cpu))]` or build with KHAL_TARGETS=cpu";

/// Makes mutable statics externally visible. With internal linkage the optimiser would assume that
/// the kernel is their only user, fold loads to the initial value and drop stores, and [`check`] would
/// find nothing to refuse.
///
/// The levels of `log` and `tracing` do keep their initial value, off. So a kernel can call a
/// library that logs, and on a device it logs nothing.
pub fn share_mutable_statics(kernel: &Kernel<'_>) {
    const LOG_LEVELS: [&str; 2] =
        ["log::MAX_LOG_LEVEL_FILTER", "tracing_core::metadata::MAX_LEVEL"];
    for variable in kernel.module.variables() {
        let is_static = variable.ty().kind() == TypeKind::Pointer(0) && !variable.is_declaration();
        if is_static && !variable.is_read_only() && !LOG_LEVELS.contains(&&*variable.path()) {
            variable.set_linkage(Linkage::OnDemand);
        }
    }
}

pub fn check(kernel: &Kernel<'_>) -> Result<()> {
    let instructions = kernel.entry().instructions();
    // The clearest error comes first: direct calls, which name a function, then indirect calls, and
    // last the vtables and statics that such calls bring with them.
    if let Some(&print) = instructions.iter().find(|call| Common::Unprintable.is_called_by(**call))
    {
        let what =
            kernel.module.constant_string(print.operand(0), print.operand(1).as_u64().unwrap_or(0));
        let what = format!("a kernel cannot print {} on a GPU", what.unwrap_or_default());
        let hint = format!(
            "print its fields, as numbers, `bool`, `char`, `&str`, or arrays and slices of them; {CPU_ALONE}"
        );
        return Err(Error::unsupported(print, what, &hint));
    }
    let calls = || instructions.iter().copied().filter(|call| call.called().is_some());
    calls().filter(|call| call.callee().is_some()).try_for_each(call)?;
    calls().try_for_each(call)?;
    let mut seen = HashSet::new();
    for &instruction in &instructions {
        if instruction.is(Opcode::Alloca) && !instruction.operand(0).is_constant() {
            return Err(Error::unsupported(
                instruction,
                "a local has no fixed size",
                "use an array",
            ));
        }
        let is_call = instruction.called().is_some();
        for operand in if is_call { instruction.arguments() } else { instruction.operands() } {
            if operand.is_constant() {
                constant(&kernel.module, instruction, operand, &mut seen)?;
            }
        }
    }
    Ok(())
}

fn call(call: Value) -> Result<()> {
    let refuse = |what: &str, hint| Err(Error::unsupported(call, what, hint));
    let Some(callee) = call.callee() else {
        return match call.called().and_then(Value::as_assembly) {
            Some(_) => refuse("a kernel cannot run the host's assembly", PORTABLE),
            None => refuse(
                "a kernel cannot call through this function pointer or `dyn`, since none of its targets is in the kernel",
                "make the pointer in the kernel, or in a `static` that it reads",
            ),
        };
    };
    let (name, path) = (callee.name(), callee.path());
    let has = |words: &[&str]| words.iter().any(|word| path.contains(word));
    if !callee.is_declaration() {
        refuse(&format!("`{path}` is recursive, and the kernel sets no `recursion_depth`"), LIMIT)
    } else if Common::Arena.is_called_by(call) || Common::ArenaBytes.is_called_by(call) {
        refuse("the kernel allocates memory, and sets no `heap_bytes`", LIMIT)
    } else if name.starts_with("llvm.threadlocal") {
        refuse("a kernel cannot use a thread-local variable", "use a local, or workgroup memory")
    } else if ["llvm.x86.", "llvm.aarch64.", "llvm.arm."].iter().any(|host| name.starts_with(host))
    {
        refuse(&format!("a kernel cannot use the host's instruction `{name}`"), PORTABLE)
    } else if name.starts_with("llvm.")
        || (name.starts_with(Common::PREFIX) && maths_name(&name).is_none())
    {
        Ok(())
    } else if has(&["_print", "_eprint"]) {
        refuse("a kernel cannot print on this target", CPU_ALONE)
    } else if has(&["std::"]) {
        refuse(
            &format!("a kernel cannot call `{path}`, which needs an operating system"),
            CPU_ALONE,
        )
    } else {
        refuse(&format!("a kernel cannot call `{path}`, which is not Rust code"), CPU_ALONE)
    }
}

const LIMIT: &str = "set that option of `#[kernel]`";

const PORTABLE: &str =
    "use portable code; many crates have a feature that turns their assembly off";

/// Checks the variables that `value` points into, and those that they point into.
fn constant(module: &Module, user: Value, value: Value, seen: &mut HashSet<Global>) -> Result<()> {
    let Some(variable) = value.as_variable() else {
        if let Some(function) = value.as_function() {
            let what =
                format!("a kernel cannot keep a pointer to the function `{}`", function.path());
            return Err(Error::unsupported(user, what, "use generics, or an enum and `match`"));
        }
        return value
            .operands()
            .into_iter()
            .try_for_each(|part| constant(module, user, part, seen));
    };
    if !seen.insert(variable) || value.ty().kind() == TypeKind::Pointer(WORKGROUP_SPACE) {
        return Ok(());
    }
    match variable.initializer().filter(|_| variable.is_read_only()) {
        Some(contents) if module.constant_bytes(contents).is_some() => {
            constant(module, user, contents, seen)
        }
        _ => {
            let what =
                format!("a kernel cannot use the static `{}`, which can change", variable.path());
            Err(Error::unsupported(user, what, "a device has its own memory; pass a buffer"))
        }
    }
}
