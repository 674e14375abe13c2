//! The WebGPU backend.
//!
//! Feature `intrinsics` has what kernels call, `codegen` the compiler's target, which translates LLVM IR
//! to WGSL, and `driver` the driver, on `wgpu`.

pub mod abi;
