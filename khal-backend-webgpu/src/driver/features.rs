//! What khal asks of an adapter, and what it then offers to kernels.

use khal_runtime::{DeviceInfo, DeviceKind, Error, Result};
use wgpu::{AdapterInfo, DeviceType, Features};

use super::identity::Identity;
use super::{guard, memory, transfer};
use crate::abi::{self, feature};

/// How much of an adapter to ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Its best limits, and each optional feature that khal can use.
    Best,
    /// What every browser has: WebGPU's default limits, and no optional feature.
    Baseline,
}

impl Level {
    pub(super) fn features(self, adapter: &wgpu::Adapter) -> Features {
        let mut useful = Features::empty();
        if self == Self::Best {
            useful = Features::SHADER_INT64 | Features::TIMESTAMP_QUERY;
            let size = Identity::of(&adapter.get_info()).subgroup_size;
            useful.set(Features::SUBGROUP, size.is_some());
        }
        useful & adapter.features()
    }

    pub(super) fn limits(self, adapter: &wgpu::Adapter) -> wgpu::Limits {
        match self {
            Self::Best => adapter.limits(),
            Self::Baseline => wgpu::Limits::defaults().or_worse_values_from(&adapter.limits()),
        }
    }
}

/// Describes a device that has these `limits` and `features`, unless khal cannot run on it.
pub fn describe(
    index: usize,
    adapter: &AdapterInfo,
    limits: &wgpu::Limits,
    features: Features,
) -> Result<DeviceInfo> {
    let kind = match adapter.device_type {
        DeviceType::DiscreteGpu => DeviceKind::DiscreteGpu,
        DeviceType::Cpu => DeviceKind::Emulated,
        _ => DeviceKind::IntegratedGpu,
    };
    let name = match adapter.name.as_str() {
        "" => "the browser's GPU",
        name => name,
    };
    let mut info = DeviceInfo::new(abi::TARGET, index, name.to_owned(), kind);
    // Shaders have one-dimensional workgroups.
    let lanes =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    if adapter.backend == wgpu::Backend::Gl {
        return Err(Error::NoDevice(format!("{info} is on OpenGL, which khal does not support")));
    }
    let buffers = limits.max_storage_buffers_per_shader_stage;
    if lanes < transfer::LANES || buffers < 2 {
        return Err(Error::NoDevice(format!(
            "{info} allows {lanes} lanes in a workgroup and {buffers} storage buffers, and khal \
             needs {} and 2",
            transfer::LANES
        )));
    }
    info.target = Some(abi::TARGET);
    info.limits.workgroup_lanes = lanes;
    info.limits.workgroup_size = [lanes; 3];
    info.limits.workgroup_memory = limits.max_compute_workgroup_storage_size;
    let count = limits.max_compute_workgroups_per_dimension.min(guard::MAX_WORKGROUPS);
    info.limits.indirect_workgroup_count = Some([count; 3]);
    info.limits.allocation = limits.max_buffer_size.min(memory::MAX_BYTES) & !15;

    let native =
        Identity::of(adapter).subgroup_size.filter(|_| features.contains(Features::SUBGROUP));
    info.subgroup_size = native.unwrap_or(abi::EMULATED_SUBGROUP_SIZE);
    let offers = [
        (feature::SUBGROUPS, native.is_some()),
        (feature::SUBGROUP_SIZE_32, native == Some(32)),
        (feature::ZEROED_WORKGROUP_MEMORY, true),
        (feature::PRIVATE_MEMORY, true),
        (khal_core::feature::PRINT_LOG, true),
    ];
    info.features.extend(offers.iter().filter(|(_, has)| *has).map(|&(name, _)| name.to_owned()));
    Ok(info)
}

#[test]
fn opengl_and_devices_with_no_compute_are_refused() {
    let refusal = |backend, limits| {
        let adapter = AdapterInfo::new(DeviceType::Other, backend);
        describe(0, &adapter, &limits, Features::empty()).unwrap_err().to_string()
    };
    assert!(refusal(wgpu::Backend::Gl, wgpu::Limits::defaults()).contains("OpenGL"));
    let limits = wgpu::Limits::downlevel_webgl2_defaults();
    assert!(refusal(wgpu::Backend::Vulkan, limits).contains("0 storage buffers"));
}
