//! Replaces the operations that a GPU has no instruction for by calls into `khal-math`.
//!
//! ```text
//! %s = call float @llvm.sin.f32(float %x)   =>   %s = call float @khal.math.sinf(float %x)
//! %r = frem double %x, %y                   =>   %r = call double @khal.math.fmod(%x, %y)
//! %q = udiv i128 %a, %b                     =>   %q = call i128 @khal.math.udiv128(%a, %b)
//! ```
//!
//! The calls are then inlined. Integer operations and conversions give the host's result, and
//! `docs/rust.md` bounds the error of each float function. Only [`relax`] goes beyond those bounds,
//! for a kernel that asks for `fast_math`.

use std::collections::HashSet;
use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use crate::cache::Cache;
use crate::intrinsic::{Callee, Common, Named, maths_name, maths_symbol};
use crate::link::Sources;
use crate::llvm::{Builder, Linkage, Machine, Module, Opcode, Type, Value};
use crate::passes::{bind, inline, panics, sine_cosine};
use crate::{Kernel, ProgramBitcode, Result, Target, discover};

/// The C names of the functions of `f64`. Those of `f32` end in an extra `f`.
const FUNCTIONS: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "exp",
    "exp10", "exp2", "expm1", "fdim", "fmod", "frexp", "hypot", "ldexp", "log", "log10", "log1p",
    "log2", "pow", "powi", "round", "sin", "sinh", "tan", "tanh",
];

/// Microsoft's C library has `hypot` under a name of its own.
fn standard_name(name: &str) -> &str {
    if name.starts_with("_hypot") { &name[1..] } else { name }
}

pub fn is_c_function(name: &str) -> bool {
    let name = standard_name(name);
    ["bcmp", "memcmp", "strlen"].contains(&name)
        || FUNCTIONS.contains(&name)
        || name.strip_suffix('f').is_some_and(|name| FUNCTIONS.contains(&name))
}

/// The bitcode of `khal-math` for `target`, with everything inlined into each of its functions.
pub fn library(
    program: &ProgramBitcode,
    pointer_bytes: u64,
    target: &dyn Target,
    cache: &Cache,
) -> Result<Vec<u8>> {
    let sources = program.crates.iter().filter(|rlib| rlib.is("khal_math") || rlib.is("libm"));
    let key: Vec<_> = sources.clone().map(crate::link::Crate::stamp).collect();
    let build = || {
        let module = Module::new("khal_math");
        module.set_machine(&Machine::gpu_with_pointer_bytes(pointer_bytes)?);
        let symbols = sources.flat_map(|rlib| &rlib.symbols);
        let mut names: Vec<String> =
            symbols.filter(|name| maths_name(name).is_some()).cloned().collect();
        names.sort();
        let declare = |name: &String| module.declare(name, Type::void().function(&[]), &[]).value();
        let table = Value::array(Type::pointer(0), &names.iter().map(declare).collect::<Vec<_>>());
        module.add_variable("exports", table.ty(), 0).set_initializer(table, true);
        let mut roots: HashSet<String> = names.into_iter().chain(["exports".to_owned()]).collect();
        program.link_kernels(&module, Sources::All, || {
            // A target's own version can replace a function only once its type is known.
            if module.functions().iter().any(|function| !function.is_declaration()) {
                bind::all(&module, target);
            }
            discover::keep_only(&module, &roots)
        })?;
        roots.remove("exports");
        discover::keep_only(&module, &roots)?;
        module.strip_debug_info();
        return_directly(&module);
        inline::everything(&module)?;
        for function in module.functions() {
            // These are the overflow and bounds checks of code that is tested never to fail them.
            panics::find(function).into_iter().for_each(|(call, _)| call.erase());
            inline::make_locals_plain(function);
        }
        inline::simplify(&module)?;
        // Beyond those over a few elements, the library's loops run only for rare arguments, so
        // unrolling them would only add code.
        let short_loops = "loop-unroll<O2;full-unroll-max=4;no-partial;no-runtime;no-peeling>";
        module.run(&format!("function(loop(loop-rotate),{short_loops})"), None)?;
        inline::simplify(&module)?;
        module.run("function(loop-simplify)", None)?;
        module
            .functions()
            .into_iter()
            .filter(|f| !f.is_declaration())
            .for_each(super::unroll::forbid);
        Ok(vec![module.to_bitcode()])
    };
    Ok(cache.get((key, target.settings()), build)?.remove(0))
}

/// A 32-bit program returns a 128-bit integer through a pointer. This gives each such function of the
/// library the signature that it has in a 64-bit one.
pub fn return_directly(module: &Module) {
    for indirect in module.functions() {
        let name = indirect.name();
        let is_wide = maths_name(&name).is_some_and(|name| name.ends_with("128"));
        if !is_wide || indirect.result_type() != Type::void() {
            continue;
        }
        indirect.set_name(&format!("indirect.{name}"));
        indirect.set_linkage(Linkage::Internal);
        let types = Vec::from_iter(indirect.parameters()[1..].iter().map(|it| it.ty()));
        let direct = module.declare(&name, Type::int(128).function(&types), &[]);
        direct.define(|b, arguments| {
            let result = b.alloca(Type::int(128));
            b.call(indirect, &[&[result], arguments].concat());
            b.load(Type::int(128), result, 16)
        });
        direct.set_linkage(Linkage::External);
    }
}

