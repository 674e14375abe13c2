//! `launch_tuned`. Each test has a process, and so can have a cache of its own.

use std::fs;

use khal::{Buffer, Device, Error, Grid, Result};
use khal_std::prelude::*;
use tempfile::TempDir;

use crate::refused;

/// Adds `more` to each element. No device has the first workgroup, and the long chain is far slower.
#[kernel(workgroup_size = LANES, tune((LANES, CHAIN) = [(4096, 0), (32, 20_000), (64, 0)]))]
fn add<B: Backend, T: Pod + std::ops::Add<Output = T>, const LANES: usize, const CHAIN: u32>(
    lane: Lane<B>,
    data: SliceMut<B, T>,
    more: T,
    seeds: WorkgroupArray<B, u32, LANES>,
) {
    let hash = (0..CHAIN)
        .fold(lane.local_index() as u32, |it, k| (it ^ k).rotate_left(5).wrapping_mul(it | 1));
    seeds.write(lane.local_index(), hash);
    lane.workgroup().barrier();
    // No lane is this far, but the compiler must keep the chain.
    let is_idle = seeds.read(0) == 1 && lane.global_index() == data.len() + (1 << 40);
    if lane.global_index() < data.len() || is_idle {
        data.update(lane.global_index(), |it| it + more);
    }
}

const FAST: &str = "add<u32, 64, 0>";

fn new_cache() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    // SAFETY: this process has no other thread that reads the environment.
    unsafe { std::env::set_var("KHAL_CACHE", folder.path()) };
    folder
}

fn launch(device: &Device, data: &mut Buffer<u32>) -> Result<()> {
    let len = data.len();
    add::<u32, _, _>::launch_tuned(device, |_, _| Grid::covering(len - 1), data.slice_mut(1..)?, 1)
}

/// The instances that `work` launches, and how many launches that is.
fn launches(
    device: &Device,
    work: impl FnOnce() -> Result<()>,
) -> Result<(Vec<&'static str>, u64)> {
    let kernels = device.profile(work)?.kernels();
    let names = kernels.iter().filter_map(|it| it.name.rsplit("::").next());
    Ok((names.collect(), kernels.iter().map(|it| it.calls).sum()))
}

pub fn the_fastest_runs_once_on_the_outputs(device: &Device) -> Result<()> {
    let _cache = new_cache();
    let mut data = device.upload(&Vec::from_iter(0..200))?;
    assert_eq!(launches(device, || launch(device, &mut data))?.0.len(), 2);
    assert_eq!(launches(device, || launch(device, &mut data))?, (vec![FAST], 1));
    assert_eq!(data.to_vec()?, Vec::from_iter([0].into_iter().chain(3..202)));
    assert_eq!(launches(device, || launch(device, &mut device.zeros(250)?))?.1, 1);
    assert!(launches(device, || launch(device, &mut device.zeros(300)?))?.1 > 1);
    Ok(())
}

pub fn a_choice_is_kept_on_disk_unless_it_is_damaged(_: &Device) -> Result<()> {
    let cache = new_cache();
    let on_a_new_device = || {
        let device = Device::best()?;
        launches(&device, || launch(&device, &mut device.zeros(200)?))
    };
    assert!(on_a_new_device()?.1 > 1);
    assert_eq!(on_a_new_device()?, (vec![FAST], 1));
    let file = fs::read_dir(cache.path().join("tuning")).unwrap().next().unwrap().unwrap().path();
    let text = fs::read_to_string(&file).unwrap();
    fs::write(&file, text.replace("64, 0>\n", "32, 20000>\r\n")).unwrap();
    assert_eq!(on_a_new_device()?, (vec!["add<u32, 32, 20000>"], 1));
    for damaged in [&b""[..], &text.as_bytes()[..text.len() - 3], b"\xff\0"] {
        fs::write(&file, damaged).unwrap();
        assert!(on_a_new_device()?.1 > 1);
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
    // A cache that cannot be written costs only time.
    fs::remove_dir_all(cache.path().join("tuning")).unwrap();
    fs::write(cache.path().join("tuning"), "").unwrap();
    assert!(on_a_new_device()?.1 > 1);
    Ok(())
}

pub fn a_recording_takes_the_choice_or_the_first_that_runs(device: &Device) -> Result<()> {
    let _cache = new_cache();
    let mut data = device.zeros(3)?;
    let early = device.record(|| launch(device, &mut data))?;
    assert_eq!(launches(device, || early.replay())?, (vec!["add<u32, 32, 20000>"], 1));
    launch(device, &mut data)?;
    let late = device.record(|| launch(device, &mut data))?;
    assert_eq!(launches(device, || late.replay())?, (vec![FAST], 1));
    assert_eq!(data.to_vec()?, [0, 3, 3]);
    Ok(())
}

#[kernel(workgroup_size = 1, tune(AT = [0, 1]))]
fn mark<B: Backend, const AT: usize>(_: Lane<B>, data: SliceMut<B, u32>) {
    data.write(AT, 7);
}

#[kernel(workgroup_size = 1, tune(LEN = [1, 2]))]
fn sized<B: Backend, const LEN: usize>(_: Lane<B>, data: SliceMut<B, u32>, words: [u32; LEN]) {
    data.write(0, words[LEN - 1]);
}

pub fn faults_and_refusals_are_errors(device: &Device) -> Result<()> {
    let (cache, mut data) = (new_cache(), device.zeros(1)?);
    let one = |_| Grid::workgroups(1);
    assert!(matches!(mark::launch_tuned(device, one, &mut data), Err(Error::Fault(_))));
    refused(sized::launch_tuned(device, one, &mut data, [5]), &["`words`", "tuned constant"]);
    let vast = |_| Grid::workgroups([1 << 40; 3]);
    refused(mark::launch_tuned(device, vast, &mut data), &["mark<0>", "over the limit"]);
    assert_eq!(data.to_vec()?, [0]);
    assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
    Ok(())
}
