//! Making instructions.

use std::ffi::c_char;
use std::sync::atomic::Ordering;

use llvm_sys::prelude::{LLVMBuilderRef, LLVMModuleRef};

use super::instruction::{raw_ordering, scope_id};
use super::{AtomicOperation, Block, FloatPredicate, Function, Global, IntPredicate, Opcode};
use super::{Type, Value, context, module};

const UNNAMED: *const c_char = c"".as_ptr();

/// Adds instructions at one place. What it can work out at once, it gives as a constant.
pub struct Builder(pub(super) LLVMBuilderRef);

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(core::LLVMDisposeBuilder(self.0));
    }
}

impl Builder {
    pub(super) fn detached() -> Self {
        Self(llvm!(core::LLVMCreateBuilderInContext(context())))
    }

    /// Adds before `instruction`, at its place in the source.
    pub fn before(instruction: Value) -> Self {
        let builder = Self::detached();
        llvm!(core::LLVMPositionBuilderBefore(builder.0, instruction.0));
        builder
    }

    /// Adds at the end of `block`.
    pub fn at_end(block: Block) -> Self {
        let builder = Self::detached();
        builder.go_to(block);
        builder
    }

    /// Goes on at the end of `block`.
    pub fn go_to(&self, block: Block) {
        llvm!(core::LLVMPositionBuilderAtEnd(self.0, block.0));
    }

    /// The block that it adds to.
    pub fn block(&self) -> Block {
        Block(llvm!(core::LLVMGetInsertBlock(self.0)))
    }

    fn module(&self) -> LLVMModuleRef {
        llvm!(core::LLVMGetGlobalParent(self.block().function().value().0))
    }

    /// A constant of the program's `usize`.
    pub fn usize(&self, value: u64) -> Value {
        let layout = llvm!(target::LLVMGetModuleDataLayout(self.module()));
        Value::int(Type::int(8 * llvm!(target::LLVMPointerSize(layout))), value.into())
    }

    /// The address of a new constant that holds `bytes`.
    pub(crate) fn constant_bytes(&self, bytes: &[u8]) -> Value {
        let contents = Value::bytes(bytes);
        let variable = llvm!(core::LLVMAddGlobal(self.module(), contents.ty().0, c"".as_ptr()));
        let variable = super::Global(Value(variable));
        variable.set_initializer(contents, true);
        variable.set_linkage(super::Linkage::Internal);
        variable.value()
    }

    /// Moves `instruction` here.
    pub fn move_here(&self, instruction: Value) {
        llvm!(core::LLVMInstructionRemoveFromParent(instruction.0));
        self.insert(instruction);
    }

    /// Adds a copy of `instruction`, with the same operands.
    pub fn copy_here(&self, instruction: Value) -> Value {
        let copy = Value(llvm!(core::LLVMInstructionClone(instruction.0)));
        self.insert(copy);
        copy
    }

    fn insert(&self, instruction: Value) {
        let place = llvm!(debuginfo::LLVMInstructionGetDebugLoc(instruction.0));
        llvm!(core::LLVMInsertIntoBuilder(self.0, instruction.0));
        llvm!(debuginfo::LLVMInstructionSetDebugLoc(instruction.0, place));
    }

    /// An operation on two values of one type.
    pub fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value {
        assert!(a.ty() == b.ty(), "{opcode:?} of {a:?} and {b:?}");
        Value(llvm!(core::LLVMBuildBinOp(self.0, opcode.raw(), a.0, b.0, UNNAMED)))
    }

    /// An operation on an integer and a constant.
    pub fn binary_with(&self, opcode: Opcode, a: Value, b: u128) -> Value {
        self.binary(opcode, a, Value::int(a.ty(), b))
    }

    /// `!value`
    pub fn not(&self, value: Value) -> Value {
        self.binary(Opcode::Xor, value, Value::ones(value.ty()))
    }

    /// Compares integers or pointers.
    pub fn compare(&self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        Value(llvm!(core::LLVMBuildICmp(self.0, predicate.raw(), a.0, b.0, UNNAMED)))
    }

