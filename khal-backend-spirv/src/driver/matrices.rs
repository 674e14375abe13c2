//! Whether tiles use a device's cooperative matrices.

use std::ffi::{CStr, c_void};

use ash::vk;
use khal_runtime::{Error, Result};

use crate::workarounds::Driver;

pub const BFLOAT16: &CStr = c"VK_KHR_shader_bfloat16";

/// `VkPhysicalDeviceShaderBfloat16FeaturesKHR`, which is newer than `ash`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bfloat16Features {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    pub scalars: vk::Bool32,
    dot_product: vk::Bool32,
    pub matrices: vk::Bool32,
}

impl Default for Bfloat16Features {
    fn default() -> Self {
        let (s_type, p_next) =
            (<Self as vk::TaggedStructure>::STRUCTURE_TYPE, std::ptr::null_mut());
        Self { s_type, p_next, scalars: vk::FALSE, dot_product: vk::FALSE, matrices: vk::FALSE }
    }
}

// SAFETY: it has the layout and the number that the specification gives it.
unsafe impl vk::TaggedStructure for Bfloat16Features {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(1_000_141_000);
}
// SAFETY: the specification lists it among those that extend this.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for Bfloat16Features {}
// SAFETY: as for `ash`'s own structures, only a call into Vulkan follows the link.
unsafe impl Send for Bfloat16Features {}
// SAFETY: likewise.
unsafe impl Sync for Bfloat16Features {}

/// Whether a device with cooperative matrices has [their layout](crate::abi::MATRIX_LAYOUT), and
/// `KHAL_VULKAN_MATRICES` does not turn them off.
pub fn are_used(driver: Option<Driver>) -> Result<bool> {
    let setting = std::env::var_os("KHAL_VULKAN_MATRICES").unwrap_or_default();
    decide(setting.to_string_lossy().trim(), driver)
}

fn decide(setting: &str, driver: Option<Driver>) -> Result<bool> {
    match setting {
        "" | "1" => Ok(driver == Some(Driver::Nvidia)),
        "0" => Ok(false),
        other => {
            Err(Error::Invalid(format!("KHAL_VULKAN_MATRICES is `{other}`, and must be 0 or 1")))
        }
    }
}

#[test]
fn only_a_known_layout_is_used_and_it_can_be_turned_off() {
    assert!(decide("", Some(Driver::Nvidia)).unwrap());
    assert!(!decide("0", Some(Driver::Nvidia)).unwrap());
    assert!(!decide("1", None).unwrap());
    assert!(decide("no", None).unwrap_err().to_string().contains("is `no`, and must be 0 or 1"));
}
