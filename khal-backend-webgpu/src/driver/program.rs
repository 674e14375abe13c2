//! A kernel's shader, and its pipelines.

use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use khal_runtime::layout::Role;
use khal_runtime::manifest::Shader;
use khal_runtime::{Error, Result};

use super::GATE;
use super::batch::Batch;
use super::device::Device;
use super::error::failed;
use super::memory;
use super::pipeline::{Pipeline, Slot, Source};
use super::range::Range;
use crate::abi::{self, binding, constant, feature};

pub struct Program {
    pub shader: &'static Shader,
    code: Cow<'static, str>,
    pub slots: Vec<Slot>,
    pub tables: Option<Range>,
    /// By the value of [`constant::LAUNCH_SIZED_MEMORY`].
    pipelines: HashMap<u32, Arc<Pipeline>>,
}

impl Program {
    /// # Safety
    /// As for [`Driver::load`](khal_runtime::Driver::load).
    pub unsafe fn load(
        batch: &mut Batch,
        shader: &'static Shader,
        code: &'static [u8],
    ) -> Result<Self> {
        let unreadable = |error| failed("load a kernel", format!("`{}`: {error}", shader.kernel));
        let code = str::from_utf8(code).map_err(unreadable)?;
        let slots = slots(shader, code);
        check_slots(&batch.device, shader, &slots)?;
        let mut tables = None;
        if slots.iter().any(|slot| slot.number == binding::TABLES) {
            let words = Vec::from_iter(abi::tables(code));
            let (bytes, usages) = (bytemuck::cast_slice(&words), wgpu::BufferUsages::empty());
            let buffer = memory::create_padded(&batch.device, bytes.len() as u64, usages)?;
            let range = tables.insert(Range::whole(buffer));
            batch.upload(&range.part(0, bytes.len() as u64), bytes)?;
        }
        let code = adapt(&batch.device, code);
        Ok(Self { shader, code, slots, tables, pipelines: HashMap::new() })
    }

    /// The pipeline for launches that size `bytes` of workgroup memory.
    pub fn pipeline(&mut self, device: &Device, bytes: u32) -> Result<Arc<Pipeline>> {
        let units = bytes.div_ceil(16).max(1);
        let place = match self.pipelines.entry(units) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(place) => place,
        };
        let Self { shader, ref code, ref slots, .. } = *self;
        let constants = &[
            (constant::LAUNCH_SIZED_MEMORY, units.into()),
            (constant::SUBGROUP_SIZE, device.info.subgroup_size.into()),
            (constant::FUSED, device.identity.fuses.into()),
            (constant::HALF_CONVERSIONS, device.identity.converts_halves.into()),
            (constant::GUARD_LOOPS, device.identity.is_lavapipe.into()),
            (constant::GROUP_BRANCHES, device.identity.may_be_swiftshader.into()),
        ];
        let zero_initialize_workgroup_memory = shader.requires(feature::ZEROED_WORKGROUP_MEMORY);
        let options =
            wgpu::PipelineCompilationOptions { constants, zero_initialize_workgroup_memory };
        let source = Source { name: &shader.kernel, code, entry: &shader.entry, slots, options };
        // SAFETY: the promise of `load`'s caller, since compiled kernels make their own checks.
        let pipeline = GATE.load(|| unsafe { Pipeline::new(device, source) })?;
        Ok(place.insert(pipeline).clone())
    }
}

fn slots(shader: &Shader, code: &str) -> Vec<Slot> {
    let writable = |role| if let Role::Address { writable } = role { Some(writable) } else { None };
    let arguments = Vec::from_iter(shader.fields().filter_map(|field| writable(field.role)));
    let slot = |number: u32| {
        let writable = match number.checked_sub(binding::FIRST_BUFFER) {
            Some(index) => arguments[index as usize],
            None => number != binding::TABLES,
        };
        Slot { number, writable }
    };
    abi::bindings(code).filter(|&number| number != binding::LAUNCH).map(slot).collect()
}

fn check_slots(device: &Device, shader: &Shader, slots: &[Slot]) -> Result<()> {
    // The launch block counts towards the second of these.
    let all = device.limits.max_buffers_and_acceleration_structures_per_shader_stage;
    let limit = device.limits.max_storage_buffers_per_shader_stage.min(all.saturating_sub(1));
    if slots.len() <= limit as usize {
        return Ok(());
    }
    let arguments = slots.iter().filter(|slot| slot.number >= binding::FIRST_BUFFER).count();
    Err(Error::Limit {
        what: format!(
            "the number of storage buffers of `{}` ({arguments} for its arguments, and {} for \
             panics, tables and large locals)",
            shader.kernel,
            slots.len() - arguments
        ),
        requested: slots.len() as u128,
        limit: limit.into(),
        device: device.info.to_string(),
    })
}

/// `code` in the dialect that suits the device's compiler.
fn adapt(device: &Device, code: &'static str) -> Cow<'static, str> {
    if device.identity.is_browser {
        return code.into();
    }
    let mut code = Cow::from(code.strip_prefix(abi::SUBGROUPS_DIRECTIVE).unwrap_or(code));
    if device.features.contains(wgpu::Features::SHADER_INT64) {
        code = code.replacen(abi::WIDE_INTEGERS, abi::NATIVE_WIDE_INTEGERS, 1).into();
    }
    if device.identity.is_lavapipe {
        code = code.replacen(abi::LAVAPIPE_COMMENT, "", 1).into();
    }
    code
}
