//! What is known of a device's driver: the workarounds that it needs, and how it rounds.

use ash::vk;

use crate::abi::specialization::LAVAPIPE;
use crate::workarounds::{Driver, Workaround};

const NVIDIA: u32 = 0x10de;

/// The device's driver, if that has known bugs.
pub fn identify(vendor: u32, driver: vk::DriverId, version: u32) -> Option<Driver> {
    match driver {
        vk::DriverId::MESA_LLVMPIPE if vk::api_version_major(version) < 24 => {
            Some(Driver::OldLavapipe)
        }
        vk::DriverId::MESA_LLVMPIPE => Some(Driver::Lavapipe),
        vk::DriverId::MESA_NVK => None,
        // A layered driver such as Venus has an id of its own, and passes shaders on to NVIDIA's.
        _ => (vendor == NVIDIA).then_some(Driver::Nvidia),
    }
}

/// Whether GLSL's `Fma` is known to round once. Vulkan lets it round twice.
pub fn fuses(driver: Option<Driver>) -> bool {
    driver == Some(Driver::Nvidia)
}

/// Whether GLSL's conversions of `f16` are known to round to the nearest, and to keep denormals.
pub fn converts_halves(driver: Option<Driver>) -> bool {
    driver == Some(Driver::Nvidia)
}

/// The id and the value of each specialisation constant that selects workarounds for `driver`.
pub fn workaround_constants(driver: Option<Driver>) -> impl Iterator<Item = (u32, u32)> {
    let flag = move |&workaround: &Workaround| {
        let is_on = driver.is_some_and(|driver| workaround.drivers().contains(&driver));
        (workaround as u32, u32::from(is_on))
    };
    // A module that an earlier release compiled has this constant alone.
    let level = (LAVAPIPE, driver.and_then(Driver::lavapipe_level).unwrap_or(0));
    Workaround::ALL.iter().map(flag).chain([level])
}

#[cfg(test)]
mod tests {
    use vk::DriverId as Id;

    use super::*;

    const MESA: u32 = 0x1_0005;

    /// The constants that are not zero.
    fn set(vendor: u32, driver: Id, major: u32) -> Vec<(u32, u32)> {
        let driver = identify(vendor, driver, vk::make_api_version(0, major, 0, 1));
        let constants: Vec<_> = workaround_constants(driver).collect();
        assert_eq!(constants.len(), Workaround::ALL.len() + 1, "none keeps its default");
        constants.into_iter().filter(|&(_, value)| value != 0).collect()
    }

    #[test]
    fn nvidias_compiler_gets_its_own_workarounds() {
        for driver in [Id::NVIDIA_PROPRIETARY, Id::MESA_VENUS] {
            assert_eq!(set(NVIDIA, driver, 22), [6, 7, 8, 9, 10, 17, 23].map(|id| (id, 1)));
        }
    }

    #[test]
    fn lavapipe_gets_those_of_its_version() {
        let common = [11, 12, 13, 14].map(|id| (id, 1));
        // Mesa 22 reports its version as 0.0.1.
        for (major, own, level) in [(0, 15, 2), (23, 15, 2), (24, 16, 1), (26, 16, 1)] {
            let expected = [&common[..], &[(own, 1), (LAVAPIPE, level)]].concat();
            assert_eq!(set(MESA, Id::MESA_LLVMPIPE, major), expected, "Mesa {major}");
        }
    }

    #[test]
    fn other_drivers_get_none() {
        for (vendor, driver) in [
            (NVIDIA, Id::MESA_NVK),
            (0x1002, Id::MESA_RADV),
            (0x1002, Id::AMD_PROPRIETARY),
            (0x8086, Id::INTEL_OPEN_SOURCE_MESA),
            (0x8086, Id::MESA_VENUS),
        ] {
            assert_eq!(set(vendor, driver, 22), [], "{driver:?}");
        }
    }
}
