use std::cell::Cell;

use khal_std::prelude::*;

struct Unique(u8, u32);

#[kernel(workgroup_size = 1)]
fn value<B: Backend>(_: Lane<B>, _value: Unique) {}

#[kernel(workgroup_size = 1)]
fn element<B: Backend>(_: Lane<B>, _flags: SliceMut<B, bool>) {}

#[kernel(workgroup_size = 1)]
fn workgroup<B: Backend>(_: Lane<B>, _tags: WorkgroupArray<B, Option<u8>, 4>) {}

#[kernel(workgroup_size = 1)]
fn cells<B: Backend>(_: Lane<B>, _cells: &[Cell<u32>]) {}

#[kernel(workgroup_size = 1)]
fn reference<B: Backend>(_: Lane<B>, _pair: (&u32, u32)) {}

fn main() {}
