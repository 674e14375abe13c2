use khal_std::View;
use khal_std::prelude::*;
use khal_std::tile::{Shape, Stages, WorkgroupTile};

#[kernel(workgroup_size = 32, targets(cpu))]
fn keeps<B: Backend>(_: Lane<B>, input: View<f32, 2>, mut stages: Stages<B, Shape<f32, 8, 8>, 2>) {
    let mut kept = None;
    stages.stream(0..2, input.tiles(|step| [step, 0]), |_, tile| kept = Some(tile));
}

#[kernel(workgroup_size = 32, targets(cpu))]
fn reads_while_refilled<B: Backend>(_: Lane<B>, mut memory: WorkgroupTile<B, f32, 8, 8>) {
    let first = memory.fill(|_| 1.0);
    memory.fill(|at| first.read(at));
}

fn main() {}
