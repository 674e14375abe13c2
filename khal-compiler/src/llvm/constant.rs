//! Making and reading constants.

use super::{Builder, Global, Module, Opcode, Type, TypeKind, Value, context};

/// The memory that a constant fills.
#[derive(Default)]
#[non_exhaustive]
pub struct ConstantBytes {
    /// Its bytes, with zeros for padding and in place of addresses.
    pub bytes: Vec<u8>,
    /// The addresses in it: where each stands, the global or function that it points into, and how
    /// far.
    pub pointers: Vec<(u64, Global, i64)>,
}

impl ConstantBytes {
    /// The unsigned integer in the `len` bytes at `at`, which are at most 8.
    pub(crate) fn number(&self, at: u64, len: u64) -> Option<u64> {
        let bytes = self.bytes.get(at as usize..(at + len) as usize)?;
        Some(bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)))
    }
}

impl Value {
    /// An integer of type `ty` with the low bits of `value`.
    pub fn int(ty: Type, value: u128) -> Self {
        let words = [value as u64, (value >> 64) as u64];
        Self(llvm!(core::LLVMConstIntOfArbitraryPrecision(ty.0, 2, words.as_ptr())))
    }

    /// An `i1`.
    pub fn bool(value: bool) -> Self {
        Self::int(Type::int(1), value.into())
    }

    /// An `i32`.
    pub fn u32(value: u32) -> Self {
        Self::int(Type::int(32), value.into())
    }

    /// An `i64`.
    pub fn u64(value: u64) -> Self {
        Self::int(Type::int(64), value.into())
    }

    /// The pointer whose address is the integer constant `address`.
    pub(crate) fn address(address: Self) -> Self {
        Self(llvm!(core::LLVMConstIntToPtr(address.0, Type::pointer(0).0)))
    }

    /// This constant pointer, moved by `bytes`.
    pub(crate) fn constant_offset(self, bytes: u64) -> Self {
        Builder::detached().offset(self, Self::u64(bytes))
    }

    /// A float of type `ty`.
    pub fn float(ty: Type, value: f64) -> Self {
        Self(llvm!(core::LLVMConstReal(ty.0, value)))
    }

    /// The value of type `ty` with no bit set.
    pub fn zero(ty: Type) -> Self {
        Self(llvm!(core::LLVMConstNull(ty.0)))
    }

    /// The integer or vector of type `ty` with every bit set.
    pub fn ones(ty: Type) -> Self {
        Self(llvm!(core::LLVMConstAllOnes(ty.0)))
    }

    /// `undef`
    pub fn undefined(ty: Type) -> Self {
        Self(llvm!(core::LLVMGetUndef(ty.0)))
    }

    /// An array of `bytes`.
    pub fn bytes(bytes: &[u8]) -> Self {
        Self(llvm!(core::LLVMConstStringInContext2(
            context(),
            bytes.as_ptr().cast(),
            bytes.len(),
            1
        )))
    }

    /// A struct of constant `fields`.
    pub fn structure(fields: &[Self]) -> Self {
        let (start, len) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        Self(llvm!(core::LLVMConstStructInContext(context(), start, len, 0)))
    }

    /// An array of constant `elements` of type `ty`.
    pub fn array(ty: Type, elements: &[Self]) -> Self {
        let (start, len) = (elements.as_ptr().cast_mut().cast(), elements.len() as u64);
        Self(llvm!(core::LLVMConstArray2(ty.0, start, len)))
    }

    /// Inline assembly with side effects, to call as a function of type `signature`.
    pub fn assembly(signature: Type, text: &str, constraints: &str) -> Self {
        Self(llvm!(core::LLVMGetInlineAsm(
            signature.0,
            text.as_ptr().cast(),
            text.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            1,
            0,
            llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            0,
        )))
    }

    /// The value of an integer constant of up to 64 bits.
    pub fn as_u64(self) -> Option<u64> {
        self.is_small_int().then(|| llvm!(core::LLVMConstIntGetZExtValue(self.0)))
    }

    /// The same, taken as signed.
    pub fn as_i64(self) -> Option<i64> {
        self.is_small_int().then(|| llvm!(core::LLVMConstIntGetSExtValue(self.0)))
    }

    fn is_int(self) -> bool {
        !llvm!(core::LLVMIsAConstantInt(self.0)).is_null()
    }

