@group(0) @binding(4) var<storage, read> source: array<f32>;
@group(0) @binding(5) var<storage, read_write> result: array<f32>;
var<workgroup> maxima: array<f32, 64>;
var<workgroup> sums: array<f32, 64>;

@compute @workgroup_size(256)
fn main(place: Place) {
  let width = launch.values.x;
  let start = workgroup_id(place).x * width;
  let subgroup = place.lane / lanes_in_subgroup;
  let is_first = place.lane % lanes_in_subgroup == 0u;

  var most = -3.4e38;
  for (var x = place.lane; x < width; x += 256u) {
    most = max(most, source[start + x]);
  }
  most = subgroupMax(most);
  if is_first {
    maxima[subgroup] = most;
  }
  workgroupBarrier();
  for (var i = 0u; i < 256u / lanes_in_subgroup; i++) {
    most = max(most, maxima[i]);
  }

  var sum = 0.0;
  for (var x = place.lane; x < width; x += 256u) {
    sum += exp(source[start + x] - most);
  }
  sum = subgroupAdd(sum);
  if is_first {
    sums[subgroup] = sum;
  }
  workgroupBarrier();
  sum = sums[0];
  for (var i = 1u; i < 256u / lanes_in_subgroup; i++) {
    sum += sums[i];
  }

  let scale = 1.0 / sum;
  for (var x = place.lane; x < width; x += 256u) {
    result[start + x] = exp(source[start + x] - most) * scale;
  }
}
