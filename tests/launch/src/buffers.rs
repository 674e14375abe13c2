//! Buffers and their ranges, as launches use them.

use std::ops::Add;

use khal::{Device, Error, Grid, Result};
use khal_std::prelude::*;

use crate::refused;

#[kernel(workgroup_size = 64)]
pub fn add<B: Backend, T: Pod + Add<Output = T>>(
    lane: Lane<B>,
    input: &[T],
    amount: T,
    output: SliceMut<B, T>,
) {
    assert!(input.len() == output.len());
    if let Some(&value) = input.get(lane.global_index()) {
        output.write(lane.global_index(), value + amount);
    }
}

/// Checks that the device still runs a kernel.
pub fn still_works(device: &Device) -> Result<()> {
    let mut output = device.zeros(2)?;
    add::<u32>::launch(device, Grid::covering(2), &device.upload(&[1, 2])?, 5, &mut output)?;
    assert_eq!(output.to_vec()?, [6, 7]);
    Ok(())
}

pub fn sub_ranges_are_all_that_a_kernel_sees(device: &Device) -> Result<()> {
    let grid = Grid::covering(100);
    let (input, mut output) = (device.upload(&[0, 1, 2, 3, 4, 5])?, device.zeros(6)?);
    add::<u32>::launch(device, grid, input.slice(1..)?.slice(2..=3)?, 10, output.slice_mut(1..3)?)?;
    assert_eq!(output.to_vec()?, [0, 13, 14, 0, 0, 0]);

    let (head, tail) = output.split_at_mut(3)?;
    add::<u32>::launch(device, grid, head, 100, tail)?;
    assert_eq!(output.to_vec()?, [0, 13, 14, 100, 113, 114]);
    Ok(())
}

pub fn bytes_can_start_and_end_anywhere(device: &Device) -> Result<()> {
    let bytes: Vec<u8> = (0..90).collect();
    let input = device.upload(&bytes)?;
    for (from, to, len) in [(0, 1, 1), (1, 3, 2), (3, 2, 71), (2, 5, 85)] {
        let (mut output, mut expected) = (device.upload(&[255; 90])?, [255; 90]);
        let (source, target) = (input.slice(from..from + len)?, output.slice_mut(to..to + len)?);
        add::<u8>::launch(device, Grid::covering(len), source, 0, target)?;
        expected[to..to + len].copy_from_slice(&bytes[from..from + len]);
        assert_eq!(output.to_vec()?, expected);
    }
    Ok(())
}

pub fn empty_buffers_do_nothing(device: &Device) -> Result<()> {
    let (input, mut output) = (device.upload::<u32>(&[])?, device.zeros(0)?);
    add::<u32>::launch(device, Grid::workgroups(2), &input, 1, &mut output)?;
    output.fill(1)?;
    output.copy_from(&input)?;
    assert!(output.to_vec()?.is_empty());

    let mut full = device.upload(&[7, 8])?;
    add::<u32>::launch(device, Grid::workgroups(1), &input, 1, full.slice_mut(2..)?)?;
    assert_eq!(full.to_vec()?, [7, 8]);
    Ok(())
}

pub fn work_runs_in_order(device: &Device) -> Result<()> {
    const LEN: usize = 300;
    let (grid, mut a, mut b) = (Grid::covering(LEN), device.zeros(LEN)?, device.zeros(LEN)?);
    a.fill(1000)?;
    for _ in 0..100 {
        add::<u32>::launch(device, grid, &a, 1, &mut b)?;
        add::<u32>::launch(device, grid, &b, 2, &mut a)?;
        b.copy_from(&a)?;
        a.write(&[0; LEN])?;
        add::<u32>::launch(device, grid, &b, 4, &mut a)?;
        b.fill(9)?;
    }
    assert_eq!((a.to_vec()?, b.to_vec()?), (vec![1700; LEN], vec![9; LEN]));
    Ok(())
}

pub fn a_buffer_in_use_can_be_dropped(device: &Device) -> Result<()> {
    const LEN: usize = 1 << 16;
    let (grid, mut kept) = (Grid::covering(LEN), Vec::new());
    for round in 0..4 {
        let input = device.upload(&vec![round; LEN])?;
        let (mut output, mut unread) = (device.zeros(LEN)?, device.zeros(LEN)?);
        add::<u32>::launch(device, grid, &input, 10, &mut output)?;
        add::<u32>::launch(device, grid, &input, 20, &mut unread)?;
        drop((input, unread));
        // These are likely to get the memory that was just freed.
        let fresh = [device.upload(&vec![77u32; LEN])?, device.upload(&vec![77; LEN])?];
        kept.push((round, output, fresh));
    }
    for (round, output, [first, second]) in kept {
        assert!(output.to_vec()? == vec![round + 10; LEN]);
        assert!(first.to_vec()? == vec![77; LEN] && second.to_vec()? == vec![77; LEN]);
    }
    Ok(())
}

pub fn a_timer_waits_for_its_launch(device: &Device) -> Result<()> {
    let (input, mut output) = (device.zeros(1 << 14)?, device.zeros(1 << 14)?);
    let timer = device.start_timer()?;
    add::<u32>::launch(device, Grid::covering(input.len()), &input, 1, &mut output)?;
    assert!(!timer.stop()?.is_zero());

    let timer = device.start_timer()?;
    add::<u32>::launch(device, Grid::covering(1), input.slice(1..)?, 1, &mut output)?;
    refused(timer.stop(), &["panicked"]);
    Ok(())
}

pub fn foreign_buffers_are_refused(device: &Device) -> Result<()> {
    let (other, grid) = (Device::cpu()?, Grid::covering(4));
    let (mut own, mut foreign) = (device.zeros(4)?, other.zeros(4)?);
    let errors = [
        refused(add::<u32>::launch(device, grid, &foreign, 1, &mut own), &["`input`", "cpu:0"]),
        refused(add::<u32>::launch(device, grid, &own, 1, &mut foreign), &["`output`"]),
        refused(add::<u32>::launch(&other, grid, own.slice(..)?, 1, &mut foreign), &["`input`"]),
        refused(own.copy_from(&foreign), &["copy", "another device"]),
    ];
    assert!(errors.iter().all(|error| matches!(error, Error::ForeignBuffer { .. })));

    add::<u32>::launch(&device.clone(), grid, &device.zeros(4)?, 1, &mut own)?;
    assert_eq!((own.to_vec()?, foreign.to_vec()?), (vec![1; 4], vec![0; 4]));
    Ok(())
}

pub fn bad_ranges_and_lengths_are_refused(device: &Device) -> Result<()> {
    let mut buffer = device.upload(&[1u32, 2, 3])?;
    refused(buffer.slice(2..4), &["2..4", "length 3"]);
    refused(buffer.slice_mut(4..), &["length 3"]);
    refused(buffer.slice(..=usize::MAX), &["length 3"]);
    refused(buffer.split_at_mut(4), &["length 3"]);
    refused(buffer.cast::<u64>(), &["12 bytes", "u64"]);
    refused(buffer.write(&[0; 2]), &["2 elements into 3"]);
    refused(buffer.read(&mut [0; 4]), &["3 elements into 4"]);
    refused(buffer.copy_from(&device.zeros(4)?), &["4 elements into 3"]);
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}
