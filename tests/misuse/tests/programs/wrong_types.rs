use khal_runtime::{Buffer, Grid, Launcher};
use khal_std::prelude::*;

#[kernel(workgroup_size = 1)]
fn scale<B: Backend>(_: Lane<B>, input: &[f32], by: f32, output: SliceMut<B, f32>) {
    output.write(0, input[0] * by);
}

fn launches(device: &impl Launcher, grid: Grid, words: &Buffer<u32>, a: &Buffer<f32>) {
    let mut b = device.context().zeros::<f32>(1).unwrap();
    let _wrong_element = scale::launch(device, grid, words, 2.0, &mut b);
    let _wrong_value = scale::launch(device, grid, a, 2u32, &mut b);
    let _shared_output = scale::launch(device, grid, a, 2.0, &b);
    let _host_slice = scale::launch(device, grid, &[1.0f32][..], 2.0, &mut b);
}

fn main() {}
