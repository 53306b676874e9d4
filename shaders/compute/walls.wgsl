// The distances of src/geometry/, to obstacles that may move.

struct Wall {
    // Its place among the stances, unless that is negative.
    kind: f32, motion: f32, finish: vec2f,
    // A plane's normal and offset, or a solid's orientation.
    frame: vec4f,
    // A triangle's vertices, or a solid's centre and half sides.
    a: vec4f, b: vec4f, c: vec4f,
}

// As the step begins. It is taken to move and to turn steadily through that.
struct Stance {
    pivot: vec4f, centre: vec4f, turn: vec4f, velocity: vec4f, spin: vec4f,
}

const HALF_SPACE = 0u;
const SHEET = 1u;
const TRIANGLE = 2u;
const BOX = 3u;
const BALL = 4u;
const CYLINDER = 5u;
const CONE = 6u;

struct Nearest {
    normal: vec3f, distance: f32,
}

fn to_box(point: vec3f, half: vec3f) -> Nearest {
    let beyond = abs(point) - half;
    let outside = max(beyond, vec3f(0.0));
    let least = max(beyond.x, max(beyond.y, beyond.z));
    let face = select(select(vec3f(0.0, 0.0, 1.0), vec3f(0.0, 1.0, 0.0), beyond.y == least), vec3f(1.0, 0.0, 0.0), beyond.x == least);
    let normal = direction_or(outside, face) * select(vec3f(1.0), vec3f(-1.0), point < vec3f(0.0));
    return Nearest(normal, select(least, length(outside), least > 0.0));
}

// To the half of a cone's section that has x ≥ 0.
fn to_section(point: vec3f, radius: f32, height: f32) -> Nearest {
    let side = vec3f(-radius, 2.0 * height, 0.0);
    let slope = normalize(vec3f(side.y, -side.x, 0.0));
    let offset = point - vec3f(radius, -height, 0.0);
    let along = dot(offset, side) / squared(side);
    if offset.x <= 0.0 && -offset.y >= min(dot(offset, slope), 0.0) {
        return Nearest(vec3f(0.0, -1.0, 0.0), -offset.y);
    }
    if along >= 0.0 && along < 1.0 {
        return Nearest(slope, dot(offset, slope));
    }
    let away = offset - side * saturate(along);
    return Nearest(direction_or(away, slope), length(away));
}

fn to_solid(wall: Wall, point: vec3f) -> Nearest {
    let local = unrotate(wall.frame, point - wall.a.xyz);
    var lie = Nearest(direction_or(local, vec3f(0.0, 1.0, 0.0)), length(local) - wall.b.x);
    if u32(wall.kind) == BOX {
        lie = to_box(local, wall.b.xyz);
    } else if u32(wall.kind) != BALL {
        let section = vec3f(length(local.xz), local.y, 0.0);
        if u32(wall.kind) == CONE {
            lie = to_section(section, wall.b.x, wall.b.y);
        } else {
            lie = to_box(section, vec3f(wall.b.xy, 1e30));
        }
        lie.normal = direction_or(vec3f(local.x, 0.0, local.z), vec3f(1.0, 0.0, 0.0)) * lie.normal.x + vec3f(0.0, lie.normal.y, 0.0);
    }
    return Nearest(rotate(wall.frame, lie.normal), lie.distance);
}

// From an edge to a point, and how far the point lies within that edge, as a fraction of its length.
fn from_edge(start: vec3f, end: vec3f, normal: vec3f, point: vec3f) -> vec4f {
    let edge = end - start;
    let away = point - start - edge * saturate(dot(point - start, edge) / squared(edge));
    return vec4f(away, dot(cross(edge, point - start), normal) / squared(edge));
}

