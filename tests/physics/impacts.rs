//! Impacts between spheres, points and obstacles, against closed forms.

use crate::support::*;
use serde_json::{Value, json};

fn sphere(id: &str, x: f64, speed: f64, mass: f64) -> Value {
    json!({ "id": id, "radius": 0.5, "mass": mass, "position": [x, 0, 0], "velocity": [speed, 0, 0] })
}

#[test]
fn elastic_ball_is_where_the_closed_form_puts_it_after_a_hundred_bounces() {
    let scene = json!({ "gravity": [0, -G, 0], "bodies": [{ "id": "ball", "radius": 0.2, "position": [0, 1.2, 0] }], "obstacles": [floor()] });
    let period = 2.0 * (2.0 / G).sqrt();
    for &(integrator, _) in &INTEGRATORS[2..8] {
        let end = run(with_solver(scene.clone(), integrator, 1.0 / 50.0), 100.25 * period);
        near(body(&end, "ball").position[1], 0.2 + 0.75, 1e-7);
    }
}

#[test]
fn spheres_that_touch_and_part_do_not_collide() {
    let end = run(json!({ "bodies": [sphere("a", 0.0, -1.0, 1.0), sphere("b", 1.0, 2.0, 1.0)] }), 1.0);
    assert_eq!([body(&end, "a").velocity[0], body(&end, "b").velocity[0]], [-1.0, 2.0]);
}

#[test]
fn restitution_of_a_body_or_obstacle_overrides_the_default_and_the_smaller_counts() {
    for (ball, wall, expected) in
        [(None, None, 0.5), (Some(0.9), None, 0.9), (None, Some(0.8), 0.8), (Some(0.9), Some(0.7), 0.7)]
    {
        let scene = json!({
            "contact": { "restitution": 0.5 },
            "bodies": [{ "id": "ball", "position": [0, 1, 0], "velocity": [0, -2, 0], "restitution": ball }],
            "obstacles": [{ "type": "plane", "restitution": wall }],
        });
        near(body(&run(scene, 1.0), "ball").velocity[1], 2.0 * expected, 1e-12);
    }
}

#[test]
fn impact_damping_scales_the_whole_velocity_and_leaves_spin() {
    let ball = json!({ "id": "ball", "radius": 0.5, "position": [0, 1, 0], "velocity": [3, -4, 0], "angular_velocity": [0, 0, 2] });
    let end = run(json!({ "contact": { "impact_damping": 0.25 }, "bodies": [ball], "obstacles": [floor()] }), 1.0);
    close(body(&end, "ball").velocity, [2.25, 3.0, 0.0], 1e-12);
    close(body(&end, "ball").angular_velocity, [0.0, 0.0, 2.0], 0.0);
    near(end.energy.dissipated, 12.5 * (1.0 - 0.75 * 0.75), 1e-12);
}

#[test]
fn impulse_passes_down_a_spaced_row_within_one_step() {
    // Each sphere is sent far beyond the region that the broad phase searched for it at the start of the step.
    let row: Vec<Value> =
        (0..40).map(|i| sphere(&i.to_string(), 1.5 * f64::from(i), if i == 0 { 30.0 } else { 0.0 }, 1.0)).collect();
    let end = run(json!({ "solver": { "dt": 1 }, "bodies": row }), 1.0);
    assert!(end.bodies[..39].iter().all(|sphere| sphere.velocity[0].abs() < 1e-9));
    near(end.bodies[39].position[0], 1.5 * 39.0 + 30.0 - 0.5 * 39.0, 1e-9);
}

#[test]
fn heavy_sphere_is_turned_back_by_a_light_one_and_a_wall() {
    // Galperin's billiard. Each pair of impacts turns the point (√M·V, √m·v) by twice θ = arctan √(m/M), and there
    // are π·√(M/m) impacts in all, many of them within one step.
    let wall = json!({ "type": "plane", "normal": [1, 0, 0] });
    for (root, impacts) in [(100.0_f64, 314.0), (1000.0, 3141.0)] {
        let bodies = [sphere("light", 1.0, 0.0, 1.0), sphere("heavy", 3.0, -1.0, root * root)];
        let end = run(json!({ "bodies": bodies, "obstacles": [wall] }), 10.0);
        // An odd count ends on an impact between the spheres, after which the light one still moves toward the wall.
        let (turned, side) = if impacts % 2.0 == 0.0 { (impacts, 1.0) } else { (impacts + 1.0, -1.0) };
        let turned = turned * root.recip().atan();
        close(
            [body(&end, "heavy").velocity[0], body(&end, "light").velocity[0]],
            [-turned.cos(), side * root * turned.sin()],
            1e-8,
        );
    }
}

