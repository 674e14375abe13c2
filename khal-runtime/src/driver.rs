//! The interface between the runtime and a device.

use std::any::Any;
use std::pin::Pin;
use std::time::Duration;

use crate::manifest::Shader;
use crate::{Binding, Command, DeviceInfo, Error, Launch, PinnedMemory, Program, Result};

/// The alignment of every allocation, and so the largest that an element can have.
pub const ALLOCATION_ALIGN: usize = 256;

/// A driver's own object, which the runtime only keeps and hands back.
pub type Handle = Box<dyn Any + Send + Sync>;

/// The result of work that a driver has started, and that goes on whether or not this is polled.
pub type Pending<T> = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

/// One queue of an open device: calls take effect in the order that they were made.
///
/// Memory goes by device address. The runtime passes only ranges that are not empty and lie in one
/// live allocation; that is what makes each `unsafe` method safe to call. A device with no
/// addresses makes them up, and finds a launch's buffers in [`Launch::buffers`].
///
/// # Safety
/// An implementation must do as each method says, since safe code relies on it.
pub unsafe trait Driver: Any + Send + Sync {
    /// What the device is.
    fn info(&self) -> &DeviceInfo;

    /// Allocates `bytes`, a multiple of four, aligned to [`ALLOCATION_ALIGN`].
    fn allocate(&self, bytes: u64) -> Result<u64>;

    /// Frees an allocation once the work that is already queued has finished.
    ///
    /// # Safety
    /// It came from `allocate(bytes)`, and no later call uses it.
    unsafe fn free(&self, address: u64, bytes: u64);

    /// Queues a copy from the host. `data` is not used after the call returns.
    ///
    /// # Safety
    /// See the trait.
    unsafe fn write(&self, address: u64, data: &[u8]) -> Result<()>;

    /// Copies to the host, and waits for the copy.
    ///
    /// # Safety
    /// See the trait.
    unsafe fn read(&self, address: u64, data: &mut [u8]) -> Result<()>;

    /// Queues a copy within the device.
    ///
    /// # Safety
    /// See the trait. The ranges do not overlap.
    unsafe fn copy(&self, from: u64, to: u64, bytes: u64) -> Result<()>;

    /// Queues a fill with `word`.
    ///
    /// # Safety
    /// See the trait. `address` and `bytes` are multiples of four.
    unsafe fn fill(&self, address: u64, bytes: u64, word: u32) -> Result<()>;

