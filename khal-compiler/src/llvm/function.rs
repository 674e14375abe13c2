//! Functions and global variables.

use std::ops::Deref;

use llvm_sys::LLVMLinkage::*;
use llvm_sys::prelude::LLVMAttributeRef;

use super::{Block, Builder, Opcode, Type, Value, context, list};

/// A global variable, or a function as something with an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global(pub(super) Value);

/// A function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(pub(super) Global);

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// Every module.
    External,
    /// Its own module.
    Internal,
    /// Every module; the linker takes it only if something needs it.
    OnDemand,
    /// Every module; the linker keeps one of the definitions, which are all alike.
    Shared,
    /// A declaration that is null if nothing defines it.
    Weak,
    /// An array that the linker joins to others of its name.
    Appending,
}

impl Deref for Global {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Deref for Function {
    type Target = Global;

    fn deref(&self) -> &Global {
        &self.0
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    let kind = llvm!(core::LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
    assert!(kind != 0, "LLVM has no attribute `{name}`");
    kind
}

pub(super) fn attribute(name: &str, value: u64) -> LLVMAttributeRef {
    llvm!(core::LLVMCreateEnumAttribute(context(), attribute_kind(name), value))
}

pub(super) fn range(ty: Type, low: u64, high: u64) -> LLVMAttributeRef {
    let (kind, bits) = (attribute_kind("range"), ty.bits().expect("a range is of integers"));
    llvm!(core::LLVMCreateConstantRangeAttribute(
        context(),
        kind,
        bits,
        &raw const low,
        &raw const high
    ))
}

impl Global {
    /// Its address.
    pub fn value(self) -> Value {
        self.0
    }

    /// The demangled path, with generic arguments and without hashes.
    pub fn path(self) -> String {
        let name = self.name();
        // The linker numbers private symbols that share a name.
        let symbol = name.split('.').next().filter(|_| name.starts_with("_R")).unwrap_or(&name);
        format!("{:#}", rustc_demangle::demangle(symbol))
    }

    /// The type of what it holds.
    pub fn value_type(self) -> Type {
        Type(llvm!(core::LLVMGlobalGetValueType(self.0.0)))
    }

    /// Whether it has no body or value in this module.
    pub fn is_declaration(self) -> bool {
        llvm!(core::LLVMIsDeclaration(self.0.0)) != 0
    }

    /// Who can see it.
    pub fn linkage(self) -> Linkage {
        match llvm!(core::LLVMGetLinkage(self.0.0)) {
            LLVMInternalLinkage | LLVMPrivateLinkage => Linkage::Internal,
            LLVMLinkOnceODRLinkage => Linkage::OnDemand,
            LLVMWeakODRLinkage => Linkage::Shared,
            LLVMExternalWeakLinkage => Linkage::Weak,
            LLVMAppendingLinkage => Linkage::Appending,
            _ => Linkage::External,
        }
    }

    /// Sets who can see it, and drops what the host's linker was told about it.
    pub fn set_linkage(self, linkage: Linkage) {
        let raw = match linkage {
            Linkage::External => LLVMExternalLinkage,
            Linkage::Internal => LLVMInternalLinkage,
            Linkage::OnDemand => LLVMLinkOnceODRLinkage,
            Linkage::Shared => LLVMWeakODRLinkage,
            Linkage::Weak => LLVMExternalWeakLinkage,
            Linkage::Appending => LLVMAppendingLinkage,
        };
        llvm!(core::LLVMSetVisibility(self.0.0, llvm_sys::LLVMVisibility::LLVMDefaultVisibility));
        llvm!(core::LLVMSetLinkage(self.0.0, raw));
        if self.as_function().is_some() || self.as_variable().is_some() {
            llvm!(comdat::LLVMSetComdat(self.0.0, std::ptr::null_mut()));
            self.set_section("");
        }
    }

    /// Makes the symbol local to the file that this module is linked into, whatever defines it.
    pub(crate) fn hide(self) {
        llvm!(core::LLVMSetVisibility(self.0.0, llvm_sys::LLVMVisibility::LLVMHiddenVisibility));
    }

    /// Puts a function or variable in a section of the object file.
    pub(crate) fn set_section(self, name: &str) {
        llvm!(core::LLVMSetSection(self.0.0, super::c_string(name).as_ptr()));
    }

    /// A variable's first value.
    pub fn initializer(self) -> Option<Value> {
        self.as_variable().and_then(|_| Value::wrap(llvm!(core::LLVMGetInitializer(self.0.0))))
    }

    /// Sets a variable's first value, and whether it stays that.
    pub fn set_initializer(self, value: Value, constant: bool) {
        llvm!(core::LLVMSetInitializer(self.0.0, value.0));
        llvm!(core::LLVMSetGlobalConstant(self.0.0, constant.into()));
    }

    /// Tells the optimiser that a variable may start with any value.
    pub(crate) fn set_externally_initialized(self) {
        llvm!(core::LLVMSetExternallyInitialized(self.0.0, 1));
    }

    /// Whether a variable never changes.
    pub fn is_read_only(self) -> bool {
        llvm!(core::LLVMIsGlobalConstant(self.0.0)) != 0
    }

    /// Deletes a variable that nothing uses.
    pub fn erase_variable(self) {
        llvm!(core::LLVMDeleteGlobal(self.0.0));
    }
}

impl Function {
    /// The type that it returns.
    pub fn result_type(self) -> Type {
        self.value_type().result()
    }

    /// Its parameters.
    pub fn parameters(self) -> Vec<Value> {
        let count = llvm!(core::LLVMCountParams(self.value().0));
        (0..count).map(|index| Value(llvm!(core::LLVMGetParam(self.value().0, index)))).collect()
    }

    /// Its blocks, the entry first.
    pub fn blocks(self) -> Vec<Block> {
        let first = llvm!(core::LLVMGetFirstBasicBlock(self.value().0));
        list(first, |block| llvm!(core::LLVMGetNextBasicBlock(block)), Block)
    }

    /// The block where it starts.
    pub fn entry(self) -> Block {
        Block(llvm!(core::LLVMGetEntryBasicBlock(self.value().0)))
    }

    /// All its instructions.
    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// The calls to it.
    pub fn calls(self) -> Vec<Value> {
        let mut seen = std::collections::HashSet::new();
        let users = self.users().into_iter();
        users.filter(|user| user.callee() == Some(self) && seen.insert(*user)).collect()
    }

    /// A new, empty block at its end.
    pub fn append_block(self) -> Block {
        Block(llvm!(core::LLVMAppendBasicBlockInContext(context(), self.value().0, c"".as_ptr())))
    }

    /// Makes it a declaration.
    pub fn remove_body(self) {
        self.instructions().into_iter().for_each(Value::erase);
        for block in self.blocks() {
            llvm!(core::LLVMDeleteBasicBlock(block.0));
        }
        llvm!(core::LLVMGlobalClearMetadata(self.value().0));
        self.remove_personality();
        self.set_linkage(Linkage::External);
    }

    /// Gives it a new body, which returns what `build` makes of the parameters. What `build` gives
    /// is ignored if the function returns nothing.
    pub fn define(self, build: impl FnOnce(&Builder, &[Value]) -> Value) {
        self.remove_body();
        self.set_linkage(Linkage::Internal);
        for name in ["noreturn", "cold", "memory"] {
            self.remove_attribute(name);
        }
        let builder = Builder::at_end(self.append_block());
        let result = build(&builder, &self.parameters());
        builder.ret((self.result_type() != Type::void()).then_some(result));
    }

    /// Gives it a body that calls the function `name` with the same arguments.
    pub fn forward_to(self, name: &str, attributes: &[&str]) {
        self.define(|builder, arguments| {
            builder.call_named(name, self.result_type(), arguments, attributes)
        });
    }

    /// Drops what it needed for unwinding, if no `invoke` is left in it.
    pub(crate) fn remove_personality(self) {
        if llvm!(core::LLVMHasPersonalityFn(self.value().0)) != 0
            && !self.blocks().into_iter().any(|block| block.terminator().is(Opcode::Invoke))
        {
            llvm!(core::LLVMSetPersonalityFn(self.value().0, std::ptr::null_mut()));
        }
    }

    /// Sets its calling convention, by LLVM's number.
    pub fn set_calling_convention(self, convention: u32) {
        llvm!(core::LLVMSetFunctionCallConv(self.value().0, convention));
    }

    /// Whether it has the attribute `name`.
    pub fn has_attribute(self, name: &str) -> bool {
        !llvm!(core::LLVMGetEnumAttributeAtIndex(self.value().0, u32::MAX, attribute_kind(name)))
            .is_null()
    }

    /// Whether it always returns, accesses no memory, and involves no other lane.
    pub fn is_arithmetic(self) -> bool {
        let kind = attribute_kind("memory");
        let memory = llvm!(core::LLVMGetEnumAttributeAtIndex(self.value().0, u32::MAX, kind));
        !memory.is_null()
            && llvm!(core::LLVMGetEnumAttributeValue(memory)) == 0
            && self.has_attribute("willreturn")
            && !self.has_attribute("convergent")
    }

    /// Gives it an attribute that has no value. Two names are khal's own shorthands: `pure`, for a
    /// speculatable function that accesses no memory, and `opaque`, for one that accesses only
    /// inaccessible memory.
    pub fn add_attribute(self, name: &str) {
        let add = |name, value| {
            llvm!(core::LLVMAddAttributeAtIndex(self.value().0, u32::MAX, attribute(name, value)))
        };
        match name {
            // The value asks for tables that are right at every instruction.
            "uwtable" => add(name, 2),
            "pure" => [("memory", 0), ("speculatable", 0), ("willreturn", 0), ("nosync", 0)]
                .into_iter()
                .for_each(|(name, value)| add(name, value)),
            // Read and write, in the two bits that stand for inaccessible memory.
            "opaque" => add("memory", 0b1100),
            _ => add(name, 0),
        }
    }

    /// Takes the attribute `name` from it.
    pub fn remove_attribute(self, name: &str) {
        llvm!(core::LLVMRemoveEnumAttributeAtIndex(self.value().0, u32::MAX, attribute_kind(name)));
    }

    /// Sets one of the attributes that are strings, or with no `value` removes it.
    pub fn set_string_attribute(self, key: &str, value: Option<&str>) {
        let (function, start, len) = (self.value().0, key.as_ptr().cast(), key.len() as u32);
        llvm!(core::LLVMRemoveStringAttributeAtIndex(function, u32::MAX, start, len));
        if let Some(value) = value {
            let (text, text_len) = (value.as_ptr().cast(), value.len() as u32);
            let attribute =
                llvm!(core::LLVMCreateStringAttribute(context(), start, len, text, text_len));
            llvm!(core::LLVMAddAttributeAtIndex(function, u32::MAX, attribute));
        }
    }

    /// Gives parameter `index` an attribute, with a value if it takes one.
    pub fn add_parameter_attribute(self, index: usize, name: &str, value: u64) {
        llvm!(core::LLVMAddAttributeAtIndex(
            self.value().0,
            index as u32 + 1,
            attribute(name, value)
        ));
    }

    /// Makes the pointer at `index` stand for a `ty` that is passed by value.
    pub(crate) fn pass_by_value(self, index: usize, ty: Type) {
        let by_value =
            llvm!(core::LLVMCreateTypeAttribute(context(), attribute_kind("byval"), ty.0));
        llvm!(core::LLVMAddAttributeAtIndex(self.value().0, index as u32 + 1, by_value));
    }

    /// Promises that parameter `index` is below `limit`.
    pub(crate) fn set_parameter_limit(self, index: usize, limit: u64) {
        let range = range(self.parameters()[index].ty(), 0, limit);
        llvm!(core::LLVMAddAttributeAtIndex(self.value().0, index as u32 + 1, range));
    }
}
