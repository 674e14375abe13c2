use khal_std::prelude::*;

#[kernel]
fn no_size<B: Backend>(_: Lane<B>) {}

#[kernel(workgroup_size = [1, 1, 1, 1])]
fn four_axes<B: Backend>(_: Lane<B>) {}

#[kernel(threads = 64)]
fn unknown<B: Backend>(_: Lane<B>) {}

#[kernel(workgroup_size = 1, targets(cpu, "toy", vulcan))]
fn misspelt<B: Backend>(_: Lane<B>) {}

#[kernel(workgroup_size = 1, tune(TILE = [1, 2]))]
fn not_a_constant<B: Backend>(_: Lane<B>) {}

#[kernel(workgroup_size = 1, tune(M = [1], M = [2]))]
fn twice<B: Backend, const M: usize>(_: Lane<B>) {}

#[kernel(workgroup_size = 1, tune(M = []))]
fn no_candidate<B: Backend, const M: usize>(_: Lane<B>) {}

#[kernel(workgroup_size = 1, tune((M, N) = [(1, 2), 3]))]
fn uneven<B: Backend, const M: usize, const N: usize>(_: Lane<B>) {}

#[kernel(workgroup_size = 1, tune(M = [1, 2, 3, 4, 5, 6, 7, 8], N = [1, 2, 3, 4, 5, 6, 7, 8, 9]))]
fn too_many<B: Backend, const M: usize, const N: usize>(_: Lane<B>) {}

fn main() {}
