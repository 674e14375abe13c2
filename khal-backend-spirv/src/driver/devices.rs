//! Finding the devices, and what each can do.

use std::ffi::CStr;

use ash::vk::{self, SubgroupFeatureFlags as Operations};
use ash::{amd, khr, nv};
use khal_core::feature;
use khal_runtime::{ALLOCATION_ALIGN, DeviceInfo, DeviceKind, Error, Result};

use super::GATE;
use super::error::Check;
use super::features::{Features, Need};
use super::identity::identify;
use super::instance::{Instance, offers, too_old};
use super::modes::Modes;
use super::subgroups::{Control, Subgroups};
use crate::workarounds;

const SUBGROUP_OPERATIONS: [(&str, Operations); 6] = [
    ("subgroupBasic", Operations::BASIC),
    ("subgroupVote", Operations::VOTE),
    ("subgroupArithmetic", Operations::ARITHMETIC),
    ("subgroupBallot", Operations::BALLOT),
    ("subgroupShuffle", Operations::SHUFFLE),
    ("subgroupShuffleRelative", Operations::SHUFFLE_RELATIVE),
];

/// Each device that Vulkan lists, or why khal cannot use it. The outer error is why there is none.
pub fn devices() -> Result<Vec<Result<DeviceInfo>>> {
    GATE.devices(list)
}

fn list() -> Result<Vec<Result<DeviceInfo>>> {
    let instance = Instance::get()?;
    let handles = handles(&instance.raw)?;
    if handles.is_empty() {
        return Err(Error::NoDevice("no Vulkan driver finds a device".to_owned()));
    }
    let describe = |(index, handle)| {
        Gpu::describe(&instance.raw, index, handle, Use::Own(instance)).map(|gpu| gpu.info)
    };
    Ok(handles.into_iter().enumerate().map(describe).collect())
}

fn handles(instance: &ash::Instance) -> Result<Vec<vk::PhysicalDevice>> {
    // SAFETY: the instance is alive.
    match unsafe { instance.enumerate_physical_devices() } {
        // The loader says this when drivers are installed and none has hardware.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Ok(Vec::new()),
        handles => handles.check("list the devices"),
    }
}

/// Who makes the logical device, and so chooses its features and its queue.
enum Use<'a> {
    Own(&'a Instance),
    Adopted { features: Box<Features>, family: usize },
}

/// A device that khal can use, which need not be open.
pub struct Gpu {
    pub instance: ash::Instance,
    pub handle: vk::PhysicalDevice,
    pub info: DeviceInfo,
    pub properties: vk::PhysicalDeviceProperties,
    pub features: Features,
    pub modes: Modes,
    /// The index and the size of the family of the first queue, and of any other for later ones.
    pub families: Vec<(u32, u32)>,
    /// The bits of the clock that count. There are none if the queue has no clock.
    pub clock_bits: u32,
    /// The size of the heap that buffers are in.
    pub memory: u64,
    pub largest_allocation: u64,
    pub subgroups: Subgroups,
    /// Its driver, if that needs workarounds.
    pub driver: Option<workarounds::Driver>,
}

impl Gpu {
    pub fn find(index: usize) -> Result<Self> {
        let instance = Instance::get()?;
        let handles = handles(&instance.raw)?;
        let handle = handles.get(index).ok_or_else(|| {
            Error::NoDevice(format!("there is no vulkan:{index}: Vulkan finds {}", handles.len()))
        })?;
        Self::describe(&instance.raw, index, *handle, Use::Own(instance))
    }

    /// # Safety
    /// A device was made from `handle` and `info`.
    pub unsafe fn adopt(
        instance: &ash::Instance,
        handle: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo<'_>,
        family: u32,
    ) -> Result<Self> {
        let index = handles(instance)?.iter().position(|&listed| listed == handle).unwrap_or(0);
        // SAFETY: the caller's promise.
        let features = Box::new(unsafe { Features::enabled_by(info) });
        Self::describe(instance, index, handle, Use::Adopted { features, family: family as usize })
    }

