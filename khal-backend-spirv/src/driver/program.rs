//! A loaded shader, and the pipelines that are made from it.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use gpu_allocator::MemoryLocation;
use khal_core::feature::DEVICE_BARRIER;
use khal_runtime::gate::Loading;
use khal_runtime::layout::Role;
use khal_runtime::manifest::Shader;
use khal_runtime::{Error, GridLimit, Result};

use super::buffer::Buffer;
use super::costs::Class;
use super::device::Device;
use super::identity::{converts_halves, fuses, workaround_constants};
use super::module::Module;
use super::survey::Survey;
use super::{GATE, refusal};
use crate::abi::{SUBGROUP_SIZE_32, push, specialization};

/// Its owner must keep it until no queued command uses it.
pub struct Program {
    device: Arc<Device>,
    module: vk::ShaderModule,
    entry: CString,
    survey: Survey,
    pub layout: vk::PipelineLayout,
    pub shader: &'static Shader,
    pub cooperative: bool,
    /// The address of the buffer for its large locals, which is set before its first pipeline.
    pub private_memory: u64,
    /// The contents of its constant tables, until they have a buffer.
    table_words: Vec<u32>,
    tables: Option<Buffer>,
    /// What its indirect grids are checked against, once it has had one.
    pub indirect_limit: Option<GridLimit>,
    /// Set while a pipeline has yet to run: lavapipe compiles it only then, on a thread of its own.
    pub loading: Option<Loading>,
    /// By the workgroup memory that the launch sized, and whether it is indirect.
    pipelines: BTreeMap<(u32, bool), vk::Pipeline>,
}

