//! The product of two `f32` matrices of side 4096.

use khal::{Buffer, Device};
use khal_algorithms::Algorithms;

use crate::Result;
use crate::data::{Data, product};
use crate::work::{Call, Work};

pub struct Sgemm {
    algorithms: Algorithms<Device>,
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
    side: usize,
}

impl Work for Sgemm {
    const NAME: &'static str = "sgemm";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        let side = data.size(4096, 44);
        let (a, b) = data.floats()[..2 * side * side].split_at(side * side);
        let (a, b, c) = (device.upload(a)?, device.upload(b)?, device.zeros(side * side)?);
        Ok(Self { algorithms: Algorithms::new(device.clone()), a, b, c, side })
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.c.fill(f32::NAN)
    }

    fn run(&mut self, _: &Device) -> Result<()> {
        Ok(self.algorithms.matmul(&self.a, &self.b, &mut self.c, [self.side; 3])?)
    }

    fn call(&self) -> Call {
        Call::new(&[self.a.address(), self.b.address(), self.c.address()], &[self.side])
    }

    fn check(&self, data: &Data) -> Result<()> {
        let (a, b) = data.floats()[..2 * self.a.len()].split_at(self.a.len());
        product(a, b, &self.c.to_vec()?, self.side)
    }
}
