//! The CUDA backend.

#[cfg(feature = "driver")]
mod driver;

#[cfg(feature = "driver")]
pub use driver::{CudaDriver, devices};
