use khal_std::prelude::*;

#[kernel]
fn no_size<B: Backend>(_: Lane<B>) {}

#[kernel(workgroup_size = [1, 1, 1, 1])]
fn four_axes<B: Backend>(_: Lane<B>) {}

#[kernel(threads = 64)]
fn unknown<B: Backend>(_: Lane<B>) {}

#[kernel(workgroup_size = 1, targets(cpu, "toy", vulcan))]
fn misspelt<B: Backend>(_: Lane<B>) {}

fn main() {}
