//! Spheres in a bounding volume hierarchy.

use glam::{Vec3, vec3};
use rand::prelude::*;

use crate::materials::MATERIALS;

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: Vec3,
    /// Its length is one.
    pub direction: Vec3,
}

pub struct Hit {
    distance: f32,
    pub point: Vec3,
    pub normal: Vec3,
    pub material: usize,
}

#[derive(Clone, Copy)]
pub struct Sphere {
    centre: Vec3,
    radius: f32,
    material: usize,
}

/// Children come before their parents, so the root is last.
#[derive(Clone, Copy)]
pub enum Node {
    Leaf(Sphere),
    Branch { low: Vec3, high: Vec3, children: [usize; 2] },
}

/// The nearest hit below the node at `index`, if it is within `limit`.
pub fn hit(nodes: &[Node], index: usize, ray: Ray, limit: f32) -> Option<Hit> {
    match nodes[index] {
        Node::Leaf(sphere) => sphere.hit(ray, limit),
        Node::Branch { low, high, children: [left, right] } => {
            let [a, b] = [low, high].map(|corner| (corner - ray.origin) / ray.direction);
            if a.min(b).max_element().max(0.0) > a.max(b).min_element().min(limit) {
                return None;
            }
            let first = hit(nodes, left, ray, limit);
            hit(nodes, right, ray, first.as_ref().map_or(limit, |it| it.distance)).or(first)
        }
    }
}

impl Sphere {
    fn hit(self, ray: Ray, limit: f32) -> Option<Hit> {
        let Self { centre, radius, material } = self;
        let along = (centre - ray.origin).dot(ray.direction);
        let square = along * along - centre.distance_squared(ray.origin) + radius * radius;
        let half = (square > 0.0).then(|| square.sqrt())?;
        let distance =
            [along - half, along + half].into_iter().find(|it| (1e-3..limit).contains(it))?;
        let point = ray.origin + distance * ray.direction;
        Some(Hit { distance, point, normal: (point - centre) / radius, material })
    }
}

pub fn build() -> Vec<Node> {
    let sphere =
        |x, z, radius: f32, material| Sphere { centre: vec3(x, radius, z), radius, material };
    let ground = Sphere { centre: vec3(0.0, -100.0, 0.0), radius: 100.0, material: 0 };
    let mut spheres = vec![
        ground,
        sphere(0.0, 0.0, 1.0, 1),
        sphere(2.2, -1.0, 1.0, 2),
        sphere(-2.2, -1.0, 1.0, 3),
    ];
    let mut random = SmallRng::seed_from_u64(1);
    for cell in 0..40 {
        let [x, z] = [cell % 10, cell / 10].map(|at| at as f32 + random.random_range(0.0..0.6));
        spheres.push(sphere(
            x * 0.8 - 4.0,
            z * 0.7 + 1.2,
            0.14,
            random.random_range(1..MATERIALS.len()),
        ));
    }
    let mut nodes = Vec::new();
    split(&mut spheres, &mut nodes);
    nodes
}

/// Adds the nodes for `spheres`, and gives the index of their root.
fn split(spheres: &mut [Sphere], nodes: &mut Vec<Node>) -> usize {
    let node = if let [only] = spheres {
        Node::Leaf(*only)
    } else {
        let low = spheres.iter().fold(Vec3::MAX, |low, it| low.min(it.centre - it.radius));
        let high = spheres.iter().fold(Vec3::MIN, |high, it| high.max(it.centre + it.radius));
        let axis = (high - low).max_position();
        spheres.sort_by(|a, b| a.centre[axis].total_cmp(&b.centre[axis]));
        let (left, right) = spheres.split_at_mut(spheres.len() / 2);
        Node::Branch { low, high, children: [split(left, nodes), split(right, nodes)] }
    };
    nodes.push(node);
    nodes.len() - 1
}
