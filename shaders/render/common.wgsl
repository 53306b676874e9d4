// What every pass shares. The structs mirror src/render/picture.rs.

struct Light {
    position: vec4f,
    color: vec4f,
    attenuation: vec4f,
}

struct Globals {
    camera: mat4x4f,
    shadow_camera: mat4x4f,
    eye: vec3f,
    shadow_strength: f32,
    sky: vec4f,
    ground: vec4f,
    background: vec4f,
    size: vec2f,
    pixel_ratio: f32,
    shadow_texel: f32,
    liquid: vec4f,
    lights: array<Light, 4>,
}

@group(0) @binding(0) var<uniform> globals: Globals;
@group(1) @binding(0) var shadow_map: texture_depth_2d;
@group(1) @binding(1) var shadow_sampler: sampler_comparison;

// The target is never an sRGB format. WebGPU and WebGL2 default to different ones, and encoding here makes them agree.
fn to_linear(color: vec3f) -> vec3f {
    return pow(color, vec3f(2.2));
}

fn to_screen(color: vec3f) -> vec3f {
    return pow(saturate(color), vec3f(1.0 / 2.2));
}

// How much of the first light reaches a point, from 0 to 1. `blur` is the radius of the penumbra, in texels.
fn sunlight(position: vec3f, normal: vec3f, blur: f32) -> f32 {
    if globals.shadow_strength == 0.0 {
        return 1.0;
    }
    // Looking from a little above the surface keeps it from shadowing itself.
    let texel = globals.shadow_texel * (globals.shadow_camera * vec4f(position, 1.0)).w;
    let clip = globals.shadow_camera * vec4f(position + normal * texel * (blur + 1.5), 1.0);
    let at = clip.xyz / clip.w;
    if clip.w <= 0.0 || max(abs(at.x), abs(at.y)) > 1.0 {
        return 1.0;
    }
    let centre = at.xy * vec2f(0.5, -0.5) + 0.5;
    let reach = blur / f32(textureDimensions(shadow_map).x);
    var lit = 0.0;
    // Taps on a sunflower's spiral cover a disc evenly.
    for (var tap = 0; tap < 16; tap++) {
        let angle = f32(tap) * 2.39996;
        let offset = vec2f(cos(angle), sin(angle)) * sqrt((f32(tap) + 0.5) / 16.0);
        lit += textureSampleCompareLevel(shadow_map, shadow_sampler, centre + offset * reach, min(at.z, 1.0));
    }
    return mix(1.0, lit / 16.0, globals.shadow_strength);
}

// Rows 0 and 1 lie rightward and upward in the picture, and row 3 is the unit vector into it.
fn camera_row(row: i32) -> vec3f {
    return vec3f(globals.camera[0][row], globals.camera[1][row], globals.camera[2][row]);
}

// The corners of a strip of two triangles, from -1 to 1.
fn corner_of(vertex: u32) -> vec2f {
    return vec2f(f32(vertex & 1u), f32(vertex >> 1u)) * 2.0 - 1.0;
}
