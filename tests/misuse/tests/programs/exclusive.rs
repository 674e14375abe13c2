//! No two lanes get one `&mut`, and none shares a type that a race could tear.

use std::cell::Cell;

use khal::prelude::*;
use khal_std::prelude::*;

#[derive(Clone, Copy)]
enum Shape {
    Point,
    Ball(f32),
}

#[kernel(workgroup_size = 1)]
fn two<B: Backend>(_: Lane<B>, _first: Own<Shape>, _second: Own<Shape>, _all: &[Shape]) {}

fn borrows(device: &khal::Device, mut shapes: khal::Buffer<Shape>, other: khal::Buffer<Shape>) {
    _ = two::launch(device, khal::Grid::covering(1), &mut shapes, &mut shapes, &other);
    _ = shapes.par_iter_mut().zip(&mut shapes).for_each(|_| {});
    _ = shapes.par_iter_mut().with(&shapes).for_each(|_| {});
}

fn captures(shapes: khal::Buffer<Shape>, mut count: u32, scale: &f32) {
    _ = shapes.par_iter().for_each(move |_| count += 1);
    _ = shapes.par_iter().map(move |_| *scale).max_by(f32::total_cmp);
}

fn escapes(mut shapes: khal::Buffer<Shape>) {
    _ = shapes.par_iter_mut().map(|shape| shape).count();
}

fn shares(mut shapes: khal::Buffer<Shape>, numbers: khal::Buffer<u32>) {
    _ = numbers.par_iter().with(&mut shapes);
}

fn cells(numbers: khal::Buffer<u32>, cell: Cell<u32>) {
    _ = numbers.par_iter().for_each(move |number| cell.set(*number));
}

fn buffers(numbers: khal::Buffer<u32>, table: khal::Buffer<u32>) {
    _ = numbers.par_iter().for_each(move |_| _ = &table);
}

fn filters(numbers: khal::Buffer<u32>) {
    _ = numbers.par_iter().filter(|number| **number > 0).enumerate();
}

fn main() {}

fn narrows<'a>(
    functions: khal::BufferSliceMut<'a, for<'x> fn(&'x u8)>,
) -> khal::BufferSliceMut<'a, fn(&'static u8)> {
    functions
}
