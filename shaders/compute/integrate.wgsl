// The explicit integrators of src/ode/explicit.rs, each cut into stages at its force evaluations.
//
// An uncoupled point goes through all the stages in one kernel, `step_uncoupled`. Coupled points take `begin_coupled_step`, and
// then for each stage the kernels of the coupling forces followed by `finish_coupled_stage`.

const METHOD_EULER = 0u;
const METHOD_EULER_CROMER = 1u;
const METHOD_POSITION_VERLET = 2u;
const METHOD_VELOCITY_VERLET = 3u;
const METHOD_MIDPOINT = 4u;
const METHOD_RK4 = 5u;
const METHOD_YOSHIDA = 6u;
const METHOD_XPBD = 7u;

// The weight 1/(2 − ∛2) of the first and the last of the three leapfrog steps in Yoshida's fourth-order method.
const YOSHIDA_OUTER_WEIGHT = 1.3512072;
// The x of a stored acceleration has this value, which is near the largest f32, when the point has no valid history.
const NO_HISTORY = 3e38;

// One point's progress through a step.
struct Integration {
    // The position and the velocity at the start of the step.
    x: vec3f,
    v: vec3f,
    // The position and the velocity at which the forces are evaluated next.
    trial_x: vec3f,
    trial_v: vec3f,
    // The changes of position and of velocity over the step, summed over the stages so far.
    delta_x: vec3f,
    delta_v: vec3f,
    // The result of the latest force evaluation, which before the first stage is the last one of the previous step.
    last_rates: Rates,
}

// The integration of the point that this thread is working on.
var<private> state: Integration;

// The number of stages in a step, each of which has one force evaluation.
fn stage_count() -> u32 {
    switch scene.method {
        case METHOD_VELOCITY_VERLET, METHOD_MIDPOINT: { return 2u; }
        case METHOD_RK4: { return 4u; }
        case METHOD_YOSHIDA: { return 3u * this_step.kick_iterations; }
        default: { return 1u; }
    }
}

// The time at which a stage is evaluated, as a fraction of the step. It is the node cᵢ of a Butcher tableau.
fn stage_time(stage: u32) -> f32 {
    switch scene.method {
        case METHOD_VELOCITY_VERLET: { return f32(stage); }
        case METHOD_MIDPOINT, METHOD_RK4: { return 0.5 * f32((stage + 1u) / 2u); }
        case METHOD_YOSHIDA: { return 0.5 + (1.0 - f32(stage / this_step.kick_iterations)) * (0.5 * YOSHIDA_OUTER_WEIGHT - 0.5); }
        default: { return 0.0; }
    }
}

// Adds to the ledger the work that the powers in `rates` do in `duration` seconds.
fn tally_work(range: PointRange, rates: Rates, duration: f32) {
    let is_sph = range.kind == POINT_SPH;
    tally.drag += rates.drag_power * duration;
    tally.driving += rates.driving_power * duration;
    tally.hand += rates.hand_power * duration;
    tally.damping += select(rates.internal_power, 0.0, is_sph) * duration;
    tally.viscosity += select(0.0, rates.internal_power, is_sph) * duration;
    tally.obstacles += rates.obstacle_power * duration;
}

// Applies an acceleration for `duration` seconds, and adds the work done to the ledger.
fn kick(range: PointRange, rates: Rates, duration: f32) {
    state.delta_v += rates.acceleration * duration;
    tally_work(range, rates, duration);
}

// Whether the integrator reuses the last force evaluation of the previous step.
fn method_has_history() -> bool {
    return scene.method == METHOD_POSITION_VERLET || scene.method == METHOD_VELOCITY_VERLET;
}

// A point's last force evaluation of the previous step, or rates marked with NO_HISTORY if there is no valid one.
fn load_history(point: u32) -> Rates {
    if !method_has_history() || this_step.is_history_stale != 0u {
        return acceleration_only(vec3f(NO_HISTORY));
    }
    let first_row = scratch[2u * point];
    let second_row = scratch[2u * point + 1u];
    return Rates(first_row.xyz, first_row.w, second_row.x, second_row.y, second_row.z, second_row.w);
}

// Keeps the latest force evaluation for the point's next step.
fn store_history(point: u32) {
    if method_has_history() {
        let rates = state.last_rates;
        scratch[2u * point] = vec4f(rates.acceleration, rates.drag_power);
        scratch[2u * point + 1u] = vec4f(rates.driving_power, rates.hand_power, rates.internal_power, rates.obstacle_power);
    }
}

