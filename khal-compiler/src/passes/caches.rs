//! Gives each lane its own copy of the statics in which libraries keep the result of testing the host's features.
//!
//! ```text
//!                                               %find = alloca ptr
//! @FIND = global ptr @detect                    store ptr @detect, ptr %find
//! %f = load atomic ptr, ptr @FIND       =>      %f = load ptr, ptr %find
//! store atomic ptr @sse2, ptr @FIND             store ptr @sse2, ptr %find
//! ```
//!
//! Every lane then finds the cache empty, and makes the test, which is a constant. The library allows for that,
//! as any number of threads can find it empty at once. A static is such a cache if a function that makes a test
//! uses it, and if the kernel both loads it and stores a constant to it, atomically, and does nothing else with it.

use std::collections::HashSet;

use crate::Kernel;
use crate::llvm::{Builder, Function, Global, Module, Opcode, Value};
use crate::passes::bind::is_feature_test;
use crate::passes::panics;

/// The path of the panic in code for a feature of the host.
pub const NEEDS_FEATURE: &str = "needs_host_feature";

/// How many calls can lie between a cache's user and its test.
const MOST_CALLS: usize = 3;

/// The names of the mutable statics that code near a feature test uses. It needs the calls before inlining.
pub fn candidates(module: &Module) -> HashSet<String> {
    let mut testers: HashSet<Function> =
        module.functions().into_iter().filter(|it| is_feature_test(*it)).collect();
    for _ in 0..MOST_CALLS {
        let calls = Vec::from_iter(testers.iter().flat_map(|function| function.calls()));
        testers.extend(calls.into_iter().map(|call| call.block().function()));
    }
    let operands = testers.into_iter().flat_map(Function::instructions).flat_map(Value::operands);
    let statics = operands.filter_map(Value::as_variable).filter(|it| !it.is_read_only());
    statics.map(|variable| variable.name()).collect()
}

/// In a kernel that tests for features, makes the code for them a panic. The tests keep lanes out of it, but
/// the optimiser cannot see that once their result is a field in memory.
pub fn cut_optional_code(module: &Module) {
    const ENDINGS: [&str; 6] = ["_sse2", "_ssse3", "_sse41", "_avx2", "_avx512", "_neon"];
    let functions = module.functions();
    // The others are the tests of `cpufeatures` and of blake3.
    let names = ["8init_get", "8Platform6detect"];
    let tests = |it: &Function| is_feature_test(*it) || names.iter().any(|n| it.name().contains(n));
    if !functions.iter().any(tests) {
        return;
    }
    for function in functions.into_iter().filter(|it| it.is_declaration()) {
        let name = function.name();
        let is_optional = match name.strip_prefix("llvm.x86.") {
            Some(name) => !name.starts_with("sse.") && !name.starts_with("sse2."),
            None => ENDINGS.iter().any(|ending| name.ends_with(ending)),
        };
        for call in function.calls().into_iter().filter(|it| is_optional && it.is(Opcode::Call)) {
            panics::call(&Builder::before(call), NEEDS_FEATURE);
            call.erase();
        }
    }
}

/// Keeps those of the `candidates` that are caches, and has the kernel start by emptying them.
pub fn reset(kernel: &Kernel<'_>, candidates: &mut HashSet<String>) {
    let mut caches = kernel.module.variables();
    caches.retain(|it| candidates.contains(&it.name()) && is_cache(*it));
    *candidates = caches.iter().map(|cache| cache.name()).collect();
    for cache in caches {
        cache.users().into_iter().for_each(Value::make_plain);
        let empty = cache.initializer().expect("it is defined");
        Builder::before(kernel.entry().entry().start()).store(empty, cache.value(), 1);
    }
}

/// Replaces each of the `caches` by a local, once all its users have been inlined.
pub fn make_local(kernel: &Kernel<'_>, caches: &HashSet<String>) {
    for cache in kernel.module.variables().into_iter().filter(|it| caches.contains(&it.name())) {
        let local = Builder::before(kernel.entry().entry().start()).alloca(cache.value_type());
        local.set_alignment(16);
        let is_own = |it: &Value| it.is_instruction() && it.block().function() == kernel.entry();
        for access in cache.users().into_iter().filter(is_own) {
            let uses = access.operands().into_iter().enumerate().filter(|it| it.1 == cache.value());
            uses.for_each(|(index, _)| access.set_operand(index, local));
        }
    }
}

fn is_cache(variable: Global) -> bool {
    let (stores, loads): (Vec<Value>, Vec<Value>) =
        variable.users().into_iter().partition(|user| user.is(Opcode::Store));
    let is_atomic = |access: &Value| access.is_instruction() && access.ordering().is_some();
    let is_fixed = |value: Value| value.is_constant() && value != variable.value();
    !(variable.is_declaration() || stores.is_empty() || loads.is_empty())
        && stores.iter().all(|store| is_atomic(store) && is_fixed(store.operand(0)))
        && loads.iter().all(|load| is_atomic(load) && load.is(Opcode::Load))
}
