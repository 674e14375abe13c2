//! Compute pipelines, and the bind groups that are kept for them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use khal_runtime::Result;
use khal_runtime::gate::Loading;

use super::GATE;
use super::device::Device;
use super::error::{Failure, Verdict, capture, failed};
use super::range::Range;
use crate::abi::binding;

/// A storage binding that a shader declares.
#[derive(Clone, Copy)]
pub struct Slot {
    pub number: u32,
    pub writable: bool,
}

/// What a pipeline is made from. It has a uniform block at [`binding::LAUNCH`], and then its `slots`.
pub struct Source<'a> {
    pub name: &'a str,
    pub code: &'a str,
    pub entry: &'a str,
    pub slots: &'a [Slot],
    pub options: wgpu::PipelineCompilationOptions<'a>,
}

pub struct Pipeline {
    pub raw: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    numbers: Vec<u32>,
    verdict: Verdict,
    /// It is held until the first dispatch has run, since lavapipe compiles then, on a thread of its own.
    pub loading: Mutex<Option<Loading>>,
}

impl Pipeline {
    /// # Safety
    /// The code stays within its bindings, and divides by no zero.
    pub unsafe fn new(device: &Device, source: Source<'_>) -> Result<Arc<Self>> {
        let (label, raw) = (Some(source.name), &device.raw);
        let entry = |binding, ty, has_dynamic_offset| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
            count: None,
        };
        let mut entries = vec![entry(binding::LAUNCH, wgpu::BufferBindingType::Uniform, true)];
        entries.extend(source.slots.iter().map(|slot| {
            entry(
                slot.number,
                wgpu::BufferBindingType::Storage { read_only: !slot.writable },
                false,
            )
        }));
        let ((module, pipeline, layout), verdict) = capture(raw, || {
            let code = wgpu::ShaderSource::Wgsl(source.code.into());
            let module = wgpu::ShaderModuleDescriptor { label, source: code };
            // SAFETY: the caller's promise.
            let module = unsafe {
                raw.create_shader_module_trusted(module, wgpu::ShaderRuntimeChecks::unchecked())
            };
            let layout = wgpu::BindGroupLayoutDescriptor { label, entries: &entries };
            let layout = raw.create_bind_group_layout(&layout);
            let pipeline = raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&raw.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label,
                    bind_group_layouts: &[Some(&layout)],
                    immediate_size: 0,
                })),
                module: &module,
                entry_point: Some(source.entry),
                compilation_options: source.options,
                cache: None,
            });
            (module, pipeline, layout)
        });
        let subject = format!("`{}` on {}", source.name, device.info);
        let verdict = explain(verdict, module, subject).boxed().shared();
        device.outcomes.settle(verdict.clone(), refusal)?;
        let numbers = entries.iter().map(|entry| entry.binding).collect();
        let loading = Mutex::new(Some(GATE.begin_loading()));
        Ok(Arc::new(Self { raw: pipeline, layout, numbers, verdict, loading }))
    }

    /// Whether it is known to have compiled, which a browser tells only later. It is an error if it
    /// has not.
    pub fn is_compiled(&self) -> Result<bool> {
        match self.verdict.peek() {
            Some(Some(failure)) => refusal(failure.clone()),
            known => Ok(known.is_some()),
        }
    }
}

/// Adds `subject` to a failure, and what the compiler said of `module`.
async fn explain(verdict: Verdict, module: wgpu::ShaderModule, subject: String) -> Option<Failure> {
    let failure = verdict.await?;
    let remarks = module.get_compilation_info().await.messages;
    let remarks = String::from_iter(remarks.iter().map(|it| format!("\n{}", it.message.trim())));
    Some(Failure { message: format!("{subject}: {}{remarks}", failure.message), ..failure })
}

fn refusal<T>(failure: Failure) -> Result<T> {
    Err(failed("compile a kernel", failure.message))
}

/// The bind groups of recent dispatches.
#[derive(Default)]
pub struct BindGroups(HashMap<(wgpu::BindGroupLayout, Vec<Range>), wgpu::BindGroup>);

impl BindGroups {
    const CAPACITY: usize = 1024;

    pub fn get(
        &mut self,
        device: &Device,
        pipeline: &Pipeline,
        ranges: Vec<Range>,
    ) -> &wgpu::BindGroup {
        if self.0.len() >= Self::CAPACITY {
            self.0.clear();
        }
        self.0.entry((pipeline.layout.clone(), ranges)).or_insert_with_key(|(layout, ranges)| {
            let entries = pipeline.numbers.iter().zip(ranges);
            let entries = entries.map(|(&binding, range)| wgpu::BindGroupEntry {
                binding,
                resource: range.binding(),
            });
            let entries = &Vec::from_iter(entries);
            device.raw.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            })
        })
    }

    /// Drops those that would keep any of `buffers` alive.
    pub fn forget(&mut self, buffers: &[wgpu::Buffer]) {
        if !buffers.is_empty() {
            self.0.retain(|(_, ranges), _| !ranges.iter().any(|it| buffers.contains(&it.buffer)));
        }
    }
}
