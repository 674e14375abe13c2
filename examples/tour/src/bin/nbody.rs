//! Lets two discs of stars collide, and draws them. The kernel uses `glam` as it is, and shares a
//! struct and its method with the host.
//!
//! Usage: `nbody [PICTURE]`, which is `nbody.svg` unless given.

use bytemuck::{Pod, Zeroable};
use glam::{Quat, Vec3};
use khal::{Device, Grid};
use khal_std::prelude::{Backend, Lane, SliceMut, kernel};

khal::kernels!();

const STARS: usize = 256;
const STEPS: usize = 100;
const STEP: f32 = 0.04;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Star {
    position: Vec3,
    velocity: Vec3,
    mass: f32,
}

impl Star {
    /// The star one step later. Gravity is softened, so that of a star on itself is zero.
    fn pulled_by(mut self, stars: &[Star]) -> Self {
        for other in stars {
            let apart = other.position - self.position;
            let square = apart.length_squared() + 0.01;
            self.velocity += apart * (STEP * other.mass / (square * square.sqrt()));
        }
        self.position += self.velocity * STEP;
        self
    }
}

#[kernel(workgroup_size = 64)]
fn advance<B: Backend>(lane: Lane<B>, before: &[Star], after: SliceMut<B, Star>) {
    if let Some(star) = before.get(lane.global_index()) {
        after.write(lane.global_index(), star.pulled_by(before));
    }
}

/// A heavy core, and light stars that circle it.
fn disc(side: f32) -> impl Iterator<Item = Star> {
    let (position, velocity) = (Vec3::new(1.5, 0.8, 0.0) * side, Vec3::new(-0.45, 0.0, 0.0) * side);
    let circling = (1..STARS / 2).map(move |n| {
        let (turn, radius) = (Quat::from_rotation_z(n as f32 * 2.4), 0.3 + n as f32 / STARS as f32);
        let (offset, orbit) = (turn * Vec3::X * radius, turn * Vec3::Y / radius.sqrt());
        Star { position: position + offset, velocity: velocity + orbit, mass: 1e-4 }
    });
    [Star { position, velocity, mass: 1.0 }].into_iter().chain(circling)
}

fn picture(stars: &[Star]) -> String {
    let dot = |(n, star): (usize, &Star)| {
        let colour = if n < STARS / 2 { "gold" } else { "skyblue" };
        let (Vec3 { x, y, .. }, radius) = (star.position, 0.015 + 0.05 * star.mass);
        format!("<circle cx='{x:.3}' cy='{y:.3}' r='{radius:.3}' fill='{colour}'/>\n")
    };
    let dots: String = stars.iter().enumerate().map(dot).collect();
    let sky = "<rect x='-3' y='-3' width='6' height='6'/>";
    format!("<svg xmlns='http://www.w3.org/2000/svg' viewBox='-3 -3 6 6'>\n{sky}\n{dots}</svg>\n")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or("nbody.svg".to_owned());
    let stars = Vec::from_iter(disc(1.0).chain(disc(-1.0)));
    let device = Device::best()?;
    let (mut now, mut next) = (device.upload(&stars)?, device.zeros(STARS)?);
    for step in 0..STEPS {
        advance::launch(&device, Grid::covering(STARS), &now, &mut next)?;
        std::mem::swap(&mut now, &mut next);
        // Orbits are chaotic, so only the first step can be compared with the host's.
        if step == 0 {
            for (star, seen) in stars.iter().zip(now.to_vec()?) {
                assert!(seen.velocity.abs_diff_eq(star.pulled_by(&stars).velocity, 1e-4));
            }
        }
    }
    let stars = now.to_vec()?;
    let momentum: Vec3 = stars.iter().map(|star| star.velocity * star.mass).sum();
    assert!(momentum.length() < 1e-3, "the momentum is {momentum}, and was nearly zero");
    std::fs::write(&path, picture(&stars))
        .map_err(|error| format!("cannot write {path}: {error}"))?;
    println!("{device:?} moved {STARS} stars through {STEPS} steps, and drew {path}");
    Ok(())
}
