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

/// A function or a block of the source. Many instructions share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SourceScope(LLVMMetadataRef);

impl SourceScope {
    /// The frame of an instruction at this `line` and `column` of it.
    pub fn frame(self, line: u32, column: u32) -> Frame {
        let (file, mut len) = (llvm!(debuginfo::LLVMDIScopeGetFile(self.0)), 0);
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
        Frame { function: function_name(self.0).unwrap_or_default(), file: path, line, column }
    }
}

impl Value {
    /// The instruction's place, then that of the call that was inlined to put it here, and so on.
    pub fn frames(self) -> Vec<Frame> {
        self.places().into_iter().map(|(scope, line, column)| scope.frame(line, column)).collect()
    }

    /// The scope, line and column of each of its [`frames`](Self::frames), which are quicker to get.
    pub(crate) fn places(self) -> Vec<(SourceScope, u32, u32)> {
        let first = llvm!(debuginfo::LLVMInstructionGetDebugLoc(self.0));
        let place = |at| {
            let scope = SourceScope(llvm!(debuginfo::LLVMDILocationGetScope(at)));
            let line = llvm!(debuginfo::LLVMDILocationGetLine(at));
            (scope, line, llvm!(debuginfo::LLVMDILocationGetColumn(at)))
        };
        super::list(first, |at| llvm!(debuginfo::LLVMDILocationGetInlinedAt(at)), place)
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
