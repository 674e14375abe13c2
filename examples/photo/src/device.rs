//! The host's side of the kernels: buffers, launches and timers.

use std::time::{Duration, Instant};

use khal::{Grid, Launcher, Result};

use crate::kernels::{self, BATCH, equalise_and_blur, histogram, spread_levels, tile_count};
use crate::pixel::{LEVELS, Pixel};

/// Where the time went.
pub struct Times {
    /// Making the buffers and copying the picture in.
    pub upload: Duration,
    /// The three kernels, on the device's own clock.
    pub kernels: Duration,
    pub download: Duration,
}

pub fn draw(device: &impl Launcher, size: [u32; 2]) -> Result<Vec<Pixel>> {
    let mut output = device.context().zeros(size[0] as usize * size[1] as usize)?;
    kernels::draw::launch(device, Grid::workgroups(tile_count(size)), size, &mut output)?;
    output.to_vec()
}

/// Makes the driver compile the kernels, which it does at their first launch.
pub fn warm_up(device: &impl Launcher) -> Result<()> {
    process(device, &[0], [1, 1]).map(drop)
}

pub fn process(
    device: &impl Launcher,
    pixels: &[Pixel],
    size: [u32; 2],
) -> Result<(Vec<Pixel>, Times)> {
    let context = device.context();

    let start = Instant::now();
    let input = context.upload(pixels)?;
    let (mut counts, mut levels) = (context.zeros(LEVELS)?, context.zeros(LEVELS)?);
    let mut output = context.zeros(pixels.len())?;
    context.synchronize()?;
    let upload = start.elapsed();

    let timer = context.start_timer()?;
    let batches = Grid::workgroups(pixels.len().div_ceil(BATCH));
    histogram::launch(device, batches, &input, &mut counts)?;
    spread_levels::launch(device, Grid::workgroups(1), &counts, &mut levels)?;
    let tiles = Grid::workgroups(tile_count(size));
    equalise_and_blur::launch(device, tiles, &input, size, &levels, &mut output)?;
    let kernels = timer.stop()?;

    let start = Instant::now();
    let output = output.to_vec()?;
    Ok((output, Times { upload, kernels, download: start.elapsed() }))
}
