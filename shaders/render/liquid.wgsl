// Screen-space fluid rendering (van der Laan, Green and Sainz, 2009): smooths a liquid's droplets into one surface, and shades that
// surface over the rest of the picture.

// The weight of a filter's tap number n is exp(-TAP_FALLOFF · n²).
const TAP_FALLOFF = 0.06;
// The distance between the taps that smooth depths, in droplet radii.
const DEPTH_TAP_SPACING = 0.44;
// The least distance between the taps that smooth depths, in texels.
const MIN_DEPTH_TAP_SPACING = 0.75;
// The second difference of depth, in droplet radii, from which a pair of taps starts to be ignored as lying over an edge.
const EDGE_START = 2.0;
// The second difference of depth, in droplet radii, from which a pair of taps is wholly ignored.
const EDGE_END = 5.0;
// The distance between the taps that smooth normals, in droplet radii.
const NORMAL_TAP_SPACING = 0.2;
// The difference of depth, in droplet radii, beyond which a tap's normal belongs to another surface.
const NORMAL_DEPTH_RANGE = 6.0;
// The ratio of the refractive index of air to that of water.
const INDEX_RATIO = 0.75;
// The shift of the refracted image, in picture units, for each unit of the ray's bend and of the liquid's thickness.
const REFRACTION_SHIFT = 0.03;
// The thickness beyond which the refracted image shifts no further.
const MAX_REFRACTING_THICKNESS = 1.5;
// The fraction of light that the surface reflects when it is seen face-on.
const FACE_ON_REFLECTANCE = 0.03;
// The further fraction of light that the surface reflects when it is seen edge-on.
const GRAZING_REFLECTANCE = 0.6;
// The brightness of the highlight on the surface.
const GLINT_BRIGHTNESS = 0.8;
// The specular exponent of the highlight on the surface.
const GLINT_SHININESS = 60.0;

@group(1) @binding(2) var depths: texture_2d<f32>;
@group(1) @binding(3) var absorbances: texture_2d<f32>;
@group(1) @binding(4) var normals: texture_2d<f32>;
// The picture without the liquid.
@group(1) @binding(5) var backdrop: texture_2d<f32>;
@group(1) @binding(6) var linear_sampler: sampler;

struct Fragment {
    @builtin(position) clip: vec4f,
    // The place in the picture, from 0 to 1 rightward and downward.
    @location(0) uv: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let corner = quad_corner(index);
    return Fragment(vec4f(corner, 0.0, 1.0), corner * vec2f(0.5, -0.5) + 0.5);
}

fn clamp_texel(texel: vec2f) -> vec2i {
    return clamp(vec2i(texel), vec2i(0), vec2i(textureDimensions(depths)) - 1);
}

fn depth_at(texel: vec2f) -> f32 {
    return unpack_depth(textureLoad(depths, clamp_texel(texel), 0));
}

// The ray from the eye through a place in the picture, scaled so that it advances one unit along the line of sight.
fn ray(uv: vec2f) -> vec3f {
    let screen = uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0);
    let right = camera_row(0);
    let up = camera_row(1);
    return camera_row(3) + right * screen.x / dot(right, right) + up * screen.y / dot(up, up);
}

// The radius of the largest droplet at a depth, in texels.
fn droplet_texels(depth: f32) -> f32 {
    return 0.5 * globals.droplet_radius * length(camera_row(1)) * f32(textureDimensions(depths).y) / depth;
}

struct Smoothed {
    @location(0) packed: vec4f,
    @location(1) absorbance: vec4f,
}

// A bilateral filter of the depths and the absorbances along one axis. Taps count in opposite pairs, and only if the pair is nearly in
// line with the centre. So the filter keeps both a slope and an edge.
fn smooth_depths(texel: vec2f, axis: vec2f) -> Smoothed {
    let centre_depth = depth_at(texel);
    if centre_depth > MAX_DEPTH {
        return Smoothed(vec4f(0.0), vec4f(0.0));
    }
    let radius = globals.droplet_radius;
    let stride = axis * max(DEPTH_TAP_SPACING * droplet_texels(centre_depth), MIN_DEPTH_TAP_SPACING);
    // The weighted sum of the second differences of depth, and the sum of the weights.
    var sums = vec2f(0.0, 1.0);
    var absorbance = textureLoad(absorbances, clamp_texel(texel), 0);
    for (var tap = 1.0; tap < 6.5; tap += 1.0) {
        let offset = round(stride * tap);
        let second_difference = depth_at(texel + offset) + depth_at(texel - offset) - 2.0 * centre_depth;
        let weight = exp(-TAP_FALLOFF * tap * tap) * (1.0 - smoothstep(EDGE_START, EDGE_END, abs(second_difference) / radius));
        sums += vec2f(second_difference, 2.0) * weight;
        absorbance += (textureLoad(absorbances, clamp_texel(texel + offset), 0) + textureLoad(absorbances, clamp_texel(texel - offset), 0)) * weight;
    }
    return Smoothed(pack_depth(centre_depth + sums.x / sums.y), absorbance / sums.y);
}

@fragment
fn smooth_depths_across(in: Fragment) -> Smoothed {
    return smooth_depths(in.clip.xy, vec2f(1.0, 0.0));
}

@fragment
fn smooth_depths_down(in: Fragment) -> Smoothed {
    return smooth_depths(in.clip.xy, vec2f(0.0, 1.0));
}

