//! The softmax of each row, a workgroup for each.

use khal::{Device, Grid};
use khal_runtime::Arguments;
use khal_std::prelude::*;

use super::matrices::Matrices;
use crate::Result;
use crate::data::{Data, close};
use crate::work::{Call, Twin, Work};

#[kernel(workgroup_size = 256, fast_math)]
pub fn softmax<B: Backend>(lane: Lane<B>, input: &[f32], output: SliceMut<B, f32>, width: u32) {
    let (width, workgroup) = (width as usize, lane.workgroup());
    let start = lane.workgroup_index() * width;
    let (row, output) = (&input[start..start + width], output.slice(start..start + width));
    let columns = || (lane.local_index()..width).step_by(256);
    let max = workgroup.max(columns().map(|x| row[x]).fold(f32::MIN, f32::max));
    let scale = 1.0 / workgroup.sum(columns().map(|x| (row[x] - max).exp()).sum::<f32>());
    for x in columns() {
        output.write(x, (row[x] - max).exp() * scale);
    }
}

pub struct Softmax(Matrices);

impl Softmax {
    fn workgroups(&self) -> [usize; 2] {
        [self.0.size[1], 1]
    }
}

impl Twin for Softmax {
    type Kernel = softmax;
}

impl Work for Softmax {
    const NAME: &'static str = "softmax";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        Matrices::new(device, data, data.size([4096, 16_384], [700, 3])).map(Self)
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.0.output.fill(f32::NAN)
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        let grid = Grid::workgroups(self.workgroups());
        let [width, _] = self.0.size.map(|side| side as u32);
        Ok(softmax::launch(device, grid, &self.0.input, &mut self.0.output, width)?)
    }

    fn call(&self) -> Call {
        self.0.call().over(self.workgroups())
    }

    fn bind<'a>(&'a mut self, arguments: &mut Arguments<'a>) -> khal::Result<()> {
        self.0.bind(arguments)
    }

    fn check(&self, data: &Data) -> Result<()> {
        let (input, [width, height]) = (data.floats(), self.0.size);
        let rows = input[..width * height].chunks(width).flat_map(|row| {
            let powers: Vec<f64> = row.iter().map(|value| value.exp().into()).collect();
            let sum: f64 = powers.iter().sum();
            powers.into_iter().map(move |power| (power / sum, 2e-5 * power / sum))
        });
        close(&self.0.output.to_vec()?, rows)
    }
}
