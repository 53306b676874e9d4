// The narrow phase: signed distances from a point to the static and kinematic colliders, as in src/collision/.

// One surface of an obstacle, in the pose that the scene gives it. The fields that its shape does not use are 0.
struct Collider {
    // One of the SHAPE_ constants.
    shape: u32,
    // The index of the collider's state in `this_step.kinematics`, or −1 if the collider does not move.
    kinematic: i32,
    // The collider's restitution and coefficient of kinetic friction. Each is negative where the collider has none of its own.
    restitution: f32,
    friction: f32,
    // The unit normal n of a flat shape, whose plane is n·x = offset.
    normal: vec3f,
    offset: f32,
    // The vertices of a triangle, in m.
    vertex_a: vec3f,
    vertex_b: vec3f,
    vertex_c: vec3f,
    // The collider's coefficient of static friction, or a negative number. It stands here to fill a gap in the layout.
    static_friction: f32,
    // The orientation of a convex shape, as a unit quaternion. A cylinder or a cone stands along its own y axis.
    orientation: vec4f,
    // The centre of a convex shape, in m.
    centre: vec3f,
    // The half extents of a convex shape along its own axes, in m. The x of a round shape is its radius.
    half_extents: vec3f,
}

const SHAPE_HALF_SPACE = 0u;
const SHAPE_TWO_SIDED_PLANE = 1u;
const SHAPE_TRIANGLE = 2u;
// The shapes from SHAPE_BOX on are convex solids, and the shapes from SHAPE_SPHERE on are curved.
const SHAPE_BOX = 3u;
const SHAPE_SPHERE = 4u;
const SHAPE_CYLINDER = 5u;
const SHAPE_CONE = 6u;

// A moving obstacle's pose and velocity at the start of the step. Both velocities are taken as constant through the step.
struct KinematicState {
    // The point about which the obstacle turns, where the scene puts it, in m.
    pivot: vec3f,
    // The place to which the pivot has moved, in m.
    centre: vec3f,
    // The rotation about the pivot, as a unit quaternion.
    rotation: vec4f,
    // The velocity of the pivot, in m/s.
    velocity: vec3f,
    // The angular velocity ω, in rad/s.
    angular_velocity: vec3f,
}

// How a point lies relative to a surface.
struct Separation {
    // The unit normal at the nearest point of the surface, which points out of a solid.
    normal: vec3f,
    // The signed distance, in m, which is negative inside a solid.
    distance: f32,
}

// How far outside a triangle a path still counts as crossing it, as a fraction of an edge's length. The margin keeps rounding
// from opening a crack between two triangles that share an edge.
const TRIANGLE_EDGE_MARGIN = 1e-5;

// The separation of a point from an axis-aligned box that is centred on the origin.
fn box_separation(point: vec3f, half_extents: vec3f) -> Separation {
    let beyond_faces = abs(point) - half_extents;
    let outside = max(beyond_faces, vec3f(0.0));
    let largest = max(beyond_faces.x, max(beyond_faces.y, beyond_faces.z));
    let nearest_face = select(
        select(vec3f(0.0, 0.0, 1.0), vec3f(0.0, 1.0, 0.0), beyond_faces.y == largest),
        vec3f(1.0, 0.0, 0.0),
        beyond_faces.x == largest,
    );
    let normal = normalize_or(outside, nearest_face) * select(vec3f(1.0), vec3f(-1.0), point < vec3f(0.0));
    return Separation(normal, select(largest, length(outside), largest > 0.0));
}

// The separation of a point from a cone, within the half plane through the axis: x ≥ 0 is the distance from the axis, and z is 0.
fn cone_section_separation(point: vec3f, radius: f32, half_height: f32) -> Separation {
    let slant = vec3f(-radius, 2.0 * half_height, 0.0);
    let slant_normal = normalize(vec3f(slant.y, -slant.x, 0.0));
    let from_rim = point - vec3f(radius, -half_height, 0.0);
    let along_slant = dot(from_rim, slant) / length_squared(slant);
    if from_rim.x <= 0.0 && -from_rim.y >= min(dot(from_rim, slant_normal), 0.0) {
        return Separation(vec3f(0.0, -1.0, 0.0), -from_rim.y);
    }
    if along_slant >= 0.0 && along_slant < 1.0 {
        return Separation(slant_normal, dot(from_rim, slant_normal));
    }
    let from_corner = from_rim - slant * saturate(along_slant);
    return Separation(normalize_or(from_corner, slant_normal), length(from_corner));
}

