// What the twins of src/twins/ share. Each has the same algorithm and launch shape as its kernel,
// with 32-bit indices and no checks.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 256) in;

#define BUFFER(name, access, type, align) \
    layout(buffer_reference, buffer_reference_align = align) restrict access buffer name { type at[]; }
BUFFER(Floats, readonly, float, 4);
BUFFER(FloatsMut, , float, 4);
BUFFER(Words, readonly, uint, 4);
BUFFER(WordsMut, , uint, 4);
BUFFER(Vectors, readonly, vec4, 16);
BUFFER(VectorsMut, , vec4, 16);

// The fields of `Call` in src/work.rs, at the place where the driver pushes arguments.
#define CALL(buffers, values) \
    layout(push_constant) uniform Call { layout(offset = 40) buffers layout(offset = 64) values }

#define LANE gl_LocalInvocationID.x

// The driver gives the subgroup size when it makes the pipeline, so loops over subgroups unroll.
layout(constant_id = 1) const uint WIDTH = 32;
const uint SUBGROUPS = 256 / WIDTH;

// Combines `value` from each of the 256 lanes, and gives all of them the result.
#define ACROSS_WORKGROUP(value, totals, across_subgroup, combine)                  \
    value = across_subgroup(value);                                                \
    if (subgroupElect()) totals[gl_SubgroupID] = value;                            \
    barrier();                                                                     \
    value = totals[0];                                                             \
    [[unroll]] for (uint i = 1; i < SUBGROUPS; i++) value = combine(value, totals[i])

float add(float a, float b) { return a + b; }
