//! Running kernels on the device and the buffers of a program that has its own.

#[cfg(all(khal_device, not(target_family = "wasm")))]
mod stand_ins;
#[cfg(all(feature = "wgpu", khal_device))]
pub mod wgpu_stand_ins;
#[cfg(all(feature = "vulkan", not(any(khal_device, target_family = "wasm"))))]
mod with_ash;
#[cfg(all(feature = "cust", not(any(khal_device, target_family = "wasm"))))]
mod with_cust;
