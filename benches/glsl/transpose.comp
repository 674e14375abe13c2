#version 460
#extension GL_GOOGLE_include_directive : require
#include "twin.glsl"

CALL(Floats source; FloatsMut target;, uint width; uint height;);

shared float tile[32][33];

void main() {
    uint x = LANE % 32, y = LANE / 32, left = gl_WorkGroupID.x * 32, top = gl_WorkGroupID.y * 32;
    [[unroll]] for (uint i = 0; i < 4; i++) {
        uint row = y + i * 8;
        if (left + x < width && top + row < height) tile[row][x] = source.at[(top + row) * width + left + x];
    }
    barrier();
    [[unroll]] for (uint i = 0; i < 4; i++) {
        uint row = y + i * 8;
        if (top + x < height && left + row < width) target.at[(left + row) * height + top + x] = tile[x][row];
    }
}
