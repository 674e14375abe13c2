//! The memory behind a buffer, and the record of which queues have used it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::{ALLOCATION_ALIGN, Context, Error, Handle, MAX_QUEUES, Result};

/// A buffer and the recordings that use it share this. The last of them frees it.
///
/// Its atomics are relaxed: two uses that conflict are already in order on the host, by the borrows
/// of the buffer or by the lock on replays.
pub struct Allocation {
    /// The queue that frees it, and that its transfers go to.
    pub home: Context,
    pub address: u64,
    pub bytes: u64,
    lender: Option<Lender>,
    /// Each queue's epoch when it last read or wrote the memory, or zero if it never has.
    last_use: [AtomicU64; MAX_QUEUES],
    last_write: [AtomicU64; MAX_QUEUES],
    /// Whether a replay can reach the memory, which it does with no borrow of the buffer.
    pub is_recorded: AtomicBool,
    /// Whether the host can borrow the memory itself.
    pub is_pinned: bool,
}

/// What stands for the owner of memory that is not the driver's to free. It is only kept, and then dropped.
#[expect(dead_code, reason = "the handles are there to be dropped")]
pub enum Lender {
    /// It is dropped when the last use has finished.
    Waits(Handle),
    /// It is dropped when the last use is in the home's queue.
    IsInOrder(Handle),
}

impl Allocation {
    /// New memory, which is not initialised.
    pub fn new(home: &Context, bytes: u64) -> Result<Arc<Self>> {
        home.check_process()?;
        let address = match bytes {
            0 => ALLOCATION_ALIGN as u64,
            _ => match home.driver().allocate(bytes) {
                Err(Error::OutOfMemory { .. }) => {
                    home.open_queues().try_for_each(|queue| queue.driver.reclaim())?;
                    home.driver().allocate(bytes)?
                }
                other => other?,
            },
        };
        Ok(Self::at(home, address, bytes, None))
    }

    pub fn at(home: &Context, address: u64, bytes: u64, lender: Option<Lender>) -> Arc<Self> {
        Arc::new(Self::unshared(home, address, bytes, lender))
    }

    pub fn pinned(home: &Context, address: u64, bytes: u64, owner: Handle) -> Arc<Self> {
        let mut allocation = Self::unshared(home, address, bytes, Some(Lender::Waits(owner)));
        allocation.is_pinned = true;
        Arc::new(allocation)
    }

    fn unshared(home: &Context, address: u64, bytes: u64, lender: Option<Lender>) -> Self {
        let (home, (last_use, last_write, is_recorded, is_pinned)) =
            (home.clone(), Default::default());
        Self { home, address, bytes, lender, last_use, last_write, is_recorded, is_pinned }
    }

    #[inline]
    pub fn access(self: &Arc<Self>, writes: bool) -> Access<'_> {
        Access { allocation: self, writes }
    }

    /// Leaves the memory allocated, for the caller to free.
    pub fn into_address(mut self) -> u64 {
        self.bytes = 0;
        self.address
    }

    fn release(&self) -> Result<()> {
        self.home.check_process()?;
        let driver = self.home.driver();
        // A free reads no results, so it waits for the other queues without taking over their faults.
        self.home.catch_up(|queue| self.last_use[queue].load(Relaxed), false)?;
        match self.lender {
            Some(Lender::Waits(_)) => driver.wait_until(&driver.mark()?)?,
            Some(Lender::IsInOrder(_)) => {}
            // SAFETY: nothing refers to the memory now, and every use comes before this in the queue.
            None => unsafe { driver.free(self.address, self.bytes) },
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.bytes > 0 {
            // It fails only on a device that is lost or inherited, which the next call reports.
            let _ = self.release();
        }
    }
}

/// One use of an allocation by a command.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub allocation: &'a Arc<Allocation>,
    pub writes: bool,
}

impl Access<'_> {
    /// The epoch of the last use by `queue` that must come before this one.
    #[inline]
    pub fn last_conflict(self, queue: usize) -> u64 {
        let Allocation { last_use, last_write, .. } = &**self.allocation;
        if self.writes { &last_use[queue] } else { &last_write[queue] }.load(Relaxed)
    }

    #[inline]
    pub fn note(self, queue: usize, epoch: u64) {
        let raise = |last: &AtomicU64| {
            if last.load(Relaxed) < epoch {
                last.fetch_max(epoch, Relaxed);
            }
        };
        raise(&self.allocation.last_use[queue]);
        if self.writes {
            raise(&self.allocation.last_write[queue]);
        }
    }
}
