//! The features and extensions of a device that khal turns on.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::instance::{Instance, offers};
use super::matrices::{BFLOAT16, Bfloat16Features};
use crate::abi::DOT_PRODUCT;

/// Features of one device, by the structures that Vulkan keeps them in.
#[derive(Clone, Default)]
pub struct Features {
    pub extensions: Vec<&'static CStr>,
    core: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    atomic_float: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    dot_product: vk::PhysicalDeviceShaderIntegerDotProductFeatures<'static>,
    matrices: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'static>,
    pub bfloat16: Bfloat16Features,
    pub size_control: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    pub reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
}

/// Who has a use for a feature.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// Every shader.
    Always,
    /// A shader that names it as a requirement.
    Shader,
    /// The driver, where it is there.
    Driver,
}

const EXTENSIONS: [&CStr; 7] = [
    BFLOAT16,
    ext::shader_atomic_float::NAME,
    ext::subgroup_size_control::NAME,
    khr::cooperative_matrix::NAME,
    khr::portability_subset::NAME,
    khr::shader_integer_dot_product::NAME,
    khr::shader_maximal_reconvergence::NAME,
];

/// The first version of Vulkan to describe each of the newer extensions. An older validation layer
/// refuses it.
const FIRST_VERSIONS: [(&CStr, u32); 3] = [
    (khr::cooperative_matrix::NAME, vk::make_api_version(0, 1, 3, 255)),
    (khr::shader_maximal_reconvergence::NAME, vk::make_api_version(0, 1, 3, 276)),
    (BFLOAT16, vk::make_api_version(0, 1, 4, 311)),
];

impl Features {
    /// Those that `physical`, a device of Vulkan 1.2 or later, has and khal uses.
    pub fn query(
        instance: &Instance,
        physical: vk::PhysicalDevice,
        offered: &[vk::ExtensionProperties],
    ) -> Self {
        let mut extensions = Vec::from(EXTENSIONS);
        for (newer, version) in FIRST_VERSIONS {
            if instance.validated.is_some_and(|layer| layer < version) {
                extensions.retain(|&name| name != newer);
            }
        }
        extensions.retain(|name| offers(offered, name));
        let mut all = Self { extensions, ..Self::default() };
        let mut chain = all.chain();
        // SAFETY: the device knows every structure in the chain.
        unsafe { instance.raw.get_physical_device_features2(physical, &mut chain) };
        all.core = chain.features;
        all.used()
    }

