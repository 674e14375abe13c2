//! The buffer that holds large locals, which kernels take turns in.

use khal_runtime::Result;
use khal_runtime::manifest::Shader;

use super::arguments::{binding_limit, check};
use super::batch::Batch;
use super::device::Device;
use super::range::Range;
use crate::abi::PRIVATE_MEMORY_BYTES;

/// It grows to the most that a dispatch has needed.
#[derive(Default)]
pub struct PrivateMemory(Option<Range>);

impl PrivateMemory {
    /// A binding of at least `bytes`, which are within the [`capacity`].
    pub fn reserve(&mut self, batch: &mut Batch, bytes: u64) -> Result<Range> {
        if let Some(range) = self.0.as_ref().filter(|range| range.bytes >= bytes) {
            return Ok(range.clone());
        }
        let range = batch.scratch(bytes.next_power_of_two().min(capacity(&batch.device)))?;
        if let Some(old) = self.0.replace(range.clone()) {
            batch.retire(old.buffer);
        }
        Ok(range)
    }
}

fn capacity(device: &Device) -> u64 {
    PRIVATE_MEMORY_BYTES.min(binding_limit(device)).min(device.info.limits.allocation)
}

/// The most workgroups that a dispatch of `shader` can have, if it has large locals.
pub fn workgroups(device: &Device, shader: &Shader) -> Result<Option<u32>> {
    let what = || format!("the size in bytes of a workgroup's locals in `{}`", shader.kernel);
    check(device, shader.private_memory, capacity(device), what)?;
    Ok(capacity(device).checked_div(shader.private_memory).map(|count| count as u32))
}