    /// What the device is, or why khal cannot use it.
    fn describe(
        instance: &ash::Instance,
        index: usize,
        handle: vk::PhysicalDevice,
        usage: Use<'_>,
    ) -> Result<Self> {
        // SAFETY: the handle is this instance's.
        let (properties, extensions, families, memory) = unsafe {
            (
                instance.get_physical_device_properties(handle),
                instance.enumerate_device_extension_properties(handle).check("query a device")?,
                instance.get_physical_device_queue_family_properties(handle),
                instance.get_physical_device_memory_properties(handle),
            )
        };
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy();
        let mut info = DeviceInfo::new("vulkan", index, name.into(), kind(properties.device_type));
        let refuse = |why: &str| Err(Error::NoDevice(format!("{info} {why}")));
        if properties.api_version < vk::API_VERSION_1_2 {
            return refuse(&too_old(properties.api_version));
        }
        let computes = |family: &vk::QueueFamilyProperties| {
            family.queue_flags.contains(vk::QueueFlags::COMPUTE)
        };
        let is_own = matches!(usage, Use::Own(_));
        let (mut features, family, lacks) = match usage {
            Use::Own(own) => (
                Features::query(own, handle, &extensions),
                families.iter().position(computes),
                "lacks",
            ),
            Use::Adopted { features, family } => (
                *features,
                families.get(family).is_some_and(computes).then_some(family),
                "was made without",
            ),
        };
        let Some(family) = family else { return refuse(&format!("{lacks} a compute queue")) };
        let lacking = features.list().filter(|&(_, need, has)| need == Need::Always && !has);
        let lacking: Vec<_> = lacking.map(|(name, ..)| name).collect();
        if !lacking.is_empty() {
            return refuse(&format!("{lacks} {}, which khal needs", lacking.join(" and ")));
        }

        let more = MoreProperties { instance, handle, extensions };
        let v11: vk::PhysicalDeviceVulkan11Properties = more.core();
        let v12: vk::PhysicalDeviceVulkan12Properties = more.core();
        let modes = Modes::new(&v12, features.reconvergence.shader_maximal_reconvergence != 0);
        info.target = Some("spirv");
        // A shader's local size is one-dimensional, whatever the shape of its workgroup.
        let limits = &properties.limits;
        let subgroups = Subgroups::choose(
            properties.vendor_id,
            v11.subgroup_size,
            limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]),
            more.subgroup_control(&features),
            features.size_control.compute_full_subgroups == vk::TRUE,
        );
        info.subgroup_size = subgroups.size;
        info.compute_units = more.compute_units();
        let named = features.list().filter(|&(_, need, has)| has && need != Need::Driver);
        info.features = named.map(|(name, ..)| name.to_owned()).collect();
        info.features.extend(subgroup_operations(&v11).map(str::to_owned));
        if subgroups.size == 32 {
            info.features.push(crate::abi::SUBGROUP_SIZE_32.to_owned());
        }
        let driver = identify(properties.vendor_id, v12.driver_id, properties.driver_version);
        // The drivers that came before `bf16` matrices may have another layout.
        let has_matrices = features.bfloat16.matrices == vk::TRUE && subgroups.size == 32;
        if super::matrices::are_used(driver)? && has_matrices {
            info.features.push(crate::abi::MATRIX_LAYOUT.to_owned());
        }
        let own =
            [crate::abi::private_memory::FEATURE, crate::abi::tables::FEATURE, feature::PRINT_LOG];
        info.features.extend(own.map(str::to_owned));
        if modes.preserves_f32_denormals() {
            info.features.push("shaderDenormPreserveFloat32".to_owned());
        }
        // The device-wide barrier passes writes on through each workgroup's first lane, which needs
        // availability and visibility chains.
        if features.has_chains() {
            info.opt_in_features.push(feature::DEVICE_BARRIER.to_owned());
        }

        info.limits.workgroup_lanes = subgroups.lanes;
        info.limits.workgroup_size = [subgroups.lanes; 3];
        info.limits.workgroup_memory = limits.max_compute_shared_memory_size;
        // An indirect grid is one dispatch. With these bounds, its size fits in 64 bits.
        let [x, y, z] = limits.max_compute_work_group_count;
        let [y, z] = [y, z].map(|count| count.min(u16::MAX.into()));
        info.limits.indirect_workgroup_count = Some([x.min(info.limits.workgroup_count[0]), y, z]);
        let memory = device_memory(&memory);
        // A sparse buffer can span several allocations.
        let binds = families[family].queue_flags.contains(vk::QueueFlags::SPARSE_BINDING);
        let buffer = more.largest_buffer();
        let spans = binds && features.has_sparse_binding() && buffer.is_some();
        let sparse = if spans { limits.sparse_address_space_size } else { 0 };
        let largest = v11.max_memory_allocation_size.max(sparse);
        let largest = largest.min(memory).min(buffer.unwrap_or(u64::MAX));
        // Each buffer has room to spare, to align its start.
        let align = ALLOCATION_ALIGN as u64;
        info.limits.allocation = (largest / align).saturating_sub(1) * align;

        // NVIDIA time-slices the queues of its graphics family, so later queues come from a
        // compute-only family, where they can overlap.
        let is_apart = |&at: &usize| {
            computes(&families[at])
                && !families[at].queue_flags.contains(vk::QueueFlags::GRAPHICS)
                && families[at].timestamp_valid_bits >= families[family].timestamp_valid_bits
        };
        let apart = (family + 1..families.len()).find(is_apart).filter(|_| is_own);
        let used = [family].into_iter().chain(apart);

        Ok(Self {
            instance: instance.clone(),
            handle,
            info,
            properties,
            features,
            modes,
            families: used.map(|at| (at as u32, families[at].queue_count)).collect(),
            clock_bits: families[family].timestamp_valid_bits,
            memory,
            largest_allocation: v11.max_memory_allocation_size,
            subgroups,
            driver,
        })
    }
}

