//! An open device.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock};

use bytemuck::Pod;

use crate::allocation::Lender;
use crate::data::Data;
use crate::profile::Profilers;
use crate::queue::{Queue, members};
use crate::replays::ReplayLock;
use crate::{Buffer, BufferSlice, BufferSliceMut, DeviceInfo, DeviceKind, Driver, Error};
use crate::{MAX_QUEUES, Result, Timer, fork, lock, recording};

/// An open device, and the one of its queues that work goes to. Clones are the same queue.
///
/// Work runs in the order that it was asked for. Launches, fills and copies return at once, and a
/// read or [`synchronize`](Self::synchronize) waits for them.
#[derive(Clone)]
pub struct Context {
    pub(crate) shared: Arc<Shared>,
    /// The queue's.
    pub(crate) number: usize,
}

pub(crate) struct Shared {
    /// Each is opened on first use, and stays open as long as the device.
    queues: [OnceLock<Queue>; MAX_QUEUES],
    /// A bit for each that is open.
    pub open: AtomicU32,
    pub replays: ReplayLock,
    pub profilers: Profilers,
    pub opted_in: Mutex<Vec<String>>,
    /// The candidate that was chosen, for each tuned kernel and class of size.
    pub tuned: Mutex<HashMap<(TypeId, u64), usize>>,
    /// The [generation](fork::generation) of the process that opened it, if it is a GPU.
    owner: Option<u32>,
    /// The driver's type, and its [`address_space`](Driver::address_space).
    address_space: Option<(TypeId, usize)>,
}

impl Shared {
    /// Whether it is a GPU that came through a `fork`. Its driver's threads did not, so a call to it
    /// may never return.
    #[inline]
    pub fn is_inherited_gpu(&self) -> bool {
        self.owner.is_some_and(|owner| owner != fork::generation())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if self.is_inherited_gpu() {
            std::mem::forget(std::mem::take(&mut self.queues));
        } else if self.profilers.is_on() {
            for (number, queue) in self.queues.iter().enumerate() {
                queue.get().inspect(|queue| queue.collect_launches(number));
            }
            self.profilers.close();
        }
    }
}

impl Context {
    /// Queue 0 of the device that `driver` has opened.
    pub fn new(driver: impl Driver) -> Self {
        let (mut queues, replays, opted_in, tuned): ([_; MAX_QUEUES], _, _, _) = Default::default();
        let is_gpu = driver.info().target.is_some() && driver.info().kind != DeviceKind::Cpu;
        let owner = is_gpu.then(fork::generation);
        let profilers = Profilers::new(driver.info());
        let address_space = driver.address_space().map(|number| (driver.type_id(), number));
        queues[0] = OnceLock::from(Queue::new(Box::new(driver)));
        let open = AtomicU32::new(1);
        let shared =
            Shared { queues, open, replays, profilers, opted_in, tuned, owner, address_space };
        Self { shared: Arc::new(shared), number: 0 }
    }

    /// What the device is, and its limits.
    #[inline]
    pub fn info(&self) -> &DeviceInfo {
        self.queue_at(0).driver.info()
    }

    /// The same device, with work going to the queue of this number, below [`MAX_QUEUES`].
    ///
    /// Work in different queues may overlap, except that uses of one buffer keep the order in which
    /// they were asked for if either writes it.
    pub fn queue(&self, number: usize) -> Result<Self> {
        let last = MAX_QUEUES as u64 - 1;
        self.info().check_limit(number as u128, last, || "the number of a queue".to_owned())?;
        let (shared, slot) = (self.shared.clone(), &self.shared.queues[number]);
        if slot.get().is_none() {
            self.check_process()?;
            let Some(driver) = self.queue_at(0).driver.open_queue()? else {
                return Ok(Self { shared, number: 0 });
            };
            slot.get_or_init(|| Queue::new(driver));
        }
        shared.open.fetch_or(1 << number, SeqCst);
        Ok(Self { shared, number })
    }

    /// A buffer with a copy of `data`.
    pub fn upload<T: Data>(&self, data: &[T]) -> Result<Buffer<T>> {
        Buffer::upload(self, data)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeros(self, len)
    }

