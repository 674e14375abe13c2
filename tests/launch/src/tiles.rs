//! Tiles can be tuned, and those that a device cannot have are refused by name.

use khal::{Device, Grid, Result};
use khal_std::prelude::*;
use khal_std::tile::{RegisterTile, Shape, Stages, require_matrix_unit};
use khal_std::{View, ViewMut};

use crate::buffers::still_works;
use crate::refused;

#[kernel(workgroup_size = 32)]
fn needs_f32<B: Backend>(lane: Lane<B>) {
    require_matrix_unit::<B, f32>(lane);
}

pub fn a_missing_matrix_type_is_named(device: &Device) -> Result<()> {
    let launched = needs_f32::launch(device, Grid::workgroups(1));
    refused(launched.and_then(|()| device.synchronize()), &["no matrix unit for f32", "tiles.rs"]);
    still_works(device)
}

type Largest = Shape<u32, 256, 256>;

#[kernel(workgroup_size = 256)]
fn huge_stages<B: Backend>(
    _: Lane<B>,
    input: View<u32, 2>,
    output: SliceMut<B, u32>,
    mut stages: Stages<B, (Largest, Largest, Largest, Largest), 2>,
) {
    let tiles = || input.tiles(|step| [step, 0]);
    stages.stream(0..1, (tiles(), tiles(), tiles(), tiles()), |_, (.., last)| {
        output.write(0, last.read([0, 0]));
    });
}

pub fn too_much_memory_is_named(device: &Device) -> Result<()> {
    let (input, mut output) = (device.zeros(1)?, device.zeros(1)?);
    let launched =
        huge_stages::launch(device, Grid::workgroups(1), input.view([1, 1])?, &mut output);
    let limit = device.info().limits.workgroup_memory.to_string();
    let words = ["workgroup memory", "huge_stages", &limit];
    refused(launched.and_then(|()| device.synchronize()), &words);
    still_works(device)
}

#[kernel(workgroup_size = 32, tune((N, K) = [(16, 8), (32, 16)]))]
fn product<B: Backend, const N: usize, const K: usize>(
    lane: Lane<B>,
    a: View<f32, 2>,
    c: ViewMut<B, f32, 2>,
    mut stages: Stages<B, (Shape<f32, 16, K>, Shape<f32, K, N>), 2>,
) {
    let (column, b) = (lane.workgroup_index(), a.transposed());
    let mut sums = RegisterTile::<B, f32, 16, N>::zeros(lane);
    let sources = (a.tiles(|k| [0, k]), b.tiles(|k| [k, column]));
    stages.stream(0..a.shape()[1].div_ceil(K), sources, |_, (a, b)| sums.add_product(a, b));
    sums.store(c, [0, column]);
}

pub fn their_sizes_can_be_tuned(device: &Device) -> Result<()> {
    let (a, mut c) = (device.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?, device.zeros(4)?);
    let grid = |n, _| Grid::workgroups(2usize.div_ceil(n));
    product::launch_tuned(device, grid, a.view([2, 3])?, c.view_mut([2, 2])?)?;
    assert_eq!(c.to_vec()?, [14.0, 32.0, 32.0, 77.0]);
    Ok(())
}
