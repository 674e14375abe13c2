//! How far a queue has come, for the host and for other queues to wait on.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use khal_runtime::Result;

use super::batches::Ticket;
use super::device::Device;
use super::error::Check;

/// A semaphore whose value is the last batch that has finished. A batch that waits on it keeps it.
pub struct Timeline {
    device: Arc<Device>,
    pub handle: vk::Semaphore,
}

/// The end of a batch that has been submitted.
#[derive(Clone)]
pub struct Mark {
    pub timeline: Arc<Timeline>,
    pub ticket: Ticket,
}

impl Timeline {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: every device that opens has the feature.
        let handle = unsafe { device.raw.create_semaphore(&info, None) }.check("open a queue")?;
        Ok(Self { device: device.clone(), handle })
    }

    pub fn wait(&self, ticket: Ticket, timeout: u64) -> VkResult<()> {
        let (semaphores, values) = ([self.handle], [ticket]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is alive, and any thread may wait on it.
        unsafe { self.device.raw.wait_semaphores(&info, timeout) }
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // SAFETY: every batch that signals it or waits on it held it alive, and so has finished.
        unsafe { self.device.raw.destroy_semaphore(self.handle, None) };
    }
}
