//! A shader that the driver has compiled for the GPU.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

use khal_core::feature::DEVICE_BARRIER;
use khal_runtime::manifest::Shader;
use khal_runtime::{Error, Launch, Result};

use super::GATE;
use super::device::Device;
use super::error::Check;
use super::refusal::Refusal;
use super::sys::{
    self, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as DYNAMIC_MEMORY, CUfunction, CUmodule,
    CUresult,
};

pub struct Program {
    device: Arc<Device>,
    module: CUmodule,
    function: CUfunction,
    pub shader: &'static Shader,
    pub cooperative: bool,
    /// Where each of the entry's parameters starts in the block of arguments.
    pub offsets: Vec<usize>,
    /// The function's limit on dynamic shared memory. Going over 48 KiB in all needs an opt-in.
    dynamic_memory: i32,
    code_bytes: usize,
}

// SAFETY: modules and functions belong to no thread.
unsafe impl Send for Program {}

impl Program {
    pub fn load(device: &Arc<Device>, shader: &'static Shader, ptx: &[u8]) -> Result<Self> {
        let refusal = Refusal { gpu: device.gpu, shader, code_bytes: ptx.len(), function: None };
        let text = |bytes| CString::new(bytes).map_err(|error| refusal.not_text(error));
        let (ptx, entry) = (text(ptx)?, text(shader.entry.as_bytes())?);
        let mut program = Self {
            device: device.clone(),
            module: compile(device, &ptx, &refusal)?,
            function: ptr::null_mut(),
            shader,
            cooperative: shader.requires(DEVICE_BARRIER),
            offsets: shader.fields().map(|field| field.offset as usize).collect(),
            dynamic_memory: 0,
            code_bytes: refusal.code_bytes,
        };
        let Self { module, function, dynamic_memory, .. } = &mut program;
        // SAFETY: the module is loaded in the current context.
        unsafe {
            let found = sys::cuModuleGetFunction(function, *module, entry.as_ptr());
            refusal.check("cuModuleGetFunction", found, "")?;
            let read = sys::cuFuncGetAttribute(dynamic_memory, DYNAMIC_MEMORY, *function);
            refusal.check("cuFuncGetAttribute", read, "")?;
        }
        Ok(program)
    }

    /// The error for a launch that CUDA refused. Local memory is only reserved at launch.
    #[cold]
    pub fn refused_launch(&self, code: CUresult) -> Error {
        let (shader, function) = (self.shader, Some(self.function));
        Refusal { gpu: self.device.gpu, shader, code_bytes: self.code_bytes, function }.launch(code)
    }

    /// The function, with its shared-memory limit raised to fit `launch`. The context must be current.
    #[inline]
    pub fn function_for(&mut self, launch: &Launch<'_>) -> Result<CUfunction> {
        let bytes = dynamic_memory(launch) as i32;
        if bytes > self.dynamic_memory {
            // SAFETY: the function lives as long as `self`.
            unsafe { sys::cuFuncSetAttribute(self.function, DYNAMIC_MEMORY, bytes) }
                .check("give a kernel its workgroup memory")?;
            self.dynamic_memory = bytes;
        }
        Ok(self.function)
    }

    /// How many workgroups of `launch` one multiprocessor holds at once.
    pub fn occupancy(&mut self, launch: &Launch<'_>) -> Result<u32> {
        self.device.enter()?;
        let (function, mut count) = (self.function_for(launch)?, 0);
        let lanes = launch.kernel.workgroup_lanes() as i32;
        let memory = dynamic_memory(launch) as usize;
        // SAFETY: the function lives as long as `self`.
        unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut count, function, lanes, memory)
        }
        .check("count the workgroups that fit")?;
        Ok(count as u32)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        if self.device.enter().is_ok() {
            // SAFETY: the module is this object's own, and the driver waits before it drops one.
            unsafe { sys::cuModuleUnload(self.module) };
        }
    }
}

fn compile(device: &Device, ptx: &CStr, refusal: &Refusal) -> Result<CUmodule> {
    let (mut module, mut log) = (ptr::null_mut(), vec![0u8; 16 << 10]);
    let mut options = [
        sys::CU_JIT_ERROR_LOG_BUFFER,
        sys::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        sys::CU_JIT_GENERATE_LINE_INFO,
    ];
    let has_lines = ptx.to_string_lossy().contains("\t.loc\t");
    let [size, has_lines] = [log.len() - 1, has_lines.into()].map(ptr::without_provenance_mut);
    let mut values: [*mut c_void; 3] = [log.as_mut_ptr().cast(), size, has_lines];
    device.enter()?;
    // SAFETY: each option has its value, and the log has the size that is given.
    let code = unsafe {
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        sys::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 3, options, values)
    };
    let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
    refusal.check("cuModuleLoadDataEx", code, &log).map(|()| module)
}

/// Bytes of dynamic shared memory: what `launch` sized, after the kernel's own if PTX could not
/// declare that.
#[inline]
pub fn dynamic_memory(launch: &Launch<'_>) -> u32 {
    let fixed = launch.program.map_or(0, |(_, shader)| shader.workgroup_memory);
    let moved = if fixed > crate::STATIC_SHARED_LIMIT { fixed.next_multiple_of(16) } else { 0 };
    moved as u32 + launch.launch_sized_memory
}