// Starts a point's step, and returns the first stage that needs a force evaluation.
fn begin_step(range: PointRange, x: vec3f, v: vec3f, history: Rates, dt: f32) -> u32 {
    state = Integration(x, v, x, v, vec3f(0.0), vec3f(0.0), history);
    if scene.method == METHOD_YOSHIDA {
        state.delta_x = v * (0.5 * YOSHIDA_OUTER_WEIGHT * dt);
        state.trial_x += state.delta_x;
    } else if scene.method == METHOD_VELOCITY_VERLET && history.acceleration.x != NO_HISTORY {
        verlet_kick_and_drift(range, history, dt);
        return 1u;
    }
    return 0u;
}

// The first stage of velocity Verlet: the first half kick and the drift, with a prediction of the final velocity.
fn verlet_kick_and_drift(range: PointRange, rates: Rates, dt: f32) {
    state.delta_x = state.v * dt + rates.acceleration * (0.5 * dt * dt);
    state.trial_x = state.x + state.delta_x;
    state.trial_v = state.v + rates.acceleration * dt;
    kick(range, rates, 0.5 * dt);
}

// Applies the force evaluation of one stage, and sets the trial state of the next.
fn apply_stage(range: PointRange, stage: u32, rates: Rates, dt: f32) {
    switch scene.method {
        case METHOD_POSITION_VERLET: {
            var previous = state.last_rates;
            if previous.acceleration.x == NO_HISTORY {
                previous = rates;
            }
            state.delta_x = state.v * dt + (rates.acceleration - 0.5 * previous.acceleration) * dt * dt;
            kick(range, rates, 1.5 * dt);
            kick(range, previous, -0.5 * dt);
        }
        case METHOD_VELOCITY_VERLET: {
            if stage == 0u {
                verlet_kick_and_drift(range, rates, dt);
            } else {
                kick(range, rates, 0.5 * dt);
            }
        }
        case METHOD_MIDPOINT, METHOD_RK4: {
            // The weights bᵢ are 0 and 1 for the midpoint method, and 1/6, 1/3, 1/3 and 1/6 for RK4.
            let weight = dt * select(f32(stage), select(1.0 / 3.0, 1.0 / 6.0, stage % 3u == 0u), scene.method == METHOD_RK4);
            let next_time = dt * stage_time(stage + 1u);
            state.delta_x += state.trial_v * weight;
            kick(range, rates, weight);
            state.trial_x = state.x + state.trial_v * next_time;
            state.trial_v = state.v + rates.acceleration * next_time;
        }
        case METHOD_YOSHIDA: {
            // Each of the three kicks finds the velocity at its own midpoint by fixed-point iteration, one iteration to a stage.
            let kick_index = stage / this_step.kick_iterations;
            let h = dt * select(YOSHIDA_OUTER_WEIGHT, 1.0 - 2.0 * YOSHIDA_OUTER_WEIGHT, kick_index == 1u);
            state.trial_v = state.v + state.delta_v + rates.acceleration * (0.5 * h);
            if (stage + 1u) % this_step.kick_iterations == 0u {
                kick(range, rates, h);
                state.trial_v = state.v + state.delta_v;
                state.delta_x += state.trial_v * (0.5 * dt * select(1.0 - YOSHIDA_OUTER_WEIGHT, YOSHIDA_OUTER_WEIGHT, kick_index == 2u));
                state.trial_x = state.x + state.delta_x;
            }
        }
        // Euler's method drifts with the old velocity, and Euler–Cromer with the new one.
        default: {
            kick(range, rates, dt);
            state.delta_x = (state.v + state.delta_v * f32(scene.method == METHOD_EULER_CROMER)) * dt;
        }
    }
    state.last_rates = rates;
}

// Ends a point's step: resolves its contacts and stores its new state. Returns whether it touched a collider.
// `birth_or_density` is the w of the point's row in `velocities`.
fn finish_step(point: u32, range: PointRange, mass: f32, birth_or_density: f32, dt: f32) -> bool {
    // `task.is_measurement` is 0 here. The compiler cannot know that, so it cannot simplify the rounding error below to zero.
    let v = bitcast<vec3f>(bitcast<vec3u>(state.v + state.delta_v) | vec3u(task.is_measurement));
    if scene.method == METHOD_VELOCITY_VERLET {
        // Kahan's compensated summation. A constant kick is rounded the same way in every step, so the rounding error is carried
        // into the first half kick of the next step.
        state.last_rates.acceleration += (state.delta_v - (v - state.v)) * (2.0 / this_step.dt);
    }
    let path = resolve_contacts(range, mass, state.x, state.v, Path(state.delta_x, v, false), dt);
    positions[point] = vec4f(state.x + path.displacement, mass);
    velocities[point] = vec4f(path.velocity, birth_or_density);
    if path.has_touched && range.is_coupled == 0u {
        state.last_rates.acceleration.x = NO_HISTORY;
    }
    store_history(point);
    return path.has_touched;
}

