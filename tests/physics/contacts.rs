//! Resting and sliding contact, against statics and closed forms.

use crate::support::*;
use serde_json::{Value, json};

/// A ball that is released at `height` above y = 0.
fn dropped(radius: f64, height: f64, obstacles: Value) -> Value {
    let ball = json!({ "id": "ball", "radius": radius, "position": [0, radius + height, 0] });
    json!({ "gravity": [0, -G, 0], "contact": { "restitution": 0.5 }, "bodies": [ball], "obstacles": obstacles })
}

#[test]
fn dropped_bodies_come_to_rest_on_every_kind_of_floor() {
    let square = [[[-1, 0, -1], [1, 0, 1], [1, 0, -1]], [[-1, 0, -1], [-1, 0, 1], [1, 0, 1]]];
    let floors = [
        json!([floor()]),
        json!([{ "type": "plane", "two_sided": true }]),
        json!([{ "type": "container", "min": [-1, 0, -1], "max": [1, 9, 1] }]),
        json!(square.map(|vertices| json!({ "type": "triangle", "vertices": vertices }))),
    ];
    for (floor, radius, precision) in floors
        .iter()
        .flat_map(|floor| [(floor, 0.1, "f64"), (floor, 0.0, "f64"), (floor, 0.1, "f32"), (floor, 0.0, "f32")])
    {
        for (integrator, order) in INTEGRATORS {
            let mut scene = with_solver(dropped(radius, 1.0, floor.clone()), integrator, 1.0 / 240.0);
            scene["solver"]["precision"] = precision.into();
            let end = run(scene, 4.0);
            close(body(&end, "ball").position, [0.0, radius, 0.0], 1e-4);
            close(body(&end, "ball").velocity, [0.0; 3], 1e-5);
            near(end.energy.dissipated, G, if order > 1.0 { 0.005 } else { 0.35 });
        }
    }
}

#[test]
fn bouncing_ball_comes_to_rest_even_under_euler() {
    for restitution in [0.3, 0.6, 0.8, 0.85] {
        let mut scene = with_solver(dropped(0.1, 1.0, json!([floor()])), "euler", 1.0 / 240.0);
        scene["contact"]["restitution"] = restitution.into();
        near(run(scene, 20.0).energy.total, 0.1 * G, 1e-9);
    }
}

#[test]
fn resting_ball_dissipates_nothing_under_any_integrator() {
    for (integrator, _) in INTEGRATORS {
        let energy = run(with_solver(dropped(0.1, 0.0, json!([floor()])), integrator, 0.01), 20.0).energy;
        close([energy.kinetic, energy.dissipated, energy.error], [0.0; 3], 1e-9);
    }
}

#[test]
fn ball_slides_down_a_slope_at_g_sine_theta() {
    let ball = json!({ "id": "ball", "radius": 0.5, "position": [0.3, 0.4, 0] });
    let end = run(
        json!({ "gravity": [0, -10, 0], "bodies": [ball], "obstacles": [{ "type": "plane", "normal": [3, 4, 0] }] }),
        2.0,
    );
    close(body(&end, "ball").position, [0.3 + 12.0 * 0.8, 0.4 - 12.0 * 0.6, 0.0], 1e-9);
}

#[test]
fn point_slides_off_a_sphere_at_two_thirds_of_its_height() {
    let start = 0.05_f64;
    let bodies = json!([{ "id": "point", "position": [start.sin(), start.cos(), 0] }, { "fixed": true, "radius": 1 }]);
    let run = history(json!({ "gravity": [0, -G, 0], "solver": { "dt": 0.001 }, "bodies": bodies }), 1500);
    let last_touch = run
        .iter()
        .map(|snapshot| body(snapshot, "point").position)
        .rfind(|&position| distance(position, [0.0; 3]) < 1.0 + 1e-8);
    near(last_touch.unwrap()[1], 2.0 / 3.0 * start.cos(), 0.005);
    near(run[1500].energy.error, 0.0, 1e-4);
}

#[test]
fn short_stack_stands_still() {
    let stack: Vec<Value> =
        (0..5).map(|i| json!({ "id": i, "radius": 0.5, "position": [0, 0.6 + 1.1 * f64::from(i), 0] })).collect();
    let end = run(
        json!({ "gravity": [0, -G, 0], "contact": { "restitution": 0.3 }, "bodies": stack, "obstacles": [floor()] }),
        5.0,
    );
    close(body(&end, "4").position, [0.0, 4.5, 0.0], 1e-4);
    near(end.energy.kinetic, 0.0, 1e-8);
    near(end.energy.dissipated, 1.5 * G, 0.01 * 1.5 * G);
}

