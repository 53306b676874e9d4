//! Parameters, typed forces, measurements and stops.

use crate::support::*;
use serde_json::{Value, json};
use std::f64::consts::TAU;

fn forced(force: Value) -> Value {
    with_solver(json!({ "bodies": [{ "id": "bob", "mass": 2 }], "forces": [force] }), "rk4", 0.002)
}

#[test]
fn driving_forces_work_is_supplied_at_each_integrators_order() {
    // From rest, F = 4·sin t gives 2 kg the velocity 2·(1 − cos t).
    let work = 4.0 * (1.0 - 2_f64.cos()).powi(2);
    for (integrator, order) in INTEGRATORS {
        let scene =
            |dt| with_solver(forced(json!({ "type": "formula", "force": ["4 * sin(t)", 0, 0] })), integrator, dt);
        let error = |dt| (run(scene(dt), 2.0).ledger.supplied.driving - work).abs();
        near((error(0.02) / error(0.01)).log2(), order, 0.1);
    }
}

#[test]
fn resonance_settles_at_the_amplitude_of_theory() {
    let end = run(gallery("resonance"), 120.0);
    near(end.measurements[0].1.unwrap(), 0.8 / (0.3 * 3.0), 1e-5);
    assert!(end.energy.supplied > 30.0 && end.energy.error.abs() < 1e-4);
}

#[test]
fn potential_gives_the_period_of_a_quartic_well() {
    let mut scene = forced(json!({ "type": "potential", "energy": "m * k * x^4 / 4" }));
    scene["parameters"] = json!([{ "id": "amplitude", "value": 1.5 }, { "id": "k", "value": "2 * amplitude" }]);
    scene["bodies"][0]["position"] = json!(["amplitude", 0, 0]);
    scene["measurements"] = json!([{ "id": "period", "value": "t", "when": "bob.x > 0", "take": "change" }]);
    // 4·K(1/√2)/(amplitude·√k), with Legendre's K.
    let end = run(scene, 6.0);
    near(end.measurements[0].1.unwrap(), 4.0 * 1.854_074_677_301_372 / (1.5 * 3_f64.sqrt()), 1e-9);
    assert!(end.energy.supplied == 0.0 && end.energy.error.abs() < 1e-9);
}

#[test]
fn moving_potential_supplies_its_work() {
    // A well that sets off at 1 m/s leaves the bob at x = t − sin t, with the energy 2·(1 − cos t).
    let end = run(forced(json!({ "type": "potential", "energy": "(x - t)^2" })), 2.0);
    close([body(&end, "bob").position[0], end.energy.supplied], [2.0 - 2_f64.sin(), 2.0 * (1.0 - 2_f64.cos())], 1e-10);
}

#[test]
fn typed_drag_can_be_booked_as_dissipated() {
    let mut scene = forced(json!({ "type": "formula", "force": ["-vx * speed", 0, 0], "dissipates": true }));
    scene["bodies"][0]["velocity"] = json!([2, 0, 0]);
    let energy = run(scene, 1.0).energy;
    close([energy.kinetic, energy.dissipated, energy.supplied], [1.0, 3.0, 0.0], 1e-10);
}

#[test]
fn late_force_on_a_scene_at_rest_is_not_taken_for_divergence() {
    let pulse = forced(json!({ "type": "formula", "force": ["if(t > 1.005 and t < 1.105, 20, 0)", 0, 0] }));
    near(body(&run(with_solver(pulse, "euler", 0.01), 2.0), "bob").velocity[0], 1.0, 1e-12);
}

#[test]
fn event_times_are_found_within_a_step_of_any_length() {
    for (integrator, dt) in [("velocity-verlet", 0.7), ("dormand-prince", 50.0)] {
        let mut scene = with_solver(gallery("launch-angle"), integrator, dt);
        scene["forces"] = json!([]);
        scene["obstacles"] = json!([]);
        scene["controls"] = json!([]);
        let (up, across) = 55_f64.to_radians().sin_cos();
        let end = run(scene, 100.0);
        let flight = 2.0 * 30.0 * up / G;
        let measured: [f64; 3] = std::array::from_fn(|index| end.measurements[index].1.unwrap());
        close(measured, [30.0 * across * flight, G * flight * flight / 8.0, flight], 1e-8);
        near(end.time, flight, 1e-9);
    }
}

#[test]
fn best_angle_in_air_is_the_hidden_answers() {
    let range = |angle: i32| {
        let mut scene = gallery("launch-angle");
        scene["parameters"][0]["value"] = angle.into();
        run(scene, 100.0).measurements[0].1.unwrap()
    };
    assert_eq!((30..50).max_by(|a, b| range(*a).total_cmp(&range(*b))), Some(40));
}

