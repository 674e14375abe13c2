//! Counts of the top bytes of words, first in workgroup memory.

use khal::{Buffer, Device, Grid};
use khal_runtime::Arguments;
use khal_std::prelude::*;

use crate::Result;
use crate::data::{Data, equal};
use crate::work::{Call, Twin, Work};

const TILE: usize = 256 * 32;

#[kernel(workgroup_size = 256)]
pub fn histogram<B: Backend>(
    lane: Lane<B>,
    input: &[u32],
    counts: SliceMut<B, u32>,
    own: WorkgroupArray<B, u32, 256>,
) {
    let bin = lane.local_index();
    own.write(bin, 0);
    lane.workgroup().barrier();
    let first = lane.workgroup_index() * TILE + lane.local_index();
    // All the loads start before the first atomic, since none can be moved above it.
    let words: [u32; TILE / 256] =
        std::array::from_fn(|step| input.get(first + step * 256).copied().unwrap_or(0));
    for (step, word) in words.iter().enumerate() {
        if first + step * 256 < input.len() {
            own.atomic((word >> 24) as usize).fetch_add(1, Ordering::Relaxed);
        }
    }
    lane.workgroup().barrier();
    counts.atomic(bin).fetch_add(own.read(bin), Ordering::Relaxed);
}

pub struct Histogram {
    input: Buffer<u32>,
    counts: Buffer<u32>,
}

impl Twin for Histogram {
    type Kernel = histogram;
}

impl Work for Histogram {
    const NAME: &'static str = "histogram";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        let input = device.upload(&data.words()[..data.size(1 << 27, 20_001)])?;
        Ok(Self { input, counts: device.zeros(256)? })
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.counts.fill(0)
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        let grid = Grid::workgroups(self.input.len().div_ceil(TILE));
        Ok(histogram::launch(device, grid, &self.input, &mut self.counts)?)
    }

    fn call(&self) -> Call {
        Call::new(&[self.input.address(), self.counts.address()], &[self.input.len()])
            .over([self.input.len().div_ceil(TILE), 1])
    }

    fn bind<'a>(&'a mut self, arguments: &mut Arguments<'a>) -> khal::Result<()> {
        arguments.input("input", (&self.input).into())?;
        arguments.output("counts", (&mut self.counts).into())
    }

    fn check(&self, data: &Data) -> Result<()> {
        let mut counts = [0; 256];
        for word in &data.words()[..self.input.len()] {
            counts[(word >> 24) as usize] += 1;
        }
        equal(&self.counts.to_vec()?, counts.into_iter())
    }
}
