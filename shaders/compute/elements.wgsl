// Springs and cloth, as in src/deform/: as forces, and as the constraints of XPBD. A dispatch takes the elements of one colour,
// which share no point that can move.
//
// An element is four rows: its corners; its law, stiffness and damping; and two of its shape.

const AXIAL_LINK = 0u;
const RELATIVE_LINK = 1u;
const SHEAR = 2u;
const BEND = 3u;
const RIGID = 1e20;

// The gradient at the first corner is minus the sum of the others'.
struct Strain {
    value: f32, gradients: mat3x3f,
}

// Takes the other corners' offsets from the first.
fn strain_of(element: u32, offsets: mat3x3f) -> Strain {
    let shape = elements[4u * element + 2u];
    switch u32(elements[4u * element + 1u].x) {
        case SHEAR: {
            let across = offsets[0] - offsets[1];
            let strain = (squared(offsets[2]) - squared(across)) * 0.25 * shape.x - shape.y;
            return Strain(strain, mat3x3f(-across, across, offsets[2]) * (0.5 * shape.x));
        }
        case BEND: {
            let difference = offsets * shape.xyz - vec3f(shape.w, elements[4u * element + 3u].xy);
            let way = direction_or(difference, vec3f(0.0));
            return Strain(length(difference), mat3x3f(way * shape.x, way * shape.y, way * shape.z));
        }
        default: {
            return Strain(length(offsets[0]) - shape.x, mat3x3f(direction_or(offsets[0], vec3f(0.0)), vec3f(0.0), vec3f(0.0)));
        }
    }
}

fn offsets_in(plane: u32, corners: vec4u) -> mat3x3f {
    let first = work[row_of(plane, corners.x)].xyz;
    return mat3x3f(work[row_of(plane, corners.y)].xyz - first, work[row_of(plane, corners.z)].xyz - first, work[row_of(plane, corners.w)].xyz - first);
}

fn inverse_masses(corners: vec4u) -> vec4f {
    let masses = vec4f(places[corners.x].w, places[corners.y].w, places[corners.z].w, places[corners.w].w);
    return select(vec4f(0.0), 1.0 / masses, masses > vec4f(0.0));
}

// Adds to each corner its column, times its weight. The first takes the reaction.
fn share_out(plane: u32, corners: vec4u, weights: vec4f, columns: mat3x3f) {
    var all = mat4x3f(columns * vec3f(-1.0), columns[0], columns[1], columns[2]);
    for (var corner = 0; corner < 4; corner++) {
        if weights[corner] > 0.0 && (corner == 0 || corners[corner] != corners.x) {
            work[row_of(plane, corners[corner])] += vec4f(all[corner] * weights[corner], 0.0);
        }
    }
}

@compute @workgroup_size(64)
fn tug(thread: Thread) {
    for (var element = task.first + thread.id.x; element < task.end; element += stride(thread)) {
        let corners = vec4u(elements[4u * element]);
        let law = elements[4u * element + 1u];
        let strain = strain_of(element, offsets_in(TRIAL_X, corners));
        if task.is_survey != 0u {
            // Under XPBD the positions are disturbed by more than a stiff element's true strain.
            let value = select(strain.value, work[row_of(PLANES, element)].x, u32(scene.method) == XPBD);
            tally[ENERGIES].w += 0.5 * law.y * value * value;
            continue;
        }
        var forces = strain.gradients * (-law.y * strain.value);
        let weights = inverse_masses(corners);
        if law.z > 0.0 {
            let parting = offsets_in(TRIAL_V, corners)[0];
            let axis = strain.gradients[0];
            let resisted = select(axis * dot(parting, axis), parting, u32(law.x) == RELATIVE_LINK || squared(axis) == 0.0);
            forces[0] -= resisted * law.z;
            work[row_of(PULL_POWER, select(corners.y, corners.x, weights.x > 0.0))].z += law.z * squared(resisted);
        }
        share_out(PULL, corners, weights, forces);
    }
    hand_in(thread);
}

// Under XPBD, the trial plane keeps where each point began the step. These say how far it has moved since, and had before.
const MOVED = CHANGE_X;
const BEFORE = CHANGE_V;

@compute @workgroup_size(64)
fn project(thread: Thread) {
    let h = now.dt;
    for (var element = task.first + thread.id.x; element < task.end; element += stride(thread)) {
        let corners = vec4u(elements[4u * element]);
        let law = elements[4u * element + 1u];
        let strain = strain_of(element, offsets_in(TRIAL_X, corners) + offsets_in(MOVED, corners));
        let weights = inverse_masses(corners) * h * h;
        let gradients = strain.gradients;
        let ease = dot(weights, vec4f(squared(gradients * vec3f(1.0)), squared(gradients[0]), squared(gradients[1]), squared(gradients[2])));
        let compliance = 1.0 / max(law.y + law.z / h, 1e-20);
        let earlier = work[row_of(PLANES, element)].x;
        let remembered = law.z / h * compliance * earlier;
        // A link that cannot stretch would store the rounding between two pins, times its stiffness.
        let force = select((strain.value - remembered) / (compliance + ease), 0.0, law.y >= RIGID && ease == 0.0);
        let solved = force * compliance + remembered;
        work[row_of(PLANES, element)].x = solved;
        tally[INNER_FLOWS].x += law.z / h * (solved - earlier) * (solved - earlier);
        share_out(MOVED, corners, weights, gradients * -force);
    }
    hand_in(thread);
}

// Bits of a task's stage: whether there is a sub-step to end, and one to begin.
const ENDS = 1u;
const BEGINS = 2u;

// Between two sweeps: takes the velocities, meets the obstacles, and moves freely again.
@compute @workgroup_size(64)
fn leap(thread: Thread) {
    let h = now.dt;
    for (var point = task.first + thread.id.x; point < task.end; point += stride(thread)) {
        let place = places[point];
        let run = run_of(point);
        var v = motions[point].xyz;
        var moved = vec3f(0.0);
        if (task.stage & ENDS) == 0u {
            work[row_of(TRIAL_X, point)] = place;
            work[row_of(MOVED, point)] = vec4f(0.0);
        }
        if place.w <= 0.0 {
            continue;
        }
        if (task.stage & ENDS) != 0u {
            let before = work[row_of(BEFORE, point)].xyz;
            let stride = work[row_of(MOVED, point)].xyz - before;
            let end = collide(run, place.w, place.xyz + before, v, Path(stride, stride / h, false), h);
            moved = before + end.shift;
            v = end.v;
        }
        if (task.stage & BEGINS) == 0u {
            places[point] = vec4f(place.xyz + moved, place.w);
        } else {
            elapsed = h * f32(task.stage & ENDS);
            let rates = outer_rates(point, run, place.xyz + moved, v, place.w);
            book(run, rates, h);
            // A group's own drag is taken implicitly.
            let kept = 1.0 / (1.0 + h * run.drag);
            tally[OUTER_FLOWS].x += 0.5 * place.w * squared(v) * h * run.drag * kept * (1.0 + kept);
            v *= kept;
            work[row_of(BEFORE, point)] = vec4f(moved, 0.0);
            work[row_of(MOVED, point)] = vec4f(moved + (v + rates.a * h) * h, 0.0);
        }
        motions[point] = vec4f(v, 0.0);
    }
    hand_in(thread);
}
