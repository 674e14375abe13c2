@group(0) @binding(4) var<storage, read> x: array<f32>;
@group(0) @binding(5) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(256)
fn main(place: Place) {
  let i = workgroup_id(place).x * 256u + place.lane;
  if i < launch.values.x {
    y[i] = bitcast<f32>(launch.values.y) * x[i] + y[i];
  }
}
