// Billboards, which are textured squares that face the camera: sparks, smoke, snow and spray.

// The least radius of a sprite, in device pixels. A smaller one would flicker, so it is drawn at this size and fainter.
const MIN_RADIUS_PIXELS = 1.5;
// The shortest streak that turns a sprite to lie along it, as a fraction of the sprite's radius.
const MIN_STREAK = 0.01;
// The depth, in a sprite's radii, within which it fades out as it nears the camera.
const NEAR_FADE_RADII = 3.0;

@group(2) @binding(0) var image: texture_2d<f32>;
@group(2) @binding(1) var image_sampler: sampler;

struct Sprite {
    @location(0) position_radius: vec4f,
    @location(1) streak_angle: vec4f,
    @location(2) color: vec4f,
    @location(3) cover_shading: vec4f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
    @location(2) cover: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, sprite: Sprite) -> Fragment {
    let corner = quad_corner(index);
    let right = normalize(camera_row(0));
    let up = normalize(camera_row(1));
    let centre = sprite.position_radius.xyz - 0.5 * sprite.streak_angle.xyz;
    let ray = centre - globals.eye;
    let depth = max(dot(ray, camera_row(3)), 1e-6);

    // The size of one device pixel at the sprite's depth.
    let pixel = 2.0 * depth / (length(camera_row(1)) * globals.size.y * globals.pixel_ratio);
    let radius = max(sprite.position_radius.w, MIN_RADIUS_PIXELS * pixel);
    let true_size_ratio = sprite.position_radius.w / radius;

    let apparent_streak = sprite.streak_angle.xyz - ray * dot(sprite.streak_angle.xyz, camera_row(3)) / depth;
    let streak = 0.5 * vec2f(dot(apparent_streak, right), dot(apparent_streak, up));
    let spin_axis = vec2f(cos(sprite.streak_angle.w), sin(sprite.streak_angle.w));
    let along = select(spin_axis, normalize(streak), length(streak) > MIN_STREAK * radius);
    let offset = along * corner.x * (radius + length(streak)) + vec2f(-along.y, along.x) * corner.y * radius;

    // The sprite takes the depth of the near side of its sphere, so that a floor does not cut it along a line.
    let near = globals.camera * vec4f(centre - ray * min(radius / depth, 0.5), 1.0);
    var clip = globals.camera * vec4f(centre + right * offset.x + up * offset.y, 1.0);
    clip.z = near.z / near.w * clip.w;

    let height = (offset.y * up.y) / (radius + length(streak));
    let light = 1.0 - sprite.cover_shading.y * (0.5 - 0.7 * height);
    let opacity = sprite.color.a * true_size_ratio * mix(true_size_ratio, 1.0, saturate(length(streak) / radius)) * smoothstep(1.0, NEAR_FADE_RADII, depth / radius);
    return Fragment(clip, corner * vec2f(0.5, -0.5) + 0.5, vec4f(sprite.color.rgb * light, opacity), sprite.cover_shading.x);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    let texel = textureSample(image, image_sampler, in.uv);
    // Alpha is premultiplied, so a sprite whose cover is 0 blends additively.
    return vec4f(saturate(in.color.rgb) * to_srgb(texel.rgb), in.cover) * (texel.a * in.color.a);
}
