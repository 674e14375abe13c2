//! Running kernels on the device and the buffers of a program that has its own.

#[cfg(khal_device)]
mod stand_ins;
#[cfg(all(feature = "vulkan", not(khal_device)))]
mod with_ash;
#[cfg(all(feature = "cust", not(khal_device)))]
mod with_cust;
