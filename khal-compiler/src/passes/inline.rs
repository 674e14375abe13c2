//! Inlines every call, removes landing pads, and promotes the locals of unoptimised code to SSA form.
//!
//! ```text
//! %y = invoke i32 @double(i32 %x)
//!        to label %next unwind label %drop      =>      %y = add i32 %x, %x
//! drop:                                                 br label %next
//!   landingpad ..
//! ```
//!
//! Nothing unwinds on a device: a panic ends its lane at once, and no destructor runs. Every
//! function is marked `convergent` until it is inlined, so that no call that holds a barrier is
//! duplicated.

use crate::llvm::{Builder, Function, Linkage, Module, Opcode, Type, TypeKind, Value};
use crate::{Kernel, Result};

/// Inlines every direct call that is not recursive, in all the functions of `module`.
pub fn everything(module: &Module) -> Result<()> {
    module.resolve_aliases();
    for function in module.functions().into_iter().filter(|f| !f.name().starts_with("llvm.")) {
        function.add_attribute("nounwind");
        if !function.is_declaration() {
            prepare(function);
        }
    }
    let variables = module.variables().into_iter().filter(|v| v.linkage() == Linkage::OnDemand);
    variables.for_each(|variable| variable.set_linkage(Linkage::Internal));
    module.run("function(simplifycfg,sroa)", None)?;
    module.functions().into_iter().for_each(Function::remove_personality);
    // Each callee is simplified once, before it is inlined, and not again in every caller.
    let tidy = "function(sroa,early-cse,instsimplify,simplifycfg)";
    module.run(&format!("globaldce,cgscc(inline<only-mandatory>,{tidy}),globaldce"), None)
}

fn prepare(function: Function) {
    if function.linkage() != Linkage::External {
        function.set_linkage(Linkage::Internal);
    }
    for name in ["noinline", "optnone", "optsize", "minsize", "cold", "uwtable", "nonlazybind"] {
        function.remove_attribute(name);
    }
    for name in ["target-cpu", "target-features", "probe-stack", "frame-pointer"] {
        function.set_string_attribute(name, None);
    }
    // Any function may hold a barrier, and until it is inlined only this stops a call to it from
    // being copied into both arms of a branch.
    function.add_attribute("convergent");
    function.add_attribute("alwaysinline");
    for call in function.instructions() {
        // Nothing interrupts a lane, so `compiler_fence` has nothing to order against.
        if call.is(Opcode::Fence) && call.has_scope("singlethread") {
            call.erase();
            continue;
        }
        let Some(callee) = call.called() else { continue };
        call.remove_call_attribute("noinline");
        if call.is(Opcode::Call) && callee.as_assembly().is_some_and(|text| is_blank(&text)) {
            remove_barrier(call, &callee.assembly_constraints());
        } else if callee.as_function().is_none() {
            call.add_call_attribute("nounwind");
        }
    }
}

/// Whether assembly has nothing but comments.
fn is_blank(text: &str) -> bool {
    let text = text.trim_start();
    match text.strip_prefix("/*") {
        Some(rest) => rest.split_once("*/").is_some_and(|(_, rest)| is_blank(rest)),
        None if text.starts_with('#') || text.starts_with("//") => {
            text.split_once('\n').is_none_or(|(_, rest)| is_blank(rest))
        }
        None => text.is_empty(),
    }
}

/// Blank assembly only hides values from the optimiser, as `black_box` does. Each output is the input that
/// shares its register, or else any value.
fn remove_barrier(call: Value, constraints: &str) {
    let b = Builder::before(call);
    let all = constraints.split(',').filter(|it| !it.starts_with('~'));
    let (outputs, inputs): (Vec<&str>, Vec<&str>) = all.partition(|it| it.starts_with('='));
    let output = |(index, ty): (usize, Type)| {
        let register = outputs[index].trim_start_matches(['=', '&']);
        let is_tied =
            |it: &&str| *it == index.to_string() || (it.starts_with('{') && *it == register);
        let input = inputs.iter().position(is_tied).map(|at| call.operand(at));
        match input.map(|input| (input, input.ty().is_pointer(), ty.is_pointer())) {
            None => Value::zero(ty),
            Some((input, true, false)) => b.cast(Opcode::PtrToInt, input, ty),
            Some((input, false, true)) => b.cast(Opcode::IntToPtr, input, ty),
            Some((input, ..))
                if let TypeKind::Int(bits) = ty.kind()
                    && !input.ty().is_float() =>
            {
                b.resize(input, bits, false)
            }
            Some((input, ..)) => b.cast(Opcode::BitCast, input, ty),
        }
    };
    match call.ty().kind() {
        TypeKind::Void => call.erase(),
        TypeKind::Struct(fields) => {
            let values = Vec::from_iter(fields.into_iter().enumerate().map(output));
            call.replace(b.aggregate(call.ty(), &values));
        }
        _ => call.replace(output((0, call.ty()))),
    }
}

/// Whether `call` goes through a pointer, or to a function with a body.
pub fn is_open_call(call: Value) -> bool {
    call.called().is_some_and(|callee| callee.as_function().is_none_or(|it| !it.is_declaration()))
}

/// Inlines until the entry calls nothing that has a body. Each round can devirtualise more calls
/// through function pointers and `dyn` references.
pub fn into_entry(kernel: &Kernel<'_>) -> Result<()> {
    for _ in 0..4 {
        everything(&kernel.module)?;
        if !kernel.entry().instructions().into_iter().any(is_open_call) {
            break;
        }
        simplify(&kernel.module)?;
    }
    kernel.entry().remove_attribute("alwaysinline");
    make_locals_plain(kernel.entry());
    Ok(())
}

/// Nothing else can see a lane's own variables, so `volatile` on them only keeps them in memory.
/// libm uses it to raise float exceptions, which a device does not have.
pub fn make_locals_plain(function: Function) {
    for access in function.instructions().into_iter().filter(|access| access.is_volatile()) {
        if access.operands().last().is_some_and(|pointer| pointer.is(Opcode::Alloca)) {
            access.set_volatile(false);
        }
    }
}

/// Cleans up after inlining. It runs with no target machine: LLVM disables jump threading for GPU
/// targets, and without that Rust's iterators do not become simple loops.
pub fn simplify(module: &Module) -> Result<()> {
    let round = "sroa,early-cse,simplifycfg,instcombine,jump-threading,correlated-propagation";
    module.run(&format!("function({round},scalarizer,{round},simplifycfg),globaldce"), None)
}

/// Inlines the functions that [`everything`] has already prepared, and leaves the rest as it is.
pub fn marked(module: &Module) -> Result<()> {
    module.run("always-inline,globaldce", None)
}
