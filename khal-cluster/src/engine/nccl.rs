//! Transfers from GPU to GPU, as commands on the stream of a queue.

use std::collections::HashSet;
use std::ffi::c_int;
use std::ptr;

use khal::{BufferSlice, BufferSliceMut, Device, Error, Result};
use khal_std::Operation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator as _, CommunicatorCollectives, Root};

use super::sys::{BYTE, Communicator, Functions, Stream, UniqueId};
use super::{Collective, Transfers};
use crate::{Reduce, agreement};

pub struct Nccl {
    functions: Functions,
    communicator: Communicator,
    size: usize,
    device: Device,
}

/// A transfer to or from a peer: its rank, an address, and a number of bytes.
type Part = (usize, u64, usize);

impl Nccl {
    /// It is none, on every rank, if `KHAL_CLUSTER` asks for MPI, or does not ask for NCCL and that cannot be used.
    pub fn join(ranks: &SimpleCommunicator, device: &Device) -> Result<Option<Self>> {
        let wanted = std::env::var("KHAL_CLUSTER").unwrap_or_default().trim().to_lowercase();
        agreement::of_all(ranks, &format!("has KHAL_CLUSTER={wanted}"))?;
        match wanted.as_str() {
            "mpi" => return Ok(None),
            "" | "nccl" => {}
            _ => {
                return Err(Error::Invalid(format!(
                    "KHAL_CLUSTER is `{wanted}`, and must be `nccl` or `mpi`"
                )));
            }
        }
        let functions = match load_everywhere(ranks, device) {
            Ok(functions) => functions,
            Err(why) if wanted == "nccl" => {
                return Err(Error::NoDevice(format!("cannot use NCCL: {why}")));
            }
            Err(_) => return Ok(None),
        };
        let (mut id, mut communicator) = (UniqueId([0; 128]), ptr::null_mut());
        khal::cuda::stream(device)?;
        // SAFETY: the device's context is current, and every rank gets the first one's id.
        unsafe {
            if ranks.rank() == 0 {
                functions.check((functions.ncclGetUniqueId)(&mut id), "start")?;
            }
            ranks.process_at_rank(0).broadcast_into(&mut id.0[..]);
            let code =
                (functions.ncclCommInitRank)(&mut communicator, ranks.size(), id, ranks.rank());
            functions.check(code, "connect the ranks")?;
        }
        Ok(Some(Self {
            functions,
            communicator,
            size: ranks.size() as usize,
            device: device.clone(),
        }))
    }

    /// With a `source` it scatters the result, and with none it works in place.
    pub fn reduce<T: Reduce>(
        &self,
        source: Option<BufferSlice<'_, T>>,
        mut target: BufferSliceMut<'_, T>,
        operation: Operation,
    ) -> Result<()> {
        let operation = match operation {
            Operation::Mul => 1,
            Operation::Max => 2,
            Operation::Min => 3,
            _ => 0,
        };
        let (to, len, Functions { ncclAllReduce: all, ncclReduceScatter: scatter, .. }) =
            (target.address(), target.len(), &self.functions);
        let (function, from) = source.map_or((all, to), |source| (scatter, source.address()));
        let source = source.map(|it| it.cast()).transpose()?;
        // SAFETY: the ranks have checked the lengths.
        self.enqueue(source.as_slice(), &mut [target.cast_mut()?], |stream| unsafe {
            function(from, to, len, T::NCCL, operation, self.communicator, stream)
        })
    }

    pub fn collective(
        &self,
        kind: Collective,
        source: Option<BufferSlice<'_, u8>>,
        target: BufferSliceMut<'_, u8>,
    ) -> Result<()> {
        let (to, len, functions) = (target.address(), target.len(), &self.functions);
        let (from, part) = (source.map_or(to, |it| it.address()), len / self.size);
        let parts =
            |first: u64| (0..self.size).map(move |peer| (peer, first + (peer * part) as u64, part));
        // SAFETY: the ranks have checked the lengths.
        self.enqueue(source.as_slice(), &mut [target], |stream| unsafe {
            match kind {
                Collective::Broadcast { root } => (functions.ncclBroadcast)(
                    to,
                    to,
                    len,
                    BYTE,
                    root as c_int,
                    self.communicator,
                    stream,
                ),
                Collective::AllGather => {
                    (functions.ncclAllGather)(from, to, part, BYTE, self.communicator, stream)
                }
                Collective::AllToAll => self.group(parts(from), parts(to), stream),
            }
        })
    }

