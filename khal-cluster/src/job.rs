//! The start and the end of a job. A rank that fails ends all the others, which would otherwise wait for it for ever.

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use khal::Error;
use mpi::Threading;
use mpi::topology::{Communicator, SimpleCommunicator};

use crate::Cluster;

/// Starts MPI, runs `work` as this process's rank, and waits for the other ranks. A process can do that once.
///
/// If there are several ranks, then an error or a panic of `work`, or a kernel's panic that it has left unreported,
/// is printed and ends the whole job. One rank alone returns the error.
pub fn run<T, E: From<Error> + Display>(
    work: impl FnOnce(&Cluster) -> Result<T, E>,
) -> Result<T, E> {
    let started = || Error::Invalid("MPI has been started already; use `run_in`".to_owned());
    let (universe, _) =
        mpi::initialize_with_threading(Threading::Serialized).ok_or_else(started)?;
    run_in(&universe.world(), work)
}

/// The same on the ranks of `communicator`, for a program that starts MPI itself. Its own messages and khal's never meet.
pub fn run_in<T, E: From<Error> + Display>(
    communicator: &impl Communicator,
    work: impl FnOnce(&Cluster) -> Result<T, E>,
) -> Result<T, E> {
    let cluster = or_end(communicator, || Cluster::new(communicator.duplicate()))?;
    or_end(communicator, || {
        let value = work(&cluster)?;
        cluster.leave()?;
        Ok(value)
    })
}

fn or_end<T, E: Display>(
    ranks: &impl Communicator,
    work: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    if ranks.size() == 1 {
        return work();
    }
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => end(ranks, error),
        Err(_) => end(ranks, "it has panicked"),
    }
}

/// Ends every rank of the job.
pub fn end(ranks: &impl Communicator, why: impl Display) -> ! {
    // One write, so that the lines of two ranks do not mix.
    let line = format!("khal: rank {} of {} ends the job: {why}\n", ranks.rank(), ranks.size());
    eprint!("{line}");
    SimpleCommunicator::world().abort(1)
}
