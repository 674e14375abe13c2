//! Eight kernels in plain, safe Rust. Each has a twin in `cuda/twins.cu`, in `glsl/` and in `wgsl/`, with
//! the same algorithm and launch shape. One of the first two is compiled for fast maths exactly if its
//! kernel has `fast_math`.

mod histogram;
mod matmul;
mod matrices;
mod nbody;
mod reduce;
mod saxpy;
mod softmax;
mod stencil;
mod transpose;

pub use histogram::Histogram;
pub use matmul::Matmul;
pub use nbody::Nbody;
pub use reduce::Reduce;
pub use saxpy::Saxpy;
pub use softmax::Softmax;
pub use stencil::Stencil;
pub use transpose::Transpose;
