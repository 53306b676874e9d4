// The explicit methods of src/integrate/explicit.rs, each cut into stages at its evaluations. A point that feels no other
// goes through them all in one kernel. Coupled points take a dispatch for each, with their pulls found in between.

const EULER = 0u;
const EULER_CROMER = 1u;
const POSITION_VERLET = 2u;
const VELOCITY_VERLET = 3u;
const MIDPOINT = 4u;
const RK4 = 5u;
const YOSHIDA = 6u;
const XPBD = 7u;

const OUTER_KICK = 1.3512072;
// In place of a remembered acceleration, says that there is none.
const FORGOTTEN = 3e38;

struct Phase {
    x: vec3f, v: vec3f,
    // Where the next evaluation is.
    trial_x: vec3f, trial_v: vec3f,
    // What the step adds, so far.
    change_x: vec3f, change_v: vec3f,
    last: Rates,
}

var<private> phase: Phase;

fn stage_count() -> u32 {
    switch u32(scene.method) {
        case VELOCITY_VERLET, MIDPOINT: { return 2u; }
        case RK4: { return 4u; }
        case YOSHIDA: { return 3u * u32(now.corrections); }
        default: { return 1u; }
    }
}

// When a stage is evaluated, as a fraction of the step.
fn stage_time(stage: u32) -> f32 {
    switch u32(scene.method) {
        case VELOCITY_VERLET: { return f32(stage); }
        case MIDPOINT, RK4: { return 0.5 * f32((stage + 1u) / 2u); }
        case YOSHIDA: { return 0.5 + (1.0 - f32(stage / u32(now.corrections))) * (0.5 * OUTER_KICK - 0.5); }
        default: { return 0.0; }
    }
}

fn book(run: Run, rates: Rates, seconds: f32) {
    let inner = select(vec2f(rates.power.z, 0.0), vec2f(0.0, rates.power.z), run.kind == LIQUID);
    tally[OUTER_FLOWS] += vec4f(rates.drag, rates.power.xy, 0.0) * seconds;
    tally[INNER_FLOWS] += vec4f(inner, rates.power.w, 0.0) * seconds;
}

fn kick(run: Run, rates: Rates, seconds: f32) {
    phase.change_v += rates.a * seconds;
    book(run, rates, seconds);
}

fn remembers() -> bool {
    return u32(scene.method) == POSITION_VERLET || u32(scene.method) == VELOCITY_VERLET;
}

fn recall(point: u32) -> Rates {
    if !remembers() || now.is_fresh != 0.0 {
        return Rates(vec3f(FORGOTTEN), 0.0, vec4f(0.0));
    }
    return Rates(work[2u * point].xyz, work[2u * point].w, work[2u * point + 1u]);
}

fn remember(point: u32) {
    if remembers() {
        work[2u * point] = vec4f(phase.last.a, phase.last.drag);
        work[2u * point + 1u] = phase.last.power;
    }
}

// Returns the first stage that needs an evaluation.
fn open_step(run: Run, x: vec3f, v: vec3f, last: Rates, dt: f32) -> u32 {
    phase = Phase(x, v, x, v, vec3f(0.0), vec3f(0.0), last);
    if u32(scene.method) == YOSHIDA {
        phase.change_x = v * (0.5 * OUTER_KICK * dt);
        phase.trial_x += phase.change_x;
    } else if u32(scene.method) == VELOCITY_VERLET && last.a.x != FORGOTTEN {
        lead_verlet(run, last, dt);
        return 1u;
    }
    return 0u;
}

fn lead_verlet(run: Run, rates: Rates, dt: f32) {
    phase.change_x = phase.v * dt + rates.a * (0.5 * dt * dt);
    phase.trial_x = phase.x + phase.change_x;
    phase.trial_v = phase.v + rates.a * dt;
    kick(run, rates, 0.5 * dt);
}

fn take_stage(run: Run, stage: u32, rates: Rates, dt: f32) {
    switch u32(scene.method) {
        case POSITION_VERLET: {
            var earlier = phase.last;
            if earlier.a.x == FORGOTTEN {
                earlier = rates;
            }
            phase.change_x = phase.v * dt + (rates.a - 0.5 * earlier.a) * dt * dt;
            kick(run, rates, 1.5 * dt);
            kick(run, earlier, -0.5 * dt);
        }
        case VELOCITY_VERLET: {
            if stage == 0u {
                lead_verlet(run, rates, dt);
            } else {
                kick(run, rates, 0.5 * dt);
            }
        }
        case MIDPOINT, RK4: {
            let weight = dt * select(f32(stage), select(1.0 / 3.0, 1.0 / 6.0, stage % 3u == 0u), u32(scene.method) == RK4);
            let reach = dt * stage_time(stage + 1u);
            phase.change_x += phase.trial_v * weight;
            kick(run, rates, weight);
            phase.trial_x = phase.x + phase.trial_v * reach;
            phase.trial_v = phase.v + rates.a * reach;
        }
        case YOSHIDA: {
            let leap = stage / u32(now.corrections);
            let h = dt * select(OUTER_KICK, 1.0 - 2.0 * OUTER_KICK, leap == 1u);
            phase.trial_v = phase.v + phase.change_v + rates.a * (0.5 * h);
            if (stage + 1u) % u32(now.corrections) == 0u {
                kick(run, rates, h);
                phase.trial_v = phase.v + phase.change_v;
                phase.change_x += phase.trial_v * (0.5 * dt * select(1.0 - OUTER_KICK, OUTER_KICK, leap == 2u));
                phase.trial_x = phase.x + phase.change_x;
            }
        }
        default: {
            kick(run, rates, dt);
            phase.change_x = (phase.v + phase.change_v * f32(u32(scene.method) == EULER_CROMER)) * dt;
        }
    }
    phase.last = rates;
}

