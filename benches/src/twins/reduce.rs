//! The sum of each tile of floats, through subgroup sums.

use khal::{Buffer, Device, Grid};
use khal_runtime::Arguments;
use khal_std::prelude::*;

use crate::Result;
use crate::data::{Data, close};
use crate::work::{Call, Twin, Work};

const TILE: usize = 256 * 16;

#[kernel(workgroup_size = 256)]
pub fn reduce<B: Backend>(lane: Lane<B>, input: &[f32], sums: SliceMut<B, f32>) {
    let first = lane.workgroup_index() * TILE + lane.local_index();
    let own: f32 = (0..TILE / 256).filter_map(|step| input.get(first + step * 256)).sum();
    let total = lane.workgroup().sum(own);
    if lane.is_leader() {
        sums.write(lane.workgroup_index(), total);
    }
}

pub struct Reduce {
    input: Buffer<f32>,
    sums: Buffer<f32>,
}

impl Twin for Reduce {
    type Kernel = reduce;
}

impl Work for Reduce {
    const NAME: &'static str = "reduce";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        let input = device.upload(&data.floats()[..data.size(1 << 28, 10_001)])?;
        Ok(Self { sums: device.zeros(input.len().div_ceil(TILE))?, input })
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.sums.fill(f32::NAN)
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        Ok(reduce::launch(device, Grid::workgroups(self.sums.len()), &self.input, &mut self.sums)?)
    }

    fn call(&self) -> Call {
        Call::new(&[self.input.address(), self.sums.address()], &[self.input.len()])
            .over([self.sums.len(), 1])
    }

    fn bind<'a>(&'a mut self, arguments: &mut Arguments<'a>) -> khal::Result<()> {
        arguments.input("input", (&self.input).into())?;
        arguments.output("sums", (&mut self.sums).into())
    }

    fn check(&self, data: &Data) -> Result<()> {
        let sum = |tile: &[f32]| (tile.iter().map(|&value| f64::from(value)).sum(), 1e-3);
        close(&self.sums.to_vec()?, data.floats()[..self.input.len()].chunks(TILE).map(sum))
    }
}
