//! Moves a rayon loop to a GPU. Both call the same `step`, on particles that are not `Pod`.

use glam::{Vec3, vec3};
use khal::Device;
use khal::prelude::*;
use rand::prelude::*;
use rayon::prelude::*;

khal::kernels!();

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Spark { seconds_left: f32 },
    Ball { bounces: u16 },
}

#[derive(Clone, Debug, PartialEq)]
struct Particle {
    position: Vec3,
    velocity: Vec3,
    is_alive: bool,
    kind: Kind,
    random: SmallRng,
}

impl Particle {
    fn new(seed: u64) -> Self {
        let mut random = SmallRng::seed_from_u64(seed);
        let velocity = vec3(random.random_range(-1.0..1.0), random.random_range(2.0..6.0), 0.0);
        let kind = match random.random_bool(0.5) {
            true => Kind::Spark { seconds_left: random.random_range(0.5..3.0) },
            false => Kind::Ball { bounces: 0 },
        };
        Self { position: Vec3::ZERO, velocity, is_alive: true, kind, random }
    }

    fn step(&mut self, dt: f32) {
        if !self.is_alive {
            return;
        }
        let wind = Vec3::from_array(self.random.random()) - 0.5;
        self.velocity += (wind - 9.81 * Vec3::Y) * dt;
        self.position += self.velocity * dt;
        match &mut self.kind {
            Kind::Spark { seconds_left } => {
                *seconds_left -= dt;
                self.is_alive = *seconds_left > 0.0;
            }
            Kind::Ball { bounces } if self.position.y < 0.0 => {
                (self.position.y, self.velocity.y) = (0.0, -0.8 * self.velocity.y);
                *bounces += 1;
            }
            Kind::Ball { .. } => {}
        }
    }
}

fn main() -> khal::Result<()> {
    let (device, dt) = (Device::best()?, 0.02);
    let mut on_host = Vec::from_iter((0..2000).map(Particle::new));
    let mut particles = device.upload(&on_host)?;
    for _ in 0..100 {
        on_host.par_iter_mut().for_each(move |particle| particle.step(dt));
        particles.par_iter_mut().for_each(move |particle| particle.step(dt))?;
    }
    assert_eq!(particles.to_vec()?, on_host);

    let alive = particles.par_iter().filter(|particle| particle.is_alive).count()?;
    let energy: f32 = particles.par_iter().map(|it| it.velocity.length_squared() / 2.0).sum()?;
    println!(
        "{device:?} matches rayon in every bit: {alive} particles are alive, with {energy:.0} J"
    );
    Ok(())
}
