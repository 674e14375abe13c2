//! Many launches of a kernel that does almost nothing.

use std::iter::repeat_n;

use khal::{Buffer, Device, Grid};
use khal_std::prelude::*;

use crate::data::{Data, equal};
use crate::work::{Call, Work};
use crate::{Result, allocations};

const LANES: usize = 32;

#[kernel(workgroup_size = LANES)]
fn increment<B: Backend>(lane: Lane<B>, counts: SliceMut<B, u32>) {
    counts.update(lane.local_index(), |count| count + 1);
}

pub struct Launch {
    counts: Buffer<u32>,
    launches: usize,
}

impl Work for Launch {
    const NAME: &'static str = "launch";
    /// With no lead-in, neither side can queue launches before its timer starts.
    const MODIFIES_INPUT: bool = true;

    fn new(device: &Device, data: &Data) -> Result<Self> {
        let mut counts = device.zeros(LANES)?;
        // The first launch loads the kernel, which allocates.
        increment::launch(device, Grid::workgroups(1), &mut counts)?;
        Ok(Self { counts, launches: data.size(10_000, 100) })
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.counts.fill(0)
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        let before = allocations::count();
        for _ in 0..self.launches {
            increment::launch(device, Grid::workgroups(1), &mut self.counts)?;
        }
        match allocations::count() - before {
            0 => Ok(()),
            count => Err(format!("{} launches allocated {count} times", self.launches).into()),
        }
    }

    fn call(&self) -> Call {
        Call::new(&[self.counts.address()], &[self.launches])
    }

    fn check(&self, _: &Data) -> Result<()> {
        equal(&self.counts.to_vec()?, repeat_n(self.launches as u32, LANES))
    }
}

/// Each launch is followed by a read of its result.
pub struct RoundTrip(Launch);

impl Work for RoundTrip {
    const NAME: &'static str = "round_trip";
    const MODIFIES_INPUT: bool = true;

    fn new(device: &Device, data: &Data) -> Result<Self> {
        Ok(Self(Launch { launches: data.size(200, 5), ..Launch::new(device, data)? }))
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.0.reset()
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        for _ in 0..self.0.launches {
            increment::launch(device, Grid::workgroups(1), &mut self.0.counts)?;
            self.0.counts.read(&mut [0; LANES])?;
        }
        Ok(())
    }

    fn call(&self) -> Call {
        self.0.call()
    }

    fn check(&self, data: &Data) -> Result<()> {
        self.0.check(data)
    }
}
