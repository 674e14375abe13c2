//! Makes `khal_std::Active` the backend of one target.
//!
//! ```text
//! %target = call i32 @khal_core::chosen::target()
//! switch i32 %target, label %other [i32 0, label %cuda   =>   call void @Cuda::barrier()
//!                                   i32 1, label %spirv]
//! ```
//!
//! The calls of the other backends go before anything is bound or linked for them. Only the functions
//! that ask for the target are simplified, and each of those holds at most one call on any path.

use khal_core::chosen::TARGETS;

use crate::llvm::{Module, Value};

/// What `khal-std` calls for the table of a backend from another crate.
const OUTSIDE: &str = "khal.backend";

/// The symbol that `export_backend!` defines for `target`, unless `Active` has a backend for it.
pub fn export(target: &str) -> Option<String> {
    (!TARGETS.contains(&target)).then(|| format!("{OUTSIDE}.{target}"))
}

pub fn backend(module: &Module, target: &str) {
    let index = TARGETS.iter().position(|name| *name == target).unwrap_or(TARGETS.len());
    let index = Value::u32(index as u32);
    for query in module.functions().into_iter().filter(|it| it.name().contains("6chosen6target")) {
        if query.path() != "khal_core::chosen::target" {
            continue;
        }
        query.define(|_, _| index);
        for call in query.calls().into_iter().filter(|call| !call.users().is_empty()) {
            call.replace_uses(index);
            call.block().function().run("simplifycfg").expect("the pass exists");
        }
    }
    let export = export(target).and_then(|name| module.function(&name));
    if let Some((outside, export)) = module.function(OUTSIDE).zip(export) {
        outside.value().replace_uses(export.value());
    }
}
