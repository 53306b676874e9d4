// Weakly compressible smoothed particle hydrodynamics (SPH), with the laws of src/subsystems/sph/.
//
// q is the distance between two particles in units of the kernel's support. Masses are in units of `FluidDomain.mass_unit`. Each pair
// is visited from both sides, so that no thread writes to another's particle.

// The constants that all the fluids of a scene share.
struct FluidDomain {
    // The radius 2h of the kernel's support, in m.
    @align(16) support: f32,
    // The distance between particles on the starting lattice, in m.
    spacing: f32,
    // The smoothing kernel: one of the KERNEL_ constants.
    kernel: u32,
    // The factor σ that gives the kernel W = σ·w(q)/(2h)³ the integral 1.
    kernel_normalization: f32,
    // The coefficient Π of Monaghan's artificial viscosity between two particles.
    artificial_viscosity: f32,
    // The sum of w over the starting lattice, at which a particle's relative density is 1.
    lattice_kernel_sum: f32,
    // A particle's half of the potential of its cohesion on the starting lattice, for each unit of `Fluid.cohesion`.
    lattice_cohesion_sum: f32,
    // The distance up to which a particle feels a boundary, in units of the support.
    boundary_range: f32,
    // The mass of a particle of the first fluid, in kg.
    mass_unit: f32,
    // The most particles that three cells of width 1 may hold before the fluid counts as crushed.
    max_span_length: f32,
}

const KERNEL_WENDLAND = 0u;
const KERNEL_CUBIC = 1u;
const KERNEL_SPIKY = 2u;
const KERNEL_GAUSSIAN = 3u;

// The material of one fluid.
struct Fluid {
    // The density of the starting lattice, in kg/m³.
    @align(16) density: f32,
    // The stiffness k of the equation of state, which is the square of the speed of sound, in m²/s².
    stiffness: f32,
    // The density ρ₀ at which the pressure is zero, in kg/m³.
    rest_density: f32,
    // The mass of one particle.
    mass: f32,
    // Whether the equation of state is Tait's, and not the linear one.
    is_tait: u32,
    // The least ρ/ρ₀ that the equation of state is given. It is 1 where the pressure may not be negative.
    min_density_ratio: f32,
    // The coefficient μ of the viscous force between two particles.
    viscosity: f32,
    // The coefficient A of the cohesive force between two particles, which gives surface tension.
    cohesion: f32,
}

// The effect of a flat boundary on a particle at one distance from it.
struct BoundarySample {
    // The viscous force for each unit of μ and of relative velocity: x along the boundary's normal, and y along its surface.
    @align(16) viscous_drag: vec2f,
    // The viscous force for each unit of Π and of relative velocity: x along the boundary's normal, and y along its surface.
    artificial_drag: vec2f,
    // The fraction of the particle's kernel that the boundary fills.
    volume_fraction: f32,
    // The derivative of the volume fraction by the distance, in units of the support.
    volume_fraction_slope: f32,
}

// The number of intervals into which `scene.boundary` divides the boundary's range.
const BOUNDARY_INTERVALS = 96.0;
// The distance from a boundary, in spacings, within which a penalty force acts. It keeps off a drop, which has no pressure.
const PENALTY_RANGE = 0.42;
// The stiffness of the penalty force, 1/1.5². It makes the penalty's angular frequency the speed of sound over 1.5 spacings.
const PENALTY_STIFFNESS = 1.0 / 2.25;
// exp(−9), which is the value of the Gaussian kernel where it is cut off.
const GAUSSIAN_CUTOFF = 1.2340980e-4;
// The least q that is divided by, which caps the force between two particles that nearly coincide.
const MIN_Q = 0.01;
// The term that keeps the artificial viscosity's 1/q² finite. It is (0.1·h)² in units of the support 2h.
const ARTIFICIAL_VISCOSITY_SOFTENING = 0.0025;
// The least relative density, which keeps the divisions by a density finite.
const MIN_RELATIVE_DENSITY = 1e-3;
// The number of nearest colliders that a particle considers, which is the length of `boundary_contacts`.
const MAX_BOUNDARY_CANDIDATES = 8u;
// The most colliders that act on one particle as boundaries.
const MAX_BOUNDARY_CONTACTS = 4u;
// The least exposure at which a collider counts as a boundary.
const MIN_EXPOSURE = 1e-3;
// The least distance to a collider that an exposure is computed from, in spacings. It keeps the ratio of two distances finite.
const MIN_BOUNDARY_DISTANCE = 1e-3;
// Beside a free-slip boundary, a particle's viscosity is raised to make up for the neighbours that the boundary replaces. This is
// the largest volume fraction that is made up for.
const MAX_FREE_SLIP_FRACTION = 0.3;

