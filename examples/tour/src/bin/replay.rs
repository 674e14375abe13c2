//! Records many small launches and replays them, and lets a kernel choose the next one's grid.
//! It prints what a launch costs in each way, which means little in a debug build.

use std::time::Instant;

use khal::{Buffer, Device, Grid, LaunchGrid, Result};
use khal_std::prelude::*;

khal::kernels!();

const LAUNCHES: u32 = 100;
const REPEATS: u32 = 10;

#[kernel(workgroup_size = 1)]
fn choose_grid<B: Backend>(_: Lane<B>, lanes: u32, count: SliceMut<B, u32>) {
    count.cast::<[u32; 3]>().write(0, [lanes.div_ceil(32), 1, 1]);
}

#[kernel(workgroup_size = 32)]
fn tick<B: Backend>(lane: Lane<B>, ticks: SliceMut<B, u32>) {
    ticks.update(lane.global_index(), |ticks| ticks + 1);
}

fn many_ticks(device: &Device, grid: LaunchGrid, ticks: &mut Buffer<u32>) -> Result<()> {
    (0..LAUNCHES).try_for_each(|_| tick::launch(device, grid, &mut *ticks))
}

fn time(device: &Device, name: &str, mut work: impl FnMut() -> Result<()>) -> Result<()> {
    // The first run loads the kernel.
    work().and_then(|()| device.synchronize())?;
    let start = Instant::now();
    (0..REPEATS).try_for_each(|_| work()).and_then(|()| device.synchronize())?;
    println!("{name:<18} {:>9.2?} for each launch", start.elapsed() / (REPEATS * LAUNCHES));
    Ok(())
}

fn main() -> Result<()> {
    let device = Device::best()?;
    let (mut ticks, mut count) = (device.zeros(32)?, device.zeros(3)?);
    choose_grid::launch(&device, Grid::workgroups(1), 32, &mut count)?;

    let grids = [("direct", Grid::covering(32).into()), ("indirect", Grid::indirect(&count))];
    for (name, grid) in grids {
        time(&device, name, || many_ticks(&device, grid, &mut ticks))?;
        // Nothing runs in here. The recording borrows no buffer, and keeps each one's memory alive.
        let recording = device.record(|| many_ticks(&device, grid, &mut ticks))?;
        time(&device, &format!("{name}, replayed"), || recording.replay())?;
    }
    let expected = 4 * (1 + REPEATS) * LAUNCHES;
    assert_eq!(ticks.to_vec()?, [expected; 32]);
    println!("{device:?} counted {expected} launches");
    Ok(())
}
