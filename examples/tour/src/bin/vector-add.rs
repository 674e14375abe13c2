//! Adds two vectors: a kernel, its buffers, and a launch.

use khal::{Device, Grid};
use khal_std::prelude::*;

khal::kernels!();

/// Runs once in each lane. The same source becomes PTX, SPIR-V and code for the CPU.
#[kernel(workgroup_size = 256)]
fn add<B: Backend>(lane: Lane<B>, a: &[f32], b: &[f32], sum: SliceMut<B, f32>) {
    let at = lane.global_index();
    // A grid is whole workgroups, so the last has lanes to spare.
    if at < sum.len() {
        sum.write(at, a[at] + b[at]);
    }
}

fn main() -> khal::Result<()> {
    const LEN: usize = 10_000;
    let device = Device::best()?;
    let a = device.upload(&Vec::from_iter((0..LEN).map(|n| n as f32)))?;
    let b = device.upload(&vec![0.5; LEN])?;
    let mut sum = device.zeros(LEN)?;

    // The launch only queues the work, and reading the buffer waits for it.
    add::launch(&device, Grid::covering(LEN), &a, &b, &mut sum)?;
    let seen = sum.to_vec()?;
    assert!(seen.iter().enumerate().all(|(n, &sum)| sum == n as f32 + 0.5));
    println!("{device:?} added {LEN} pairs: {:?} and so on", &seen[..3]);

    // An index out of bounds is an error, with the line and the lane.
    add::launch(&device, Grid::covering(LEN), a.slice(1..)?, &b, &mut sum)?;
    println!("with one number too few, {}", device.synchronize().unwrap_err());
    Ok(())
}
