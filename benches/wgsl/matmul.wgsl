@group(0) @binding(4) var<storage, read> a: array<f32>;
@group(0) @binding(5) var<storage, read> b: array<f32>;
@group(0) @binding(6) var<storage, read_write> c: array<f32>;
var<workgroup> a_tile: array<array<f32, 16>, 16>;
var<workgroup> b_tile: array<array<f32, 16>, 16>;

@compute @workgroup_size(256)
fn main(place: Place) {
  let x = place.lane % 16u;
  let y = place.lane / 16u;
  let column = workgroup_id(place).x * 16u + x;
  let row = workgroup_id(place).y * 16u + y;
  let side = launch.values.x;
  var sum = 0.0;
  for (var start = 0u; start < side; start += 16u) {
    a_tile[y][x] = a[row * side + start + x];
    b_tile[y][x] = b[(start + y) * side + column];
    workgroupBarrier();
    for (var k = 0u; k < 16u; k++) {
      sum += a_tile[y][k] * b_tile[k][x];
    }
    workgroupBarrier();
  }
  c[row * side + column] = sum;
}
