//! Transfers through the host's memory, which any MPI can do for any device.

use std::cell::RefCell;

use bytemuck::Pod;
use khal::{BufferSlice, BufferSliceMut, Result};
use khal_std::Operation;
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

use super::{Collective, Transfers};
use crate::Reduce;

const DATA: i32 = 2;

/// Host memory for what goes out, and for what comes in. It is kept, since new pages take longer than the transfer.
#[derive(Default)]
pub struct Stage(RefCell<[Vec<u64>; 2]>);

/// `len` elements of `words`, which grows to hold them. An empty vector of bytes would not do: its address is 1,
/// which Open MPI takes for `MPI_IN_PLACE`.
fn room<T: Pod>(words: &mut Vec<u64>, len: usize) -> &mut [T] {
    let needed = (len * size_of::<T>()).div_ceil(size_of::<u64>());
    words.resize(words.len().max(needed), 0);
    &mut bytemuck::cast_slice_mut(words)[..len]
}

impl Stage {
    /// With a `source` it scatters the result, and with none it works in place.
    pub fn reduce<T: Reduce>(
        &self,
        ranks: &SimpleCommunicator,
        source: Option<BufferSlice<'_, T>>,
        mut target: BufferSliceMut<'_, T>,
        operation: Operation,
    ) -> Result<()> {
        let operation = match operation {
            Operation::Mul => SystemOperation::product(),
            Operation::Min => SystemOperation::min(),
            Operation::Max => SystemOperation::max(),
            _ => SystemOperation::sum(),
        };
        let ([outgoing, incoming], own) =
            (&mut *self.0.borrow_mut(), source.unwrap_or((&target).into()));
        let (narrow, wide) = (room::<T>(incoming, own.len()), room::<T::Wide>(outgoing, own.len()));
        own.read(narrow)?;
        wide.iter_mut().zip(narrow).for_each(|(wide, narrow)| *wide = narrow.widen());
        let result = room::<T::Wide>(incoming, target.len());
        match source {
            Some(_) => ranks.reduce_scatter_block_into(wide, result, operation),
            None => ranks.all_reduce_into(wide, result, operation),
        }
        let narrow = room::<T>(outgoing, target.len());
        narrow.iter_mut().zip(result).for_each(|(narrow, wide)| *narrow = T::narrow(*wide));
        target.write(narrow)
    }

    pub fn collective(
        &self,
        ranks: &SimpleCommunicator,
        kind: Collective,
        source: Option<BufferSlice<'_, u8>>,
        mut target: BufferSliceMut<'_, u8>,
    ) -> Result<()> {
        let [outgoing, incoming] = &mut *self.0.borrow_mut();
        let (own, result) =
            (room(outgoing, source.map_or(0, |it| it.len())), room(incoming, target.len()));
        source.map(|it| it.read(own)).transpose()?;
        match kind {
            Collective::Broadcast { root } => {
                if root == ranks.rank() as usize {
                    target.read(result)?;
                }
                ranks.process_at_rank(root as i32).broadcast_into(result);
            }
            Collective::AllGather => ranks.all_gather_into(own, result),
            Collective::AllToAll => ranks.all_to_all_into(own, result),
        }
        target.write(result)
    }

    pub fn exchange(
        &self,
        ranks: &SimpleCommunicator,
        Transfers { sends, mut receives }: Transfers<'_>,
    ) -> Result<()> {
        let ([outgoing, incoming], process) =
            (&mut *self.0.borrow_mut(), |peer: usize| ranks.process_at_rank(peer as i32));
        let mut outgoing = parts(outgoing, sends.iter().map(|it| it.1.len()));
        let mut incoming = parts(incoming, receives.iter().map(|it| it.1.len()));
        sends.iter().zip(&mut outgoing).try_for_each(|((_, source), part)| source.read(part))?;
        mpi::request::scope(|scope| {
            let received = receives.iter().zip(&mut incoming).map(|((peer, _), part)| {
                process(*peer).immediate_receive_into_with_tag(scope, &mut **part, DATA)
            });
            let sent = sends.iter().zip(&outgoing).map(|((peer, _), part)| {
                process(*peer).immediate_send_with_tag(scope, &**part, DATA)
            });
            Vec::from_iter(received.chain(sent)).into_iter().for_each(|request| _ = request.wait());
        });
        receives.iter_mut().zip(incoming).try_for_each(|((_, target), part)| target.write(part))
    }
}

/// Bytes of `words`, in parts of these `lengths`.
fn parts(words: &mut Vec<u64>, lengths: impl Iterator<Item = usize> + Clone) -> Vec<&mut [u8]> {
    let mut rest = room(words, lengths.clone().sum());
    lengths.map(|len| rest.split_off_mut(..len).expect("there is room for all")).collect()
}
