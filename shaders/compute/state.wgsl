// What every kernel shares. The files of this folder are one module, and the structs mirror src/gpu/table.rs.
// Whole numbers come as f32 too, which is exact to 2²⁴, so that a table is only rows of four numbers.

// What a scene lacks is left out of the largest kernels, which then compile sooner and need fewer registers.
override HAS_FORCES = true;
override HAS_EMITTERS = true;
override HAS_WALLS = true;
override HAS_THIN_WALLS = true;
override HAS_SOLIDS = true;
override HAS_MOTIONS = true;

// Points that the forces treat alike.
struct Run {
    first: f32, end: f32, kind: f32,
    // A bit for each force that acts on them.
    forces: f32,
    charge: f32, drag: f32, clearance: f32,
    // Its place among the emitters, the liquids or the swarms.
    detail: f32,
    // Its restitution and its friction, where they are not negative.
    finish: vec2f, is_coupled: f32, spare: f32,
}

const EMITTED = 1.0;
const LIQUID = 2.0;
const SIMPLE = 3.0;

struct Scene {
    gravity: vec3f, method: f32,
    points: f32, staged: f32, threads: f32, buckets: f32,
    run_count: f32, force_count: f32, wall_count: f32,
    // How many walls a point may meet in a step. A constant would have its loop unrolled.
    meetings: f32,
    finish: vec2f, strides: vec2f,
    pool: Pool,
    waves: array<Wave, 256>,
    runs: array<Run, 128>,
    forces: array<Force, 24>,
    walls: array<Wall, 128>,
    emitters: array<Emitter, 8>,
    liquids: array<Liquid, 8>,
    swarms: array<Swarm, 4>,
    shore: array<Effect, 98>,
}

// One step, or one sub-step.
struct Now {
    dt: f32, time: f32,
    // Whether what the integrator remembers is out of date, and how many evaluations a kick of Yoshida's takes.
    is_fresh: f32, corrections: f32,
    hand_target: vec3f, hand_rate: f32,
    held: f32, number: f32, spare: vec2f,
    stances: array<Stance, 4>,
    births: array<Births, 8>,
}

// One dispatch.
struct Task {
    first: u32, end: u32, stage: u32,
    // Whether it is for the ledger, and not for a step.
    is_survey: u32,
    // The sources of gravitation, and its place among the forces; or the width of a cell, in units of the support.
    sources: vec2u, force: u32, cell: f32,
}

@group(0) @binding(0) var<uniform> scene: Scene;
@group(0) @binding(1) var<uniform> now: Now;
@group(0) @binding(2) var<uniform> task: Task;
// The fourth number is the mass. It is negative for a point that never moves, and 0 in a vacant slot.
@group(0) @binding(3) var<storage, read_write> places: array<vec4f>;
// The fourth is the time of an emitted point's birth, or the density of a fluid's.
@group(0) @binding(4) var<storage, read_write> motions: array<vec4f>;
// Two rows of each point's last rates, then the planes below, then a row for each element's strain.
@group(0) @binding(5) var<storage, read_write> work: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> tallies: array<vec4f>;
@group(0) @binding(7) var<storage, read_write> cells: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read> elements: array<vec4f>;

// Planes have a row for each point up to the last that is coupled.
const TRIAL_X = 0u;
const TRIAL_V = 1u;
const CHANGE_X = 2u;
const CHANGE_V = 3u;
// What the other points do to it, as rates.
const PULL = 4u;
const PULL_POWER = 5u;
// A fluid's particles, by cell.
const SORTED_X = 6u;
const SORTED_V = 7u;
const LOADED = 8u;
const NAMES = 9u;
const PLANES = 10u;

fn row_of(plane: u32, index: u32) -> u32 {
    return 2u * u32(scene.points) + plane * u32(scene.staged) + index;
}

fn run_of(point: u32) -> Run {
    var low = 0u;
    var high = u32(scene.run_count) - 1u;
    while low < high {
        let middle = (low + high) / 2u;
        if point < u32(scene.runs[middle].end) {
            high = middle;
        } else {
            low = middle + 1u;
        }
    }
    return scene.runs[low];
}

// A dispatch has no more threads than the tallies have room for, and each takes every so many points.
struct Thread {
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
}

fn stride(thread: Thread) -> u32 {
    return 64u * thread.groups.x;
}

// How far into the step the forces are being found.
var<private> elapsed: f32;

const TAU = 6.2831853;

fn rotate(turn: vec4f, v: vec3f) -> vec3f {
    let twist = 2.0 * cross(turn.xyz, v);
    return v + turn.w * twist + cross(turn.xyz, twist);
}

fn unrotate(turn: vec4f, v: vec3f) -> vec3f {
    return rotate(vec4f(-turn.xyz, turn.w), v);
}

fn direction_or(v: vec3f, otherwise: vec3f) -> vec3f {
    return select(otherwise, v * inverseSqrt(max(dot(v, v), 1e-36)), dot(v, v) > 1e-36);
}

fn squared(v: vec3f) -> f32 {
    return dot(v, v);
}
