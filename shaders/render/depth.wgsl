// What the passes of a liquid share. They use only eight-bit textures, which every device can draw into.

// The absorbances and the thickness that full channels stand for. The thickness fills first, even for the darkest colour:
// a liquid's hue is their ratio, and would pale if one of the others did.
const MOST_ABSORBED = vec4f(13.0, 13.0, 13.0, 2.5);

// A distance along the line of sight, in three channels. The fourth says that there is one.
fn pack_depth(depth: f32) -> vec4f {
    let bits = u32(saturate(depth / (depth + length(globals.eye) + 1.0)) * 16777215.0);
    return vec4f(vec3f(vec3u(bits >> 16u, (bits >> 8u) & 255u, bits & 255u)) / 255.0, 1.0);
}

fn unpack_depth(packed: vec4f) -> f32 {
    let fraction = dot(round(packed.rgb * 255.0), vec3f(65536.0, 256.0, 1.0)) / 16777216.0;
    return select(1e6, fraction / (1.0 - fraction) * (length(globals.eye) + 1.0), packed.a > 0.5);
}

fn depth_in_clip(depth: f32) -> f32 {
    let clip = globals.camera * vec4f(globals.eye + camera_row(3) * depth, 1.0);
    return saturate(clip.z / clip.w);
}
