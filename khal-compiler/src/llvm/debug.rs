//! Where in the source an instruction came from.

use llvm_sys::debuginfo::LLVMMetadataKind;
use llvm_sys::prelude::LLVMMetadataRef;

use super::{Value, borrowed, context};

/// One step of the chain of inlined calls that leads to an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The path of the function.
    pub function: String,
    /// The file.
    pub file: String,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

impl Value {
    /// The instruction's place, then that of the call that was inlined to put it here, and so on.
    pub fn frames(self) -> Vec<Frame> {
        let first = llvm!(debuginfo::LLVMInstructionGetDebugLoc(self.0));
        let places =
            super::list(first, |at| llvm!(debuginfo::LLVMDILocationGetInlinedAt(at)), |at| at);
        places.into_iter().map(frame).collect()
    }
}

fn frame(place: LLVMMetadataRef) -> Frame {
    let scope = llvm!(debuginfo::LLVMDILocationGetScope(place));
    let (file, mut len) = (llvm!(debuginfo::LLVMDIScopeGetFile(scope)), 0);
    let name = match file.is_null() {
        true => std::ptr::null(),
        false => llvm!(debuginfo::LLVMDIFileGetFilename(file, &raw mut len)),
    };
    let mut path = borrowed(name, len as usize);
    // Cargo compiles a downloaded crate in its own folder, where its files look like the user's.
    if !file.is_null() {
        let start = llvm!(debuginfo::LLVMDIFileGetDirectory(file, &raw mut len));
        let folder = borrowed(start, len as usize);
        if crate::error::is_downloaded(&folder) {
            path = std::path::Path::new(&folder).join(path).display().to_string();
        }
    }
    Frame {
        function: function_name(scope).unwrap_or_default(),
        file: path,
        line: llvm!(debuginfo::LLVMDILocationGetLine(place)),
        column: llvm!(debuginfo::LLVMDILocationGetColumn(place)),
    }
}

/// The C API has no getters for these, so they are read as operands of the metadata node.
fn function_name(mut scope: LLVMMetadataRef) -> Option<String> {
    const PARENT: u32 = 1;
    const NAME: u32 = 2;
    const SYMBOL: u32 = 3;
    let operand = |node, index| {
        let node = llvm!(core::LLVMMetadataAsValue(context(), node));
        Value::wrap(llvm!(core::LLVMGetOperand(node, index)))
    };
    while !matches!(
        llvm!(debuginfo::LLVMGetMetadataKind(scope)),
        LLVMMetadataKind::LLVMDISubprogramMetadataKind
    ) {
        scope = llvm!(core::LLVMValueAsMetadata(operand(scope, PARENT)?.0));
    }
    let (text, mut len) = (operand(scope, SYMBOL).or_else(|| operand(scope, NAME))?, 0);
    let start = llvm!(core::LLVMGetMDString(text.0, &raw mut len));
    Some(format!("{:#}", rustc_demangle::demangle(&borrowed(start, len as usize))))
}
