#version 460
#extension GL_GOOGLE_include_directive : require
#include "twin.glsl"

CALL(Floats a; Floats b; FloatsMut c;, uint side;);

shared float a_tile[16][16], b_tile[16][16];

void main() {
    uint x = LANE % 16, y = LANE / 16, column = gl_WorkGroupID.x * 16 + x, row = gl_WorkGroupID.y * 16 + y;
    float sum = 0;
    for (uint start = 0; start < side; start += 16) {
        a_tile[y][x] = a.at[row * side + start + x];
        b_tile[y][x] = b.at[(start + y) * side + column];
        barrier();
        [[unroll]] for (uint k = 0; k < 16; k++) sum += a_tile[y][k] * b_tile[k][x];
        barrier();
    }
    c.at[row * side + column] = sum;
}
