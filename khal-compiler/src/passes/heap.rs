//! Gives each lane a heap: a local array, and `khal-std`'s allocator in place of the program's.
//!
//! ```text
//!                                            %arena = alloca [8200 x i8]
//!                                            store i64 0, ptr %arena
//! %p = call @__rust_alloc(%size, 8)    =>    %p = call @khal.allocate(%arena, 8192, %size, 8)
//!                                            if %p == null { panic }
//! ```
//!
//! No block can outlive its lane or reach another: a type that is shared has no destructor, and `pointers`
//! refuses a kernel that stores an address in one.

use crate::intrinsic::{Callee, Common};
use crate::llvm::{Builder, Function, IntPredicate, Type, Value};
use crate::passes::panics;
use crate::{Kernel, Symbol};

/// The path of the panic for a heap that is full.
pub const IS_FULL: &str = "heap_is_full";

/// The allocator's first node, and the unit of its sizes.
const GRANULE: u64 = 8;

/// Gives a body to `function` if it is one of the global allocator's.
pub fn bind(function: Function, symbol: &Symbol) {
    let Some(name) = symbol.path.rsplit("::").next().and_then(|it| it.strip_prefix("__rust_"))
    else {
        return;
    };
    let helper = match name {
        "alloc" | "alloc_zeroed" => "khal.allocate",
        "realloc" => "khal.reallocate",
        "dealloc" => "khal.deallocate",
        _ if name.starts_with("no_alloc_shim") => {
            return function.define(|_, _| Value::bool(false));
        }
        _ => return,
    };
    function.define(|b, arguments| {
        let heap = [
            Common::Arena.call(b, Type::pointer(0), &[]),
            Common::ArenaBytes.call(b, Type::int(32), &[]),
        ];
        let own = if name == "dealloc" { &arguments[..2] } else { arguments };
        let block = b.call_named(helper, function.result_type(), &[&heap, own].concat(), &[]);
        if name == "dealloc" {
            return block;
        }
        let (full, rest) = (function.append_block(), function.append_block());
        b.branch_if(b.compare(IntPredicate::Eq, block, Value::zero(block.ty())), full, rest);
        b.go_to(full);
        panics::call(b, IS_FULL);
        b.unreachable();
        b.go_to(rest);
        if name == "alloc_zeroed" {
            let fill = [block, Value::zero(Type::int(8)), arguments[0], Value::bool(false)];
            b.intrinsic("llvm.memset", &[block.ty(), arguments[0].ty()], &fill);
        }
        block
    });
}

/// Adds an arena with room for `bytes`, if the kernel uses one.
pub fn allocate(kernel: &Kernel<'_>, bytes: u64) {
    let calls = |intrinsic: Common| {
        let calls = intrinsic.calls_in(&kernel.module).into_iter();
        Vec::from_iter(calls.filter(|call| call.block().function() == kernel.entry()))
    };
    let (bytes, users) = (bytes.next_multiple_of(GRANULE), calls(Common::Arena));
    calls(Common::ArenaBytes).into_iter().for_each(|call| call.replace(Value::u32(bytes as u32)));
    if !users.is_empty() {
        let b = Builder::before(kernel.entry().entry().start());
        let arena = b.alloca(Type::int(8).array(GRANULE + bytes));
        arena.set_alignment(16);
        b.store(Value::u64(0), arena, 16);
        users.into_iter().for_each(|call| call.replace(arena));
    }
}