    /// Compares an integer with a constant.
    pub fn compare_with(&self, predicate: IntPredicate, a: Value, b: u128) -> Value {
        self.compare(predicate, a, Value::int(a.ty(), b))
    }

    /// Compares floats.
    pub fn compare_floats(&self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        Value(llvm!(core::LLVMBuildFCmp(self.0, predicate.raw(), a.0, b.0, UNNAMED)))
    }

    /// `if condition { a } else { b }`
    pub fn select(&self, condition: Value, a: Value, b: Value) -> Value {
        Value(llvm!(core::LLVMBuildSelect(self.0, condition.0, a.0, b.0, UNNAMED)))
    }

    /// A conversion. To the same type, it is the value itself.
    pub fn cast(&self, opcode: Opcode, value: Value, ty: Type) -> Value {
        Value(llvm!(core::LLVMBuildCast(self.0, opcode.raw(), value.0, ty.0, UNNAMED)))
    }

    /// An integer, truncated or extended to `bits`.
    pub fn resize(&self, value: Value, bits: u32, signed: bool) -> Value {
        Value(llvm!(core::LLVMBuildIntCast2(
            self.0,
            value.0,
            Type::int(bits).0,
            signed.into(),
            UNNAMED
        )))
    }

    /// The value, or some fixed value if it is undefined.
    pub fn freeze(&self, value: Value) -> Value {
        Value(llvm!(core::LLVMBuildFreeze(self.0, value.0, UNNAMED)))
    }

    /// Element `index` of a vector.
    pub fn extract_element(&self, vector: Value, index: Value) -> Value {
        Value(llvm!(core::LLVMBuildExtractElement(self.0, vector.0, index.0, UNNAMED)))
    }

    /// A vector of `elements`.
    pub fn vector(&self, elements: &[Value]) -> Value {
        let empty = Value::undefined(elements[0].ty().vector(elements.len() as u32));
        elements.iter().zip(0..).fold(empty, |vector, (element, index)| {
            Value(llvm!(core::LLVMBuildInsertElement(
                self.0,
                vector.0,
                element.0,
                Value::u32(index).0,
                UNNAMED
            )))
        })
    }

    /// Field `index` of a struct or an array.
    pub fn extract_value(&self, aggregate: Value, index: u32) -> Value {
        Value(llvm!(core::LLVMBuildExtractValue(self.0, aggregate.0, index, UNNAMED)))
    }

    /// A struct or an array of type `ty`, made of `fields`.
    pub fn aggregate(&self, ty: Type, fields: &[Value]) -> Value {
        fields.iter().zip(0..).fold(Value::undefined(ty), |whole, (field, index)| {
            Value(llvm!(core::LLVMBuildInsertValue(self.0, whole.0, field.0, index, UNNAMED)))
        })
    }

    /// A `phi` with the values that are known so far.
    pub fn phi(&self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let phi = Value(llvm!(core::LLVMBuildPhi(self.0, ty.0, UNNAMED)));
        incoming.iter().for_each(|&(value, block)| phi.add_incoming(value, block));
        phi
    }

    /// Private memory for one `ty`.
    pub fn alloca(&self, ty: Type) -> Value {
        Value(llvm!(core::LLVMBuildAlloca(self.0, ty.0, UNNAMED)))
    }

    /// `pointer`, moved by `bytes`.
    pub fn offset(&self, pointer: Value, mut bytes: Value) -> Value {
        Value(llvm!(core::LLVMBuildGEP2(
            self.0,
            Type::int(8).0,
            pointer.0,
            &raw mut bytes.0,
            1,
            UNNAMED
        )))
    }

    /// `pointer`, moved by `index` elements of `bytes` each.
    pub(crate) fn element(&self, pointer: Value, bytes: u64, mut index: Value) -> Value {
        let (ty, index) = (Type::int(8).array(bytes), (&raw mut index).cast());
        Value(llvm!(core::LLVMBuildGEP2(self.0, ty.0, pointer.0, index, 1, c"".as_ptr())))
    }

