#version 460
#extension GL_GOOGLE_include_directive : require
#include "twin.glsl"

CALL(Floats source; FloatsMut target;, int width; int height;);

float at(int x, int y) { return source.at[y * width + x]; }

void main() {
    int x = int(gl_WorkGroupID.x * 32 + LANE % 32), y = int(gl_WorkGroupID.y * 8 + LANE / 32);
    if (x >= width || y >= height) return;
    float across = at(max(x - 1, 0), y) + at(min(x + 1, width - 1), y);
    float down = at(x, max(y - 1, 0)) + at(x, min(y + 1, height - 1));
    target.at[y * width + x] = 0.5 * at(x, y) + 0.125 * (across + down);
}
