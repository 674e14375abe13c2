//! The Vulkan backend.
//!
//! [`Spirv`] is what kernels call. Feature `codegen` adds the compiler's target, which translates
//! LLVM IR to SPIR-V, and feature `driver` the driver, which finds Vulkan at run time.

pub mod abi;
#[cfg(feature = "codegen")]
mod codegen;
#[cfg(feature = "driver")]
mod driver;
mod intrinsics;

#[cfg(feature = "codegen")]
pub use codegen::SpirvTarget;
#[cfg(feature = "driver")]
pub use driver::{VulkanDriver, devices};
pub use intrinsics::Spirv;
