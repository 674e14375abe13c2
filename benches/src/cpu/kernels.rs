//! Six kernels as a GPU programmer would write them. `opencl/kernels.cl` and `khal-peer/` have the
//! same ones, with the same launch shapes.

use khal_std::prelude::*;

pub const GROUP: usize = 256;
pub const TILE: usize = 16;
pub const SCALE: f32 = 0.75;
pub const SOFTENING: f32 = 0.01;

#[kernel(workgroup_size = GROUP, fast_math, targets(cpu))]
pub fn saxpy<B: Backend>(lane: Lane<B>, x: &[f32], y: SliceMut<B, f32>) {
    let i = lane.global_index();
    if i < x.len() {
        y.write(i, SCALE * x[i] + y.read(i));
    }
}

#[kernel(workgroup_size = GROUP, fast_math, targets(cpu))]
pub fn tree_reduce<B: Backend>(
    lane: Lane<B>,
    input: &[f32],
    sums: SliceMut<B, f32>,
    partial: WorkgroupArray<B, f32, GROUP>,
) {
    let own = lane.local_index();
    partial.write(own, input[lane.global_index()]);
    lane.workgroup().barrier();
    let mut stride = GROUP / 2;
    while stride > 0 {
        if own < stride {
            partial.write(own, partial.read(own) + partial.read(own + stride));
        }
        lane.workgroup().barrier();
        stride /= 2;
    }
    if own == 0 {
        sums.write(lane.workgroup_index(), partial.read(0));
    }
}

/// Hillis and Steele's inclusive scan of each workgroup's elements.
#[kernel(workgroup_size = GROUP, fast_math, targets(cpu))]
pub fn block_scan<B: Backend>(
    lane: Lane<B>,
    input: &[f32],
    output: SliceMut<B, f32>,
    partial: WorkgroupArray<B, f32, GROUP>,
) {
    let own = lane.local_index();
    partial.write(own, input[lane.global_index()]);
    lane.workgroup().barrier();
    let mut step = 1;
    while step < GROUP {
        let before = if own >= step { partial.read(own - step) } else { 0.0 };
        lane.workgroup().barrier();
        partial.write(own, partial.read(own) + before);
        lane.workgroup().barrier();
        step *= 2;
    }
    output.write(lane.global_index(), partial.read(own));
}

#[kernel(workgroup_size = [TILE, TILE], fast_math, targets(cpu))]
pub fn matmul<B: Backend>(
    lane: Lane<B>,
    a: &[f32],
    b: &[f32],
    c: SliceMut<B, f32>,
    side: usize,
    a_tile: WorkgroupArray<B, f32, { TILE * TILE }>,
    b_tile: WorkgroupArray<B, f32, { TILE * TILE }>,
) {
    let ([x, y, _], [column, row, _]) = (lane.local_id(), lane.global_id());
    let mut sum = 0.0;
    for start in (0..side).step_by(TILE) {
        a_tile.write(y * TILE + x, a[row * side + start + x]);
        b_tile.write(y * TILE + x, b[(start + y) * side + column]);
        lane.workgroup().barrier();
        for k in 0..TILE {
            sum += a_tile.read(y * TILE + k) * b_tile.read(k * TILE + x);
        }
        lane.workgroup().barrier();
    }
    c.write(row * side + column, sum);
}

/// Five points, with the edge repeated.
#[kernel(workgroup_size = [32, 8], fast_math, targets(cpu))]
pub fn stencil<B: Backend>(lane: Lane<B>, input: &[f32], output: SliceMut<B, f32>, side: usize) {
    let [x, y, _] = lane.global_id();
    if x < side && y < side {
        output.write(y * side + x, smooth(input, x, y, side));
    }
}

#[inline]
pub fn smooth(input: &[f32], x: usize, y: usize, side: usize) -> f32 {
    let at = |x: usize, y: usize| input[y * side + x];
    let across = at(x.saturating_sub(1), y) + at((x + 1).min(side - 1), y);
    let down = at(x, y.saturating_sub(1)) + at(x, (y + 1).min(side - 1));
    0.5 * at(x, y) + 0.125 * (across + down)
}

/// A body is a position and a mass, and a pull is an acceleration and a zero.
#[kernel(workgroup_size = GROUP, fast_math, targets(cpu))]
pub fn nbody<B: Backend>(lane: Lane<B>, bodies: &[[f32; 4]], pulls: SliceMut<B, [f32; 4]>) {
    let [x, y, z, _] = bodies[lane.global_index()];
    let mut pull = [0.0; 4];
    for other in bodies {
        let (dx, dy, dz) = (other[0] - x, other[1] - y, other[2] - z);
        let inverse = 1.0 / (SOFTENING + dx * dx + dy * dy + dz * dz).sqrt();
        let strength = other[3] * inverse * inverse * inverse;
        pull[0] += dx * strength;
        pull[1] += dy * strength;
        pull[2] += dz * strength;
    }
    pulls.write(lane.global_index(), pull);
}
