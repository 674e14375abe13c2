//! Queues, events, and the waits that keep two queues from racing on a buffer.
//!
//! Each event or `synchronize` ends an *epoch* of its queue. An allocation notes the epoch of its
//! last use on each queue. A command waits for a use that conflicts with it, unless the command's
//! queue or the host has already waited for the end of that epoch.

use std::any::TypeId;
use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex};

use crate::across::Reporter;
use crate::allocation::Access;
use crate::fork::ShortMutex;
use crate::profile::Timed;
use crate::scratch::Scratch;
use crate::staging::Staging;
use crate::variants::Variants;
use crate::{Command, Context, Driver, Error, Handle, Result, recording};

/// How many queues a device has.
pub const MAX_QUEUES: usize = 16;

pub struct Queue {
    pub driver: Arc<dyn Driver>,
    pub kernels: Mutex<HashMap<TypeId, Variants>>,
    /// The launches of a profile that have not been waited for.
    pub timed: ShortMutex<Vec<Arc<Timed>>>,
    pub staging: Staging,
    pub scratch: Scratch,
    /// It starts at one.
    epoch: AtomicU64,
    /// The last epoch that has finished, and whose faults have been reported.
    finished: AtomicU64,
    /// The last epoch of each other queue that this one has waited for.
    awaited: [AtomicU64; MAX_QUEUES],
    /// A bit for each queue that this one has waited for since the host last waited for this.
    sources: AtomicU32,
    /// The same for the queues of other openings.
    pub other_sources: ShortMutex<Vec<Arc<Reporter>>>,
    pub reporter: Arc<Reporter>,
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.scratch.release(&*self.driver);
        self.reporter.close();
    }
}

impl Queue {
    pub fn new(driver: Box<dyn Driver>) -> Self {
        let (kernels, timed, staging, finished, awaited, sources) = Default::default();
        let driver = driver.into();
        Self {
            reporter: Reporter::new(&driver),
            driver,
            kernels,
            timed,
            staging,
            scratch: Scratch::default(),
            epoch: AtomicU64::new(1),
            finished,
            awaited,
            sources,
            other_sources: ShortMutex::default(),
        }
    }

    /// Waits for the driver, and adds the launches that have run to their profiles.
    fn synchronize(&self, number: usize) -> Result<()> {
        // They stay in the list meanwhile, so that another thread's wait covers them too.
        let timed = self.timed.lock().clone();
        let outcome = self.driver.synchronize();
        if timed.is_empty() {
            return outcome;
        }
        let collected = timed
            .iter()
            .map(|it| it.collect(number, &*self.driver))
            .reduce(Result::and)
            .unwrap_or(Ok(()));
        self.timed.lock().retain(|it| !it.is_collected());
        outcome.and(collected)
    }

    /// The same, and leaves any error for the queue's own users.
    pub fn collect_launches(&self, number: usize) {
        if let Err(error) = self.synchronize(number) {
            self.reporter.deferred.lock().push(error);
        }
    }

    /// The errors that have been left for this queue's users, and then that of `own`.
    pub fn after_deferred(&self, own: Result<()>) -> Result<()> {
        let deferred = std::mem::take(&mut *self.reporter.deferred.lock());
        Error::combine(deferred.into_iter().map(Err).chain([own]))
    }

    /// Whether its next wait must also report the faults of another queue.
    pub fn has_sources(&self) -> bool {
        self.sources.load(SeqCst) != 0 || !self.other_sources.lock().is_empty()
    }

    /// Ends the current epoch and returns its number. A use reads the epoch only after it is queued,
    /// so any use with this number precedes the caller's next call to the driver.
    fn end_epoch(&self) -> u64 {
        self.epoch.fetch_add(1, SeqCst)
    }
}

/// A point in a queue, from [`Context::event`].
pub struct Event {
    /// It comes first, so that it is dropped while the device is open.
    pub(crate) mark: Handle,
    pub(crate) context: Context,
    epoch: u64,
}

impl Event {
    /// Blocks until the work before the event has finished. A kernel's panic is left for the next
    /// read or [`synchronize`](Context::synchronize).
    pub fn wait(&self) -> Result<()> {
        self.context.check_process()?;
        self.context.driver().wait_until(&self.mark)
    }

