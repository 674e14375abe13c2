//! The bindings of a launch's buffers.
//!
//! An argument is bound in place if WebGPU allows that. It is *staged* in a scratch buffer if
//!
//! - it is read-only and another argument writes its buffer, even at other offsets;
//! - it is writable and its binding, which starts at a multiple of 256, overlaps another such; or
//! - its binding would end past its buffer, which only one of the program's own can.

use khal_runtime::layout::Role;
use khal_runtime::{Error, Launch, Result};

use super::batch::Batch;
use super::device::Device;
use super::encoder::Step;
use super::program::Program;
use super::range::{BINDING_ALIGN, Range};
use super::transfer::Transfers;
use crate::abi::{self, binding, block};

/// A buffer among a launch's arguments.
pub struct Argument {
    /// None if it is empty.
    pub range: Option<Range>,
    pub writable: bool,
}

/// Stand-ins for empty arguments, since a binding cannot be empty.
pub struct Blanks {
    read_only: Range,
    /// Each argument has its own part, so that no two writable bindings overlap.
    writable: Range,
}

impl Blanks {
    pub fn new(batch: &Batch) -> Result<Self> {
        let most = khal_runtime::MAX_ARGUMENT_BYTES as u64 / 16;
        Ok(Self { read_only: batch.scratch(16)?, writable: batch.scratch(most * BINDING_ALIGN)? })
    }

    fn get(&self, index: usize, writable: bool) -> Range {
        match writable {
            true => self.writable.part(index as u64 * BINDING_ALIGN, 16),
            false => self.read_only.clone(),
        }
    }
}

pub struct Bindings {
    /// The binding of each argument that the shader declares.
    pub ranges: Vec<Range>,
    /// The launch block, with zeros before the arguments.
    pub block: Vec<u8>,
    /// Each scratch buffer, and the range that it must be copied back to.
    staged: Vec<(Range, Option<Range>)>,
}

impl Bindings {
    pub fn new(
        batch: &mut Batch,
        blanks: &Blanks,
        program: &Program,
        launch: &Launch<'_>,
        arguments: &[Argument],
    ) -> Result<Self> {
        let block = [&[0; block::ARGUMENTS as usize], launch.arguments].concat();
        let mut this = Self { ranges: Vec::new(), block, staged: Vec::new() };
        let is_bound = |index: usize| {
            program.slots.iter().any(|slot| slot.number == binding::FIRST_BUFFER + index as u32)
        };
        let written = |before: usize| {
            let bound = arguments[..before].iter().enumerate().filter(move |it| is_bound(it.0));
            bound.filter(|(_, it)| it.writable).filter_map(|(_, it)| it.range.as_ref())
        };
        let fields = program.shader.fields().filter(|it| matches!(it.role, Role::Address { .. }));
        let mut base = u64::from(abi::FIRST_BASE);
        for (index, (field, argument)) in fields.zip(arguments).enumerate() {
            let offset = argument.range.as_ref().map_or(0, |range| range.offset % BINDING_ALIGN);
            let address = &mut this.block[(u64::from(block::ARGUMENTS) + field.offset) as usize..];
            address[..8].copy_from_slice(bytemuck::bytes_of(&[offset as u32, base as u32]));

            let window = argument.range.as_ref().map(window);
            base = (base + window.as_ref().map_or(16, |it| it.bytes) + 1)
                .next_multiple_of(BINDING_ALIGN);
            if !is_bound(index) {
                continue;
            }
            let Some(window) = window else {
                this.ranges.push(blanks.get(index, argument.writable));
                continue;
            };
            let what = || {
                let (name, kernel) = (&field.parameter.name, launch.kernel.name);
                format!("the size in bytes of the binding of argument `{name}` of `{kernel}`")
            };
            check(&batch.device, window.bytes, binding_limit(&batch.device), what)?;
            let conflicts = match argument.writable {
                true => written(index).any(|other| self::window(other).overlaps(&window)),
                false => written(arguments.len()).any(|other| other.buffer == window.buffer),
            };
            let range = match conflicts || window.end() > window.buffer.size() {
                true => this.stage(batch, window, argument)?,
                false => window,
            };
            this.ranges.push(range);
        }
        if cfg!(target_pointer_width = "32") {
            let what =
                || format!("the size in bytes of all the buffers of `{}`", launch.kernel.name);
            let first = u64::from(abi::FIRST_BASE);
            check(&batch.device, base - first, u64::from(u32::MAX) - first, what)?;
        }
        Ok(this)
    }

    fn stage(&mut self, batch: &mut Batch, window: Range, argument: &Argument) -> Result<Range> {
        let scratch = batch.scratch(window.bytes)?;
        let bytes = window.bytes.min(window.buffer.size() - window.offset);
        batch.push(Step::Copy { from: window.part(0, bytes), to: scratch.part(0, bytes) });
        self.staged.push((scratch.clone(), argument.range.clone().filter(|_| argument.writable)));
        Ok(scratch)
    }

    /// Copies back what the launch wrote to staged arguments, and no byte beside them.
    pub fn finish(self, batch: &mut Batch, transfers: &mut Transfers) -> Result<()> {
        for (scratch, home) in self.staged {
            if let Some(home) = home {
                transfers.copy(
                    batch,
                    &scratch.part(home.offset % BINDING_ALIGN, home.bytes),
                    &home,
                )?;
            }
            batch.retire(scratch.buffer);
        }
        Ok(())
    }
}

/// The binding that holds `range`.
fn window(range: &Range) -> Range {
    range.widened(BINDING_ALIGN, 16)
}

/// The size of the largest binding.
pub fn binding_limit(device: &Device) -> u64 {
    device.limits.max_storage_buffer_binding_size.min(abi::MAX_BINDING_BYTES) & !15
}

pub fn check(device: &Device, bytes: u64, limit: u64, what: impl FnOnce() -> String) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    Err(Error::Limit {
        what: what(),
        requested: bytes.into(),
        limit,
        device: device.info.to_string(),
    })
}
