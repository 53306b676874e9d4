// Elastic elements: the scene's springs, and the links and cells of soft bodies. Each has a scalar strain C and the energy k·C²/2.
// This file applies them as forces, and xpbd.wgsl solves them as constraints.
//
// The elements are graph-coloured. A dispatch takes the elements of one colour, which share no point that can move.

// An elastic element on up to four points.
struct Element {
    // The indices of the element's points. An element with fewer than four repeats its first.
    points: vec4u,
    // One of the LAW_ constants.
    law: u32,
    // The stiffness k, in the unit that makes k·C²/2 an energy.
    stiffness: f32,
    // The damping coefficient of a link, in N·s/m.
    damping: f32,
    // The rest length of a link, in m.
    rest_length: f32,
    // The weights of the other three points' offsets from the first, in a bending cell.
    bend_weights: vec3f,
    // The factor 1/(|u|·|v|) of a shear cell whose sides at rest are u and v, in 1/m².
    shear_scale: f32,
    // The value at rest of a bending cell's weighted sum of offsets, in m.
    bend_rest: vec3f,
    // The cosine of the angle between a shear cell's sides at rest.
    shear_rest: f32,
}

// A spring whose damper resists only the relative velocity along the spring.
const LAW_AXIAL_LINK = 0u;
// A spring whose damper resists the whole relative velocity.
const LAW_RELATIVE_LINK = 1u;
// A quadrilateral that resists a change in the angle between its sides.
const LAW_SHEAR = 2u;
// A stencil of points that resists a change of curvature.
const LAW_BEND = 3u;

fn load_element(index: u32) -> Element {
    let coefficients = element_rows[4u * index + 1u];
    let third_row = bitcast<vec4f>(element_rows[4u * index + 2u]);
    let fourth_row = bitcast<vec4f>(element_rows[4u * index + 3u]);
    return Element(
        element_rows[4u * index],
        coefficients.x, bitcast<f32>(coefficients.y), bitcast<f32>(coefficients.z), bitcast<f32>(coefficients.w),
        third_row.xyz, third_row.w,
        fourth_row.xyz, fourth_row.w,
    );
}

// An element's strain C and its Jacobian.
struct Strain {
    value: f32,
    // The gradients of C at the second, third and fourth points. The gradient at the first is minus their sum.
    gradients: mat3x3f,
}

// An element's strain, given the offsets of its other three points from its first.
fn element_strain(element: Element, offsets: mat3x3f) -> Strain {
    switch element.law {
        case LAW_SHEAR: {
            // The dot product of the mean sides is a quarter of the difference between the squares of the diagonals.
            let cross_diagonal = offsets[0] - offsets[1];
            let strain = (length_squared(offsets[2]) - length_squared(cross_diagonal)) * 0.25 * element.shear_scale - element.shear_rest;
            return Strain(strain, mat3x3f(-cross_diagonal, cross_diagonal, offsets[2]) * (0.5 * element.shear_scale));
        }
        case LAW_BEND: {
            let weights = element.bend_weights;
            let deflection = offsets * weights - element.bend_rest;
            let direction = normalize_or(deflection, vec3f(0.0));
            return Strain(length(deflection), mat3x3f(direction * weights.x, direction * weights.y, direction * weights.z));
        }
        default: {
            let direction = normalize_or(offsets[0], vec3f(0.0));
            return Strain(length(offsets[0]) - element.rest_length, mat3x3f(direction, vec3f(0.0), vec3f(0.0)));
        }
    }
}

// The values of an element's other three points in a plane of `scratch`, each less the value of its first point.
fn relative_to_first(plane: u32, points: vec4u) -> mat3x3f {
    let first = scratch[plane_row(plane, points.x)].xyz;
    return mat3x3f(
        scratch[plane_row(plane, points.y)].xyz - first,
        scratch[plane_row(plane, points.z)].xyz - first,
        scratch[plane_row(plane, points.w)].xyz - first,
    );
}

// The inverse masses of four points, in 1/kg. A point that never moves has 0.
fn inverse_masses(points: vec4u) -> vec4f {
    let masses = vec4f(positions[points.x].w, positions[points.y].w, positions[points.z].w, positions[points.w].w);
    return select(vec4f(0.0), 1.0 / masses, masses > vec4f(0.0));
}

// Adds an element's forces to a plane of `scratch`, each times its point's factor. `forces` act on the second, third and fourth
// points, and the first point takes the reaction.
fn scatter_forces(plane: u32, points: vec4u, factors: vec4f, forces: mat3x3f) {
    var all_forces = mat4x3f(forces * vec3f(-1.0), forces[0], forces[1], forces[2]);
    for (var corner = 0; corner < 4; corner++) {
        if factors[corner] > 0.0 && (corner == 0 || points[corner] != points.x) {
            scratch[plane_row(plane, points[corner])] += vec4f(all_forces[corner] * factors[corner], 0.0);
        }
    }
}

// Adds the elements' elastic and damping forces to the coupling accelerations. A measurement adds their energy to the ledger instead.
@compute @workgroup_size(64)
fn add_element_forces(thread: Thread) {
    for (var index = task.first + thread.id.x; index < task.end; index += grid_stride(thread)) {
        let element = load_element(index);
        let points = element.points;
        let strain = element_strain(element, relative_to_first(PLANE_TRIAL_POSITION, points));
        if task.is_measurement != 0u {
            // Under XPBD the error of the positions is larger than a stiff element's true strain, so the solver's own strain is used.
            let value = select(strain.value, scratch[strain_row(index)].x, scene.method == METHOD_XPBD);
            tally.springs += 0.5 * element.stiffness * value * value;
            continue;
        }
        var forces = strain.gradients * (-element.stiffness * strain.value);
        let inverse_mass = inverse_masses(points);
        if element.damping > 0.0 {
            let relative_velocity = relative_to_first(PLANE_TRIAL_VELOCITY, points)[0];
            let axis = strain.gradients[0];
            let damps_all_directions = element.law == LAW_RELATIVE_LINK || length_squared(axis) == 0.0;
            let damped_velocity = select(axis * dot(relative_velocity, axis), relative_velocity, damps_all_directions);
            forces[0] -= damped_velocity * element.damping;
            // Only a point that moves integrates its powers.
            let moving_end = select(points.y, points.x, inverse_mass.x > 0.0);
            scratch[plane_row(PLANE_COUPLING_POWER, moving_end)].x += element.damping * length_squared(damped_velocity);
        }
        scatter_forces(PLANE_COUPLING_ACCELERATION, points, inverse_mass, forces);
    }
    flush_tally(thread);
}