#[test]
fn overlap_at_the_start_is_pushed_out_without_a_launch() {
    let run = history(dropped(0.5, -0.2, json!([floor()])), 240);
    assert!(run.iter().all(|snapshot| body(snapshot, "ball").position[1] < 0.5 + 1e-9));
    close(
        [body(&run[240], "ball").position[1], run[240].energy.error, run[240].energy.dissipated],
        [0.5, 0.2 * G, 0.0],
        1e-9,
    );
}

#[test]
fn spheres_at_one_place_part_without_gaining_speed() {
    let end = run(json!({ "bodies": [{ "id": "a", "radius": 0.5 }, { "id": "b", "radius": 0.5 }] }), 1.0);
    near(distance(body(&end, "a").position, body(&end, "b").position), 1.0, 1e-9);
    assert_eq!(end.energy.kinetic, 0.0);
}

#[test]
fn thousands_of_spheres_at_one_place_stop_the_run_with_a_message() {
    let halt = world(json!({ "bodies": vec![json!({ "radius": 1 }); 3000] })).step().unwrap_err();
    assert!(halt.to_string().contains("further apart") && halt.to_string().contains("\"bodies.0\""), "{halt}");
}

#[test]
fn sliding_bodies_do_not_feel_the_seam_of_a_flat_floor() {
    let halves = [[[-9, 0, -9], [9, 0, -9], [9, 0, 9]], [[-9, 0, -9], [-9, 0, 9], [12, 0, 12]]];
    let floor = halves.map(|vertices| json!({ "type": "triangle", "vertices": vertices }));
    for (radius, gravity) in [(0.5, G), (0.1, G), (0.001, G), (0.0, G), (0.5, 0.0)] {
        // The seam is met at several places within a step, and from both sides.
        for (start, speed) in [(-2.0, 5.0), (-2.004, 5.0), (-2.013, 5.0), (2.019, -5.0)] {
            let ball =
                json!({ "id": "ball", "radius": radius, "position": [start, radius, 0], "velocity": [speed, 0, 0] });
            let end = run(
                json!({ "gravity": [0, -gravity, 0], "contact": { "impact_damping": 0.2 }, "bodies": [ball], "obstacles": floor }),
                1.0,
            );
            close(body(&end, "ball").velocity, [speed, 0.0, 0.0], 1e-6);
            close(body(&end, "ball").position, [start + speed, radius, 0.0], 1e-6);
        }
    }
}

#[test]
fn heavy_ball_comes_to_rest_on_a_light_one() {
    for (mass, restitution) in [(30.0, 0.5), (100.0, 0.0), (1000.0, 0.0), (1000.0, 0.5)] {
        let bodies = json!([{ "id": "a", "radius": 0.5, "position": [0, 0.5, 0] }, { "id": "b", "radius": 0.5, "mass": mass, "position": [0, 2.5, 0] }]);
        let end = run(
            json!({ "gravity": [0, -G, 0], "contact": { "restitution": restitution }, "bodies": bodies, "obstacles": [floor()] }),
            5.0,
        );
        close([body(&end, "a").position[1], body(&end, "b").position[1]], [0.5, 1.5], 1e-3);
        near(end.energy.dissipated, mass * G, 0.03 * mass * G);
    }
}

#[test]
fn point_that_starts_in_a_triangle_leaves_it_or_rests_on_it_whatever_the_winding() {
    for vertices in [[[-9, 0, -9], [9, 0, -9], [9, 0, 9]], [[9, 0, -9], [-9, 0, -9], [9, 0, 9]]] {
        for (speed, height) in [(5.0, 2.5 - G / 8.0), (0.0, 0.0), (-5.0, -2.5 - G / 8.0)] {
            let point = json!({ "id": "point", "position": [2, 0, 0], "velocity": [0, speed, 0] });
            let end = run(
                json!({ "gravity": [0, -G, 0], "bodies": [point], "obstacles": [{ "type": "triangle", "vertices": vertices }] }),
                0.5,
            );
            near(body(&end, "point").position[1], height, 1e-7);
        }
    }
}
