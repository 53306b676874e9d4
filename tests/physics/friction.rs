//! Coulomb friction, rolling and moving obstacles, against closed forms.

use crate::support::*;
use kinelab::Energy;
use serde_json::{Value, json};
use std::f64::consts::PI;

fn on_floor(ball: Value, contact: Value) -> Value {
    json!({ "gravity": [0, -G, 0], "contact": contact, "bodies": [ball], "obstacles": [floor()] })
}

/// Angular momentum about the point of contact is conserved, so the ball ends with the speed (v − k·r·ω)/(1 + k).
#[test]
fn a_sliding_ball_ends_up_rolling_and_the_loss_is_booked_as_friction() {
    for (factor, spin, (integrator, order)) in [(0.4, 0.0), (2.0 / 3.0, 0.0), (0.4, 250.0)]
        .into_iter()
        .flat_map(|(k, spin)| INTEGRATORS.map(|method| (k, spin, method)))
    {
        let ball = json!({ "radius": 0.1, "position": [0, 0.1, 0], "velocity": [7, 0, 0], "angular_velocity": [0, 0, spin], "inertia_factor": factor });
        let end = run(
            with_solver(on_floor(ball, json!({ "restitution": 0, "friction": 0.3 })), integrator, 1.0 / 240.0),
            5.0,
        );
        let speed = (7.0 - factor * 0.1 * spin) / (1.0 + factor);
        let slip = 7.0 + 0.1 * spin;
        close(end.bodies[0].velocity, [speed, 0.0, 0.0], 1e-9);
        close(end.bodies[0].angular_velocity, [0.0, 0.0, -10.0 * speed], 1e-8);
        near(end.ledger.dissipated.friction, 0.5 * slip * slip * factor / (1.0 + factor), 1e-7);
        let skid = slip * factor / (1.0 + factor) / (0.3 * G);
        near(
            end.bodies[0].position[0],
            speed * 5.0 + (7.0 - speed) * skid / 2.0,
            if order > 1.0 { 1e-5 } else { 0.05 },
        );
    }
}

#[test]
fn on_a_slope_a_ball_rolls_or_slips_and_a_point_sticks_or_slides() {
    let along = G * 0.5;
    let into = G * 0.75_f64.sqrt();
    for (radius, friction, acceleration) in
        [(0.1, 0.5, along / 1.4), (0.1, 0.1, along - 0.1 * into), (0.0, 0.58, 0.0), (0.0, 0.57, along - 0.57 * into)]
    {
        let mut scene =
            on_floor(json!({ "radius": radius, "position": [0, radius, 0] }), json!({ "friction": friction }));
        scene["gravity"] = json!([along, -into, 0]);
        let end = run(scene, 2.0);
        close(end.bodies[0].position, [2.0 * acceleration, radius, 0.0], 1e-8);
        near(end.energy.error, 0.0, 1e-8);
    }
}

#[test]
fn a_rolling_ball_rotates_by_its_distance_over_its_radius() {
    let ball = json!({ "radius": 0.5, "position": [0, 0.5, 0], "velocity": [1, 0, 0], "angular_velocity": [0, 0, -2] });
    let end = run(on_floor(ball, json!({ "friction": 1 })), 1.0);
    close(end.bodies[0].orientation, [0.0, 0.0, -1_f64.sin(), 1_f64.cos()], 1e-10);
}

#[test]
fn rolling_resistance_stops_a_ball_and_holds_it_on_a_gentle_slope() {
    let ball =
        json!({ "radius": 0.1, "position": [0, 0.1, 0], "velocity": [1, 0, 0], "angular_velocity": [0, 0, -10] });
    let scene = on_floor(ball, json!({ "friction": 0.5, "rolling_resistance": 0.05 }));
    let mut scene = with_solver(scene, "velocity-verlet", 1.0 / 240.0);
    let end = run(scene.clone(), 4.0);
    near(end.bodies[0].position[0], 1.4 / (2.0 * 0.05 * G), 1e-5);
    near(end.ledger.dissipated.friction, 0.7, 1e-6);
    scene["gravity"][0] = (0.049 * G).into();
    scene["bodies"][0] = json!({ "radius": 0.1, "position": [0, 0.1, 0] });
    close(run(scene, 4.0).bodies[0].position, [0.0, 0.1, 0.0], 1e-5);
}

#[test]
fn two_friction_coefficients_combine_as_their_geometric_mean() {
    for (of_body, of_floor, expected) in
        [(json!(0.1), json!(0.4), 0.2), (json!(0.1), Value::Null, 0.1), (Value::Null, json!(0), 0.0)]
    {
        let mut scene = on_floor(json!({ "velocity": [9, 0, 0], "friction": of_body }), json!({ "friction": 0.7 }));
        scene["obstacles"][0]["friction"] = of_floor;
        near(run(scene, 1.0).bodies[0].velocity[0], 9.0 - expected * G, 1e-9);
    }
}

