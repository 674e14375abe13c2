//! The life of a `VkDevice`.
//!
//! NVIDIA's `vkDestroyDevice` joins its worker threads under a lock. If another thread that has used the
//! driver ends meanwhile, its exit handler waits for that lock, and holds one that the workers need. No lock
//! of khal's can cover the end of a thread, so there a device that is closed is kept for the next `open`.

use std::sync::Mutex;

use ash::prelude::VkResult;
use ash::vk;

use super::devices::Gpu;
use super::{GATE, lock};
use crate::workarounds::Driver;

/// The devices that were closed and kept. None has any object left.
static CLOSED: Mutex<Vec<(vk::PhysicalDevice, ash::Device)>> = Mutex::new(Vec::new());

pub struct Handle {
    raw: ash::Device,
    /// Whether it is the program's, which then has work of its own in the queue.
    pub is_adopted: bool,
    /// What it was made from, if it is to be kept.
    kept_for: Option<vk::PhysicalDevice>,
}

impl Handle {
    /// # Safety
    /// `gpu` offers all that `info` asks for, and that is the same whenever this `gpu` is opened.
    pub unsafe fn open(gpu: &Gpu, info: &vk::DeviceCreateInfo<'_>) -> VkResult<Self> {
        let kept_for = (gpu.driver == Some(Driver::Nvidia)).then_some(gpu.handle);
        while let Some(raw) = take_closed(gpu.handle) {
            let mut handle = Self { raw, is_adopted: false, kept_for };
            // SAFETY: nothing else uses its queues. This fails if the device has been lost.
            if unsafe { handle.device_wait_idle() }.is_ok() {
                return Ok(handle);
            }
            handle.forbid_reuse();
        }
        // SAFETY: the caller's promise.
        let raw = unsafe { gpu.instance.create_device(gpu.handle, info, None) }?;
        Ok(Self { raw, is_adopted: false, kept_for })
    }

    pub fn adopt(raw: ash::Device) -> Self {
        Self { raw, is_adopted: true, kept_for: None }
    }

    pub fn forbid_reuse(&mut self) {
        self.kept_for = None;
    }
}

fn take_closed(gpu: vk::PhysicalDevice) -> Option<ash::Device> {
    let mut closed = lock(&CLOSED);
    let at = closed.iter().position(|&(own, _)| own == gpu)?;
    Some(closed.swap_remove(at).1)
}

impl std::ops::Deref for Handle {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.raw
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        if let Some(gpu) = self.kept_for {
            lock(&CLOSED).push((gpu, self.raw.clone()));
        } else if !self.is_adopted {
            // SAFETY: whatever was made from the device held it alive, and so is gone.
            unsafe { self.raw.destroy_device(None) };
        }
    }
}
