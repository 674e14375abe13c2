#version 460
#extension GL_GOOGLE_include_directive : require
#include "twin.glsl"

CALL(Floats source; FloatsMut target;, uint width;);

shared float maxima[SUBGROUPS], sums[SUBGROUPS];

void main() {
    uint start = gl_WorkGroupID.x * width;
    float most = -3.4e38, sum = 0;
    for (uint x = LANE; x < width; x += 256) most = max(most, source.at[start + x]);
    ACROSS_WORKGROUP(most, maxima, subgroupMax, max);
    for (uint x = LANE; x < width; x += 256) sum += exp(source.at[start + x] - most);
    ACROSS_WORKGROUP(sum, sums, subgroupAdd, add);
    float scale = 1 / sum;
    for (uint x = LANE; x < width; x += 256) target.at[start + x] = exp(source.at[start + x] - most) * scale;
}
