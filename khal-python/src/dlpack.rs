//! The C structures of DLPack 1.

use std::ffi::{CStr, c_int, c_void};
use std::fmt;

use pyo3::ffi::PyObject;

use crate::Dtype;

pub const READ_ONLY: u64 = 1;
pub const IS_COPIED: u64 = 2;

/// `DLDevice`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Place {
    pub kind: i32,
    pub index: i32,
}

impl Place {
    const CPU: Self = Self { kind: 1, index: 0 };
    const CUDA: i32 = 2;
    const CUDA_HOST: i32 = 3;
    const CUDA_MANAGED: i32 = 13;

    /// The device that computes on such memory.
    pub fn processor(self) -> Self {
        match self.kind {
            1 | Self::CUDA_HOST => Self::CPU,
            Self::CUDA_MANAGED => Self { kind: Self::CUDA, ..self },
            _ => self,
        }
    }

    pub fn is_cpu(self) -> bool {
        self == Self::CPU
    }

    pub fn gpu(self) -> Option<usize> {
        self.index.try_into().ok().filter(|_| self.kind == Self::CUDA)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.gpu() {
            Some(index) => write!(f, "cuda:{index}"),
            None if self.is_cpu() => f.write_str("the CPU"),
            None => write!(f, "a device of DLPack's type {}", self.kind),
        }
    }
}

/// `DLTensor`.
#[repr(C)]
pub struct Description {
    pub data: *mut c_void,
    pub place: Place,
    pub ndim: i32,
    pub dtype: Dtype,
    pub shape: *const i64,
    /// In elements. Null means row-major.
    pub strides: *const i64,
    pub byte_offset: u64,
}

/// `DLManagedTensor`, which producers of before DLPack 1 give.
#[repr(C)]
pub struct Legacy {
    pub tensor: Description,
    pub context: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
pub struct Versioned {
    pub version: [u32; 2],
    pub context: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
    pub flags: u64,
    pub tensor: Description,
}

/// The names of a capsule, before and after a consumer has taken its tensor.
pub const LEGACY_NAMES: [&CStr; 2] = [c"dltensor", c"used_dltensor"];
pub const VERSIONED_NAMES: [&CStr; 2] = [c"dltensor_versioned", c"used_dltensor_versioned"];

/// `DLPackExchangeAPI`, by which a framework gives its tensors with no call of Python code. Each function
/// returns zero, or sets an exception.
#[repr(C)]
pub struct ExchangeApi {
    pub version: [u32; 2],
    _earlier_api: *const c_void,
    _allocator: *const c_void,
    pub import: unsafe extern "C" fn(*mut PyObject, *mut *mut Versioned) -> c_int,
    _export: *const c_void,
    _describe: *const c_void,
    pub current_stream: unsafe extern "C" fn(i32, i32, *mut *mut c_void) -> c_int,
}

// SAFETY: a framework's table is constant.
unsafe impl Sync for ExchangeApi {}