// The same for a triangle's nearest edge, with the least of the three fractions.
fn from_rim(wall: Wall, point: vec3f) -> vec4f {
    let ab = from_edge(wall.a.xyz, wall.b.xyz, wall.frame.xyz, point);
    let bc = from_edge(wall.b.xyz, wall.c.xyz, wall.frame.xyz, point);
    let ca = from_edge(wall.c.xyz, wall.a.xyz, wall.frame.xyz, point);
    let shorter = select(ab.xyz, bc.xyz, squared(bc.xyz) < squared(ab.xyz));
    return vec4f(select(shorter, ca.xyz, squared(ca.xyz) < squared(shorter)), min(ab.w, min(bc.w, ca.w)));
}

fn height_over(wall: Wall, point: vec3f) -> f32 {
    return dot(wall.frame.xyz, point) - wall.frame.w;
}

// In the wall's own frame.
fn to_wall(wall: Wall, point: vec3f) -> Nearest {
    if HAS_SOLIDS && u32(wall.kind) >= BOX {
        return to_solid(wall, point);
    }
    let height = height_over(wall, point);
    let side = select(1.0, -1.0, height < 0.0 && u32(wall.kind) != HALF_SPACE);
    if HAS_THIN_WALLS && u32(wall.kind) == TRIANGLE {
        let rim = from_rim(wall, point);
        if rim.w < 0.0 {
            return Nearest(direction_or(rim.xyz, wall.frame.xyz * side), length(rim.xyz));
        }
    }
    return Nearest(wall.frame.xyz * side, height * side);
}

fn turn_at(stance: Stance, time: f32) -> vec4f {
    let by = normalize(vec4f(stance.spin.xyz * (0.5 * time), 1.0));
    return vec4f(by.w * stance.turn.xyz + stance.turn.w * by.xyz + cross(by.xyz, stance.turn.xyz), by.w * stance.turn.w - dot(by.xyz, stance.turn.xyz));
}

fn to_local(wall: Wall, point: vec3f, time: f32) -> vec3f {
    if !HAS_MOTIONS || wall.motion < 0.0 {
        return point;
    }
    let stance = now.stances[u32(wall.motion)];
    return stance.pivot.xyz + unrotate(turn_at(stance, time), point - stance.centre.xyz - stance.velocity.xyz * time);
}

fn nearest(wall: Wall, point: vec3f, time: f32) -> Nearest {
    var lie = to_wall(wall, to_local(wall, point, time));
    if HAS_MOTIONS && wall.motion >= 0.0 {
        lie.normal = rotate(turn_at(now.stances[u32(wall.motion)], time), lie.normal);
    }
    return lie;
}

fn wall_velocity(wall: Wall, point: vec3f) -> vec3f {
    if !HAS_MOTIONS || wall.motion < 0.0 {
        return vec3f(0.0);
    }
    let stance = now.stances[u32(wall.motion)];
    return stance.velocity.xyz + cross(stance.spin.xyz, point - stance.centre.xyz);
}

// Whether a straight move in its own frame comes out on the far side, given how the two ends lie.
fn is_crossed(wall: Wall, start: vec3f, end: vec3f, before: Nearest, after: Nearest) -> bool {
    if HAS_SOLIDS && u32(wall.kind) >= BOX {
        let middle = mix(start, end, abs(before.distance) / (abs(before.distance) + abs(after.distance) + 1e-30));
        return dot(before.normal, after.normal) < 0.0 && to_solid(wall, middle).distance < 0.0;
    }
    let heights = vec2f(height_over(wall, start), height_over(wall, end));
    if !HAS_THIN_WALLS || u32(wall.kind) == HALF_SPACE || (heights.x < 0.0) == (heights.y < 0.0) {
        return false;
    }
    // The margin keeps rounding from opening a crack between two triangles that share an edge.
    return u32(wall.kind) == SHEET || from_rim(wall, mix(start, end, heights.x / (heights.x - heights.y))).w > -1e-5;
}

// The restitution and the friction between some points and a wall.
fn bond(run: Run, wall: Wall) -> vec2f {
    let either = max(run.finish, wall.finish);
    let both = vec2f(min(run.finish.x, wall.finish.x), sqrt(abs(run.finish.y * wall.finish.y)));
    return select(select(scene.finish, either, either >= vec2f(0.0)), both, min(run.finish, wall.finish) >= vec2f(0.0));
}
