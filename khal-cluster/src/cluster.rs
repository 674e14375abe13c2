//! The calls of a rank, and their checks.

use std::any::type_name;
use std::collections::BTreeMap;

use bytemuck::Pod;
use khal::{BufferSlice, BufferSliceMut, Context, Device, Error, Result};
use khal_std::Operation;
use mpi::topology::{Communicator, SimpleCommunicator};

use crate::agreement::{self, Lengths};
use crate::engine::{Collective, Engine, Nccl, Stage, Transfers};
use crate::{Reduce, job, placement};

/// The most bytes in a buffer of one call, since MPI counts in `int`s.
const MAX_BYTES: usize = i32::MAX as usize;

/// This process's part in a job.
///
/// Every rank must make the same collective calls in the same order, with equal lengths. If they differ, each gets an
/// error, and no data moves. A call returns once the other ranks have made theirs. Its transfer is in order with all other
/// uses of its buffers, and goes in the queue that made the one that it writes.
pub struct Cluster {
    /// It comes first, so that it is dropped while the device is open.
    nccl: Option<Nccl>,
    stage: Stage,
    device: Device,
    ranks: SimpleCommunicator,
    local_rank: usize,
}

impl Cluster {
    pub(crate) fn new(ranks: SimpleCommunicator) -> Result<Self> {
        let local_rank = ranks.split_shared(ranks.rank()).rank() as usize;
        let device = placement::open(local_rank)?;
        Ok(Self {
            nccl: Nccl::join(&ranks, &device)?,
            stage: Stage::default(),
            device,
            ranks,
            local_rank,
        })
    }

    pub(crate) fn leave(&self) -> Result<()> {
        self.device.synchronize_all()?;
        agreement::leave(&self.ranks)
    }

    /// This process's number, from zero.
    pub fn rank(&self) -> usize {
        self.ranks.rank() as usize
    }

    /// How many ranks there are.
    pub fn size(&self) -> usize {
        self.ranks.size() as usize
    }

    /// This process's number among the cluster's ranks on its machine.
    pub fn local_rank(&self) -> usize {
        self.local_rank
    }

    /// This rank's device, which its local rank has picked.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What moves the buffers. It is the same on every rank.
    pub fn engine(&self) -> Engine {
        if self.nccl.is_some() { Engine::Nccl } else { Engine::Mpi }
    }

    /// Waits until every rank has called it. It does not wait for the devices.
    pub fn barrier(&self) -> Result<()> {
        agreement::of_all(&self.ranks, "calls `barrier`")
    }

