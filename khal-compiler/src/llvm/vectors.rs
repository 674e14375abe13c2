//! What a target needs to make vector code of its own.

use super::{Block, Builder, Opcode, Type, TypeKind, Value, context};

impl Type {
    /// A vector like this one of `element`, or `element` if this is no vector.
    pub fn with_scalar(self, element: Self) -> Self {
        match self.kind() {
            TypeKind::Vector(_, len) => element.vector(len),
            _ => element,
        }
    }
}

impl Builder {
    /// The elements of `a`, and after them those of `b`, that `sources` name.
    pub fn shuffle(&self, a: Value, b: Option<Value>, sources: &[u32]) -> Value {
        let b = b.unwrap_or_else(|| Value(llvm!(core::LLVMGetPoison(a.ty().0))));
        let sources = self.vector(&sources.iter().copied().map(Value::u32).collect::<Vec<_>>());
        Value(llvm!(core::LLVMBuildShuffleVector(self.0, a.0, b.0, sources.0, c"".as_ptr())))
    }

    /// `-value`
    pub fn negate_float(&self, value: Value) -> Value {
        Value(llvm!(core::LLVMBuildFNeg(self.0, value.0, c"".as_ptr())))
    }

    /// Ends the block with a jump to the case for `value`, or else to `otherwise`.
    pub fn switch(&self, value: Value, otherwise: Block, cases: &[(Value, Block)]) -> Value {
        let switch = llvm!(core::LLVMBuildSwitch(self.0, value.0, otherwise.0, cases.len() as u32));
        cases.iter().for_each(|(case, to)| llvm!(core::LLVMAddCase(switch, case.0, to.0)));
        Value(switch)
    }
}

impl Value {
    /// Whether a `zext` or a `uitofp` is marked `nneg`.
    pub fn is_non_negative(self) -> bool {
        self.is_instruction()
            && matches!(self.opcode(), Some(Opcode::ZExt | Opcode::UIToFP))
            && llvm!(core::LLVMGetNNeg(self.0)) != 0
    }

    /// Tells how often a conditional branch goes each way.
    pub fn set_branch_weights(self, then: u32, otherwise: u32) {
        let (kind, name) = ("prof", "branch_weights");
        let weight = |weight| llvm!(core::LLVMValueAsMetadata(Self::u32(weight).0));
        let name = llvm!(core::LLVMMDStringInContext2(context(), name.as_ptr().cast(), name.len()));
        let mut parts = [name, weight(then), weight(otherwise)];
        let node = llvm!(core::LLVMMDNodeInContext2(context(), parts.as_mut_ptr(), parts.len()));
        let (start, len) = (kind.as_ptr().cast(), kind.len() as u32);
        let id = llvm!(core::LLVMGetMDKindIDInContext(context(), start, len));
        llvm!(core::LLVMSetMetadata(self.0, id, llvm!(core::LLVMMetadataAsValue(context(), node))));
    }
}