    /// Waits, and leaves any error for the next `synchronize`. A driver with no marks of its own
    /// reports panics here.
    pub(crate) fn wait_and_defer_error(self) {
        if let Err(error) = self.wait() {
            self.context.own_queue().reporter.deferred.lock().push(error);
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an event in queue {} of {:?}", self.context.number, self.context)
    }
}

/// The numbers of the bits that are set.
pub fn members(set: u32) -> impl Iterator<Item = usize> {
    (0..MAX_QUEUES).filter(move |number| set >> number & 1 == 1)
}

impl Context {
    /// Marks the end of the work that is in this queue so far, and has the device start on it.
    pub fn event(&self) -> Result<Event> {
        recording::refuse(self, "make an event")?;
        self.new_event()
    }

    /// Holds back this queue's later work until `event`, of the same device. It returns at once.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        recording::refuse(self, "wait for an event")?;
        if !self.shares_memory_with(&event.context) {
            return Err(Error::Invalid(format!(
                "{self:?} cannot wait for another device: {event:?}; `wait_across` can"
            )));
        }
        match self.is_same_opening(&event.context) {
            true => self.follow(event, true),
            false => self.follow_opening(event, true),
        }
    }

    /// Waits for this queue, and for any other whose results may have reached it since the last
    /// such call. Returns the panics of their kernels, each only once.
    pub fn synchronize(&self) -> Result<()> {
        recording::refuse(self, "wait for the device")?;
        self.finish(self.number, &mut 0)
    }

    /// The same for every queue that has been opened.
    pub fn synchronize_all(&self) -> Result<()> {
        Error::combine(self.each_queue().map(|queue| queue.synchronize()))
    }

    /// The same for those in which a kernel is known to have panicked. Otherwise it returns at once.
    #[doc(hidden)]
    pub fn poll(&self) -> Result<()> {
        self.check_process()?;
        if self.driver().is_captured() {
            return Ok(());
        }
        Error::combine(self.each_queue().map(|queue| {
            let has_errors = !queue.own_queue().reporter.deferred.lock().is_empty();
            if has_errors || queue.driver().has_faulted()? { queue.synchronize() } else { Ok(()) }
        }))
    }

    /// Whether the program is capturing this queue into a graph of its own, so that nothing runs yet.
    #[doc(hidden)]
    pub fn is_captured(&self) -> bool {
        self.check_process().is_ok() && self.driver().is_captured()
    }

    /// The queues that have been opened.
    #[doc(hidden)]
    pub fn each_queue(&self) -> impl Iterator<Item = Self> {
        members(self.shared.open.load(SeqCst)).map(|number| self.with_queue(number))
    }

    /// This queue, and each whose panics its next wait would report.
    pub(crate) fn fault_sources(&self) -> Vec<Arc<Reporter>> {
        let (mut found, mut seen, mut next) = (Vec::new(), 0, 1u32 << self.number);
        while let Some(number) = members(next & !seen).next() {
            let Queue { reporter, sources, other_sources, .. } = self.queue_at(number);
            (seen, next) = (seen | 1 << number, next | sources.load(SeqCst));
            found.push(reporter.clone());
            found.extend(other_sources.lock().iter().cloned());
        }
        found
    }

    /// Waits for the sources of a queue and then for that, but for none that is in the set `seen`.
    fn finish(&self, number: usize, seen: &mut u32) -> Result<()> {
        if *seen >> number & 1 == 1 {
            return Ok(());
        }
        *seen |= 1 << number;
        let queue = self.queue_at(number);
        let (epoch, sources) = (queue.end_epoch(), queue.sources.swap(0, SeqCst));
        let earlier = Error::combine(members(sources).map(|source| self.finish(source, seen)));
        let others = std::mem::take(&mut *queue.other_sources.lock());
        let others = Error::combine(others.into_iter().filter_map(|other| {
            let outcome = other.synchronize();
            queue.other_sources.lock().extend(outcome.is_none().then_some(other));
            outcome
        }));
        Error::combine([others, earlier, queue.after_deferred(queue.synchronize(number))])?;
        queue.finished.fetch_max(epoch, SeqCst);
        Ok(())
    }

    /// Waits for each queue that may still have a use that conflicts with the host's `access`.
    pub(crate) fn finish_conflicts(&self, access: Access<'_>) -> Result<()> {
        recording::refuse(self, "use a pinned buffer")?;
        Error::combine(self.pending_conflicts(access).map(|number| self.finish(number, &mut 0)))
    }