    /// Sets each element to the sum, product, minimum or maximum of that element on all ranks.
    pub fn all_reduce<'a, T: Reduce>(
        &self,
        data: impl Into<BufferSliceMut<'a, T>>,
        operation: Operation,
    ) -> Result<()> {
        let data = data.into();
        self.agree::<T>(format!("`all_reduce` with {operation:?}"), &[data.len()], None)?;
        self.reduce(None, data, operation)
    }

    /// Combines `source` across the ranks as `all_reduce` does, and gives part `r` of the result to rank `r`.
    /// `source` has [`size`](Self::size) parts, each as long as `target`.
    pub fn reduce_scatter<'a, T: Reduce>(
        &self,
        source: impl Into<BufferSlice<'a, T>>,
        target: impl Into<BufferSliceMut<'a, T>>,
        operation: Operation,
    ) -> Result<()> {
        let (source, target) = (source.into(), target.into());
        let rule = (target.len().checked_mul(self.size()) != Some(source.len()))
            .then_some("the source must have the target's length for each rank");
        self.agree::<T>(
            format!("`reduce_scatter` with {operation:?}"),
            &[source.len(), target.len()],
            rule,
        )?;
        self.reduce(Some(source), target, operation)
    }

    /// Overwrites `data` with that of the rank `root`.
    pub fn broadcast<'a, T: Pod>(
        &self,
        data: impl Into<BufferSliceMut<'a, T>>,
        root: usize,
    ) -> Result<()> {
        let (data, rule) = (data.into(), (root >= self.size()).then_some("there is no such rank"));
        self.agree::<T>(format!("`broadcast` from rank {root}"), &[data.len()], rule)?;
        self.collective(Collective::Broadcast { root }, None, data)
    }

    /// Sets part `r` of `target` to the `source` of rank `r`.
    pub fn all_gather<'a, T: Pod>(
        &self,
        source: impl Into<BufferSlice<'a, T>>,
        target: impl Into<BufferSliceMut<'a, T>>,
    ) -> Result<()> {
        let (source, target) = (source.into(), target.into());
        let rule = (source.len().checked_mul(self.size()) != Some(target.len()))
            .then_some("the target must have the source's length for each rank");
        self.agree::<T>("`all_gather`".to_owned(), &[source.len(), target.len()], rule)?;
        self.collective(Collective::AllGather, Some(source), target)
    }

    /// Sends part `r` of `source` to rank `r`, and receives part `r` of `target` from it.
    pub fn all_to_all<'a, T: Pod>(
        &self,
        source: impl Into<BufferSlice<'a, T>>,
        target: impl Into<BufferSliceMut<'a, T>>,
    ) -> Result<()> {
        let (source, target) = (source.into(), target.into());
        let rule = (source.len() != target.len() || !source.len().is_multiple_of(self.size()))
            .then_some("both must have one length, which the number of ranks divides");
        self.agree::<T>("`all_to_all`".to_owned(), &[source.len(), target.len()], rule)?;
        self.collective(Collective::AllToAll, Some(source), target)
    }

    /// Sends `data` to the rank `to`, and returns once that has called [`receive`](Self::receive). Ranks that
    /// send to each other, or round a ring, need [`exchange`](Self::exchange).
    pub fn send<'a, T: Pod>(&self, to: usize, data: impl Into<BufferSlice<'a, T>>) -> Result<()> {
        self.exchange([(to, data.into())], [])
    }

    /// Overwrites `data` with what the rank `from` sends, which must have the same length.
    pub fn receive<'a, T: Pod>(
        &self,
        from: usize,
        data: impl Into<BufferSliceMut<'a, T>>,
    ) -> Result<()> {
        self.exchange([], [(from, data.into())])
    }

    /// Sends and receives at once. Each item has the other rank, whose next such call that names this rank must have the
    /// same transfers the other way round. If it has not, both get an error, and only their transfers are left out.
    pub fn exchange<'a, T: Pod>(
        &self,
        sends: impl IntoIterator<Item = (usize, BufferSlice<'a, T>)>,
        receives: impl IntoIterator<Item = (usize, BufferSliceMut<'a, T>)>,
    ) -> Result<()> {
        let (mut sends, mut receives) = (Vec::from_iter(sends), Vec::from_iter(receives));
        let mut peers = BTreeMap::<usize, Lengths>::new();
        for (peer, data) in &sends {
            let lengths = peers.entry(*peer).or_default();
            lengths.sent.push(data.len());
            lengths.refusal = self.check_transfer(*data).err().or(lengths.refusal.take());
        }
        for (peer, data) in &receives {
            let lengths = peers.entry(*peer).or_default();
            lengths.received.push(data.len());
            lengths.refusal = self.check_transfer(data.into()).err().or(lengths.refusal.take());
        }
        let absent =
            |peer| Error::Invalid(format!("there is no rank {peer} among {}", self.size()));
        let strangers = peers.split_off(&self.size()).into_keys().map(|peer| (peer, absent(peer)));
        let mut errors = agreement::of_pairs(&self.ranks, type_name::<T>(), &peers);
        errors.extend(strangers);
        sends.retain(|(peer, _)| !errors.contains_key(peer));
        receives.retain(|(peer, _)| !errors.contains_key(peer));
        self.or_end(|| {
            let sends = sends.iter().map(|(peer, data)| Ok((*peer, data.cast()?)));
            let receives = receives.iter_mut().map(|(peer, data)| Ok((*peer, data.cast_mut()?)));
            let transfers = Transfers {
                sends: Result::from_iter(sends)?,
                receives: Result::from_iter(receives)?,
            };
            match &self.nccl {
                Some(nccl) => nccl.exchange(transfers),
                None => self.stage.exchange(&self.ranks, transfers),
            }
        })?;
        Error::combine(errors.into_values().map(Err))
    }

    /// Checks that every rank makes this `call`, and then that it breaks no `rule`.
    fn agree<T>(&self, call: String, lengths: &[usize], rule: Option<&str>) -> Result<()> {
        let call = format!("calls {call} on lengths {lengths:?} of `{}`", type_name::<T>());
        agreement::of_all(&self.ranks, &call)?;
        lengths.iter().try_for_each(|&len| check_size::<T>(len))?;
        rule.map_or(Ok(()), |rule| {
            Err(Error::Invalid(format!("each of {} ranks {call}, but {rule}", self.size())))
        })
    }

    fn check_transfer<T: Pod>(&self, data: BufferSlice<'_, T>) -> Result<()> {
        check_size::<T>(data.len()).and(self.check_device(data.context()))
    }

    fn check_device(&self, owner: &Context) -> Result<()> {
        if self.device.shares_memory_with(owner) {
            return Ok(());
        }
        let (owner, device) = (owner.info().to_string(), self.device.info().to_string());
        Err(Error::ForeignBuffer { what: "an argument of the cluster's".to_owned(), owner, device })
    }

    fn reduce<T: Reduce>(
        &self,
        source: Option<BufferSlice<'_, T>>,
        target: BufferSliceMut<'_, T>,
        operation: Operation,
    ) -> Result<()> {
        if !matches!(operation, Operation::Add | Operation::Mul | Operation::Min | Operation::Max) {
            return Err(Error::Invalid(format!(
                "ranks can reduce with Add, Mul, Min and Max, and not {operation:?}"
            )));
        }
        self.or_end(|| {
            source
                .iter()
                .map(BufferSlice::context)
                .chain([target.context()])
                .try_for_each(|it| self.check_device(it))?;
            match &self.nccl {
                Some(nccl) => nccl.reduce(source, target, operation),
                None => self.stage.reduce(&self.ranks, source, target, operation),
            }
        })
    }

    fn collective<T: Pod>(
        &self,
        kind: Collective,
        source: Option<BufferSlice<'_, T>>,
        mut target: BufferSliceMut<'_, T>,
    ) -> Result<()> {
        self.or_end(|| {
            source
                .iter()
                .map(BufferSlice::context)
                .chain([target.context()])
                .try_for_each(|it| self.check_device(it))?;
            let (source, target) = (source.map(|it| it.cast()).transpose()?, target.cast_mut()?);
            match &self.nccl {
                Some(nccl) => nccl.collective(kind, source, target),
                None => self.stage.collective(&self.ranks, kind, source, target),
            }
        })
    }

    /// Runs a transfer that the other ranks have agreed to, and so would wait for.
    fn or_end(&self, transfer: impl FnOnce() -> Result<()>) -> Result<()> {
        match transfer() {
            Err(error) if self.size() > 1 => job::end(&self.ranks, error),
            result => result,
        }
    }
}

fn check_size<T>(len: usize) -> Result<()> {
    match len * size_of::<T>() {
        ..=MAX_BYTES => Ok(()),
        bytes => Err(Error::Invalid(format!(
            "a buffer of {bytes} bytes is over the limit of {MAX_BYTES} for one call; pass it in slices"
        ))),
    }
}
