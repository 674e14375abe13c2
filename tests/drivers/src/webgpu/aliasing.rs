//! Launches that use one buffer twice, which WebGPU refuses or allows only at a distance.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;

use super::pattern;

#[kernel(workgroup_size = 64)]
fn raise_both<B: Backend>(lane: Lane<B>, first: SliceMut<B, u8>, second: SliceMut<B, u8>) {
    let at = lane.global_index();
    if at < first.len() {
        first.update(at, |byte| byte.wrapping_add(1));
    }
    if at < second.len() {
        second.update(at, |byte| byte.wrapping_add(2));
    }
}

pub fn two_outputs_can_meet_within_a_word(device: &Device) -> Result<()> {
    for (middle, gap, is_swapped) in
        [(2, 0, false), (259, 0, true), (256, 0, false), (10, 600, true)]
    {
        let mut expected = pattern(1000, 0);
        let mut buffer = device.upload(&expected)?;
        let (mut low, mut high) = buffer.split_at_mut(middle)?;
        let mut parts = [
            (low.slice_mut(1..)?, 1..middle),
            (high.slice_mut(gap..997 - middle)?, middle + gap..997),
        ];
        parts.rotate_left(is_swapped.into());
        let [(first, ones), (second, twos)] = parts;
        raise_both::launch(device, Grid::covering(1000), first, second)?;
        expected[ones].iter_mut().for_each(|byte| *byte = byte.wrapping_add(1));
        expected[twos].iter_mut().for_each(|byte| *byte = byte.wrapping_add(2));
        assert_eq!(buffer.to_vec()?, expected, "split at {middle}");
    }
    Ok(())
}

#[kernel(workgroup_size = 1)]
fn add<B: Backend>(lane: Lane<B>, left: &[u16], sums: SliceMut<B, u16>, right: &[u16]) {
    let at = lane.global_index();
    sums.write(at, left[at] + right[at]);
}

pub fn an_input_and_an_output_can_share_a_buffer(device: &Device) -> Result<()> {
    let mut expected = Vec::from_iter(0..1000u16);
    let mut buffer = device.upload(&expected)?;
    let (inputs, mut rest) = buffer.split_at_mut(301)?;
    for start in [0, 500] {
        let (left, right) = (inputs.slice(1..)?, inputs.slice(200..)?);
        add::launch(device, Grid::covering(99), left, rest.slice_mut(start..)?, right)?;
        (0..99).for_each(|at| expected[301 + start + at] = 201 + 2 * at as u16);
    }
    assert_eq!(buffer.to_vec()?, expected);
    Ok(())
}

#[kernel(workgroup_size = 1)]
fn note_grid<B: Backend>(lane: Lane<B>, output: SliceMut<B, u32>) {
    output.write(lane.global_index(), lane.global_len() as u32);
}

pub fn a_grid_can_lie_in_an_outputs_buffer(device: &Device) -> Result<()> {
    let mut buffer = device.upload(&[3, 1, 1, 0, 0, 0, 0])?;
    let (count, output) = buffer.split_at_mut(3)?;
    note_grid::launch(device, Grid::indirect(&count), output)?;
    assert_eq!(buffer.to_vec()?, [3, 1, 1, 3, 3, 3, 0]);
    Ok(())
}

pub fn several_outputs_can_be_empty(device: &Device) -> Result<()> {
    let (mut none, mut some) = (device.zeros(0)?, device.upload(&[5; 256])?);
    raise_both::launch(device, Grid::covering(1), &mut none, some.slice_mut(256..)?)?;
    raise_both::launch(device, Grid::covering(1), &mut none, some.slice_mut(255..)?)?;
    assert_eq!(some.slice(254..)?.to_vec()?, [5, 7]);
    Ok(())
}
