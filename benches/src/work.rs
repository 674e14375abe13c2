//! What a row measures.

use bytemuck::{Pod, Zeroable};
use khal::Device;
use khal_runtime::Arguments;

use crate::Result;
use crate::data::Data;

/// A problem with its buffers on one device, which our kernels or a peer can solve.
pub trait Work: Sized {
    /// The row's name, and that of the peer's function or shader.
    const NAME: &'static str;
    /// Whether every timed run needs a `reset` first, as when it works in place.
    const MODIFIES_INPUT: bool = false;

    fn new(device: &Device, data: &Data) -> Result<Self>;

    /// Restores the input, and leaves an output that `check` refuses.
    fn reset(&mut self) -> khal::Result<()>;

    /// Queues our solution.
    fn run(&mut self, device: &Device) -> Result<()>;

    /// The same problem, for a peer.
    fn call(&self) -> Call;

    /// Adds the buffers of that call to `arguments`, for a peer that has no addresses.
    fn bind<'a>(&'a mut self, _arguments: &mut Arguments<'a>) -> khal::Result<()> {
        Err(khal::Error::Invalid(format!("{} has no such peer", Self::NAME)))
    }

    /// Whether the output is right for one run after a `reset`.
    fn check(&self, data: &Data) -> Result<()>;
}

/// A problem that one kernel solves, which has *twins*: the same kernel in CUDA C++, GLSL and WGSL.
pub trait Twin: Work {
    type Kernel: khal_runtime::Kernel;
    const FAST_MATH: bool = <Self::Kernel as khal_runtime::Kernel>::FAST_MATH;
}

/// A peer's arguments, laid out as in `cuda/peer.cuh` and the shaders' push constants.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Call {
    buffers: [u64; 3],
    pub values: [u32; 4],
    pub workgroups: [u32; 2],
}

impl Call {
    pub fn new(buffers: &[u64], values: &[usize]) -> Self {
        let narrow = |&value| u32::try_from(value).expect("peers take 32-bit sizes");
        Self {
            buffers: std::array::from_fn(|at| buffers.get(at).copied().unwrap_or(0)),
            values: std::array::from_fn(|at| values.get(at).map_or(0, narrow)),
            workgroups: [1; 2],
        }
    }

    /// The launch shape of a twin.
    pub fn over(self, workgroups: [usize; 2]) -> Self {
        Self { workgroups: workgroups.map(|count| count as u32), ..self }
    }
}
