//! A ray tracer in ordinary Rust, with `&dyn Material`, recursion and a BVH. It writes `raytracer.ppm`.
//!
//! Its argument is the picture's width.

mod materials;
mod scene;

use std::error::Error;

use glam::{Vec3, vec3};
use khal::Device;
use rand::prelude::*;
use rayon::prelude::*;

use crate::materials::MATERIALS;
use crate::scene::{Node, Ray};

khal::kernels!();

const SAMPLES: usize = 8;

/// The light that comes back along `ray`, after at most so many more `bounces`.
fn colour(ray: Ray, scene: &[Node], bounces: u32, random: &mut SmallRng) -> Vec3 {
    let Some(hit) = scene::hit(scene, scene.len() - 1, ray, f32::INFINITY) else {
        return Vec3::ONE.lerp(vec3(0.5, 0.7, 1.0), 0.5 + 0.5 * ray.direction.y);
    };
    match MATERIALS[hit.material].scatter(ray, &hit, random).filter(|_| bounces > 0) {
        Some((tint, direction)) => {
            let next = Ray { origin: hit.point, direction: direction.normalize() };
            tint * colour(next, scene, bounces - 1, random)
        }
        None => Vec3::ZERO,
    }
}

fn pixel(index: usize, [width, height]: [usize; 2], scene: &[Node]) -> [u8; 3] {
    let mut random = SmallRng::seed_from_u64(index as u64);
    let mut sample = |_| {
        let x =
            ((index % width) as f32 + random.random::<f32>() - width as f32 / 2.0) / height as f32;
        let y = 0.15 - ((index / width) as f32 + random.random::<f32>()) / height as f32;
        let ray = Ray { origin: vec3(0.0, 2.0, 7.0), direction: vec3(x, y, -1.7).normalize() };
        colour(ray, scene, 8, &mut random)
    };
    let mean = (0..SAMPLES).map(&mut sample).sum::<Vec3>() / SAMPLES as f32;
    mean.to_array().map(|light| (light.sqrt() * 255.0) as u8)
}

fn main() -> Result<(), Box<dyn Error>> {
    let width = std::env::args().nth(1).map_or(Ok(320), |width| width.parse());
    let width: usize = width.map_err(|error| format!("the width is not a number: {error}"))?;
    let (device, size, nodes) = (Device::best()?, [width, width * 9 / 16], scene::build());

    let (scene, pixels) = (device.upload(&nodes)?, device.par_iter(0..size[0] * size[1]));
    let picture = pixels.with(&scene).map(move |(index, scene)| pixel(index, size, scene));
    let picture = picture.collect()?.to_vec()?;

    let on_host = (0..picture.len()).into_par_iter().map(|index| pixel(index, size, &nodes));
    assert!(picture == on_host.collect::<Vec<_>>(), "the host's picture differs");
    let header = format!("P6 {} {} 255\n", size[0], size[1]);
    std::fs::write("raytracer.ppm", [header.as_bytes(), picture.as_flattened()].concat())?;
    println!("{device:?} drew raytracer.ppm, which matches the host's in every byte");
    Ok(())
}
