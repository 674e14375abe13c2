// Draws each `galaxy::Star` as a soft spot, whose light adds to that of the others.

struct View {
    // From the galaxy's plane to the frame.
    scale: vec2f,
    // Half a pixel, in the frame.
    pixel: vec2f,
    brightness: f32,
}

@group(0) @binding(0) var<uniform> view: View;

struct Spot {
    @builtin(position) position: vec4f,
    @location(0) corner: vec2f,
    @location(1) colour: vec3f,
}

// One triangle around the unit circle.
const CORNERS = array(vec2f(0, 2), vec2f(-1.733, -1), vec2f(1.733, -1));

@vertex
fn place(
    @builtin(vertex_index) vertex: u32,
    @builtin(instance_index) index: u32,
    @location(0) motion: vec4f,
    @location(1) orbit: vec4f,
) -> Spot {
    let kind = orbit.w;
    var colour = mix(vec3f(1, 0.62, 0.3), vec3f(0.25, 0.45, 1), smoothstep(0.05, 0.5, orbit.x));
    colour = mix(colour, vec3f(1, 0.3, 0.55), smoothstep(0.05, 0.5, length(motion.zw)));
    var size = 2.6 + 1.6 * kind;
    var light = view.brightness * (0.25 + kind * kind);
    // The first stars stand for dust and for giants, so there are as many of those at any count.
    if index < 700 {
        size = 70 + 60 * kind;
        light = 0.028;
    } else if index < 1000 {
        size = 5 + 7 * kind * kind;
        light = 0.9;
        colour = mix(colour, select(vec3f(1), vec3f(1, 0.35, 0.5), index % 3 == 0), 0.6);
    }
    let corner = CORNERS[vertex];
    return Spot(vec4f(motion.xy * view.scale + corner * size * view.pixel, 0, 1), corner, colour * light);
}

@fragment
fn shade(spot: Spot) -> @location(0) vec4f {
    let fade = max(1 - dot(spot.corner, spot.corner), 0);
    return vec4f(spot.colour * fade * fade, 0);
}
