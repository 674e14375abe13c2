//! One GPU that is opened twice is one device.

use khal::{Device, Error, Grid, Result};

use crate::kernels::{bump, churn};
use crate::refused;

fn reopen(device: &Device) -> Result<Device> {
    let is_baseline = std::env::var("KHAL_DEVICE").is_ok_and(|it| it.contains("baseline"));
    let backend = if is_baseline { "webgpu-baseline" } else { device.info().backend };
    Device::open(&format!("{backend}:{}", device.info().index))
}

pub fn share_their_buffers_in_order(first: &Device) -> Result<()> {
    let (second, third, one) = (reopen(first)?, reopen(first)?.queue(2)?, Grid::workgroups(1));
    let (mut data, mut expected) = (first.upload(&[1])?, first.upload(&[1])?);
    for turn in 0..30 {
        churn::launch([first, &second, &third][turn % 3], one, &mut data, 20_000)?;
        churn::launch(first, one, &mut expected, 20_000)?;
    }
    let mut copy = second.zeros(1)?;
    copy.copy_from(&data)?;
    third.wait_for(&second.event()?)?;
    assert_eq!([data.to_vec()?, copy.to_vec()?], [expected.to_vec()?, expected.to_vec()?]);
    Ok(())
}

pub fn keep_their_own_panics(first: &Device) -> Result<()> {
    let (second, mut empty) = (reopen(first)?, first.zeros(0)?);
    bump(first, &mut empty)?;
    second.synchronize()?;
    refused(first.synchronize(), &["panicked"]);

    // One that was never reported does not reach the next opening either.
    bump(&second, &mut second.zeros(0)?)?;
    drop(second);
    reopen(first)?.synchronize()
}

pub fn a_finished_buffer_brings_no_panic(first: &Device) -> Result<()> {
    let (second, table) = (reopen(first)?, first.upload(&[7])?);
    first.synchronize()?;
    let mut copy = second.zeros::<u32>(1)?;
    copy.copy_from(&table)?;
    bump(first, &mut first.zeros(0)?)?;
    assert_eq!(copy.to_vec()?, [7]);
    refused(first.synchronize(), &["panicked"]);
    Ok(())
}

pub fn a_panic_follows_its_results(first: &Device) -> Result<()> {
    let mut data = first.upload(&[0])?;
    for later_openings in [0, 3] {
        let (second, grid) = (reopen(first)?, Grid::workgroups(1));
        crate::kernels::add::launch(&second, grid, data.slice_mut(..0)?, 1)?;
        drop(second);
        (0..later_openings).try_for_each(|_| bump(&reopen(first)?, &mut data))?;
        assert!(matches!(data.to_vec(), Err(Error::Fault(_))));
        assert_eq!(data.to_vec()?, [later_openings]);
    }
    Ok(())
}

pub fn record_only_their_own_buffers(first: &Device) -> Result<()> {
    let (second, mut data) = (reopen(first)?, first.zeros(1)?);
    refused(second.record(|| bump(&second, &mut data)), &["record", "another `Device`"]);
    refused(first.record(|| bump(&second, &mut data)), &["recording", "another `Device`"]);
    let recording = first.record(|| bump(first, &mut data))?;
    recording.replay()?;
    bump(&second, &mut data)?;
    recording.replay()?;
    assert_eq!(data.to_vec()?, [3]);
    Ok(())
}
