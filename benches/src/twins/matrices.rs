//! The buffers of the problems that map one matrix of floats to another.

use khal::{Buffer, Device};
use khal_runtime::Arguments;

use crate::Result;
use crate::data::Data;
use crate::work::Call;

pub struct Matrices {
    pub input: Buffer<f32>,
    pub output: Buffer<f32>,
    /// The input's width and height.
    pub size: [usize; 2],
}

impl Matrices {
    pub fn new(device: &Device, data: &Data, size: [usize; 2]) -> Result<Self> {
        let input = device.upload(&data.floats()[..size[0] * size[1]])?;
        Ok(Self { output: device.zeros(input.len())?, input, size })
    }

    pub fn bind<'a>(&'a mut self, arguments: &mut Arguments<'a>) -> khal::Result<()> {
        arguments.input("input", (&self.input).into())?;
        arguments.output("output", (&mut self.output).into())
    }

    pub fn call(&self) -> Call {
        Call::new(&[self.input.address(), self.output.address()], &self.size)
    }
}
