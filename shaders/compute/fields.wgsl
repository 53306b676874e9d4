// The forces that depend on one point alone. Each has its law in src/forces/, beside the `twin` that fills this in.

struct Force {
    centre: vec3f, kind: f32,
    axis: vec3f, falloff: f32,
    numbers: vec4f,
    more: f32, drag: f32, waves: vec2f,
}

// Its phase is in turns.
struct Wave {
    k: vec3f, phase: f32,
    amplitude: vec3f, rate: f32,
}

const GAUSSIAN = 0u;
const INVERSE_SQUARE = 1u;
const MAGNETIC = 2u;
const DRAG = 3u;
const GRAVITATION = 4u;
const WIND = 5u;
const VORTEX = 6u;
const TURBULENCE = 7u;

// An acceleration, and the powers that go with it.
struct Rates {
    a: vec3f, drag: f32,
    // Driving, the hand, damping or viscosity, and obstacles.
    power: vec4f,
}

fn feels(run: Run, force: u32) -> bool {
    return ((u32(run.forces) >> force) & 1u) != 0u;
}

fn air_velocity(force: Force, offset: vec3f) -> vec3f {
    if u32(force.kind) == VORTEX {
        let height = dot(offset, force.axis);
        let outward = offset - force.axis * height;
        let core = sqrt(force.numbers.w + force.more * height * force.more * height);
        let pattern = cross(force.axis, outward) * force.numbers.x - outward * force.numbers.y + force.axis * (force.numbers.z * core);
        return pattern * (core / (core * core + squared(outward)));
    }
    var sum = force.axis;
    for (var index = u32(force.waves.x); index < u32(force.waves.y); index++) {
        let wave = scene.waves[index];
        let turns = dot(offset, wave.k) + wave.phase + wave.rate * (now.time + elapsed);
        sum += wave.amplitude * cos(TAU * (turns - round(turns)));
    }
    return sum;
}

fn inverse_square_strength(force: Force, run: Run, mass: f32) -> f32 {
    return dot(force.axis, vec3f(1.0, mass, run.charge));
}

fn outer_rates(point: u32, run: Run, x: vec3f, v: vec3f, mass: f32) -> Rates {
    var rates = Rates(scene.gravity, 0.0, vec4f(0.0));
    for (var index = 0u; HAS_FORCES && index < u32(scene.force_count); index++) {
        if !feels(run, index) {
            continue;
        }
        let force = scene.forces[index];
        let offset = x - force.centre;
        let square = squared(offset);
        switch u32(force.kind) {
            case GAUSSIAN: {
                rates.a -= offset * (force.numbers.x * exp(-square * force.falloff) * inverseSqrt(square + 1e-24) / mass);
            }
            case INVERSE_SQUARE: {
                let strength = inverse_square_strength(force, run, mass);
                if strength != 0.0 {
                    let inverse = inverseSqrt(square + force.numbers.x);
                    rates.a -= offset * inverse * (strength / mass * inverse * inverse);
                }
            }
            case MAGNETIC: {
                rates.a += cross(v, force.axis) * (run.charge / mass * exp(-squared(cross(offset, force.numbers.xyz))));
            }
            case DRAG: {
                let resistance = force.numbers.x + force.numbers.y * length(v);
                rates.a -= v * (resistance / mass);
                rates.drag += resistance * squared(v);
            }
            case GRAVITATION: {}
            default: {
                let air = air_velocity(force, offset);
                let pull = (air - v) * (force.drag * exp(-square * force.falloff));
                rates.a += pull;
                rates.drag += mass * dot(pull, air - v);
                rates.power.x += mass * dot(pull, air);
            }
        }
    }
    if f32(point) == now.held {
        let pull = (now.hand_target - x) * now.hand_rate * now.hand_rate - v * 2.0 * now.hand_rate;
        rates.a += pull;
        rates.power.y = mass * dot(pull, v);
    }
    return rates;
}

// To within 1.5e-7, for x ≥ 0 (Abramowitz and Stegun, 7.1.26).
fn erfc(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.3275911 * x);
    return t * (0.2548296 + t * (-0.28449674 + t * (1.4214137 + t * (-1.453152 + t * 1.0614054)))) * exp(-x * x);
}

fn field_potential(run: Run, place: vec4f) -> f32 {
    var sum = 0.0;
    for (var index = 0u; HAS_FORCES && index < u32(scene.force_count); index++) {
        let force = scene.forces[index];
        let square = squared(place.xyz - force.centre);
        let strength = inverse_square_strength(force, run, place.w);
        if feels(run, index) && u32(force.kind) == GAUSSIAN {
            sum -= force.numbers.x * 0.88622693 * inverseSqrt(force.falloff) * erfc(sqrt(square * force.falloff));
        } else if feels(run, index) && u32(force.kind) == INVERSE_SQUARE && strength != 0.0 {
            sum -= strength * inverseSqrt(square + force.numbers.x);
        }
    }
    return sum;
}

// Gravitation from a slice of the sources. Lengths are in units of the scene's spread, so that f32 holds their cubes.
@compute @workgroup_size(64)
fn attract(thread: Thread) {
    let force = scene.forces[task.force];
    let per_metre = force.more;
    let softening = force.numbers.y * per_metre * force.numbers.y * per_metre;
    let trials = row_of(TRIAL_X, 0u);
    for (var point = task.first + thread.id.x; point < task.end; point += stride(thread)) {
        let own = work[trials + point];
        if own.w <= 0.0 || !feels(run_of(point), task.force) {
            continue;
        }
        var sum = vec4f(0.0);
        for (var other = task.sources.x; other < task.sources.y; other++) {
            let source = work[trials + other];
            let toward = (source.xyz - own.xyz) * per_metre;
            let inverse = select(inverseSqrt(squared(toward) + softening), 0.0, other == point || source.w == 0.0);
            let depth = abs(source.w) * inverse;
            // A free pair is met from both sides.
            sum += vec4f(toward * inverse * inverse, select(0.5, 1.0, source.w < 0.0)) * depth;
        }
        sum *= force.numbers.x * per_metre;
        work[row_of(PULL, point)] += vec4f(sum.xyz * per_metre, 0.0);
        tally[ENERGIES].z -= select(0.0, sum.w * own.w, task.is_survey != 0u);
    }
    hand_in(thread);
}
