// Checks an indirect grid. WebGPU would skip one that is over its limit, and say nothing.

struct Block {
  count: vec3u,
  // The host's number for these limits, which is not zero.
  number: u32,
  axis_limit: u32,
  // Zero if there is none.
  total_limit: u32,
}

struct Ruling {
  dispatch: array<u32, 3>,
  refused_number: u32,
  refused_grid: array<u32, 3>,
}

@group(0) @binding(0) var<uniform> block: Block;
@group(0) @binding(1) var<storage, read_write> ruling: Ruling;

@compute @workgroup_size(1)
fn check() {
  let count = block.count;
  ruling.dispatch = array(0u, 0u, 0u);
  if any(count == vec3u(0u)) {
    return;
  }
  let fits_in_all = block.total_limit == 0u || count.x * count.y <= block.total_limit / count.z;
  if all(count <= vec3u(block.axis_limit)) && fits_in_all {
    ruling.dispatch = array(count.x, count.y, count.z);
  } else if ruling.refused_number == 0u {
    ruling.refused_number = block.number;
    ruling.refused_grid = array(count.x, count.y, count.z);
  }
}
