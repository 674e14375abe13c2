//! Futures that nothing but their executor polls.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;
use pollster::block_on;

use crate::kernels::{bump, round_trip};
use crate::refused;

/// An executor with several threads needs this.
fn sendable<F: Future + Send>(future: F) -> F {
    future
}

pub fn a_device_opens_under_an_executor(like: &Device) -> Result<()> {
    let name = format!("{}:{}", like.info().backend, like.info().index);
    round_trip(&block_on(sendable(Device::open_async(&name)))?)?;
    let (best, all) = (block_on(sendable(Device::best_async()))?, block_on(Device::all_async())?);
    assert_eq!(best.info().to_string(), all[0].info().to_string());
    refused(block_on(Device::open_async("metal")), &["`metal`", "webgpu"]);
    Ok(())
}

pub fn many_reads_are_pending_at_once(device: &Device) -> Result<()> {
    let mut buffers = (0..20).map(|n| device.upload(&[n])).collect::<Result<Vec<_>>>()?;
    buffers.iter_mut().try_for_each(|buffer| bump(device, buffer))?;
    let reads = futures_util::future::try_join_all(buffers.iter().map(|it| it.to_vec_async()));
    assert_eq!(block_on(reads)?.concat(), Vec::from_iter(1..=20));
    Ok(())
}

#[kernel(workgroup_size = 1)]
fn complain<B: Backend>(_: Lane<B>, data: SliceMut<B, u32>, at: usize) {
    if at == 77 {
        println!("no test launches this");
    }
    data.write(at, 1);
}

/// Its launch waits, so that its output keeps its place, and has then taken the fault from the driver.
pub fn a_kernel_that_prints_reports_its_panic(device: &Device) -> Result<()> {
    complain::launch(device, Grid::workgroups(1), &mut device.zeros(1)?, 1)?;
    refused(block_on(device.synchronize_async()), &["complain", "out of bounds"]);
    Ok(())
}

pub fn a_fault_follows_its_results_to_another_queue(device: &Device) -> Result<()> {
    let (mut data, other) = (device.zeros(1)?, device.queue(1)?);
    device.synchronize()?;
    crate::kernels::add::launch(&other, Grid::workgroups(1), data.slice_mut(..0)?, 1)?;
    block_on(device.synchronize_async())?;
    refused(block_on(data.to_vec_async()), &["::add", "out of bounds"]);
    other.synchronize()
}