#[test]
fn light_sphere_that_touches_two_heavy_ones_transmits_an_impact() {
    let ball = |id: &str, x: f64, speed: f64, mass: f64| json!({ "id": id, "radius": 0.5, "position": [x, 0, 0], "velocity": [speed, 0, 0], "mass": mass });
    let bodies = [ball("first", 0.0, 1.0, 1e6), ball("light", 1.0, 0.0, 1.0), ball("last", 2.0, 0.0, 1e6)];
    close([run(json!({ "bodies": bodies }), 0.1).energy.kinetic / 5e5], [1.0], 1e-9);
}

#[test]
fn wedged_sphere_slides_along_its_slot() {
    let ball = json!({ "id": "ball", "radius": 0.5, "position": [0, 0.5, 0], "velocity": [1, 2, 0] });
    for height in [1.0, 0.9] {
        let ceiling = json!({ "type": "plane", "point": [0, height, 0], "normal": [0, -1, 0] });
        let end = run(json!({ "bodies": [ball], "obstacles": [floor(), ceiling] }), 20.0);
        // No law of the scene takes the energy of its motion across the slot, so that is the solver's error.
        close([body(&end, "ball").position[0], end.energy.error], [20.0, -2.0], 1e-9);
    }
}

#[test]
fn points_pass_through_points_and_bounce_off_spheres() {
    let point = |id: &str, x: f64, speed: f64| json!({ "id": id, "position": [x, 0, 0], "velocity": [speed, 0, 0] });
    let bodies = json!([point("a", 0.0, 1.0), point("b", 1.0, -1.0), { "id": "post", "fixed": true, "radius": 1, "position": [3, 0, 0] }]);
    let end = run(json!({ "bodies": bodies }), 3.0);
    close(
        [body(&end, "a").position[0], body(&end, "b").position[0], body(&end, "post").position[0]],
        [1.0, -2.0, 3.0],
        1e-9,
    );
}

#[test]
fn triangle_reflects_about_the_normal_at_its_face_edge_and_vertex() {
    let triangle = json!({ "type": "triangle", "vertices": [[0, 0, 0], [0, 0, -4], [-4, 0, 0]] });
    // A centre 0.3 outside meets the rim with the normal 0.6 outward and 0.8 up, from either side.
    for ([x, z], [out_x, out_z]) in [([-1.0, -1.0], [0.0, 0.0]), ([0.3, -2.0], [1.0, 0.0]), ([0.18, 0.24], [0.6, 0.8])]
    {
        for side in [1.0, -1.0] {
            let ball = json!({ "id": "ball", "radius": 0.5, "position": [x, side, z], "velocity": [0, -side, 0] });
            let expected = if out_x == 0.0 { [0.0, side, 0.0] } else { [0.96 * out_x, 0.28 * side, 0.96 * out_z] };
            close(
                body(&run(json!({ "bodies": [ball], "obstacles": [triangle] }), 2.0), "ball").velocity,
                expected,
                1e-9,
            );
        }
    }
}

#[test]
fn sphere_rattles_many_times_a_step_in_a_container() {
    let container = json!({ "type": "container", "min": [-1, -1, -1], "max": [1, 1, 1] });
    let end = run(
        json!({ "solver": { "dt": 0.1 }, "bodies": [sphere("a", 0.0, 1000.25, 1.0)], "obstacles": [container] }),
        1.0,
    );
    close([body(&end, "a").position[0], body(&end, "a").velocity[0]], [0.25, 1000.25], 1e-8);
}

#[test]
fn exact_graze_is_no_impact() {
    let passing = json!({ "id": "a", "radius": 0.5, "position": [-2, 1, 0], "velocity": [1, 0, 0] });
    let end =
        run(json!({ "contact": { "impact_damping": 0.2 }, "bodies": [passing, sphere("b", 0.0, 0.0, 1.0)] }), 4.0);
    close(body(&end, "a").velocity, [1.0, 0.0, 0.0], 1e-6);
}
