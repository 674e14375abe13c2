//! The WebGPU backend.
//!
//! Feature `intrinsics` has what kernels call, `codegen` the compiler's target, which translates LLVM IR
//! to WGSL, and `driver` the driver, on `wgpu`.

pub mod abi;
#[cfg(feature = "driver")]
mod driver;

#[cfg(feature = "driver")]
pub use driver::{
    Level, WebGpuDriver, adopt_buffer, adopt_device, devices, request_device, shared_buffer,
};
