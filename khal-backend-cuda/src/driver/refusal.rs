//! The errors for a kernel that CUDA does not load or launch.

use std::ffi::NulError;

use khal_runtime::manifest::Shader;
use khal_runtime::{Error, Result};

use super::devices::Gpu;
use super::error::{describe, failed};
use super::sys::{self, *};

const LOAD: &str = "load a kernel";

pub struct Refusal {
    pub gpu: Gpu,
    pub shader: &'static Shader,
    pub code_bytes: usize,
    /// It is alive, and its context is current.
    pub function: Option<CUfunction>,
}

impl Refusal {
    pub fn not_text(&self, error: NulError) -> Error {
        failed(LOAD, self.explain(&format!("its code is not PTX: {error}"), None))
    }

    /// The error of `call`, a step of loading, if it failed. `log` is that of the compiler.
    pub fn check(&self, call: &str, code: CUresult, log: &str) -> Result<()> {
        if code == CUDA_SUCCESS {
            return Ok(());
        }
        let mut text = self.explain(&format!("{call} gave: {}", describe(code)), advice(code));
        if !log.trim().is_empty() {
            text += &format!("\nThe driver's compiler said:\n{}", log.trim_end());
        }
        Err(failed(LOAD, text))
    }

    pub fn launch(&self, code: CUresult) -> Error {
        failed("launch a kernel", self.explain(&describe(code), advice(code)))
    }

    fn explain(&self, cause: &str, advice: Option<&str>) -> String {
        let Shader { kernel, workgroup_size, workgroup_memory, .. } = self.shader;
        let device = self.gpu.describe().map_or("the GPU".to_owned(), |info| info.to_string());
        let lanes: u64 = workgroup_size.iter().map(|&size| u64::from(size)).product();
        let mut text = format!(
            "`{kernel}` on {device}: {cause}\nIt has {lanes} lanes in a workgroup, \
             {workgroup_memory} bytes of workgroup memory, and {} bytes of PTX.",
            self.code_bytes
        );
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: the function is alive.
            let code = unsafe { sys::cuFuncGetAttribute(&mut value, attribute, self.function?) };
            (code == CUDA_SUCCESS).then_some(value)
        };
        if let Some(private) = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
            && let Some(registers) = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)
        {
            text += &format!(
                " A lane has {private} bytes of private memory and {registers} registers."
            );
        }
        text + &advice.map_or(String::new(), |advice| format!("\n{advice}"))
    }
}

fn advice(code: CUresult) -> Option<&'static str> {
    Some(match code {
        CUDA_ERROR_OUT_OF_MEMORY => {
            "CUDA sets aside a kernel's private memory for every lane that the GPU can hold. Drop \
             some buffers, or move large local arrays to a buffer."
        }
        CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
            "A workgroup needs more registers than there are. Give the kernel a smaller workgroup."
        }
        CUDA_ERROR_INVALID_VALUE => {
            "A lane may need more private memory than CUDA allows. Move large local arrays to a buffer."
        }
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION | CUDA_ERROR_NO_BINARY_FOR_GPU => {
            "The driver or the GPU is too old for this code. Update the driver."
        }
        CUDA_ERROR_JIT_COMPILER_NOT_FOUND | CUDA_ERROR_JIT_COMPILATION_DISABLED => {
            "The driver cannot compile PTX. Install its libnvidia-ptxjitcompiler, and unset \
             CUDA_DISABLE_PTX_JIT."
        }
        CUDA_ERROR_INVALID_PTX | CUDA_ERROR_INVALID_IMAGE | CUDA_ERROR_NOT_FOUND => {
            "Unless the driver names a limit, the code is at fault. `cargo khal inspect` shows it."
        }
        _ => return None,
    })
}
