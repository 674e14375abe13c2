@group(0) @binding(4) var<storage, read> source: array<f32>;
@group(0) @binding(5) var<storage, read_write> sums: array<f32>;
var<workgroup> totals: array<f32, 64>;

@compute @workgroup_size(256)
fn main(place: Place) {
  let first = workgroup_id(place).x * 4096u + place.lane;
  var sum = 0.0;
  for (var i = 0u; i < 16u; i++) {
    if first + i * 256u < launch.values.x {
      sum += source[first + i * 256u];
    }
  }
  sum = subgroupAdd(sum);
  if place.lane % lanes_in_subgroup == 0u {
    totals[place.lane / lanes_in_subgroup] = sum;
  }
  workgroupBarrier();
  if place.lane == 0u {
    for (var i = 1u; i < 256u / lanes_in_subgroup; i++) {
      sum += totals[i];
    }
    sums[workgroup_id(place).x] = sum;
  }
}
