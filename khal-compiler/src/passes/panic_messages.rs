//! Recovers a panic's message at compile time, from the constant arguments of the call.
//!
//! The text is the host's, with `{}` in place of each value. How `core` passes a message is private
//! to it, so whatever does not look as expected gives `{}` too.

use khal_runtime::format::Piece;

use crate::intrinsic::{Callee, Common};
use crate::llvm::{Module, Opcode, Value};
use crate::passes::{caches, formats, heap};

const VALUE: &str = "{}";

/// The message of `call`, which panics by calling the function at `path`.
pub fn of(module: &Module, call: Value, path: &str) -> String {
    let name = path.rsplit("::").next().unwrap_or(path);
    if let Some(text) = fixed(name, path) {
        return text.to_owned();
    }
    let arguments: Vec<_> = call.arguments().into_iter().map(|it| resolve(module, it)).collect();
    let or_value = |text: Option<String>| text.unwrap_or_else(|| VALUE.to_owned());
    match (name, &arguments[..]) {
        ("panic_fmt" | "panic_nounwind_fmt", &[template, values, ..]) => {
            or_value(format_string(module, template, values))
        }
        ("panic_display", &[value, _]) => or_value(displayed(module, call, value)),
        ("unreachable_display", &[value, _]) => {
            let text = or_value(displayed(module, call, value));
            format!("internal error: entered unreachable code: {text}")
        }
        ("assert_failed" | "assert_failed_inner", &[kind, .., template, values, _]) => {
            let operator = if kind.is_zero() { "==" } else { "!=" };
            let text = match template.is_zero() {
                true => String::new(),
                false => format!(": {}", or_value(format_string(module, template, values))),
            };
            format!("assertion `left {operator} right` failed{text}\n  left: {{}}\n right: {{}}")
        }
        ("unwrap_failed", &[text, len, ..]) => {
            format!("{}: {VALUE}", or_value(string(module, text, len)))
        }
        ("panic" | "panic_str_2015" | "expect_failed" | "begin_panic", &[text, len, _]) => {
            or_value(string(module, text, len))
        }
        (_, &[text, len, ..])
            if let Some(text) = string(module, text, len).filter(|it| !it.is_empty()) =>
        {
            text
        }
        _ => format!("panicked in `{path}`"),
    }
}

/// The message of a panic function that holds its own. Its body has been removed, so they are listed.
fn fixed(name: &str, path: &str) -> Option<&'static str> {
    let is_overflow = path.contains("::overflow_panic::");
    let operation = name.strip_prefix("panic_const_").and_then(|it| it.strip_suffix("_overflow"));
    Some(match (name, operation.or(is_overflow.then_some(name))) {
        (_, Some("add")) => "attempt to add with overflow",
        (_, Some("sub")) => "attempt to subtract with overflow",
        (_, Some("mul")) => "attempt to multiply with overflow",
        (_, Some("div")) => "attempt to divide with overflow",
        (_, Some("rem")) => "attempt to calculate the remainder with overflow",
        (_, Some("neg")) => "attempt to negate with overflow",
        (_, Some("shl")) => "attempt to shift left with overflow",
        (_, Some("shr")) => "attempt to shift right with overflow",
        ("panic_const_div_by_zero", _) => "attempt to divide by zero",
        ("panic_const_rem_by_zero", _) => {
            "attempt to calculate the remainder with a divisor of zero"
        }
        ("panic_bounds_check", _) => "index out of bounds",
        ("slice_index_fail", _) => "range out of bounds",
        ("slice_error_fail", _) => "range out of bounds, or not on a char boundary",
        ("len_mismatch_fail", _) => {
            "copy_from_slice: source slice length ({}) does not match destination slice length ({})"
        }
        ("unwrap_failed", _) if path.contains("option") => {
            "called `Option::unwrap()` on a `None` value"
        }
        ("panic_for_nonpositive_argument", _) => "argument of integer logarithm must be positive",
        ("panic_for_negative_argument", _) => "argument of integer square root cannot be negative",
        ("panic_already_borrowed", _) => "RefCell already borrowed",
        ("panic_already_mutably_borrowed", _) => "RefCell already mutably borrowed",
        ("capacity_overflow" | "handle_error", _) if path.starts_with("alloc::") => {
            "capacity overflow"
        }
        (caches::NEEDS_FEATURE, _) => "this code needs a feature of the host's processor",
        (heap::IS_FULL, _) => "the lane's heap is full; raise the kernel's `heap_bytes`",
        _ => return None,
    })
}

