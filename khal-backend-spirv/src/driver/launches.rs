//! Launches as commands, and the reports that they leave.

use std::mem::{self, offset_of};
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use bytemuck::{Pod, Zeroable, bytes_of};
use khal_core::log;
use khal_core::status::Details;
use khal_runtime::{Error, Fault, IndirectGrid, Launch, Result};

use super::GATE;
use super::buffer::Buffer;
use super::cache::Cache;
use super::costs::{Class, Work};
use super::device::Device;
use super::encoder::Encoder;
use super::error::failed;
use super::guard::{Guard, Verdict};
use super::private_memory::{self, PrivateMemory};
use super::program::Program;
use super::transfer;
use crate::abi::push;

/// The device memory that a queue's launches report to. The log follows the details, as kernels expect.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Reports {
    verdict: Verdict,
    details: Details,
}

// SAFETY: `repr(C)`, and made of `u32` alone.
unsafe impl Zeroable for Reports {}
// SAFETY: likewise.
unsafe impl Pod for Reports {}

impl Reports {
    pub const FAULTED_LAUNCH: Range<usize> = word(offset_of!(Self, details.status.faulted_launch));
    const BARRIER: Range<usize> = word(offset_of!(Self, details.status.barrier));
    pub const LOG: usize = offset_of!(Self, details) + log::OFFSET;

    /// Whether launches have left anything for the host.
    pub fn has_news(&self) -> bool {
        let Details { status, log_words, lost_messages, .. } = &self.details;
        status.fault_count | log_words | lost_messages | self.verdict.refused_program != 0
    }

    /// The words of the log that are in use.
    pub fn log_words(&self) -> usize {
        log::WORDS.min(self.details.log_words as usize)
    }
}

const fn word(offset: usize) -> Range<usize> {
    offset..offset + 4
}

/// What the driver needs of a launch, but for its arguments.
#[derive(Clone, Copy)]
pub struct Dispatch {
    program: usize,
    workgroup_count: [u32; 3],
    indirect: Option<IndirectGrid>,
    launch_sized_memory: u32,
}

impl Dispatch {
    #[inline]
    pub fn of(launch: &Launch<'_>) -> Result<Self> {
        let &Launch { program, workgroup_count, indirect, launch_sized_memory, .. } = launch;
        let (khal_runtime::Program(program), _) = program.ok_or_else(not_loaded)?;
        Ok(Self { program, workgroup_count, indirect, launch_sized_memory })
    }
}

fn not_loaded() -> Error {
    failed("launch a kernel", "its shader is not loaded")
}

/// Its owner must keep it until no queued command uses it.
pub struct Launches {
    device: Arc<Device>,
    cache: Arc<Cache>,
    programs: Vec<Program>,
    guard: Option<Guard>,
    private_memory: PrivateMemory,
    pub reports: Buffer,
    number: u32,
}

impl Launches {
    pub fn new(device: &Arc<Device>, cache: Arc<Cache>) -> Result<Self> {
        let reports = Buffer::block(device, (Reports::LOG + 4 * log::WORDS) as u64)?;
        Ok(Self {
            device: device.clone(),
            cache,
            programs: Vec::new(),
            guard: None,
            private_memory: PrivateMemory::default(),
            reports,
            number: 0,
        })
    }

    pub fn add(&mut self, program: Program) -> khal_runtime::Program {
        self.programs.push(program);
        khal_runtime::Program(self.programs.len() - 1)
    }

    /// Sets these bytes of the reports, which are whole words, to zero.
    pub fn clear(&self, encoder: &mut impl Encoder, bytes: Range<usize>) -> Result<()> {
        assert!(bytes.end <= size_of::<Reports>());
        let address = self.reports.address + bytes.start as u64;
        // SAFETY: the range is in the buffer, which outlives the command.
        unsafe { transfer::fill(&self.device, encoder, address, bytes.len() as u64, 0) }
    }