    fn is_small_int(self) -> bool {
        self.is_int() && self.ty().bits().is_some_and(|bits| bits <= 64)
    }

    /// The bits of an integer or float constant of any width, in words from the lowest.
    pub fn as_words(self) -> Option<Vec<u64>> {
        if !self.is_int() && llvm!(core::LLVMIsAConstantFP(self.0)).is_null() {
            return None;
        }
        // A builder folds constants, and so needs nowhere to put instructions.
        let (builder, bits) = (Builder::detached(), self.ty().bits()?);
        let whole = builder.cast(Opcode::BitCast, self, Type::int(bits));
        let word = |low: u32| {
            let shifted = builder.binary(Opcode::LShr, whole, Self::int(whole.ty(), low.into()));
            builder.resize(shifted, 64, false).as_u64()
        };
        (0..bits).step_by(64).map(word).collect()
    }

    /// Element `index` of a constant vector, array or struct.
    pub fn element(self, index: u32) -> Option<Self> {
        Self::wrap(llvm!(core::LLVMGetAggregateElement(self.0, index)))
    }
}

impl Module {
    /// The global or function that the constant `pointer` points into, and how far.
    pub fn constant_address(&self, pointer: Value) -> Option<(Global, i64)> {
        if let Some(global) = pointer.as_variable().or(pointer.as_function().map(|f| *f)) {
            return Some((global, 0));
        }
        match pointer.opcode().filter(|_| pointer.is_constant())? {
            Opcode::AddrSpaceCast | Opcode::PtrToInt | Opcode::IntToPtr => {
                self.constant_address(pointer.operand(0))
            }
            Opcode::GetElementPtr => {
                let (global, offset) = self.constant_address(pointer.operand(0))?;
                let (more, steps) = self.element_offset(pointer);
                steps.is_empty().then_some((global, offset.wrapping_add(more)))
            }
            _ => None,
        }
    }

    /// The memory that `constant` fills, unless it holds an expression that only a linker knows.
    pub fn constant_bytes(&self, constant: Value) -> Option<ConstantBytes> {
        let bytes = vec![0; self.size_of(constant.ty()) as usize];
        let mut memory = ConstantBytes { bytes, pointers: Vec::new() };
        self.write_constant(constant, 0, &mut memory).map(|()| memory)
    }

    /// The `len` bytes at the constant `pointer`, as text.
    pub fn constant_string(&self, pointer: Value, len: u64) -> Option<String> {
        if len == 0 {
            return Some(String::new());
        }
        let (global, offset) = self.constant_address(pointer)?;
        let memory = self.constant_bytes(global.initializer()?)?;
        let text = memory.bytes.get(offset as usize..)?.get(..len as usize)?;
        Some(String::from_utf8_lossy(text).into_owned())
    }

    fn write_constant(&self, constant: Value, at: u64, memory: &mut ConstantBytes) -> Option<()> {
        if constant.is_undefined() || constant.is_zero() {
            return Some(());
        }
        let ty = constant.ty();
        let mut write =
            |bytes: &[u8]| memory.bytes[at as usize..][..bytes.len()].copy_from_slice(bytes);
        match ty.kind() {
            TypeKind::Array(..)
                if llvm!(core::LLVMIsAConstantDataArray(constant.0)) == constant.0
                    && llvm!(core::LLVMIsConstantString(constant.0)) != 0 =>
            {
                let mut len = 0;
                let start = llvm!(core::LLVMGetAsString(constant.0, &raw mut len));
                write(unsafe { std::slice::from_raw_parts(start.cast(), len) });
            }
            TypeKind::Array(..) | TypeKind::Vector(..) | TypeKind::Struct(_) => {
                for (index, (offset, _)) in self.fields(ty).into_iter().enumerate() {
                    self.write_constant(constant.element(index as u32)?, at + offset, memory)?;
                }
            }
            _ => match self.constant_address(constant) {
                Some((global, offset)) => memory.pointers.push((at, global, offset)),
                None => {
                    let is_address = constant.opcode() == Some(Opcode::IntToPtr);
                    let words =
                        if is_address { constant.operand(0) } else { constant }.as_words()?;
                    let bytes: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
                    write(&bytes[..bytes.len().min(self.stored_size_of(ty) as usize)]);
                }
            },
        }
        Some(())
    }
}