// The smoothing kernel's shape w(q) as x, and the factor −w′(q)/q as y. The kernel's gradient at an offset d is −d times that factor.
fn kernel_and_gradient(q: f32) -> vec2f {
    let outer = max(1.0 - q, 0.0);
    switch scene.domain.kernel {
        case KERNEL_WENDLAND: {
            return vec2f(outer * (1.0 + 4.0 * q), 20.0) * (outer * outer * outer);
        }
        case KERNEL_CUBIC: {
            let inner = max(0.5 - q, 0.0);
            return vec2f(
                2.0 * outer * outer * outer - 8.0 * inner * inner * inner,
                (6.0 * outer * outer - 24.0 * inner * inner) / max(q, MIN_Q),
            );
        }
        case KERNEL_SPIKY: {
            return vec2f(outer, 3.0 / max(q, MIN_Q)) * (outer * outer);
        }
        // The Gaussian has a parabola subtracted, which brings its value and its slope to zero at q = 1.
        default: {
            let gaussian = exp(-9.0 * q * q);
            return max(vec2f(gaussian - GAUSSIAN_CUTOFF * (10.0 - 9.0 * q * q), 18.0 * (gaussian - GAUSSIAN_CUTOFF)), vec2f(0.0));
        }
    }
}

// The smoothing kernel's shape w(q).
fn kernel_value(q: f32) -> f32 {
    return kernel_and_gradient(q).x;
}

// The compression e = ρ/ρ₀ − 1 that the equation of state is given.
fn compression_of(fluid: Fluid, density: f32) -> f32 {
    return max(density / fluid.rest_density, fluid.min_density_ratio) - 1.0;
}

// The equation of state: the pressure in Pa, which is k·ρ₀·e for the linear law and k·ρ₀·((1 + e)⁷ − 1)/7 for Tait's.
fn pressure_of(fluid: Fluid, density: f32) -> f32 {
    let e = compression_of(fluid, density);
    let tait_factor = 1.0 + e * (3.0 + e * (5.0 + e * (5.0 + e * (3.0 + e * (1.0 + e / 7.0)))));
    return fluid.stiffness * fluid.rest_density * e * select(1.0, tait_factor, fluid.is_tait != 0u);
}

// The specific energy of compression u = ∫ p/ρ² dρ, in J/kg. The terms of the closed forms nearly cancel near the rest density,
// which f32 cannot bear, so they are expanded with the cancelling terms removed.
fn compression_energy(fluid: Fluid, density: f32) -> f32 {
    let e = compression_of(fluid, density);
    if fluid.is_tait != 0u {
        return fluid.stiffness * e * e * (2.5 + e * (10.0 / 3.0 + e * (2.5 + e * (1.0 + e / 6.0))) + 1.0 / (1.0 + e)) / 7.0;
    }
    let s = e / (1.0 + e);
    let series = s * s * (0.5 + s * (1.0 / 3.0 + s * (0.25 + s * (0.2 + s / 6.0))));
    return fluid.stiffness * select(log(1.0 + e) - s, series, abs(s) < 0.1);
}

