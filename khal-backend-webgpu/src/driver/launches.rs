//! Launches as dispatches.

use bytemuck::bytes_of;
use khal_runtime::manifest::Shader;
use khal_runtime::{Launch, Result};

use super::arguments::{Argument, Bindings, Blanks};
use super::batch::{Batch, Count};
use super::encoder::Step;
use super::error::failed;
use super::guard::Limit;
use super::private_memory::{self, PrivateMemory};
use super::program::Program;
use super::range::Range;
use super::reports::Reports;
use super::transfer::Transfers;
use crate::abi::{binding, block};

/// The buffers of a launch.
pub struct Buffers {
    pub arguments: Vec<Argument>,
    pub grid: Option<Range>,
}

pub struct Launches {
    programs: Vec<Program>,
    blanks: Blanks,
    private_memory: PrivateMemory,
    number: u32,
}

impl Launches {
    pub fn new(batch: &Batch) -> Result<Self> {
        let (programs, private_memory, number) = Default::default();
        Ok(Self { programs, blanks: Blanks::new(batch)?, private_memory, number })
    }

    /// # Safety
    /// As for [`Driver::load`](khal_runtime::Driver::load).
    pub unsafe fn load(
        &mut self,
        batch: &mut Batch,
        shader: &'static Shader,
        code: &'static [u8],
    ) -> Result<khal_runtime::Program> {
        // Every queue number loads a shader for itself.
        if let Some(index) = self.programs.iter().position(|it| std::ptr::eq(it.shader, shader)) {
            return Ok(khal_runtime::Program(index));
        }
        // SAFETY: the caller's promise.
        self.programs.push(unsafe { Program::load(batch, shader, code)? });

        Ok(khal_runtime::Program(self.programs.len() - 1))
    }

    /// Compiles the pipeline of `launch`, and tells whether that is known to have worked.
    pub fn prepare(&mut self, batch: &Batch, launch: &Launch<'_>) -> Result<bool> {
        let program = &mut self.programs[index(launch)?];
        program.pipeline(&batch.device, launch.launch_sized_memory)?.is_compiled()
    }

    pub fn encode(
        &mut self,
        batch: &mut Batch,
        transfers: &mut Transfers,
        reports: &mut Reports,
        launch: &Launch<'_>,
        buffers: &Buffers,
    ) -> Result<()> {
        let program = &mut self.programs[index(launch)?];
        let pipeline = program.pipeline(&batch.device, launch.launch_sized_memory)?;
        let total = private_memory::workgroups(&batch.device, program.shader)?;
        let mut bindings = Bindings::new(batch, &self.blanks, program, launch, &buffers.arguments)?;

        let mut slots = Vec::with_capacity(program.slots.len());
        for slot in program.slots.iter().take_while(|slot| slot.number < binding::FIRST_BUFFER) {
            slots.push(match slot.number {
                binding::STATUS => reports.status_for(program.shader),
                binding::TABLES => program.tables.clone().expect("they were loaded"),
                _ => {
                    let most = u64::from(total.unwrap_or(1));
                    let count = launch.indirect.map_or(product(launch.workgroup_count), |_| most);
                    self.private_memory
                        .reserve(batch, count.min(most) * program.shader.private_memory)?
                }
            });
        }
        slots.append(&mut bindings.ranges);

        self.number = self.number.checked_add(1).unwrap_or(1);
        let block = &mut bindings.block;
        set(block, block::LAUNCH_NUMBER, bytes_of(&self.number));
        set(block, block::OPAQUE, bytes_of(&block::OPAQUE_WORDS));
        set(block, block::WORKGROUP_COUNT, bytes_of(&launch.workgroup_count));
        if let Some((grid, indirect)) = buffers.grid.as_ref().zip(launch.indirect) {
            let stored = batch.store(block);
            let to = stored.part(block::WORKGROUP_COUNT.into(), grid.bytes);
            batch.push(Step::Copy { from: grid.clone(), to });
            let limit = Limit { kernel: launch.kernel.name, grid: indirect.limit, total };
            let count = reports.check_grid(batch, grid, limit)?;
            batch.dispatch(&pipeline, &stored, &slots, count);
        } else {
            let axis = batch.device.limits.max_compute_workgroups_per_dimension;
            let limit = dispatch_limit(launch.workgroup_count, axis, total);
            for (first, count) in dispatches(launch.workgroup_count, limit) {
                set(block, block::FIRST_WORKGROUP, bytes_of(&first));
                set(block, block::DISPATCH_SIZE, bytes_of(&count));
                let stored = batch.store(block);
                batch.dispatch(&pipeline, &stored, &slots, Count::Direct(count));
                batch.count_lanes(product(count) * u64::from(launch.kernel.workgroup_lanes()));
                batch.make_room()?;
            }
        }
        bindings.finish(batch, transfers)
    }
}

fn index(launch: &Launch<'_>) -> Result<usize> {
    let index = launch.program.map(|(khal_runtime::Program(index), _)| index);
    index.ok_or_else(|| failed("launch a kernel", "its shader is not loaded"))
}

fn set(block: &mut [u8], offset: u32, bytes: &[u8]) {
    block[offset as usize..][..bytes.len()].copy_from_slice(bytes);
}

fn product(count: [u32; 3]) -> u64 {
    count.into_iter().map(u64::from).product()
}

/// The largest dispatch of a grid of `count` that is within the limits along an `axis` and in `total`.
fn dispatch_limit(count: [u32; 3], axis: u32, total: Option<u32>) -> [u32; 3] {
    let Some(mut room) = total else { return [axis; 3] };
    count.map(|count| {
        let along = count.min(axis).min(room);
        room /= along;
        along
    })
}

/// The first workgroup and the size of each of the boxes, none over `limit`, that make up `count`.
fn dispatches(count: [u32; 3], limit: [u32; 3]) -> impl Iterator<Item = ([u32; 3], [u32; 3])> {
    let starts = move |axis: usize| (0..count[axis]).step_by(limit[axis] as usize);
    let rows = starts(2).flat_map(move |z| starts(1).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| starts(0).map(move |x| [x, y, z])).map(move |first| {
        (first, std::array::from_fn(|axis| limit[axis].min(count[axis] - first[axis])))
    })
}

#[test]
fn dispatches_are_within_the_limits_and_cover_the_grid() {
    for (count, total) in [([4, 4, 4], None), ([9, 7, 5], None), ([9, 7, 5], Some(11))] {
        let all = Vec::from_iter(dispatches(count, dispatch_limit(count, 4, total)));
        for &(first, size) in &all {
            assert!((0..3).all(|axis| size[axis] <= 4 && first[axis] + size[axis] <= count[axis]));
            assert!(product(size) <= total.map_or(64, u64::from));
        }
        assert_eq!(all.iter().map(|it| product(it.1)).sum::<u64>(), product(count));
    }
}
