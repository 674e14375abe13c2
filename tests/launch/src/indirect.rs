//! Launches whose grid is in a buffer.

use khal::{Buffer, Device, Error, Grid, Result};
use khal_std::prelude::*;

use crate::arguments::unpack;
use crate::buffers::still_works;
use crate::grids::visit;
use crate::refused;

/// Makes the grid larger by `step`.
#[kernel(workgroup_size = 3)]
pub fn grow<B: Backend>(lane: Lane<B>, step: [u32; 3], count: SliceMut<B, u32>) {
    count.update(lane.local_index(), |count| count + step[lane.local_index()]);
}

/// What `visit` adds for each workgroup of a grid.
pub fn weight([x, y, z]: [u32; 3]) -> u32 {
    2 * (x + 2 * y + 3 * z)
}

fn visit_and_wait(device: &Device, count: [u32; 3], visits: &mut Buffer<u32>) -> Result<()> {
    visit::launch(device, Grid::indirect(&device.upload(&count)?), visits)?;
    device.synchronize()
}

pub fn a_kernel_chooses_the_grid(device: &Device) -> Result<()> {
    let (mut words, mut visits) = (device.upload(&[99, 0, 1, 1, 99])?, device.zeros(200)?);
    let (mut count, mut expected) = ([0, 1, 1], [0; 200]);
    for step in [[1, 0, 0], [4, 0, 0], [0, 2, 0], [2, 1, 4]] {
        grow::launch(device, Grid::workgroups(1), step, words.slice_mut(1..4)?)?;
        visit::launch(device, Grid::indirect(words.slice(1..4)?), &mut visits)?;
        count = [0, 1, 2].map(|axis| count[axis] + step[axis]);
        let visited = &mut expected[..count.iter().product::<u32>() as usize];
        visited.iter_mut().for_each(|visits| *visits += weight(count));
    }
    visit::launch(device, Grid::workgroups(1), &mut visits)?;
    expected[0] += weight([1; 3]);
    assert_eq!(visits.to_vec()?, expected);
    Ok(())
}

pub fn large_arguments_arrive(device: &Device) -> Result<()> {
    let (count, values) = (device.upload(&[1, 1, 1])?, std::array::from_fn(|at| at as u32 * 3));
    let (mut direct, mut indirect) = (device.zeros(64)?, device.zeros(64)?);
    unpack::<996>::launch(device, Grid::workgroups(1), &mut direct, values)?;
    unpack::<996>::launch(device, Grid::indirect(&count), &mut indirect, values)?;
    assert_ne!(direct.to_vec()?, [0; 64]);
    assert_eq!(indirect.to_vec()?, direct.to_vec()?);
    Ok(())
}

pub fn an_empty_grid_does_nothing(device: &Device) -> Result<()> {
    let mut visits = device.zeros(1)?;
    for count in [[0, 1, 1], [1, 0, 1], [1, 1, 0], [u32::MAX, u32::MAX, 0]] {
        visit_and_wait(device, count, &mut visits)?;
    }
    assert_eq!(visits.to_vec()?, [0]);
    Ok(())
}

pub fn a_grid_over_the_limits_is_an_error(device: &Device) -> Result<()> {
    let (limits, mut visits) = (device.info().limits, device.zeros(65_535)?);
    let most = limits.indirect_workgroup_count.unwrap_or(limits.workgroup_count);
    for (axis, letter) in ["along x", "along y", "along z"].into_iter().enumerate() {
        for over in [most[axis] + 1, u32::MAX] {
            let mut count = [1; 3];
            count[axis] = over;
            let words = ["visit", letter, &over.to_string(), &most[axis].to_string()];
            let error = refused(visit_and_wait(device, count, &mut visits), &words);
            assert!(matches!(error, Error::Limit { .. }), "{error}");
        }
    }
    if 2 * most.into_iter().map(u128::from).product::<u128>() > i64::MAX as u128 {
        refused(visit_and_wait(device, most, &mut visits), &["number of lanes"]);
    }
    assert!(visits.to_vec()? == [0; 65_535]);
    visit_and_wait(device, [1, 65_535, 1], &mut visits)?;
    assert!(visits.to_vec()? == [weight([1, 65_535, 1]); 65_535]);
    Ok(())
}

pub fn a_refusal_and_a_fault_are_both_reported(device: &Device) -> Result<()> {
    let (over, mut visits) = (device.upload(&[1, u32::MAX, 1])?, device.zeros(1)?);
    visit::launch(device, Grid::indirect(&device.upload(&[2, 1, 1])?), &mut visits)?;
    let launched = visit::launch(device, Grid::indirect(&over), &mut visits);
    visit::launch(device, Grid::indirect(&device.upload(&[1, 1, 1])?), &mut visits)?;
    let words = ["panicked", "workgroup [1, 0, 0]", "along y"];
    refused(Error::combine([launched, device.synchronize()]), &words);
    still_works(device)
}

pub fn bad_buffers_are_refused(device: &Device) -> Result<()> {
    let (short, foreign, mut visits) =
        (device.zeros(2)?, Device::cpu()?.zeros(3)?, device.zeros(1)?);
    refused(visit::launch(device, Grid::indirect(&short), &mut visits), &["2 elements", "have 3"]);
    refused(
        visit::launch(device, Grid::indirect(&foreign), &mut visits),
        &["grid", "another device"],
    );
    Ok(())
}

/// Each workgroup reads what the next one wrote.
#[kernel(workgroup_size = 32)]
pub fn pass_round<B: Backend>(lane: Lane<B>, slots: SliceMut<B, u32>) {
    let next = slots.read((lane.global_index() + 32) % lane.global_len());
    lane.device_barrier();
    slots.write(lane.global_index(), next + 1);
}

pub fn the_device_barrier_keeps_its_limit(device: &Device) -> Result<()> {
    device.opt_in("device-barrier");
    if device.info().backend == "webgpu" {
        refused(pass_round::resident_workgroups(device), &["needs `device-barrier`"]);
        return Ok(());
    }
    let groups = pass_round::resident_workgroups(device)?;
    let (mut slots, mut count) =
        (device.zeros(32 * groups)?, device.upload(&[groups as u32, 1, 1])?);
    pass_round::launch(device, Grid::indirect(&count), &mut slots)?;
    assert!(slots.to_vec()? == vec![1; 32 * groups]);
    count.write(&[groups as u32 + 1, 1, 1])?;
    let mut slots = device.zeros(32 * (groups + 1))?;
    let launched = pass_round::launch(device, Grid::indirect(&count), &mut slots);
    refused(launched.and_then(|()| device.synchronize()), &["device-wide barrier", "pass_round"]);
    Ok(())
}
