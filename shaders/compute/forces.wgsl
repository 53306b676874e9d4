// The external forces, which depend on the state of one point alone. src/dynamics/forces/ states each law and runs it on the CPU.

// One force of the scene. The fields that its kind does not use are 0.
struct Force {
    // The centre of a field or of moving air, in m.
    centre: vec3f,
    // Which law applies: one of the FORCE_ constants.
    kind: u32,
    // The uniform part of the velocity of moving air, in m/s.
    wind_velocity: vec3f,
    // A Gaussian field and the drag of moving air fade with the distance d from the centre as exp(−d²·falloff). It is in 1/m².
    falloff: f32,
    // The unit axis of a vortex.
    vortex_axis: vec3f,
    // The rate at which a point takes up the velocity of moving air, in 1/s.
    air_drag_rate: f32,
    // The magnetic field B on its axis, in T.
    magnetic_field: vec3f,
    // The size of a Gaussian field's force beside its centre, in N.
    gaussian_strength: f32,
    // The direction of a magnetic field divided by its reach, in 1/m. It is zero for a uniform field.
    magnetic_axis_over_reach: vec3f,
    // The square of an inverse-square field's softening length, in m².
    softening_squared: f32,
    // The strength of an inverse-square field: its constant part as x, its part per kilogram as y and its part per coulomb as z.
    inverse_square_strengths: vec3f,
    // The growth of a vortex's core radius for each metre along its axis.
    flare: f32,
    // Twice the speed of a vortex's air around the axis at the edge of its core, in m/s.
    swirl: f32,
    // Twice the speed of a vortex's air toward the axis at the edge of its core, in m/s.
    inflow: f32,
    // The speed of a vortex's air along the axis, on the axis, in m/s.
    updraft: f32,
    // The square of a vortex's core radius at its centre, in m².
    core_radius_squared: f32,
    // The coefficient b of the drag F = −(b + c·|v|)·v, in kg/s.
    linear_drag: f32,
    // The coefficient c of the drag F = −(b + c·|v|)·v, in kg/m.
    quadratic_drag: f32,
    // The range of `scene.waves` that makes up turbulence.
    first_wave: u32,
    end_wave: u32,
    // The constant G of gravitation, in m³/(kg·s²).
    gravitational_constant: f32,
    // The softening length ε of gravitation, in m.
    softening: f32,
    // One over the extent of the points under gravitation, in 1/m.
    inverse_extent: f32,
}

const FORCE_GAUSSIAN = 0u;
const FORCE_INVERSE_SQUARE = 1u;
const FORCE_MAGNETIC = 2u;
const FORCE_DRAG = 3u;
const FORCE_GRAVITATION = 4u;
const FORCE_WIND = 5u;
const FORCE_VORTEX = 6u;
const FORCE_TURBULENCE = 7u;

// One Fourier mode of turbulence: u = amplitude·cos 2π(wave_vector·x + frequency·t + phase).
struct Wave {
    // The wave vector, in turns per metre.
    wave_vector: vec3f,
    // The phase when `this_step.wave_time` is 0, in turns.
    phase: f32,
    // The amplitude of the air's velocity, in m/s.
    amplitude: vec3f,
    // The frequency, in turns per second.
    frequency: f32,
}

// The result of evaluating the forces on a point: its acceleration in m/s², and the powers for the ledger in W.
struct Rates {
    acceleration: vec3f,
    // The power that drag dissipates.
    drag_power: f32,
    // The power that moving air supplies.
    driving_power: f32,
    // The power that the hand supplies.
    hand_power: f32,
    // The power that viscosity dissipates in an SPH particle, or that dampers dissipate at any other point.
    internal_power: f32,
    // The power that moving obstacles supply to an SPH particle.
    obstacle_power: f32,
}

// A squared distance, in m², that keeps the direction to a Gaussian field's centre from being 0/0 at the centre itself.
const GAUSSIAN_CENTRE_GUARD = 1e-24;
const HALF_SQRT_PI = 0.88622693;

fn acceleration_only(acceleration: vec3f) -> Rates {
    return Rates(acceleration, 0.0, 0.0, 0.0, 0.0, 0.0);
}

// Whether the force with this index acts on a range of points.
fn feels_force(range: PointRange, force: u32) -> bool {
    return ((range.force_mask >> force) & 1u) != 0u;
}