// Meets the obstacles, and stores the point. Says whether it touched one.
fn close_step(point: u32, run: Run, mass: f32, note: f32, dt: f32) -> bool {
    // The compiler cannot know that this word is 0, and so cannot cancel the sum against the difference below.
    let v = bitcast<vec3f>(bitcast<vec3u>(phase.v + phase.change_v) | vec3u(task.is_survey));
    if u32(scene.method) == VELOCITY_VERLET {
        // A steady kick is rounded the same way each step. What that drops is handed to the next, as Kahan's sum does.
        phase.last.a += (phase.change_v - (v - phase.v)) * (2.0 / now.dt);
    }
    let end = collide(run, mass, phase.x, phase.v, Path(phase.change_x, v, false), dt);
    places[point] = vec4f(phase.x + end.shift, mass);
    motions[point] = vec4f(end.v, note);
    if end.has_touched && run.is_coupled == 0.0 {
        phase.last.a.x = FORGOTTEN;
    }
    remember(point);
    return end.has_touched;
}

@compute @workgroup_size(64)
fn fly(thread: Thread) {
    for (var point = task.first + thread.id.x; point < task.end; point += stride(thread)) {
        let run = run_of(point);
        var life = Life(places[point], motions[point], 0.0, false);
        if HAS_EMITTERS && run.kind == EMITTED {
            life = turn_over(point, run, life);
        }
        if life.place.w <= 0.0 {
            continue;
        }
        var last = recall(point);
        last.a.x = select(last.a.x, FORGOTTEN, life.is_newborn);
        let dt = now.dt - life.start;
        for (var stage = open_step(run, life.place.xyz, life.motion.xyz, last, dt); stage < stage_count(); stage++) {
            elapsed = life.start + dt * stage_time(stage);
            take_stage(run, stage, outer_rates(point, run, phase.trial_x, phase.trial_v, life.place.w), dt);
        }
        let has_touched = close_step(point, run, life.place.w, life.motion.w, dt);
        if has_touched && run.kind == EMITTED && scene.emitters[u32(run.detail)].dies_on_impact != 0.0 {
            motions[point].w = -1e30;
        }
    }
    hand_in(thread);
}

fn park(point: u32, mass: f32) {
    work[row_of(TRIAL_X, point)] = vec4f(phase.trial_x, mass);
    work[row_of(TRIAL_V, point)] = vec4f(phase.trial_v, 0.0);
    work[row_of(CHANGE_X, point)] = vec4f(phase.change_x, 0.0);
    work[row_of(CHANGE_V, point)] = vec4f(phase.change_v, 0.0);
    work[row_of(PULL, point)] = vec4f(0.0);
    work[row_of(PULL_POWER, point)] = vec4f(0.0);
}

// For a survey, and for what is not coupled or never moves, the trial state is the present.
@compute @workgroup_size(64)
fn begin_stages(thread: Thread) {
    for (var point = task.first + thread.id.x; point < task.end; point += stride(thread)) {
        let place = places[point];
        let v = motions[point].xyz;
        let run = run_of(point);
        phase.trial_x = place.xyz;
        phase.trial_v = v;
        if task.is_survey == 0u && place.w > 0.0 && run.is_coupled != 0.0 {
            open_step(run, place.xyz, v, recall(point), now.dt);
        }
        park(point, place.w);
    }
    hand_in(thread);
}

@compute @workgroup_size(64)
fn end_stage(thread: Thread) {
    elapsed = now.dt * stage_time(task.stage);
    for (var point = task.first + thread.id.x; point < task.end; point += stride(thread)) {
        let place = places[point];
        let motion = motions[point];
        if place.w <= 0.0 {
            continue;
        }
        let run = run_of(point);
        phase = Phase(
            place.xyz, motion.xyz,
            work[row_of(TRIAL_X, point)].xyz, work[row_of(TRIAL_V, point)].xyz,
            work[row_of(CHANGE_X, point)].xyz, work[row_of(CHANGE_V, point)].xyz,
            recall(point),
        );
        var rates = outer_rates(point, run, phase.trial_x, phase.trial_v, place.w);
        rates.a += work[row_of(PULL, point)].xyz - phase.trial_v * run.drag;
        rates.drag += place.w * run.drag * squared(phase.trial_v);
        rates.power += work[row_of(PULL_POWER, point)];
        tally[EXTREMES].y = max(tally[EXTREMES].y, squared(rates.a) * f32(run.kind == LIQUID));
        take_stage(run, task.stage, rates, now.dt);
        if task.stage + 1u < stage_count() {
            park(point, place.w);
        } else {
            close_step(point, run, place.w, motion.w, now.dt);
            elapsed = now.dt * stage_time(task.stage);
        }
    }
    hand_in(thread);
}