// Takes a whole step for points that feel no other point. For emitted points it also handles deaths and births.
@compute @workgroup_size(64)
fn step_uncoupled(thread: Thread) {
    for (var point = task.first + thread.id.x; point < task.end; point += grid_stride(thread)) {
        let range = range_of(point);
        var start = StepStart(positions[point], velocities[point], 0.0, false);
        if HAS_EMITTERS && range.kind == POINT_EMITTED {
            start = update_lifecycle(point, range, start);
        }
        let mass = start.position.w;
        if mass <= 0.0 {
            continue;
        }
        var history = load_history(point);
        history.acceleration.x = select(history.acceleration.x, NO_HISTORY, start.is_newborn);
        let dt = this_step.dt - start.delay;
        for (var stage = begin_step(range, start.position.xyz, start.velocity.xyz, history, dt); stage < stage_count(); stage++) {
            time_in_step = start.delay + dt * stage_time(stage);
            apply_stage(range, stage, external_rates(point, range, state.trial_x, state.trial_v, mass), dt);
        }
        let has_touched = finish_step(point, range, mass, start.velocity.w, dt);
        if has_touched && range.kind == POINT_EMITTED && scene.emitters[range.group].dies_on_impact != 0u {
            velocities[point].w = EXPIRED_BIRTH_TIME;
        }
    }
    flush_tally(thread);
}

// Stores a coupled point's progress for the next dispatch, and clears its sums of the coupling forces.
fn store_trial_state(point: u32, mass: f32) {
    scratch[plane_row(PLANE_TRIAL_POSITION, point)] = vec4f(state.trial_x, mass);
    scratch[plane_row(PLANE_TRIAL_VELOCITY, point)] = vec4f(state.trial_v, 0.0);
    scratch[plane_row(PLANE_DELTA_POSITION, point)] = vec4f(state.delta_x, 0.0);
    scratch[plane_row(PLANE_DELTA_VELOCITY, point)] = vec4f(state.delta_v, 0.0);
    scratch[plane_row(PLANE_COUPLING_ACCELERATION, point)] = vec4f(0.0);
    scratch[plane_row(PLANE_COUPLING_POWER, point)] = vec4f(0.0);
}

// Sets the trial state of the first force evaluation. The trial state is the present state in a measurement, and for a point
// that is uncoupled or never moves.
@compute @workgroup_size(64)
fn begin_coupled_step(thread: Thread) {
    for (var point = task.first + thread.id.x; point < task.end; point += grid_stride(thread)) {
        let position = positions[point];
        let mass = position.w;
        let v = velocities[point].xyz;
        let range = range_of(point);
        state.trial_x = position.xyz;
        state.trial_v = v;
        if task.is_measurement == 0u && mass > 0.0 && range.is_coupled != 0u {
            begin_step(range, position.xyz, v, load_history(point), this_step.dt);
        }
        store_trial_state(point, mass);
    }
    flush_tally(thread);
}

// Adds the external forces to the coupling forces and applies one stage. After the last stage it ends the step.
@compute @workgroup_size(64)
fn finish_coupled_stage(thread: Thread) {
    time_in_step = this_step.dt * stage_time(task.stage);
    for (var point = task.first + thread.id.x; point < task.end; point += grid_stride(thread)) {
        let position = positions[point];
        let velocity = velocities[point];
        let mass = position.w;
        if mass <= 0.0 {
            continue;
        }
        let range = range_of(point);
        state = Integration(
            position.xyz,
            velocity.xyz,
            scratch[plane_row(PLANE_TRIAL_POSITION, point)].xyz,
            scratch[plane_row(PLANE_TRIAL_VELOCITY, point)].xyz,
            scratch[plane_row(PLANE_DELTA_POSITION, point)].xyz,
            scratch[plane_row(PLANE_DELTA_VELOCITY, point)].xyz,
            load_history(point),
        );
        var rates = external_rates(point, range, state.trial_x, state.trial_v, mass);
        rates.acceleration += scratch[plane_row(PLANE_COUPLING_ACCELERATION, point)].xyz - state.trial_v * range.drag_rate;
        rates.drag_power += mass * range.drag_rate * length_squared(state.trial_v);
        let coupling_power = scratch[plane_row(PLANE_COUPLING_POWER, point)];
        rates.internal_power += coupling_power.x;
        rates.obstacle_power += coupling_power.y;
        let sph_acceleration_squared = length_squared(rates.acceleration) * f32(range.kind == POINT_SPH);
        tally.max_acceleration_squared = max(tally.max_acceleration_squared, sph_acceleration_squared);
        apply_stage(range, task.stage, rates, this_step.dt);
        if task.stage + 1u < stage_count() {
            store_trial_state(point, mass);
        } else {
            finish_step(point, range, mass, velocity.w, this_step.dt);
            time_in_step = this_step.dt * stage_time(task.stage);
        }
    }
    flush_tally(thread);
}
