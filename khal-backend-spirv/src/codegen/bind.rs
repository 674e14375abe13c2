//! Gives bodies to the functions of `spirv_std::arch` and of the backend's `built_in`. An atomic
//! becomes LLVM's own instruction, and anything else a call to an [`Intrinsic`].
//!
//! ```llvm
//! define @spirv_std::arch::memory_barrier::<1, 24904>() {
//!   <panics on the host>          =>      call void @khal.shader.fence.device.0x6148()
//! }
//! ```
//!
//! At opt-level 0 rustc inlines none of these functions, so every use of one is still a call.

use std::sync::atomic::Ordering::Relaxed;

use khal_compiler::Symbol;
use khal_compiler::intrinsic::has_feature;
use khal_compiler::llvm::{AtomicOperation, Function, Value};
use khal_compiler::shader::intrinsic::{Intrinsic, MemoryOrder, SubgroupOp};
use khal_compiler::shader::maths;
use khal_core::{Scope, Semantics};

use crate::abi::DOT_PRODUCT;

pub fn intrinsic(function: Function, symbol: &Symbol) {
    if let Some(name) = symbol.within("khal_backend_spirv::intrinsics::built_in") {
        if name == "matrix_product" {
            return function.forward_to(
                super::products::PLACEHOLDER,
                &["convergent", "nomerge", "willreturn"],
            );
        }
        return Intrinsic::from_name(name).expect("each is named after one").bind(function);
    }
    if maths::bind(function, symbol) {
        return;
    }
    if let Some(name) = symbol.within("khal_core::dot::native") {
        return match Intrinsic::from_name(name) {
            Some(dot) => dot.bind(function),
            None => function.define(|builder, _| has_feature(builder, DOT_PRODUCT)),
        };
    }
    let Some(name) = symbol.within("spirv_std::arch") else { return };
    let bound = match name {
        "control_barrier" | "memory_barrier" => barrier(function, &symbol.generics),
        _ if name.starts_with("subgroup_") => subgroup(function, name),
        _ if name.starts_with("atomic_") => atomic(function, name, &symbol.generics),
        _ => return,
    };
    // With the host's body the kernel would compile, and then panic. `emit` refuses this call.
    if bound.is_none() {
        let name = format!("khal.unsupported.{name}.{}", symbol.generics.join("."));
        function.forward_to(&name, &[]);
    }
}

/// The generic arguments are SPIR-V's numbers: for a control barrier the execution scope, and then
/// the memory scope and the semantics.
fn barrier(function: Function, generics: &[String]) -> Option<()> {
    let numbers: Vec<u32> = generics.iter().map(|it| it.parse().ok()).collect::<Option<_>>()?;
    let (execution, &[scope, semantics]) = numbers.split_last_chunk()?;
    let (scope, semantics) = (Scope::from_u32(scope)?, Semantics::from_bits(semantics)?);
    let intrinsic = match execution.first().copied().map(Scope::from_u32) {
        None => Intrinsic::Fence,
        Some(Some(Scope::Workgroup)) => Intrinsic::WorkgroupBarrier,
        Some(Some(Scope::Subgroup)) => Intrinsic::SubgroupBarrier,
        Some(_) => return None,
    };
    intrinsic(MemoryOrder { scope, semantics }).bind(function);
    Some(())
}

fn subgroup(function: Function, name: &str) -> Option<()> {
    match Intrinsic::from_name(name)? {
        // Depending on the host's ABI, the mask is returned or written through a first parameter.
        ballot @ Intrinsic::Subgroup(SubgroupOp::Ballot) => {
            function.define(|builder, arguments| {
                let (result, predicate) = arguments.split_at(arguments.len() - 1);
                let mask = ballot.call(builder, predicate);
                result.first().map_or(mask, |&result| builder.store(mask, result, 4))
            })
        }
        scalar if function.result_type().bits().is_some() => scalar.bind(function),
        _ => return None,
    }
    Some(())
}

/// The generic arguments start with the type and the scope. The semantics are always relaxed.
fn atomic(function: Function, name: &str, generics: &[String]) -> Option<()> {
    let [ty, scope, ..] = generics else { return None };
    let scope = if scope.parse() == Ok(Scope::Workgroup as u32) { "block" } else { "device" };
    let bytes = if ty.ends_with("32") { 4 } else { 8 };
    let relaxed = |access: Value| {
        access.set_atomic(Relaxed, scope);
        access
    };
    match name {
        "atomic_load" => function
            .define(|b, arguments| relaxed(b.load(function.result_type(), arguments[0], bytes))),
        "atomic_store" => {
            function.define(|b, arguments| relaxed(b.store(arguments[1], arguments[0], bytes)));
        }
        "atomic_compare_exchange" => function.define(|b, arguments| {
            b.compare_exchange(arguments[0], arguments[2], arguments[1], Relaxed, scope)
        }),
        _ => {
            let operation = update(name)?;
            function.define(|b, arguments| {
                b.atomic(operation, arguments[0], arguments[1], Relaxed, scope)
            });
        }
    }
    Some(())
}

fn update(name: &str) -> Option<AtomicOperation> {
    Some(match name {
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
        _ => return None,
    })
}
