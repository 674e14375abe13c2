//! The device and the buffers of an `ash` program.

use ash::vk;
use bytemuck::Pod;
use khal_backend_spirv::VulkanDriver;
use khal_runtime::{Buffer, Context, Result};

use crate::Device;

impl Device {
    /// The program's own Vulkan device, with all work going to `queue`: a family and an index in it.
    ///
    /// Kernels get the features that `info` turned on, and the error names any that khal cannot do
    /// without. Work is submitted in batches, so call [`event`](Context::event) before submitting
    /// anything that must come after it.
    ///
    /// # Safety
    /// `device` was made from `physical` and `info`, in an instance of Vulkan 1.2 or later. Both
    /// outlive the result and all that is made from it. Nothing else uses the queue during a call
    /// to any of those, or while one is dropped.
    pub unsafe fn from_ash(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        device: &ash::Device,
        info: &vk::DeviceCreateInfo<'_>,
        queue: (u32, u32),
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self(Context::new(unsafe {
            VulkanDriver::adopt(instance, physical, device, info, queue)?
        })))
    }

    /// A buffer over `len` elements at byte `offset` of the program's own, with no copy. They must
    /// be whole words. Dropping it waits for the work that uses it, and destroys nothing.
    ///
    /// # Safety
    /// The range is initialised, and lies in `buffer`, which is of this device and has the usages
    /// `SHADER_DEVICE_ADDRESS`, `TRANSFER_SRC` and `TRANSFER_DST`. That and its memory outlive the
    /// result and its recordings. No other adopted buffer covers any of the range, and the
    /// program's own uses of it are in order with the kernels'.
    pub unsafe fn adopt_ash<T: Pod>(
        &self,
        buffer: vk::Buffer,
        offset: u64,
        len: usize,
    ) -> Result<Buffer<T>> {
        // SAFETY: the caller's promise.
        unsafe { VulkanDriver::adopt_buffer(self, buffer, offset, len) }
    }
}