impl Program {
    pub fn load(device: &Arc<Device>, shader: &'static Shader, code: &[u8]) -> Result<Self> {
        let malformed = |why| refusal::malformed(shader, &device.gpu.info, why);
        let mut module =
            Module::parse(code).ok_or_else(|| malformed("its code is not a SPIR-V module"))?;
        module.declarations = device.gpu.modes.add_to(module.declarations, shader.fast_math);
        let (words, table_words) = (module.words(), module.tables());
        let mut program = Self {
            device: device.clone(),
            module: vk::ShaderModule::null(),
            entry: CString::new(&*shader.entry)
                .map_err(|_| malformed("its entry has no valid name"))?,
            survey: Survey::of(&module, size_of_val(&words[..])),
            layout: vk::PipelineLayout::null(),
            shader,
            cooperative: shader.requires(DEVICE_BARRIER),
            private_memory: 0,
            table_words,
            tables: None,
            indirect_limit: None,
            loading: None,
            pipelines: BTreeMap::new(),
        };
        let module = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the compiler makes valid modules, and the runtime checked this one's needs.
        let module = unsafe { device.raw.create_shader_module(&module, None) };
        program.module = module.map_err(|code| program.refused("vkCreateShaderModule", code, 0))?;
        let stage_flags = vk::ShaderStageFlags::COMPUTE;
        let constants = [vk::PushConstantRange { stage_flags, offset: 0, size: push::SIZE }];
        let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&constants);
        // SAFETY: every device has that many push constants.
        let layout = unsafe { device.raw.create_pipeline_layout(&layout, None) };
        program.layout =
            layout.map_err(|code| program.refused("vkCreatePipelineLayout", code, 0))?;
        Ok(program)
    }

    /// Makes the buffer for its constant tables, if it has any, and gives its address and contents.
    pub fn allocate_tables(&mut self) -> Result<Option<(u64, Vec<u32>)>> {
        let words = std::mem::take(&mut self.table_words);
        if words.is_empty() {
            return Ok(None);
        }
        let bytes = size_of_val(&words[..]) as u64;
        let buffer = self.tables.insert(Buffer::new(&self.device, bytes, MemoryLocation::GpuOnly)?);
        Ok(Some((buffer.address, words)))
    }

    /// The pipeline for a launch that sized this much workgroup memory. It is compiled on first use.
    #[inline]
    pub fn pipeline(
        &mut self,
        memory: u32,
        is_indirect: bool,
        cache: vk::PipelineCache,
    ) -> Result<vk::Pipeline> {
        let variant = (memory.div_ceil(16).max(1), is_indirect);
        if let Some(&pipeline) = self.pipelines.get(&variant) {
            return Ok(pipeline);
        }
        let compiled = GATE.load(|| Ok(self.compile(variant, cache)))?;
        let pipeline =
            compiled.map_err(|code| self.refused("vkCreateComputePipelines", code, memory))?;
        self.pipelines.insert(variant, pipeline);
        self.loading = Some(GATE.begin_loading());
        Ok(pipeline)
    }

    /// The launches of `class` whose lengths and values are about those of `arguments`. Any of them
    /// may be how often a loop goes round.
    #[inline]
    pub fn classify(&self, mut class: Class, arguments: &[u8]) -> Class {
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
        for field in self.shader.fields() {
            let bytes = field.bytes(arguments);
            class = match (field.role, &*field.parameter.element) {
                (Role::Value, "f32") => class.with(number(bytes) >> 23),
                (Role::Value, "f64") => class.with(number(bytes) >> 52),
                (Role::Value, _) => bytes.chunks(4).map(number).fold(class, Class::with_about),
                (Role::Length | Role::WorkgroupLength, _) => class.with_about(number(bytes)),
                _ => class,
            };
        }
        class
    }

    fn refused(&self, call: &str, code: vk::Result, launch_sized: u32) -> Error {
        let needs = (self.shader, &self.survey, launch_sized);
        refusal::refused(needs, &self.device.gpu.info, call, code)
    }

    #[cold]
    fn compile(
        &self,
        (memory, is_indirect): (u32, bool),
        cache: vk::PipelineCache,
    ) -> VkResult<vk::Pipeline> {
        let (gpu, subgroup_size) = (&self.device.gpu, self.device.gpu.info.subgroup_size);
        let keeps_denormals = gpu.modes.preserves_f32_denormals() && !self.shader.fast_math;
        // A program that is only compiled has no buffer. Any address but zero gives it the same code.
        let tables = self.tables.as_ref().map_or(1 << 32, |buffer| buffer.address);
        let mut constants = vec![
            (specialization::LAUNCH_SIZED_MEMORY, memory),
            (specialization::SUBGROUP_SIZE, subgroup_size),
            (specialization::INDIRECT, is_indirect.into()),
            (specialization::PRIVATE_MEMORY[0], self.private_memory as u32),
            (specialization::PRIVATE_MEMORY[1], (self.private_memory >> 32) as u32),
            (specialization::FUSED, fuses(gpu.driver).into()),
            (specialization::DENORMALS, keeps_denormals.into()),
            (specialization::HALF_CONVERSIONS, converts_halves(gpu.driver).into()),
            (specialization::TABLES[0], tables as u32),
            (specialization::TABLES[1], (tables >> 32) as u32),
        ];
        constants.extend(workaround_constants(gpu.driver));
        let entry = |(&(constant_id, _), at)| vk::SpecializationMapEntry {
            constant_id,
            offset: 4 * at,
            size: 4,
        };
        let entries: Vec<_> = constants.iter().zip(0u32..).map(entry).collect();
        let values: Vec<_> = constants.iter().map(|(_, value)| value.to_ne_bytes()).collect();
        let constants =
            vk::SpecializationInfo::default().map_entries(&entries).data(values.as_flattened());

        let uses_subgroups = self.survey.uses_subgroups || self.shader.requires(SUBGROUP_SIZE_32);
        let lanes = self.shader.workgroup_size.iter().product();
        let (pinned, flags) = gpu.subgroups.pipeline(uses_subgroups, lanes);
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .flags(flags)
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(self.module)
            .name(&self.entry)
            .specialization_info(&constants);
        let mut pin = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = pinned {
            pin.required_subgroup_size = size;
            stage = stage.push_next(&mut pin);
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        let raw = &self.device.raw;
        // SAFETY: the runtime checked the workgroup and its memory against the device's limits.
        let create = || unsafe { raw.create_compute_pipelines(cache, &[info], None) };
        on_large_stack(create)?.map(|pipelines| pipelines[0]).map_err(|(_, code)| code)
    }
}

/// A driver's compiler recurses on the caller's stack. RADV overflows the 2 MiB of a Rust thread on
/// a kernel with deeply nested control flow.
fn on_large_stack<T>(work: impl FnOnce() -> T) -> VkResult<T> {
    let stack = corosensei::stack::DefaultStack::new(64 << 20);
    Ok(corosensei::on_stack(stack.map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?, work))
}

impl Drop for Program {
    fn drop(&mut self) {
        let Ok(_call) = GATE.enter() else { return };
        let raw = &self.device.raw;
        // SAFETY: the owner kept the program until no command used it, and a null handle is ignored.
        unsafe {
            self.pipelines.values().for_each(|&pipeline| raw.destroy_pipeline(pipeline, None));
            raw.destroy_pipeline_layout(self.layout, None);
            raw.destroy_shader_module(self.module, None);
        }
    }
}