    /// Those that `info` turns on and khal uses.
    ///
    /// # Safety
    /// A device can be made from `info`.
    pub unsafe fn enabled_by(info: &vk::DeviceCreateInfo<'_>) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let named = |at| CStr::from_ptr(*info.pp_enabled_extension_names.add(at as usize));
            let is_named =
                |&name: &&CStr| (0..info.enabled_extension_count).any(|at| named(at) == name);
            let linked_core = linked::<vk::PhysicalDeviceFeatures2<'_>>(info).features;
            let mut all = Self {
                extensions: EXTENSIONS.into_iter().filter(is_named).collect(),
                core: info.p_enabled_features.as_ref().copied().unwrap_or(linked_core),
                v11: linked(info),
                v12: linked(info),
                atomic_float: linked(info),
                dot_product: linked(info),
                matrices: linked(info),
                bfloat16: linked(info),
                size_control: linked(info),
                reconvergence: linked(info),
            };
            all.add_other_forms(info);
            // These structures mean nothing without their extensions.
            if !is_named(&ext::shader_atomic_float::NAME) {
                all.atomic_float = Default::default();
            }
            if !is_named(&khr::shader_integer_dot_product::NAME) {
                all.dot_product = Default::default();
            }
            if !is_named(&khr::shader_maximal_reconvergence::NAME) {
                all.reconvergence = Default::default();
            }
            if !is_named(&khr::cooperative_matrix::NAME) {
                all.matrices = Default::default();
            }
            if !is_named(&BFLOAT16) {
                all.bfloat16 = Default::default();
            }
            all.used()
        }
    }

    /// Adds what `info` turns on through the other structures that have the same features: those of
    /// the extensions that Vulkan 1.1 and 1.2 took in, and that of Vulkan 1.3.
    ///
    /// # Safety
    /// The links of `info` are valid.
    unsafe fn add_other_forms(&mut self, info: &vk::DeviceCreateInfo<'_>) {
        macro_rules! add {
            ($($structure:ident => $own:ident { $($feature:ident),* })*) => {$(
                // SAFETY: the caller's promise.
                let other: vk::$structure<'_> = unsafe { linked(info) };
                $(self.$own.$feature |= other.$feature;)*
            )*};
        }
        add! {
            PhysicalDevice16BitStorageFeatures => v11 { storage_buffer16_bit_access }
            PhysicalDevice8BitStorageFeatures => v12 { storage_buffer8_bit_access }
            PhysicalDeviceBufferDeviceAddressFeatures => v12 { buffer_device_address }
            PhysicalDeviceShaderAtomicInt64Features => v12 {
                shader_buffer_int64_atomics, shader_shared_int64_atomics
            }
            PhysicalDeviceShaderFloat16Int8Features => v12 { shader_float16, shader_int8 }
            PhysicalDeviceShaderSubgroupExtendedTypesFeatures => v12 { shader_subgroup_extended_types }
            PhysicalDeviceTimelineSemaphoreFeatures => v12 { timeline_semaphore }
            PhysicalDeviceVulkanMemoryModelFeatures => v12 {
                vulkan_memory_model,
                vulkan_memory_model_device_scope,
                vulkan_memory_model_availability_visibility_chains
            }
            PhysicalDeviceVulkan13Features => size_control {
                subgroup_size_control, compute_full_subgroups
            }
        }
    }

    /// The same without the links, and without the features that khal has no use for.
    fn used(&mut self) -> Self {
        let mut used = Self { extensions: self.extensions.clone(), ..Self::default() };
        for ((.., used), (.., present)) in used.table().into_iter().zip(self.table()) {
            *used = *present;
        }
        used
    }

    pub fn has_sparse_binding(&self) -> bool {
        self.core.sparse_binding == vk::TRUE
    }

    pub fn has_chains(&self) -> bool {
        self.v12.vulkan_memory_model_availability_visibility_chains == vk::TRUE
    }

    /// The structures linked as Vulkan takes them. It can be called once, so call it on a clone.
    pub fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
        let chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
        let mut chain = chain.push_next(&mut self.v11).push_next(&mut self.v12);
        if self.extensions.contains(&ext::shader_atomic_float::NAME) {
            chain = chain.push_next(&mut self.atomic_float);
        }
        if self.extensions.contains(&khr::shader_integer_dot_product::NAME) {
            chain = chain.push_next(&mut self.dot_product);
        }
        if self.extensions.contains(&ext::subgroup_size_control::NAME) {
            chain = chain.push_next(&mut self.size_control);
        }
        if self.extensions.contains(&khr::shader_maximal_reconvergence::NAME) {
            chain = chain.push_next(&mut self.reconvergence);
        }
        if self.extensions.contains(&khr::cooperative_matrix::NAME) {
            chain = chain.push_next(&mut self.matrices);
        }
        if self.extensions.contains(&BFLOAT16) {
            chain = chain.push_next(&mut self.bfloat16);
        }
        chain
    }

    /// The name of each feature, who needs it, and whether the device has it.
    pub fn list(&mut self) -> impl Iterator<Item = (&'static str, Need, bool)> {
        self.table().into_iter().map(|(name, need, flag)| (name, need, *flag == vk::TRUE))
    }

    fn table(&mut self) -> Vec<(&'static str, Need, &mut vk::Bool32)> {
        use Need::{Always, Driver, Shader};
        let Self {
            core,
            v11,
            v12,
            atomic_float: float,
            dot_product,
            matrices,
            bfloat16,
            size_control,
            reconvergence,
            ..
        } = self;
        vec![
            ("bufferDeviceAddress", Always, &mut v12.buffer_device_address),
            ("vulkanMemoryModel", Always, &mut v12.vulkan_memory_model),
            ("vulkanMemoryModelDeviceScope", Always, &mut v12.vulkan_memory_model_device_scope),
            ("timelineSemaphore", Always, &mut v12.timeline_semaphore),
            ("shaderInt64", Always, &mut core.shader_int64),
            ("shaderInt8", Shader, &mut v12.shader_int8),
            ("shaderInt16", Shader, &mut core.shader_int16),
            ("shaderFloat16", Shader, &mut v12.shader_float16),
            ("shaderFloat64", Shader, &mut core.shader_float64),
            ("storageBuffer8BitAccess", Shader, &mut v12.storage_buffer8_bit_access),
            ("storageBuffer16BitAccess", Shader, &mut v11.storage_buffer16_bit_access),
            ("shaderBufferInt64Atomics", Shader, &mut v12.shader_buffer_int64_atomics),
            ("shaderSharedInt64Atomics", Shader, &mut v12.shader_shared_int64_atomics),
            (DOT_PRODUCT, Shader, &mut dot_product.shader_integer_dot_product),
            ("cooperativeMatrix", Shader, &mut matrices.cooperative_matrix),
            ("shaderBFloat16Type", Shader, &mut bfloat16.scalars),
            ("shaderBFloat16CooperativeMatrix", Shader, &mut bfloat16.matrices),
            ("shaderSubgroupExtendedTypes", Shader, &mut v12.shader_subgroup_extended_types),
            ("shaderBufferFloat32AtomicAdd", Shader, &mut float.shader_buffer_float32_atomic_add),
            ("shaderSharedFloat32AtomicAdd", Shader, &mut float.shader_shared_float32_atomic_add),
            (
                "vulkanMemoryModelAvailabilityVisibilityChains",
                Driver,
                &mut v12.vulkan_memory_model_availability_visibility_chains,
            ),
            ("sparseBinding", Driver, &mut core.sparse_binding),
            ("subgroupSizeControl", Driver, &mut size_control.subgroup_size_control),
            ("computeFullSubgroups", Driver, &mut size_control.compute_full_subgroups),
            ("shaderMaximalReconvergence", Driver, &mut reconvergence.shader_maximal_reconvergence),
        ]
    }
}

/// The `S` that is linked to `info`, or one with nothing turned on.
///
/// # Safety
/// The links are valid.
unsafe fn linked<S: vk::TaggedStructure + Copy + Default>(info: &vk::DeviceCreateInfo<'_>) -> S {
    let mut next = info.p_next.cast::<vk::BaseInStructure<'_>>();
    // SAFETY: the caller's promise; and each structure starts with its type and its link.
    unsafe {
        while !next.is_null() && (*next).s_type != S::STRUCTURE_TYPE {
            next = (*next).p_next;
        }
        next.cast::<S>().as_ref().copied().unwrap_or_default()
    }
}
