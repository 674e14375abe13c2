//! What is known of an adapter beyond its features: how it rounds, and the workarounds that it needs.

use wgpu::{AdapterInfo, Backend};

const NVIDIA: u32 = 0x10de;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Identity {
    /// The size of the subgroups of every pipeline. wgpu cannot choose one, if there are several.
    pub subgroup_size: Option<u32>,
    /// `fma` rounds once.
    pub fuses: bool,
    /// Conversions of `f16` round to the nearest, and keep denormals.
    pub converts_halves: bool,
    pub is_lavapipe: bool,
    /// A browser need not tell.
    pub may_be_swiftshader: bool,
    /// A pass with no dispatch gets timestamps of zero.
    pub skips_empty_passes: bool,
    /// Destroying a device deadlocks if another thread ends meanwhile.
    pub can_hang_when_destroyed: bool,
    /// A browser compiles its shaders, and not naga.
    pub is_browser: bool,
}

impl Identity {
    pub fn of(adapter: &AdapterInfo) -> Self {
        let AdapterInfo { backend, subgroup_min_size: least, subgroup_max_size: most, .. } =
            *adapter;
        let is_nvidia =
            backend == Backend::Vulkan && adapter.vendor == NVIDIA && adapter.driver != "NVK";
        // Metal does not report its sizes.
        let is_apple = backend == Backend::Metal && adapter.name.starts_with("Apple");
        Self {
            subgroup_size: is_apple.then_some(32).or((least == most && least > 0).then_some(least)),
            fuses: is_nvidia || backend == Backend::Metal,
            converts_halves: is_nvidia,
            is_lavapipe: adapter.driver == "llvmpipe",
            may_be_swiftshader: backend == Backend::BrowserWebGpu
                || adapter.name.contains("SwiftShader"),
            skips_empty_passes: backend == Backend::Metal,
            can_hang_when_destroyed: is_nvidia,
            is_browser: backend == Backend::BrowserWebGpu,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(backend: Backend, edit: impl FnOnce(&mut AdapterInfo)) -> Identity {
        let mut adapter = AdapterInfo::new(wgpu::DeviceType::Other, backend);
        edit(&mut adapter);
        Identity::of(&adapter)
    }

    #[test]
    fn only_metal_skips_empty_passes() {
        assert!(identity(Backend::Metal, |_| ()).skips_empty_passes);
        assert!(!identity(Backend::Vulkan, |_| ()).skips_empty_passes);
    }

    #[test]
    fn a_subgroup_size_is_known_only_if_it_cannot_vary() {
        for (backend, name, range, size) in [
            (Backend::Vulkan, "NVIDIA H200", (32, 32), Some(32)),
            (Backend::Vulkan, "AMD Radeon", (32, 64), None),
            (Backend::Metal, "Apple M2", (4, 64), Some(32)),
            (Backend::Metal, "Intel Iris", (4, 64), None),
            (Backend::BrowserWebGpu, "", (0, 0), None),
        ] {
            let edit = |it: &mut AdapterInfo| {
                (it.name, (it.subgroup_min_size, it.subgroup_max_size)) = (name.into(), range);
            };
            assert_eq!(identity(backend, edit).subgroup_size, size, "{name}");
        }
    }

    #[test]
    fn rounding_is_known_for_nvidias_vulkan_and_for_metal() {
        let rounding = |backend, driver: &str| {
            let it = identity(backend, |it| (it.vendor, it.driver) = (NVIDIA, driver.into()));
            (it.fuses, it.converts_halves)
        };
        assert_eq!(rounding(Backend::Vulkan, "NVIDIA"), (true, true));
        assert_eq!(rounding(Backend::Vulkan, "NVK"), (false, false));
        assert_eq!(rounding(Backend::Dx12, ""), (false, false));
        assert_eq!(rounding(Backend::Metal, ""), (true, false));
    }
}
