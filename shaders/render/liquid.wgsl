// Smooths a liquid's balls into one surface, and lays that over the picture (van der Laan, Green and Sainz, 2009).

@group(1) @binding(2) var depths: texture_2d<f32>;
@group(1) @binding(3) var absorbances: texture_2d<f32>;
@group(1) @binding(4) var normals: texture_2d<f32>;
@group(1) @binding(5) var behind: texture_2d<f32>;
@group(1) @binding(6) var smoothly: sampler;

struct Fragment {
    @builtin(position) clip: vec4f,
    // From 0 to 1, rightward and downward.
    @location(0) uv: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let corner = corner_of(index);
    return Fragment(vec4f(corner, 0.0, 1.0), corner * vec2f(0.5, -0.5) + 0.5);
}

fn within(texel: vec2f) -> vec2i {
    return clamp(vec2i(texel), vec2i(0), vec2i(textureDimensions(depths)) - 1);
}

fn depth_at(texel: vec2f) -> f32 {
    return unpack_depth(textureLoad(depths, within(texel), 0));
}

// The way from the eye through a place in the picture, for each unit of depth.
fn ray(uv: vec2f) -> vec3f {
    let screen = uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0);
    let right = camera_row(0);
    let up = camera_row(1);
    return camera_row(3) + right * screen.x / dot(right, right) + up * screen.y / dot(up, up);
}

// In texels, at a depth.
fn drop_radius(depth: f32) -> f32 {
    return 0.5 * globals.liquid.x * length(camera_row(1)) * f32(textureDimensions(depths).y) / depth;
}

struct Smoothed {
    @location(0) packed: vec4f,
    @location(1) absorbance: vec4f,
}

// Taps count in opposite pairs, and only where the two lie about as a plane through the middle would. So a slope is kept, and
// so is an edge.
fn smooth_along(texel: vec2f, way: vec2f) -> Smoothed {
    let own = depth_at(texel);
    if own > 1e5 {
        return Smoothed(vec4f(0.0), vec4f(0.0));
    }
    let radius = globals.liquid.x;
    let stride = way * max(0.44 * drop_radius(own), 0.75);
    var bend = vec2f(0.0, 1.0);
    var absorbance = textureLoad(absorbances, within(texel), 0);
    for (var tap = 1.0; tap < 6.5; tap += 1.0) {
        let offset = round(stride * tap);
        let off = depth_at(texel + offset) + depth_at(texel - offset) - 2.0 * own;
        let weight = exp(-0.06 * tap * tap) * (1.0 - smoothstep(2.0, 5.0, abs(off) / radius));
        bend += vec2f(off, 2.0) * weight;
        absorbance += (textureLoad(absorbances, within(texel + offset), 0) + textureLoad(absorbances, within(texel - offset), 0)) * weight;
    }
    return Smoothed(pack_depth(own + bend.x / bend.y), absorbance / bend.y);
}

@fragment
fn smooth_across(in: Fragment) -> Smoothed {
    return smooth_along(in.clip.xy, vec2f(1.0, 0.0));
}

@fragment
fn smooth_down(in: Fragment) -> Smoothed {
    return smooth_along(in.clip.xy, vec2f(0.0, 1.0));
}

// Along the surface, toward whichever neighbour is not over an edge.
fn tangent(in: Fragment, own: f32, way: vec2f) -> vec3f {
    let before = depth_at(in.clip.xy - way);
    let after = depth_at(in.clip.xy + way);
    let side = select(-1.0, 1.0, abs(after - own) < abs(before - own));
    let other = select(before, after, side > 0.0);
    let there = ray(in.uv + side * way / vec2f(textureDimensions(depths))) * select(own, other, other < 1e5);
    return (there - ray(in.uv) * own) * side;
}

