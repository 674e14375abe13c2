//! What all values have in common.

use std::fmt;

use llvm_sys::prelude::LLVMValueRef;

use super::{Function, Global, Type, borrowed, list, message};

/// An instruction, a constant, a parameter, a function or a global.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(pub(super) LLVMValueRef);

impl Value {
    pub(super) fn wrap(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    /// Its type.
    pub fn ty(self) -> Type {
        Type(llvm!(core::LLVMTypeOf(self.0)))
    }

    /// Its name, which for a function or a global is its symbol.
    pub fn name(self) -> String {
        let mut len = 0;
        let start = llvm!(core::LLVMGetValueName2(self.0, &raw mut len));
        borrowed(start, len)
    }

    /// Renames it.
    pub fn set_name(self, name: &str) {
        llvm!(core::LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// Whether it is an instruction.
    pub fn is_instruction(self) -> bool {
        !llvm!(core::LLVMIsAInstruction(self.0)).is_null()
    }

    /// Whether it is a function's parameter.
    pub fn is_parameter(self) -> bool {
        !llvm!(core::LLVMIsAArgument(self.0)).is_null()
    }

    /// Whether it is a constant. The address of a global is one.
    pub fn is_constant(self) -> bool {
        llvm!(core::LLVMIsConstant(self.0)) != 0
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        !llvm!(core::LLVMIsAUndefValue(self.0)).is_null()
    }

    /// Whether it is a constant with no bit set.
    pub fn is_zero(self) -> bool {
        llvm!(core::LLVMIsNull(self.0)) != 0
    }

    /// The value, if it is a function.
    pub fn as_function(self) -> Option<Function> {
        (!llvm!(core::LLVMIsAFunction(self.0)).is_null()).then_some(Function(Global(self)))
    }

    /// The value, if it is a global variable.
    pub fn as_variable(self) -> Option<Global> {
        (!llvm!(core::LLVMIsAGlobalVariable(self.0)).is_null()).then_some(Global(self))
    }

    /// The text of inline assembly, if the value is that.
    pub(crate) fn as_assembly(self) -> Option<String> {
        (!llvm!(core::LLVMIsAInlineAsm(self.0)).is_null()).then(|| {
            let mut len = 0;
            let start = llvm!(core::LLVMGetInlineAsmAsmString(self.0, &raw mut len));
            borrowed(start, len)
        })
    }

    /// The constraints of inline assembly.
    pub(crate) fn assembly_constraints(self) -> String {
        let mut len = 0;
        let start = llvm!(core::LLVMGetInlineAsmConstraintString(self.0, &raw mut len));
        borrowed(start, len)
    }

    /// Operand `index` of an instruction or a constant.
    pub fn operand(self, index: usize) -> Self {
        assert!(index < self.operand_count(), "no operand {index} in {self:?}");
        Self(llvm!(core::LLVMGetOperand(self.0, index as u32)))
    }

    fn operand_count(self) -> usize {
        match Self::wrap(llvm!(core::LLVMIsAUser(self.0))) {
            Some(_) => llvm!(core::LLVMGetNumOperands(self.0)) as usize,
            None => 0,
        }
    }

    /// All its operands. A branch's include blocks, and a call's end with the callee.
    pub fn operands(self) -> Vec<Self> {
        let operand = |index| Self::wrap(llvm!(core::LLVMGetOperand(self.0, index as u32)));
        (0..self.operand_count()).filter_map(operand).collect()
    }

    /// Sets operand `index` of an instruction.
    pub fn set_operand(self, index: usize, value: Self) {
        assert!(index < self.operand_count(), "no operand {index} in {self:?}");
        llvm!(core::LLVMSetOperand(self.0, index as u32, value.0));
    }

    /// What uses it, once for each use.
    pub fn users(self) -> Vec<Self> {
        let uses =
            list(llvm!(core::LLVMGetFirstUse(self.0)), |u| llvm!(core::LLVMGetNextUse(u)), |u| u);
        uses.into_iter().map(|used| Self(llvm!(core::LLVMGetUser(used)))).collect()
    }

    /// Makes everything that uses it use `other`.
    pub fn replace_uses(self, other: Self) {
        assert!(self.ty() == other.ty(), "cannot replace {self:?} by {other:?}");
        llvm!(core::LLVMReplaceAllUsesWith(self.0, other.0));
    }

    /// The alignment of a global, an `alloca` or an access.
    pub fn alignment(self) -> u32 {
        llvm!(core::LLVMGetAlignment(self.0))
    }

    /// Sets that alignment.
    pub fn set_alignment(self, bytes: u32) {
        llvm!(core::LLVMSetAlignment(self.0, bytes));
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(message(llvm!(core::LLVMPrintValueToString(self.0))).trim())
    }
}
