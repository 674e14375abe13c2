//! The two ways to move buffers. Each gets only transfers that every rank has agreed to.

mod nccl;
mod sys;
mod through_mpi;

use khal::{BufferSlice, BufferSliceMut};

pub use nccl::Nccl;
pub use through_mpi::Stage;

/// What moves a cluster's buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// NCCL, from GPU to GPU. A call queues its transfer, and does not wait for the device.
    Nccl,
    /// MPI, through the host. A call waits for its sources, and for its transfer.
    Mpi,
}

/// A collective that only moves bytes. Each but a broadcast has a source.
#[derive(Clone, Copy)]
pub enum Collective {
    Broadcast { root: usize },
    AllGather,
    AllToAll,
}

/// Each has its peer.
pub struct Transfers<'a> {
    pub sends: Vec<(usize, BufferSlice<'a, u8>)>,
    pub receives: Vec<(usize, BufferSliceMut<'a, u8>)>,
}