// The separation of a point from a box, a sphere, a cylinder or a cone.
fn convex_separation(collider: Collider, point: vec3f) -> Separation {
    let half_extents = collider.half_extents;
    let local = rotate_inverse(collider.orientation, point - collider.centre);
    var separation = Separation(normalize_or(local, vec3f(0.0, 1.0, 0.0)), length(local) - half_extents.x);
    if collider.shape == SHAPE_BOX {
        separation = box_separation(local, half_extents);
    } else if collider.shape != SHAPE_SPHERE {
        let section = vec3f(length(local.xz), local.y, 0.0);
        if collider.shape == SHAPE_CONE {
            separation = cone_section_separation(section, half_extents.x, half_extents.y);
        } else {
            // A cylinder's section is a rectangle, which is a box of unlimited depth.
            separation = box_separation(section, vec3f(half_extents.xy, 1e30));
        }
        let radial = normalize_or(vec3f(local.x, 0.0, local.z), vec3f(1.0, 0.0, 0.0));
        separation.normal = radial * separation.normal.x + vec3f(0.0, separation.normal.y, 0.0);
    }
    return Separation(rotate(collider.orientation, separation.normal), separation.distance);
}

// How a point lies relative to an edge of a triangle.
struct EdgeOffset {
    // The vector from the nearest point of the edge to the point, in m.
    offset: vec3f,
    // How far the point's projection is on the inner side of the edge, as a fraction of the edge's length. It is negative outside.
    inset: f32,
}

fn edge_offset(start: vec3f, end: vec3f, normal: vec3f, point: vec3f) -> EdgeOffset {
    let edge = end - start;
    let offset = point - start - edge * saturate(dot(point - start, edge) / length_squared(edge));
    return EdgeOffset(offset, dot(cross(edge, point - start), normal) / length_squared(edge));
}

// A point's offset from the nearest edge of a triangle, with the least of its three insets.
fn nearest_edge_offset(triangle: Collider, point: vec3f) -> EdgeOffset {
    let ab = edge_offset(triangle.vertex_a, triangle.vertex_b, triangle.normal, point);
    let bc = edge_offset(triangle.vertex_b, triangle.vertex_c, triangle.normal, point);
    let ca = edge_offset(triangle.vertex_c, triangle.vertex_a, triangle.normal, point);
    let shorter = select(ab.offset, bc.offset, length_squared(bc.offset) < length_squared(ab.offset));
    let shortest = select(shorter, ca.offset, length_squared(ca.offset) < length_squared(shorter));
    return EdgeOffset(shortest, min(ab.inset, min(bc.inset, ca.inset)));
}

// The signed distance of a point from the plane of a flat collider, in m.
fn plane_height(collider: Collider, point: vec3f) -> f32 {
    return dot(collider.normal, point) - collider.offset;
}

// The separation of a point from a collider, with the point and the normal in the collider's rest frame.
fn rest_frame_separation(collider: Collider, point: vec3f) -> Separation {
    if HAS_CONVEX_COLLIDERS && collider.shape >= SHAPE_BOX {
        return convex_separation(collider, point);
    }
    let height = plane_height(collider, point);
    let side = select(1.0, -1.0, height < 0.0 && collider.shape != SHAPE_HALF_SPACE);
    if HAS_THIN_COLLIDERS && collider.shape == SHAPE_TRIANGLE {
        let edge = nearest_edge_offset(collider, point);
        if edge.inset < 0.0 {
            return Separation(normalize_or(edge.offset, collider.normal * side), length(edge.offset));
        }
    }
    return Separation(collider.normal * side, height * side);
}