    /// A buffer of `len` elements that are not initialised.
    ///
    /// # Safety
    /// None is read before it has been written.
    #[doc(hidden)]
    pub unsafe fn uninitialized<T: Data>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(self, len)
    }

    /// A buffer over `len` elements that something else allocated at `address`. When the buffer and
    /// its recordings have been dropped, that waits for the queue, and then drops `lender`.
    ///
    /// # Safety
    /// Until then the range is initialised memory that this device's driver can reach. No other
    /// buffer covers any of it, and any other use of it is in order with this queue's work. If another
    /// queue uses the buffer too, such a use goes through [`enqueue`](Self::enqueue).
    pub unsafe fn adopt<T: Pod>(
        &self,
        address: u64,
        len: usize,
        lender: impl Any + Send + Sync,
    ) -> Result<Buffer<T>> {
        Buffer::adopt(self, address, len, Lender::Waits(Box::new(lender)))
    }

    /// As [`adopt`](Self::adopt), but the drop waits for nothing. So it suits memory that its owner frees in
    /// the order of this queue, and launches that the program captures in a graph of its own.
    ///
    /// # Safety
    /// As for `adopt`, and the memory also lasts until the work that uses it has run.
    pub unsafe fn borrow_memory<T: Pod>(
        &self,
        address: u64,
        len: usize,
        lender: impl Any + Send + Sync,
    ) -> Result<Buffer<T>> {
        Buffer::adopt(self, address, len, Lender::IsInOrder(Box::new(lender)))
    }

    /// Calls `work`, in which another library adds commands to this queue, as on its CUDA stream. They are
    /// put in order with every other use of the buffers that they read and write, as a launch is.
    pub fn enqueue(
        &self,
        reads: &[BufferSlice<'_, u8>],
        writes: &mut [BufferSliceMut<'_, u8>],
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if recording::is_active(self) {
            return recording::refuse(self, "call another library");
        }
        let reads = reads.iter().map(|it| it.access(false));
        let accesses = reads.chain(writes.iter().map(|it| it.0.access(true)));
        for access in accesses.clone() {
            self.check_owns(&access.allocation.home, || "an argument".to_owned())?;
        }
        self.run(accesses, |_| work())
    }

    /// The bytes of the device's memory that are in use, if its driver tells. They include the
    /// driver's own, and dropped buffers until their queue has been waited for.
    pub fn allocated_bytes(&self) -> Option<u64> {
        self.check_process().ok()?;
        self.driver().allocated_bytes()
    }

    /// Starts to time the work that follows, on the device's own clock.
    pub fn start_timer(&self) -> Result<Timer<'_>> {
        Timer::start(self)
    }

    /// Lets kernels use one of the device's [`opt_in_features`](DeviceInfo::opt_in_features).
    /// It does nothing for any other feature, so a program can call it on every device.
    pub fn opt_in(&self, feature: &str) {
        let offered = self.info().opt_in_features.iter().any(|offered| offered == feature);
        let mut opted_in = lock(&self.shared.opted_in);
        if offered && !opted_in.iter().any(|known| known == feature) {
            opted_in.push(feature.to_owned());
        }
    }

    /// The driver, if it is a `D`.
    pub fn downcast_driver<D: Driver>(&self) -> Option<&D> {
        (self.driver() as &dyn Any).downcast_ref()
    }

    #[inline]
    pub(crate) fn driver(&self) -> &dyn Driver {
        &*self.own_queue().driver
    }

    #[inline]
    pub(crate) fn own_queue(&self) -> &Queue {
        self.queue_at(self.number)
    }

    #[inline]
    pub(crate) fn queue_at(&self, number: usize) -> &Queue {
        self.shared.queues[number].get().expect("only the numbers of open queues go round")
    }

    /// The same device, with work going to a queue that is open.
    pub(crate) fn with_queue(&self, number: usize) -> Self {
        Self { shared: self.shared.clone(), number }
    }

    pub(crate) fn open_queues(&self) -> impl Iterator<Item = &Queue> {
        members(self.shared.open.load(SeqCst)).map(|number| self.queue_at(number))
    }

    /// A number that no other opening of a device has, and that is not zero.
    #[inline]
    pub(crate) fn opening_id(&self) -> usize {
        Arc::as_ptr(&self.shared).addr()
    }

    #[inline]
    pub(crate) fn is_same_opening(&self, other: &Self) -> bool {
        self.opening_id() == other.opening_id()
    }

    /// Whether the two are one device, which may have been opened twice.
    #[inline]
    pub fn shares_memory_with(&self, other: &Self) -> bool {
        let space = self.shared.address_space;
        self.is_same_opening(other) || (space.is_some() && space == other.shared.address_space)
    }

    /// How many values keep this opening alive: its clones and queues, and what has been made from those.
    #[doc(hidden)]
    pub fn holders(&self) -> usize {
        Arc::strong_count(&self.shared)
    }

    /// Fails for a GPU that was inherited through `fork`. Call it before any call to the driver.
    #[inline]
    pub(crate) fn check_process(&self) -> Result<()> {
        if self.shared.is_inherited_gpu() {
            return Err(Error::Invalid(format!(
                "{self:?} was opened before a `fork`, and only the parent process can use it"
            )));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn check_owns(&self, owner: &Self, what: impl FnOnce() -> String) -> Result<()> {
        if self.shares_memory_with(owner) {
            return Ok(());
        }
        let (owner, device) = (owner.info().to_string(), self.info().to_string());
        Err(Error::ForeignBuffer { what: what(), owner, device })
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.info(), f)
    }
}
