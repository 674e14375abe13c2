use khal::{Device, Grid};
use khal_std::prelude::*;

// Compiles the kernels that this program launches, for every device.
khal::kernels!();

/// Runs once in each lane, and each lane takes one element.
#[kernel(workgroup_size = 256)]
fn scale<B: Backend>(lane: Lane<B>, input: &[f32], output: SliceMut<B, f32>, factor: f32) {
    let index = lane.global_index();
    if index < input.len() {
        output.write(index, input[index] * factor);
    }
}

fn scaled(device: &Device, values: &[f32], factor: f32) -> khal::Result<Vec<f32>> {
    let input = device.upload(values)?;
    let mut output = device.zeros::<f32>(values.len())?;
    let grid = Grid::covering(values.len());
    scale::launch(device, grid, &input, &mut output, factor)?;
    output.to_vec()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // KHAL_DEVICE=cpu, cuda, vulkan or webgpu overrides the choice.
    let device = Device::best()?;
    let result = scaled(&device, &[1.0, 2.0, 3.0], 2.0)?;
    println!("{}: {result:?}", device.info());
    Ok(())
}

#[test]
fn every_device_scales() -> khal::Result<()> {
    let values: Vec<f32> = (0..1000).map(|i| i as f32).collect();
    let expected: Vec<f32> = values.iter().map(|value| value * 0.5).collect();
    for device in Device::all()? {
        let result = scaled(&device, &values, 0.5)?;
        assert_eq!(result, expected, "on {}", device.info());
    }
    Ok(())
}