fn kind(kind: vk::PhysicalDeviceType) -> DeviceKind {
    match kind {
        vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::DiscreteGpu,
        vk::PhysicalDeviceType::INTEGRATED_GPU | vk::PhysicalDeviceType::VIRTUAL_GPU => {
            DeviceKind::IntegratedGpu
        }
        _ => DeviceKind::Emulated,
    }
}

fn subgroup_operations(
    v11: &vk::PhysicalDeviceVulkan11Properties<'_>,
) -> impl Iterator<Item = &'static str> {
    let usable = v11.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
        && (4..=128).contains(&v11.subgroup_size);
    let offered = if usable { v11.subgroup_supported_operations } else { Operations::empty() };
    SUBGROUP_OPERATIONS
        .into_iter()
        .filter_map(move |(name, flag)| offered.contains(flag).then_some(name))
}

/// The size of the heap of the first type of device-local memory, which the allocator picks.
fn device_memory(memory: &vk::PhysicalDeviceMemoryProperties) -> u64 {
    let mut types = memory.memory_types_as_slice().iter();
    let local =
        types.find(|kind| kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL));
    local.map_or(0, |kind| memory.memory_heaps[kind.heap_index as usize].size)
}

/// Reads the properties that later versions and extensions added, from a device of Vulkan 1.2.
struct MoreProperties<'a> {
    instance: &'a ash::Instance,
    handle: vk::PhysicalDevice,
    extensions: Vec<vk::ExtensionProperties>,
}

impl MoreProperties<'_> {
    fn core<P: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self) -> P {
        let mut properties = P::default();
        let mut chain = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
        // SAFETY: the handle is this instance's, and callers name a structure that it knows.
        unsafe { self.instance.get_physical_device_properties2(self.handle, &mut chain) };
        properties
    }

    fn of<P: vk::ExtendsPhysicalDeviceProperties2 + Default>(&self, extension: &CStr) -> Option<P> {
        offers(&self.extensions, extension).then(|| self.core())
    }

    fn compute_units(&self) -> Option<u32> {
        type Nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV<'static>;
        type AmdActive = vk::PhysicalDeviceShaderCoreProperties2AMD<'static>;
        type Amd = vk::PhysicalDeviceShaderCorePropertiesAMD<'static>;
        let nvidia = self.of::<Nvidia>(nv::shader_sm_builtins::NAME).map(|p| p.shader_sm_count);
        let active = self.of::<AmdActive>(amd::shader_core_properties2::NAME);
        let built = self.of::<Amd>(amd::shader_core_properties::NAME).map(|p| {
            p.shader_engine_count
                * p.shader_arrays_per_engine_count
                * p.compute_units_per_shader_array
        });
        nvidia.or(active.map(|p| p.active_compute_unit_count)).or(built).filter(|&units| units > 0)
    }

    fn largest_buffer(&self) -> Option<u64> {
        let properties =
            self.of::<vk::PhysicalDeviceMaintenance4Properties>(khr::maintenance4::NAME);
        properties.map(|properties| properties.max_buffer_size)
    }

    fn subgroup_control(&self, features: &Features) -> Option<Control> {
        // The feature comes with an extension or with Vulkan 1.3, and so do these properties.
        let has_it = features.size_control.subgroup_size_control == vk::TRUE;
        let control: vk::PhysicalDeviceSubgroupSizeControlProperties =
            has_it.then(|| self.core())?;
        let stages = control.required_subgroup_size_stages;
        stages.contains(vk::ShaderStageFlags::COMPUTE).then_some(Control {
            least: control.min_subgroup_size,
            most: control.max_subgroup_size,
            per_workgroup: control.max_compute_workgroup_subgroups,
        })
    }
}
