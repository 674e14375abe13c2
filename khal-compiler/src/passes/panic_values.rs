//! Gives a fault the values of its panic's message, as far as they fit in its words.
//!
//! ```text
//! call @panic_bounds_check(i64 %i, i64 %len, ..)    =>    call @khal.fault_with(i32 0, i64 %i, i64 %len, ..)
//!                                                         site 0: "the len is {1} but the index is {0}"
//! ```
//!
//! It only reads what the panic would have read.

use khal_runtime::format::{Format, Piece, Style};

use crate::Symbol;
use crate::llvm::{Module, Type, Value};
use crate::passes::faults::WORDS;
use crate::passes::formats::{Draft, Source};
use crate::passes::panic_messages::{resolve, stored_pair, string};

/// The message of `call`, which panics by calling the function at `path`, and the words that go with it.
pub fn of(module: &Module, call: Value, path: &str) -> Option<(Format, Vec<Value>)> {
    let mut draft = Draft::new(module, call, Some(8 * WORDS));
    let callee = call.callee_name()?;
    let symbol = callee.rsplit(' ').next()?.split('.').next()?;
    let types = Symbol::parse(&format!("{:#}", rustc_demangle::demangle(symbol))).generics;
    let arguments = Vec::from_iter(call.arguments().into_iter().map(|it| resolve(module, it)));
    match (path.rsplit("::").next()?, &arguments[..], &types[..]) {
        ("panic_bounds_check", &[index, len, _], _) => {
            draft.text("index out of bounds: the len is ");
            draft.number(len);
            draft.text(" but the index is ");
            draft.number(index);
        }
        ("slice_index_fail", &[start, end, len, _], _) => {
            [start, end, len].into_iter().try_for_each(|word| draft.word(word).map(drop))?;
            draft.format.pieces.push(Piece::BadRange);
        }
        ("len_mismatch_fail", &[destination, source, _], _) => {
            draft.text("copy_from_slice: source slice length (");
            draft.number(source);
            draft.text(") does not match destination slice length (");
            draft.number(destination);
            draft.text(")");
        }
        ("panic_fmt" | "panic_nounwind_fmt", &[template, array, ..], _) => {
            draft.arguments(template, array);
        }
        (name @ ("panic_display" | "unreachable_display"), &[address, _], [ty]) => {
            if name == "unreachable_display" {
                draft.text("internal error: entered unreachable code: ");
            }
            match stored_pair(module, address).filter(|_| ty == "core::fmt::Arguments") {
                Some([template, array]) => draft.arguments(template, array),
                None => draft.value(ty, address, Style::Display),
            }
        }
        ("assert_failed", &[kind, left, right, template, array, _], [left_type, right_type]) => {
            draft.text(&format!(
                "assertion `left {}= right` failed",
                ["!", "="][usize::from(kind.is_zero())]
            ));
            if !template.is_zero() {
                draft.text(": ");
                draft.arguments(template, array);
            }
            draft.text("\n  left: ");
            draft.value(left_type, left, Style::Debug);
            draft.text("\n right: ");
            draft.value(right_type, right, Style::Debug);
        }
        ("unwrap_failed", &[text, len, error, vtable, _], _) => {
            let vtable =
                module.constant_bytes(module.constant_address(vtable)?.0.initializer()?)?;
            draft.text(&(string(module, text, len)? + ": "));
            draft.formatted_by(vtable.pointers.last()?.1.as_function(), error);
        }
        _ => return None,
    }
    let words = pack(&draft, call);
    Some((draft.format, words))
}

/// The bytes of the arguments, one after another, in as few words as hold them.
fn pack(draft: &Draft<'_>, call: Value) -> Vec<Value> {
    let as_word =
        |source: &Source| if let Source::Word(word) = source { Some(*word) } else { None };
    if let Some(words) = draft.sources.iter().map(as_word).collect() {
        return words;
    }
    let (b, word) = (&draft.builder, Type::int(64));
    let start = call.block().function().entry().start();
    let local = crate::llvm::Builder::before(start).alloca(word.array(WORDS as u64));
    let at = |offset: usize| b.offset(local, Value::u64(offset as u64));
    (0..WORDS).for_each(|index| _ = b.store(Value::u64(0), at(8 * index), 8));
    let mut end = 0;
    for (source, shape) in draft.sources.iter().zip(&draft.format.arguments) {
        match *source {
            Source::Word(value) => b.store(value, at(end), 1),
            Source::Memory { address, bytes } => {
                let (types, plain) = ([address.ty(), address.ty(), bytes.ty()], Value::bool(false));
                b.intrinsic("llvm.memcpy", &types, &[at(end), address, bytes, plain])
            }
        };
        end += shape.size().expect("it was given room");
    }
    (0..end.div_ceil(8)).map(|index| b.load(word, at(8 * index), 8)).collect()
}
