//! `y = a * x + y`, an element for each lane.

use khal::{Buffer, Device, Grid};
use khal_runtime::Arguments;
use khal_std::prelude::*;

use crate::Result;
use crate::data::{Data, close};
use crate::work::{Call, Twin, Work};

#[kernel(workgroup_size = 256, fast_math)]
pub fn saxpy<B: Backend>(lane: Lane<B>, a: f32, x: &[f32], y: SliceMut<B, f32>) {
    let i = lane.global_index();
    if i < x.len() {
        y.write(i, a * x[i] + y.read(i));
    }
}

const A: f32 = 0.75;

pub struct Saxpy {
    x: Buffer<f32>,
    y: Buffer<f32>,
    first_y: Buffer<f32>,
}

impl Twin for Saxpy {
    type Kernel = saxpy;
}

impl Work for Saxpy {
    const NAME: &'static str = "saxpy";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        let len = data.size(1 << 28, 1001);
        let x = device.upload(&data.floats()[..len])?;
        let first_y = device.upload(&data.floats()[Data::SPARE..][..len])?;
        Ok(Self { x, y: device.zeros(len)?, first_y })
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.y.copy_from(&self.first_y)
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        Ok(saxpy::launch(device, Grid::covering(self.x.len()), A, &self.x, &mut self.y)?)
    }

    fn call(&self) -> Call {
        let len = self.x.len();
        Call::new(&[self.x.address(), self.y.address()], &[len, A.to_bits() as usize])
            .over([len.div_ceil(256), 1])
    }

    fn bind<'a>(&'a mut self, arguments: &mut Arguments<'a>) -> khal::Result<()> {
        arguments.input("x", (&self.x).into())?;
        arguments.output("y", (&mut self.y).into())
    }

    fn check(&self, data: &Data) -> Result<()> {
        let pairs = data.floats()[..self.x.len()].iter().zip(&data.floats()[Data::SPARE..]);
        close(&self.y.to_vec()?, pairs.map(|(x, y)| (f64::from(A * x + y), 1e-6)))
    }
}
