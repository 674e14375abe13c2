//! Sums an array in three steps: within each lane, within each workgroup, and across workgroups.
//!
//! `khal-algorithms` has a tuned reduction for any operator.

use khal::{Device, Grid};
use khal_std::prelude::*;

khal::kernels!();

#[kernel(workgroup_size = 128)]
fn sum<B: Backend>(lane: Lane<B>, input: &[u32], total: SliceMut<B, u32>) {
    // Neighbouring lanes read neighbouring elements, which a GPU fetches together.
    let mut own = 0;
    for at in (lane.global_index()..input.len()).step_by(lane.global_len()) {
        own += input[at];
    }
    // Every lane of the workgroup must make this call, and each gets the result.
    let share = lane.workgroup().sum(own);
    // Workgroups run in no order, so they meet only through atomics.
    if lane.is_leader() {
        total.atomic(0).fetch_add(share, Ordering::Relaxed);
    }
}

fn main() -> khal::Result<()> {
    let numbers = Vec::from_iter((0..1_000_003u32).map(|n| n % 1000));
    let device = Device::best()?;
    let (input, mut total) = (device.upload(&numbers)?, device.zeros(1)?);
    sum::launch(&device, Grid::workgroups(64), &input, &mut total)?;
    let total = total.to_vec()?[0];
    assert_eq!(total, numbers.iter().sum::<u32>());
    println!("{device:?} summed {} numbers to {total}", numbers.len());
    Ok(())
}
