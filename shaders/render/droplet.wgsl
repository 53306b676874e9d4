// Draws a liquid's particles as spheres on quads that face the camera: the depth of the nearest, and the absorbance of them all.

// The factor on a droplet's depth that gives overlapping droplets different dither patterns.
const DITHER_DEPTH_SCALE = 9173.0;

struct Droplet {
    @location(0) position_radius: vec4f,
    // The droplet's mean optical depth for red, green and blue light, and its mean thickness.
    @location(1) absorbance: vec4f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) corner: vec2f,
    @location(1) depth_radius: vec2f,
    @location(2) absorbance: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, droplet: Droplet) -> Fragment {
    let corner = quad_corner(index);
    let offset = normalize(camera_row(0)) * corner.x + normalize(camera_row(1)) * corner.y;
    let clip = globals.camera * vec4f(droplet.position_radius.xyz + offset * droplet.position_radius.w, 1.0);
    return Fragment(clip, corner, vec2f(clip.w, droplet.position_radius.w), droplet.absorbance);
}

// A droplet's absorbance at one pixel, for additive blending. The profile 2·(1 − r²) has a mean of 1 over the droplet's disc.
@fragment
fn absorb(in: Fragment) -> @location(0) vec4f {
    let amount = in.absorbance * 2.0 * saturate(1.0 - dot(in.corner, in.corner)) / FULL_ABSORBANCE;
    // One droplet may add less than eight bits can hold, so its amount is dithered, with interleaved gradient noise.
    let dither = fract(52.9829 * fract(dot(in.clip.xy + DITHER_DEPTH_SCALE * in.depth_radius.x, vec2f(0.06711, 0.00584))));
    return floor(amount * 255.0 + 0.999 * dither) / 255.0;
}

struct Surface {
    @location(0) packed: vec4f,
    @builtin(frag_depth) depth: f32,
}

// The depth of the near side of a droplet's sphere.
@fragment
fn surface(in: Fragment) -> Surface {
    let inside = 1.0 - dot(in.corner, in.corner);
    if inside < 0.0 {
        discard;
    }
    let depth = in.depth_radius.x - in.depth_radius.y * sqrt(inside);
    return Surface(pack_depth(depth), depth_in_clip(depth));
}