/// The value that `value` is a copy of, looking through `extractvalue` and loads of locals. Inlining
/// leaves the first where a function returned a pair, such as a format template and its values, and
/// the second where a `&str` is passed to a panic by address.
pub fn resolve(module: &Module, value: Value) -> Value {
    // Each step goes to an earlier definition, except in a loop or in dead code.
    let steps = std::iter::successors(Some(value), |&value| match value.opcode()? {
        Opcode::ExtractValue => extracted(value),
        Opcode::Load => loaded(module, value),
        _ => None,
    });
    steps.take(32).last().unwrap_or(value)
}

fn extracted(extract: Value) -> Option<Value> {
    let (mut pair, &[field]) = (extract.operand(0), &extract.indices()[..]) else { return None };
    while pair.is(Opcode::InsertValue) {
        if pair.indices()[0] == field {
            return (pair.indices().len() == 1).then(|| pair.operand(1));
        }
        pair = pair.operand(0);
    }
    pair.is_constant().then(|| pair.element(field))?
}

fn loaded(module: &Module, load: Value) -> Option<Value> {
    let pointer = load.operand(0);
    let (local, offset) = match pointer.is(Opcode::GetElementPtr) {
        true => (pointer.operand(0), constant_offset(module, pointer)?),
        false => (pointer, 0),
    };
    Some(stored_pair(module, local)?[word(module, offset)?]).filter(|word| word.ty() == load.ty())
}

fn constant_offset(module: &Module, address: Value) -> Option<i64> {
    let (bytes, steps) = module.element_offset(address);
    steps.is_empty().then_some(bytes)
}

/// Which word of a pair is at `offset`.
fn word(module: &Module, offset: i64) -> Option<usize> {
    [0, module.pointer_bytes() as i64].iter().position(|at| *at == offset)
}

pub fn string(module: &Module, text: Value, len: Value) -> Option<String> {
    module.constant_string(text, len.as_u64()?)
}

/// The text of the `&str` or `fmt::Arguments` at `pointer`, as `panic!("{}", text)` passes it.
fn displayed(module: &Module, call: Value, pointer: Value) -> Option<String> {
    let callee = call.callee_name()?;
    let callee = format!("{:#}", rustc_demangle::demangle(callee.rsplit(' ').next()?));
    if callee.contains("::<core::fmt::Arguments>") {
        let [template, values] = stored_pair(module, pointer)?.map(|it| resolve(module, it));
        return format_string(module, template, values);
    }
    callee.contains("::<&str>").then(|| string_at(module, pointer))?
}

/// The text of the `&str` at `pointer`, if that is a constant.
pub fn string_at(module: &Module, pointer: Value) -> Option<String> {
    let Some((global, 0)) = module.constant_address(pointer) else {
        let [text, len] = stored_pair(module, pointer)?.map(|it| resolve(module, it));
        return string(module, text, len);
    };
    let memory = module.constant_bytes(global.initializer().filter(|_| global.is_read_only())?)?;
    let &[(0, text, 0), ..] = &memory.pointers[..] else { return None };
    let len = memory.number(module.pointer_bytes(), module.pointer_bytes())?;
    module.constant_string(text.value(), len)
}

/// The two words in the `alloca` at `local`, if each is stored once and nothing else can write it.
pub fn stored_pair(module: &Module, local: Value) -> Option<[Value; 2]> {
    let mut words = [None; 2];
    let mut pointers = vec![(local.is(Opcode::Alloca).then_some(local)?, 0)];
    while let Some((pointer, offset)) = pointers.pop() {
        for user in pointer.users() {
            let is_marker = |name: String| name.starts_with("llvm.lifetime.");
            match user.opcode()? {
                Opcode::GetElementPtr => {
                    pointers.push((user, offset + constant_offset(module, user)?));
                }
                Opcode::Store if user.operand(0) != pointer => {
                    if words[word(module, offset)?].replace(user.operand(0)).is_some() {
                        return None;
                    }
                }
                Opcode::Load => {}
                Opcode::Store if is_for_message(user.operand(1)) => {}
                _ if is_message(user) || user.callee_name().is_some_and(is_marker) => {}
                _ => return None,
            }
        }
    }
    Some([words[0]?, words[1]?])
}

/// Whether `pointer` is into a local that a panic or a print takes, such as the array of its arguments.
fn is_for_message(pointer: Value) -> bool {
    let local = if pointer.is(Opcode::GetElementPtr) { pointer.operand(0) } else { pointer };
    local.is(Opcode::Alloca) && local.users().into_iter().any(is_message)
}

fn is_message(call: Value) -> bool {
    Common::Print.is_called_by(call)
        || call.callee_name().is_some_and(|name| name.starts_with(super::panics::PREFIX))
}

/// The text of a `fmt::Arguments`.
fn format_string(module: &Module, template: Value, values: Value) -> Option<String> {
    let text = |piece| if let Piece::Text(text) = piece { text } else { VALUE.to_owned() };
    Some(formats::pieces(module, template, values)?.into_iter().map(text).collect())
}
