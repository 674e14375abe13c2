// Copies and fills for which WebGPU has no command. Each lane owns one word of the destination.

struct Block {
  // Offsets in the bindings, in bytes.
  destination: u32,
  source: u32,
  bytes: u32,
  word: u32,
}

@group(0) @binding(0) var<uniform> block: Block;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@group(0) @binding(2) var<storage, read> source: array<u32>;

@compute @workgroup_size(64)
fn copy(@builtin(global_invocation_id) lane: vec3u) {
  let index = block.destination / 4u + lane.x;
  if 4u * index >= block.destination + block.bytes {
    return;
  }
  var word = destination[index];
  for (var byte = 0u; byte < 4u; byte++) {
    // It wraps for a byte before the range.
    let position = 4u * index + byte - block.destination;
    if position < block.bytes {
      let at = block.source + position;
      let value = (source[at / 4u] >> (at % 4u * 8u)) & 0xffu;
      word = (word & ~(0xffu << (byte * 8u))) | (value << (byte * 8u));
    }
  }
  destination[index] = word;
}

@compute @workgroup_size(64)
fn fill(@builtin(global_invocation_id) lane: vec3u) {
  if lane.x < block.bytes / 4u {
    destination[block.destination / 4u + lane.x] = block.word;
  }
}