#[test]
fn measuring_does_not_change_the_run() {
    let mut scene = with_solver(kepler(0.5), "velocity-verlet", 0.001);
    let plain = run(scene.clone(), 14.0);
    scene["measurements"] = json!([
        { "id": "far", "value": "length(planet.position)", "take": "max" },
        { "id": "near", "value": "length(bodies.planet.position - sun.position)", "take": "min" },
        { "id": "axis", "value": "(far + near) / 2" },
        { "id": "first", "value": "t", "when": "planet.y < 0", "take": "first" },
        { "id": "never", "value": "t", "when": "planet.z > 1" },
    ]);
    let end = run(scene, 14.0);
    assert_eq!((&end.hash, end.force_evaluations, end.measurements[4].1), (&plain.hash, plain.force_evaluations, None));
    close(std::array::from_fn(|index| end.measurements[index].1.unwrap()), [1.5, 0.5, 1.0, TAU / 2.0], 1e-4);
}

#[test]
fn mistakes_in_formulas_name_their_place() {
    let with = |key: &str, value: Value| {
        let mut scene = oscillator(1.0, 0.0);
        scene["parameters"] = json!([{ "id": "angle", "value": 1 }]);
        scene[key] = value;
        scene
    };
    let force = |kind: &str, key: &str, formula: Value| with("forces", json!([{ "type": kind, key: formula }]));
    for (scene, words) in [
        (with("gravity", json!([0, "2 * angel", 0])), &["gravity.1", "column 5", "Did you mean \"angle\"?"][..]),
        (with("gravity", json!([0, "1 / (angle - 1)", 0])), &["gravity.1", "no finite value"]),
        (with("solver", json!({ "dt": "-angle" })), &["solver.dt", "greater than 0"]),
        (
            with("parameters", json!([{ "id": "a", "value": "b" }, { "id": "b", "value": "a" }])),
            &["parameters.0.value", "\"b\"", "before it"],
        ),
        (with("parameters", json!([{ "id": "t", "value": 1 }])), &["parameters.0.id", "already use"]),
        (with("parameters", json!([{ "id": "my k", "value": 1 }])), &["parameters.0.id", "letters"]),
        (force("formula", "force", json!([0, "-xx", 0])), &["forces.0.force.1", "column 2"]),
        (force("potential", "energy", json!("vx^2")), &["forces.0.energy", "velocity"]),
        (force("potential", "energy", json!("1 / (x - 1)")), &["forces.0", "\"bob\"", "no finite value"]),
        (
            force("formula", "force", json!(["0.001 * sqrt(x)", 0, 0])),
            &["stopped", "forces.0", "\"bob\"", "no finite value"],
        ),
        (
            with_solver(force("formula", "force", json!(["0.001 * sqrt(x)", 0, 0])), "velocity-verlet", 1.0 / 240.0),
            &["diverged", "forces.0", "\"bob\"", "no finite value"],
        ),
        (with("stop", json!("bbo.y < 0")), &["stop", "column 1", "\"bob.y\""]),
        (with("measurements", json!([{ "id": "a", "value": "bob.position" }])), &["measurements.0.value", "vector"]),
        (with("plots", json!([{ "x": "tme", "y": ["bob.x"] }])), &["plots.0.x"]),
        (
            with("compare", json!({ "runs": [{ "integrator": { "steps": ["x += w"] } }] })),
            &["compare.runs.0.integrator.steps.0"],
        ),
    ] {
        fails(scene, 5.0, words);
    }
}

#[test]
fn stop_and_conditions_see_measurements_as_they_stand_at_each_instant() {
    let mut scene = with_solver(oscillator(1.0, 0.0), "rk4", 0.01);
    scene["measurements"] = json!([
        { "id": "depth", "value": "-bob.x" },
        { "id": "period", "value": "t", "when": "depth > 0", "take": "change" },
    ]);
    for (stop, time) in [("depth > 0.5", TAU / 3.0), ("period > 0", 1.25 * TAU)] {
        scene["stop"] = stop.into();
        near(run(scene.clone(), 20.0).time, time, 1e-8);
    }
}

#[test]
fn forces_that_start_near_zero_are_not_taken_for_divergence() {
    let pulse = json!({ "type": "formula", "force": ["exp(-((t - 2) / 0.1)^2)", 0, 0] });
    for integrator in ["euler", "velocity-verlet"] {
        let end = run(with_solver(forced(pulse.clone()), integrator, 0.004), 25.0);
        near(end.momentum[0], 0.1 * std::f64::consts::PI.sqrt(), 1e-10);
    }
    for energy in ["x^4 / 4 - x^2 / 2", "-x^2 / 2"] {
        let mut hilltop = with_solver(forced(json!({ "type": "potential", "energy": energy })), "velocity-verlet", 0.1);
        hilltop["bodies"][0]["position"] = json!([1e-12, 0, 0]);
        assert_eq!(run(hilltop, 90.0).time, 90.0);
    }
    let mut stiff =
        with_solver(forced(json!({ "type": "formula", "force": ["1 - 900 * x", 0, 0] })), "velocity-verlet", 0.1);
    fails(stiff.clone(), 10.0, &["diverged", "energy error"]);
    stiff["solver"]["energy_tolerance"] = 1e-5.into();
    assert_eq!(run(stiff, 10.0).time, 10.0);
}
