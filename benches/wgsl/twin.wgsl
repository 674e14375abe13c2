// What the twins of src/twins/ share. Each has the same algorithm and launch shape as its kernel, with
// 32-bit indices and no checks. This text goes before each.
diagnostic(off, subgroup_uniformity);

// The driver's launch block, whose arguments start with the values of `Call` in src/work.rs.
struct Launch {
  unused: vec4u,
  // A grid of more than 65,535 workgroups is several dispatches.
  first_workgroup: vec4u,
  workgroup_count: vec4u,
  dispatch_size: vec4u,
  values: vec4u,
}
@group(0) @binding(0) var<uniform> launch: Launch;

// The driver sets these.
override launch_sized_memory: u32 = 1u;
override lanes_in_subgroup: u32 = 32u;
override is_fused: u32 = 0u;
override converts_halves: u32 = 0u;
override guards_loops: u32 = 0u;
override groups_branches: u32 = 0u;

struct Place {
  @builtin(workgroup_id) workgroup: vec3u,
  @builtin(local_invocation_index) lane: u32,
}

fn workgroup_id(place: Place) -> vec2u {
  return launch.first_workgroup.xy + place.workgroup.xy;
}
