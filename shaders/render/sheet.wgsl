// Ruled floors, walls and backdrops, which catch the shadows.

struct Sheet {
    @location(0) centre_fade: vec4f,
    @location(1) u: vec3f,
    @location(2) v: vec3f,
    @location(3) grid: vec4f,
    @location(4) color: vec4f,
    @location(5) ink: vec4f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) position_fade: vec4f,
    @location(1) normal: vec3f,
    @location(2) grid: vec2f,
    @location(3) color: vec4f,
    @location(4) ink: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, sheet: Sheet) -> Fragment {
    let corner = corner_of(index);
    let position = sheet.centre_fade.xyz + sheet.u * corner.x + sheet.v * corner.y;
    return Fragment(
        globals.camera * vec4f(position, 1.0),
        vec4f(position, sheet.centre_fade.w),
        normalize(cross(sheet.u, sheet.v)),
        sheet.grid.xy + sheet.grid.zw * corner,
        sheet.color,
        sheet.ink,
    );
}

// How much of a pixel the lines at whole coordinates cover. They fade out where they would crowd together.
fn rules(at: vec2f) -> f32 {
    let pixel = max(fwidth(at), vec2f(1e-9));
    let distance = abs(fract(at - 0.5) - 0.5) / pixel;
    let line = saturate(0.5 + 0.5 * globals.pixel_ratio - distance) * (1.0 - smoothstep(vec2f(0.08), vec2f(0.3), pixel));
    return max(line.x, line.y);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    let ink = in.ink.a * max(0.5 * rules(in.grid), rules(in.grid / 5.0));
    let position = in.position_fade.xyz;
    let towards_light = globals.lights[0].position.xyz - position * globals.lights[0].position.w;
    // Light that only grazes a wall would draw each shadow out into a long smear.
    let facing = smoothstep(0.3, 0.6, dot(in.normal, normalize(towards_light)));
    let shadow = 0.22 * facing * (1.0 - sunlight(position, in.normal, 6.0));

    // Three layers, each over the last, with their colours multiplied by their alphas.
    var layers = vec4f(in.color.rgb, 1.0) * in.color.a;
    layers = mix(layers, vec4f(in.ink.rgb, 1.0), ink);
    layers = mix(layers, vec4f(0.02, 0.03, 0.07, 1.0), shadow);
    let fade = in.position_fade.w;
    let along = position - in.normal * dot(position, in.normal);
    return layers * select(1.0, 1.0 - smoothstep(0.45, 1.0, length(along) / max(fade, 1e-9)), fade > 0.0);
}
