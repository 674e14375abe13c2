use khal_std::prelude::*;
use khal_std::tile::{RegisterTile, WorkgroupTile};

#[kernel(workgroup_size = 32, targets(cpu))]
fn inner_sides_differ<B: Backend>(lane: Lane<B>, mut tile: WorkgroupTile<B, f32, 16, 32>) {
    let tile = tile.fill(|_| 1.0);
    RegisterTile::<B, f32, 16, 32>::zeros(lane).add_product(tile, tile);
}

#[kernel(workgroup_size = 32, targets(cpu))]
fn not_a_factor<B: Backend>(lane: Lane<B>, mut tile: WorkgroupTile<B, u32, 16, 16>) {
    let tile = tile.fill(|_| 1);
    RegisterTile::<B, u32, 16, 16>::zeros(lane).add_product(tile, tile);
}

fn main() {}
