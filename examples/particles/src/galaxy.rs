//! The simulation, which is all khal's.
//!
//! Each star is drawn by a spring to its place on an ellipse. The ellipses turn a little with their size,
//! and the spiral arms are where they crowd together. The pointer is a mass that pulls the stars away.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use khal::prelude::*;
use khal::wgpu::SharedBuffer;
use khal::{Device, Result};

/// The most stars.
pub const CAPACITY: usize = 1 << 20;

/// One element of a kernel's buffer, and one instance of `stars.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Star {
    position: [f32; 2],
    /// Its velocity, less that of its place on the ellipse.
    drift: [f32; 2],
    radius: f32,
    phase: f32,
    /// How far its ellipse is turned.
    tilt: f32,
    /// From 0 to 1. It chooses the star's size and colour.
    kind: f32,
}

/// A number from 0 to 1 that looks random.
fn random(seed: u32) -> f32 {
    let mix = |word: u32| (word ^ word >> 16).wrapping_mul(0x45d9_f3b5);
    (mix(mix(mix(seed))) >> 8) as f32 / (1 << 24) as f32
}

impl Star {
    fn new(index: u32) -> Self {
        let random = |draw: u32| random(8 * index + draw + 1);
        let radius = -0.21 * (1.0 - 0.9 * random(0)).ln() - 0.21 * (1.0 - 0.9 * random(1)).ln();
        let tilt = 5.2 * radius + 0.5 * (random(2) - random(3));
        let star = Self { radius, tilt, phase: TAU * random(4), kind: random(5), ..Self::zeroed() };
        Self { position: star.place(), ..star }
    }

    fn place(&self) -> [f32; 2] {
        let (x, y) = (1.14 * self.radius * self.phase.cos(), 0.82 * self.radius * self.phase.sin());
        let (sin, cos) = self.tilt.sin_cos();
        [x * cos - y * sin, x * sin + y * cos]
    }

    fn step(&mut self, seconds: f32, pointer: Option<[f32; 2]>) {
        let before = self.place();
        self.phase = (self.phase - seconds * 0.11 / (self.radius + 0.12)) % TAU;
        self.tilt = (self.tilt - seconds * 0.03) % TAU;
        let place = self.place();

        let towards = |point: [f32; 2]| [0, 1].map(|axis| point[axis] - self.position[axis]);
        let (home, [x, y]) = (towards(before), pointer.map_or([0.0; 2], towards));
        // It has a swirl, and is softened so that a close pass does not fling a star away.
        let pull =
            [x + 0.6 * y, y - 0.6 * x].map(|it| 0.035 * it / (x * x + y * y + 0.012).powf(1.5));
        for axis in 0..2 {
            self.drift[axis] += seconds * (1.6 * home[axis] + pull[axis] - 1.1 * self.drift[axis]);
            self.position[axis] += place[axis] - before[axis] + seconds * self.drift[axis];
        }
    }
}

/// All the stars, in a buffer that wgpu can take vertices from.
pub fn create(device: &Device) -> Result<SharedBuffer<Star>> {
    let mut stars = device.shared(CAPACITY, wgpu::BufferUsages::VERTEX)?;
    stars.par_iter_mut().enumerate().for_each(|(index, star)| *star = Star::new(index as u32))?;
    Ok(stars)
}

/// Queues a step of the first `count` stars.
pub fn step(
    stars: &mut SharedBuffer<Star>,
    count: usize,
    seconds: f32,
    pointer: Option<[f32; 2]>,
) -> Result<()> {
    // A longer step would be unstable, so a slow device runs in slow motion.
    let seconds = seconds.min(0.1);
    stars.slice_mut(..count)?.par_iter_mut().for_each(move |star| star.step(seconds, pointer))
}