/// The slip of 2 m/s stops if friction can supply the impulse m·u/7. Otherwise the friction impulse is μ times the
/// normal impulse of 3 N·s.
#[test]
fn a_spinning_ball_deflects_the_one_that_it_hits() {
    for (friction, throw) in [(0.5, 2.0 / 7.0), (0.05, 0.15)] {
        let bodies = json!([{ "radius": 0.5, "velocity": [3, 0, 0], "angular_velocity": [0, 0, 4] }, { "radius": 0.5, "position": [2, 0, 0] }]);
        let end = run(json!({ "contact": { "friction": friction }, "bodies": bodies }), 1.0);
        close(end.bodies[1].velocity, [3.0, throw, 0.0], 1e-9);
        close(end.bodies[1].angular_velocity, [0.0, 0.0, -5.0 * throw], 1e-9);
        close(end.angular_momentum, [0.0, 0.0, 0.4], 1e-9);
        near(end.energy.error, 0.0, 1e-9);
    }
}

#[test]
fn a_loop_needs_a_starting_height_of_2_7_radii_rolling_and_2_5_sliding() {
    for (friction, least) in [(1000.0, 2.7), (0.0, 2.5)] {
        for (margin, gets_round) in [(0.01, true), (-0.01, false)] {
            let mut scene = gallery("loop-the-loop");
            scene["contact"]["friction"] = f64::into(friction);
            scene["parameters"][0]["value"] = f64::into(least + margin);
            let moments = history(scene, 720);
            let high = || moments.iter().filter(|at| at.time > 0.8 && at.bodies[0].position[1] > 0.7);
            let nearest = high().map(|at| distance(at.bodies[0].position, [0.0, 0.5, 0.0])).fold(1.0, f64::min);
            assert_eq!(nearest > 0.46 - 1e-7, gets_round, "from {} it came to {nearest}", least + margin);
            let top = high().next().unwrap().energy;
            // Where the ramp meets the loop, one step follows the wrong curve, and may be off by an angle of v·dt/R.
            near(top.total / moments[0].energy.total, 1.0, (2.0 * G * least / 0.46) / (480.0 * 480.0));
        }
    }
}

#[test]
fn a_bat_gives_a_ball_twice_its_own_speed_and_supplies_the_energy() {
    let bat = json!({ "type": "box", "motion": { "offset": ["2 * t", "0", "0"] } });
    let end = run(json!({ "bodies": [{ "radius": 0.1, "position": [1.7, 0, 0] }], "obstacles": [bat] }), 1.0);
    close(end.bodies[0].position, [1.7 + 4.0 * 0.45, 0.0, 0.0], 1e-9);
    close([end.ledger.supplied.obstacles, end.energy.error], [8.0, 0.0], 1e-9);

    // This one swings about the origin, and arrives after a quarter of a turn.
    let paddle =
        json!({ "type": "triangle", "vertices": [[0, 0, -1], [0, 0, 1], [5, 0, 0]], "motion": { "angle": "40 * t" } });
    let end =
        run(json!({ "solver": { "dt": 0.02 }, "bodies": [{ "position": [0, 2, 0] }], "obstacles": [paddle] }), 0.06);
    close(end.bodies[0].position, [-160.0 * (0.06 - PI / 80.0), 2.0, 0.0], 1e-6);
}

#[test]
fn a_lift_carries_a_ball_until_it_falls_away_faster_than_g() {
    for (frequency, leaves) in [(3.0, false), (3.3, true)] {
        let lift = json!({ "type": "plane", "motion": { "offset": ["0", format!("1 - cos({frequency} * t)"), "0"] } });
        let mut scene = on_floor(json!({ "radius": 0.1, "position": [0, 0.1, 0] }), json!({ "restitution": 0 }));
        scene["obstacles"][0] = lift;
        let moments = history(with_solver(scene, "velocity-verlet", 1.0 / 240.0), 480);
        let gap = |at: &kinelab::Snapshot| at.bodies[0].position[1] - 1.1 + (frequency * at.time).cos();
        assert_eq!(moments.iter().any(|at| gap(at).abs() > 1e-9), leaves);
        let Energy { supplied, total, .. } = moments[120].energy;
        near(supplied / (total - 0.1 * G), 1.0, 1e-4);
    }
}

/// A ball that rolls on a turntable goes round a circle at 2/7 of the table's rate.
#[test]
fn a_ball_on_a_turntable_circles_at_two_sevenths_of_its_rate() {
    let ball =
        json!({ "radius": 0.1, "position": [0, 0.1, 0], "velocity": [1, 0, 0], "angular_velocity": [0, 0, -10] });
    let mut scene = with_solver(on_floor(ball, json!({ "friction": 2 })), "velocity-verlet", 0.001);
    scene["obstacles"][0]["motion"] = json!({ "angle": "7 * t", "axis": [0, 1, 0] });
    let half_way = run(scene, PI / 2.0);
    close(half_way.bodies[0].position, [0.0, 0.1, -1.0], 2e-3);
    near(half_way.energy.error, 0.0, 1e-3);
}

#[test]
fn a_motion_with_no_value_is_named() {
    let moving = |angle: &str| json!({ "bodies": [{}], "obstacles": [floor(), { "type": "box", "center": [9, 9, 9], "motion": { "angle": angle } }] });
    fails(moving("1 / t"), 1.0, &["obstacles.1.motion", "first step"]);
    fails(moving("sqrt(0.5 - t)"), 1.0, &["obstacles.1.motion", "0.5"]);
}
