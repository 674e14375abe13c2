//! The Vulkan backend.

pub mod abi;
