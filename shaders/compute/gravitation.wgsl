// Newtonian gravitation with Plummer softening, by direct summation over all pairs.

// Adds the attraction of one slice of the sources to each point's coupling acceleration. A measurement also adds the potential
// energy to the ledger. Lengths are in units of the extent of the points, so that f32 can hold their cubes at any scale.
@compute @workgroup_size(64)
fn add_gravitation(thread: Thread) {
    let force = scene.forces[task.force];
    let scale = force.inverse_extent;
    let softening_squared = force.softening * scale * force.softening * scale;
    let trial_positions = plane_row(PLANE_TRIAL_POSITION, 0u);
    for (var point = task.first + thread.id.x; point < task.end; point += grid_stride(thread)) {
        let position = scratch[trial_positions + point];
        let mass = position.w;
        if mass <= 0.0 || !feels_force(range_of(point), task.force) {
            continue;
        }
        // The sum holds the acceleration as xyz, and minus the point's share of the potential energy per kilogram as w.
        var sum = vec4f(0.0);
        for (var other = task.first_source; other < task.end_source; other++) {
            let source = scratch[trial_positions + other];
            let to_source = (source.xyz - position.xyz) * scale;
            let is_skipped = other == point || source.w == 0.0;
            let inverse_distance = select(inverseSqrt(length_squared(to_source) + softening_squared), 0.0, is_skipped);
            let mass_over_distance = abs(source.w) * inverse_distance;
            // A pair of free points is visited from both sides, so each takes half of the pair's energy. A fixed source takes none.
            let energy_share = select(0.5, 1.0, source.w < 0.0);
            sum += vec4f(to_source * inverse_distance * inverse_distance, energy_share) * mass_over_distance;
        }
        sum *= force.gravitational_constant * scale;
        scratch[plane_row(PLANE_COUPLING_ACCELERATION, point)] += vec4f(sum.xyz * scale, 0.0);
        tally.fields -= select(0.0, sum.w * mass, task.is_measurement != 0u);
    }
    flush_tally(thread);
}