// The effect of a boundary at a distance in m. The volume fraction and its slope are interpolated linearly, and the drags are
// taken from the nearest sample.
fn sample_boundary(distance: f32) -> BoundarySample {
    let coordinate = saturate(distance / (scene.domain.support * scene.domain.boundary_range)) * BOUNDARY_INTERVALS;
    let low = scene.boundary[u32(coordinate)];
    let high = scene.boundary[u32(coordinate) + 1u];
    let fraction = fract(coordinate);
    return BoundarySample(
        select(high.viscous_drag, low.viscous_drag, fraction < 0.5),
        select(high.artificial_drag, low.artificial_drag, fraction < 0.5),
        mix(low.volume_fraction, high.volume_fraction, fraction),
        mix(low.volume_fraction_slope, high.volume_fraction_slope, fraction),
    );
}

// A collider that is near enough to an SPH particle to act as a boundary.
struct BoundaryContact {
    separation: Separation,
    collider: u32,
    // The weight of the collider, from 1 down to 0 where nearer colliders hide it from the particle.
    exposure: f32,
}

// The boundary contacts of the particle that this thread is working on, the nearest first.
var<private> boundary_contacts: array<BoundaryContact, MAX_BOUNDARY_CANDIDATES>;

// Fills `boundary_contacts` for a particle at a position in m, and returns the number of contacts.
fn find_boundary_contacts(position: vec3f) -> u32 {
    // An insertion sort keeps the nearest candidates.
    const LAST = MAX_BOUNDARY_CANDIDATES - 1u;
    var candidates = 0u;
    for (var collider = 0u; collider < scene.collider_count; collider++) {
        let separation = separation_at(scene.colliders[collider], position, time_in_step);
        if separation.distance < scene.domain.support * scene.domain.boundary_range
            && (candidates < MAX_BOUNDARY_CANDIDATES || separation.distance < boundary_contacts[LAST].separation.distance) {
            var index = min(candidates, LAST);
            for (; index > 0u && separation.distance < boundary_contacts[max(index, 1u) - 1u].separation.distance; index--) {
                boundary_contacts[index] = boundary_contacts[index - 1u];
            }
            boundary_contacts[index] = BoundaryContact(separation, collider, 1.0);
            candidates = min(candidates + 1u, MAX_BOUNDARY_CANDIDATES);
        }
    }
    // A candidate is hidden in so far as its nearest point lies toward the tangent plane of a nearer one, or behind that plane.
    var count = 0u;
    let min_distance = MIN_BOUNDARY_DISTANCE * scene.domain.spacing;
    for (var index = 0u; index < candidates && count < MAX_BOUNDARY_CONTACTS; index++) {
        var contact = boundary_contacts[index];
        for (var earlier = 0u; earlier < count; earlier++) {
            let nearer = boundary_contacts[earlier].separation;
            let depth = max(contact.separation.distance, min_distance) * dot(contact.separation.normal, nearer.normal);
            contact.exposure *= saturate(1.0 - depth / max(nearer.distance, min_distance));
        }
        if contact.exposure >= MIN_EXPOSURE {
            boundary_contacts[count] = contact;
            count++;
        }
    }
    return count;
}

