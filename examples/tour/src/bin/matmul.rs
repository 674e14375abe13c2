//! Multiplies two matrices through tiles of workgroup memory, with barriers.
//!
//! `khal-algorithms` has a tuned one.

use khal::{Device, Grid};
use khal_std::prelude::*;

khal::kernels!();

const TILE: usize = 16;

/// A workgroup makes one tile of `c`, and a lane one element. Matrices are stored row by row.
#[kernel(workgroup_size = [TILE, TILE])]
fn matmul<B: Backend>(
    lane: Lane<B>,
    a: &[f32],
    b: &[f32],
    c: SliceMut<B, f32>,
    shape: [usize; 3],
    a_tile: WorkgroupArray<B, f32, { TILE * TILE }>,
    b_tile: WorkgroupArray<B, f32, { TILE * TILE }>,
) {
    let [rows, depth, columns] = shape;
    let ([x, y, _], [column, row, _]) = (lane.local_id(), lane.global_id());
    let mut sum = 0.0;
    for start in (0..depth).step_by(TILE) {
        // Each lane fetches two elements, and then uses 32. Beyond an edge they are zero.
        let (in_a, in_b) = (row < rows && start + x < depth, start + y < depth && column < columns);
        a_tile.write(y * TILE + x, if in_a { a[row * depth + start + x] } else { 0.0 });
        b_tile.write(y * TILE + x, if in_b { b[(start + y) * columns + column] } else { 0.0 });
        lane.workgroup().barrier();
        for k in 0..TILE {
            sum += a_tile.read(y * TILE + k) * b_tile.read(k * TILE + x);
        }
        // No lane may overwrite the tiles while another still reads them.
        lane.workgroup().barrier();
    }
    if row < rows && column < columns {
        c.write(row * columns + column, sum);
    }
}

fn main() -> khal::Result<()> {
    let shape @ [rows, depth, columns] = [70, 50, 90];
    let wave = |len: usize, pitch: f32| Vec::from_iter((0..len).map(|n| (n as f32 * pitch).sin()));
    let (a, b) = (wave(rows * depth, 0.3), wave(depth * columns, 0.7));

    let device = Device::best()?;
    let (grid, mut c) = (Grid::covering([columns, rows]), device.zeros(rows * columns)?);
    matmul::launch(&device, grid, &device.upload(&a)?, &device.upload(&b)?, &mut c, shape)?;

    // Without `fast_math`, the same sums in the same order give the same floats on every device.
    for (at, seen) in c.to_vec()?.into_iter().enumerate() {
        let term = |k| a[at / columns * depth + k] * b[k * columns + at % columns];
        assert_eq!(seen, (0..depth).map(term).sum::<f32>());
    }
    println!("{device:?} multiplied {rows}x{depth} by {depth}x{columns}, exactly as the host does");
    Ok(())
}
