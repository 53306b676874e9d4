// Tracers: massless particles that a fluid carries along, as in src/subsystems/sph/tracers/. The random draws that choose which
// tracers are reseeded, and where, differ from the CPU's.

// One group of tracers.
struct TracerSet {
    @align(16) seed: vec2u,
    // The range of the living SPH particles that the tracers follow.
    first_particle: u32,
    end_particle: u32,
    // The index of the followed fluid in `scene.fluids`.
    fluid: u32,
    // The radius within which a tracer averages the SPH particles, in m.
    support: f32,
    // The rate at which each tracer is reseeded at a random place in the fluid, in 1/s.
    reseed_rate: f32,
}

// The relative density of the fluid below which a tracer begins to fall freely.
const FREE_FALL_DENSITY = 0.1;
// The extra rate at which a tracer with no SPH particle in range is reseeded, in 1/s.
const STRANDED_RESEED_RATE = 1.0;
// The side of the cube around an SPH particle in which a tracer is reseeded, in spacings. It is just within the particle's own cell.
const RESEED_CUBE_SIDE = 0.98;
// The distance that a tracer keeps from colliders, in spacings.
const TRACER_CONTACT_MARGIN = 0.02;

// The kernel-weighted sums over the SPH particles around a place. Their ratio is the Shepard interpolation of the fluid there.
struct KernelSums {
    // The weighted sum of the velocities as xyz, and of the densities as w.
    velocity_and_density: vec4f,
    weight: f32,
}

// Sums the particles of the followed fluid around a position in m.
fn sum_fluid_around(tracers: TracerSet, position: vec3f) -> KernelSums {
    var sums = KernelSums(vec4f(0.0), 0.0);
    let scaled_position = position / scene.domain.support;
    let support_ratio = scene.domain.support / tracers.support;
    let count = sorted_count();
    for (var span_index = 0; span_index < 9; span_index++) {
        let span = neighbour_span(cell_of(scaled_position), span_index);
        for (var each = span.first; each < span.end; each++) {
            let other = wrap_index(each, count);
            let q_squared = length_squared((scratch[plane_row(PLANE_SORTED_POSITION, other)].xyz - scaled_position) * support_ratio);
            if q_squared < 1.0 && scratch[plane_row(PLANE_SORTED_FLUID, other)].x == f32(tracers.fluid) {
                let weight = kernel_value(sqrt(q_squared));
                let velocity = scratch[plane_row(PLANE_SORTED_VELOCITY, other)].xyz;
                let density = scratch[plane_row(PLANE_SORTED_FLUID, other)].y;
                sums.velocity_and_density += vec4f(velocity, density) * weight;
                sums.weight += weight;
            }
        }
    }
    return sums;
}

// Whether a tracer's path in world space goes right through a collider, which is taken to be where it is at the end of the step.
fn tracer_passes_through(collider: Collider, start: vec3f, end: vec3f, before: Separation, after: Separation) -> bool {
    let rest_start = to_rest_frame(collider, start, time_in_step);
    let rest_end = to_rest_frame(collider, end, time_in_step);
    return passes_through(collider, rest_start, rest_end, before, after);
}

// Advances each tracer by the trapezoidal rule, with the fluid's velocity at the place that the tracer is heading for. The SPH
// particles have already taken the step.
@compute @workgroup_size(64)
fn step_tracers(thread: Thread) {
    time_in_step = this_step.dt;
    let margin = TRACER_CONTACT_MARGIN * scene.domain.spacing;
    let dt = task.tracer_dt;
    for (var point = task.first + thread.id.x; point < task.end; point += grid_stride(thread)) {
        let range = range_of(point);
        let tracers = scene.tracer_sets[range.group];
        var start = positions[point].xyz;
        let start_velocity = velocities[point].xyz;
        let sums = sum_fluid_around(tracers, start + start_velocity * dt);
        let mean = sums.velocity_and_density / max(sums.weight, 1e-20);
        var flow_velocity = mean.xyz;
        var density = mean.w;
        // The only forces that act on tracers are moving air, whose velocity is added to the fluid's.
        for (var index = 0u; index < scene.force_count; index++) {
            if feels_force(range, index) {
                let force = scene.forces[index];
                flow_velocity += air_velocity(force, start - force.centre) * exp(-length_squared(start - force.centre) * force.falloff);
            }
        }
        let scaled_spacing = scene.domain.spacing / tracers.support;
        let relative_density = sums.weight * scene.domain.kernel_normalization * scaled_spacing * scaled_spacing * scaled_spacing;
        var v = mix(start_velocity + scene.gravity * dt, flow_velocity, min(relative_density / FREE_FALL_DENSITY, 1.0));
        var end = start + (start_velocity + v) * (0.5 * dt);

        // A reseeded tracer's path starts at an SPH particle, so that the contacts below keep it on the fluid's side of any collider.
        start_stream(tracers.seed, vec2u(point, this_step.number));
        if random_unit() < (tracers.reseed_rate + STRANDED_RESEED_RATE * f32(sums.weight == 0.0)) * dt {
            let particle = min(u32(mix(f32(tracers.first_particle), f32(tracers.end_particle), random_unit())), tracers.end_particle - 1u);
            start = positions[particle].xyz;
            end = start + random_in_cube() * (RESEED_CUBE_SIDE * scene.domain.spacing);
            v = velocities[particle].xyz;
            density = velocities[particle].w;
        }

        // A tracer that has entered a collider is put on its surface, and loses its velocity toward that surface.
        var last_contact = 0u;
        for (var index = 0u; index < scene.collider_count; index++) {
            let collider = scene.colliders[index];
            var after = separation_at(collider, end, time_in_step);
            if after.distance * after.distance < length_squared(end - start) {
                let before = separation_at(collider, start, time_in_step);
                if tracer_passes_through(collider, start, end, before, after) {
                    after = Separation(before.normal, before.distance + dot(before.normal, end - start));
                }
            }
            if after.distance < margin {
                v += after.normal * max(dot(surface_velocity(collider, end) - v, after.normal), 0.0);
                end += after.normal * (margin - after.distance);
                last_contact = index;
            }
        }
        // A tracer that one collider has pushed into an earlier one stays where it was.
        for (var index = 0u; index < last_contact; index++) {
            let collider = scene.colliders[index];
            let after = separation_at(collider, end, time_in_step);
            let before = separation_at(collider, start, time_in_step);
            if after.distance < 0.0 || tracer_passes_through(collider, start, end, before, after) {
                end = start;
                v = vec3f(0.0);
            }
        }

        positions[point] = vec4f(end, 0.0);
        velocities[point] = vec4f(v, density);
    }
}
