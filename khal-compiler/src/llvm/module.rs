//! Modules, and the sizes of their types.

use std::ffi::{CStr, c_char};
use std::{fmt, ptr};

use llvm_sys::error::LLVMErrorRef;
use llvm_sys::prelude::{LLVMMemoryBufferRef, LLVMModuleRef};
use llvm_sys::target::LLVMTargetDataRef;
use llvm_sys::transforms::pass_builder::LLVMPassBuilderOptionsRef;

use super::{Function, Global, Linkage, Machine, Type, TypeKind, Value};
use super::{c_string, check, context, list, message};
use crate::{Error, Result};

/// A module, which owns its functions and globals.
pub struct Module(pub(super) LLVMModuleRef);

impl Drop for Module {
    fn drop(&mut self) {
        llvm!(core::LLVMDisposeModule(self.0));
    }
}

impl Clone for Module {
    fn clone(&self) -> Self {
        Self(llvm!(core::LLVMCloneModule(self.0)))
    }
}

pub(super) fn declare(
    module: LLVMModuleRef,
    name: &str,
    ty: Type,
    attributes: &[&str],
) -> Function {
    let name = c_string(name);
    if let Some(known) = Value::wrap(llvm!(core::LLVMGetNamedFunction(module, name.as_ptr()))) {
        let known = Function(Global(known));
        assert!(known.value_type() == ty, "{name:?} is a {:?}, not a {ty:?}", known.value_type());
        return known;
    }
    let function =
        Function(Global(Value(llvm!(core::LLVMAddFunction(module, name.as_ptr(), ty.0)))));
    attributes.iter().chain(&["nounwind"]).for_each(|name| function.add_attribute(name));
    function
}

pub(super) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let (start, len) =
        (llvm!(core::LLVMGetBufferStart(buffer)), llvm!(core::LLVMGetBufferSize(buffer)));
    let bytes = unsafe { std::slice::from_raw_parts(start.cast(), len) }.to_vec();
    llvm!(core::LLVMDisposeMemoryBuffer(buffer));
    bytes
}

fn buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    llvm!(core::LLVMCreateMemoryBufferWithMemoryRangeCopy(
        bytes.as_ptr().cast(),
        bytes.len(),
        c"".as_ptr()
    ))
}

impl Function {
    /// Runs a pipeline of function passes on it alone.
    pub(crate) fn run(self, passes: &str) -> Result<()> {
        let (function, machine) = (self.value().0, ptr::null_mut());
        run_passes(passes, |passes, options| {
            llvm!(transforms::pass_builder::LLVMRunPassesOnFunction(
                function, passes, machine, options
            ))
        })
    }
}

fn run_passes(
    passes: &str,
    run: impl FnOnce(*const c_char, LLVMPassBuilderOptionsRef) -> LLVMErrorRef,
) -> Result<()> {
    let options = llvm!(transforms::pass_builder::LLVMCreatePassBuilderOptions());
    // Vectors across the work of one lane only get in the way of a GPU's own compiler.
    llvm!(transforms::pass_builder::LLVMPassBuilderOptionsSetLoopVectorization(options, 0));
    llvm!(transforms::pass_builder::LLVMPassBuilderOptionsSetSLPVectorization(options, 0));
    llvm!(transforms::pass_builder::LLVMPassBuilderOptionsSetLoopInterleaving(options, 0));
    let passes = c_string(&passes.replace("instcombine", "instcombine<no-verify-fixpoint>"));
    let error = run(passes.as_ptr(), options);
    llvm!(transforms::pass_builder::LLVMDisposePassBuilderOptions(options));
    if error.is_null() {
        return Ok(());
    }
    let text = llvm!(error::LLVMGetErrorMessage(error));
    let reason = unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned();
    llvm!(error::LLVMDisposeErrorMessage(text));
    Err(Error::Bug(reason))
}

impl Module {
    /// An empty module.
    pub fn new(name: &str) -> Self {
        Self(llvm!(core::LLVMModuleCreateWithNameInContext(c_string(name).as_ptr(), context())))
    }

    /// Reads bitcode.
    pub fn parse(bitcode: &[u8]) -> Result<Self> {
        let (buffer, mut module) = (buffer(bitcode), ptr::null_mut());
        let failed =
            llvm!(bit_reader::LLVMParseBitcodeInContext2(context(), buffer, &raw mut module));
        llvm!(core::LLVMDisposeMemoryBuffer(buffer));
        check(failed, "read bitcode").map(|()| Self(module))
    }

