//! Turns a batch's steps into a command buffer.

use std::iter::Peekable;
use std::sync::Arc;

use super::batch::Count;
use super::device::Device;
use super::pipeline::{BindGroups, Pipeline};
use super::range::Range;

/// One of WebGPU's commands. Each range that is copied or cleared is whole words.
pub enum Step {
    Dispatch(Dispatch),
    /// The ranges are of two buffers.
    Copy {
        from: Range,
        to: Range,
    },
    Clear(Range),
    /// Writes the clock to the query of this index.
    Timestamp(wgpu::QuerySet, u32),
    /// Copies the first queries to the start of a buffer.
    Resolve(wgpu::QuerySet, u32, wgpu::Buffer),
}

pub struct Dispatch {
    pub pipeline: Arc<Pipeline>,
    /// The uniform block's, and then each slot's.
    pub ranges: Vec<Range>,
    /// The uniform block's dynamic offset.
    pub offset: u32,
    pub count: Count,
}

pub fn encode(
    device: &Device,
    steps: impl Iterator<Item = Step>,
    bind_groups: &mut BindGroups,
) -> wgpu::CommandBuffer {
    let descriptor = wgpu::CommandEncoderDescriptor { label: Some("khal") };
    let (mut encoder, mut steps) =
        (device.raw.create_command_encoder(&descriptor), steps.peekable());
    while let Some(step) = steps.next() {
        let pass = match step {
            Step::Dispatch(first) => Pass::gather(None, vec![first], &mut steps),
            Step::Timestamp(set, index) => Pass::gather(Some((set, index)), Vec::new(), &mut steps),
            Step::Copy { from, to } => {
                encoder.copy_buffer_to_buffer(
                    &from.buffer,
                    from.offset,
                    &to.buffer,
                    to.offset,
                    to.bytes,
                );
                continue;
            }
            Step::Clear(range) => {
                encoder.clear_buffer(&range.buffer, range.offset, Some(range.bytes));
                continue;
            }
            Step::Resolve(set, count, to) => {
                encoder.resolve_query_set(&set, 0..count, &to, 0);
                continue;
            }
        };
        pass.encode(device, &mut encoder, bind_groups);
    }
    encoder.finish()
}

/// WebGPU reads the clock only at the two ends of a pass.
struct Pass {
    start: Option<(wgpu::QuerySet, u32)>,
    dispatches: Vec<Dispatch>,
    end: Option<(wgpu::QuerySet, u32)>,
}

impl Pass {
    /// Adds the dispatches that come next, and a timestamp after them.
    fn gather(
        start: Option<(wgpu::QuerySet, u32)>,
        mut dispatches: Vec<Dispatch>,
        steps: &mut Peekable<impl Iterator<Item = Step>>,
    ) -> Self {
        let dispatch = |step| if let Step::Dispatch(it) = step { Ok(it) } else { Err(step) };
        dispatches.extend(std::iter::from_fn(|| steps.next_if_map(dispatch)));
        let end = steps.next_if_map(|step| match step {
            Step::Timestamp(set, index) => Ok((set, index)),
            other => Err(other),
        });
        Self { start, dispatches, end }
    }

    fn encode(
        self,
        device: &Device,
        encoder: &mut wgpu::CommandEncoder,
        bind_groups: &mut BindGroups,
    ) {
        let Self { start, dispatches, end } = self;
        let timestamp_writes = start.as_ref().or(end.as_ref()).map(|(query_set, _)| {
            wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: start.as_ref().map(|it| it.1),
                end_of_pass_write_index: end.as_ref().map(|it| it.1),
            }
        });
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for Dispatch { pipeline, ranges, offset, count } in dispatches {
            pass.set_pipeline(&pipeline.raw);
            pass.set_bind_group(0, bind_groups.get(device, &pipeline, ranges), &[offset]);
            match count {
                Count::Direct([x, y, z]) => pass.dispatch_workgroups(x, y, z),
                Count::Indirect(buffer) => pass.dispatch_workgroups_indirect(&buffer, 0),
            }
        }
    }
}
