@group(0) @binding(4) var<storage, read> source: array<u32>;
@group(0) @binding(5) var<storage, read_write> counts: array<atomic<u32>>;
var<workgroup> own: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn main(place: Place) {
  atomicStore(&own[place.lane], 0u);
  workgroupBarrier();
  let first = workgroup_id(place).x * 8192u + place.lane;
  var words: array<u32, 32>;
  for (var i = 0u; i < 32u; i++) {
    if first + i * 256u < launch.values.x {
      words[i] = source[first + i * 256u];
    }
  }
  for (var i = 0u; i < 32u; i++) {
    if first + i * 256u < launch.values.x {
      atomicAdd(&own[words[i] >> 24u], 1u);
    }
  }
  workgroupBarrier();
  atomicAdd(&counts[place.lane], atomicLoad(&own[place.lane]));
}
