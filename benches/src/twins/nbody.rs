//! The gravitational pull of all bodies on each, with tiles of bodies in workgroup memory.

use khal::{Buffer, Device, Grid};
use khal_runtime::Arguments;
use khal_std::prelude::*;

use crate::Result;
use crate::data::{Data, close, pull};
use crate::work::{Call, Twin, Work};

/// A position and a mass, or an acceleration and a zero.
type Body = Packed<f32, 4>;

const SOFTENING: f32 = 0.01;

#[kernel(workgroup_size = 256, fast_math)]
pub fn nbody<B: Backend>(
    lane: Lane<B>,
    bodies: &[Body],
    pulls: SliceMut<B, Body>,
    tile: WorkgroupArray<B, Body, 256>,
) {
    let Packed([x, y, z, _]) = bodies[lane.global_index()];
    let mut pull = [0.0; 4];
    for others in bodies.chunks_exact(256) {
        tile.write(lane.local_index(), others[lane.local_index()]);
        lane.workgroup().barrier();
        for Packed(other) in (0..256).map(|index| tile.read(index)) {
            khal_std::hint::unroll_by::<32>();
            let (dx, dy, dz) = (other[0] - x, other[1] - y, other[2] - z);
            let inverse = 1.0 / (SOFTENING + dx * dx + dy * dy + dz * dz).sqrt();
            let strength = other[3] * inverse * inverse * inverse;
            pull[0] += dx * strength;
            pull[1] += dy * strength;
            pull[2] += dz * strength;
        }
        lane.workgroup().barrier();
    }
    pulls.write(lane.global_index(), Packed(pull));
}

pub struct Nbody {
    bodies: Buffer<Body>,
    pulls: Buffer<Body>,
}

impl Twin for Nbody {
    type Kernel = nbody;
}

impl Work for Nbody {
    const NAME: &'static str = "nbody";

    fn new(device: &Device, data: &Data) -> Result<Self> {
        let floats = data.floats().as_chunks().0.iter();
        let bodies: Vec<_> = floats.take(data.size(1 << 17, 512)).copied().map(Packed).collect();
        Ok(Self { bodies: device.upload(&bodies)?, pulls: device.zeros(bodies.len())? })
    }

    fn reset(&mut self) -> khal::Result<()> {
        self.pulls.fill(Packed([f32::NAN; 4]))
    }

    fn run(&mut self, device: &Device) -> Result<()> {
        Ok(nbody::launch(device, Grid::covering(self.bodies.len()), &self.bodies, &mut self.pulls)?)
    }

    fn call(&self) -> Call {
        Call::new(&[self.bodies.address(), self.pulls.address()], &[self.bodies.len()])
            .over([self.bodies.len() / 256, 1])
    }

    /// The host works out a sample of the bodies. The rest need only have been written.
    fn bind<'a>(&'a mut self, arguments: &mut Arguments<'a>) -> khal::Result<()> {
        arguments.input("bodies", (&self.bodies).into())?;
        arguments.output("pulls", (&mut self.pulls).into())
    }

    fn check(&self, data: &Data) -> Result<()> {
        let bodies = &data.floats().as_chunks::<4>().0[..self.bodies.len()];
        let expected = bodies.iter().enumerate().flat_map(|(index, body)| {
            if index % (bodies.len() / 256 + 1) != 0 {
                return [(0.0, f64::MAX); 4];
            }
            pull(body, bodies, SOFTENING).map(|value| (value, 2e-6 * bodies.len() as f64))
        });
        close(&self.pulls.cast()?.to_vec()?, expected)
    }
}
