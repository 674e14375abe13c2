//! A product of square matrices, an element for each lane, through tiles of workgroup memory.

use khal::{Buffer, Device, Grid};
use khal_runtime::Arguments;
use khal_std::prelude::*;

use crate::Result;
use crate::data::{Data, product};
use crate::work::{Call, Twin, Work};

const TILE: usize = 16;

/// The side is a multiple of the tile's.
#[kernel(workgroup_size = [TILE, TILE], fast_math)]
pub fn matmul<B: Backend>(
    lane: Lane<B>,
    a: &[f32],
    b: &[f32],
    c: SliceMut<B, f32>,
    side: u32,
    a_tile: WorkgroupArray<B, f32, { TILE * TILE }>,
    b_tile: WorkgroupArray<B, f32, { TILE * TILE }>,
) {
    let ([x, y, _], [column, row, _], side) = (lane.local_id(), lane.global_id(), side as usize);
    let mut sum = 0.0;
    for start in (0..side).step_by(TILE) {
        a_tile.write(y * TILE + x, a[row * side + start + x]);
        b_tile.write(y * TILE + x, b[(start + y) * side + column]);
        lane.workgroup().barrier();
        for k in 0..TILE {
            sum += a_tile.read(y * TILE + k) * b_tile.read(k * TILE + x);
        }
        lane.workgroup().barrier();
    }
    c.write(row * side + column, sum);
}

pub struct Matmul {
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
    side: usize,
}

impl Twin for Matmul {
    type Kernel = matmul;
}

impl Work for Matmul {
    const NAME: &'static str = "matmul";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        let side = data.size(2048, 48);
        let (a, b) = data.floats()[..2 * side * side].split_at(side * side);
        Ok(Self { a: device.upload(a)?, b: device.upload(b)?, c: device.zeros(a.len())?, side })
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.c.fill(f32::NAN)
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        let grid = Grid::covering([self.side; 2]);
        Ok(matmul::launch(device, grid, &self.a, &self.b, &mut self.c, self.side as u32)?)
    }

    fn call(&self) -> Call {
        Call::new(&[self.a.address(), self.b.address(), self.c.address()], &[self.side])
            .over([self.side / TILE; 2])
    }

    fn bind<'a>(&'a mut self, arguments: &mut Arguments<'a>) -> khal::Result<()> {
        arguments.input("a", (&self.a).into())?;
        arguments.input("b", (&self.b).into())?;
        arguments.output("c", (&mut self.c).into())
    }

    fn check(&self, data: &Data) -> Result<()> {
        let (a, b) = data.floats()[..2 * self.a.len()].split_at(self.a.len());
        product(a, b, &self.c.to_vec()?, self.side)
    }
}
