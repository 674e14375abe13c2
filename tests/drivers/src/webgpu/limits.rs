//! Limits and optional features.

use std::time::Duration;

use khal::{Device, Error, Grid, Result};
use khal_runtime::embedded;
use khal_runtime::manifest::Manifest;
use khal_std::prelude::*;

use super::baseline;
use crate::kernels::{bump, round_trip};
use crate::refused;

pub fn the_baseline_is_that_of_any_browser(like: &Device) -> Result<()> {
    let info = baseline(like)?.info().clone();
    let limits =
        (info.limits.workgroup_lanes, info.limits.workgroup_memory, info.limits.allocation);
    assert_eq!(limits, (256, 16 << 10, 256 << 20));
    assert!(!info.features.iter().any(|it| it.starts_with("subgroups")), "{:?}", info.features);
    assert_eq!(info.subgroup_size, 32);
    Ok(())
}

#[derive(khal_std::Args)]
struct Seven<'a> {
    a: &'a [u32],
    b: &'a [u32],
    c: &'a [u32],
    d: &'a [u32],
    e: &'a [u32],
    f: &'a [u32],
    g: &'a [u32],
}

/// With the status block, it has eight storage buffers if it leaves one of these unused.
#[kernel(workgroup_size = 1)]
fn gather<B: Backend, const ALL: bool>(_: Lane<B>, inputs: Seven, sum: SliceMut<B, u32>) {
    let Seven { a, b, c, d, e, f, g } = inputs;
    sum.write(0, a[0] + b[0] + c[0] + d[0] + e[0] + f[0] + if ALL { g[0] } else { 0 });
}

fn gather_ones<const ALL: bool>(device: &Device) -> Result<Vec<u32>> {
    let (one, mut sum) = (&device.upload(&[1])?, device.zeros(1)?);
    let inputs = SevenArgs { a: one, b: one, c: one, d: one, e: one, f: one, g: one };
    gather::<ALL>::launch(device, Grid::workgroups(1), inputs, &mut sum)?;
    sum.to_vec()
}

pub fn too_many_buffers_are_named(like: &Device) -> Result<()> {
    let device = baseline(like)?;
    let words = ["storage buffers", "gather<true>", "is 9", "limit of 8"];
    assert!(matches!(refused(gather_ones::<true>(&device), &words), Error::Limit { .. }));
    assert_eq!(gather_ones::<false>(&device)?, [6]);
    Ok(())
}

pub fn too_large_a_binding_is_named(like: &Device) -> Result<()> {
    const WORDS: usize = 32 << 20;
    let (device, grid) = (baseline(like)?, Grid::workgroups(1));
    let mut large = device.zeros(WORDS + 64)?;
    refused(bump(&device, &mut large), &["argument `data`", "::add`", "134217984", "134217728"]);
    crate::kernels::add::launch(&device, grid, large.slice_mut(64..)?, 5)?;
    assert_eq!(large.slice(63..66)?.to_vec()?, [0, 5, 0]);
    Ok(())
}

#[kernel(workgroup_size = 1)]
fn sum_of_ramp<B: Backend>(_: Lane<B>, ramp: WorkgroupSlice<B, u32>, sum: SliceMut<B, u32>) {
    (0..ramp.len()).for_each(|at| ramp.write(at, at as u32 + 1));
    sum.write(0, (0..ramp.len()).map(|at| ramp.read(at)).sum());
}

pub fn each_size_of_workgroup_memory_works(device: &Device) -> Result<()> {
    let mut sum = device.zeros(1)?;
    for len in [1, 0, 5, 2000, 5] {
        sum_of_ramp::launch(device, Grid::workgroups(1), len, &mut sum)?;
        assert_eq!(sum.to_vec()?, [(len * (len + 1) / 2) as u32]);
    }
    Ok(())
}

#[kernel(workgroup_size = 64)]
fn mix<B: Backend>(lane: Lane<B>, wide: u64, output: SliceMut<B, u64>) {
    let lanes = u64::from(lane.subgroup().sum(1u32));
    let own = lane.global_index() as u64 + 3;
    output.write(lane.global_index(), wide.wrapping_mul(wide + own) / (own << 31) + lanes);
}

pub fn optional_features_change_no_result(like: &Device) -> Result<()> {
    const WIDE: u64 = 0x1234_5678_9abc_def1;
    for device in [like.clone(), baseline(like)?] {
        let (mut output, lanes) = (device.zeros(64)?, u64::from(device.info().subgroup_size));
        mix::launch(&device, Grid::workgroups(1), WIDE, &mut output)?;
        let expected = (3..67).map(|own| WIDE.wrapping_mul(WIDE + own) / (own << 31) + lanes);
        assert_eq!(output.to_vec()?, Vec::from_iter(expected));
    }
    Ok(())
}

#[kernel(workgroup_size = 1, targets(cpu))]
fn broken<B: Backend>(_: Lane<B>) {}

pub fn a_shader_that_does_not_compile_is_named(device: &Device) -> Result<()> {
    let (mut manifest, mut data) = (Manifest::default(), device.zeros(1)?);
    let shader = manifest.shaders.push_mut(Default::default());
    (shader.kernel, shader.target) = (concat!(module_path!(), "::broken").into(), "webgpu".into());
    (shader.crate_version, shader.workgroup_size) = (env!("CARGO_PKG_VERSION").into(), [1; 3]);
    // SAFETY: the driver runs nothing that it cannot parse.
    unsafe { embedded::register(manifest, &[b"fn nonsense("]) };
    bump(device, &mut data)?;
    let words = ["compile", "::broken`", &device.info().to_string(), "nonsense"];
    refused(broken::launch(device, Grid::workgroups(1)), &words);
    assert_eq!(data.to_vec()?, [1]);
    round_trip(device)
}

pub fn a_timer_works_with_no_timestamp_queries(like: &Device) -> Result<()> {
    let device = baseline(like)?;
    let (mut data, timer) = (device.zeros(1)?, device.start_timer()?);
    let profile = device.profile(|| bump(&device, &mut data))?;
    let (inner, outer) = (profile.kernels()[0].time, timer.stop()?);
    assert!(Duration::ZERO < inner && inner < outer, "{inner:?} within {outer:?}");
    Ok(())
}
