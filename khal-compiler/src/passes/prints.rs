//! Turns `print!` and `eprint!` into records in the device's log.
//!
//! ```text
//! call @std::io::_print("x = {:.2}", [&x])    =>    %at = call @khal.begin_record(i64 <id>, i64 2)
//!                                                   call @khal.append_argument(%at, ptr %x, i64 4)
//! ```
//!
//! The manifest keeps the format under its id, and the host formats the bytes as `core` would have. A message
//! with a type that the host does not know is left for validation to refuse, if it can be reached.

use khal_core::feature::PRINT_LOG;
use khal_runtime::format::Print;

use crate::cache::hash;
use crate::intrinsic::{Callee, Common};
use crate::llvm::{Builder, Function, Module, Opcode, Type, Value};
use crate::passes::formats::{Draft, Source};
use crate::{Kernel, Symbol};

/// Functions of `khal-std`. They are operands of each print, so they are linked only where one is.
const HELPERS: [&str; 2] = ["khal.begin_record", "khal.append_argument"];

/// If `function` prints a `fmt::Arguments`, makes it call [`Common::Print`].
pub fn bind(module: &Module, function: Function, symbol: &Symbol) {
    let is_error = match symbol.path.as_str() {
        "std::io::stdio::_print" => false,
        "std::io::stdio::_eprint" => true,
        _ => return,
    };
    let helpers = HELPERS.map(|name| module.refer_to(name).value());
    function.define(|builder, message| {
        Common::Print.call(
            builder,
            Type::void(),
            &[&helpers, &[Value::bool(is_error)][..], message].concat(),
        )
    });
}

pub fn find(function: Function) -> Vec<Value> {
    function.instructions().into_iter().filter(|call| Common::Print.is_called_by(*call)).collect()
}

pub fn lower(kernel: &mut Kernel<'_>, function: Function) {
    for call in find(function) {
        let helpers =
            [0, 1].map(|at| call.operand(at).as_function().expect("`bind` passed a function"));
        let (b, mut draft) = (Builder::before(call), Draft::new(&kernel.module, call, None));
        match call.arguments()[HELPERS.len()..] {
            [_, template, array] => draft.arguments(template, array),
            _ => draft.gap(None),
        }
        let (is_error, Draft { format, sources, left_out, .. }) =
            (!call.operand(2).is_zero(), draft);
        if let Some(what) = left_out {
            let text = [b.constant_bytes(what.as_bytes()), b.usize(what.len() as u64)];
            Common::Unprintable.call(&b, Type::void(), &text);
        } else {
            // JSON readers take numbers as `f64`.
            let print = Print { id: hash((is_error, &format)) >> 11, is_error, format };
            crate::intrinsic::require_feature(&b, PRINT_LOG);
            record(&b, helpers, print.id, &sources);
            if !kernel.shader.prints.contains(&print) {
                kernel.shader.prints.push(print);
            }
        }
        call.erase();
    }
}

fn record(b: &Builder, [begin, append]: [Function; 2], id: u64, sources: &[Source]) {
    let spans = sources.iter().map(|source| match *source {
        Source::Memory { address, bytes } => (address, bytes),
        Source::Word(_) => unreachable!("the arguments of a template are in memory"),
    });
    // Each has a word for its length.
    let words = spans.clone().fold(b.usize(0), |words, (_, bytes)| {
        let own = b.binary_with(Opcode::LShr, b.binary_with(Opcode::Add, bytes, 7), 2);
        b.binary(Opcode::Add, words, own)
    });
    let start = b.call(begin, &[Value::u64(id), words]);
    spans.fold(start, |at, (address, bytes)| b.call(append, &[at, address, bytes]));
}