/// The function of `khal-math` that implements `instruction`, if no GPU has it natively.
fn replacement(instruction: Value) -> Option<String> {
    let ty = instruction.ty();
    let opcode = instruction.opcode()?;
    let source = || instruction.operand(0).ty().bits();
    let suffix = || if ty.bits() == Some(32) { "f" } else { "" };
    let is_wide = |bits: Option<u32>| bits.is_some_and(|bits| (65..=128).contains(&bits));
    match opcode {
        Opcode::FRem => Some(format!("fmod{}", suffix())),
        Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem if is_wide(ty.bits()) => {
            Some(format!("{opcode:?}128").to_lowercase())
        }
        Opcode::UIToFP if is_wide(source()) => Some(format!("u128_to_f{}", ty.bits()?)),
        Opcode::SIToFP if is_wide(source()) => Some(format!("i128_to_f{}", ty.bits()?)),
        Opcode::FPToUI if is_wide(ty.bits()) => Some(format!("f{}_to_u128", source()?)),
        Opcode::FPToSI if is_wide(ty.bits()) => Some(format!("f{}_to_i128", source()?)),
        Opcode::Call if let Some(Common::Convert(conversion)) = Common::of(instruction) => {
            Some(conversion.name())
        }
        Opcode::Call => {
            let name = instruction.callee().filter(|callee| callee.is_declaration())?.name();
            match *name.split('.').collect::<Vec<_>>() {
                [name] => is_c_function(name).then(|| standard_name(name).to_owned()),
                ["llvm", "exp2" | "log2" | "sin" | "cos", "f32"]
                    if instruction.allows_fast_math() =>
                {
                    None
                }
                ["llvm", "fptoui", "sat", "i128", float] => Some(format!("{float}_to_u128")),
                ["llvm", "fptosi", "sat", "i128", float] => Some(format!("{float}_to_i128")),
                ["llvm", name, "f32" | "f64", ..] if FUNCTIONS.contains(&name) => {
                    Some(format!("{name}{}", suffix()))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// Replaces instructions by the library's code. That code can call the library in turn, to a
/// depth of two. `also` names the replacements that only this target needs.
pub fn supply(kernel: &Kernel<'_>, also: fn(Value) -> Option<&'static str>) -> Result<()> {
    for round in 0..3 {
        let mut replaced = round == 0 && sine_cosine::pair(kernel)?;
        for instruction in kernel.entry().instructions().into_iter().filter(|i| !i.ty().is_vector())
        {
            if let Some(name) =
                replacement(instruction).or_else(|| also(instruction).map(From::from))
            {
                call_instead(instruction, &name);
                replaced = true;
            }
        }
        if !replaced {
            break;
        }
        kernel.module.link_needed(kernel.maths)?;
        for global in
            kernel.module.symbols().into_iter().filter(|g| g.linkage() == Linkage::OnDemand)
        {
            global.set_linkage(Linkage::Internal);
        }
        inline::marked(&kernel.module)?;
    }
    Ok(())
}

fn call_instead(instruction: Value, name: &str) {
    let builder = Builder::before(instruction);
    let is_call = instruction.is(Opcode::Call);
    let mut arguments = if is_call { instruction.arguments() } else { instruction.operands() };
    let (ty, signed) = (instruction.ty(), name.starts_with(['s', 'i']));
    // The optimiser can narrow a 128-bit operation to an odd width.
    let wide = |ty: Type| !ty.is_float() && name.contains("128");
    for argument in arguments.iter_mut().filter(|argument| wide(argument.ty())) {
        *argument = builder.resize(*argument, 128, signed);
    }
    let result = if wide(ty) { Type::int(128) } else { ty };
    let result = builder.call_named(&maths_symbol(name), result, &arguments, &[]);
    instruction.replace(match ty.bits().filter(|_| wide(ty)) {
        Some(bits) => builder.resize(result, bits, false),
        None => result,
    });
}

/// Keeps LLVM from computing these functions ahead of the `if` around them, which it takes to be cheap.
/// Each is tens of instructions, and more for the arguments that such an `if` often rules out.
pub fn forbid_speculation(kernel: &Kernel<'_>) {
    for function in kernel.module.functions() {
        let name = function.name();
        let stem = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next());
        if stem.is_some_and(|stem| stem == "sqrt" || FUNCTIONS.contains(&stem)) {
            function.remove_attribute("speculatable");
        }
    }
}

/// Lets a kernel's float operations be fused and approximated, and rewrites `f32` exponentials and
/// logarithms in base two, which GPUs have instructions for.
pub fn relax(kernel: &Kernel<'_>) {
    for call in kernel.entry().instructions() {
        let Some(name) = call.callee_name() else { continue };
        let builder = Builder::before(call);
        let scale = |value, by| builder.binary(Opcode::FMul, value, Value::float(call.ty(), by));
        let apply = |name, value| builder.intrinsic(name, &[call.ty()], &[value]);
        call.replace(match name.as_str() {
            "llvm.exp.f32" => apply("llvm.exp2", scale(call.operand(0), LOG2_E)),
            "llvm.exp10.f32" => apply("llvm.exp2", scale(call.operand(0), LOG2_10)),
            "llvm.log.f32" => scale(apply("llvm.log2", call.operand(0)), LN_2),
            "llvm.log10.f32" => scale(apply("llvm.log2", call.operand(0)), LOG10_2),
            _ => continue,
        });
    }
    kernel.entry().instructions().into_iter().for_each(Value::allow_fast_math);
}
