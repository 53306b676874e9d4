// Makes what the renderer draws, in the layouts of src/render/picture.rs, straight from the state. It is the twin of
// src/render/stage/particles.rs.

struct Costume {
    // The picture's origin, and one over its unit.
    frame: vec4f,
    // Into the picture, and how many seconds that is behind the state.
    forward: vec3f, lag: f32,
    kind: f32, first: f32, count: f32, is_sorted: f32,
    color_range: vec2f, color_by: f32, size_variation: f32,
    stretch: f32, spin: f32, is_turned: f32, flicker: f32,
    // A cloth's points along each side, and the first row of its faces.
    nodes: vec2f, faces: f32, pace: f32,
    births: Births,
    // What each copy starts as, in words.
    pattern: array<vec4u, 4>,
    // A colour and a size for each step of a life, or of the scale.
    ramp: array<vec4u, 256>,
}

@group(1) @binding(0) var<uniform> costume: Costume;
@group(1) @binding(1) var<storage, read_write> worn: array<u32>;

const SPRITES = 0u;
const DOTS = 1u;
const DROPS = 2u;
const SOLIDS = 3u;

fn shown(point: u32) -> vec3f {
    return (places[point].xyz - motions[point].xyz * costume.lag - costume.frame.xyz) * costume.frame.w;
}

// The furthest come first. A few strays must not thicken the slices, so only the depths about the frame count.
fn slice_of(point: u32) -> u32 {
    return min(u32(saturate(0.5 - 0.25 * dot(shown(point), costume.forward)) * scene.buckets), buckets() - 1u);
}

@compute @workgroup_size(64)
fn bin_depths(thread: Thread) {
    for (var index = thread.id.x; index < u32(costume.count); index += stride(thread)) {
        enrol(u32(costume.first) + index, slice_of(u32(costume.first) + index));
    }
}

fn wear(at: u32, numbers: vec4f) {
    for (var lane = 0u; lane < 4u; lane++) {
        worn[at + lane] = bitcast<u32>(numbers[lane]);
    }
}

fn pattern_word(index: u32) -> u32 {
    return costume.pattern[index / 4u][index % 4u];
}

fn pattern_number(index: u32) -> f32 {
    return bitcast<f32>(pattern_word(index));
}

@compute @workgroup_size(64)
fn dress(thread: Thread) {
    let kind = u32(costume.kind);
    let words = select(select(8u, 15u, kind == SOLIDS), 10u, kind == SPRITES);
    for (var index = thread.id.x; index < u32(costume.count); index += stride(thread)) {
        let point = u32(costume.first) + index;
        let run = run_of(point);
        let motion = motions[point];
        var number = point;
        var age = costume.births.clock - costume.lag;
        var along = f32(index) / costume.count;
        if run.kind == EMITTED {
            number = number_in(point, run, costume.births);
            age -= motion.w;
            along = age / lifetime_of(u32(run.detail), number);
        }
        let is_shown = (places[point].w != 0.0 || run.kind == SIMPLE) && along >= 0.0 && along <= 1.0;
        if costume.color_by != 0.0 {
            let liquid = scene.liquids[u32(select(run.detail, scene.swarms[u32(run.detail)].liquid, run.kind == SIMPLE))];
            let value = vec3f(length(motion.xyz), motion.w, pressure_of(liquid, motion.w))[u32(costume.color_by) - 1u];
            along = (value - costume.color_range.x) / (costume.color_range.y - costume.color_range.x);
        }
        let quirks = vec3f(bitcast<vec3i>(number * vec3u(0x9e3779b9u, 0xc13fa9a9u, 0x91e10da5u))) / 2147483647.0;
        let look = costume.ramp[u32(saturate(along) * 255.0)];
        var color = select(vec4f(0.0), unpack4x8unorm(look.x), is_shown);
        let size = select(0.0, bitcast<f32>(look.y) * (1.0 + costume.size_variation * quirks.x), is_shown);
        // What is not shown is put far behind the camera.
        let place = select(costume.forward * -1e4, shown(point), is_shown);

        var at = words * index;
        if costume.is_sorted != 0.0 {
            at = words * place_in_order(point, slice_of(point));
        }
        switch kind {
            case SPRITES: {
                color.a *= 1.0 - costume.flicker * abs(2.0 * fract(age * costume.pace * (7.0 + 3.0 * quirks.z) + 2.0 + quirks.y) - 1.0);
                let angle = costume.is_turned * (0.5 * TAU * quirks.y + costume.spin * quirks.z * age);
                wear(at, vec4f(place, pattern_number(3u) * size));
                wear(at + 4u, vec4f(motion.xyz * (clamp(age, 0.0, costume.stretch) * costume.frame.w), angle));
                worn[at + 8u] = pack4x8unorm(color);
                worn[at + 9u] = pattern_word(9u);
            }
            case DOTS: {
                wear(at, vec4f(place, pattern_number(3u) * size));
                wear(at + 4u, vec4f(place, 0.0));
                worn[at + 7u] = pack4x8unorm(color * unpack4x8unorm(pattern_word(7u)));
            }
            case DROPS: {
                wear(at, vec4f(place, pattern_number(3u)));
                wear(at + 4u, vec4f(-2.2 * log(max(color.rgb, vec3f(24.0 / 255.0))), 1.0) * pattern_number(7u));
            }
            default: {
                wear(at, vec4f(place, 0.0));
                wear(at + 4u, vec4f(0.0, 0.0, 0.0, 1.0));
                wear(at + 8u, vec4f(vec3f(pattern_number(8u) * size), pattern_number(11u)));
                worn[at + 12u] = pack4x8unorm(vec4f(color.rgb, 0.0));
                worn[at + 13u] = worn[at + 12u];
                worn[at + 14u] = pattern_word(14u);
            }
        }
    }
}

fn node(at: vec2i) -> vec3f {
    let within = vec2u(clamp(at, vec2i(0), vec2i(costume.nodes) - 1));
    return shown(u32(costume.first) + within.y * u32(costume.nodes.x) + within.x);
}

// A vertex for each corner of a cloth's faces. Each has a row of its own: its point's number, and its place on the texture.
@compute @workgroup_size(64)
fn dress_cloth(thread: Thread) {
    for (var index = thread.id.x; index < u32(costume.count); index += stride(thread)) {
        let corner = elements[u32(costume.faces) + index];
        let at = vec2i(i32(corner.x) % i32(costume.nodes.x), i32(corner.x) / i32(costume.nodes.x));
        let area = cross(node(at + vec2i(1, 0)) - node(at - vec2i(1, 0)), node(at + vec2i(0, 1)) - node(at - vec2i(0, 1)));
        let normal = direction_or(area, vec3f(0.0, 1.0, 0.0));
        wear(8u * index, vec4f(node(at), normal.x));
        wear(8u * index + 4u, vec4f(normal.yz, corner.yz));
    }
}