    /// Reads IR as text.
    pub(crate) fn parse_text(ir: &str) -> Result<Self> {
        let (buffer, mut module, mut error) =
            (buffer(ir.as_bytes()), ptr::null_mut(), ptr::null_mut());
        let failed = llvm!(ir_reader::LLVMParseIRInContext2(
            context(),
            buffer,
            &raw mut module,
            &raw mut error
        ));
        llvm!(core::LLVMDisposeMemoryBuffer(buffer));
        if failed == 0 { Ok(Self(module)) } else { Err(Error::Bug(message(error))) }
    }

    /// Writes bitcode.
    pub(crate) fn to_bitcode(&self) -> Vec<u8> {
        take_buffer(llvm!(bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.0)))
    }

    /// Takes from `bitcode` the definitions that this module needs, and those that they need.
    /// Only what is taken is read in full.
    pub(crate) fn link_needed(&self, bitcode: &[u8]) -> Result<()> {
        let mut raw = ptr::null_mut();
        let failed = llvm!(bit_reader::LLVMGetBitcodeModuleInContext2(
            context(),
            buffer(bitcode),
            &raw mut raw
        ));
        check(failed, "read bitcode")?;
        let other = std::mem::ManuallyDrop::new(Self(raw));
        other.copy_target(self);
        other.remove_linker_lists();
        for global in other.symbols().into_iter().filter(|global| !global.is_declaration()) {
            if global.linkage() != Linkage::Internal {
                global.set_linkage(Linkage::OnDemand);
            }
        }
        check(llvm!(linker::LLVMLinkModules2(self.0, raw)), "link the program's crates")
    }

    fn copy_target(&self, from: &Self) {
        llvm!(core::LLVMSetTarget(self.0, llvm!(core::LLVMGetTarget(from.0))));
        llvm!(core::LLVMSetDataLayout(self.0, llvm!(core::LLVMGetDataLayoutStr(from.0))));
    }

    /// Drops the lists that keep symbols for the host's linker, and any top-level assembly.
    pub(crate) fn remove_linker_lists(&self) {
        let lists =
            self.variables().into_iter().filter(|list| list.linkage() == Linkage::Appending);
        lists.for_each(Global::erase_variable);
        llvm!(core::LLVMSetModuleInlineAsm2(self.0, c"".as_ptr(), 0));
    }

    /// The triple that it is for, as LLVM spells it.
    pub(crate) fn triple(&self) -> String {
        unsafe { CStr::from_ptr(llvm!(core::LLVMGetTarget(self.0))) }.to_string_lossy().into_owned()
    }

    /// Makes the module one for `machine`.
    pub(crate) fn set_machine(&self, machine: &Machine) {
        let triple =
            c_string(&message(llvm!(target_machine::LLVMGetTargetMachineTriple(machine.0))));
        llvm!(core::LLVMSetTarget(self.0, triple.as_ptr()));
        let layout = llvm!(target_machine::LLVMCreateTargetDataLayout(machine.0));
        llvm!(target::LLVMSetModuleDataLayout(self.0, layout));
        llvm!(target::LLVMDisposeTargetData(layout));
    }

    /// Its functions.
    pub fn functions(&self) -> Vec<Function> {
        let first = llvm!(core::LLVMGetFirstFunction(self.0));
        list(first, |at| llvm!(core::LLVMGetNextFunction(at)), |raw| Function(Global(Value(raw))))
    }

    /// Its global variables.
    pub fn variables(&self) -> Vec<Global> {
        let first = llvm!(core::LLVMGetFirstGlobal(self.0));
        list(first, |at| llvm!(core::LLVMGetNextGlobal(at)), |raw| Global(Value(raw)))
    }

    /// Its functions, variables and aliases.
    pub fn symbols(&self) -> Vec<Global> {
        let first = llvm!(core::LLVMGetFirstGlobalAlias(self.0));
        let aliases =
            list(first, |at| llvm!(core::LLVMGetNextGlobalAlias(at)), |raw| Global(Value(raw)));
        self.functions().into_iter().map(|f| *f).chain(self.variables()).chain(aliases).collect()
    }

    /// The function with the symbol `name`.
    pub fn function(&self, name: &str) -> Option<Function> {
        Value::wrap(llvm!(core::LLVMGetNamedFunction(self.0, c_string(name).as_ptr())))?
            .as_function()
    }

    /// The calls to the function with the symbol `name`.
    pub fn calls_to(&self, name: &str) -> Vec<Value> {
        self.function(name).map(Function::calls).unwrap_or_default()
    }

    /// The function `name` of type `ty`, which is declared with `attributes` if it is new.
    pub fn declare(&self, name: &str, ty: Type, attributes: &[&str]) -> Function {
        declare(self.0, name, ty, attributes)
    }

    /// The function `name`, to link. If it is new, it is declared with any type.
    pub(crate) fn refer_to(&self, name: &str) -> Function {
        self.function(name).unwrap_or_else(|| self.declare(name, Type::void().function(&[]), &[]))
    }

    /// Has whatever uses an alias use what it stands for.
    pub(crate) fn resolve_aliases(&self) {
        let first = llvm!(core::LLVMGetFirstGlobalAlias(self.0));
        for alias in list(first, |at| llvm!(core::LLVMGetNextGlobalAlias(at)), Value) {
            alias.replace_uses(Value(llvm!(core::LLVMAliasGetAliasee(alias.0))));
        }
    }

    /// A new variable in address space `space`, with no value yet.
    pub fn add_variable(&self, name: &str, ty: Type, space: u32) -> Global {
        Global(Value(llvm!(core::LLVMAddGlobalInAddressSpace(
            self.0,
            ty.0,
            c_string(name).as_ptr(),
            space
        ))))
    }

    /// Puts `global` in a COMDAT of its own name, of which the linker keeps any one.
    pub fn add_comdat(&self, global: Global) {
        let comdat =
            llvm!(comdat::LLVMGetOrInsertComdat(self.0, c_string(&global.name()).as_ptr()));
        llvm!(comdat::LLVMSetComdat(global.value().0, comdat));
    }

    /// Runs a pipeline, written as for `opt -passes`. With a machine, passes use its costs.
    pub fn run(&self, passes: &str, machine: Option<&Machine>) -> Result<()> {
        let machine = machine.map_or(ptr::null_mut(), |machine| machine.0);
        run_passes(passes, |passes, options| {
            llvm!(transforms::pass_builder::LLVMRunPasses(self.0, passes, machine, options))
        })
    }

    /// Checks that the IR is well formed.
    pub fn verify(&self) -> Result<()> {
        let action = llvm_sys::analysis::LLVMVerifierFailureAction::LLVMReturnStatusAction;
        let mut text = ptr::null_mut();
        let broken = llvm!(analysis::LLVMVerifyModule(self.0, action, &raw mut text));
        let text = message(text);
        if broken == 0 { Ok(()) } else { Err(Error::Bug(format!("invalid IR: {text}"))) }
    }

    /// Drops the line tables.
    pub(crate) fn strip_debug_info(&self) {
        llvm!(debuginfo::LLVMStripModuleDebugInfo(self.0));
    }

    fn layout(&self) -> LLVMTargetDataRef {
        llvm!(target::LLVMGetModuleDataLayout(self.0))
    }

    /// The size of a pointer, which is the program's: 8, or 4 for wasm32.
    pub fn pointer_bytes(&self) -> u64 {
        self.size_of(Type::pointer(0))
    }

    /// The program's `usize`.
    pub fn usize(&self) -> Type {
        Type::int(8 * self.pointer_bytes() as u32)
    }

    /// The distance between two `ty` in an array.
    pub fn size_of(&self, ty: Type) -> u64 {
        llvm!(target::LLVMABISizeOfType(self.layout(), ty.0))
    }

    /// The bytes that a store of `ty` writes.
    pub fn stored_size_of(&self, ty: Type) -> u64 {
        llvm!(target::LLVMStoreSizeOfType(self.layout(), ty.0))
    }

    /// The offset and type of each part of a struct, an array or a vector.
    pub fn fields(&self, ty: Type) -> Vec<(u64, Type)> {
        let repeat = |element, len: u64| {
            let size = self.size_of(element);
            (0..len).map(|index| (index * size, element)).collect()
        };
        match ty.kind() {
            TypeKind::Array(element, len) => repeat(element, len),
            TypeKind::Vector(element, len) => repeat(element, len.into()),
            TypeKind::Struct(fields) => {
                let offset = |index| llvm!(target::LLVMOffsetOfElement(self.layout(), ty.0, index));
                (0..).map(offset).take(fields.len()).zip(fields).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The bytes that a `getelementptr` adds: a constant, and signed indices with their strides.
    pub fn element_offset(&self, address: Value) -> (i64, Vec<(Value, u64)>) {
        let mut ty = Type(llvm!(core::LLVMGetGEPSourceElementType(address.0))).array(0);
        let (mut constant, mut steps) = (0i64, Vec::new());
        for index in address.operands().into_iter().skip(1) {
            if let TypeKind::Array(element, _) | TypeKind::Vector(element, _) = ty.kind() {
                let stride = self.size_of(element);
                match index.as_i64() {
                    Some(index) => {
                        constant = constant.wrapping_add(index.wrapping_mul(stride as i64))
                    }
                    None => steps.push((index, stride)),
                }
                ty = element;
            } else {
                let (offset, field) = self.fields(ty)[index.as_u64().expect("a field") as usize];
                (constant, ty) = (constant.wrapping_add(offset as i64), field);
            }
        }
        (constant, steps)
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&message(llvm!(core::LLVMPrintModuleToString(self.0))))
    }
}
