#version 460
#extension GL_GOOGLE_include_directive : require
#include "twin.glsl"

CALL(Vectors bodies; VectorsMut pulls;, uint len;);

shared vec4 tile[256];

void main() {
    vec3 own = bodies.at[gl_GlobalInvocationID.x].xyz, pull = vec3(0);
    for (uint start = 0; start < len; start += 256) {
        tile[LANE] = bodies.at[start + LANE];
        barrier();
        for (uint run = 0; run < 256; run += 32) {
            [[unroll]] for (uint i = 0; i < 32; i++) {
                vec4 other = tile[run + i];
                vec3 d = other.xyz - own;
                float scale = inversesqrt(0.01 + d.x * d.x + d.y * d.y + d.z * d.z);
                pull += d * (other.w * scale * scale * scale);
            }
        }
        barrier();
    }
    pulls.at[gl_GlobalInvocationID.x] = vec4(pull, 0);
}
