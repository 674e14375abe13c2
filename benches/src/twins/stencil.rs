//! A five-point stencil that repeats the edge.

use khal::{Device, Grid};
use khal_runtime::Arguments;
use khal_std::prelude::*;

use super::matrices::Matrices;
use crate::Result;
use crate::data::{Data, close};
use crate::work::{Call, Twin, Work};

#[kernel(workgroup_size = [32, 8], fast_math)]
pub fn stencil<B: Backend>(
    lane: Lane<B>,
    input: &[f32],
    output: SliceMut<B, f32>,
    width: u32,
    height: u32,
) {
    let ([x, y, _], width, height) = (lane.global_id(), width as usize, height as usize);
    if x < width && y < height {
        output.write(y * width + x, smooth(input, [x, y], [width, height]));
    }
}

fn smooth(input: &[f32], [x, y]: [usize; 2], [width, height]: [usize; 2]) -> f32 {
    let at = |x: usize, y: usize| input[y * width + x];
    let across = at(x.saturating_sub(1), y) + at((x + 1).min(width - 1), y);
    let down = at(x, y.saturating_sub(1)) + at(x, (y + 1).min(height - 1));
    0.5 * at(x, y) + 0.125 * (across + down)
}

pub struct Stencil(Matrices);

impl Stencil {
    fn workgroups(&self) -> [usize; 2] {
        [self.0.size[0].div_ceil(32), self.0.size[1].div_ceil(8)]
    }
}

impl Twin for Stencil {
    type Kernel = stencil;
}

impl Work for Stencil {
    const NAME: &'static str = "stencil";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        Matrices::new(device, data, data.size([8192, 8192], [70, 21])).map(Self)
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.0.output.fill(f32::NAN)
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        let grid = Grid::workgroups(self.workgroups());
        let [width, height] = self.0.size.map(|side| side as u32);
        Ok(stencil::launch(device, grid, &self.0.input, &mut self.0.output, width, height)?)
    }

    fn call(&self) -> Call {
        self.0.call().over(self.workgroups())
    }

    fn bind<'a>(&'a mut self, arguments: &mut Arguments<'a>) -> khal::Result<()> {
        self.0.bind(arguments)
    }

    fn check(&self, data: &Data) -> Result<()> {
        let (input, [width, height]) = (data.floats(), self.0.size);
        let point = move |x, y| (smooth(input, [x, y], [width, height]).into(), 1e-6);
        let row = |y| (0..width).map(move |x| point(x, y));
        close(&self.0.output.to_vec()?, (0..height).flat_map(row))
    }
}
