use khal_std::prelude::*;

#[kernel(workgroup_size = 1)]
fn mutable_slice<B: Backend>(_: Lane<B>, _output: &mut [u32]) {}

#[kernel(workgroup_size = 1)]
fn reference<B: Backend>(_: Lane<B>, _value: &u32) {}

#[kernel(workgroup_size = 1)]
fn returns<B: Backend>(_: Lane<B>) -> u32 {
    1
}

#[kernel(workgroup_size = 1)]
fn no_lane(_input: &[u32]) {}

#[kernel(workgroup_size = 1)]
unsafe fn not_safe<B: Backend>(_: Lane<B>) {}

#[kernel(workgroup_size = 1)]
fn named_lifetime<'a, B: Backend>(_: Lane<B>, _input: &'a [u32]) {}

fn main() {}
