//! The bodies of the intrinsics. Atomics become LLVM's own; the rest become calls that `emit` knows
//! by name, with their constants in the name so that no pass can make those variable.

use std::sync::atomic::Ordering::Relaxed;

use khal_compiler::llvm::{AtomicOperation, Builder, Function, Type, Value};
use khal_compiler::{Kernel, Symbol};
use spirv::Scope;

pub const PREFIX: &str = "khal.spirv.";

/// Calls the instruction `name`.
pub fn call(
    builder: &Builder,
    name: &str,
    ty: Type,
    arguments: &[Value],
    attributes: &[&str],
) -> Value {
    builder.call_named(&format!("{PREFIX}{name}"), ty, arguments, attributes)
}

/// Reads a `u32` that is fixed for the lane.
pub fn built_in(builder: &Builder, name: &str) -> Value {
    call(builder, name, Type::int(32), &[], &["pure"])
}

/// The name of the instruction that `call` stands for.
pub fn name(call: Value) -> Option<String> {
    call.callee_name()?.strip_prefix(PREFIX).map(str::to_owned)
}

pub fn intrinsic(function: Function, symbol: &Symbol) {
    let forward =
        |name: &str, attributes| function.forward_to(&format!("{PREFIX}{name}"), attributes);
    let among_lanes = &["convergent", "opaque", "willreturn"];
    if let Some(name) = symbol.within("khal_backend_spirv::intrinsics::built_in") {
        return forward(name, &["pure"]);
    }
    if let Some(name @ ("recip_estimate" | "rsqrt_estimate")) =
        symbol.path.strip_prefix("khal.math.")
    {
        return forward(name, &["pure"]);
    }
    let Some(name) = symbol.within("spirv_std::arch") else { return };
    let full = [&[name.to_owned()], &symbol.generics[..]].concat().join(".");
    match name {
        "control_barrier" => forward(&full, &["convergent", "willreturn"]),
        "memory_barrier" => forward(&full, &["willreturn"]),
        "subgroup_ballot" => function.define(|builder, arguments| {
            let mask =
                call(builder, name, Type::int(128), &arguments[arguments.len() - 1..], among_lanes);
            if arguments.len() == 2 { builder.store(mask, arguments[0], 4) } else { mask }
        }),
        _ if name.starts_with("subgroup_") => forward(&full, among_lanes),
        _ if name.starts_with("atomic_") => atomic(function, name, &symbol.generics),
        _ => {}
    }
}

fn atomic(function: Function, name: &str, generics: &[String]) {
    let scope =
        if generics[1] == (Scope::Workgroup as u32).to_string() { "block" } else { "device" };
    let bytes = if generics[0].ends_with("32") { 4 } else { 8 };
    let plain = |access: Value| {
        access.set_atomic(Relaxed, scope);
        access
    };
    function.define(|b, arguments| {
        let operation = match name {
            "atomic_load" => return plain(b.load(function.result_type(), arguments[0], bytes)),
            "atomic_store" => return plain(b.store(arguments[1], arguments[0], bytes)),
            "atomic_compare_exchange" => {
                return b.compare_exchange(
                    arguments[0],
                    arguments[2],
                    arguments[1],
                    Relaxed,
                    scope,
                );
            }
            "atomic_exchange" => AtomicOperation::Swap,
            "atomic_i_add" => AtomicOperation::Add,
            "atomic_i_sub" => AtomicOperation::Sub,
            "atomic_f_add" => AtomicOperation::FAdd,
            "atomic_s_min" => AtomicOperation::Min,
            "atomic_s_max" => AtomicOperation::Max,
            "atomic_u_min" => AtomicOperation::UMin,
            "atomic_u_max" => AtomicOperation::UMax,
            "atomic_and" => AtomicOperation::And,
            "atomic_or" => AtomicOperation::Or,
            "atomic_xor" => AtomicOperation::Xor,
            _ => return call(b, name, function.result_type(), arguments, &[]),
        };
        b.atomic(operation, arguments[0], arguments[1], Relaxed, scope)
    });
}

/// Tells the optimiser the ranges of the built-in values, which settles many bounds checks.
pub fn describe_built_ins(kernel: &Kernel<'_>) {
    for call in kernel.entry().instructions() {
        match name(call).as_deref() {
            Some("local_index") => call.set_result_range(0, kernel.workgroup_lanes().into()),
            Some("subgroup_size") => call.set_result_range(4, 129),
            Some(name) if name.starts_with("workgroup_") => call.set_result_range(0, 1 << 31),
            _ => {}
        }
    }
}
