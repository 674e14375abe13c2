//! Turns each panic into a numbered fault.
//!
//! Every panic ends in a function of the standard library that never returns. [`cut`] removes their
//! bodies before linking. Once everything is inlined, the source location and the message that they
//! are given are constants. So [`to_faults`] moves those to a *fault site* in the manifest, and leaves
//! its index:
//!
//! ```text
//! call void @"khal.panic.core::panicking::panic_fmt _R.."(ptr @template, ptr %values, ptr @place)
//! unreachable
//! ```
//! becomes
//! ```text
//! call void @khal.fault(i32 0)
//! unreachable
//! ```
//!
//! Neither call returns, and a device runs no destructors, so the code that formats the values is
//! dead and nothing else changes. [`panic_values`] gives the fault those values, for the host to format.

use khal_runtime::manifest::FaultSite;

use crate::error::is_std_file;
use crate::llvm::{Builder, Frame, Function, Module, Type, Value};
use crate::passes::faults::{self, Fault};
use crate::passes::{panic_messages, panic_values};
use crate::{Kernel, Symbol};

pub const PREFIX: &str = "khal.panic.";

/// If `function` starts a panic, removes its body, and renames it so that the linker adds none.
pub fn cut(function: Function, symbol: &Symbol) {
    let path = symbol.path.trim_start_matches('<');
    let from = |modules: &[&str]| modules.iter().any(|module| path.starts_with(module));
    // A panic function that does not match, such as an inlinable wrapper, calls one that does.
    let is_panic =
        from(&["core::panicking::", "std::panicking::", "std::rt::", "std::process::abort"])
            || (function.is_declaration() && from(&["core::", "alloc::", "std::thread::local::"]))
            || (function.has_attribute("noinline") && from(&["core::", "alloc::"]));
    if is_panic && function.has_attribute("noreturn") {
        function.remove_body();
        function.remove_attribute("alwaysinline");
        // If the optimiser merged two calls, their location would be a phi and not a constant.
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

/// Adds a panic that [`panic_messages`] knows by `path`.
pub fn call(builder: &Builder, path: &str) {
    builder.call_named(&format!("{PREFIX}{path}"), Type::void(), &[], &["noreturn", "nomerge"]);
}

pub fn to_faults(kernel: &mut Kernel<'_>) {
    to_faults_in(kernel, kernel.entry());
}

pub fn to_faults_in(kernel: &mut Kernel<'_>, function: Function) {
    for (call, path) in find(function) {
        let place = call.arguments().last().and_then(|last| location(&kernel.module, *last));
        let place =
            place.filter(|place| !is_std_file(&place.file)).unwrap_or_else(|| nearest(call));
        let message = panic_messages::of(&kernel.module, call, &path);
        let values =
            kernel.faults_have_values.then(|| panic_values::of(&kernel.module, call, &path));
        let (format, words) = values.flatten().unzip();
        let site = faults::add_site(&mut kernel.shader, FaultSite { message, ..place }, format);
        faults::call(&Builder::before(call), Fault::new(site, &words.unwrap_or_default()));
        call.erase();
    }
}

/// Reads a `core::panic::Location`: the file's address and length, then the line and column.
pub fn location(module: &Module, pointer: Value) -> Option<FaultSite> {
    let pointer = panic_messages::resolve(module, pointer);
    let memory = module.constant_bytes(module.constant_address(pointer)?.0.initializer()?)?;
    let &[(0, file, 0)] = &memory.pointers[..] else { return None };
    (memory.bytes.len() as u64 == location_bytes(module)).then_some(())?;
    let word = module.pointer_bytes();
    let file = module.constant_string(file.value(), memory.number(word, word)?)?;
    let [line, column] = [memory.number(2 * word, 4)?, memory.number(2 * word + 4, 4)?];
    Some(FaultSite { file, line: line as u32, column: column as u32, message: String::new() })
}

/// The size of a `Location`.
pub fn location_bytes(module: &Module) -> u64 {
    2 * module.pointer_bytes() + 8
}

/// The user's own line that is closest to `call`.
pub fn nearest(call: Value) -> FaultSite {
    nearest_frame(call).map_or_else(FaultSite::default, |at| FaultSite {
        file: at.file,
        line: at.line,
        column: at.column,
        message: String::new(),
    })
}

/// The innermost frame of `instruction` that is the user's, or else the innermost.
pub fn nearest_frame(instruction: Value) -> Option<Frame> {
    let frames = instruction.frames();
    frames.iter().find(|frame| !frame.is_library()).or(frames.first()).cloned()
}
