@group(0) @binding(4) var<storage, read> source: array<f32>;
@group(0) @binding(5) var<storage, read_write> result: array<f32>;
var<workgroup> tile: array<array<f32, 33>, 32>;

@compute @workgroup_size(256)
fn main(place: Place) {
  let x = place.lane % 32u;
  let y = place.lane / 32u;
  let left = workgroup_id(place).x * 32u;
  let top = workgroup_id(place).y * 32u;
  let width = launch.values.x;
  let height = launch.values.y;
  for (var i = 0u; i < 4u; i++) {
    let row = y + i * 8u;
    if left + x < width && top + row < height {
      tile[row][x] = source[(top + row) * width + left + x];
    }
  }
  workgroupBarrier();
  for (var i = 0u; i < 4u; i++) {
    let row = y + i * 8u;
    if top + x < height && left + row < width {
      result[(left + row) * height + top + x] = tile[x][row];
    }
  }
}
