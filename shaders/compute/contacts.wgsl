// Continuous collision detection and contact response for a point against the colliders, as docs/contacts.md describes.
//
// Between the two ends of a step a point is taken to follow a parabola. It bounces at its time of impact on that parabola, unless
// it approaches so slowly that the contact is a resting one. There is no broad phase: each point tests every collider.

// The extra contact margin for each metre of a point's coordinates, or of the colliders' if those are larger. It is about three
// times the precision of f32, so that rounding cannot put a point behind a thin collider, or into the crack between two solids.
const MARGIN_PER_POSITION = 4e-7;
// The extra contact margin for each metre that a point moves in the step, which covers rounding along its path.
const MARGIN_PER_DISPLACEMENT = 1e-5;
// The most bounces of a point in one step. Its later contacts are resting ones, which ends a series of ever smaller bounces.
const MAX_BOUNCES = 4;
// The cosine of the angle between the normals at the two ends of a path, below which the path passes an edge of a solid.
const EDGE_COSINE = 0.9;
// The most advances in a search for where a path enters a solid. One reaches a flat face, and a few more a curved one.
const MAX_ADVANCES = 6;

// A point's state at some instant of a step.
struct Path {
    // The position relative to the position at the start of the step, in m.
    displacement: vec3f,
    // The velocity, in m/s.
    velocity: vec3f,
    // Whether the point has touched a collider in this step.
    has_touched: bool,
}

// The collider that a path enters first.
struct Hit {
    collider: u32,
    normal: vec3f,
    // The gap between the point's contact margin and the collider at the start of the path, in m.
    start_gap: f32,
    // The gap at the end of the path, in m. It is negative if the path hits a collider, and 0 if it hits none.
    end_gap: f32,
}

// The tangent plane at which a straight path enters a convex solid, as the separation of the path's start from that plane. Its
// normal is zero if the path misses. `before` is the separation of the start from the solid. `is_point` says that the
// margin is only for rounding.
//
// The method is conservative advancement. The face nearest to the end of a path need not be the one that it came in by: a point
// that slides on a floor into a wall is nearest to the wall's underside.
fn entry_plane(collider: Collider, start: vec3f, end: vec3f, time_left: f32, margin: f32, is_point: bool, before: Separation) -> Separation {
    let relative_path = end - start - surface_velocity(collider, end) * time_left;
    var nearest = before;
    var fraction = 0.0;
    for (var advance = 0; advance < MAX_ADVANCES && nearest.distance > 1.1 * margin; advance++) {
        let closing = -dot(nearest.normal, relative_path);
        if nearest.distance - margin >= closing * (1.0 - fraction) {
            return Separation(vec3f(0.0), 0.0);
        }
        fraction += (nearest.distance - margin) / closing;
        nearest = separation_at(collider, mix(start, end, fraction), this_step.dt - time_left * (1.0 - fraction));
    }
    // A path that only grazes an edge of a box, as at a seam, meets the face. A point with a thickness of its own feels the edge.
    if collider.shape == SHAPE_BOX && is_point {
        var rotation = vec4f(0.0, 0.0, 0.0, 1.0);
        if HAS_KINEMATIC_COLLIDERS && collider.kinematic >= 0 {
            rotation = rotation_at(this_step.kinematics[collider.kinematic], this_step.dt - time_left * (1.0 - fraction));
        }
        let local = rotate_inverse(collider.orientation, rotate_inverse(rotation, nearest.normal));
        // A unit vector ends within this cube, nearest to the face that it points at most squarely.
        let face = box_separation(local, vec3f(2.0)).normal;
        nearest = Separation(rotate(rotation, rotate(collider.orientation, face)), nearest.distance * dot(face, local));
    }
    return Separation(nearest.normal, nearest.distance - fraction * dot(nearest.normal, relative_path));
}

// Finds the first collider that a straight path enters, by linear interpolation of the gaps. The path takes the last `time_left`
// seconds of the step. The point keeps its `thickness` and a `rounding_margin` from each collider, in m.
fn first_hit(start: vec3f, end: vec3f, time_left: f32, thickness: f32, rounding_margin: f32) -> Hit {
    let margin = thickness + rounding_margin;
    var hit = Hit(0u, vec3f(0.0), 0.0, 0.0);
    // The earliest time of impact so far, as a fraction of the path. It starts beyond the path's end.
    var earliest = 2.0;
    for (var index = 0u; index < scene.collider_count; index++) {
        let collider = scene.colliders[index];
        let after = separation_at(collider, end, this_step.dt);
        // A path cannot go through a half space, so for that shape only its end matters.
        let travel = length(end - start - surface_velocity(collider, end) * time_left) * f32(collider.shape != SHAPE_HALF_SPACE);
        if after.distance >= margin + travel {
            continue;
        }
        let start_time = this_step.dt - time_left;
        var before = separation_at(collider, start, start_time);
        var at_end = after;
        var meets_plane = false;
        if HAS_CONVEX_COLLIDERS && collider.shape >= SHAPE_BOX {
            meets_plane = before.distance > -margin && dot(before.normal, after.normal) < EDGE_COSINE;
            if meets_plane {
                before = entry_plane(collider, start, end, time_left, margin, thickness == 0.0, before);
                if all(before.normal == vec3f(0.0)) {
                    continue;
                }
            }
        } else {
            let rest_start = to_rest_frame(collider, start, start_time);
            meets_plane = passes_through(collider, rest_start, to_rest_frame(collider, end, this_step.dt), before, after);
        }
        if meets_plane {
            let relative_path = end - start - surface_velocity(collider, end) * time_left;
            at_end = Separation(before.normal, before.distance + dot(before.normal, relative_path));
        }
        let start_gap = max(before.distance - margin, 0.0);
        let end_gap = at_end.distance - margin;
        if end_gap < 0.0 && start_gap / (start_gap - end_gap) < earliest {
            earliest = start_gap / (start_gap - end_gap);
            // The normal of a curved collider is interpolated to the time of impact.
            let interpolated_normal = normalize_or(mix(before.normal, at_end.normal, earliest), at_end.normal);
            let normal = select(at_end.normal, interpolated_normal, collider.shape >= SHAPE_SPHERE && start_gap > 0.0);
            hit = Hit(index, normal, start_gap, end_gap);
        }
    }
    return hit;
}

