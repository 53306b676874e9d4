//! Gravitation: known orbits, and the Barnes-Hut tree against the direct sum.

use crate::support::*;
use kinelab::Snapshot;
use serde_json::{Value, json};

#[test]
fn figure_eight_has_simos_period() {
    near(run(gallery("figure-eight"), 14.0).measurements[0].1.unwrap(), 6.325_913_98, 1e-7);
}

#[test]
fn jupiter_and_saturn_have_their_sidereal_years_in_either_precision() {
    for precision in ["f64", "f32"] {
        let mut scene = gallery("outer-planets");
        scene["solver"]["precision"] = precision.into();
        let end = run(scene, 3e9);
        // The planets pull on each other, so that one orbit differs from the mean by a few days.
        near(end.measurements[0].1.unwrap(), 11.862, 0.01);
        near(end.measurements[1].1.unwrap(), 29.457, 0.05);
    }
}

#[test]
fn pythagorean_problem_throws_out_its_lightest_body_and_leaves_a_binary() {
    let end = run(gallery("pythagorean"), 100.0);
    let [three, four, five] = ["three", "four", "five"].map(|id| body(&end, id).position);
    assert!(end.stopped == Some(true) && distance(four, five) < 1.2 && three[0] > 0.0 && three[1] > 15.0);
    near(end.energy.total, -769.0 / 60.0, 1e-5);
}

/// The snapshot after one Euler step of `count` stars and two fixed masses, in which each velocity equals an
/// acceleration.
fn cloud(count: usize, group: Value, force: Value, precision: &str) -> Snapshot {
    let mut scene = json!({
        "solver": { "integrator": "euler", "dt": 1, "precision": precision },
        "bodies": [{ "fixed": true, "mass": 30, "position": [0.2, 0.1, 0] }, { "fixed": true, "mass": 20, "position": [0, 0.3, 0] }],
        "groups": [group],
        "forces": [force],
    });
    scene["groups"][0]["id"] = "stars".into();
    scene["groups"][0]["count"] = count.into();
    scene["forces"][0]["type"] = "gravitation".into();
    scene["forces"][0]["constant"] = 1e-6.into();
    // From rest, one step of Euler's method leaves each point where it was, with its acceleration for a velocity.
    run(scene, 1.0)
}

fn cube() -> Value {
    json!({ "type": "scatter", "region": { "min": [-1, -1, -1], "max": [1, 1, 1] } })
}

#[test]
fn simd_sum_is_newtons_law_when_the_last_register_is_not_full() {
    for (count, precision, tolerance) in [(1, "f64", 1e-13), (2, "f32", 1e-5), (7, "f64", 1e-13), (37, "f32", 1e-5)] {
        let end = cloud(count, cube(), json!({ "softening": 0.1 }), precision);
        let mass = |index: usize| [30.0, 20.0].get(index).copied().unwrap_or(1.0);
        let mut potential = 0.0;
        for (index, star) in end.bodies.iter().enumerate().skip(2) {
            let mut expected = [0.0; 3];
            for (other, source) in end.bodies.iter().enumerate().filter(|(other, _)| *other != index) {
                let softened = distance(star.position, source.position).hypot(0.1);
                (0..3).for_each(|axis| {
                    expected[axis] +=
                        1e-6 * mass(other) * (source.position[axis] - star.position[axis]) / softened.powi(3)
                });
                potential -= f64::from(other < index) * 1e-6 * mass(other) / softened;
            }
            close(star.velocity, expected, tolerance * distance(expected, [0.0; 3]));
        }
        near(end.energy.potential / potential, 1.0, tolerance);
    }
}

#[test]
fn barnes_hut_is_within_one_percent_of_the_direct_sum() {
    let disc = json!({ "type": "disc", "radius": 1, "thickness": 0.02, "constant": 0 });
    for (group, precision) in [(cube(), "f32"), (disc, "f64")] {
        let [direct, tree] =
            ["direct", "barnes-hut"].map(|sum| cloud(3000, group.clone(), json!({ "sum": sum }), precision));
        let errors = direct
            .bodies
            .iter()
            .zip(&tree.bodies)
            .skip(2)
            .map(|(a, b)| distance(a.velocity, b.velocity) / distance(a.velocity, [0.0; 3]));
        let error = (errors.map(|error| error * error).sum::<f64>() / 3000.0).sqrt();
        assert!(error > 1e-5 && error < 0.01, "{error}");
        near(tree.energy.potential / direct.energy.potential, 1.0, 0.01);
    }
}

#[test]
fn free_bodies_keep_their_momenta() {
    let mut scene = with_solver(
        json!({ "groups": [cube()], "forces": [{ "type": "gravitation", "constant": 0.01, "softening": 0.05 }] }),
        "velocity-verlet",
        0.01,
    );
    scene["groups"][0]["id"] = "stars".into();
    scene["groups"][0]["count"] = 50.into();
    let end = run(scene, 3.0);
    assert!(end.energy.kinetic > 1.0);
    close(end.momentum, [0.0; 3], 1e-12);
    close(end.angular_momentum, [0.0; 3], 1e-12);
}

#[test]
fn stars_of_a_disc_circle_its_core() {
    let disc = json!({ "type": "disc", "id": "disc", "count": 50, "radius": 2, "axis": [1, 1, 0], "mass": 1e-12, "central_mass": 3, "constant": 1, "softening": 0.3 });
    let scene = json!({ "bodies": [{ "mass": 3, "fixed": true }], "groups": [disc], "forces": [{ "type": "gravitation", "constant": 1, "softening": 0.3 }] });
    let [start, end] = [0.0, 3.0].map(|time| run(with_solver(scene.clone(), "rk4", 0.002), time));
    for (before, after) in start.bodies.iter().zip(&end.bodies) {
        near(distance(after.position, [0.0; 3]), distance(before.position, [0.0; 3]), 1e-6);
    }
    assert!(end.angular_momentum[0] > 0.0);
    close(end.angular_momentum, [end.angular_momentum[0], end.angular_momentum[0], 0.0], 1e-20);
}

#[test]
fn gravitation_refuses_what_it_cannot_mean() {
    let pair = |second: Value, force: Value| json!({ "bodies": [{ "id": "a" }, second], "forces": [force] });
    for sum in ["direct", "barnes-hut"] {
        fails(
            pair(json!({ "id": "b" }), json!({ "type": "gravitation", "sum": sum })),
            0.0,
            &["forces.0", "\"a\" and \"b\" are at one point"],
        );
    }
    assert_eq!(
        run(pair(json!({}), json!({ "type": "gravitation", "constant": 1, "softening": 2 })), 1.0).energy.total,
        -0.5
    );
    let apart = json!({ "id": "b", "position": [1, 0, 0], "integrator": "rk4" });
    fails(pair(apart.clone(), json!({ "type": "gravitation" })), 0.0, &["\"b\" (rk4)", "share one integrator"]);
    assert_eq!(
        run(pair(apart, json!({ "type": "gravitation", "constant": 1, "acts_on": ["a"] })), 1.0).energy.total,
        0.0
    );
}

#[test]
fn barnes_hut_conserves_the_energy_of_fast_rotating_discs_to_one_percent() {
    let mut scene = gallery("galaxies");
    for disc in scene["groups"].as_array_mut().unwrap() {
        disc["count"] = 400.into();
        disc["mass"] = 7.5e-4.into();
    }
    scene["forces"][0]["sum"] = "barnes-hut".into();
    let energy = run(scene, 24.0).energy;
    near(energy.error / energy.total, 0.0, 0.01);
}
