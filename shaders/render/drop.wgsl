// The particles of a liquid, as balls: how far off the nearest is, and how much light they all take.

struct Drop {
    @location(0) position_radius: vec4f,
    // What a ray through it loses of red, green and blue, and how thick it is, both on average.
    @location(1) absorbance: vec4f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) corner: vec2f,
    @location(1) depth_radius: vec2f,
    @location(2) absorbance: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, drop: Drop) -> Fragment {
    let corner = corner_of(index);
    let offset = normalize(camera_row(0)) * corner.x + normalize(camera_row(1)) * corner.y;
    let clip = globals.camera * vec4f(drop.position_radius.xyz + offset * drop.position_radius.w, 1.0);
    return Fragment(clip, corner, vec2f(clip.w, drop.position_radius.w), drop.absorbance);
}

@fragment
fn absorb(in: Fragment) -> @location(0) vec4f {
    let amount = in.absorbance * 2.0 * saturate(1.0 - dot(in.corner, in.corner)) / MOST_ABSORBED;
    // One drop may add less than eight bits can hold, so it is rounded up or down by chance.
    let chance = fract(52.9829 * fract(dot(in.clip.xy + 9173.0 * in.depth_radius.x, vec2f(0.06711, 0.00584))));
    return floor(amount * 255.0 + 0.999 * chance) / 255.0;
}

struct Surface {
    @location(0) packed: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn surface(in: Fragment) -> Surface {
    let inside = 1.0 - dot(in.corner, in.corner);
    if inside < 0.0 {
        discard;
    }
    let depth = in.depth_radius.x - in.depth_radius.y * sqrt(inside);
    return Surface(pack_depth(depth), depth_in_clip(depth));
}
