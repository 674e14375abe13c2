//! Types.

use std::fmt;

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::prelude::LLVMTypeRef;

use super::{context, message};

/// A type. Equal types are the same handle.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(super) LLVMTypeRef);

/// What a [`Type`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeKind {
    /// No value.
    Void,
    /// An integer of so many bits.
    Int(u32),
    /// An IEEE float of so many bits.
    Float(u32),
    /// A pointer into an address space.
    Pointer(u32),
    /// A vector of so many elements.
    Vector(Type, u32),
    /// An array of so many elements.
    Array(Type, u64),
    /// A struct of these fields.
    Struct(Vec<Type>),
    /// A label, a function or metadata.
    Other,
}

impl Type {
    /// `void`
    pub fn void() -> Self {
        Self(llvm!(core::LLVMVoidTypeInContext(context())))
    }

    /// An integer of `bits` bits.
    pub fn int(bits: u32) -> Self {
        Self(llvm!(core::LLVMIntTypeInContext(context(), bits)))
    }

    /// A float of 16, 32 or 64 bits.
    pub fn float(bits: u32) -> Self {
        Self(match bits {
            16 => llvm!(core::LLVMHalfTypeInContext(context())),
            32 => llvm!(core::LLVMFloatTypeInContext(context())),
            _ => llvm!(core::LLVMDoubleTypeInContext(context())),
        })
    }

    /// `bfloat`, whose [kind](Self::kind) is `Other`.
    pub fn brain_float() -> Self {
        Self(llvm!(core::LLVMBFloatTypeInContext(context())))
    }

    /// A pointer into address space `space`.
    pub fn pointer(space: u32) -> Self {
        Self(llvm!(core::LLVMPointerTypeInContext(context(), space)))
    }

    /// An array of `len` of this type.
    pub fn array(self, len: u64) -> Self {
        Self(llvm!(core::LLVMArrayType2(self.0, len)))
    }

    /// A vector of `len` of this type.
    pub fn vector(self, len: u32) -> Self {
        Self(llvm!(core::LLVMVectorType(self.0, len)))
    }

    /// A struct of `fields`.
    pub fn structure(fields: &[Self]) -> Self {
        let (start, len) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        Self(llvm!(core::LLVMStructTypeInContext(context(), start, len, 0)))
    }

    /// A function that returns this type.
    pub fn function(self, parameters: &[Self]) -> Self {
        let (start, len) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Self(llvm!(core::LLVMFunctionType(self.0, start, len, 0)))
    }

    /// What the type is.
    pub fn kind(self) -> TypeKind {
        let element = || Self(llvm!(core::LLVMGetElementType(self.0)));
        if llvm_number!(LLVMGetTypeKind(self.0)) > LLVMTargetExtTypeKind as u32 {
            return TypeKind::Other;
        }
        match llvm!(core::LLVMGetTypeKind(self.0)) {
            LLVMVoidTypeKind => TypeKind::Void,
            LLVMIntegerTypeKind => TypeKind::Int(llvm!(core::LLVMGetIntTypeWidth(self.0))),
            LLVMHalfTypeKind => TypeKind::Float(16),
            LLVMFloatTypeKind => TypeKind::Float(32),
            LLVMDoubleTypeKind => TypeKind::Float(64),
            LLVMFP128TypeKind => TypeKind::Float(128),
            LLVMPointerTypeKind => {
                TypeKind::Pointer(llvm!(core::LLVMGetPointerAddressSpace(self.0)))
            }
            LLVMVectorTypeKind => {
                TypeKind::Vector(element(), llvm!(core::LLVMGetVectorSize(self.0)))
            }
            LLVMArrayTypeKind => {
                TypeKind::Array(element(), llvm!(core::LLVMGetArrayLength2(self.0)))
            }
            LLVMStructTypeKind => {
                let field = |index| Self(llvm!(core::LLVMStructGetTypeAtIndex(self.0, index)));
                let count = llvm!(core::LLVMCountStructElementTypes(self.0));
                TypeKind::Struct((0..count).map(field).collect())
            }
            _ => TypeKind::Other,
        }
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(self) -> Self {
        match self.kind() {
            TypeKind::Vector(element, _) => element,
            _ => self,
        }
    }

    /// The width of an integer or a float.
    pub fn bits(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Int(bits) | TypeKind::Float(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether this is a float.
    pub fn is_float(self) -> bool {
        matches!(self.kind(), TypeKind::Float(_))
    }

    /// Whether this is a pointer.
    pub fn is_pointer(self) -> bool {
        matches!(self.kind(), TypeKind::Pointer(_))
    }

    /// Whether this is a vector.
    pub fn is_vector(self) -> bool {
        matches!(self.kind(), TypeKind::Vector(..))
    }

    pub(super) fn result(self) -> Self {
        Self(llvm!(core::LLVMGetReturnType(self.0)))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&message(llvm!(core::LLVMPrintTypeToString(self.0))))
    }
}
