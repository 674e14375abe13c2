//! CUDA's result codes as khal's errors.

use std::ffi::CStr;
use std::ptr;

use khal_runtime::{Error, Result};

use super::sys::{self, CUresult};

/// CUDA's sticky errors, after which every call in the process fails.
const STICKY: [u32; 14] = [214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911];

pub fn failed(action: &'static str, cause: impl ToString) -> Error {
    Error::Driver { backend: "cuda", action, cause: cause.to_string() }
}

pub trait Check {
    /// The error of a call that was to do `action`, if it failed.
    fn check(self, action: &'static str) -> Result<()>;
}

impl Check for CUresult {
    #[inline]
    fn check(self, action: &'static str) -> Result<()> {
        match self {
            sys::CUDA_SUCCESS => Ok(()),
            code => Err(failed(action, describe(code))),
        }
    }
}

/// What `code`, which a call to the library returned, means.
#[cold]
pub fn describe(code: CUresult) -> String {
    if code == sys::MISSING_FUNCTION {
        return "the NVIDIA driver lacks a function that this needs; update the driver".to_owned();
    }
    let (number, mut text) = (code.0, ptr::null());
    // SAFETY: it gives either a static string or nothing.
    let meaning = unsafe {
        sys::cuGetErrorString(code, &mut text);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
    };
    let meaning = match code {
        sys::CUDA_ERROR_STUB_LIBRARY => "the library is the toolkit's stub, and not a driver",
        _ => meaning.as_deref().unwrap_or("an unknown error"),
    };
    let remedy = match STICKY.contains(&number) {
        true => "; CUDA does not recover from this, so the process must be restarted",
        false => "",
    };
    format!("{meaning} (error {number}){remedy}")
}
