// SPH, as in src/fluid/. Masses are in units of the first liquid's, and each pair is met from both sides.

struct Pool {
    support: f32, spacing: f32, kernel: f32, artificial: f32,
    full_weight: f32, full_bonds: f32, shore_reach: f32, unit: f32,
    most_in_a_run: f32, kernel_scale: f32, spare: vec2f,
}

struct Liquid {
    density: f32, stiffness: f32, rest_density: f32, mass: f32,
    is_tait: f32, least_ratio: f32, viscosity: f32, cohesion: f32,
}

// A knot of the shore. The drags are toward the wall and along it, the physical ones first.
struct Effect {
    drags: vec4f,
    share: f32, slope: f32, spare: vec2f,
}

const CUSHION = 0.42;
const FIRMNESS = 1.0 / 2.25;
const GAUSSIAN_TAIL = 1.2340980e-4;

// w, and −w′/q.
fn kernel_at(q: f32) -> vec2f {
    let rest = max(1.0 - q, 0.0);
    switch u32(scene.pool.kernel) {
        case 0u: {
            return vec2f(rest * (1.0 + 4.0 * q), 20.0) * (rest * rest * rest);
        }
        case 1u: {
            let core = max(0.5 - q, 0.0);
            return vec2f(2.0 * rest * rest * rest - 8.0 * core * core * core, (6.0 * rest * rest - 24.0 * core * core) / max(q, 0.01));
        }
        case 2u: {
            return vec2f(rest, 3.0 / max(q, 0.01)) * (rest * rest);
        }
        default: {
            let bell = exp(-9.0 * q * q);
            return max(vec2f(bell - GAUSSIAN_TAIL * (10.0 - 9.0 * q * q), 18.0 * (bell - GAUSSIAN_TAIL)), vec2f(0.0));
        }
    }
}

fn excess_of(liquid: Liquid, density: f32) -> f32 {
    return max(density / liquid.rest_density, liquid.least_ratio) - 1.0;
}

fn pressure_of(liquid: Liquid, density: f32) -> f32 {
    let e = excess_of(liquid, density);
    let seventh = 1.0 + e * (3.0 + e * (5.0 + e * (5.0 + e * (3.0 + e * (1.0 + e / 7.0)))));
    return liquid.stiffness * liquid.rest_density * e * select(1.0, seventh, liquid.is_tait != 0.0);
}

// In each kilogram. The closed forms would cancel to nothing in f32, so their leading terms are taken out.
fn stored_in(liquid: Liquid, density: f32) -> f32 {
    let e = excess_of(liquid, density);
    if liquid.is_tait != 0.0 {
        return liquid.stiffness * e * e * (2.5 + e * (10.0 / 3.0 + e * (2.5 + e * (1.0 + e / 6.0))) + 1.0 / (1.0 + e)) / 7.0;
    }
    let s = e / (1.0 + e);
    let series = s * s * (0.5 + s * (1.0 / 3.0 + s * (0.25 + s * (0.2 + s / 6.0))));
    return liquid.stiffness * select(log(1.0 + e) - s, series, abs(s) < 0.1);
}

fn shore_at(distance: f32) -> Effect {
    let place = saturate(distance / (scene.pool.support * scene.pool.shore_reach)) * 96.0;
    let low = scene.shore[u32(place)];
    let high = scene.shore[u32(place) + 1u];
    let along = fract(place);
    return Effect(select(high.drags, low.drags, along < 0.5), mix(low.share, high.share, along), mix(low.slope, high.slope, along), vec2f(0.0));
}

struct Touch {
    lie: Nearest, wall: u32, exposure: f32,
}

var<private> touches: array<Touch, 8>;

// Lists the nearest few walls that a particle feels, each with how much of it the nearer ones leave in view. Returns their number.
fn find_touches(place: vec3f) -> u32 {
    var count = 0u;
    for (var wall = 0u; wall < u32(scene.wall_count); wall++) {
        let lie = nearest(scene.walls[wall], place, elapsed);
        if lie.distance < scene.pool.support * scene.pool.shore_reach && (count < 8u || lie.distance < touches[7].lie.distance) {
            var index = min(count, 7u);
            for (; index > 0u && lie.distance < touches[max(index, 1u) - 1u].lie.distance; index--) {
                touches[index] = touches[index - 1u];
            }
            touches[index] = Touch(lie, wall, 1.0);
            count = min(count + 1u, 8u);
        }
    }
    var kept = 0u;
    let least = 1e-3 * scene.pool.spacing;
    for (var index = 0u; index < count && kept < 4u; index++) {
        var touch = touches[index];
        for (var nearer = 0u; nearer < kept; nearer++) {
            let lie = touches[nearer].lie;
            touch.exposure *= saturate(1.0 - max(touch.lie.distance, least) * dot(touch.lie.normal, lie.normal) / max(lie.distance, least));
        }
        if touch.exposure >= 1e-3 {
            touches[kept] = touch;
            kept++;
        }
    }
    return kept;
}

