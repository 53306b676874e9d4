// Floors, walls and backdrops that are ruled with a grid and receive shadows.

// The number of squares between two heavy lines of the grid.
const MAJOR_GRID_SQUARES = 5.0;
// The opacity of the grid's light lines, as a fraction of that of its heavy lines.
const MINOR_LINE_OPACITY = 0.5;
const SHADOW_OPACITY = 0.22;
const SHADOW_COLOR = vec4f(0.02, 0.03, 0.07, 1.0);
// The radius of a shadow's penumbra, in texels of the shadow map.
const SHADOW_BLUR = 6.0;
// The fraction of a sheet's fading distance at which it starts to fade.
const FADE_START = 0.45;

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
    let corner = quad_corner(index);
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

// The fraction of a pixel that is covered by the lines at whole coordinates. The lines fade out where they would crowd together.
fn grid_coverage(coordinates: vec2f) -> f32 {
    let pixel = max(fwidth(coordinates), vec2f(1e-9));
    let distance = abs(fract(coordinates - 0.5) - 0.5) / pixel;
    let line = saturate(0.5 + 0.5 * globals.pixel_ratio - distance) * (1.0 - smoothstep(vec2f(0.08), vec2f(0.3), pixel));
    return max(line.x, line.y);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    let ink = in.ink.a * max(MINOR_LINE_OPACITY * grid_coverage(in.grid), grid_coverage(in.grid / MAJOR_GRID_SQUARES));
    let position = in.position_fade.xyz;
    let towards_light = globals.lights[0].position.xyz - position * globals.lights[0].position.w;
    // Light that only grazes a wall would draw each shadow out into a long smear.
    let facing = smoothstep(0.3, 0.6, dot(in.normal, normalize(towards_light)));
    let shadow = SHADOW_OPACITY * facing * (1.0 - light_visibility(position, in.normal, SHADOW_BLUR));

    // The sheet's colour, the grid and the shadow are composited in that order, with premultiplied alpha.
    var layers = vec4f(in.color.rgb, 1.0) * in.color.a;
    layers = mix(layers, vec4f(in.ink.rgb, 1.0), ink);
    layers = mix(layers, SHADOW_COLOR, shadow);
    let fade = in.position_fade.w;
    let in_plane = position - in.normal * dot(position, in.normal);
    return layers * select(1.0, 1.0 - smoothstep(FADE_START, 1.0, length(in_plane) / max(fade, 1e-9)), fade > 0.0);
}
