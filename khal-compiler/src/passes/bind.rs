//! Replaces the functions that mean something else on a device.
//!
//! ```text
//! define @khal_core::compiled::status() {           define @khal_core::compiled::status() {
//!   <the host's body>                        =>       %block = call ptr @khal.status()
//! }                                                   ret ptr %block
//!                                                   }
//! ```
//!
//! At opt-level 0 rustc inlines nothing of these, so each use is still a call, and its symbol still
//! has its path. A library that detects the host's features is told that there are none, which it
//! must already handle.

use crate::intrinsic::{Callee, Common, Named, half_conversion, maths_name};
use crate::llvm::{Function, Module, Type, Value};
use crate::passes::{choose, heap, neon, panics, prints, x86};
use crate::{Symbol, Target};

pub fn all(module: &Module, target: &dyn Target) {
    choose::backend(module, target.name());
    for function in module.functions() {
        let symbol = Symbol::of(function);
        compiled(function, &symbol);
        host(function, &symbol);
        heap::bind(function, &symbol);
        if target.services().has_log {
            prints::bind(module, function, &symbol);
        }
        panics::cut(function, &symbol);
        target.bind(function, &symbol);
        neon::bind(function, &symbol);
        if symbol.path.starts_with("llvm.x86.") {
            function.calls().into_iter().for_each(|call| x86::lower(call, &symbol.path));
        }
    }
}

/// The functions of `khal_core::compiled`.
fn compiled(function: Function, symbol: &Symbol) {
    if let Some(intrinsic) = symbol.within("khal_core::compiled").and_then(Common::from_name) {
        intrinsic.bind(function);
    }
}

/// Whether `function` is one of the standard library's tests for a feature of the host.
pub fn is_feature_test(function: Function) -> bool {
    function.name().contains("__is_feature_detected")
}

/// Libraries choose the host's instructions at run time, and have portable code for a processor
/// with none.
fn host(function: Function, symbol: &Symbol) {
    // Every x86-64 processor has SSE2, so that test is a constant. It leads to a file of assembly.
    let asks_for_assembly = symbol.path == "blake3::platform::sse2_detected";
    if is_feature_test(function) || asks_for_assembly || asks_cpufeatures(function, symbol) {
        return function.define(|_, _| Value::bool(false));
    }
    // Their portable forms have many branches.
    if let Some(conversion) = half_conversion(symbol) {
        return Common::Convert(conversion).bind(function);
    }
    // These call themselves for a subnormal.
    if let Some(name @ ("frexp" | "frexpf")) = symbol.within("libm::math") {
        return function.forward_to(name, &["pure"]);
    }
    let intrinsic = match (symbol.within("libm::math::arch"), maths_name(&symbol.path)) {
        (Some("sqrt" | "sqrtf"), _) | (_, Some("native_sqrt" | "native_sqrtf")) => "llvm.sqrt",
        (Some("fma" | "fmaf"), _) => "llvm.fma",
        (_, Some("mad" | "madf")) => "llvm.fmuladd",
        (Some("rint" | "rintf"), _) => "llvm.roundeven",
        _ => return,
    };
    function
        .define(|builder, arguments| builder.intrinsic(intrinsic, &[arguments[0].ty()], arguments));
}

/// The `cpufeatures` macro writes these two into its user's crate, around a static that keeps what
/// `cpuid` said.
fn asks_cpufeatures(function: Function, symbol: &Symbol) -> bool {
    let module = symbol.path.strip_suffix("::init_get");
    let module =
        module.or_else(|| symbol.path.strip_prefix('<')?.strip_suffix("::InitToken>::get"));
    module.is_some_and(|module| {
        let operands = function.instructions().into_iter().flat_map(Value::operands);
        let mut statics = operands.filter_map(Value::as_variable);
        function.result_type() == Type::int(1)
            && statics.any(|variable| variable.path() == format!("{module}::STORAGE"))
    })
}