    pub fn exchange(&self, Transfers { sends, receives }: Transfers<'_>) -> Result<()> {
        let outgoing =
            Vec::from_iter(sends.iter().map(|(peer, it)| (*peer, it.address(), it.len())));
        let incoming =
            Vec::from_iter(receives.iter().map(|(peer, it)| (*peer, it.address(), it.len())));
        let reads = Vec::from_iter(sends.into_iter().map(|it| it.1));
        let mut writes = Vec::from_iter(receives.into_iter().map(|it| it.1));
        // SAFETY: each part is a buffer, and its peer has checked its length.
        self.enqueue(&reads, &mut writes, |stream| unsafe {
            self.group(outgoing, incoming, stream)
        })
    }

    /// # Safety
    /// Each part is memory of the device's.
    unsafe fn group(
        &self,
        sends: impl IntoIterator<Item = Part>,
        receives: impl IntoIterator<Item = Part>,
        stream: Stream,
    ) -> c_int {
        let functions = &self.functions;
        let sends = sends.into_iter().map(|part| (functions.ncclSend, part));
        let receives = receives.into_iter().map(|part| (functions.ncclRecv, part));
        // SAFETY: the caller's promise. A group must be ended even if a call in it fails.
        unsafe {
            let mut code = (functions.ncclGroupStart)();
            for (function, (peer, address, bytes)) in sends.chain(receives) {
                code = code.max(function(
                    address,
                    bytes,
                    BYTE,
                    peer as c_int,
                    self.communicator,
                    stream,
                ));
            }
            code.max((functions.ncclGroupEnd)())
        }
    }

    /// Has `call` add to the stream of the first buffer that is written, or else read.
    fn enqueue(
        &self,
        reads: &[BufferSlice<'_, u8>],
        writes: &mut [BufferSliceMut<'_, u8>],
        call: impl FnOnce(Stream) -> c_int,
    ) -> Result<()> {
        let queue = writes.first().map(|it| it.context()).or(reads.first().map(|it| it.context()));
        let Some(queue) = queue.cloned() else { return Ok(()) };
        queue.enqueue(reads, writes, || {
            self.functions.check(call(khal::cuda::stream(&queue)?), "queue a transfer")
        })
    }
}

impl Drop for Nccl {
    fn drop(&mut self) {
        if khal::cuda::stream(&self.device).is_ok() {
            // SAFETY: the communicator is this object's own, and NCCL waits for its transfers.
            unsafe { (self.functions.ncclCommDestroy)(self.communicator) };
        }
    }
}

/// NCCL's functions, unless it cannot serve some rank.
fn load_everywhere(ranks: &SimpleCommunicator, device: &Device) -> Result<Functions, String> {
    let own = khal::cuda::uuid(device).map_err(|error| error.to_string()).and_then(|gpu| {
        Ok((
            gpu,
            Functions::load().map_err(|error| format!("libnccl.so.2 does not load: {error}"))?,
        ))
    });
    let mut gpus = vec![[0u8; 16]; ranks.size() as usize];
    ranks.all_gather_into(&own.as_ref().map_or([0; 16], |it| it.0)[..], gpus.as_flattened_mut());
    let (_, functions) = own?;
    match gpus.iter().position(|gpu| *gpu == [0; 16]) {
        Some(rank) => Err(format!("rank {rank} lacks it, or has no CUDA device")),
        None if HashSet::<_>::from_iter(&gpus).len() < gpus.len() => {
            Err("two ranks share a GPU".to_owned())
        }
        None => Ok(functions),
    }
}