    /// # Safety
    /// The arguments are those that the kernel takes.
    pub unsafe fn encode(
        &mut self,
        encoder: &mut impl Encoder,
        launch: &Dispatch,
        arguments: &[u8],
    ) -> Result<()> {
        let (index, is_indirect) = (launch.program, launch.indirect.is_some());
        let program = self.programs.get_mut(index).ok_or_else(not_loaded)?;
        program.private_memory = self.private_memory.address_for(program.shader, &self.device)?;
        let pipeline =
            program.pipeline(launch.launch_sized_memory, is_indirect, self.cache.handle)?;
        let class = program.classify(Class::of_program(index).with(is_indirect.into()), arguments);
        let layout = program.layout;
        if program.cooperative {
            self.clear(encoder, Reports::BARRIER)?;
        }
        if let Some(grid) = launch.indirect {
            // SAFETY: the launch borrows its grid.
            unsafe { self.check_grid(encoder, grid, index)? };
        }
        self.number = self.number.checked_add(1).unwrap_or(1);

        let mut constants = PushConstants([0; push::SIZE as usize]);
        let status = self.reports.address + offset_of!(Reports, details) as u64;
        constants.set(push::STATUS, bytes_of(&status));
        constants.set(push::LAUNCH_NUMBER, bytes_of(&self.number));
        constants.set(push::WORKGROUP_COUNT, bytes_of(&launch.workgroup_count));
        let mut limit = self.device.gpu.properties.limits.max_compute_work_group_count;
        // All the workgroups at a device-wide barrier must be in one dispatch.
        if let Some(program) = self.programs.get(index).filter(|program| !program.cooperative) {
            limit = private_memory::dispatch_limit(program.shader, launch.workgroup_count, limit);
        }
        for (first, [x, y, z]) in dispatches(launch.workgroup_count, limit) {
            let class = class.with_about(u64::from(x) * u64::from(y)).with_about(z.into());
            let work = if is_indirect { Work::Indirect(class) } else { Work::Like(class) };
            let (buffer, raw) = (encoder.next(work)?, &self.device.raw);
            encoder.hold(&mut self.programs[index].loading);
            constants.set(push::FIRST_WORKGROUP, bytes_of(&first));
            if push::holds_arguments(arguments.len() as u64) {
                constants.set(push::ARGUMENTS, arguments);
            } else {
                // Each dispatch asks for its own copy, since they need not all be in one batch.
                constants.set(push::ARGUMENTS, bytes_of(&encoder.store_arguments(arguments)));
            }
            // SAFETY: the caller's promise; programs outlive the commands; and the guard has put a
            // grid that is within the limits in the verdict.
            unsafe {
                if mem::replace(encoder.pipeline(), pipeline) != pipeline {
                    raw.cmd_bind_pipeline(buffer, vk::PipelineBindPoint::COMPUTE, pipeline);
                }
                raw.cmd_push_constants(
                    buffer,
                    layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    &constants.0,
                );
                if is_indirect {
                    let grid = self.reports.place(offset_of!(Reports, verdict.dispatch) as u64);
                    raw.cmd_dispatch_indirect(buffer, grid.buffer, grid.offset);
                } else {
                    raw.cmd_dispatch(buffer, x, y, z);
                }
            }
        }
        Ok(())
    }

    /// # Safety
    /// The grid lives until the command has run.
    unsafe fn check_grid(
        &mut self,
        encoder: &mut impl Encoder,
        grid: IndirectGrid,
        program: usize,
    ) -> Result<()> {
        self.programs[program].indirect_limit = Some(grid.limit);
        let guard = match &mut self.guard {
            Some(guard) => guard,
            none => none.insert(GATE.load(|| Guard::new(&self.device))?),
        };
        let verdict = self.reports.address + offset_of!(Reports, verdict) as u64;
        // SAFETY: the caller's promise, and the reports outlive the command.
        unsafe { guard.check(encoder, grid, verdict, program) }
    }

    /// Prints the `log`, and gives the error that the reports tell of, if they tell of any.
    pub fn explain(&self, Reports { details, verdict }: &Reports, log: &[u32]) -> Result<()> {
        let shaders: Vec<_> = self.programs.iter().map(|program| program.shader).collect();
        khal_runtime::print_log(log, details.lost_messages, &shaders);
        let refused = (verdict.refused_program as usize).checked_sub(1);
        let limit = refused.and_then(|index| self.programs.get(index)?.indirect_limit);
        let count = verdict.refused_grid.map(|count| count as usize);
        let refusal = limit.map_or(Ok(()), |limit| limit.check(count, &self.device.gpu.info));
        Error::combine([Fault::check_details(details, &shaders), refusal])
    }
}

struct PushConstants([u8; push::SIZE as usize]);

impl PushConstants {
    #[inline]
    fn set(&mut self, offset: u32, bytes: &[u8]) {
        self.0[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// The first workgroup and the size of each of the boxes, none over `limit`, that make up `count`.
fn dispatches(count: [u32; 3], limit: [u32; 3]) -> impl Iterator<Item = ([u32; 3], [u32; 3])> {
    let next = move |&(mut first): &[u32; 3]| {
        let axis = (0..3).find(|&axis| count[axis] - first[axis] > limit[axis])?;
        first[axis] += limit[axis];
        first[..axis].fill(0);
        Some(first)
    };
    let size = move |first: [u32; 3]| {
        std::array::from_fn(|axis| limit[axis].min(count[axis] - first[axis]))
    };
    std::iter::successors(Some([0; 3]), next).map(move |first| (first, size(first)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dispatches_cover_each_workgroup_once() {
        let limit = [4, 3, 2];
        for count in [[1, 1, 1], [4, 3, 2], [5, 1, 1], [1, 7, 1], [8, 6, 4], [9, 7, 5]] {
            let mut visits = vec![0; count.iter().product::<u32>() as usize];
            for (first, size) in dispatches(count, limit) {
                assert!((0..3).all(|axis| (1..=limit[axis]).contains(&size[axis])));
                let along = |axis: usize| first[axis]..first[axis] + size[axis];
                for row in along(2).flat_map(|z| along(1).map(move |y| z * count[1] + y)) {
                    along(0).for_each(|x| visits[(row * count[0] + x) as usize] += 1);
                }
            }
            assert!(visits.iter().all(|&visits| visits == 1), "{count:?}");
        }
        assert_eq!(dispatches([i32::MAX as u32, 1, 1], [u32::MAX; 3]).count(), 1);
    }
}
