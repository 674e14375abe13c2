//! A typed layer over the C API of the libLLVM that rustc itself uses.
//!
//! Each thread has one LLVM context, so no handle can leave its thread; modules cross as bitcode.
//! A [`Value`] or [`Block`] is a plain handle. It must not be used once it has been erased, its
//! module dropped, or passes run that may have deleted it. The types do not enforce that.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each is a C call on live handles; see above"
)]

#[macro_use]
pub(crate) mod library;

mod block;
mod builder;
mod constant;
mod debug;
mod duplicate;
mod function;
mod instruction;
mod lines;
pub(crate) mod locations;
mod machine;
mod module;
mod types;
mod value;
mod vectors;

pub use block::Block;
pub use builder::Builder;
pub use constant::ConstantBytes;
pub use debug::Frame;
pub(crate) use debug::SourceScope;
pub use function::{Function, Global, Linkage};
pub use instruction::{AtomicOperation, FloatPredicate, IntPredicate, Opcode};
pub use machine::Machine;
pub use module::Module;
pub use types::{Type, TypeKind};
pub use value::Value;

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};

use llvm_sys::LLVMDiagnosticSeverity;
use llvm_sys::prelude::{LLVMBool, LLVMContextRef, LLVMDiagnosticInfoRef};

use crate::{Error, Result};

struct Context(LLVMContextRef);

impl Drop for Context {
    fn drop(&mut self) {
        llvm!(core::LLVMContextDispose(self.0));
    }
}

thread_local! {
    static CONTEXT: Context = {
        let context = llvm!(core::LLVMContextCreate());
        llvm!(core::LLVMContextSetDiagnosticHandler(context, Some(diagnose), std::ptr::null_mut()));
        Context(context)
    };
    static LAST_ERROR: Cell<Option<String>> = const { Cell::new(None) };
}

/// Without a handler, LLVM prints an error and ends the process.
extern "C" fn diagnose(info: LLVMDiagnosticInfoRef, _: *mut c_void) {
    if llvm!(core::LLVMGetDiagInfoSeverity(info)) == LLVMDiagnosticSeverity::LLVMDSError {
        LAST_ERROR.set(Some(message(llvm!(core::LLVMGetDiagInfoDescription(info)))));
    }
}

/// The error of a call that has `failed` to do `action`, or has reported one on the way.
fn check(failed: LLVMBool, action: &str) -> Result<()> {
    match LAST_ERROR.take() {
        None if failed == 0 => Ok(()),
        reason => {
            Err(Error::Bug(format!("LLVM could not {action}: {}", reason.unwrap_or_default())))
        }
    }
}

fn context() -> LLVMContextRef {
    CONTEXT.with(|context| context.0)
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("the NULs were removed")
}

/// Copies a string that LLVM keeps.
fn borrowed(start: *const c_char, len: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), len) }).into_owned()
}

/// Takes a string that LLVM has handed over.
fn message(text: *mut c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    let copy = unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned();
    llvm!(core::LLVMDisposeMessage(text));
    copy
}

/// The items of one of LLVM's linked lists.
fn list<T, H>(first: *mut T, next: impl Fn(*mut T) -> *mut T, wrap: fn(*mut T) -> H) -> Vec<H> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), |&item| present(next(item))).map(wrap).collect()
}
