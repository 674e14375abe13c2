//! What a program's host code can and cannot do in a browser.

use std::collections::HashSet;
use std::fmt::Debug;

use khal::{Device, Grid, Result};
use khal_runtime::embedded;
use khal_std::prelude::*;

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "{message}");
}

#[kernel(workgroup_size = 64)]
fn count<B: Backend>(lane: Lane<B>, total: SliceMut<B, u32>) {
    total.atomic(0).fetch_add(lane.is_leader().into(), Ordering::Relaxed);
}

pub async fn nothing_blocks(device: &Device) -> Result<()> {
    let buffer = device.upload(&[7u32])?;
    assert_refused(Device::best(), "`Device::best_async`");
    assert_refused(buffer.to_vec(), "`to_vec_async`");
    assert_refused(device.synchronize(), "`synchronize_async`");
    assert_refused(device.profile(|| Ok(())), "nothing can wait in a browser");
    device.queue(1)?.wait_for(&device.event()?)?;
    assert_eq!(buffer.view([1, 1])?.to_vec_async().await?, [7]);
    Ok(())
}

pub async fn the_cpu_is_an_error(_: &Device) -> Result<()> {
    assert_refused(Device::cpu(), "WebAssembly cannot run kernels on the CPU");
    assert_refused(Device::open("vulkan"), "this program's backends are webgpu");
    assert_eq!(Device::all_async().await?.len(), 1);
    Ok(())
}

/// The program has the features `cuda` and `vulkan`, and its exports have been called several times.
pub async fn code_is_webgpus_alone_and_registered_once(_: &Device) -> Result<()> {
    let shaders = embedded::all("webgpu")?;
    let files: HashSet<_> = shaders.iter().map(|(shader, _)| &shader.file).collect();
    assert!(!files.is_empty());
    assert_eq!(shaders.len(), files.len());
    for target in ["cuda", "spirv", "cpu"] {
        assert!(embedded::all(target)?.is_empty(), "there is code for {target}");
    }
    Ok(())
}

/// Beyond that, a lane's index could wrap and be another's.
pub async fn sizes_stay_within_isize(device: &Device) -> Result<()> {
    let mut total = device.zeros(1)?;
    let launch = count::launch(device, Grid::workgroups([1 << 13, 1 << 12]), &mut total);
    assert_refused(launch, "the number of lanes");
    assert_refused(device.zeros::<()>(1 << 31), "the length of a buffer");
    count::launch(device, Grid::workgroups([3, 2]), &mut total)?;
    assert_eq!(total.to_vec_async().await?, [6]);
    Ok(())
}

#[kernel(workgroup_size = LANES, tune(LANES = [32, 64]))]
fn lanes<B: Backend, const LANES: usize>(_: Lane<B>, mut size: Own<u32>) {
    *size = LANES as u32;
}

/// Trials would wait for the device, so the first candidate runs.
pub async fn a_tuned_kernel_runs(device: &Device) -> Result<()> {
    let mut size = device.zeros(1)?;
    lanes::launch_tuned(device, |_| Grid::covering(1), &mut size)?;
    assert_eq!(size.to_vec_async().await?, [32]);
    Ok(())
}