// A moving obstacle's rotation at `time` seconds into the step, to first order in the angle turned.
fn rotation_at(kinematic: KinematicState, time: f32) -> vec4f {
    let turn = normalize(vec4f(kinematic.angular_velocity * (0.5 * time), 1.0));
    let start = kinematic.rotation;
    return vec4f(turn.w * start.xyz + start.w * turn.xyz + cross(turn.xyz, start.xyz), turn.w * start.w - dot(turn.xyz, start.xyz));
}

// Takes a point from world space at `time` seconds into the step to a collider's rest frame, in which its shape is given.
fn to_rest_frame(collider: Collider, point: vec3f, time: f32) -> vec3f {
    if !HAS_KINEMATIC_COLLIDERS || collider.kinematic < 0 {
        return point;
    }
    let kinematic = this_step.kinematics[collider.kinematic];
    return kinematic.pivot + rotate_inverse(rotation_at(kinematic, time), point - kinematic.centre - kinematic.velocity * time);
}

// The separation of a point from a collider at `time` seconds into the step, in world space.
fn separation_at(collider: Collider, point: vec3f, time: f32) -> Separation {
    var separation = rest_frame_separation(collider, to_rest_frame(collider, point, time));
    if HAS_KINEMATIC_COLLIDERS && collider.kinematic >= 0 {
        separation.normal = rotate(rotation_at(this_step.kinematics[collider.kinematic], time), separation.normal);
    }
    return separation;
}

// The velocity of a collider's material at a point in world space, in m/s.
fn surface_velocity(collider: Collider, point: vec3f) -> vec3f {
    if !HAS_KINEMATIC_COLLIDERS || collider.kinematic < 0 {
        return vec3f(0.0);
    }
    let kinematic = this_step.kinematics[collider.kinematic];
    return kinematic.velocity + cross(kinematic.angular_velocity, point - kinematic.centre);
}

// Whether a straight path goes right through a collider, which is the test against tunnelling. `start` and `end` are in the
// collider's rest frame, and `before` and `after` are their separations.
fn passes_through(collider: Collider, start: vec3f, end: vec3f, before: Separation, after: Separation) -> bool {
    if HAS_CONVEX_COLLIDERS && collider.shape >= SHAPE_BOX {
        let between = mix(start, end, abs(before.distance) / (abs(before.distance) + abs(after.distance) + 1e-30));
        return dot(before.normal, after.normal) < 0.0 && convex_separation(collider, between).distance < 0.0;
    }
    let start_height = plane_height(collider, start);
    let end_height = plane_height(collider, end);
    if !HAS_THIN_COLLIDERS || collider.shape == SHAPE_HALF_SPACE || (start_height < 0.0) == (end_height < 0.0) {
        return false;
    }
    return collider.shape == SHAPE_TWO_SIDED_PLANE
        || nearest_edge_offset(collider, mix(start, end, start_height / (start_height - end_height))).inset > -TRIANGLE_EDGE_MARGIN;
}

// The coefficients of one contact.
struct PairMaterial {
    // The coefficient of restitution e.
    restitution: f32,
    // The coefficient of kinetic friction μₖ.
    friction: f32,
    // The coefficient of static friction μₛ, which is never below μₖ.
    static_friction: f32,
}

// Combines the materials of a point and a collider. Where both have a coefficient, the contact takes the lesser restitution and
// the geometric mean of the frictions. Where one has it, that value holds, and where neither has, the scene's default does.
fn pair_material(range: PointRange, collider: Collider) -> PairMaterial {
    let of_point = vec3f(range.restitution, range.friction, range.static_friction);
    let of_collider = vec3f(collider.restitution, collider.friction, collider.static_friction);
    let of_scene = vec3f(scene.default_restitution, scene.default_friction, scene.default_static_friction);
    let of_either = max(of_point, of_collider);
    let of_both = vec3f(min(range.restitution, collider.restitution), sqrt(abs(of_point.yz * of_collider.yz)));
    let combined = select(select(of_scene, of_either, of_either >= vec3f(0.0)), of_both, min(of_point, of_collider) >= vec3f(0.0));
    return PairMaterial(combined.x, combined.y, max(combined.y, combined.z));
}
