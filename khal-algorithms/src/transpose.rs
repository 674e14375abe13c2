//! Transposition, through squares of workgroup memory so that reads and writes both follow rows.

use khal_runtime::{BufferSlice, BufferSliceMut, Grid, Launcher, Result};
use khal_std::prelude::*;

use crate::Algorithms;
use crate::limits::{check_element, check_shape};
use crate::tile::{LANES, share};

/// The side of a workgroup's square.
const fn side<T>() -> usize {
    check_element::<T>();
    match size_of::<T>() {
        ..=4 => 64,
        5..=16 => 32,
        _ => 8,
    }
}

#[kernel(workgroup_size = LANES)]
fn transpose_squares<B: Backend, T: Pod>(
    lane: Lane<B>,
    input: &[T],
    output: SliceMut<B, T>,
    rows: usize,
    columns: usize,
) {
    struct Square;
    // The elements of a column go in different banks: each row is longer, or with no room for that, rotated.
    let (side, is_rotated) = (const { side::<T>() }, crate::is_memory_tight::<B>());
    let stride = if is_rotated { side } else { side + 1 };
    let place = |y: usize, x: usize| y * stride + if is_rotated { (x + y) % side } else { x };
    let square = lane.workgroup().memory::<Square, T>(side * stride);
    let (index, across) = (lane.workgroup_id()[0] as u32, columns.div_ceil(side) as u32);
    let (top, left) = ((index / across) as usize * side, (index % across) as usize * side);
    let x = lane.local_index() % side;
    let y = |step: usize| (step * LANES + lane.local_index()) / side;
    for step in 0..(side * side).div_ceil(LANES) {
        // Out-of-range lanes clamp their index to the edge, so that no load is behind a branch.
        let (row, column) = ((top + y(step)).min(rows - 1), (left + x).min(columns - 1));
        if y(step) < side {
            square.write(place(y(step), x), input[row * columns + column]);
        }
    }
    share::<B>();
    for step in 0..(side * side).div_ceil(LANES) {
        if y(step) < side && left + y(step) < columns && top + x < rows {
            output.write((left + y(step)) * rows + top + x, square.read(place(x, y(step))));
        }
    }
}

impl<L: Launcher> Algorithms<L> {
    /// Sets `output` to the transpose of `input`, whose shape is `[rows, columns]`. Both are stored
    /// row by row.
    pub fn transpose<'a, T: Pod>(
        &mut self,
        input: impl Into<BufferSlice<'a, T>>,
        output: impl Into<BufferSliceMut<'a, T>>,
        [rows, columns]: [usize; 2],
    ) -> Result<()> {
        let (input, output, side) = (input.into(), output.into(), const { side::<T>() });
        check_shape("the input of `transpose`", input.len(), [rows, columns])?;
        check_shape("the output of `transpose`", output.len(), [columns, rows])?;
        let grid = Grid::workgroups(rows.div_ceil(side) * columns.div_ceil(side));
        transpose_squares::<T>::launch(&self.device, grid, input, output, rows, columns)
    }
}