// Finds each particle's density, and what the walls do to it.
@compute @workgroup_size(64)
fn weigh(thread: Thread) {
    elapsed = now.dt * select(stage_time(task.stage), 1.0, task.is_survey != 0u);
    let pool = scene.pool;
    let count = sorted_count();
    let sorted = row_of(SORTED_X, 0u);
    for (var index = thread.id.x; index < count; index += stride(thread)) {
        let own = work[sorted + index];
        var weights = 0.0;
        for (var which = 0; which < 9; which++) {
            let others = run_about(cell_of(own.xyz), which);
            for (var first = others.x; first < others.y; first += 4u) {
                let q = sqrt(min(squares_from(own.xyz, sorted, first, others.y, count), vec4f(1.0)));
                weights += kernel_at(q.x).x + kernel_at(q.y).x + kernel_at(q.z).x + kernel_at(q.w).x;
            }
        }
        let point = u32(own.w);
        let run = run_of(point);
        let liquid = scene.liquids[u32(run.detail)];
        let place = work[row_of(TRIAL_X, point)].xyz;
        let touched = find_touches(place);
        var open = 1.0;
        for (var touch = 0u; touch < touched; touch++) {
            open *= 1.0 - touches[touch].exposure * shore_at(touches[touch].lie.distance).share;
        }
        let fullness = max(weights / pool.full_weight + 1.0 - open, 1e-3);
        let density = fullness * liquid.density;
        let load = liquid.mass * pressure_of(liquid, density) / (density * fullness);

        let v = work[row_of(SORTED_V, index)].xyz;
        var stored = stored_in(liquid, density);
        var viscosity = liquid.viscosity;
        var force = vec3f(0.0);
        var power = vec2f(0.0);
        for (var each = 0u; each < touched; each++) {
            let touch = touches[each];
            let wall = scene.walls[touch.wall];
            let effect = shore_at(touch.lie.distance);
            let share = touch.exposure * effect.share;
            let dent = max(CUSHION - max(touch.lie.distance, 0.0) / pool.spacing, 0.0);
            let cushion = liquid.stiffness * FIRMNESS * dent;
            let grips = bond(run, wall).y > 0.0;
            let carried = wall_velocity(wall, place);
            let approach = touch.lie.normal * dot(v - carried, touch.lie.normal);
            let resistance = (liquid.viscosity * effect.drags.xy + pool.artificial * effect.drags.zw) * touch.exposure;
            let drag = approach * resistance.x + (v - carried - approach) * resistance.y * f32(grips);
            let push = liquid.mass * cushion / pool.spacing - load * effect.slope * open / ((1.0 - share) * pool.support);
            let answer = touch.lie.normal * (touch.exposure * push) - drag;
            force += answer;
            power += vec2f(dot(drag, v - carried), dot(answer, carried));
            stored += 0.5 * touch.exposure * cushion * dent;
            viscosity /= select(1.0 - min(share, 0.3), 1.0, grips);
        }
        work[row_of(LOADED, index)] = vec4f(own.xyz, load / (pool.full_weight * pool.support));
        work[row_of(SORTED_V, index)].w = viscosity;
        work[row_of(NAMES, index)] = vec4f(run.detail, density, 0.0, 0.0);
        work[row_of(PULL, point)] += vec4f(force / liquid.mass, 0.0);
        work[row_of(PULL_POWER, point)] += vec4f(0.0, 0.0, power * pool.unit);
        motions[point].w = density;
        tally[EXTREMES].z = max(tally[EXTREMES].z, fullness);
        tally[OTHERS].z += select(0.0, stored * liquid.mass * pool.unit, task.stage == FOR_THE_LEDGER);
    }
    hand_in(thread);
}

// The stage of a survey whose energies are wanted.
const FOR_THE_LEDGER = 99u;

// Pressure, viscosity and cohesion between particles.
@compute @workgroup_size(64)
fn push(thread: Thread) {
    let pool = scene.pool;
    let count = sorted_count();
    let loaded = row_of(LOADED, 0u);
    for (var index = thread.id.x; index < count; index += stride(thread)) {
        let own = work[loaded + index];
        let motion = work[row_of(SORTED_V, index)];
        let name = work[row_of(NAMES, index)].x;
        let liquid = scene.liquids[u32(name)];
        var force = vec3f(0.0);
        var heat = 0.0;
        var bonds = -2.0 * pool.full_bonds;
        for (var which = 0; which < 9; which++) {
            let others = run_about(cell_of(own.xyz), which);
            for (var each = others.x; each < others.y; each++) {
                let other = wrapped(each, count);
                let its = work[loaded + other];
                let offset = own.xyz - its.xyz;
                let square = squared(offset);
                if square >= 1.0 || other == index {
                    continue;
                }
                let its_motion = work[row_of(SORTED_V, other)];
                let q = sqrt(square);
                let slope = kernel_at(q).y;
                let parting = dot(motion.xyz - its_motion.xyz, offset);
                let mean = 2.0 * motion.w * its_motion.w / (motion.w + its_motion.w + 1e-15) + pool.artificial / (square + 0.0025);
                var repulsion = slope * (own.w + its.w - mean * parting);
                heat += slope * mean * parting * parting;
                if liquid.cohesion != 0.0 && work[row_of(NAMES, other)].x == name {
                    let rest = 1.0 - q;
                    repulsion += liquid.cohesion * (rest - 2.0 / 3.0) * rest * rest / max(q, 0.01);
                    bonds += rest * rest * rest * (0.25 * rest - 2.0 / 9.0);
                }
                force += offset * repulsion;
            }
        }
        let point = u32(work[row_of(SORTED_X, index)].w);
        work[row_of(PULL, point)] += vec4f(force / liquid.mass, 0.0);
        work[row_of(PULL_POWER, point)].z += 0.5 * heat * pool.unit;
        tally[OTHERS].w += select(0.0, 0.5 * bonds * liquid.cohesion * pool.unit * pool.support, task.stage == FOR_THE_LEDGER);
    }
    hand_in(thread);
}
