//! The backend of a device build, which stands for every target's.
//!
//! Each method chooses among the real backends by [`target`], which the kernel compiler replaces by a
//! constant before it links anything else. So rustc compiles a program once for all its targets.

use core::marker::PhantomData;

/// The targets that [`Chosen`] has a backend of its own for, in the order of its parameters.
pub const TARGETS: [&str; 3] = ["cuda", "spirv", "cpu"];

crate::intrinsics! {
    /// The target's index in [`TARGETS`], or their number for any other target.
    pub fn target() -> u32;
}

/// Forwards to the backend of the target that a kernel is compiled for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chosen<Cuda, Spirv, Cpu, Other>(PhantomData<(Cuda, Spirv, Cpu, Other)>);
