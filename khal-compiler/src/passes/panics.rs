//! Turns each panic into a numbered fault.
//!
//! Every panic ends in a function of the standard library that never returns. Once everything is
//! inlined, the place and the message that it is given are constants.

use khal_runtime::manifest::FaultSite;

use crate::error::is_std_file;
use crate::llvm::{Builder, Function, Module, Opcode, Value};
use crate::passes::faults;
use crate::{Kernel, Symbol};

const PREFIX: &str = "khal.panic.";

/// If `function` starts a panic, drops its body, and hides it from the linker.
pub fn cut(function: Function, symbol: &Symbol) {
    let path = symbol.path.trim_start_matches('<');
    let from = |modules: &[&str]| modules.iter().any(|module| path.starts_with(module));
    // The few that have a body by now and are not named here lead to one that is.
    let is_panic =
        from(&["core::panicking::", "std::panicking::", "std::rt::", "std::process::abort"])
            || (function.is_declaration() && from(&["core::", "std::thread::local::"]))
            || (function.has_attribute("noinline") && from(&["core::"]));
    if is_panic && function.has_attribute("noreturn") {
        function.remove_body();
        function.remove_attribute("alwaysinline");
        // Two merged calls would have a place that is not a constant.
        function.add_attribute("nomerge");
        function.set_name(&format!("{PREFIX}{path} {}", function.name()));
    }
}

/// The calls in `function` that panic, with the path of what they call.
pub fn find(function: Function) -> Vec<(Value, String)> {
    let panic = |call: Value| match call.callee_name()?.as_str() {
        "llvm.trap" => Some((call, "abort".to_owned())),
        name => Some((call, name.strip_prefix(PREFIX)?.split(' ').next()?.to_owned())),
    };
    function.instructions().into_iter().filter_map(panic).collect()
}

pub fn to_faults(kernel: &mut Kernel<'_>) {
    for (call, path) in find(kernel.entry()) {
        let arguments = call.arguments();
        let place = arguments.last().and_then(|last| location(&kernel.module, *last));
        let place =
            place.filter(|place| !is_std_file(&place.file)).unwrap_or_else(|| nearest(call));
        let message = message(&kernel.module, &path, &arguments);
        let site = kernel.add_fault_site(FaultSite { message, ..place });
        faults::call(&Builder::before(call), site);
        call.erase();
    }
}

/// Reads a `core::panic::Location`: the file's address and length, then the line and column.
fn location(module: &Module, pointer: Value) -> Option<FaultSite> {
    let memory = module.constant_bytes(module.constant_address(pointer)?.0.initializer()?)?;
    let (&[(0, file, 0)], 24) = (&memory.pointers[..], memory.bytes.len()) else { return None };
    let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| memory.bytes[at + byte]));
    let file = module.constant_string(file.value(), word(8).into())?;
    Some(FaultSite { file, line: word(16), column: word(20), message: String::new() })
}

/// The user's own line that is closest to `call`.
pub fn nearest(call: Value) -> FaultSite {
    let frames = call.frames();
    let frame = frames.iter().find(|frame| !frame.is_library()).or(frames.first()).cloned();
    frame.map_or_else(FaultSite::default, |at| FaultSite {
        file: at.file,
        line: at.line,
        column: at.column,
        message: String::new(),
    })
}

fn message(module: &Module, path: &str, arguments: &[Value]) -> String {
    let name = path.rsplit("::").next().unwrap_or(path);
    let given = match (name, arguments) {
        ("panic_fmt", [template, rest, ..]) => format_string(module, *template, *rest),
        (_, [text, len, ..]) => len.as_u64().and_then(|len| module.constant_string(*text, len)),
        _ => None,
    };
    let known = match name {
        "panic_bounds_check" => "index out of bounds",
        "panic_const_div_by_zero" => "attempt to divide by zero",
        "panic_const_rem_by_zero" => "attempt to calculate the remainder with a divisor of zero",
        "panic_const_add_overflow" => "attempt to add with overflow",
        "panic_const_sub_overflow" => "attempt to subtract with overflow",
        "panic_const_mul_overflow" => "attempt to multiply with overflow",
        "panic_const_div_overflow" => "attempt to divide with overflow",
        "panic_const_rem_overflow" => "attempt to calculate the remainder with overflow",
        "panic_const_neg_overflow" => "attempt to negate with overflow",
        "panic_const_shl_overflow" => "attempt to shift left with overflow",
        "panic_const_shr_overflow" => "attempt to shift right with overflow",
        "unwrap_failed" if path.contains("option") => "called `Option::unwrap()` on a `None` value",
        "slice_index_fail" => "range out of bounds",
        "assert_failed" | "assert_failed_inner" => "assertion failed",
        _ => {
            return given
                .filter(|text| !text.is_empty())
                .unwrap_or_else(|| format!("panicked in `{path}`"));
        }
    };
    known.to_owned()
}

/// The text of a `fmt::Arguments`, with `{}` for each value. The layout is private to `core`, so
/// whatever does not look as expected gives no text.
fn format_string(module: &Module, template: Value, rest: Value) -> Option<String> {
    if rest.is(Opcode::IntToPtr) {
        return module.constant_string(template, rest.operand(0).as_u64()? >> 1);
    }
    let memory = module.constant_bytes(module.constant_address(template)?.0.initializer()?)?;
    let (mut bytes, mut text) = (&memory.bytes[..], String::new());
    loop {
        let len = match *bytes.split_off_first()? {
            0 => return Some(text),
            short @ ..0x80 => short.into(),
            0x80 => u16::from_le_bytes(bytes.split_off(..2)?.try_into().ok()?),
            placeholder => {
                // Its low bits say which options follow: the flags, and three short numbers.
                let options =
                    4 * u32::from(placeholder & 1) + 2 * (placeholder & 0b1110).count_ones();
                bytes.split_off(..options as usize)?;
                text += "{}";
                continue;
            }
        };
        text += str::from_utf8(bytes.split_off(..usize::from(len))?).ok()?;
    }
}
