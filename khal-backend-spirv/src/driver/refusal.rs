//! The error for a kernel that the driver does not load. Vulkan itself gives only a code.

use ash::vk;
use khal_runtime::manifest::Shader;
use khal_runtime::{DeviceInfo, Error};

use super::error::{describe, failed};
use super::survey::Survey;

const LOAD: &str = "load a kernel";

/// From here on, private memory is the likeliest thing for a driver to have run out of.
const MUCH_PRIVATE_MEMORY: u64 = 4 << 10;

pub fn malformed(shader: &Shader, device: &DeviceInfo, why: &str) -> Error {
    failed(LOAD, format!("`{}` on {device}: {why}. Build its shader again.", shader.kernel))
}

/// `call` gave `code`, for a launch that sized this many bytes of workgroup memory.
#[cold]
pub fn refused(
    (shader, survey, launch_sized): (&Shader, &Survey, u32),
    device: &DeviceInfo,
    call: &str,
    code: vk::Result,
) -> Error {
    let Survey { private_bytes, code_bytes, .. } = *survey;
    let lanes: u64 = shader.workgroup_size.iter().map(|&size| u64::from(size)).product();
    let (shared, limit) =
        (shader.workgroup_memory + u64::from(launch_sized), device.limits.workgroup_memory);
    let advice = match code {
        vk::Result::ERROR_DEVICE_LOST => "Earlier work is the likely cause, and not this kernel.",
        vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
            "The driver's compiler ran out of the host's memory. Free some, or split the kernel."
        }
        _ if private_bytes >= MUCH_PRIVATE_MEMORY => {
            "The likely cause is its private memory, whose limit Vulkan does not tell. Move large \
             local arrays to a buffer or to workgroup memory."
        }
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
            "The device has no room for its code and its private memory. Drop some buffers."
        }
        _ => {
            "The likely cause is a limit or a fault of the driver's compiler. Try a smaller \
             workgroup or kernel, or a newer driver. KHAL_VULKAN_VALIDATE=1 checks the code, and \
             `cargo khal inspect` shows it."
        }
    };
    let cause = format!(
        "`{}` on {device}: {call} gave {}\nIt has {lanes} lanes in a workgroup, {private_bytes} \
         bytes of private memory in each lane, {shared} bytes of workgroup memory of the device's \
         {limit}, and {code_bytes} bytes of SPIR-V.\n{advice}",
        shader.kernel,
        describe(code)
    );
    failed(LOAD, cause)
}
