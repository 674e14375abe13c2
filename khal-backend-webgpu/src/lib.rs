//! The WebGPU backend.
//!
//! Feature `intrinsics` has what kernels call, `codegen` the compiler's target, which translates LLVM IR
//! to WGSL, and `driver` the driver, on `wgpu`.

pub mod abi;
#[cfg(feature = "codegen")]
mod codegen;
#[cfg(feature = "driver")]
mod driver;
#[cfg(feature = "intrinsics")]
mod intrinsics;

#[cfg(feature = "codegen")]
pub use codegen::WgslTarget;
#[cfg(feature = "driver")]
pub use driver::{
    Level, WebGpuDriver, adopt_buffer, adopt_device, devices, request_device, shared_buffer,
};
#[cfg(feature = "intrinsics")]
pub use intrinsics::WebGpu;
