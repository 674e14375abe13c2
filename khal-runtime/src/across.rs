//! Work that spans two devices, or two openings of one.
//!
//! A buffer's uses are tracked by the queues of the opening that made it, its *home*. Any other opening is a
//! *guest*. Its queue waits for the home's before the use, and the home's waits for the guest's after it, so the
//! use counts as one of the home's own.

use std::iter::once;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

use crate::allocation::Access;
use crate::fork::ShortMutex;
use crate::{BufferSlice, Command, Context, Data, Driver, Error, Event, Result, lock, recording};

/// The most that a copy between two devices keeps on the host at once.
const STAGED_BYTES: usize = 64 << 20;

type Work<'a> = Box<dyn FnOnce(&dyn Driver) -> Result<()> + 'a>;

/// What it takes to report a queue's panics from another opening, even after the queue has been closed.
pub struct Reporter {
    /// It is none once the queue has been closed, since the driver's stream may then be gone.
    driver: Mutex<Option<Arc<dyn Driver>>>,
    /// Errors of waits whose caller may be gone. The next `synchronize` reports them.
    pub deferred: ShortMutex<Vec<Error>>,
}

impl Reporter {
    pub fn new(driver: &Arc<dyn Driver>) -> Arc<Self> {
        Arc::new(Self { driver: Mutex::new(Some(driver.clone())), deferred: ShortMutex::default() })
    }

    /// Waits for the queue, and takes its errors. It is none while the program is capturing the queue.
    pub fn synchronize(&self) -> Option<Result<()>> {
        let own = match &*lock(&self.driver) {
            Some(driver) if driver.is_captured() => return None,
            Some(driver) => driver.synchronize(),
            None => Ok(()),
        };
        let deferred = std::mem::take(&mut *self.deferred.lock());
        Some(Error::combine(deferred.into_iter().map(Err).chain([own])))
    }

    /// Lets go of the driver, after taking its faults if another opening may ask for them.
    pub fn close(self: &Arc<Self>) {
        let mut driver = lock(&self.driver);
        if let Some(driver) = driver.take().filter(|_| Arc::strong_count(self) > 1) {
            let error = driver.synchronize().err();
            self.deferred.lock().extend(error);
        }
    }

    /// Whether it is closed, with nothing to report.
    fn is_spent(&self) -> bool {
        self.driver.try_lock().is_ok_and(|it| it.is_none()) && self.deferred.lock().is_empty()
    }
}

impl Context {
    /// Holds back this queue's later work until `event`, of any device. This queue's next wait also
    /// reports the panics of the event's.
    ///
    /// It returns at once if the two devices can wait for each other, and otherwise blocks until the event.
    pub fn wait_across(&self, event: &Event) -> Result<()> {
        if self.shares_memory_with(&event.context) {
            return self.wait_for(event);
        }
        recording::refuse(self, "wait for an event")?;
        event.context.check_process()?;
        match self.driver().reach(event.context.driver())? {
            true => self.driver().continue_after(&event.mark)?,
            false => event.wait()?,
        }
        self.take_faults_of(&event.context);
        Ok(())
    }

    /// Has this queue wait for an event of another opening, which its driver can do.
    pub(crate) fn follow_opening(&self, event: &Event, takes_faults: bool) -> Result<()> {
        self.driver().continue_after(&event.mark)?;
        if takes_faults {
            self.take_faults_of(&event.context);
        }
        Ok(())
    }

    fn take_faults_of(&self, other: &Self) {
        let (queue, new) = (self.own_queue(), other.fault_sources());
        let mut known = queue.other_sources.lock();
        known.retain(|it| !it.is_spent());
        for source in new {
            if !once(&queue.reporter).chain(&*known).any(|it| Arc::ptr_eq(it, &source)) {
                known.push(source);
            }
        }
    }

    /// [`run`](Self::run), where some of the buffers have another home.
    #[cold]
    pub(crate) fn run_as_guest(&self, accesses: Vec<Access<'_>>, work: Work<'_>) -> Result<()> {
        let mut homes = accesses.iter().map(|it| &it.allocation.home);
        let Some(home) = homes.find(|home| !self.is_same_opening(home)) else {
            return self.run_at_home(accesses.iter().copied(), work);
        };
        for context in [self, home] {
            recording::refuse(context, "share a buffer with another `Device`")?;
        }
        let (visited, rest): (Vec<Access<'_>>, _) =
            accesses.iter().partition(|it| home.is_same_opening(&it.allocation.home));
        let is_pending = visited.iter().any(|&it| home.pending_conflicts(it).next().is_some());
        home.run_at_home(visited.iter().copied(), |_| {
            // The home's panics are the guest's business only if they may have reached these buffers.
            self.follow_opening(&home.new_event()?, is_pending)?;
            let result = self.run_as_guest(rest, work);
            let writes = visited.iter().any(|it| it.writes);
            result.and(home.follow_opening(&self.new_event()?, writes))
        })
    }
}

impl<T: Data> BufferSlice<'_, T> {
    /// Only what borrows the range mutably may call this.
    pub(crate) fn copy_from_any(self, source: BufferSlice<'_, T>) -> Result<()> {
        let (to, from) = (self.context(), source.context());
        if to.shares_memory_with(from) {
            return self.copy_from_slice(source);
        }
        Self::check_len(source.len, self.len)?;
        for context in [to, from] {
            recording::refuse(context, "copy between devices")?;
        }
        let (reading, writing) = (source.access(false), self.access(true));
        if self.bytes() == 0 {
            Ok(())
        } else if to.driver().reach(from.driver())? {
            let copy =
                Command::Copy { from: source.address, to: self.address, bytes: self.bytes() };
            // SAFETY: the driver can reach both ranges, which are of two allocations.
            unsafe { to.submit(&copy, [reading, writing].into_iter()) }
        } else if from.driver().has_host_addresses() {
            from.run(once(reading), |_| {
                from.synchronize()?;
                // SAFETY: the queue is empty, and the borrow keeps writers away.
                self.write_from(unsafe { (*source.on_host()).assume_init_ref() })
            })
        } else if to.driver().has_host_addresses() {
            // SAFETY: the borrow is unique, and such a driver has finished each command when it returns.
            to.run(once(writing), |_| source.read_into(unsafe { &mut *self.on_host() }))
        } else {
            self.copy_through_host(source)
        }
    }

    fn on_host(self) -> *mut [MaybeUninit<T>] {
        let first = std::ptr::with_exposed_provenance_mut(self.address as usize);
        std::ptr::slice_from_raw_parts_mut(first, self.len)
    }

    fn copy_through_host(self, source: BufferSlice<'_, T>) -> Result<()> {
        let step = STAGED_BYTES.div_ceil(size_of::<T>()).min(self.len);
        let mut stage = source.narrow(..step)?.zeroed_vec()?;
        for start in (0..self.len).step_by(step) {
            let range = start..self.len.min(start + step);
            let stage = &mut stage[..range.len()];
            source.narrow(range.clone())?.read_into(stage)?;
            // SAFETY: the read succeeded.
            self.narrow(range)?.write_from(unsafe { stage.assume_init_ref() })?;
        }
        Ok(())
    }
}
