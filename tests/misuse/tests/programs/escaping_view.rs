use khal_std::prelude::*;

#[kernel(workgroup_size = 1, targets(cpu))]
fn keeps<B: Backend>(_: Lane<B>, input: &[u32]) {
    let _kept: &'static [u32] = input;
}

#[kernel(workgroup_size = 1, targets(cpu))]
fn asks_to_keep<B: Backend>(_: Lane<B>, _input: &'static [u32]) {}

fn main() {}