// Finds each particle's density by summation and its pressure from the equation of state, and adds the forces of the boundaries.
@compute @workgroup_size(64)
fn find_sph_densities(thread: Thread) {
    time_in_step = this_step.dt * select(stage_time(task.stage), 1.0, task.is_measurement != 0u);
    let domain = scene.domain;
    let count = sorted_count();
    let sorted_positions = plane_row(PLANE_SORTED_POSITION, 0u);
    for (var index = thread.id.x; index < count; index += grid_stride(thread)) {
        let particle = scratch[sorted_positions + index];
        var kernel_sum = 0.0;
        for (var span_index = 0; span_index < 9; span_index++) {
            let span = neighbour_span(cell_of(particle.xyz), span_index);
            for (var first = span.first; first < span.end; first += 4u) {
                let q = sqrt(min(four_squared_distances(particle.xyz, sorted_positions, first, span.end, count), vec4f(1.0)));
                kernel_sum += kernel_value(q.x) + kernel_value(q.y) + kernel_value(q.z) + kernel_value(q.w);
            }
        }
        let point = u32(particle.w);
        let range = range_of(point);
        let fluid = scene.fluids[range.group];
        let position = scratch[plane_row(PLANE_TRIAL_POSITION, point)].xyz;
        let contact_count = find_boundary_contacts(position);
        // This is the fraction of the kernel that no boundary fills.
        var open_fraction = 1.0;
        for (var each = 0u; each < contact_count; each++) {
            let contact = boundary_contacts[each];
            open_fraction *= 1.0 - contact.exposure * sample_boundary(contact.separation.distance).volume_fraction;
        }
        let relative_density = max(kernel_sum / domain.lattice_kernel_sum + 1.0 - open_fraction, MIN_RELATIVE_DENSITY);
        let density = relative_density * fluid.density;
        // This is the derivative of the particle's energy of compression by its relative density.
        let energy_slope = fluid.mass * pressure_of(fluid, density) / (density * relative_density);

        let v = scratch[plane_row(PLANE_SORTED_VELOCITY, index)].xyz;
        var specific_energy = compression_energy(fluid, density);
        var viscosity = fluid.viscosity;
        var force = vec3f(0.0);
        var viscous_power = 0.0;
        var obstacle_power = 0.0;
        for (var each = 0u; each < contact_count; each++) {
            let contact = boundary_contacts[each];
            let normal = contact.separation.normal;
            let collider = scene.colliders[contact.collider];
            let boundary = sample_boundary(contact.separation.distance);
            let volume_fraction = contact.exposure * boundary.volume_fraction;
            let penetration = max(PENALTY_RANGE - max(contact.separation.distance, 0.0) / domain.spacing, 0.0);
            let penalty = fluid.stiffness * PENALTY_STIFFNESS * penetration;
            let is_no_slip = pair_material(range, collider).friction > 0.0;
            let collider_velocity = surface_velocity(collider, position);
            let normal_velocity = normal * dot(v - collider_velocity, normal);
            let resistance = (fluid.viscosity * boundary.viscous_drag + domain.artificial_viscosity * boundary.artificial_drag)
                * contact.exposure;
            let drag = normal_velocity * resistance.x + (v - collider_velocity - normal_velocity) * resistance.y * f32(is_no_slip);
            let normal_force = fluid.mass * penalty / domain.spacing
                - energy_slope * boundary.volume_fraction_slope * open_fraction / ((1.0 - volume_fraction) * domain.support);
            let boundary_force = normal * (contact.exposure * normal_force) - drag;
            force += boundary_force;
            viscous_power += dot(drag, v - collider_velocity);
            obstacle_power += dot(boundary_force, collider_velocity);
            specific_energy += 0.5 * contact.exposure * penalty * penetration;
            viscosity /= select(1.0 - min(volume_fraction, MAX_FREE_SLIP_FRACTION), 1.0, is_no_slip);
        }
        scratch[plane_row(PLANE_SORTED_PRESSURE, index)] = vec4f(particle.xyz, energy_slope / (domain.lattice_kernel_sum * domain.support));
        scratch[plane_row(PLANE_SORTED_VELOCITY, index)].w = viscosity;
        scratch[plane_row(PLANE_SORTED_FLUID, index)] = vec4f(f32(range.group), density, 0.0, 0.0);
        scratch[plane_row(PLANE_COUPLING_ACCELERATION, point)] += vec4f(force / fluid.mass, 0.0);
        scratch[plane_row(PLANE_COUPLING_POWER, point)] += vec4f(vec2f(viscous_power, obstacle_power) * domain.mass_unit, 0.0, 0.0);
        velocities[point].w = density;
        tally.max_relative_density = max(tally.max_relative_density, relative_density);
        tally.compression += select(0.0, specific_energy * fluid.mass * domain.mass_unit, task.adds_fluid_energy != 0u);
    }
    flush_tally(thread);
}

