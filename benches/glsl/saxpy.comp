#version 460
#extension GL_GOOGLE_include_directive : require
#include "twin.glsl"

CALL(Floats x; FloatsMut y;, uint len; float a;);

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < len) y.at[i] = a * x.at[i] + y.at[i];
}
