//! Which launches run a kernel's specialised variant.

use khal::{Device, Error, Grid, Result};
use khal_std::prelude::*;

pub const TESTS: &[(&str, khal_test::DeviceTest)] = &khal_test::tests![
    a_launch_in_bounds_is_specialized,
    indices_beyond_32_bits_take_the_general_variant,
    a_guard_in_the_data_does_not_prevent_it,
    a_misaligned_buffer_takes_the_general_variant,
];

/// Whether the one launch of `work` ran the specialised variant.
fn is_specialized(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<bool> {
    let kernels = device.profile(work)?.kernels();
    assert_eq!((kernels.len(), kernels[0].calls), (1, 1));
    Ok(kernels[0].specialized == 1)
}

#[kernel(workgroup_size = [8, 4])]
fn neighbours<B: Backend>(
    lane: Lane<B>,
    x: &[u32],
    out: SliceMut<B, u32>,
    width: usize,
    height: usize,
) {
    let [column, row, _] = lane.global_id();
    if column < width && row < height {
        let i = row * width + column;
        let (left, below) = (
            if column > 0 { x[i - 1] } else { 0 },
            if row + 1 < height { x[i + width] } else { 0 },
        );
        out.write(i, left + below);
    }
}

fn a_launch_in_bounds_is_specialized(device: &Device) -> Result<()> {
    let (x, mut out) = (device.upload(&[1, 2, 3, 4, 5, 6])?, device.zeros(6)?);
    let mut launch =
        |len| neighbours::launch(device, Grid::covering([3, 2]), x.slice(..len)?, &mut out, 3, 2);
    assert!(is_specialized(device, || launch(6))?);
    assert!(matches!(launch(5).and_then(|()| device.synchronize()), Err(Error::Fault(_))));
    assert!(is_specialized(device, || launch(6))?);
    assert_eq!(out.to_vec()?, [4, 6, 8, 0, 4, 5]);
    Ok(())
}

#[kernel(workgroup_size = 4)]
fn wrapped<B: Backend>(lane: Lane<B>, out: SliceMut<B, u32>, first: usize, period: usize) {
    out.write(lane.global_index(), ((first + lane.global_index()) % period) as u32);
}

fn indices_beyond_32_bits_take_the_general_variant(device: &Device) -> Result<()> {
    let mut out = device.zeros(4)?;
    for (first, fits) in [((1 << 31) - 4, true), ((1 << 31) - 3, false), ((1 << 32) - 2, false)] {
        let launch = || wrapped::launch(device, Grid::workgroups(1), &mut out, first, 1001);
        assert_eq!(is_specialized(device, launch)?, fits);
        assert_eq!(out.to_vec()?, [0, 1, 2, 3].map(|i| ((first + i) % 1001) as u32));
    }
    Ok(())
}

#[kernel(workgroup_size = 4)]
fn successors<B: Backend>(lane: Lane<B>, is_last: &[u32], x: &[u32], out: SliceMut<B, u32>) {
    let i = lane.global_index();
    if i < out.len() && is_last[i] == 0 {
        out.write(i, x[i + 1]);
    }
}

fn a_guard_in_the_data_does_not_prevent_it(device: &Device) -> Result<()> {
    let (is_last, x, mut out) =
        (device.upload(&[0, 0, 1])?, device.upload(&[7, 8, 9])?, device.zeros(3)?);
    assert!(is_specialized(device, || successors::launch(
        device,
        Grid::covering(3),
        &is_last,
        &x,
        &mut out
    ))?);
    assert_eq!(out.to_vec()?, [8, 9, 0]);
    Ok(())
}

#[kernel(workgroup_size = 2)]
fn sums_of_four<B: Backend>(lane: Lane<B>, x: &[[u32; 4]], out: SliceMut<B, u32>) {
    out.write(lane.global_index(), x[lane.global_index()].iter().sum());
}

fn a_misaligned_buffer_takes_the_general_variant(device: &Device) -> Result<()> {
    let (x, mut out) = (device.upload(&Vec::from_iter(0..12u32))?, device.zeros(2)?);
    for start in 0..=4 {
        let fours = x.slice(start..start + 8)?.cast::<[u32; 4]>()?;
        let launch = || sums_of_four::launch(device, Grid::workgroups(1), fours, &mut out);
        assert_eq!(is_specialized(device, launch)?, start % 4 == 0);
        assert_eq!(out.to_vec()?, [6, 22].map(|sum| sum + 4 * start as u32));
    }
    Ok(())
}
