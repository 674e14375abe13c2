//! Prints the traffic of two ways to add up numbers.

use khal::{Grid, HostDevice};
use khal_std::prelude::*;
use traffic::{Counting, measure};

#[kernel(workgroup_size = 256)]
fn every_lane_adds<B: Backend>(lane: Lane<B>, input: &[u32], total: SliceMut<B, u32>) {
    total.atomic(0).fetch_add(input[lane.global_index()], Ordering::Relaxed);
}

#[kernel(workgroup_size = 256)]
fn each_workgroup_adds<B: Backend>(lane: Lane<B>, input: &[u32], total: SliceMut<B, u32>) {
    let sum = lane.workgroup().sum(input[lane.global_index()]);
    if lane.is_leader() {
        total.atomic(0).fetch_add(sum, Ordering::Relaxed);
    }
}

fn main() -> khal::Result<()> {
    let device = HostDevice::<Counting>::new()?;
    let (input, mut total) = (device.upload(&[1; 4096])?, device.zeros(1)?);
    let grid = Grid::covering(input.len());
    println!("{}", measure(|| every_lane_adds::launch(&device, grid, &input, &mut total))?);
    println!("{}", measure(|| each_workgroup_adds::launch(&device, grid, &input, &mut total))?);
    assert_eq!(total.to_vec()?, [2 * 4096]);
    Ok(())
}