    /// The queues with a use that conflicts with `access`, and that the host has not waited for.
    pub(crate) fn pending_conflicts(&self, access: Access<'_>) -> impl Iterator<Item = usize> {
        members(self.shared.open.load(SeqCst)).filter(move |&number| {
            access.last_conflict(number) > self.queue_at(number).finished.load(SeqCst)
        })
    }

    pub(crate) fn new_event(&self) -> Result<Event> {
        let epoch = self.own_queue().end_epoch();
        Ok(Event { mark: self.driver().mark()?, context: self.clone(), epoch })
    }

    fn follow(&self, event: &Event, takes_faults: bool) -> Result<()> {
        let (queue, other) = (self.own_queue(), event.context.number);
        if other == self.number {
            return Ok(());
        }
        queue.driver.continue_after(&event.mark)?;
        // Record the wait only if this queue will also report the other's faults. Otherwise a later
        // use would skip its own wait, and miss them.
        if takes_faults {
            queue.sources.fetch_or(1 << other, SeqCst);
            queue.awaited[other].fetch_max(event.epoch, SeqCst);
        }
        Ok(())
    }

    /// Has this queue wait for each other, unless it has already, up to the epoch that `needed` gives.
    #[inline]
    pub(crate) fn catch_up(&self, needed: impl Fn(usize) -> u64, takes_faults: bool) -> Result<()> {
        let others = self.shared.open.load(SeqCst) & !(1 << self.number);
        if others == 0 {
            return Ok(());
        }
        for number in members(others) {
            let (awaited, finished) =
                (&self.own_queue().awaited[number], &self.queue_at(number).finished);
            if needed(number) > awaited.load(SeqCst).max(finished.load(SeqCst)) {
                self.follow(&self.with_queue(number).new_event()?, takes_faults)?;
            }
        }
        Ok(())
    }

    /// Runs `work`, which queues commands, after every use on another queue that conflicts with it.
    #[inline]
    pub(crate) fn in_order<'a>(
        &self,
        accesses: impl Iterator<Item = Access<'a>> + Clone,
        work: impl FnOnce(&dyn Driver) -> Result<()>,
    ) -> Result<()> {
        self.check_process()?;
        let needed = |queue| accesses.clone().map(|it| it.last_conflict(queue)).fold(0, u64::max);
        self.catch_up(needed, true)?;
        let queue = self.own_queue();
        // Work that fails may have queued a part of itself, so it is noted all the same.
        let result = work(&*queue.driver);
        let epoch = queue.epoch.load(SeqCst);
        accesses.for_each(|access| access.note(self.number, epoch));
        result
    }

    /// The same for the work of a call that borrows its buffers, whichever opening made them.
    #[inline]
    pub(crate) fn run<'a>(
        &self,
        accesses: impl Iterator<Item = Access<'a>> + Clone,
        work: impl FnOnce(&dyn Driver) -> Result<()>,
    ) -> Result<()> {
        match accesses.clone().all(|it| self.is_same_opening(&it.allocation.home)) {
            true => self.run_at_home(accesses, work),
            false => self.run_as_guest(accesses.collect(), Box::new(work)),
        }
    }

    /// The same for this opening's buffers. It must also keep replays out.
    #[inline]
    pub(crate) fn run_at_home<'a>(
        &self,
        accesses: impl Iterator<Item = Access<'a>> + Clone,
        work: impl FnOnce(&dyn Driver) -> Result<()>,
    ) -> Result<()> {
        let is_recorded = accesses.clone().any(|it| it.allocation.is_recorded.load(Relaxed));
        let _guard = is_recorded.then(|| self.shared.replays.shared()).transpose()?;
        self.in_order(accesses, work)
    }

    /// Queues `command`, or records it if this thread is recording.
    ///
    /// # Safety
    /// It is safe for the driver, and reaches no memory but that of `accesses`.
    #[inline]
    pub(crate) unsafe fn submit<'a>(
        &self,
        command: &Command<'_>,
        accesses: impl Iterator<Item = Access<'a>> + Clone,
    ) -> Result<()> {
        match recording::is_active(self) {
            true => recording::add(self, command, accesses),
            // SAFETY: the caller's promise.
            false => self.run(accesses, |_| unsafe { command.queue(self) }),
        }
    }
}
