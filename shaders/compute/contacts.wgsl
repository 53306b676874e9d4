// A point against the obstacles, as docs/contacts.md has it: between the ends of a step it follows a parabola, on which it
// bounces at its own instant, unless it approaches so slowly that it rests.

// The end of a step, with the position measured from its start.
struct Path {
    shift: vec3f, v: vec3f, has_touched: bool,
}

struct Hit {
    wall: u32, normal: vec3f,
    // The room that is left at the two ends.
    gaps: vec2f,
}

// The wall that a move goes into first. There is none if the second gap is not negative.
fn first_hit(start: vec3f, end: vec3f, left: f32, clearance: f32) -> Hit {
    var hit = Hit(0u, vec3f(0.0), vec2f(0.0));
    var earliest = 2.0;
    for (var index = 0u; index < u32(scene.wall_count); index++) {
        let wall = scene.walls[index];
        let after = nearest(wall, end, now.dt);
        let travel = length(end - start - wall_velocity(wall, end) * left) * f32(u32(wall.kind) != HALF_SPACE);
        if after.distance >= clearance + travel {
            continue;
        }
        let before = nearest(wall, start, now.dt - left);
        var lie = after;
        if is_crossed(wall, to_local(wall, start, now.dt - left), to_local(wall, end, now.dt), before, after) {
            lie = Nearest(before.normal, before.distance + dot(before.normal, end - start - wall_velocity(wall, end) * left));
        }
        let gaps = vec2f(max(before.distance - clearance, 0.0), lie.distance - clearance);
        if gaps.y < 0.0 && gaps.x / (gaps.x - gaps.y) < earliest {
            earliest = gaps.x / (gaps.x - gaps.y);
            // The normal of a curved wall is taken about where the path meets it.
            let normal = direction_or(mix(before.normal, lie.normal, earliest), lie.normal);
            hit = Hit(index, select(lie.normal, normal, u32(wall.kind) >= BALL && gaps.x > 0.0), gaps);
        }
    }
    return hit;
}

// The step is the last `dt` of the present one.
fn collide(run: Run, mass: f32, x: vec3f, v: vec3f, free: Path, dt: f32) -> Path {
    var path = free;
    var start = Path(vec3f(0.0), v, false);
    var left = dt;
    // Rounding must not put a point that rests on a thin wall behind it.
    let skin = 4e-7 * dot(abs(x), vec3f(1.0)) + 1e-5 * length(free.shift);
    let lag = select(0.5, 1.0, u32(scene.method) == EULER_CROMER || u32(scene.method) == XPBD);
    for (var turn = 0; HAS_WALLS && turn < i32(scene.meetings); turn++) {
        let hit = first_hit(x + start.shift, x + path.shift, left, run.clearance + skin);
        if hit.gaps.y >= 0.0 {
            break;
        }
        let wall = scene.walls[hit.wall];
        let finish = bond(run, wall);
        let a = (path.v - start.v) / left;
        let pressing = -dot(a, hit.normal);
        let closing = (hit.gaps.x - hit.gaps.y) / left - 0.5 * pressing * left;
        let speed = sqrt(max(closing * closing + 2.0 * pressing * hit.gaps.x, 0.0));
        let time = clamp(select((speed - closing) / max(pressing, 1e-30), 2.0 * hit.gaps.x / (closing + speed), closing > 0.0), 0.0, left);
        let shift = mix(start.shift, path.shift, time / left) - a * (0.5 * time * (left - time));
        let carried = wall_velocity(wall, x + shift);
        let arrival = start.v + a * time - carried;
        let approach = max(-dot(arrival, hit.normal), 0.0);
        let rests = finish.x * approach <= max(pressing, 0.0) * dt || turn >= 4 || time >= left;

        let relative = select(arrival, path.v - carried, rests);
        let impulse = max(-dot(relative, hit.normal), 0.0) * select(1.0 + finish.x, 1.0, rests);
        let slip = relative - hit.normal * dot(relative, hit.normal);
        let rub = direction_or(slip, vec3f(0.0)) * min(finish.y * impulse, length(slip));
        let change = hit.normal * impulse - rub;
        path.v += change;
        if rests {
            path.shift += hit.normal * (0.5 * skin - hit.gaps.y) - rub * (lag * (left - time));
        } else {
            path.shift += change * (left - time);
            start = Path(shift, arrival + carried + change, true);
            left -= time;
        }
        path.has_touched = true;
        tally[INNER_FLOWS] += mass * vec4f(0.0, 0.0, dot(change, carried), 0.5 * (1.0 - finish.x * finish.x) * approach * approach);
        tally[OTHERS] += vec4f(mass * max(0.5 * dot(rub, arrival + slip - rub), 0.0), 1.0, 0.0, 0.0);
    }
    return path;
}
