//! How surfaces scatter light.

use glam::{Vec3, vec3};
use rand::prelude::*;

use crate::scene::{Hit, Ray};

pub trait Material: Sync {
    /// The tint and the direction of the ray that leaves, unless it is absorbed.
    fn scatter(&self, ray: Ray, hit: &Hit, random: &mut SmallRng) -> Option<(Vec3, Vec3)>;
}

/// A device cannot follow the host's references, so a sphere has an index into these.
pub static MATERIALS: [&dyn Material; 6] = [
    &Matte(vec3(0.5, 0.5, 0.5)),
    &Glass { index: 1.5 },
    &Metal { tint: vec3(0.8, 0.7, 0.5), blur: 0.05 },
    &Matte(vec3(0.8, 0.2, 0.1)),
    &Matte(vec3(0.1, 0.3, 0.7)),
    &Metal { tint: vec3(0.6, 0.8, 0.6), blur: 0.4 },
];

struct Matte(Vec3);

struct Metal {
    tint: Vec3,
    blur: f32,
}

struct Glass {
    index: f32,
}

fn in_unit_ball(random: &mut SmallRng) -> Vec3 {
    loop {
        let point = Vec3::from_array(random.random()) * 2.0 - 1.0;
        if point.length_squared() < 1.0 {
            return point;
        }
    }
}

impl Material for Matte {
    fn scatter(&self, _: Ray, hit: &Hit, random: &mut SmallRng) -> Option<(Vec3, Vec3)> {
        Some((self.0, hit.normal + in_unit_ball(random)))
    }
}

impl Material for Metal {
    fn scatter(&self, ray: Ray, hit: &Hit, random: &mut SmallRng) -> Option<(Vec3, Vec3)> {
        let direction = ray.direction.reflect(hit.normal) + self.blur * in_unit_ball(random);
        (direction.dot(hit.normal) > 0.0).then_some((self.tint, direction))
    }
}

impl Material for Glass {
    fn scatter(&self, ray: Ray, hit: &Hit, random: &mut SmallRng) -> Option<(Vec3, Vec3)> {
        let is_inside = ray.direction.dot(hit.normal) > 0.0;
        let (normal, ratio) =
            if is_inside { (-hit.normal, self.index) } else { (hit.normal, 1.0 / self.index) };
        let refracted = ray.direction.refract(normal, ratio);
        // Schlick's approximation.
        let reflectance = 0.04 + 0.96 * (1.0 + ray.direction.dot(normal)).powi(5);
        let reflects = refracted == Vec3::ZERO || random.random::<f32>() < reflectance;
        Some((Vec3::ONE, if reflects { ray.direction.reflect(normal) } else { refracted }))
    }
}
