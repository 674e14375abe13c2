//! One program on many processes, or *ranks*, each with a device. `mpirun` starts them, and without it a program is
//! one rank. Buffers move through NCCL between CUDA GPUs, and otherwise through MPI.
//!
//! ```no_run
//! fn main() -> khal::Result<()> {
//!     khal_cluster::run(|cluster| {
//!         let mut votes = cluster.device().upload(&[1u32])?;
//!         cluster.all_reduce(&mut votes, khal_std::Operation::Add)?;
//!         assert_eq!(votes.to_vec()?, [cluster.size() as u32]);
//!         Ok(())
//!     })
//! }
//! ```

mod agreement;
mod cluster;
mod engine;
mod job;
mod placement;
mod reduce;

pub use cluster::Cluster;
pub use engine::Engine;
pub use job::{run, run_in};
pub use mpi;
pub use reduce::Reduce;
