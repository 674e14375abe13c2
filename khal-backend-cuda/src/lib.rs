//! The CUDA backend, for sm_70 and later.
//!
//! [`Cuda`] is what kernels call, under the default feature `intrinsics`.
//! Feature `codegen` adds the compiler's target, which makes PTX, and
//! feature `driver` the driver, which finds libcuda at run time.

mod architecture;
#[cfg(any(feature = "codegen", feature = "intrinsics"))]
mod atomic;
#[cfg(feature = "codegen")]
mod codegen;
#[cfg(feature = "driver")]
mod driver;
#[cfg(feature = "intrinsics")]
mod intrinsics;

#[cfg(feature = "codegen")]
pub use codegen::CudaTarget;
#[cfg(feature = "driver")]
pub use driver::{Adopted, CudaDriver, devices, keep_current_context};
#[cfg(feature = "intrinsics")]
pub use intrinsics::Cuda;

/// The most workgroup memory that PTX can declare. A kernel with more has all of it in dynamic
/// shared memory, before any that is sized at launch.
#[cfg(any(feature = "codegen", feature = "driver"))]
const STATIC_SHARED_LIMIT: u64 = 48 << 10;
