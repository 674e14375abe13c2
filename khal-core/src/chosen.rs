//! The backend of a device build, which stands for every target's.
//!
//! Each method chooses among the real backends by [`target`], which the kernel compiler replaces by a
//! constant before it links anything else. So rustc compiles a program once for all its targets.

use core::marker::PhantomData;

use crate::Backend;

/// The targets that [`Chosen`] has a backend of its own for.
pub const TARGETS: [&str; 4] = ["cuda", "spirv", "cpu", "webgpu"];

/// The target's index in [`TARGETS`], or their number for any other target. On the host, where all the choices
/// are alike, it keeps this body.
#[inline]
pub fn target() -> u32 {
    0
}

/// A backend for each target.
pub trait Choices: Copy + 'static {
    /// The one for the first of [`TARGETS`].
    type Cuda: Backend;
    /// For the second.
    type Spirv: Backend;
    /// For the third.
    type Cpu: Backend;
    /// For the fourth.
    type WebGpu: Backend;
    /// For any other target.
    type Other: Backend;
}

/// Forwards to the backend of the target that a kernel is compiled for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chosen<C>(PhantomData<C>);
