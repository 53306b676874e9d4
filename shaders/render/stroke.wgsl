// Lines and dots whose width is in pixels: trails, edges, thin springs and dust.

struct Stroke {
    @location(0) from_width: vec4f,
    @location(1) to: vec3f,
    @location(2) color: vec4f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    // The offset from the line or from a dot's centre, in device pixels, and then 1. All are multiplied by w, so that dividing by the
    // third undoes the perspective correction.
    @location(0) offset_w: vec3f,
    @location(1) radius: f32,
    @location(2) color: vec4f,
}

// Clips a segment at the near plane. An end that is behind the plane moves along the segment to just in front of it.
fn clip_to_near_plane(end: vec4f, other: vec4f) -> vec4f {
    return select(end, mix(end, other, 1.0001 * end.z / (end.z - other.z)), end.z < 0.0 && other.z > 0.0);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, stroke: Stroke) -> Fragment {
    let corner = quad_corner(index);
    let first = globals.camera * vec4f(stroke.from_width.xyz, 1.0);
    let second = globals.camera * vec4f(stroke.to, 1.0);
    let start = clip_to_near_plane(first, second);
    let end = clip_to_near_plane(second, first);
    let half_size = 0.5 * globals.size * globals.pixel_ratio;
    let span = (end.xy / end.w - start.xy / start.w) * half_size;
    let along = select(vec2f(1.0, 0.0), normalize(span), dot(span, span) > 1e-12);

    let radius = 0.5 * stroke.from_width.w * globals.pixel_ratio;
    let is_dot = all(stroke.from_width.xyz == stroke.to);
    let offset = corner * (radius + 0.5) * vec2f(f32(is_dot), 1.0);
    var clip = select(start, end, corner.x > 0.0);
    clip += vec4f((along * offset.x + vec2f(-along.y, along.x) * offset.y) / half_size * clip.w, 0.0, 0.0);
    return Fragment(clip, vec3f(offset, 1.0) * clip.w, radius, stroke.color);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    let coverage = saturate(in.radius + 0.5 - length(in.offset_w.xy / in.offset_w.z));
    return vec4f(in.color.rgb, 1.0) * in.color.a * coverage;
}
