#version 460
#extension GL_GOOGLE_include_directive : require
#include "twin.glsl"

CALL(Floats source; FloatsMut sums;, uint len;);

shared float totals[SUBGROUPS];

void main() {
    uint first = gl_WorkGroupID.x * 4096 + LANE;
    float sum = 0;
    [[unroll]] for (uint i = 0; i < 16; i++) sum += first + i * 256 < len ? source.at[first + i * 256] : 0;
    ACROSS_WORKGROUP(sum, totals, subgroupAdd, add);
    if (LANE == 0) sums.at[gl_WorkGroupID.x] = sum;
}
