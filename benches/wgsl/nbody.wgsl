@group(0) @binding(4) var<storage, read> bodies: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> pulls: array<vec4f>;
var<workgroup> tile: array<vec4f, 256>;

@compute @workgroup_size(256)
fn main(place: Place) {
  let index = workgroup_id(place).x * 256u + place.lane;
  let own = bodies[index].xyz;
  var pull = vec3f();
  for (var start = 0u; start < launch.values.x; start += 256u) {
    tile[place.lane] = bodies[start + place.lane];
    workgroupBarrier();
    // WGSL has no hint to unroll, and a driver unrolls a short loop by itself.
    for (var run = 0u; run < 256u; run += 32u) {
      for (var i = 0u; i < 32u; i++) {
        let other = tile[run + i];
        let d = other.xyz - own;
        let scale = inverseSqrt(0.01 + d.x * d.x + d.y * d.y + d.z * d.z);
        pull += d * (other.w * scale * scale * scale);
      }
    }
    workgroupBarrier();
  }
  pulls[index] = vec4f(pull, 0.0);
}
