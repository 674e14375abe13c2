@group(0) @binding(4) var<storage, read> source: array<f32>;
@group(0) @binding(5) var<storage, read_write> result: array<f32>;

fn at(x: i32, y: i32) -> f32 {
  return source[y * i32(launch.values.x) + x];
}

@compute @workgroup_size(256)
fn main(place: Place) {
  let x = i32(workgroup_id(place).x * 32u + place.lane % 32u);
  let y = i32(workgroup_id(place).y * 8u + place.lane / 32u);
  let width = i32(launch.values.x);
  let height = i32(launch.values.y);
  if x >= width || y >= height {
    return;
  }
  let across = at(max(x - 1, 0), y) + at(min(x + 1, width - 1), y);
  let down = at(x, max(y - 1, 0)) + at(x, min(y + 1, height - 1));
  result[y * width + x] = 0.5 * at(x, y) + 0.125 * (across + down);
}