// Coulomb's law, as in src/dynamics/contact/friction.rs. A contact holds with the impulse `wanted`, which stops all slip, if that is
// at most μₛ times the normal impulse. Otherwise it slides, with μₖ times the normal impulse in the same direction.
fn coulomb_impulse(wanted: vec3f, normal_impulse: f32, material: PairMaterial) -> vec3f {
    let holds = length(wanted) <= material.static_friction * normal_impulse;
    return select(normalize_or(wanted, vec3f(0.0)) * (material.friction * normal_impulse), wanted, holds);
}

// Resolves a point's contacts in order of time, with restitution and Coulomb friction, and returns its state at the end of the
// step. The point starts at `x` with velocity `v`, moves for the last `dt` seconds of the step, and would end at `free_path` if
// there were no colliders.
fn resolve_contacts(range: PointRange, mass: f32, x: vec3f, v: vec3f, free_path: Path, dt: f32) -> Path {
    var end = free_path;
    var start = Path(vec3f(0.0), v, false);
    var time_left = dt;
    let rounding_margin = MARGIN_PER_POSITION * max(dot(abs(x), vec3f(1.0)), scene.shape_scale)
        + MARGIN_PER_DISPLACEMENT * length(free_path.displacement);
    // Friction that changes the velocity by Δv over a time t moves the point by this factor times Δv·t. The semi-implicit methods
    // drift with the final velocity, and the others with the mean.
    let drift_factor = select(0.5, 1.0, scene.method == METHOD_EULER_CROMER || scene.method == METHOD_XPBD);
    for (var contact = 0; HAS_COLLIDERS && contact < i32(scene.max_contacts); contact++) {
        let hit = first_hit(x + start.displacement, x + end.displacement, time_left, range.contact_margin, rounding_margin);
        if hit.end_gap >= 0.0 {
            break;
        }
        let collider = scene.colliders[hit.collider];
        let material = pair_material(range, collider);

        // The time of impact is the first root t of start_gap − closing_speed·t − closing_acceleration·t²/2. Of the two forms of
        // the quadratic formula, the one that does not cancel is taken.
        let acceleration = (end.velocity - start.velocity) / time_left;
        let closing_acceleration = -dot(acceleration, hit.normal);
        let closing_speed = (hit.start_gap - hit.end_gap) / time_left - 0.5 * closing_acceleration * time_left;
        let root_speed = sqrt(max(closing_speed * closing_speed + 2.0 * closing_acceleration * hit.start_gap, 0.0));
        let root = select(
            (root_speed - closing_speed) / max(closing_acceleration, 1e-30),
            2.0 * hit.start_gap / (closing_speed + root_speed),
            closing_speed > 0.0,
        );
        let time_of_impact = clamp(root, 0.0, time_left);
        let impact_displacement = mix(start.displacement, end.displacement, time_of_impact / time_left)
            - acceleration * (0.5 * time_of_impact * (time_left - time_of_impact));
        let collider_velocity = surface_velocity(collider, x + impact_displacement);
        let impact_velocity = start.velocity + acceleration * time_of_impact - collider_velocity;
        let impact_speed = max(-dot(impact_velocity, hit.normal), 0.0);
        // The contact is a resting one if the acceleration toward the collider would cancel the rebound within one step.
        let is_resting = material.restitution * impact_speed <= max(closing_acceleration, 0.0) * dt
            || contact >= MAX_BOUNCES
            || time_of_impact >= time_left;

        // The impulses are per unit of mass, in m/s. A bounce acts at the time of impact, and a resting contact on the final velocity.
        let relative_velocity = select(impact_velocity, end.velocity - collider_velocity, is_resting);
        let normal_impulse = max(-dot(relative_velocity, hit.normal), 0.0) * select(1.0 + material.restitution, 1.0, is_resting);
        let slip = relative_velocity - hit.normal * dot(relative_velocity, hit.normal);
        let tangent_impulse = coulomb_impulse(slip, normal_impulse, material);
        let impulse = hit.normal * normal_impulse - tangent_impulse;
        end.velocity += impulse;
        if is_resting {
            end.displacement += hit.normal * (0.5 * rounding_margin - hit.end_gap)
                - tangent_impulse * (drift_factor * (time_left - time_of_impact));
        } else {
            // Only the straight path is known to be clear of finite colliders, so among those the next search starts on it.
            let on_chord = mix(start.displacement, end.displacement, hit.start_gap / (hit.start_gap - hit.end_gap));
            let next_start = select(impact_displacement, on_chord, HAS_CONVEX_COLLIDERS || HAS_THIN_COLLIDERS);
            start = Path(next_start, impact_velocity + collider_velocity + impulse, true);
            time_left -= time_of_impact;
            end.displacement += impulse * time_left;
        }
        end.has_touched = true;

        tally.obstacles += mass * dot(impulse, collider_velocity);
        tally.impacts += mass * (0.5 * (1.0 - material.restitution * material.restitution) * impact_speed * impact_speed);
        tally.friction += mass * max(0.5 * dot(tangent_impulse, impact_velocity + slip - tangent_impulse), 0.0);
        tally.contact_count += 1.0;
    }
    return end;
}
