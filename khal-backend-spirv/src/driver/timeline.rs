//! How far a queue has come, for the host and for other queues to wait on.
//!
//! A driver may signal the semaphore of work that it has thrown away, as after a reset. So each
//! submission ends by writing its batch's ticket to a *receipt* in the host's memory, and no wait
//! succeeds without them all.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use ash::prelude::VkResult;
use ash::vk;
use gpu_allocator::MemoryLocation;
use khal_runtime::{DeviceKind, Result};

use super::batches::{BATCHES, COMMANDS, Ticket, slot};
use super::buffer::Buffer;
use super::device::Device;
use super::encoder::{self, HOST_READS, OWN_WORK, OWN_WRITES};
use super::error::Check;
use super::{GATE, lock};

/// How long a wait polls the receipts before it sleeps.
const SPIN: Duration = Duration::from_micros(200);

static TIMELINES: Mutex<Vec<Weak<Timeline>>> = Mutex::new(Vec::new());

/// A semaphore whose value is the last batch that has finished. A batch that waits on it keeps it.
pub struct Timeline {
    device: Arc<Device>,
    pub handle: vk::Semaphore,
    /// A word for each submission that each batch of the ring can have.
    receipts: Buffer,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The last batch whose receipts have been seen. The ring reuses a slot only after that.
    proven: Ticket,
    /// The last batch to have submitted anything.
    latest: Ticket,
    /// How many submissions each batch of the ring has.
    submissions: [usize; BATCHES],
}

/// The end of a batch that has been submitted.
#[derive(Clone)]
pub struct Mark {
    pub timeline: Arc<Timeline>,
    pub ticket: Ticket,
}

/// Whether every queue of the process has run all that was submitted to it.
pub fn all_are_idle() -> bool {
    let timelines: Vec<_> = lock(&TIMELINES).iter().filter_map(Weak::upgrade).collect();
    timelines.iter().all(|timeline| {
        let latest = lock(&timeline.progress).latest;
        timeline.has_run(latest)
    })
}

impl Timeline {
    pub fn new(device: &Arc<Device>) -> Result<Arc<Self>> {
        let bytes = 4 * BATCHES * COMMANDS;
        let mut receipts = Buffer::new(device, bytes as u64, MemoryLocation::GpuToCpu)?;
        // SAFETY: the buffer is new.
        unsafe { receipts.mapped(0..bytes) }.fill(0);
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: every device that opens has the feature.
        let handle = unsafe { device.raw.create_semaphore(&info, None) }.check("open a queue")?;
        let progress = Mutex::default();
        let timeline = Arc::new(Self { device: device.clone(), handle, receipts, progress });
        let mut all = lock(&TIMELINES);
        all.retain(|timeline| timeline.strong_count() > 0);
        all.push(Arc::downgrade(&timeline));
        Ok(timeline)
    }

    /// Adds the commands that write the receipt of the submission `number` of a batch.
    ///
    /// # Safety
    /// The buffer is recording, and is the last of that submission.
    pub unsafe fn ask_for_receipt(&self, buffer: vk::CommandBuffer, ticket: Ticket, number: usize) {
        assert!(number < COMMANDS);
        let mut progress = lock(&self.progress);
        (progress.latest, progress.submissions[slot(ticket)]) = (ticket, number + 1);
        let word = self.receipts.place(4 * (slot(ticket) * COMMANDS + number) as u64);
        // SAFETY: the caller's promise, and the queue waits for its work before it drops this.
        unsafe {
            encoder::barrier(&self.device, buffer, OWN_WRITES, OWN_WORK);
            self.device.raw.cmd_fill_buffer(buffer, word.buffer, word.offset, 4, ticket as u32);
            encoder::barrier(&self.device, buffer, OWN_WRITES, HOST_READS);
        }
    }

    /// Whether the receipts of the batches up to `ticket` have come. It makes no call to Vulkan.
    pub fn has_run(&self, ticket: Ticket) -> bool {
        let progress = lock(&self.progress);
        (progress.proven + 1..=ticket).all(|ticket| self.has_receipts(&progress, ticket))
    }

    fn has_receipts(&self, progress: &Progress, ticket: Ticket) -> bool {
        // SAFETY: the words lie in the buffer, and the host no longer writes them.
        let word = |number| unsafe { self.receipts.word(slot(ticket) * COMMANDS + number) };
        (0..progress.submissions[slot(ticket)]).all(|at| word(at).load(Acquire) == ticket as u32)
    }

    pub fn wait(&self, ticket: Ticket) -> VkResult<()> {
        // A thread that sleeps in the driver wakes long after a short batch has finished.
        if self.device.gpu.info.kind != DeviceKind::Cpu {
            let began = Instant::now();
            while !self.has_run(ticket) && began.elapsed() < SPIN {
                std::hint::spin_loop();
            }
        }
        let (semaphores, values) = ([self.handle], [ticket]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is alive, and any thread may wait on it.
        unsafe { self.device.raw.wait_semaphores(&info, u64::MAX)? };
        let mut progress = lock(&self.progress);
        while progress.proven < ticket {
            if !self.has_receipts(&progress, progress.proven + 1) {
                self.device.is_lost.store(true, Relaxed);
                return Err(vk::Result::ERROR_DEVICE_LOST);
            }
            progress.proven += 1;
        }
        // Fail if any queue has lost work, since this queue may have read that work's output.
        if self.device.is_lost.load(Relaxed) { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(()) }
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        // SAFETY: every batch that signals it or waits on it held it alive, and so has finished.
        unsafe { self.device.raw.destroy_semaphore(self.handle, None) };
    }
}
