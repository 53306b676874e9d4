// Simple particles, as in src/fluid/tracers.rs. Which of them are put back, and where, is drawn differently.

struct Swarm {
    seed: vec4f,
    // The living special ones, and their liquid.
    leaders: vec2f, liquid: f32, support: f32,
    renewal: f32, spare_a: f32, spare_b: vec2f,
}

const FRINGE = 0.1;
const RESCUE = 1.0;

// The weighted sums of the velocity and the density about a place, and that of the weights.
struct Sums {
    values: vec4f, weights: f32,
}

fn interpolate(swarm: Swarm, goal: vec3f) -> Sums {
    var sums = Sums(vec4f(0.0), 0.0);
    let place = goal / scene.pool.support;
    let scale = scene.pool.support / swarm.support;
    let count = sorted_count();
    for (var which = 0; which < 9; which++) {
        let others = run_about(cell_of(place), which);
        for (var each = others.x; each < others.y; each++) {
            let other = wrapped(each, count);
            let square = squared((work[row_of(SORTED_X, other)].xyz - place) * scale);
            if square < 1.0 && work[row_of(NAMES, other)].x == swarm.liquid {
                let weight = kernel_at(sqrt(square)).x;
                sums.values += vec4f(work[row_of(SORTED_V, other)].xyz, work[row_of(NAMES, other)].y) * weight;
                sums.weights += weight;
            }
        }
    }
    return sums;
}

@compute @workgroup_size(64)
fn trace(thread: Thread) {
    elapsed = now.dt;
    let skin = 0.02 * scene.pool.spacing;
    // `task.force` is the whole step, of which `now` is only the last part.
    let dt = bitcast<f32>(task.force);
    for (var point = task.first + thread.id.x; point < task.end; point += stride(thread)) {
        let run = run_of(point);
        let swarm = scene.swarms[u32(run.detail)];
        var start = places[point].xyz;
        let before = motions[point].xyz;
        let sums = interpolate(swarm, start + before * dt);
        var mean = sums.values / max(sums.weights, 1e-20);
        for (var index = 0u; index < u32(scene.force_count); index++) {
            if feels(run, index) {
                let force = scene.forces[index];
                mean += vec4f(air_velocity(force, start - force.centre) * exp(-squared(start - force.centre) * force.falloff), 0.0);
            }
        }
        let across = scene.pool.spacing / swarm.support;
        let grip = min(sums.weights * scene.pool.kernel_scale * across * across * across / FRINGE, 1.0);
        var v = mix(before + scene.gravity * dt, mean.xyz, grip);
        var end = start + (before + v) * (0.5 * dt);

        branch(swarm.seed, vec2u(point, u32(now.number)));
        if uniform_unit() < (swarm.renewal + RESCUE * f32(sums.weights == 0.0)) * dt {
            let leader = min(u32(mix(swarm.leaders.x, swarm.leaders.y, uniform_unit())), u32(swarm.leaders.y) - 1u);
            start = places[leader].xyz;
            end = start + in_cube() * (0.98 * scene.pool.spacing);
            v = motions[leader].xyz;
            mean.w = motions[leader].w;
        }

        var last_to_push = 0u;
        for (var index = 0u; index < u32(scene.wall_count); index++) {
            let wall = scene.walls[index];
            var lie = nearest(wall, end, elapsed);
            if lie.distance * lie.distance < squared(end - start) {
                let earlier = nearest(wall, start, elapsed);
                if is_crossed(wall, to_local(wall, start, elapsed), to_local(wall, end, elapsed), earlier, lie) {
                    lie = Nearest(earlier.normal, earlier.distance + dot(earlier.normal, end - start));
                }
            }
            if lie.distance < skin {
                v += lie.normal * max(dot(wall_velocity(wall, end) - v, lie.normal), 0.0);
                end += lie.normal * (skin - lie.distance);
                last_to_push = index;
            }
        }
        for (var index = 0u; index < last_to_push; index++) {
            let wall = scene.walls[index];
            let lie = nearest(wall, end, elapsed);
            let earlier = nearest(wall, start, elapsed);
            if lie.distance < 0.0 || is_crossed(wall, to_local(wall, start, elapsed), to_local(wall, end, elapsed), earlier, lie) {
                end = start;
                v = vec3f(0.0);
            }
        }

        places[point] = vec4f(end, 0.0);
        motions[point] = vec4f(v, mean.w);
    }
}
