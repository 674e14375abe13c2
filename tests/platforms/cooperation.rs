//! Lanes that work together.

use khal::prelude::*;
use khal::{Device, Grid, Result};
use khal_std::prelude::*;

use crate::common::{assert_split, noise};

#[kernel(workgroup_size = 64)]
fn reverse_and_sum<B: Backend>(
    lane: Lane<B>,
    input: &[u32],
    output: SliceMut<B, u32>,
    total: SliceMut<B, u32>,
    tile: WorkgroupArray<B, u32, 64>,
) {
    let value = input[lane.global_index()];
    tile.write(lane.local_index(), value);
    lane.workgroup().barrier();
    output.write(lane.global_index(), tile.read(63 - lane.local_index()));
    let sum = lane.workgroup().sum(value);
    if lane.is_leader() {
        total.atomic(0).fetch_add(sum, Ordering::Relaxed);
    }
}

pub async fn barriers(device: &Device) -> Result<()> {
    let values = Vec::from_iter(noise(1024).into_iter().map(|word| word >> 12));
    let (input, grid) = (device.upload(&values)?, Grid::covering(values.len()));
    let (mut output, mut total) = (device.zeros(values.len())?, device.zeros(1)?);
    reverse_and_sum::launch(device, grid, &input, &mut output, &mut total)?;
    assert_split(device, device.cpu_mode::<reverse_and_sum>());
    let reversed = values.chunks(64).flat_map(|run| run.iter().rev().copied());
    assert_eq!(output.to_vec_async().await?, Vec::from_iter(reversed));
    assert_eq!(total.to_vec_async().await?, [values.iter().sum::<u32>()]);
    Ok(())
}

pub async fn iterator(device: &Device) -> Result<()> {
    let (values, mask) = (noise(1000), std::hint::black_box(0xFFFF));
    let mut buffer = device.upload(&values)?;
    buffer.par_iter_mut().for_each(move |word| *word &= mask)?;
    let odd: u32 = buffer.par_iter().copied().filter(|word| word % 2 == 1).sum_async().await?;
    assert_eq!(
        odd,
        values.iter().map(|word| word & mask).filter(|word| word % 2 == 1).sum::<u32>()
    );

    // Its kernels cannot be named. Only as fibers do they run the host's copy of a closure.
    buffer.par_iter_mut().for_each(|word| *word = is_device_code().into())?;
    assert_eq!(
        buffer.to_vec_async().await?,
        [u32::from(device.info().backend != "cpu-fibers"); 1000]
    );
    Ok(())
}

/// Device code finds none of the processor's optional features, and every host has these.
fn is_device_code() -> bool {
    cfg_select! {
        target_arch = "x86_64" => !std::arch::is_x86_feature_detected!("popcnt"),
        // No closure runs on the host there.
        target_family = "wasm" => true,
        _ => !std::arch::is_aarch64_feature_detected!("crc"),
    }
}
