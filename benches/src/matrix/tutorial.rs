use half::bf16;
use khal::{BufferView, BufferViewMut, Device, Grid};
use khal_std::prelude::*;
use khal_std::tile::{RegisterTile, Shape, Stages};
use khal_std::{View, ViewMut};

const ROWS: usize = 128;
const COLUMNS: usize = 256;
const STEP: usize = 32;

#[kernel(workgroup_size = 256)]
fn product<B: Backend>(
    lane: Lane<B>,
    a: View<bf16, 2>,
    b: View<bf16, 2>,
    c: ViewMut<B, bf16, 2>,
    mut stages: Stages<B, (Shape<bf16, ROWS, STEP>, Shape<bf16, STEP, COLUMNS>), 8>,
) {
    let ([row, column, _], [_, inner]) = (lane.workgroup_id(), a.shape());
    let mut sums = RegisterTile::<B, f32, ROWS, COLUMNS>::zeros(lane);
    let sources = (a.tiles(|k| [row, k]), b.tiles(|k| [k, column]));
    stages.stream(0..inner.div_ceil(STEP), sources, |_, (a, b)| sums.add_product(a, b));
    sums.store_with(c, [row, column], |_, sum| bf16::from_f32(sum));
}

pub fn multiply(
    device: &Device,
    [a, b]: [BufferView<bf16, 2>; 2],
    c: BufferViewMut<bf16, 2>,
) -> khal::Result<()> {
    let [rows, columns] = c.shape();
    let grid = Grid::workgroups([rows.div_ceil(ROWS), columns.div_ceil(COLUMNS)]);
    product::launch(device, grid, a, b, c)
}
