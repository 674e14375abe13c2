#version 460
#extension GL_GOOGLE_include_directive : require
#include "twin.glsl"

CALL(Words source; WordsMut counts;, uint len;);

shared uint own[256];

void main() {
    own[LANE] = 0;
    barrier();
    uint first = gl_WorkGroupID.x * 8192 + LANE;
    uint words[32];
    [[unroll]] for (uint i = 0; i < 32; i++) words[i] = first + i * 256 < len ? source.at[first + i * 256] : 0;
    [[unroll]] for (uint i = 0; i < 32; i++) {
        if (first + i * 256 < len) atomicAdd(own[words[i] >> 24], 1);
    }
    barrier();
    atomicAdd(counts.at[LANE], own[LANE]);
}
