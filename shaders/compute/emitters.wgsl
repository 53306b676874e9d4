// Births and deaths, with the draws of src/groups/emitter.rs. An emitter's slots are a ring, which its births go round.

struct Emitter {
    seed: vec4f,
    position: vec3f, shape: f32,
    axis: vec3f, radius: f32,
    across: vec3f, dies_on_impact: f32,
    size: vec3f, vary_rate: f32,
    // The lifetime, the spread, the speed and the mass, and how much each varies.
    usual: vec4f,
    vary: vec4f,
}

// Those of one step.
struct Births {
    // The first one's number and its place in the ring.
    number: vec2f, cursor: f32, count: f32,
    // When in the step the first is due, and the time from one to the next.
    offset: f32, interval: f32,
    // When the step begins on the clock of the births, and how far that clock has just been put back.
    clock: f32, shift: f32,
}

// A point, and how far into the step it begins to move.
struct Life {
    place: vec4f, motion: vec4f, start: f32, is_newborn: bool,
}

// Starts the point's own stream.
fn lifetime_of(emitter: u32, number: u32) -> f32 {
    branch(scene.emitters[emitter].seed, vec2u(number << 1u, number >> 31u));
    return varied(scene.emitters[emitter].usual.x, scene.emitters[emitter].vary.x);
}

// How many births come before the next one in a slot.
fn births_before(point: u32, run: Run, births: Births) -> u32 {
    let ring = u32(run.end - run.first);
    return (point - u32(run.first) + ring - u32(births.cursor)) % ring;
}

fn number_in(point: u32, run: Run, births: Births) -> u32 {
    return word(births.number) + births_before(point, run, births) - u32(run.end - run.first);
}

fn sideways(emitter: Emitter) -> vec3f {
    let turn = on_circle();
    return emitter.across * turn.x + cross(emitter.axis, emitter.across) * turn.y;
}

fn newborn(emitter: Emitter) -> Life {
    let half_sine = sin(min(varied(emitter.usual.y, emitter.vary.y), TAU / 2.0) / 2.0);
    let depth = uniform_unit() * 2.0 * half_sine * half_sine;
    let heading = emitter.axis * (1.0 - depth) + sideways(emitter) * sqrt(max(depth * (2.0 - depth), 0.0));
    let speed = varied(emitter.usual.z, emitter.vary.z);
    let mass = varied(emitter.usual.w, emitter.vary.w);
    let fraction = max(uniform_unit(), 1e-20);
    var offset = vec3f(0.0);
    switch u32(emitter.shape) {
        case 1u: {
            let y = 2.0 * uniform_unit() - 1.0;
            let turn = on_circle() * sqrt(1.0 - y * y);
            offset = vec3f(turn.x, y, turn.y) * (emitter.radius * pow(fraction, 1.0 / 3.0));
        }
        case 2u: { offset = sideways(emitter) * (emitter.radius * sqrt(fraction)); }
        case 3u: { offset = in_cube() * emitter.size; }
        case 4u: { offset = heading * (emitter.radius * pow(fraction, 1.0 / 3.0)); }
        default: {}
    }
    return Life(vec4f(emitter.position + offset, mass), vec4f(heading * speed, 0.0), 0.0, true);
}

// Takes away a point that will not see the end of the step, and makes the one that is born in its slot.
fn turn_over(point: u32, run: Run, before: Life) -> Life {
    let index = u32(run.detail);
    let births = now.births[index];
    let turn = births_before(point, run, births);
    let is_due = turn < u32(births.count);
    var life = before;
    life.motion.w -= births.shift;
    let age = births.clock + now.dt - life.motion.w;
    let shortest = scene.emitters[index].usual.x * (1.0 - scene.emitters[index].vary.x);
    if life.place.w > 0.0 && (is_due || (age > shortest && age > lifetime_of(index, number_in(point, run, births)))) {
        tally[OUTER_FLOWS].w -= dot(energies_of(run, life.place, life.motion.xyz), vec3f(1.0));
        life.place.w = 0.0;
        places[point] = life.place;
    }
    if is_due {
        let emitter = scene.emitters[index];
        let number = word(births.number) + turn;
        branch(emitter.seed, vec2u((number << 1u) | 1u, number >> 31u));
        let delay = uniform_unit() * emitter.vary_rate * f32(number != 0u);
        _ = lifetime_of(index, number);
        life = newborn(emitter);
        life.start = clamp(births.offset + (f32(turn) + delay) * births.interval, 0.0, now.dt * 0.999999);
        life.motion.w = births.clock + life.start;
        tally[OUTER_FLOWS].w += dot(energies_of(run, life.place, life.motion.xyz), vec3f(1.0));
    }
    return life;
}
