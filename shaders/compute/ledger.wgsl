// The ledger. Each thread keeps its own sums, so nothing is atomic, and they are folded only when they are asked for.

// Drag, driving, the hand and emitters.
const OUTER_FLOWS = 0u;
// Damping, viscosity, obstacles and impacts.
const INNER_FLOWS = 1u;
// Friction, the count of touches, compression and surfaces.
const OTHERS = 2u;
// Kinetic, gravity, fields and springs.
const ENERGIES = 3u;
// With the population.
const MOMENTUM = 4u;
const ANGULAR_MOMENTUM = 5u;
// These are maxima, for fluids: the squares of speed and of acceleration, the fullness, and whether one is crushed.
const EXTREMES = 6u;
const TALLIES = 7u;
// The first rows are the folded ones, with one more that says that they are there.
const FOLDS = 256u;

var<private> tally: array<vec4f, TALLIES>;

fn combine_tallies(which: u32, a: vec4f, b: vec4f) -> vec4f {
    return select(a + b, max(a, b), which == EXTREMES);
}

fn tally_row(which: u32, thread: u32) -> u32 {
    return TALLIES * FOLDS + 1u + which * u32(scene.threads) + thread;
}

fn hand_in(thread: Thread) {
    for (var which = 0u; which < TALLIES; which++) {
        // By its bits, since a NaN must be handed in too.
        if any(bitcast<vec4u>(tally[which]) != vec4u(0u)) {
            let row = tally_row(which, thread.id.x);
            tallies[row] = combine_tallies(which, tallies[row], tally[which]);
        }
    }
}

// Kinetic, in gravity and in fields.
fn energies_of(run: Run, place: vec4f, v: vec3f) -> vec3f {
    return vec3f(0.5 * place.w * squared(v), -place.w * dot(scene.gravity, place.xyz), field_potential(run, place));
}

@compute @workgroup_size(64)
fn measure(thread: Thread) {
    for (var point = task.first + thread.id.x; point < task.end; point += stride(thread)) {
        let place = places[point];
        let v = motions[point].xyz;
        let run = run_of(point);
        tally[MOMENTUM].w += f32(place.w != 0.0 || run.kind == SIMPLE);
        if place.w > 0.0 {
            tally[ENERGIES] += vec4f(energies_of(run, place, v), 0.0);
            tally[MOMENTUM] += vec4f(v * place.w, 0.0);
            tally[ANGULAR_MOMENTUM] += vec4f(cross(place.xyz, v * place.w), 0.0);
            tally[EXTREMES].x = max(tally[EXTREMES].x, squared(v) * f32(run.kind == LIQUID));
        }
    }
    hand_in(thread);
}

@compute @workgroup_size(64)
fn fold(thread: Thread) {
    let which = thread.id.x / FOLDS;
    var sum = vec4f(0.0);
    for (var other = thread.id.x % FOLDS; other < u32(scene.threads); other += FOLDS) {
        sum = combine_tallies(which, sum, tallies[tally_row(which, other)]);
        tallies[tally_row(which, other)] = vec4f(0.0);
    }
    tallies[thread.id.x] = sum;
    if thread.id.x == 0u {
        tallies[TALLIES * FOLDS] = vec4f(1.0);
    }
}