@fragment
fn find_normal(in: Fragment) -> @location(0) vec4f {
    let own = depth_at(in.clip.xy);
    let normal = normalize(cross(tangent(in, own, vec2f(0.0, 2.0)), tangent(in, own, vec2f(2.0, 0.0))));
    return select(vec4f(0.5 + 0.5 * normal, 1.0), vec4f(0.5, 0.5, 0.5, 0.0), own > 1e5);
}

// Evens out what is left of the balls: in the normals, and in the fourth channel the outline.
fn polish_along(texel: vec2f, way: vec2f) -> vec4f {
    let own = depth_at(texel);
    if own > 1e5 {
        return vec4f(0.5, 0.5, 0.5, 0.0);
    }
    var sum = vec4f(0.0);
    var weights = 0.0;
    for (var tap = -5.0; tap < 5.5; tap += 1.0) {
        let there = texel + way * tap * 0.2 * drop_radius(own);
        let other = depth_at(there);
        let weight = exp(-0.06 * tap * tap);
        let found = textureSampleLevel(normals, smoothly, there / vec2f(textureDimensions(normals)), 0.0);
        sum += vec4f((found.rgb - 0.5) * step(abs(other - own), 6.0 * globals.liquid.x), found.a) * weight;
        weights += weight;
    }
    return vec4f(0.5 + 0.5 * normalize(sum.rgb), sum.a / weights);
}

@fragment
fn polish_across(in: Fragment) -> @location(0) vec4f {
    return polish_along(in.clip.xy, vec2f(1.0, 0.0));
}

@fragment
fn polish_down(in: Fragment) -> @location(0) vec4f {
    return polish_along(in.clip.xy, vec2f(0.0, 1.0));
}

struct Shaded {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn shade(in: Fragment) -> Shaded {
    let depth = depth_at(in.uv * vec2f(textureDimensions(depths)));
    if depth > 1e5 {
        discard;
    }
    let packed = textureSampleLevel(normals, smoothly, in.uv, 0.0);
    let normal = normalize(packed.rgb - 0.5);
    let to_eye = -normalize(ray(in.uv));
    let absorbance = textureSampleLevel(absorbances, smoothly, in.uv, 0.0) * MOST_ABSORBED;

    // The bent ray meets what is behind further aside, the thicker the liquid is.
    let bent = refract(-to_eye, normal, 0.75) + to_eye;
    let aside = vec2f(dot(bent, camera_row(0)), -dot(bent, camera_row(1))) * 0.03 * min(absorbance.a, 1.5) / depth;
    let extent = globals.size * globals.pixel_ratio;
    let seen = clamp((in.uv + aside) * extent, vec2f(1.0), extent - 1.0) / vec2f(textureDimensions(behind));
    let through = to_linear(textureSampleLevel(behind, smoothly, seen, 0.0).rgb) * exp(-absorbance.rgb);

    // Some light is scattered back in its own colour, without which it would be lost against a dark background.
    let sun = normalize(globals.lights[0].position.xyz);
    let tint = exp(-absorbance.rgb / max(absorbance.a, 0.05));
    let body = mix(through, tint * (0.55 + 0.4 * dot(normal, sun)), 0.2 + 0.35 * (1.0 - exp(-1.5 * absorbance.a)));

    let mirrored = reflect(-to_eye, normal);
    let sky = mix(to_linear(globals.background.rgb) * 0.6, vec3f(0.9, 0.95, 1.0), smoothstep(-0.1, 0.5, mirrored.y));
    let fresnel = 0.03 + 0.6 * pow(1.0 - saturate(dot(normal, to_eye)), 4.0);
    let window = normalize(normalize(camera_row(1)) - 0.5 * normalize(camera_row(0)) - 0.35 * camera_row(3));
    let glint = 0.8 * pow(max(dot(mirrored, window), 1e-6), 60.0);
    let cover = smoothstep(0.6, 0.72, packed.a);
    return Shaded(vec4f(to_screen(mix(body, sky, fresnel) + glint), 1.0) * cover, depth_in_clip(depth));
}
