use khal::Grid;
use khal_python::{Call, Result, Tensor};
use khal_std::prelude::*;

// Compiles the kernels that this library launches, for the CPU and for CUDA.
khal::kernels!();

khal_python::module!(MODULE: scaled, scale_into);

/// Runs once in each lane, and each lane takes one element.
#[kernel(workgroup_size = 256)]
fn scale<B: Backend>(lane: Lane<B>, input: &[f32], output: SliceMut<B, f32>, factor: f32) {
    let index = lane.global_index();
    if index < input.len() {
        output.write(index, input[index] * factor);
    }
}

/// Returns `input * factor`, as a tensor of the same framework and device.
#[khal_python::function]
fn scaled(call: &Call, input: &Tensor<f32>, factor: f32) -> Result<Tensor<f32>> {
    let mut output = call.empty(input.shape())?;
    scale_into(call, input, &mut output, factor)?;
    Ok(output)
}

/// Writes `input * factor` to `output`.
#[khal_python::function]
fn scale_into(
    call: &Call,
    input: &Tensor<f32>,
    output: &mut Tensor<f32>,
    factor: f32,
) -> Result<()> {
    output.expect_shape(input.shape())?;
    let grid = Grid::covering(input.len());
    Ok(scale::launch(call.device(), grid, input, output, factor)?)
}