// A tangent of the surface along one axis, by a one-sided difference toward the neighbour whose depth is closer.
fn tangent(in: Fragment, centre_depth: f32, axis: vec2f) -> vec3f {
    let before = depth_at(in.clip.xy - axis);
    let after = depth_at(in.clip.xy + axis);
    let side = select(-1.0, 1.0, abs(after - centre_depth) < abs(before - centre_depth));
    let neighbour_depth = select(before, after, side > 0.0);
    let neighbour = ray(in.uv + side * axis / vec2f(textureDimensions(depths))) * select(centre_depth, neighbour_depth, neighbour_depth < MAX_DEPTH);
    return (neighbour - ray(in.uv) * centre_depth) * side;
}

// The surface's normal, mapped to 0 to 1. The fourth channel is 1 where there is liquid.
@fragment
fn find_normal(in: Fragment) -> @location(0) vec4f {
    let centre_depth = depth_at(in.clip.xy);
    let normal = normalize(cross(tangent(in, centre_depth, vec2f(0.0, 2.0)), tangent(in, centre_depth, vec2f(2.0, 0.0))));
    return select(vec4f(0.5 + 0.5 * normal, 1.0), vec4f(0.5, 0.5, 0.5, 0.0), centre_depth > MAX_DEPTH);
}

// A Gaussian filter along one axis that removes the last traces of the droplets from the normals, and from the outline in the fourth
// channel.
fn smooth_normals(texel: vec2f, axis: vec2f) -> vec4f {
    let centre_depth = depth_at(texel);
    if centre_depth > MAX_DEPTH {
        return vec4f(0.5, 0.5, 0.5, 0.0);
    }
    var sum = vec4f(0.0);
    var weights = 0.0;
    for (var tap = -5.0; tap < 5.5; tap += 1.0) {
        let neighbour = texel + axis * tap * NORMAL_TAP_SPACING * droplet_texels(centre_depth);
        let neighbour_depth = depth_at(neighbour);
        let weight = exp(-TAP_FALLOFF * tap * tap);
        let tap_normal = textureSampleLevel(normals, linear_sampler, neighbour / vec2f(textureDimensions(normals)), 0.0);
        sum += vec4f((tap_normal.rgb - 0.5) * step(abs(neighbour_depth - centre_depth), NORMAL_DEPTH_RANGE * globals.droplet_radius), tap_normal.a) * weight;
        weights += weight;
    }
    return vec4f(0.5 + 0.5 * normalize(sum.rgb), sum.a / weights);
}

@fragment
fn smooth_normals_across(in: Fragment) -> @location(0) vec4f {
    return smooth_normals(in.clip.xy, vec2f(1.0, 0.0));
}

@fragment
fn smooth_normals_down(in: Fragment) -> @location(0) vec4f {
    return smooth_normals(in.clip.xy, vec2f(0.0, 1.0));
}

struct Shaded {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

// Shades the surface, with refraction, Beer–Lambert absorption, some scattering, and a Fresnel reflection of the sky.
@fragment
fn shade(in: Fragment) -> Shaded {
    let depth = depth_at(in.uv * vec2f(textureDimensions(depths)));
    if depth > MAX_DEPTH {
        discard;
    }
    let packed = textureSampleLevel(normals, linear_sampler, in.uv, 0.0);
    let normal = normalize(packed.rgb - 0.5);
    let to_eye = -normalize(ray(in.uv));
    let absorbance = textureSampleLevel(absorbances, linear_sampler, in.uv, 0.0) * FULL_ABSORBANCE;

    // The thicker the liquid is, the further aside the refracted ray meets the backdrop.
    let deflection = refract(-to_eye, normal, INDEX_RATIO) + to_eye;
    let shift = vec2f(dot(deflection, camera_row(0)), -dot(deflection, camera_row(1))) * REFRACTION_SHIFT * min(absorbance.a, MAX_REFRACTING_THICKNESS) / depth;
    let extent = globals.size * globals.pixel_ratio;
    let backdrop_uv = clamp((in.uv + shift) * extent, vec2f(1.0), extent - 1.0) / vec2f(textureDimensions(backdrop));
    let transmitted = to_linear(textureSampleLevel(backdrop, linear_sampler, backdrop_uv, 0.0).rgb) * exp(-absorbance.rgb);

    // Some light is scattered back in the liquid's own colour, without which the liquid would be lost against a dark background.
    let sun = normalize(globals.lights[0].position.xyz);
    let tint = exp(-absorbance.rgb / max(absorbance.a, 0.05));
    let body = mix(transmitted, tint * (0.55 + 0.4 * dot(normal, sun)), 0.2 + 0.35 * (1.0 - exp(-1.5 * absorbance.a)));

    let mirrored = reflect(-to_eye, normal);
    let sky = mix(to_linear(globals.background.rgb) * 0.6, vec3f(0.9, 0.95, 1.0), smoothstep(-0.1, 0.5, mirrored.y));
    let fresnel = FACE_ON_REFLECTANCE + GRAZING_REFLECTANCE * pow(1.0 - saturate(dot(normal, to_eye)), 4.0);
    // The highlight comes from above and to the left of the camera, so that it shows from any side.
    let to_highlight = normalize(normalize(camera_row(1)) - 0.5 * normalize(camera_row(0)) - 0.35 * camera_row(3));
    let glint = GLINT_BRIGHTNESS * pow(max(dot(mirrored, to_highlight), 1e-6), GLINT_SHININESS);
    let coverage = smoothstep(0.6, 0.72, packed.a);
    return Shaded(vec4f(to_srgb(mix(body, sky, fresnel) + glint), 1.0) * coverage, depth_in_clip(depth));
}
