// The neighbour grid of src/geometry/cells.rs. Space is wrapped onto the buckets, and three cells along x are one run of them.
// Places are in units of the kernel's support.

fn cell_of(place: vec3f) -> vec3i {
    return vec3i(clamp(floor(place / task.cell), vec3f(-5e8), vec3f(5e8)));
}

fn bucket_of(cell: vec3i) -> u32 {
    let wrapped = bitcast<vec3u>(cell);
    return (wrapped.x + wrapped.y * u32(scene.strides.x) + wrapped.z * u32(scene.strides.y)) & (buckets() - 1u);
}

fn trial_place(point: u32) -> vec4f {
    let trial = work[row_of(TRIAL_X, point)];
    return vec4f(trial.xyz / scene.pool.support, trial.w);
}

@compute @workgroup_size(64)
fn bin(thread: Thread) {
    for (var point = task.first + thread.id.x; point < task.end; point += stride(thread)) {
        if trial_place(point).w > 0.0 {
            enrol(point, bucket_of(cell_of(trial_place(point).xyz)));
        }
    }
}

@compute @workgroup_size(64)
fn gather(thread: Thread) {
    for (var point = task.first + thread.id.x; point < task.end; point += stride(thread)) {
        let place = trial_place(point);
        if place.w > 0.0 {
            let index = place_in_order(point, bucket_of(cell_of(place.xyz)));
            work[row_of(SORTED_X, index)] = vec4f(place.xyz, f32(point));
            work[row_of(SORTED_V, index)] = work[row_of(TRIAL_V, point)];
        }
    }
}

fn sorted_count() -> u32 {
    return start_of(buckets());
}

// One of the nine runs of the order about a cell. Past the end of the order it goes on from the start.
fn run_about(cell: vec3i, which: i32) -> vec2u {
    let first = bucket_of(cell + vec3i(-1, which % 3 - 1, which / 3 - 1));
    let end = min(first + 3u, buckets());
    let run = vec2u(start_of(first), start_of(end) + start_of(first + 3u - end));
    // The time that a crushed fluid takes is bounded, and the run then stops.
    let is_crushed = f32(run.y - run.x) > scene.pool.most_in_a_run * task.cell * task.cell * task.cell;
    tally[EXTREMES].w = max(tally[EXTREMES].w, f32(is_crushed));
    return select(run, vec2u(0u), is_crushed);
}

fn wrapped(index: u32, count: u32) -> u32 {
    return select(index, index - count, index >= count);
}

// The squared distances to four particles of a run, and 1 for any past its end. A GPU waits for four loads no longer than for one.
fn squares_from(place: vec3f, plane: u32, first: u32, end: u32, count: u32) -> vec4f {
    let each = first + vec4u(0u, 1u, 2u, 3u);
    let rows = plane + min(each, each - count);
    let squares = vec4f(
        squared(work[rows.x].xyz - place), squared(work[rows.y].xyz - place),
        squared(work[rows.z].xyz - place), squared(work[rows.w].xyz - place),
    );
    return select(vec4f(1.0), squares, each < vec4u(end));
}
