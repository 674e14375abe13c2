//! The Vulkan backend.

pub mod abi;
#[cfg(feature = "driver")]
mod driver;

#[cfg(feature = "driver")]
pub use driver::{VulkanDriver, devices};
