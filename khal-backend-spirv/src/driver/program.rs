//! A loaded shader, and the pipelines that are made from it.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Arc;

use ash::vk;
use khal_core::feature::DEVICE_BARRIER;
use khal_runtime::manifest::Shader;
use khal_runtime::{Error, GridLimit, Launch, Result};

use super::cache::Cache;
use super::device::Device;
use super::error::{Check, describe, failed};
use crate::abi::{push, specialization};

/// Its owner must keep it until no queued command uses it.
pub struct Program {
    device: Arc<Device>,
    module: vk::ShaderModule,
    entry: CString,
    pub layout: vk::PipelineLayout,
    pub shader: &'static Shader,
    pub cooperative: bool,
    /// What its indirect grids are checked against, once it has had one.
    pub indirect_limit: Option<GridLimit>,
    /// By the workgroup memory that the launch sized, and whether it is indirect.
    pipelines: BTreeMap<(u32, bool), vk::Pipeline>,
}

impl Program {
    pub fn load(device: &Arc<Device>, shader: &'static Shader, code: &[u8]) -> Result<Self> {
        let words = device.gpu.modes.add_to(code, shader.fast_math);
        let words = words.ok_or_else(|| refused(shader, "its code is not a SPIR-V module"))?;
        let mut program = Self {
            device: device.clone(),
            module: vk::ShaderModule::null(),
            entry: CString::new(&*shader.entry).map_err(|error| refused(shader, error))?,
            layout: vk::PipelineLayout::null(),
            shader,
            cooperative: shader.requires(DEVICE_BARRIER),
            indirect_limit: None,
            pipelines: BTreeMap::new(),
        };
        let module = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the compiler makes valid modules, and the runtime checked this one's needs.
        let module = unsafe { device.raw.create_shader_module(&module, None) };
        program.module = module.map_err(|code| refused(shader, describe(code)))?;
        let stage_flags = vk::ShaderStageFlags::COMPUTE;
        let constants = [vk::PushConstantRange { stage_flags, offset: 0, size: push::SIZE }];
        let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&constants);
        // SAFETY: every device has that many push constants.
        program.layout =
            unsafe { device.raw.create_pipeline_layout(&layout, None) }.check("load a kernel")?;
        Ok(program)
    }

    /// The pipeline for `launch`, which is compiled on first use.
    #[inline]
    pub fn pipeline_for(&mut self, launch: &Launch<'_>, cache: &Cache) -> Result<vk::Pipeline> {
        let variant = (launch.launch_sized_memory.div_ceil(16).max(1), launch.indirect.is_some());
        if let Some(&pipeline) = self.pipelines.get(&variant) {
            return Ok(pipeline);
        }
        let pipeline = self.compile(launch.kernel.workgroup_lanes(), variant, cache)?;
        self.pipelines.insert(variant, pipeline);
        Ok(pipeline)
    }

    #[cold]
    fn compile(
        &self,
        lanes: u32,
        (memory, is_indirect): (u32, bool),
        cache: &Cache,
    ) -> Result<vk::Pipeline> {
        let (gpu, subgroup_size) = (&self.device.gpu, self.device.gpu.info.subgroup_size);
        let constants = [
            (specialization::LAUNCH_SIZED_MEMORY, memory),
            (specialization::SUBGROUP_SIZE, subgroup_size),
            (specialization::LAVAPIPE, gpu.lavapipe),
            (specialization::INDIRECT, is_indirect.into()),
        ];
        let entry = |(&(constant_id, _), at)| vk::SpecializationMapEntry {
            constant_id,
            offset: 4 * at,
            size: 4,
        };
        let entries: Vec<_> = constants.iter().zip(0u32..).map(entry).collect();
        let values = constants.map(|(_, value)| value.to_ne_bytes());
        let constants =
            vk::SpecializationInfo::default().map_entries(&entries).data(values.as_flattened());

        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(self.module)
            .name(&self.entry)
            .specialization_info(&constants);
        let mut pin = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(subgroup_size);
        if gpu.pins_subgroup_size {
            stage = stage.push_next(&mut pin);
        }
        let fills_subgroups = gpu.features.size_control.compute_full_subgroups == vk::TRUE;
        if fills_subgroups && lanes.is_multiple_of(subgroup_size) {
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        // SAFETY: the runtime checked the workgroup and its memory against the device's limits.
        match unsafe { self.device.raw.create_compute_pipelines(cache.handle, &[info], None) } {
            Ok(pipelines) => Ok(pipelines[0]),
            Err((_, code)) => Err(refused(self.shader, describe(code))),
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let raw = &self.device.raw;
        // SAFETY: the owner kept the program until no command used it, and a null handle is ignored.
        unsafe {
            self.pipelines.values().for_each(|&pipeline| raw.destroy_pipeline(pipeline, None));
            raw.destroy_pipeline_layout(self.layout, None);
            raw.destroy_shader_module(self.module, None);
        }
    }
}

fn refused(shader: &Shader, why: impl std::fmt::Display) -> Error {
    failed("load a kernel", format!("`{}`: {why}", shader.kernel))
}
