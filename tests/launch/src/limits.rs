//! What is too large is refused at once, by name, and the device goes on working.

use khal::{Device, Error, Grid, Result};
use khal_std::prelude::*;

use crate::arguments::unpack;
use crate::buffers::still_works;
use crate::grids::visit;
use crate::refused;

pub fn of_the_grid(device: &Device) -> Result<()> {
    let (limits, mut visits) = (device.info().limits.workgroup_count, device.zeros(1)?);
    for (axis, letter) in ["along x", "along y", "along z"].into_iter().enumerate() {
        for over in [limits[axis] as usize + 1, (1 << 32) + 1, usize::MAX] {
            let mut count = [1; 3];
            count[axis] = over;
            let launched = visit::launch(device, Grid::workgroups(count), &mut visits);
            let words = ["visit", letter, &over.to_string(), &limits[axis].to_string()];
            assert!(matches!(refused(launched, &words), Error::Limit { .. }));
        }
    }
    let largest = Grid::workgroups(limits.map(|limit| limit as usize));
    refused(visit::launch(device, largest, &mut visits), &["number of lanes"]);
    refused(visit::launch(device, Grid::covering(usize::MAX), &mut visits), &["along x"]);
    assert_eq!(visits.to_vec()?, [0]);
    still_works(device)
}

#[kernel(workgroup_size = [64, HEIGHT])]
fn count_lanes<B: Backend, const HEIGHT: usize>(_: Lane<B>, count: SliceMut<B, u32>) {
    count.atomic(0).fetch_add(1, Ordering::Relaxed);
}

pub fn of_the_workgroup(device: &Device) -> Result<()> {
    let (grid, mut count) = (Grid::workgroups(1), device.zeros(1)?);
    let limit = device.info().limits.workgroup_lanes.to_string();
    let words = ["workgroup size", "count_lanes<64>", "4096", &limit];
    refused(count_lanes::<64>::launch(device, grid, &mut count), &words);
    let largest = count_lanes::<16>::launch(device, grid, &mut count);
    // That is the limit of `webgpu-baseline`.
    if limit == "256" {
        refused(largest, &["workgroup size", "1024", &limit]);
        return Ok(());
    }
    largest?;
    assert_eq!(count.to_vec()?, [1024]);
    Ok(())
}

#[kernel(workgroup_size = 1)]
fn sized_at_launch<B: Backend>(_: Lane<B>, all: WorkgroupSlice<B, u32>, last: SliceMut<B, u32>) {
    all.write(all.len() - 1, 7);
    last.write(0, all.read(all.len() - 1));
}

#[kernel(workgroup_size = 1)]
fn too_much<B: Backend>(_: Lane<B>, all: WorkgroupArray<B, u32, 300_000>, at: SliceMut<B, u32>) {
    all.write(at.read(0) as usize, 7);
    at.write(0, all.read(at.read(1) as usize));
}

pub fn of_workgroup_memory(device: &Device) -> Result<()> {
    let (grid, mut output) = (Grid::workgroups(1), device.zeros(2)?);
    let limit = device.info().limits.workgroup_memory as usize;
    for len in [limit / 4 + 1, 1 << 30, usize::MAX] {
        let launched = sized_at_launch::launch(device, grid, len, &mut output);
        refused(launched, &["workgroup memory", "sized_at_launch", &limit.to_string()]);
    }
    // The CPU learns the size of an array only when a lane asks for it.
    let launched = too_much::launch(device, grid, &mut output).and_then(|()| device.synchronize());
    refused(launched, &["workgroup memory", "too_much", &limit.to_string()]);

    // The compiler may keep a few words for itself.
    sized_at_launch::launch(device, grid, limit / 4 - 64, &mut output)?;
    assert_eq!(output.to_vec()?, [7, 0]);
    Ok(())
}

const LARGE: usize = 14 << 10;

/// Each lane fills its share of both memories, and then sums another's.
#[kernel(workgroup_size = 64)]
fn large_array<B: Backend>(
    lane: Lane<B>,
    fixed: WorkgroupArray<B, u32, LARGE>,
    sized: WorkgroupSlice<B, u32>,
    sums: SliceMut<B, u32>,
) {
    let me = lane.local_index();
    (me..LARGE).step_by(64).for_each(|at| fixed.write(at, at as u32));
    sized.write(me, 1 << 24);
    lane.workgroup().barrier();
    let sum: u32 = (63 - me..LARGE).step_by(64).map(|at| fixed.read(at)).sum();
    sums.write(me, sum + sized.read(63 - me));
}

/// PTX can declare only 48 KiB, and this has 56.
pub fn a_large_array_fits_or_is_refused(device: &Device) -> Result<()> {
    let (limit, mut sums) = (device.info().limits.workgroup_memory as usize, device.zeros(64)?);
    let launched = large_array::launch(device, Grid::workgroups(1), 64, &mut sums);
    if limit < 4 * (LARGE + 64) {
        refused(launched, &["workgroup memory", "large_array", &limit.to_string()]);
        return Ok(());
    }
    let sum = |me: u32| (63 - me..LARGE as u32).step_by(64).sum::<u32>() + (1 << 24);
    assert_eq!(launched.and_then(|()| sums.to_vec())?, Vec::from_iter((0..64).map(sum)));
    Ok(())
}

pub fn of_the_arguments(device: &Device) -> Result<()> {
    let launched =
        unpack::<997>::launch(device, Grid::covering(1), &mut device.zeros(64)?, [0; 997]);
    refused(launched, &["arguments", "unpack<997>", "4004", "4000"]);
    still_works(device)
}

pub fn of_an_allocation(device: &Device) -> Result<()> {
    let over = device.info().limits.allocation as usize + 1;
    let errors = [
        refused(device.zeros::<u8>(over), &["cannot allocate"]),
        refused(device.zeros::<[u64; 32]>(1 << 47), &[&(1u64 << 55).to_string()]),
        refused(device.zeros::<u64>(usize::MAX), &["147573952589676412920 bytes"]),
    ];
    assert!(errors.iter().all(|error| matches!(error, Error::OutOfMemory { .. })));
    refused(device.zeros::<()>(1 << 48), &["length of a buffer"]);
    still_works(device)
}