// The velocity of wind, a vortex or turbulence at an offset from the force's centre, in m/s.
fn air_velocity(force: Force, offset: vec3f) -> vec3f {
    if force.kind == FORCE_VORTEX {
        let axis = force.vortex_axis;
        let height = dot(offset, axis);
        let radial = offset - axis * height;
        let core_radius = sqrt(force.core_radius_squared + force.flare * height * force.flare * height);
        let flow = cross(axis, radial) * force.swirl - radial * force.inflow + axis * (force.updraft * core_radius);
        return flow * (core_radius / (core_radius * core_radius + length_squared(radial)));
    }
    var velocity = force.wind_velocity;
    for (var index = force.first_wave; index < force.end_wave; index++) {
        let wave = scene.waves[index];
        let turns = dot(offset, wave.wave_vector) + wave.phase + wave.frequency * (this_step.wave_time + time_in_step);
        velocity += wave.amplitude * cos(TAU * (turns - round(turns)));
    }
    return velocity;
}

// The constant k of an inverse-square field's force k/r² on one point, in N·m².
fn inverse_square_strength(force: Force, range: PointRange, mass: f32) -> f32 {
    return dot(force.inverse_square_strengths, vec3f(1.0, mass, range.charge));
}

// Evaluates uniform gravity, the external forces and the hand on a point at position `x` with velocity `v`.
fn external_rates(point: u32, range: PointRange, x: vec3f, v: vec3f, mass: f32) -> Rates {
    var rates = acceleration_only(scene.gravity);
    for (var index = 0u; HAS_FORCES && index < scene.force_count; index++) {
        if !feels_force(range, index) {
            continue;
        }
        let force = scene.forces[index];
        let offset = x - force.centre;
        let distance_squared = length_squared(offset);
        switch force.kind {
            case FORCE_GAUSSIAN: {
                let magnitude = force.gaussian_strength * exp(-distance_squared * force.falloff);
                rates.acceleration -= offset * (magnitude * inverseSqrt(distance_squared + GAUSSIAN_CENTRE_GUARD) / mass);
            }
            case FORCE_INVERSE_SQUARE: {
                let strength = inverse_square_strength(force, range, mass);
                if strength != 0.0 {
                    let inverse_distance = inverseSqrt(distance_squared + force.softening_squared);
                    rates.acceleration -= offset * inverse_distance * (strength / mass * inverse_distance * inverse_distance);
                }
            }
            case FORCE_MAGNETIC: {
                rates.acceleration += cross(v, force.magnetic_field)
                    * (range.charge / mass * exp(-length_squared(cross(offset, force.magnetic_axis_over_reach))));
            }
            case FORCE_DRAG: {
                let resistance = force.linear_drag + force.quadratic_drag * length(v);
                rates.acceleration -= v * (resistance / mass);
                rates.drag_power += resistance * length_squared(v);
            }
            // Gravitation couples points, and has its own kernel in gravitation.wgsl.
            case FORCE_GRAVITATION: {}
            // Wind, a vortex and turbulence drag a point toward the velocity of the air.
            default: {
                let air = air_velocity(force, offset);
                let acceleration = (air - v) * (force.air_drag_rate * exp(-distance_squared * force.falloff));
                rates.acceleration += acceleration;
                rates.drag_power += mass * dot(acceleration, air - v);
                rates.driving_power += mass * dot(acceleration, air);
            }
        }
    }
    if point == this_step.held_point {
        let omega = this_step.hand_rate;
        let acceleration = (this_step.hand_target - x) * omega * omega - v * 2.0 * omega;
        rates.acceleration += acceleration;
        rates.hand_power = mass * dot(acceleration, v);
    }
    return rates;
}

// The complementary error function for x ≥ 0, to within 1.5e-7 (Abramowitz and Stegun, 7.1.26).
fn erfc(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.3275911 * x);
    return t * (0.2548296 + t * (-0.28449674 + t * (1.4214137 + t * (-1.453152 + t * 1.0614054)))) * exp(-x * x);
}

// The potential energy of a point in the Gaussian and inverse-square fields that act on it, in J.
fn field_potential(range: PointRange, x: vec3f, mass: f32) -> f32 {
    var potential = 0.0;
    for (var index = 0u; HAS_FORCES && index < scene.force_count; index++) {
        let force = scene.forces[index];
        let distance_squared = length_squared(x - force.centre);
        let strength = inverse_square_strength(force, range, mass);
        if feels_force(range, index) && force.kind == FORCE_GAUSSIAN {
            potential -= force.gaussian_strength * HALF_SQRT_PI * inverseSqrt(force.falloff) * erfc(sqrt(distance_squared * force.falloff));
        } else if feels_force(range, index) && force.kind == FORCE_INVERSE_SQUARE && strength != 0.0 {
            potential -= strength * inverseSqrt(distance_squared + force.softening_squared);
        }
    }
    return potential;
}
