use khal_runtime::{Buffer, Grid, Launcher};
use khal_std::prelude::*;

#[kernel(workgroup_size = 1)]
fn scale<B: Backend>(_: Lane<B>, input: &[f32], by: f32, output: SliceMut<B, f32>) {
    output.write(0, input[0] * by);
}

fn whole(device: &impl Launcher, grid: Grid, mut buffer: Buffer<f32>) {
    let _ = scale::launch(device, grid, &buffer, 2.0, &mut buffer);
}

fn ranges(device: &impl Launcher, grid: Grid, mut buffer: Buffer<f32>) {
    let input = buffer.slice(..2).unwrap();
    let _ = scale::launch(device, grid, input, 2.0, buffer.slice_mut(1..).unwrap());
}

fn main() {}
