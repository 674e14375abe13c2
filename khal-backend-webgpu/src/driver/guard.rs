//! Indirect grids, which a shader of one lane checks and copies before each dispatch.
//!
//! The dispatch reads the copy, so the grid may lie in a buffer that the kernel writes.

use std::sync::Arc;

use khal_runtime::{DeviceInfo, Error, GridLimit, Result};

use super::GATE;
use super::batch::{Batch, Count};
use super::device::Device;
use super::encoder::Step;
use super::memory;
use super::pipeline::{Pipeline, Slot, Source};
use super::range::Range;

/// The most workgroups along an axis. The product of two such counts fits in a word.
pub const MAX_WORKGROUPS: u32 = 65_535;

/// The number of a [`Limit`], counted from one, and the first grid that was over it; or zeros.
pub type Refusal = [u32; 4];

/// The largest indirect grid of one kernel.
#[derive(Clone, Copy)]
pub struct Limit {
    pub kernel: &'static str,
    pub grid: GridLimit,
    /// The workgroups that have room for their large locals, if they have any.
    pub total: Option<u32>,
}

impl Limit {
    pub fn check(&self, count: [u32; 3], device: &DeviceInfo) -> Result<()> {
        self.grid.check(count.map(|count| count as usize), device)?;
        let requested = count.into_iter().map(u128::from).product();
        let Some(limit) = self.total.filter(|&limit| requested > limit.into()) else {
            return Ok(());
        };
        let what = format!(
            "the number of workgroups in the indirect grid of `{}`, which has large locals,",
            self.kernel
        );
        Err(Error::Limit { what, requested, limit: limit.into(), device: device.to_string() })
    }
}

pub struct Guard {
    pipeline: Arc<Pipeline>,
    ruling: Range,
}

impl Guard {
    pub fn new(device: &Device) -> Result<Self> {
        let (code, slots) = (include_str!("guard.wgsl"), &[Slot { number: 1, writable: true }]);
        let source =
            Source { name: "guard", code, entry: "check", slots, options: Default::default() };
        // SAFETY: the shader has no indices, and tests its divisor.
        let pipeline = GATE.load(|| unsafe { Pipeline::new(device, source) })?;
        let ruling = memory::create_padded(device, 28, wgpu::BufferUsages::INDIRECT)?;
        Ok(Self { pipeline, ruling: Range::whole(ruling) })
    }

    /// Where the [`Refusal`] is.
    pub fn refusal(&self) -> Range {
        self.ruling.part(12, size_of::<Refusal>() as u64)
    }

    /// The count for the next dispatch: `grid`, or zeros if that is over the `limit` of this `index`.
    pub fn check(&self, batch: &mut Batch, grid: &Range, limit: Limit, index: usize) -> Count {
        let block = [0, 0, 0, index as u32 + 1, limit.grid.axes()[0], limit.total.unwrap_or(0)];
        let block = batch.store(bytemuck::bytes_of(&block));
        batch.push(Step::Copy { from: grid.clone(), to: block.part(0, grid.bytes) });
        let slots = std::slice::from_ref(&self.ruling);
        batch.dispatch(&self.pipeline, &block, slots, Count::Direct([1; 3]));
        Count::Indirect(self.ruling.buffer.clone())
    }
}
