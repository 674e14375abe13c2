//! Launches, and the faults that they leave.

use std::mem::offset_of;
use std::sync::Arc;

use ash::vk;
use bytemuck::{Zeroable, bytes_of, bytes_of_mut};
use khal_core::status::Status;
use khal_runtime::{Fault, Launch, Result};

use super::batches::Batches;
use super::cache::Cache;
use super::device::Device;
use super::error::failed;
use super::memory::Memory;
use super::program::Program;
use super::transfer;
use crate::abi::push;

/// What commands share. The driver keeps it under one lock, so that no launch can come between the
/// reading of the status block and its clearing.
pub struct Queue {
    /// It comes first, since dropping it waits for the commands that use the rest.
    pub batches: Batches,
    pub memory: Memory,
    programs: Vec<Program>,
    cache: Cache,
    /// The address of the status block.
    status: u64,
    launch_number: u32,
    launched_since_read: bool,
}

impl Queue {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let (mut memory, mut batches) = (Memory::new(device), Batches::new(device)?);
        let (cache, bytes) = (Cache::load(device)?, size_of::<Status>() as u64);
        let status = memory.allocate(&mut batches, bytes)?;
        // SAFETY: this is the whole allocation, which is never freed before the queue.
        unsafe { transfer::fill(device, &mut batches, memory.place(status), bytes, 0)? };
        let programs = Vec::new();
        Ok(Self {
            batches,
            memory,
            programs,
            cache,
            status,
            launch_number: 0,
            launched_since_read: false,
        })
    }

    pub fn add(&mut self, program: Program) -> khal_runtime::Program {
        self.programs.push(program);
        khal_runtime::Program(self.programs.len() - 1)
    }

    /// # Safety
    /// The arguments are those that the kernel takes.
    pub unsafe fn launch(&mut self, device: &Device, launch: &Launch<'_>) -> Result<()> {
        let program = launch.program.and_then(|(program, _)| self.programs.get_mut(program.0));
        let program =
            program.ok_or_else(|| failed("launch a kernel", "its shader is not loaded"))?;
        let (pipeline, layout) = (program.pipeline_for(launch, &self.cache)?, program.layout);
        if program.cooperative {
            let barrier = self.memory.place(self.status + offset_of!(Status, barrier) as u64);
            // SAFETY: the counter is a word of the status block.
            unsafe { transfer::fill(device, &mut self.batches, barrier, 4, 0)? };
        }
        self.launch_number = self.launch_number.checked_add(1).unwrap_or(1);
        self.launched_since_read = true;

        let mut constants = PushConstants([0; push::SIZE as usize]);
        constants.set(push::STATUS, bytes_of(&self.status));
        constants.set(push::LAUNCH_NUMBER, bytes_of(&self.launch_number));
        constants.set(push::WORKGROUP_COUNT, bytes_of(&launch.workgroup_count));
        let limit = device.gpu.properties.limits.max_compute_work_group_count;
        for (first, [x, y, z]) in dispatches(launch.workgroup_count, limit) {
            let command = self.batches.command(0)?;
            constants.set(push::FIRST_WORKGROUP, bytes_of(&first));
            if push::holds_arguments(launch.arguments.len() as u64) {
                constants.set(push::ARGUMENTS, launch.arguments);
            } else {
                // Each dispatch has its own copy, since they need not all be in one batch.
                let address = self.batches.store_arguments(&command, launch.arguments);
                constants.set(push::ARGUMENTS, bytes_of(&address));
            }
            let stage = vk::ShaderStageFlags::COMPUTE;
            // SAFETY: the caller's promise, and programs outlive the batches.
            unsafe {
                self.batches.bind(&command, pipeline);
                device.raw.cmd_push_constants(command.buffer, layout, stage, 0, &constants.0);
                device.raw.cmd_dispatch(command.buffer, x, y, z);
            }
        }
        Ok(())
    }

    /// Waits for every command, and takes the faults out of the status block.
    pub fn synchronize(&mut self, device: &Device) -> Result<()> {
        let (place, mut status) = (self.memory.place(self.status), Status::zeroed());
        if self.launched_since_read {
            // SAFETY: both sides are a `Status`.
            unsafe { transfer::read(device, &mut self.batches, place, bytes_of_mut(&mut status))? };
            self.launched_since_read = false;
        }
        self.batches.finish()?;
        self.memory.release_deferred(&self.batches);
        if status.fault_count == 0 {
            return Ok(());
        }
        // The number of the launch goes too, since it comes round again.
        let bytes = offset_of!(Status, barrier) as u64;
        // SAFETY: these words are the start of the block.
        unsafe { transfer::fill(device, &mut self.batches, place, bytes, 0)? };
        let shaders: Vec<_> = self.programs.iter().map(|program| program.shader).collect();
        Fault::check_status(&status, &shaders)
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