// Adds the forces between pairs of particles. With d the offset from the neighbour and f = −w′/q, they are
//
//     pressure    F = (Pᵢ + Pⱼ)·f·d
//     viscosity   F = −(μ + Π/q²)·f·(Δv·d)·d      μ is the harmonic mean of the two particles' values
//     cohesion    F = −A·(q − ⅓)·(1 − q)²·d/q     only within one fluid
@compute @workgroup_size(64)
fn add_sph_forces(thread: Thread) {
    let domain = scene.domain;
    let count = sorted_count();
    let sorted_pressures = plane_row(PLANE_SORTED_PRESSURE, 0u);
    for (var index = thread.id.x; index < count; index += grid_stride(thread)) {
        let particle = scratch[sorted_pressures + index];
        let velocity = scratch[plane_row(PLANE_SORTED_VELOCITY, index)];
        let fluid_index = scratch[plane_row(PLANE_SORTED_FLUID, index)].x;
        let fluid = scene.fluids[u32(fluid_index)];
        var force = vec3f(0.0);
        var viscous_power = 0.0;
        // The potential of cohesion is measured from its value inside the starting lattice.
        var cohesion_sum = -2.0 * domain.lattice_cohesion_sum;
        for (var span_index = 0; span_index < 9; span_index++) {
            let span = neighbour_span(cell_of(particle.xyz), span_index);
            for (var each = span.first; each < span.end; each++) {
                let other = wrap_index(each, count);
                let neighbour = scratch[sorted_pressures + other];
                let offset = particle.xyz - neighbour.xyz;
                let q_squared = length_squared(offset);
                if q_squared >= 1.0 || other == index {
                    continue;
                }
                let neighbour_velocity = scratch[plane_row(PLANE_SORTED_VELOCITY, other)];
                let q = sqrt(q_squared);
                let gradient_factor = kernel_and_gradient(q).y;
                let separation_rate = dot(velocity.xyz - neighbour_velocity.xyz, offset);
                // The 1e-15 keeps the harmonic mean of two inviscid particles from being 0/0.
                let viscosity = 2.0 * velocity.w * neighbour_velocity.w / (velocity.w + neighbour_velocity.w + 1e-15)
                    + domain.artificial_viscosity / (q_squared + ARTIFICIAL_VISCOSITY_SOFTENING);
                var repulsion = gradient_factor * (particle.w + neighbour.w - viscosity * separation_rate);
                viscous_power += gradient_factor * viscosity * separation_rate * separation_rate;
                if fluid.cohesion != 0.0 && scratch[plane_row(PLANE_SORTED_FLUID, other)].x == fluid_index {
                    let outer = 1.0 - q;
                    repulsion += fluid.cohesion * (outer - 2.0 / 3.0) * outer * outer / max(q, MIN_Q);
                    cohesion_sum += outer * outer * outer * (0.25 * outer - 2.0 / 9.0);
                }
                force += offset * repulsion;
            }
        }
        // Each particle takes half of the power and of the energy of its pairs.
        let point = u32(scratch[plane_row(PLANE_SORTED_POSITION, index)].w);
        scratch[plane_row(PLANE_COUPLING_ACCELERATION, point)] += vec4f(force / fluid.mass, 0.0);
        scratch[plane_row(PLANE_COUPLING_POWER, point)].x += 0.5 * viscous_power * domain.mass_unit;
        tally.surface += select(0.0, 0.5 * cohesion_sum * fluid.cohesion * domain.mass_unit * domain.support, task.adds_fluid_energy != 0u);
    }
    flush_tally(thread);
}
