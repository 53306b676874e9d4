// The births and deaths of emitted points, with the same random draws as src/subsystems/emitters/.
//
// An emitter's rows are a ring buffer: the point with the birth number n takes row n modulo the ring's size. Random stream 2n
// gives that point's properties, and stream 2n + 1 gives the delay of its birth.

// The parameters of one emitter. Each `_variation` is the largest fraction by which a point's value differs from the mean.
struct Emitter {
    // The centre of the outlet, in m.
    position: vec3f,
    // The shape of the outlet: one of the OUTLET_ constants.
    shape: u32,
    // The unit vector along which points are emitted.
    axis: vec3f,
    // The radius of a sphere, disc or cone outlet, in m.
    radius: f32,
    // A unit vector at right angles to `axis`.
    perpendicular: vec3f,
    dies_on_impact: u32,
    // The sides of a box outlet, in m.
    size: vec3f,
    // The longest random delay of a birth, as a fraction of the interval between births.
    rate_variation: f32,
    // The mean lifetime, in s.
    lifetime: f32,
    lifetime_variation: f32,
    // The mean half-angle of the cone of directions, in rad.
    spread: f32,
    spread_variation: f32,
    // The mean speed at birth, in m/s.
    speed: f32,
    speed_variation: f32,
    // The mean mass, in kg.
    mass: f32,
    mass_variation: f32,
    seed: vec2u,
}

const OUTLET_POINT = 0u;
const OUTLET_SPHERE = 1u;
const OUTLET_DISC = 2u;
const OUTLET_BOX = 3u;
const OUTLET_CONE = 4u;

// The points that one emitter makes during one step.
struct Births {
    // The birth number of the first new point, modulo 2³².
    @align(16) first_number: u32,
    // The row of the first new point, counted from the start of the ring.
    first_row: u32,
    count: u32,
    // The time from the start of the step to the first birth, before its random delay, in s.
    first_time: f32,
    // The time from one birth to the next, in s. It is 0 within a burst.
    interval: f32,
    // The time at the start of the step, in s, measured from the emitter's epoch as the times of birth are.
    clock: f32,
    // How far the emitter's epoch has just moved forward, in s. The epoch follows the clock so that f32 can hold times of birth.
    epoch_shift: f32,
}

// The state from which a point begins a step.
struct StepStart {
    // The point's row of `positions`.
    position: vec4f,
    // The point's row of `velocities`.
    velocity: vec4f,
    // The time from the start of the step to the point's birth, in s. It is 0 for a point that was born earlier.
    delay: f32,
    is_newborn: bool,
}

// A time of birth, in s, so far in the past that the point dies at the start of the next step.
const EXPIRED_BIRTH_TIME = -1e30;
// The latest birth, as a fraction of the step. It is below 1 so that a new point's first step has a positive length.
const LATEST_BIRTH = 0.999999;

// Starts the random stream of the point with this birth number, and draws its lifetime in s.
fn draw_lifetime(emitter: u32, number: u32) -> f32 {
    start_stream(scene.emitters[emitter].seed, vec2u(number << 1u, number >> 31u));
    return random_around(scene.emitters[emitter].lifetime, scene.emitters[emitter].lifetime_variation);
}

// The number of births, counted from the start of the step, that come before the next birth in this point's row.
fn births_before(point: u32, range: PointRange, births: Births) -> u32 {
    let ring_size = range.end - range.first;
    return (point - range.first + ring_size - births.first_row) % ring_size;
}

// The birth number of the point that is in this row at the start of the step.
fn birth_number(point: u32, range: PointRange, births: Births) -> u32 {
    return births.first_number + births_before(point, range, births) - (range.end - range.first);
}

// A random unit vector at right angles to an emitter's axis.
fn random_perpendicular(emitter: Emitter) -> vec3f {
    let circle = random_on_circle();
    return emitter.perpendicular * circle.x + cross(emitter.axis, emitter.perpendicular) * circle.y;
}

// Draws a new point's direction, speed, mass and position, from the stream that `draw_lifetime` has started.
fn draw_newborn(emitter: Emitter) -> StepStart {
    // A direction is uniform within a cone when the versine 1 − cos θ of its angle to the axis is uniform.
    let half_angle_sine = sin(min(random_around(emitter.spread, emitter.spread_variation), TAU / 2.0) / 2.0);
    let versine = random_unit() * 2.0 * half_angle_sine * half_angle_sine;
    let direction = emitter.axis * (1.0 - versine) + random_perpendicular(emitter) * sqrt(max(versine * (2.0 - versine), 0.0));
    let speed = random_around(emitter.speed, emitter.speed_variation);
    let mass = random_around(emitter.mass, emitter.mass_variation);
    // This is the fraction of the outlet that is nearer to its centre than the point. WGSL's pow needs it to be above 0.
    let fraction = max(random_unit(), 1e-20);
    var offset = vec3f(0.0);
    switch emitter.shape {
        case OUTLET_SPHERE: {
            let y = 2.0 * random_unit() - 1.0;
            let circle = random_on_circle() * sqrt(1.0 - y * y);
            offset = vec3f(circle.x, y, circle.y) * (emitter.radius * pow(fraction, 1.0 / 3.0));
        }
        case OUTLET_DISC: { offset = random_perpendicular(emitter) * (emitter.radius * sqrt(fraction)); }
        case OUTLET_BOX: { offset = random_in_cube() * emitter.size; }
        case OUTLET_CONE: { offset = direction * (emitter.radius * pow(fraction, 1.0 / 3.0)); }
        default: {}
    }
    return StepStart(vec4f(emitter.position + offset, mass), vec4f(direction * speed, 0.0), 0.0, true);
}

// Removes a point whose life ends during the step, and makes the point that is due to be born in its row. The energy of both goes
// into the ledger.
fn update_lifecycle(point: u32, range: PointRange, stored: StepStart) -> StepStart {
    let births = this_step.births[range.group];
    let birth_index = births_before(point, range, births);
    let is_birth_due = birth_index < births.count;
    var start = stored;
    start.velocity.w -= births.epoch_shift;
    let age_at_end = births.clock + this_step.dt - start.velocity.w;
    // Comparing with the shortest lifetime first spares most points a random draw.
    let shortest_lifetime = scene.emitters[range.group].lifetime * (1.0 - scene.emitters[range.group].lifetime_variation);
    if start.position.w > 0.0
        && (is_birth_due
            || (age_at_end > shortest_lifetime && age_at_end > draw_lifetime(range.group, birth_number(point, range, births)))) {
        tally.emitters -= total_energy(point_energy(range, start.position.xyz, start.velocity.xyz, start.position.w));
        start.position.w = 0.0;
        positions[point] = start.position;
    }
    if is_birth_due {
        let emitter = scene.emitters[range.group];
        let number = births.first_number + birth_index;
        start_stream(emitter.seed, vec2u((number << 1u) | 1u, number >> 31u));
        let jitter = random_unit() * emitter.rate_variation * f32(number != 0u);
        _ = draw_lifetime(range.group, number);
        start = draw_newborn(emitter);
        start.delay = clamp(births.first_time + (f32(birth_index) + jitter) * births.interval, 0.0, this_step.dt * LATEST_BIRTH);
        start.velocity.w = births.clock + start.delay;
        tally.emitters += total_energy(point_energy(range, start.position.xyz, start.velocity.xyz, start.position.w));
    }
    return start;
}