    /// Reads a `ty` that is aligned to `align` bytes.
    pub fn load(&self, ty: Type, pointer: Value, align: u32) -> Value {
        let load = Value(llvm!(core::LLVMBuildLoad2(self.0, ty.0, pointer.0, UNNAMED)));
        load.set_alignment(align);
        load
    }

    /// Writes to memory that is aligned to `align` bytes.
    pub fn store(&self, value: Value, pointer: Value, align: u32) -> Value {
        let store = Value(llvm!(core::LLVMBuildStore(self.0, value.0, pointer.0)));
        store.set_alignment(align);
        store
    }

    /// An `atomicrmw` with the `syncscope` named `scope`.
    pub fn atomic(
        &self,
        operation: AtomicOperation,
        pointer: Value,
        value: Value,
        order: Ordering,
        scope: &str,
    ) -> Value {
        let (operation, order, scope) = (operation.raw(), raw_ordering(order), scope_id(scope));
        Value(llvm!(core::LLVMBuildAtomicRMWSyncScope(
            self.0, operation, pointer.0, value.0, order, scope
        )))
    }

    /// A `cmpxchg` with the `syncscope` named `scope`, and from it the value that was there.
    pub fn compare_exchange(
        &self,
        pointer: Value,
        current: Value,
        new: Value,
        order: Ordering,
        scope: &str,
    ) -> Value {
        let acquires = !matches!(order, Ordering::Relaxed | Ordering::Release);
        let failure = raw_ordering(if acquires { Ordering::Acquire } else { Ordering::Relaxed });
        let pair = llvm!(core::LLVMBuildAtomicCmpXchgSyncScope(
            self.0,
            pointer.0,
            current.0,
            new.0,
            raw_ordering(order),
            failure,
            scope_id(scope),
        ));
        self.extract_value(Value(pair), 0)
    }

    /// Calls a function.
    pub fn call(&self, function: Function, arguments: &[Value]) -> Value {
        self.call_value(function.value_type(), function.value(), arguments)
    }

    /// Calls a pointer or inline assembly as a function of type `signature`.
    pub fn call_value(&self, signature: Type, callee: Value, arguments: &[Value]) -> Value {
        let (start, len) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        Value(llvm!(core::LLVMBuildCall2(self.0, signature.0, callee.0, start, len, UNNAMED)))
    }

    /// Calls the function `name`, which is declared with `attributes` if the module lacks it.
    pub fn call_named(
        &self,
        name: &str,
        result: Type,
        arguments: &[Value],
        attributes: &[&str],
    ) -> Value {
        let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
        self.call(
            module::declare(self.module(), name, result.function(&types), attributes),
            arguments,
        )
    }

    /// Calls the LLVM intrinsic `name`, in its form for the types `overloads`.
    pub fn intrinsic(&self, name: &str, overloads: &[Type], arguments: &[Value]) -> Value {
        let id = llvm!(core::LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "LLVM has no intrinsic `{name}`");
        let (start, len) = (overloads.as_ptr().cast_mut().cast(), overloads.len());
        let function = llvm!(core::LLVMGetIntrinsicDeclaration(self.module(), id, start, len));
        self.call(Function(Global(Value(function))), arguments)
    }

    /// Ends the block with a jump.
    pub fn branch(&self, to: Block) -> Value {
        Value(llvm!(core::LLVMBuildBr(self.0, to.0)))
    }

    /// Ends the block with a choice.
    pub fn branch_if(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        Value(llvm!(core::LLVMBuildCondBr(self.0, condition.0, then.0, otherwise.0)))
    }

    /// Ends the block with a return.
    pub fn ret(&self, value: Option<Value>) -> Value {
        Value(match value {
            Some(value) => llvm!(core::LLVMBuildRet(self.0, value.0)),
            None => llvm!(core::LLVMBuildRetVoid(self.0)),
        })
    }

    /// Ends a block whose end is never reached.
    pub fn unreachable(&self) -> Value {
        Value(llvm!(core::LLVMBuildUnreachable(self.0)))
    }
}
