//! A transpose through padded tiles of workgroup memory.

use khal::{Device, Grid};
use khal_runtime::Arguments;
use khal_std::prelude::*;

use super::matrices::Matrices;
use crate::Result;
use crate::data::{Data, equal};
use crate::work::{Call, Twin, Work};

#[kernel(workgroup_size = [32, 8])]
pub fn transpose<B: Backend>(
    lane: Lane<B>,
    input: &[f32],
    output: SliceMut<B, f32>,
    width: u32,
    height: u32,
    tile: WorkgroupArray<B, f32, { 32 * 33 }>,
) {
    let (width, height) = (width as usize, height as usize);
    let ([x, y, _], [left, top, _]) = (lane.local_id(), lane.workgroup_id().map(|id| id * 32));
    for row in (0..4).map(|step| y + step * 8) {
        if left + x < width && top + row < height {
            tile.write(row * 33 + x, input[(top + row) * width + left + x]);
        }
    }
    lane.workgroup().barrier();
    for row in (0..4).map(|step| y + step * 8) {
        if top + x < height && left + row < width {
            output.write((left + row) * height + top + x, tile.read(x * 33 + row));
        }
    }
}

pub struct Transpose(Matrices);

impl Transpose {
    fn workgroups(&self) -> [usize; 2] {
        self.0.size.map(|side| side.div_ceil(32))
    }
}

impl Twin for Transpose {
    type Kernel = transpose;
}

impl Work for Transpose {
    const NAME: &'static str = "transpose";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        Matrices::new(device, data, data.size([8192, 8192], [70, 45])).map(Self)
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.0.output.fill(f32::NAN)
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        let grid = Grid::workgroups(self.workgroups());
        let [width, height] = self.0.size.map(|side| side as u32);
        Ok(transpose::launch(device, grid, &self.0.input, &mut self.0.output, width, height)?)
    }

    fn call(&self) -> Call {
        self.0.call().over(self.workgroups())
    }

    fn bind<'a>(&'a mut self, arguments: &mut Arguments<'a>) -> khal::Result<()> {
        self.0.bind(arguments)
    }

    fn check(&self, data: &Data) -> Result<()> {
        let (input, [width, height]) = (data.floats(), self.0.size);
        let column = |x| (0..height).map(move |y| input[y * width + x]);
        equal(&self.0.output.to_vec()?, (0..width).flat_map(column))
    }
}
