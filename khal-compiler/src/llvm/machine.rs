//! LLVM's back ends.

use std::ptr;

use llvm_sys::target_machine::{LLVMCodeGenFileType, LLVMCodeGenOptLevel, LLVMCodeModel};
use llvm_sys::target_machine::{LLVMRelocMode, LLVMTargetMachineRef};

use super::module::take_buffer;
use super::{Module, c_string, message};
use crate::{Error, Result};

/// One of LLVM's back ends, set up for a processor.
pub struct Machine(pub(super) LLVMTargetMachineRef);

impl Drop for Machine {
    fn drop(&mut self) {
        llvm!(target_machine::LLVMDisposeTargetMachine(self.0));
    }
}

impl Machine {
    /// The back end for `triple`, with a processor and features as `llc` names them.
    pub fn new(triple: &str, processor: &str, features: &str) -> Result<Self> {
        let [triple, processor, features] = [triple, processor, features].map(c_string);
        let (mut target, mut error) = (ptr::null_mut(), ptr::null_mut());
        if llvm!(target_machine::LLVMGetTargetFromTriple(
            triple.as_ptr(),
            &raw mut target,
            &raw mut error
        )) != 0
        {
            return Err(Error::Llvm(message(error)));
        }
        Ok(Self(llvm!(target_machine::LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            processor.as_ptr(),
            features.as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelDefault,
        ))))
    }

    /// A typical GPU, whose costs suit any target that has no back end in LLVM. Its pointers have 64 bits.
    pub fn gpu() -> Result<Self> {
        Self::gpu_with_pointer_bytes(8)
    }

    /// The same, with the pointers of the program that `module` is from.
    pub fn gpu_for(module: &Module) -> Result<Self> {
        Self::gpu_with_pointer_bytes(module.pointer_bytes())
    }

    pub(crate) fn gpu_with_pointer_bytes(bytes: u64) -> Result<Self> {
        let triple = if bytes == 4 { "nvptx-nvidia-cuda" } else { "nvptx64-nvidia-cuda" };
        Self::new(triple, "sm_70", "+ptx63")
    }

    /// The module as assembly text.
    pub fn assembly(&self, module: &Module) -> Result<Vec<u8>> {
        self.emit(module, LLVMCodeGenFileType::LLVMAssemblyFile)
    }

    /// The module as an object file.
    pub fn object(&self, module: &Module) -> Result<Vec<u8>> {
        self.emit(module, LLVMCodeGenFileType::LLVMObjectFile)
    }

    fn emit(&self, module: &Module, kind: LLVMCodeGenFileType) -> Result<Vec<u8>> {
        module.verify()?;
        let (mut error, mut buffer) = (ptr::null_mut(), ptr::null_mut());
        match llvm!(target_machine::LLVMTargetMachineEmitToMemoryBuffer(
            self.0,
            module.0,
            kind,
            &raw mut error,
            &raw mut buffer,
        )) {
            0 => super::check(0, "make code").and(Ok(take_buffer(buffer))),
            _ => Err(Error::Bug(message(error))),
        }
    }
}