    /// Queues a launch.
    ///
    /// # Safety
    /// The arguments are those that the kernel takes.
    unsafe fn launch(&self, launch: &Launch<'_>) -> Result<()>;

    /// How many workgroups of this launch the device holds at once.
    fn resident_workgroups(&self, launch: &Launch<'_>) -> Result<u32>;

    /// Waits for the queue to empty, and reports the faults since the last such call.
    fn synchronize(&self) -> Result<()>;

    /// Queues a reading of the device's clock.
    fn timestamp(&self) -> Result<Handle>;

    /// The time between two of this driver's readings, both taken before the last `synchronize`.
    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration>;

    /// Loads a shader of the device's [`target`](DeviceInfo::target), whose needs the device meets.
    /// Called once for each, and never if there is no target.
    ///
    /// # Safety
    /// `code` is valid for that target, and is what `shader` describes.
    unsafe fn load(&self, _shader: &'static Shader, _code: &'static [u8]) -> Result<Program> {
        Err(unsupported(self.info(), "load a shader"))
    }

    /// Waits for the frees in this queue, and gives back memory that is kept for later. The runtime
    /// calls it when an allocation has failed, and then tries again.
    fn reclaim(&self) -> Result<()> {
        Ok(())
    }

    /// The bytes of memory that the device's queues have allocated and not yet freed.
    fn allocated_bytes(&self) -> Option<u64> {
        None
    }

    /// Another queue of the device, with programs and faults of its own. Each queue can use the
    /// memory of the others, and frees only its own. If it returns `None`, every queue number refers
    /// to this queue.
    fn open_queue(&self) -> Result<Option<Box<dyn Driver>>> {
        Ok(None)
    }

    /// Records an event, or *mark*, after the work queued so far, and submits that work to the
    /// device.
    fn mark(&self) -> Result<Handle> {
        Ok(Box::new(()))
    }

    /// Blocks until one of this queue's marks. It should leave faults for `synchronize`.
    fn wait_until(&self, _mark: &Handle) -> Result<()> {
        self.synchronize()
    }

    /// Makes later work wait for a mark of another queue. It is required if `open_queue` opens
    /// queues.
    fn continue_after(&self, _mark: &Handle) -> Result<()> {
        Err(unsupported(self.info(), "wait for another queue"))
    }

    /// Prepares `commands`, of which there is at least one, for [`replay`](Self::replay). If it
    /// returns `None`, the runtime queues them one by one each time. The handle can be dropped
    /// while a replay runs.
    ///
    /// # Safety
    /// Each is safe to queue.
    unsafe fn record(&self, _commands: &[Command<'_>]) -> Result<Option<Handle>> {
        Ok(None)
    }

    /// Queues what this queue has recorded.
    ///
    /// # Safety
    /// None of the memory of its commands has been freed.
    unsafe fn replay(&self, _sequence: &Handle) -> Result<()> {
        Err(unsupported(self.info(), "replay"))
    }

    /// Queues a copy of `range` to the host, and returns at once. If it returns `None`, the runtime
    /// has a thread wait for the queue, and then calls [`read`](Self::read).
    ///
    /// # Safety
    /// See the trait. The buffer can be freed before the copy has run, as for any queued work.
    unsafe fn read_later(&self, _range: Binding) -> Result<Option<Pending<Vec<u8>>>> {
        Ok(None)
    }

    /// The same for [`synchronize`](Self::synchronize). If the future is dropped, its faults are left
    /// for the next wait. A queue that has waited for another is not asked.
    fn synchronize_later(&self) -> Result<Option<Pending<()>>> {
        Ok(None)
    }

    /// Queues a launch between two readings of the clock, with nothing else between them.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    unsafe fn launch_timed(&self, launch: &Launch<'_>) -> Result<[Handle; 2]> {
        let start = self.timestamp()?;
        // SAFETY: the caller's promise.
        unsafe { self.launch(launch)? };
        Ok([start, self.timestamp()?])
    }

    /// Allocates `bytes` of the host's memory, aligned to [`ALLOCATION_ALIGN`] on both sides. Every
    /// method that takes an address accepts it. If this returns `None`, the device has no such memory.
    fn allocate_pinned(&self, _bytes: u64) -> Result<Option<PinnedMemory>> {
        Ok(None)
    }

    /// A number that two open drivers of this type share if each can use the other's memory and marks,
    /// as two queues can. The runtime then takes them for one device.
    fn address_space(&self) -> Option<usize> {
        None
    }

    /// Tries to connect to the driver of another device. If it returns `true`, then [`copy`](Self::copy)
    /// can read that one's memory, and each can [`continue_after`](Self::continue_after) the other's marks.
    /// Otherwise copies between them go through the host.
    fn reach(&self, _other: &dyn Driver) -> Result<bool> {
        Ok(false)
    }

    /// Whether its addresses are the host's pointers, and each command has finished when its call returns.
    #[doc(hidden)]
    fn has_host_addresses(&self) -> bool {
        false
    }

    /// Whether the program is capturing this queue into a graph of its own, so that nothing runs yet.
    #[doc(hidden)]
    fn is_captured(&self) -> bool {
        false
    }

    /// Whether `synchronize` is known to have a fault to report. It must not wait, and so may be late.
    #[doc(hidden)]
    fn has_faulted(&self) -> Result<bool> {
        Ok(false)
    }

    /// Whether long transfers gain by going through pinned memory.
    #[doc(hidden)]
    fn is_pinned_memory_faster(&self) -> bool {
        // A device with no target has the host's memory.
        self.info().target.is_some()
    }

    /// Runs `work`, which uses pinned memory. A driver whose exit handlers may unmap that memory holds
    /// them back meanwhile.
    #[doc(hidden)]
    fn keep_mapped(&self, work: &mut dyn FnMut()) -> Result<()> {
        work();
        Ok(())
    }
}

pub(crate) fn unsupported(info: &DeviceInfo, action: &'static str) -> Error {
    let cause = "its driver does not implement that".to_owned();
    Error::Driver { backend: info.backend, action, cause }
}
